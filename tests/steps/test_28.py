"""Nothing new to define: gradient descent is a loop of compute, clear, backward and update."""

import numpy as np
import pytest

from dezero_steps import step28
from dezero_steps.testing import expect, part


def rosenbrock(x, y):
    return 100 * (y - x**2) ** 2 + (x - 1) ** 2


def descend(dz, steps):
    x, y = dz.Variable(np.array(0.0)), dz.Variable(np.array(2.0))
    for _ in range(steps):
        z = rosenbrock(x, y)
        x.cleargrad()
        y.cleargrad()
        z.backward()
        x.data -= 0.001 * numbers(x.grad)
        y.data -= 0.001 * numbers(y.grad)
    return [x.data, y.data]


def numbers(gradient):
    """A gradient's array, whether or not the framework has come to put it in a variable."""
    return gradient.data if hasattr(gradient, "creator") else gradient


part(
    "descent",
    """
    The Rosenbrock function has gradient (-2, 400) at (0, 2). A variable must go on working after
    its `data` is updated, in place or by assignment. A failure here points to an earlier step.
    """,
)


def test_the_gradient_at_the_start(dz):
    """x reaches the result by two paths, and both count."""
    x, y = dz.Variable(np.array(0.0)), dz.Variable(np.array(2.0))
    rosenbrock(x, y).backward()
    expect("x.grad for Rosenbrock at (0, 2)", x.grad, -2)
    expect("y.grad for Rosenbrock at (0, 2)", y.grad, 400)


def test_descent_follows_the_gradient_worked_by_hand(dz):
    """Each round must use the current data, and nothing left from the round before."""
    x, y = 0.0, 2.0
    for _ in range(20):
        gx, gy = -400 * x * (y - x**2) + 2 * (x - 1), 200 * (y - x**2)
        x, y = x - 0.001 * gx, y - 0.001 * gy
    expect("the point after 20 steps of 0.001 from (0, 2)", descend(dz, 20), [x, y])


def test_data_may_be_replaced_by_a_numpy_scalar(dz):
    """Arithmetic on a 0-d array gives a NumPy scalar, which `x.data = ...` then stores."""
    x = dz.Variable(np.array(1.0))
    for _ in range(3):
        x.cleargrad()
        (x**2).backward()
        x.data = x.data - 0.25 * numbers(x.grad)
    expect("x after three steps of 0.25 on x² from 1", x, 0.125)


@pytest.mark.snapshot_only
def test_a_thousand_steps_are_still_short_of_the_bottom():
    """Too long a run to repeat on every later step."""
    expect("the point after 1,000 steps", descend(step28, 1000), [0.683712, 0.465953], atol=1e-6)
