"""Nothing new to define: repeating a recorded pass gives derivatives of any order."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def derivatives(y, x, highest):
    """Yield the orders from 1 to `highest`, taking a gradient that never arrives as zero."""
    for _ in range(highest):
        x.cleargrad()
        if y is not None:
            y.backward(create_graph=True)
        y = x.grad
        yield 0 if y is None else y


part(
    "any-order",
    """
    Those of sin cycle with period four, at every element of an array. A failure here points to a
    fault in step 32.
    """,
    extra="Those of x ** n run out, even at 0: `grad` is then zero or None, and never nan.",
)


def test_the_derivatives_of_sin_cycle(dz):
    """Sin.backward must use the framework's cos, and Cos.backward its sin, with a minus sign."""
    x = dz.Variable(np.array([-2.0, 0.0, 1.0]))
    for order, got in enumerate(derivatives(dz.functions.sin(x), x, 5), start=1):
        expect(f"order {order} of sin at [-2, 0, 1]", got, np.sin(x.data + order * np.pi / 2))


@pytest.mark.extra
@pytest.mark.parametrize(
    "power, right", [(1, [1, 0, 0, 0]), (2, [0, 2, 0, 0]), (3, [0, 0, 6, 0, 0])], ids=str
)
def test_the_derivatives_of_a_power_run_out_at_zero(dz, power, right):
    """The slope of x ** 0 is 0. Computed as 0 * x ** -1, it is nan at x = 0."""
    x = dz.Variable(np.array(0.0))
    for order, got in enumerate(derivatives(x**power, x, len(right)), start=1):
        expect(f"order {order} of x ** {power} at 0", got, right[order - 1])
