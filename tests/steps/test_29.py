"""Nothing new to define: Newton's method, with a second derivative that is worked out by hand."""

import numpy as np

from dezero_steps.testing import expect, part


def path_from(dz, start, steps, rate=lambda x: 1 / (12 * x**2 - 4)):
    """Descend x⁴ - 2x². The default rate, one over the curvature, makes it Newton's method."""
    x = dz.Variable(np.array(start))
    path = []
    for _ in range(steps):
        x.cleargrad()
        (x**4 - 2 * x**2).backward()
        x.data -= rate(x.data) * numbers(x.grad)
        path.append(float(x.data))
    return path


def numbers(gradient):
    """A gradient's array, whether or not the framework has come to put it in a variable."""
    return gradient.data if hasattr(gradient, "creator") else gradient


part(
    "newton",
    """
    On x⁴ - 2x², the step x - f'(x) / f''(x) leads from 2 to 1 in seven steps, with f' from
    `backward`. A failure here points to a fault in an earlier step.
    """,
)


def test_newton_arrives_in_seven_steps(dz):
    """The slope must be exact to the last digits of a float64, and cleared at every step."""
    path = path_from(dz, 2.0, 7)
    expect("the first three steps from 2", path[:3], [2 - 24 / 44, 1.1510468, 1.0253259])
    expect("the error after six steps", path[5] - 1, 2.289e-12, atol=1e-14)
    expect("the point after seven steps", path[6], 1, rtol=0, atol=1e-15)


def test_descent_is_still_far_away_after_seven_steps(dz):
    """The slope of x⁴ - 2x² is 4x³ - 4x, at whatever point `data` now holds."""
    x = 2.0
    for _ in range(7):
        x -= 0.01 * (4 * x**3 - 4 * x)
    expect("seven steps of 0.01 from 2", path_from(dz, 2.0, 7, lambda x: 0.01)[-1], x)


def test_newton_climbs_where_the_curvature_is_negative(dz):
    """Powers must have the right slope at negative numbers, and close to 0."""
    expect("the point after six steps from 0.3", path_from(dz, 0.3, 6)[-1], 0)
