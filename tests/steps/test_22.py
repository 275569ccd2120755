"""`-x`, `-`, `/` and `**` work and have gradients, with a number or an array on either side.

Define `neg(x)`, `sub(x0, x1)`, `div(x0, x1)` and `pow(x, c)`, whose exponent may be a variable, and
`rsub(x0, x1)`, which is x1 - x0. Give Variable `__neg__`, `__sub__`, `__rsub__`, `__truediv__`,
`__rtruediv__`, `__pow__` and `__rpow__`. float32 stays float32. Mind the edges: the slopes of
`x ** 0` in x and of `0 ** c` in c (for c > 0) are 0, and a huge divisor must not overflow.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect

AT_FOUR = {
    "-x": (lambda x: -x, -4, -1),
    "x - 2": (lambda x: x - 2, 2, 1),
    "2 - x": (lambda x: 2 - x, -2, -1),
    "x / 2": (lambda x: x / 2, 2, 0.5),
    "2 / x": (lambda x: 2 / x, 0.5, -0.125),
    "x ** 3": (lambda x: x**3, 64, 48),
    "x ** 0.5": (lambda x: x**0.5, 2, 0.25),
    "x ** -1": (lambda x: x**-1, 0.25, -0.0625),
    "3 ** x": (lambda x: 3**x, 81, 81 * np.log(3)),
}


@pytest.mark.parametrize("formula", AT_FOUR)
def test_value_slope_and_dtype(dz, formula):
    """In a reflected method `self` is the right operand, and every slope is multiplied by gy."""
    f, value, slope = AT_FOUR[formula]
    for dtype in (np.dtype("float64"), np.dtype("float32")):
        x = dz.Variable(np.array(4, dtype))
        y = f(x)
        expect(f"{formula} at 4", y, value)
        expect(f"the dtype of {formula} for a {dtype} x", y.dtype, dtype)
        (y * 10).backward()
        expect(f"x.grad for 10 * ({formula}) at 4", x.grad, 10 * slope)


def test_both_operands_get_a_gradient(dz):
    """The two operands of `-`, `/` and `**` each have a slope of their own."""
    for name, value, slopes in (
        ("sub", 4, (1, -1)),
        ("rsub", -4, (-1, 1)),
        ("div", 3, (0.5, -1.5)),
        ("pow", 36, (12, 36 * np.log(6))),
    ):
        a, b = dz.Variable(np.array(6.0)), dz.Variable(np.array(2.0))
        y = getattr(dz, name)(a, b)
        y.backward()
        expect(f"{name}(a, b) at (6, 2)", y, value)
        expect(f"a.grad for {name}(a, b) at (6, 2)", a.grad, slopes[0])
        expect(f"b.grad for {name}(a, b) at (6, 2)", b.grad, slopes[1])


def test_an_array_on_the_left(dz):
    """A reflected method must put its operands back in the order in which they were written."""
    c, x = np.array([6.0, 1.0]), dz.Variable(np.array([2.0, 4.0]))
    expect("[6, 1] - x at [2, 4]", c - x, [4, -3], wrong={(-4, 3): "That is x - [6, 1]."})
    expect("[6, 1] / x at [2, 4]", c / x, [3, 0.25], wrong={(1 / 3, 4): "That is x / [6, 1]."})
    expect("[6, 1] ** x at [2, 4]", c**x, [36, 1], wrong={(64, 4): "That is x ** [6, 1]."})


def test_powers_of_zero(dz):
    """Zero times infinity is nan, so keep 0 ** -1 and log(0) out of slopes that are 0."""
    for c in (0, np.array(0.0)):
        x = dz.Variable(np.array(0.0))
        (x**c).backward()
        expect(f"x.grad for x ** {c!r} at 0", x.grad, 0)
    c = dz.Variable(np.array(2.0))
    (0.0**c).backward()
    expect("c.grad for 0 ** c at 2", c.grad, 0)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_negative_base_with_constant_exponents(dz):
    """A constant exponent needs no gradient, so the base's logarithm should never be taken."""
    x = dz.Variable(np.array([-2.0, -2.0]))
    (x ** np.array([2.0, 3.0])).backward()
    expect("x.grad for x ** [2, 3] at [-2, -2]", x.grad, [-4, 12])


def test_the_divisor_is_never_squared(dz):
    """x1 ** 2 can overflow its dtype. Divide by x1 twice instead."""
    x = dz.Variable(np.array([200], np.uint8))
    (1 / x).backward()
    expect("x.grad for 1 / x at uint8 [200]", x.grad, [-2.5e-5], atol=0)
    x = dz.Variable(np.array(1e20, np.float32))
    (1e30 / x).backward()
    expect("x.grad for 1e30 / x at float32 1e20", x.grad, -1e-10, atol=0)


def test_minus_equals_makes_a_new_variable(dz):
    """Changing a variable in place would spoil graphs that hold it: leave `-=` to Python."""
    x = original = dz.Variable(np.array(5.0))
    x -= 1
    (x**2).backward()
    expect("the original x after x -= 1 at 5", original, 5)
    expect("its gradient for (x - 1)²", original.grad, 8)
