"""Add the two functions that a neural network is made of, in `functions`.

- `linear(x, W, b=None)` is x @ W + b as one node of the graph, by NumPy's rules for `@`.
- `sigmoid(x)` is 1 / (1 + exp(-x)) as one node. It keeps float32, stays accurate for very negative
  x, and gives finite values and gradients without a warning at ±1000.
- `linear_simple(x, W, b=None)` and `sigmoid_simple(x)` compose the same from earlier functions.

All four take arrays as well as variables, and have second derivatives.
"""

import warnings

import numpy as np
import pytest

from dezero_steps.testing import expect


def operands(dz):
    values = [[1.0, 2], [3, 4], [5, 6]], [[1.0, 0], [2, -1]], [10.0, 20]
    return [dz.Variable(np.array(value)) for value in values]


@pytest.mark.parametrize("name", ["linear", "linear_simple"])
def test_linear_and_its_gradients(dz, name):
    """The bias is added to every row, so its gradient is the sum over the rows."""
    x, W, b = operands(dz)
    y = getattr(dz.functions, name)(x, W, b)
    expect("x @ W + b", y, [[15, 18], [21, 16], [27, 14]])
    (y * np.array([1.0, 2])).backward()
    expect("x.grad, when each row of gy is [1, 2]", x.grad, [[1, 0]] * 3)
    expect("W.grad", W.grad, [[9, 18], [12, 24]])
    expect("b.grad", b.grad, [3, 6])


@pytest.mark.parametrize("name", ["linear", "linear_simple"])
def test_the_bias_is_optional(dz, name):
    """Without a bias, nothing is added, and backward has two gradients to find."""
    x, W, _ = operands(dz)
    y = getattr(dz.functions, name)(x.data, W)
    y.backward()
    expect("linear(x, W) for an array x", y, [[5, -2], [11, -4], [17, -6]])
    expect("W.grad", W.grad, [[9, 9], [12, 12]])


@pytest.mark.parametrize("shape, rows", [((2,), 1), ((4, 3, 2), 12)])
def test_linear_takes_vectors_and_batches(dz, shape, rows):
    """`x.T @ gy` suits matrices only. W and b collect gradients over every leading axis."""
    _, W, b = operands(dz)
    x = dz.Variable(np.ones(shape))
    dz.functions.linear(x, W, b).backward()
    expect(f"x.grad for ones of shape {shape}", x.grad, np.ones(shape))
    expect("W.grad", W.grad, np.full((2, 2), rows))
    expect("b.grad", b.grad, [rows, rows])


def test_the_fused_functions_are_one_node_each(dz):
    """`linear` and `sigmoid` are Functions of their own, so no intermediate array is kept."""
    x, W, b = operands(dz)
    for name, y in (("linear", dz.functions.linear(x, W, b)), ("sigmoid", dz.functions.sigmoid(x))):
        expect(f"whether the creator of {name}(x) takes x", y.creator.inputs[0] is x, True)


@pytest.mark.parametrize("name", ["sigmoid", "sigmoid_simple"])
def test_sigmoid_and_two_derivatives(dz, name):
    """The slope is y (1 - y), written with Variables so that it can be differentiated again."""
    x = dz.Variable(np.array([0, np.log(3)]))
    y = getattr(dz.functions, name)(x)
    expect("sigmoid of [0, log 3]", y, [1 / 2, 3 / 4])
    y.backward(create_graph=True)
    gx = x.grad
    expect("its slope", gx, [1 / 4, 3 / 16])
    x.cleargrad()
    gx.backward()
    expect("its second derivative", x.grad, [0, -3 / 32])


def test_sigmoid_far_from_zero(dz):
    """exp(1000) overflows. That must not reach the value, the gradient or the user."""
    x = dz.Variable(np.array([-1000, 1000], np.float32))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        y = dz.functions.sigmoid(x)
        y.backward()
    expect("sigmoid of [-1000, 1000]", y, [0, 1])
    expect("its gradient", x.grad, [0, 0])
    expect("the dtype of a float32 sigmoid", y.dtype, np.dtype(np.float32))


def test_a_small_sigmoid_keeps_its_digits(dz):
    """A formula such as tanh(x / 2) / 2 + 1 / 2 rounds small values to 0."""
    y = dz.functions.log(dz.functions.sigmoid(np.array(-20, np.float32)))
    expect("log(sigmoid(-20)) in float32", y, -20)


@pytest.mark.snapshot_only
def test_sigmoid_of_unsigned_integers(dz):
    expect("sigmoid of uint8 200", dz.functions.sigmoid(np.array([200], np.uint8)), [1])


def test_two_layers_make_a_bump(dz):
    """The sigmoid between two linear layers is what lets the result rise and fall again."""
    F = dz.functions
    hidden = F.linear(np.array([[-5], [0.5], [5]]), np.array([[4.0, 4]]), np.array([4.0, -8]))
    y = F.linear(F.sigmoid(hidden), np.array([[1.0], [-1]]))
    expect("σ(4x + 4) - σ(4x - 8) at -5, 0.5 and 5", y, [[0], [0.995], [0]], atol=1e-3)
