"""Test the backward pass against numerical slopes."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

pytestmark = pytest.mark.paused_on(11, 12, why="backward is being rebuilt for several inputs")

POINTS = [-1.3, 0.4, 0.7]


def cube_with(dz, rule):
    """Make a function that computes x³, and whose backward returns rule(x, gy)."""

    class Cube(dz.Function):
        def forward(self, x):
            self.x = x
            return x**3

        def backward(self, gy):
            return rule(self.x, gy)

    return lambda x: Cube()(x)


part(
    "agreement",
    """
    There is nothing to define. For `square` and `exp`, the gradient that `backward` finds must
    agree with the slope from `numerical_diff`.
    """,
)


@pytest.mark.parametrize("name", ["square", "exp"])
def test_backward_agrees_with_the_numerical_slope(dz, name):
    """Two independent routes to one slope: a slip in either shows as a difference."""
    f, x = getattr(dz, name), dz.Variable(np.array(POINTS))
    f(x).backward()
    slope = dz.numerical_diff(f, dz.Variable(np.array(POINTS)))
    expect(f"x.grad for {name} at {POINTS}, against numerical_diff", x.grad, slope, rtol=1e-4)


part(
    "gradient-check",
    """
    Define `gradient_check(f, x, *, rtol=1e-4, atol=1e-5)`, which makes that comparison for any
    elementwise function f from variable to variable, at the variable x.

    - Return the bool True if the two agree within the tolerances of `np.allclose`, and False if
      they do not, or if the gradient is nan.
    - Work on a float64 copy of x, which may be 0-d.
    - Start the pass from a gradient other than ones, and leave NumPy's global random state alone.
    """,
    covers="gradient_check",
    optional=True,
)


@pytest.mark.parametrize("data", [0.5, POINTS, [[0.0, 0.2]]], ids=["0-d", "1-d", "2-d"])
def test_a_right_gradient_passes(dz, data):
    """The estimate is not exact, so compare with `np.allclose`, and make the result a bool."""
    got = dz.gradient_check(lambda x: dz.square(dz.exp(dz.square(x))), dz.Variable(np.array(data)))
    expect(f"gradient_check of square(exp(square(x))) at {data}", got, True)
    expect("the type of the result", type(got), bool)


def test_a_wrong_slope_is_caught(dz):
    """Every element must agree. Here the faulty slope is right at 0 and 1, and wrong at 2."""
    f = cube_with(dz, lambda x, gy: gy * 3 * x)
    got = dz.gradient_check(f, dz.Variable(np.array([0.0, 1.0, 2.0])))
    expect("gradient_check of x³ with the slope 3x", got, False)


def test_a_backward_that_ignores_gy_is_caught(dz):
    """Multiplying by 1 changes nothing, so the pass must start from some other gradient."""
    f = cube_with(dz, lambda x, gy: gy * 0 + 3 * x**2)
    got = dz.gradient_check(f, dz.Variable(np.array(POINTS)))
    expect("gradient_check of x³ with a backward that ignores gy", got, False)


def test_a_gradient_of_nan_is_caught(dz):
    """Every comparison with nan is False, so ask whether the two are close, not whether far."""
    f = cube_with(dz, lambda x, gy: gy * np.nan)
    expect("gradient_check of nan", dz.gradient_check(f, dz.Variable(np.array(POINTS))), False)


def test_the_tolerances_can_be_widened(dz):
    """Pass `rtol` and `atol` on to the comparison."""
    f = cube_with(dz, lambda x, gy: gy * 3.03 * x**2)
    x = dz.Variable(np.array(POINTS))
    expect("gradient_check of a slope 1% too large", dz.gradient_check(f, x), False)
    expect("the same with rtol=0.05", dz.gradient_check(f, x, rtol=0.05), True)
    expect("the same with atol=1", dz.gradient_check(f, x, atol=1.0), True)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_it_computes_in_float64(dz, dtype):
    """A small nudge is lost on an integer, and blurred in float32. Convert x to float64."""
    x = dz.Variable(np.array([-2, 1, 3], dtype))
    expect(f"gradient_check of exp on {dtype}", dz.gradient_check(dz.exp, x), True)
    expect("x's dtype afterwards", x.data.dtype, np.dtype(dtype))


def test_the_variable_is_left_as_it_was(dz):
    """Work on a copy of x, so that one check cannot affect the next."""
    x = dz.Variable(np.array(POINTS))
    for attempt in ("first", "second"):
        expect(f"the {attempt} gradient_check of square", dz.gradient_check(dz.square, x), True)
    expect("x.data afterwards", x.data, POINTS, rtol=0, atol=0)
    expect("x.grad afterwards", x.grad, None)


def test_the_global_random_state_is_left_as_it_was(dz):
    """Draw from a generator of your own, `np.random.default_rng(0)`, and not from `np.random`."""
    before = np.random.get_state()
    dz.gradient_check(dz.square, dz.Variable(np.array(POINTS)))
    drawn = np.random.rand()
    np.random.set_state(before)
    expect("the next np.random.rand() after a check", drawn, np.random.rand())
