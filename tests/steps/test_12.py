"""Replace the lists with ordinary arguments and results.

The backward pass as a whole need not work until step 13.
"""

import numpy as np

from dezero_steps.testing import expect, part


def variables(dz, *values):
    return [dz.Variable(np.array(value, dtype=float)) for value in values]


part(
    "stars",
    """
    - `Function.__call__(self, *inputs)` takes any number of variables. It returns a lone output as
      it is, and several in a list or tuple. Keep `inputs`, `outputs` and `creator` as before.
    - `forward` receives each array as a separate argument, as in `forward(self, x0, x1)`. It
      returns one array, or a tuple of arrays for several outputs.
    """,
    covers="Function as_tuple",
)


def test_forward_gets_any_number_of_arrays_in_order(dz):
    """`__call__` must unpack the arrays with a star: `self.forward(*xs)`."""

    class Digits(dz.Function):
        def forward(self, *xs):
            return sum(x * 10**place for place, x in enumerate(reversed(xs)))

    for digits, right in (([7], 7), ([1, 2, 3], 123), ([5, 4, 3, 2, 1], 54321)):
        y = Digits()(*variables(dz, *digits))
        expect(f"a function that reads its inputs {digits} as digits", y.data, right)


def test_a_tuple_is_several_results(dz):
    """Each item of a returned tuple becomes a variable, linked to the one function."""

    class DivMod(dz.Function):
        def forward(self, x0, x1):
            return x0 // x1, x0 % x1

    f, (n, d) = DivMod(), variables(dz, 17, 5)
    ys = f(n, d)
    expect("whether two outputs come in a list or tuple", isinstance(ys, (list, tuple)), True)
    expect("the quotient and remainder of 17 and 5", [y.data for y in ys], [3, 2])
    expect("whether each output's creator is set", [y.creator is f for y in ys], [True, True])
    expect("whether `inputs` holds both", [f.inputs[0] is n, f.inputs[1] is d], [True, True])


part(
    "convert",
    """
    - Convert `Square`, `Exp`, `Add`, `square` and `exp`, so that `Square()(x)` and `Add()(a, b)`
      work. The `backward(self, gy)` of `Square` and `Exp` must work again, from `self.inputs[0]`.
    - Define `add(x0, x1)`, which returns the variable x0 + x1.
    """,
    covers="Square Exp Add square exp add",
)


def test_a_lone_output_comes_back_bare(dz):
    """With one output, `__call__` returns the variable itself, not a list of one."""
    a, b = variables(dz, 2, 3)
    y = dz.add(a, b)
    expect("whether add(2, 3) is a Variable", isinstance(y, dz.Variable), True)
    expect("add(2, 3)", y.data, 5)
    expect("the type of its data", type(y.data), np.ndarray)


def test_the_classes_take_separate_arguments(dz):
    """Every `forward` now names its arguments, and returns its result without a list."""
    a, b, zero = variables(dz, 2, 3, 0)
    expect("Add()(Square()(2), Square()(3))", dz.Add()(dz.Square()(a), dz.Square()(b)).data, 13)
    expect("Exp()(0)", dz.Exp()(zero).data, 1)


def test_an_array_is_one_result(dz):
    """Wrap a lone result as `(y,)`. `tuple(y)` takes an array apart, row by row."""
    y = dz.add(*variables(dz, [[1, 2], [3, 4]], [[1, 1], [1, 1]]))
    expect("whether the sum of two matrices is one Variable", isinstance(y, dz.Variable), True)
    expect("[[1, 2], [3, 4]] plus ones", y.data, [[2, 3], [4, 5]])
