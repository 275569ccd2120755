"""Let a function have several inputs and several outputs, passed as lists.

Leave the backward pass as it is: it need not work until step 13.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

lists = pytest.mark.ends_at(12, "functions take separate arguments, not a list")


def divide_17_by_5(dz):
    class DivMod(dz.Function):
        def forward(self, xs):
            return [xs[0] // xs[1], xs[0] % xs[1]]

    f, inputs = DivMod(), [dz.Variable(np.array(17.0)), dz.Variable(np.array(5.0))]
    return f, inputs, f(inputs)


part(
    "lists",
    """
    - `Function.__call__(self, inputs)` takes a list of variables and returns a list of variables,
      even if there is only one. Each output holds an array, and has the function as its `creator`.
    - `forward(self, xs)` takes a list of arrays, and returns a list or tuple of arrays.
    - A called function keeps its variables, in order, as `inputs` and `outputs`. These replace
      `input` and `output`.
    """,
    covers="Function Variable.backward",
    extra="A function object that is called a second time hands the call to a copy of itself.",
)


@lists
def test_each_result_becomes_a_variable(dz):
    """Every item that `forward` returns gets its own variable, and each needs its creator set."""
    f, _, ys = divide_17_by_5(dz)
    expect("the quotient and remainder of 17 and 5", [y.data for y in ys], [3, 2])
    expect("whether each output's creator is set", [y.creator is f for y in ys], [True, True])


@lists
def test_the_function_remembers_its_variables(dz):
    """`inputs` and `outputs` hold the variables themselves, in order, not their arrays."""
    f, inputs, outputs = divide_17_by_5(dz)
    for name, kept, right in (("inputs", f.inputs, inputs), ("outputs", f.outputs, outputs)):
        same = [v is w for v, w in zip(kept, right)]
        expect(f"whether `{name}` holds each of the two variables", same, [True, True])


@pytest.mark.extra
@lists
def test_a_second_call_still_goes_to_a_copy(dz):
    """An object that has `inputs` is a node already. Hand the call to `copy.copy(self)`."""
    f, a, b = dz.Square(), dz.Variable(np.array(2.0)), dz.Variable(np.array(3.0))
    first, second = f([a])[0], f([b])[0]
    kept = [first.creator.inputs[0].data, second.creator.inputs[0].data]
    expect("the inputs that the creators of f([2]) and f([3]) hold, for one f", kept, [2, 3])


part(
    "add",
    "Define `Add(Function)`, so that `Add()([a, b])[0]` holds a + b.",
    covers="Add",
)


@lists
def test_add_takes_a_list_and_returns_a_list(dz):
    """Even a single output comes back in a list, and holds an array, not a NumPy scalar."""
    ys = dz.Add()([dz.Variable(np.array(2.0)), dz.Variable(np.array(3.0))])
    expect("the type of Add()([2, 3])", type(ys), list)
    expect("the outputs of Add()([2, 3])", [y.data for y in ys], [5])
    expect("the type of the output's data", type(ys[0].data), np.ndarray)


@lists
def test_a_vector_is_one_output(dz):
    """`forward` must put its result in a list, or the loop over results takes the array apart."""
    ys = dz.Add()([dz.Variable(np.array([1.0, 2.0, 3.0])), dz.Variable(np.ones(3))])
    expect("the number of outputs when two vectors are added", len(ys), 1)
    expect("[1, 2, 3] + [1, 1, 1]", ys[0].data, [2, 3, 4])


part(
    "convert",
    """
    Convert the `forward` of `Square` and `Exp`, and read `self.inputs[0]` in their `backward`.
    `square(x)` and `exp(x)` still take one variable and return one.
    """,
    covers="Square Exp square exp",
)


def test_the_wrappers_hide_the_lists(dz):
    """`square` and `exp` take one variable and return one, with a link back to the input."""
    x = dz.Variable(np.array(0.5))
    a = dz.square(x)
    expect("square(exp(square(0.5)))", dz.square(dz.exp(a)).data, 1.648721)
    expect("whether square(x).creator.inputs[0] is x", a.creator.inputs[0] is x, True)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(13, "backward handles several variables")
def test_backward_says_that_it_is_not_ready(dz):
    with pytest.raises(NotImplementedError, match="not ready"):
        dz.square(dz.Variable(np.array(2.0))).backward()
