"""The framework becomes easy to call, and hard to misuse."""

import inspect

import numpy as np
import pytest

from dezero_steps.testing import expect, part

needs_backward = pytest.mark.paused_on(11, 12, why="backward is being rebuilt for several inputs")


part(
    "wrappers",
    "Define `square(x)` and `exp(x)`, which each make a function object and call it.",
    covers="square exp",
)


def test_the_lowercase_functions(dz):
    """`square` and `exp` take a variable, and return the variable that their class computes."""
    y = dz.square(dz.exp(dz.square(dz.Variable(np.array(0.5)))))
    expect("square(exp(square(0.5)))", y.data, 1.648721)


part(
    "ones",
    """
    If `grad` is None, `Variable.backward()` starts from ones, with the shape of the data, and its
    dtype if that is a float. A `grad` that the caller has set is kept.
    """,
    covers="Variable.backward",
    extra="""
    The ones are float64 if the data are integers, and a variable with no creator gets them too.
    """,
)


@needs_backward
def test_backward_needs_no_starting_gradient(dz):
    """When `grad` is None, `backward` must start from dy/dy = 1."""
    x = dz.Variable(np.array(0.5))
    dz.square(dz.exp(dz.square(x))).backward()
    expect("x.grad for square(exp(square(x))) at 0.5", x.grad, 3.297443)


@needs_backward
def test_the_ones_are_like_the_data(dz):
    """`np.ones_like` gives ones of the data's shape and dtype."""
    x = dz.Variable(np.full((2, 3), 3, np.float32))
    dz.square(x).backward()
    expect("x.grad for x² on a 2×3 array of threes", x.grad, np.full((2, 3), 6))

    # The rule of the square has a 2 in it, which may widen float32 once rules work on variables.
    x = dz.Variable(np.ones(2, np.float32))
    dz.exp(x).backward()
    expect("the dtype of x.grad for exp(x), with float32 data", x.grad.dtype, np.dtype(np.float32))


@needs_backward
def test_a_gradient_that_was_set_is_kept(dz):
    """Fill in the ones only if `grad` is None. `if not self.grad` would fail on an array."""
    x = dz.Variable(np.array([3.0, 3.0]))
    y = dz.square(x)
    gy = np.array([10.0, 0.0])
    boxed = "create_graph" in inspect.signature(y.backward).parameters  # gradients are variables
    y.grad = dz.Variable(gy) if boxed else gy
    y.backward()
    wrong = {(6, 6): "The gradient was replaced by ones."}
    expect("x.grad for x² at [3, 3], from y.grad = [10, 0]", x.grad, [60, 0], wrong=wrong)


@pytest.mark.extra
@needs_backward
@pytest.mark.parametrize(
    "dtype, right", [("float32", "float32"), ("float64", "float64"), ("int64", "float64")]
)
def test_the_starting_gradient_suits_the_data(dz, dtype, right):
    """Use `np.ones_like`, with a float dtype: `np.result_type(data.dtype, 1.0)` gives it."""
    x = dz.Variable(np.zeros((2, 3), dtype))
    x.backward()
    expect("x.grad after x.backward(), for shape (2, 3)", x.grad, np.ones((2, 3)))
    expect(f"the dtype of that gradient, for {dtype} data", x.grad.dtype, np.dtype(right))


part(
    "arrays",
    """
    - `Variable(data)` raises TypeError unless `data` is an ndarray or None. Assigning to `data`
      later is not checked.
    - Define `as_array(x)`, which turns a Python or NumPy scalar into a 0-d array, and returns an
      array as it is. Use it so that a function's output is an array even if its input is 0-d.
    """,
    covers="Variable.__init__ Function as_array numerical_diff",
    extra="`numerical_diff` still works on a 0-d array.",
)


@pytest.mark.parametrize("data", [1.0, 1, [1.0], np.float64(1)], ids=lambda v: type(v).__name__)
def test_a_variable_refuses_what_is_not_an_array(dz, data):
    """`Variable` must raise TypeError for numbers, lists and NumPy scalars."""
    with pytest.raises(TypeError):
        dz.Variable(data)


@pytest.mark.snapshot_only
def test_the_refusal_names_the_type_and_the_cure(dz):
    with pytest.raises(TypeError, match=r"not list.*np\.array"):
        dz.Variable([1.0])


def test_a_variable_may_be_empty(dz):
    """The type check must let None through."""
    expect("Variable(None).data", dz.Variable(None).data, None)


def test_as_array(dz):
    """A scalar becomes a 0-d array of the same dtype. An array is returned without a copy."""
    for scalar in (2, 2.0, np.float32(2)):
        got = dz.as_array(scalar)
        expect(f"the type of as_array({scalar!r})", type(got), np.ndarray)
        expect(f"as_array({scalar!r})", got, 2)
        expect("its dtype", got.dtype, np.asarray(scalar).dtype)
    array = np.ones(2)
    expect("as_array(array) is array", dz.as_array(array) is array, True)


def test_a_0d_output_is_still_an_array(dz):
    """NumPy turns a 0-d result into a scalar. Pass each output through `as_array`."""
    y = dz.square(dz.Variable(np.array(3.0)))
    expect("the type of square(x).data, for a 0-d x", type(y.data), np.ndarray)


@needs_backward
def test_data_may_be_replaced_by_a_scalar(dz):
    """`x.data = x.data - 0.5` stores a NumPy scalar. Functions must still accept that variable."""
    x = dz.Variable(np.array(3.0))
    x.data = x.data - 0.5
    dz.square(x).backward()
    expect("x.grad for x² at 3 - 0.5", x.grad, 5)


@pytest.mark.extra
def test_numerical_diff_still_takes_a_0d_array(dz):
    """`x.data + eps` is a scalar too, so it needs `as_array` before it goes into a variable."""
    expect("numerical_diff(square, 3)", dz.numerical_diff(dz.square, dz.Variable(np.array(3.0))), 6)
