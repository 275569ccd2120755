"""Nothing new to define: long formulas, written as ordinary Python, get the right gradients."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def sphere(x, y):
    return x**2 + y**2


def matyas(x, y):
    return 0.26 * (x**2 + y**2) - 0.48 * x * y


def goldstein_price(x, y):
    a = 1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2)
    b = 30 + (2 * x - 3 * y) ** 2 * (18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2)
    return a * b


part(
    "formulas",
    """
    At (1, 1) the sphere function has gradient (2, 2), Matyas (0.04, 0.04) and Goldstein-Price
    (-5376, 8064). A failure here points to a fault in an earlier step.
    """,
)


@pytest.mark.parametrize(
    "f, value, slopes",
    [(sphere, 2, (2, 2)), (matyas, 0.04, (0.04, 0.04)), (goldstein_price, 1876, (-5376, 8064))],
    ids=["sphere", "matyas", "goldstein_price"],
)
def test_the_gradient_at_one_one(dz, f, value, slopes):
    """Every path must be added, and `19 - 14 * x` needs the operands of `__rsub__` swapped."""
    x, y = dz.Variable(np.array(1.0)), dz.Variable(np.array(1.0))
    z = f(x, y)
    z.backward()
    expect(f"{f.__name__} at (1, 1)", z, value)
    expect(f"x.grad for {f.__name__} at (1, 1)", x.grad, slopes[0])
    expect(f"y.grad for {f.__name__} at (1, 1)", y.grad, slopes[1])


def test_many_points_in_one_pass(dz):
    """Each element has its own gradient, and the numbers in a formula get none."""
    x, y = dz.Variable(np.array([1.0, 0.0])), dz.Variable(np.array([1.0, -1.0]))
    goldstein_price(x, y).backward()
    expect("x.grad for goldstein_price at (1, 1) and (0, -1)", x.grad, [-5376, 0])
    expect("y.grad for goldstein_price at (1, 1) and (0, -1)", y.grad, [8064, 0])
