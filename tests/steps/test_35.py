"""Add the hyperbolic tangent, with derivatives of every order."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

part(
    "tanh",
    """
    In `functions`, define `tanh(x)`, element by element. NumPy's own does not overflow for a large
    x, so call that. The slope is 1 - y², where y is the output: use it as a variable.
    """,
    covers="Tanh tanh",
    where={"functions/elementary.py": "Add the class `Tanh`, and `tanh`."},
    extra="float32 stays float32, in the result and in the gradient.",
    hint="`self.outputs[0]` is a weak reference. Call it to get y.",
)


def test_value_and_slope(dz):
    """The slope is 1 - y² in terms of the output, not the input, and is multiplied by `gy`."""
    x = dz.Variable(np.array([-1.0, 0.0, 2.0]))
    expect("tanh of [-1, 0, 2]", dz.functions.tanh(x), np.tanh(x.data))
    (3 * dz.functions.tanh(x)).backward()
    expect("x.grad for 3 tanh(x) at [-1, 0, 2]", x.grad, 3 / np.cosh(x.data) ** 2)


def test_higher_orders(dz):
    """The rule must use the output as a variable, since later passes reach x only through it."""
    x = dz.Variable(np.array(1.0))
    gx, y = dz.functions.tanh(x), np.tanh(1.0)
    right = [1 - y**2, 2 * y**3 - 2 * y, -2 + 8 * y**2 - 6 * y**4, 16 * y - 40 * y**3 + 24 * y**5]
    for order, value in enumerate(right, start=1):
        x.cleargrad()
        gx.backward(create_graph=True)
        gx = x.grad
        expect(f"order {order} of tanh at 1", gx, value)


def test_large_inputs(dz):
    """Written with exponentials, tanh overflows to inf / inf. Use np.tanh."""
    x = dz.Variable(np.array([-1000.0, 1000.0]))
    y = dz.functions.tanh(x)
    y.backward()
    expect("tanh of [-1000, 1000]", y, [-1, 1])
    expect("its slope there", x.grad, [0, 0])


@pytest.mark.extra
def test_float32_stays_float32(dz):
    """The 1 in 1 - y² must take the dtype of y."""
    x = dz.Variable(np.array([1.0], np.float32))
    y = dz.functions.tanh(x)
    y.backward()
    expect("the dtype of tanh of a float32", y.dtype, np.dtype(np.float32))
    expect("the dtype of its gradient", x.grad.dtype, np.dtype(np.float32))


@pytest.mark.snapshot_only
def test_graph_size_against_order(dz):
    x = dz.Variable(np.array(1.0))
    gx = dz.functions.tanh(x)
    for order, right in enumerate([5, 10, 22, 52], start=1):
        x.cleargrad()
        gx.backward(create_graph=True)
        gx = x.grad
        seen, waiting = set(), [gx]
        while waiting:
            f = waiting.pop().creator
            if f is not None and f not in seen:
                seen.add(f)
                waiting.extend(f.inputs)
        expect(f"the number of functions behind order {order} of tanh", len(seen), right)
