"""Nothing new to define: the engine must agree with the delta rule, written out in NumPy.

The network has three 3×3 logistic layers without bias, and its loss is the cross-entropy. A failure
here points to `matmul` on a vector (step 41), `sigmoid` (step 43) or `log`.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect

TARGET = np.array([0.5, 0.7, 0.8])


def delta_rule(Ws, x, d):
    us = [x]
    for W in Ws:
        us.append(1 / (1 + np.exp(-W @ us[-1])))
    delta, grads = us.pop() - d, []
    for W, u in zip(Ws[::-1], us[::-1]):
        grads.insert(0, np.outer(delta, u))
        delta = (W.T @ delta) * u * (1 - u)
    return grads


def autodiff(dz, arrays, x, d):
    """The output, and the gradient of the cross-entropy in each matrix."""
    F, Ws, u = dz.functions, [dz.Variable(W) for W in arrays], x
    for W in Ws:
        u = F.sigmoid(W @ u)
    (-F.sum(d * F.log(u) + (1 - d) * F.log(1 - u))).backward()
    return u, [W.grad.data for W in Ws]


def test_the_example_worked_by_hand(dz):
    """The gradient of W in W @ u has a row for each output, and a column for each input."""
    W = np.array([[1.0, -1.0], [2.0, -2.0]])
    _, (first, last) = autodiff(dz, [W, W], np.ones(2), np.array([1.0, 0.0]))
    expect("the gradient of the last matrix", last, [[-0.25, -0.25], [0.25, 0.25]])
    expect("the gradient of the first matrix", first, [[0.125, 0.125], [-0.125, -0.125]])


def test_autodiff_equals_the_delta_rule(dz):
    """With square matrices, a transposed gradient has the right shape and the wrong values."""
    Ws, x = np.random.default_rng(2).random((3, 3, 3)), np.array([0.5, 0.6, 0.7])
    _, grads = autodiff(dz, Ws, x, TARGET)
    for layer, (got, right) in enumerate(zip(grads, delta_rule(Ws, x, TARGET))):
        expect(f"the gradient of W{layer}", got, right, rtol=1e-10, atol=1e-14)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(62, "600 steps are slow to repeat, and the gradients are compared above")
def test_training_ends_at_the_target(dz):
    Ws = np.random.default_rng(2).random((3, 3, 3))
    for x in np.repeat([[0.5, 0.6, 0.7], [0.5, 0.7, 0.6]], 300, axis=0):
        output, grads = autodiff(dz, Ws, x, TARGET)
        Ws = Ws - 0.15 * np.array(grads)
    expect("the output after 600 steps", output, TARGET, rtol=0, atol=0.002)
