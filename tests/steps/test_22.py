"""`-x`, `-`, `/` and `**` work, and have gradients."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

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


def at_four(dz, formula):
    f, value, slope = AT_FOUR[formula]
    x = dz.Variable(np.array(4.0))
    y = f(x)
    expect(f"{formula} at 4", y, value)
    (y * 10).backward()
    expect(f"x.grad for 10 * ({formula}) at 4", x.grad, 10 * slope)


def stays_float32(dz, *formulas):
    for formula in formulas:
        f, value, slope = AT_FOUR[formula]
        x = dz.Variable(np.array(4, np.float32))
        y = f(x)
        y.backward()
        expect(f"the dtype of {formula} for a float32 x", y.dtype, np.dtype(np.float32))
        expect(f"{formula} at float32 4", y, value)
        expect("x.grad", x.grad, slope)


def at_six_and_two(dz, name, value, slopes):
    a, b = dz.Variable(np.array(6.0)), dz.Variable(np.array(2.0))
    y = getattr(dz, name)(a, b)
    y.backward()
    expect(f"{name}(a, b) at (6, 2)", y, value)
    expect(f"a.grad for {name}(a, b) at (6, 2)", a.grad, slopes[0])
    expect(f"b.grad for {name}(a, b) at (6, 2)", b.grad, slopes[1])


part(
    "subtract",
    """
    Define `neg(x)`, `sub(x0, x1)`, and `rsub(x0, x1)`, which is x1 - x0. Give Variable `__neg__`,
    `__sub__` and `__rsub__`, so that a number or an array may stand on either side of `-`. Leave
    `-=` to Python, which makes a new variable.
    """,
    covers="Neg neg Sub sub rsub Variable.__neg__ Variable.__sub__ Variable.__rsub__",
    extra="float32 stays float32 beside a number.",
)


@pytest.mark.parametrize("formula", ["-x", "x - 2", "2 - x"])
def test_a_difference_and_its_slope(dz, formula):
    """In a reflected method `self` is the right operand, and every slope is multiplied by gy."""
    at_four(dz, formula)


def test_both_operands_of_a_difference_get_a_gradient(dz):
    """The operand that is taken away gets -gy."""
    at_six_and_two(dz, "sub", 4, (1, -1))
    at_six_and_two(dz, "rsub", -4, (-1, 1))


def test_an_array_minus_a_variable(dz):
    """A reflected method must put its operands back in the order in which they were written."""
    c, x = np.array([6.0, 1.0]), dz.Variable(np.array([2.0, 4.0]))
    expect("[6, 1] - x at [2, 4]", c - x, [4, -3], wrong={(-4, 3): "That is x - [6, 1]."})


def test_minus_equals_makes_a_new_variable(dz):
    """Changing a variable in place would spoil graphs that hold it: leave `-=` to Python."""
    x = original = dz.Variable(np.array(5.0))
    x -= 1
    dz.square(x).backward()
    expect("the original x after x -= 1 at 5", original, 5)
    expect("its gradient for (x - 1)²", original.grad, 8)


@pytest.mark.extra
def test_a_float32_difference(dz):
    """A number wrapped by a bare `np.array` is float64, and widens all that it touches."""
    stays_float32(dz, "-x", "x - 2", "2 - x")


part(
    "divide",
    """
    Define `div(x0, x1)`. Give Variable `__truediv__` and `__rtruediv__`, so that a number or an
    array may stand on either side of `/`.
    """,
    covers="Div div rdiv Variable.__truediv__ Variable.__rtruediv__",
    extra="""
    float32 stays float32 beside a number, and the gradient is right even where the square of the
    divisor would overflow its dtype.
    """,
)


@pytest.mark.parametrize("formula", ["x / 2", "2 / x"])
def test_a_quotient_and_its_slope(dz, formula):
    """The slope of x0 / x1 is 1 / x1 in x0, and -x0 / x1² in x1."""
    at_four(dz, formula)


def test_both_operands_of_a_quotient_get_a_gradient(dz):
    """The two operands of `/` each have a slope of their own."""
    at_six_and_two(dz, "div", 3, (0.5, -1.5))


def test_an_array_over_a_variable(dz):
    """`__rtruediv__` has the divisor as `self`."""
    c, x = np.array([6.0, 1.0]), dz.Variable(np.array([2.0, 4.0]))
    expect("[6, 1] / x at [2, 4]", c / x, [3, 0.25], wrong={(1 / 3, 4): "That is x / [6, 1]."})


@pytest.mark.extra
def test_a_float32_quotient(dz):
    """A number takes the dtype of the float array beside it, on either side of `/`."""
    stays_float32(dz, "x / 2", "2 / x")


@pytest.mark.extra
def test_the_divisor_is_never_squared(dz):
    """x1 ** 2 can overflow its dtype. Divide by x1 twice instead."""
    x = dz.Variable(np.array([200], np.uint8))
    (1 / x).backward()
    expect("x.grad for 1 / x at uint8 [200]", x.grad, [-2.5e-5], atol=0)
    x = dz.Variable(np.array(1e20, np.float32))
    (1e30 / x).backward()
    expect("x.grad for 1e30 / x at float32 1e20", x.grad, -1e-10, atol=0)


part(
    "power",
    "Define `pow(x, c)` for a number c, and give Variable `__pow__`.",
    covers="Pow GeneralPow pow Variable.__pow__ Variable.__rpow__",
    extra="""
    - The exponent may be an array or a variable, and `__rpow__` makes `3 ** x` and `array ** x`
      work. Where the exponent is an array, a negative base gives no warning.
    - The slopes of `x ** 0` in x and of `0 ** c` in c (for c > 0) are 0.
    - float32 stays float32 beside a number.
    """,
)


@pytest.mark.parametrize("formula", ["x ** 3", "x ** 0.5", "x ** -1"])
def test_a_power_and_its_slope(dz, formula):
    """The slope of x ** c is c times x ** (c - 1), for any number c."""
    at_four(dz, formula)


@pytest.mark.extra
def test_a_float32_power(dz):
    """A number takes the dtype of the float array beside it, as base or as exponent."""
    stays_float32(dz, "x ** 3", "x ** 0.5", "x ** -1", "3 ** x")


@pytest.mark.extra
def test_the_exponent_may_be_a_variable(dz):
    """The slope of x ** c in c is x ** c times log x."""
    at_six_and_two(dz, "pow", 36, (12, 36 * np.log(6)))
    at_four(dz, "3 ** x")
    c, x = np.array([6.0, 1.0]), dz.Variable(np.array([2.0, 4.0]))
    expect("[6, 1] ** x at [2, 4]", c**x, [36, 1], wrong={(64, 4): "That is x ** [6, 1]."})


@pytest.mark.extra
def test_powers_of_zero(dz):
    """Zero times infinity is nan, so keep 0 ** -1 and log(0) out of slopes that are 0."""
    for c in (0, np.array(0.0)):
        x = dz.Variable(np.array(0.0))
        (x**c).backward()
        expect(f"x.grad for x ** {c!r} at 0", x.grad, 0)
    c = dz.Variable(np.array(2.0))
    (0.0**c).backward()
    expect("c.grad for 0 ** c at 2", c.grad, 0)


@pytest.mark.extra
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_negative_base_with_constant_exponents(dz):
    """A constant exponent needs no gradient, so the base's logarithm should never be taken."""
    x = dz.Variable(np.array([-2.0, -2.0]))
    (x ** np.array([2.0, 3.0])).backward()
    expect("x.grad for x ** [2, 3] at [-2, -2]", x.grad, [-4, 12])
