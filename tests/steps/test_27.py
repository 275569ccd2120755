"""Add the sine, and differentiate a series for it."""

import math

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def taylor_sin(x, tolerance):
    y = term = x
    n = 1
    while abs(term.data) >= tolerance:
        n += 2
        term = (-1) ** (n // 2) / math.factorial(n) * x**n
        y = y + term
    return y


part(
    "sin",
    """
    In `functions`, define `sin(x)`, element by element and in radians. Its slope is cos x.
    """,
    covers="Sin sin",
    where={"functions/elementary.py": "Add the class `Sin`, and `sin`."},
    extra="float32 stays float32, in the result and in the gradient.",
)


def test_sine_at_a_quarter_of_pi(dz):
    """Angles are in radians, and the slope of the sine is the cosine."""
    x = dz.Variable(np.array(np.pi / 4))
    y = dz.functions.sin(x)
    y.backward()
    expect("sin(π/4)", y, 0.70710678)
    expect("x.grad for sin(x) at π/4", x.grad, 0.70710678)


def test_the_slope_is_the_cosine_of_the_input_times_gy(dz):
    """Take the cosine of the input, not of the output, and multiply by the arriving gradient."""
    x = dz.Variable(np.array(2.0))
    (3 * dz.functions.sin(x)).backward()
    wrong = {
        math.cos(2): "`gy` was left out.",
        3 * math.cos(math.sin(2)): "The cosine was taken of the output.",
        -3 * math.cos(2): "The slope of sin is +cos.",
    }
    expect("x.grad for 3 sin(x) at 2", x.grad, 3 * math.cos(2), wrong=wrong)


def test_sine_works_on_each_element(dz):
    """Use NumPy's sine and cosine, which take whole arrays."""
    x = dz.Variable(np.array([[0, np.pi / 2, np.pi]]))
    y = dz.functions.sin(x)
    y.backward()
    expect("sin([[0, π/2, π]])", y, [[0, 1, 0]], atol=1e-6)
    expect("x.grad for sin at [[0, π/2, π]]", x.grad, [[1, 0, -1]], atol=1e-6)


@pytest.mark.extra
def test_float32_stays_float32(dz):
    """NumPy's sine and cosine keep the dtype of their input."""
    x = dz.Variable(np.array([1, 2], dtype=np.float32))
    y = dz.functions.sin(x)
    y.backward()
    expect("the dtype of the sine of float32", y.dtype, np.float32)
    expect("the dtype of its gradient", x.grad.dtype, np.float32)


part(
    "series",
    """
    There is nothing to define. A Taylor series for the sine, summed in a Python loop, must have the
    cosine for its slope, and a graph with one addition for each further term.
    """,
)


def test_the_series_has_the_cosine_for_its_slope(dz):
    """x is used by every term, and the gradients from all of them must be added."""
    for at in (np.pi / 4, 2.0, -1.0):
        x = dz.Variable(np.array(at))
        y = taylor_sin(x, 1e-4)
        y.backward()
        expect(f"the series at {at:.4f}", y, math.sin(at), atol=2e-5)
        expect(f"x.grad for the series at {at:.4f}", x.grad, math.cos(at), atol=2e-5)


def test_the_graph_grows_as_the_tolerance_shrinks(dz):
    """The graph records the operations that really ran, with one Add for each further term."""
    x = dz.Variable(np.array(np.pi / 4))
    adds = [dz.utils.get_dot_graph(taylor_sin(x, t)).count("Add") for t in (1e-2, 1e-4, 1e-8)]
    expect("the additions at π/4 for tolerances 1e-2, 1e-4 and 1e-8", adds, [2, 3, 5])
