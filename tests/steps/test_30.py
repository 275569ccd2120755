"""Nothing new to define: see what a gradient can and cannot tell."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def numbers(gradient):
    """A gradient's array, whether or not the framework has come to put it in a variable."""
    return gradient.data if hasattr(gradient, "creator") else gradient


part(
    "three-tries",
    """
    For y = (x²)² at 2 the slope is 32 and the second derivative 48. Repeating `backward` gives 64.
    Nudging the slope finds the 48. A failure here points to a fault in an earlier step.
    """,
    extra="`backward` on a new variable that holds the 32 raises no error, and reaches nothing.",
)


def test_a_second_backward_repeats_the_first_derivative(dz):
    """Another pass over the same graph adds the same slope again to the input's gradient."""
    x = dz.Variable(np.array(2.0))
    y = dz.square(dz.square(x))
    y.backward()
    y.backward()
    expect("x.grad after two passes over (x²)² at 2", x.grad, 64)


def test_nudging_the_slope_gives_the_second_derivative(dz):
    """Slopes must keep the full precision of float64, or their difference is noise."""
    x = dz.Variable(np.array([2 - 1e-5, 2 + 1e-5]))
    dz.square(dz.square(x)).backward()
    below, above = numbers(x.grad)
    expect("the change in slope of (x²)² around 2", (above - below) / 2e-5, 48)


@pytest.mark.extra
def test_a_gradient_in_a_new_variable_leads_nowhere(dz):
    """A variable made from an array is a leaf, so a pass that starts there reaches nothing."""
    x = dz.Variable(np.array(2.0))
    dz.square(dz.square(x)).backward()
    gx = dz.Variable(np.array(numbers(x.grad)))
    x.cleargrad()
    gx.backward()
    expect("x.grad after backward on a new variable that holds the slope", x.grad, None)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(32, "gradients become variables")
def test_a_gradient_is_still_bare_data(dz):
    x = dz.Variable(np.array([2.0]))
    dz.square(x).backward()
    expect("the type of x.grad", type(x.grad), np.ndarray)
