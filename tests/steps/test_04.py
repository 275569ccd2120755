"""Find a slope by nudging the input."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

pytestmark = pytest.mark.paused_on(11, why="functions take and return lists")


part(
    "numerical-diff",
    """
    Define `numerical_diff(f, x, eps=1e-4)`, which estimates the slope of f at the Variable x.
    `f` takes a Variable and returns one, and works elementwise. Return the central difference,
    (f(x + eps) - f(x - eps)) / (2 * eps), as plain numbers, and leave x unchanged.
    """,
    covers="numerical_diff",
    extra="Compute in float64, whatever dtype x holds.",
)


def test_the_slope_of_a_square(dz):
    """Nudge both ways, and divide by the distance between the two points."""
    slope = dz.numerical_diff(dz.Square(), dz.Variable(np.array([2.0])))
    wrong = {
        (8,): "The two points are 2 * eps apart.",
        (4.0001,): "That is the one-sided difference.",
        (-4,): "The subtraction is the wrong way round.",
    }
    expect("the slope of x² at [2]", slope, [4], wrong=wrong)


def test_the_slope_of_a_chain(dz):
    """`f` may be any Python function from a Variable to a Variable: call it, not `f.forward`."""

    def f(x):
        return dz.Square()(dz.Exp()(dz.Square()(x)))

    slope = dz.numerical_diff(f, dz.Variable(np.array([0.5])))
    expect("the slope of square(exp(square(x))) at [0.5]", slope, [3.297443])


def test_eps_sets_the_nudge(dz):
    """Use the `eps` that the caller gave, both to nudge and to divide."""
    slope = dz.numerical_diff(dz.Exp(), dz.Variable(np.array([0.0])), eps=0.5)
    wrong = {(1,): "eps was ignored."}
    expect("the estimate for exp at [0], eps = 0.5", slope, [1.042191], wrong=wrong)


def test_each_element_gets_a_slope_and_x_stays_put(dz):
    """Nudge by making new arrays. `x.data += eps` changes the caller's variable."""
    x = dz.Variable(np.array([1.0, -3.0]))
    expect("the slope of x² at [1, -3]", dz.numerical_diff(dz.Square(), x), [2, -6])
    expect("x.data afterwards", x.data, [1, -3])


@pytest.mark.extra
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_the_nudge_survives_a_coarse_dtype(dz, dtype):
    """Convert to float64 before nudging: in float32, 5000 + 0.0001 is still 5000."""
    x = dz.Variable(np.array([5000], dtype=dtype))
    expect(f"the slope of x² at {dtype} [5000]", dz.numerical_diff(dz.Square(), x), [10000])
    expect("x.data.dtype afterwards", x.data.dtype, np.dtype(dtype))
