"""Nothing new to define: Newton's method runs on derivatives that the engine finds."""

import numpy as np

from dezero_steps.testing import expect, part


def recorded_slope(x):
    x.cleargrad()
    (x**4 - 2 * x**2).backward(create_graph=True)
    return x.grad


part(
    "newton",
    """
    For x⁴ - 2x² at 2 they are 24 and 44, or 68 without `cleargrad` between the passes, and seven
    steps reach 1. A failure here points to a fault in step 32.
    """,
)


def test_both_derivatives(dz):
    """The sum of the two paths into x must be recorded, like the rest of the pass."""
    x = dz.Variable(np.array(2.0))
    gx = recorded_slope(x)
    x.cleargrad()
    gx.backward()
    expect("the slope of x⁴ - 2x² at 2", gx, 24)
    lost = {48: "Only the path through x⁴ was recorded.", -4: "Only that through x² was recorded."}
    expect("the second derivative of x⁴ - 2x² at 2", x.grad, 44, wrong=lost)


def test_without_cleargrad_the_two_derivatives_add_up(dz):
    """The second pass adds to x.grad like any other, and makes a new variable to do so."""
    x = dz.Variable(np.array(2.0))
    gx = recorded_slope(x)
    gx.backward()
    expect("x.grad after both passes over x⁴ - 2x² at 2", x.grad, 68)
    expect("the first derivative afterwards", gx, 24, wrong={68: "It was added to in place."})


def test_newton_reaches_the_minimum_in_seven_steps(dz):
    """A variable must stay usable after its `data` is replaced by a NumPy scalar."""
    x = dz.Variable(np.array(2.0))
    for _ in range(7):
        gx = recorded_slope(x)
        x.cleargrad()
        gx.backward()
        x.data = x.data - gx.data / x.grad.data
    expect("x after seven Newton steps on x⁴ - 2x² from 2", x, 1, rtol=1e-12, atol=0)
