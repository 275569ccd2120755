"""Numbers and arrays work on either side of `+` and `*`."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

FORMULAS = {
    "x + c": (lambda x, c: x + c, [4, 5], [1, 1]),
    "c + x": (lambda x, c: c + x, [4, 5], [1, 1]),
    "x * c": (lambda x, c: x * c, [3, 6], [3, 3]),
    "c * x": (lambda x, c: c * x, [3, 6], [3, 3]),
}


part(
    "constants",
    """
    - Define `as_variable(x)`, which wraps an array in a Variable, and returns a Variable as it is.
    - Change `Function.__call__`, so that every function takes arrays as well as variables.
    """,
    covers="""
    Variable.needs_grad Constant Operand Function as_variable as_constant square exp add Mul mul
    """,
    extra="`as_variable` and every function take plain numbers too, as in `square(3.0)`.",
)


def test_as_variable_wraps_only_what_needs_it(dz):
    """A second box round a variable would cut it off from its graph."""
    x = dz.Variable(np.array(2.0))
    expect("as_variable(x) is x", dz.as_variable(x) is x, True)
    wrapped = dz.as_variable(np.array([1.0, 2.0]))
    expect("the type of as_variable(np.array([1, 2]))", type(wrapped), dz.Variable)
    expect("as_variable(np.array([1, 2]))", wrapped, [1, 2])


def test_functions_take_arrays(dz):
    """Wrap the arguments in `Function.__call__`, so that every function gains from it."""
    expect("square(np.array(3.0))", dz.square(np.array(3.0)), 9)


@pytest.mark.extra
def test_numbers_are_wrapped_too(dz):
    """A number needs `as_array` before it can go into a variable."""
    expect("the type of as_variable(2.0)", type(dz.as_variable(2.0)), dz.Variable)
    expect("as_variable(2.0)", dz.as_variable(2.0), 2)
    expect("square(3.0)", dz.square(3.0), 9)
    expect("add(2.0, 3)", dz.add(2.0, 3), 5)


part(
    "operators",
    """
    `x + c`, `c + x`, `x * c` and `c * x` give a Variable, and x gets its gradient, where c is a
    Python or NumPy number or an array. A fraction is not rounded beside an integer variable.
    c needs no gradient, so if your backward pass checks the shapes of gradients, let it skip c.

    Define `Variable.__radd__(other)` and `Variable.__rmul__(other)`. Make NumPy step aside in
    `array * variable`, by setting `__array_ufunc__ = None` on the class.
    """,
    covers="Variable",
    extra="""
    A number takes the dtype of a float array beside it, so float32 stays float32. An array keeps
    its own dtype, and so does a variable's gradient.
    """,
)


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_constant_on_either_side(dz, formula):
    """The left operand is asked first: an array must decline, and a constant needs no gradient."""
    f, value, slope = FORMULAS[formula]
    for c in (3, 3.0, np.float64(3), np.array(3.0), np.array([3.0, 3.0])):
        given = f"{formula} for x = [1, 2] and c = {c!r}"
        x = dz.Variable(np.array([1.0, 2.0]))
        y = f(x, c)
        expect(f"the type of {given}", type(y), dz.Variable)
        expect(given, y, value)
        y.backward()
        expect(f"x.grad after {given}", x.grad, slope)


def test_a_fraction_survives_beside_integers(dz):
    """A number copies the dtype beside it only if that is a float type."""
    x = dz.Variable(np.array(3))
    expect("integer 3 * 0.5", x * 0.5, 1.5, wrong={0: "0.5 was rounded to an integer."})


@pytest.mark.extra
def test_float32_stays_float32(dz):
    """A number wrapped by a bare `np.array` is float64, and widens all that it touches."""
    for formula, (f, _, _) in FORMULAS.items():
        for c in (2, 2.0):
            x = dz.Variable(np.ones(2, np.float32))
            y = f(x, c)
            y.backward()
            given = f"{formula} for a float32 x and c = {c}"
            expect(f"the dtype of {given}", y.dtype, np.dtype("float32"))
            expect(f"the dtype of x.grad after {given}", x.grad.dtype, np.dtype("float32"))


@pytest.mark.extra
def test_an_array_keeps_its_dtype(dz):
    """Only numbers adapt. A float64 array widens the result, but not the variable's gradient."""
    x = dz.Variable(np.ones(2, np.float32))
    y = x * np.array([2.0, 3.0])
    y.backward()
    expect("the dtype of float32 x * float64 array", y.dtype, np.dtype("float64"))
    expect("the dtype of that x's gradient", x.grad.dtype, np.dtype("float32"))


@pytest.mark.snapshot_only
def test_a_constant_gets_no_gradient(dz):
    y = dz.Variable(np.array(2.0)) * 3.0
    y.backward(retain_grad=True)
    expect("the gradient of 3.0 in x * 3.0", y.creator.inputs[1].grad, None)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(40, "arithmetic undoes broadcasting")
def test_broadcasting_a_variable_is_a_clear_error(dz):
    y = dz.Variable(np.array(3.0)) * dz.Variable(np.ones(2))
    with pytest.raises(ValueError, match=r"Mul\.backward.*\(2,\).*\(\)"):
        y.backward()
