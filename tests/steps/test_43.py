"""Add the two functions that a neural network is made of, in `functions`."""

import warnings

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def operands(dz):
    values = [[1.0, 2], [3, 4], [5, 6]], [[1.0, 0], [2, -1]], [10.0, 20]
    return [dz.Variable(np.array(value)) for value in values]


part(
    "linear",
    """
    x is (rows, in), W is (in, out), and b is (out,) or None. Each may be a Variable or an array.

    - Define `linear_simple(x, W, b=None)`: x @ W + b, composed of functions that you have.
    - Define `linear(x, W, b=None)`: the same as one Function. x and W get the gradients of a matrix
      product, and b gets gy, summed to its shape.
    """,
    covers="functions/linalg.py",
    where={"functions/linalg.py": "Add both. The course's class inherits the rule of `MatMul`."},
    extra="x may also be a vector, or have more than two axes, by NumPy's rules for `@`.",
)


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
@pytest.mark.extra
def test_linear_takes_vectors_and_batches(dz, shape, rows):
    """`x.T @ gy` suits matrices only. W and b collect gradients over every leading axis."""
    _, W, b = operands(dz)
    x = dz.Variable(np.ones(shape))
    dz.functions.linear(x, W, b).backward()
    expect(f"x.grad for ones of shape {shape}", x.grad, np.ones(shape))
    expect("W.grad", W.grad, np.full((2, 2), rows))
    expect("b.grad", b.grad, [rows, rows])


def test_linear_is_one_node(dz):
    """A Function of its own keeps no product alive between the multiplication and the addition."""
    x, W, b = operands(dz)
    y = dz.functions.linear(x, W, b)
    expect("whether the creator of linear(x, W, b) takes x", y.creator.inputs[0] is x, True)


part(
    "sigmoid",
    """
    Both take a Variable or an array.

    - Define `sigmoid_simple(x)`: 1 / (1 + exp(-x)), composed of functions that you have.
    - Define `sigmoid(x)`: the same as one Function. With y its output, its backward is
      gy y (1 - y). Compute that with Variables, so that it can be differentiated again.
    """,
    covers="functions/activations.py",
    where={"functions/activations.py": "Make the file, with both functions."},
    extra="""
    - `sigmoid` keeps float32, stays accurate for very negative x, and gives finite values and
      gradients without a warning at ±1000.
    - Both are right for integers, even unsigned ones, where -x wraps round.
    """,
)


def test_sigmoid_is_one_node(dz):
    """A Function of its own keeps none of the three arrays between x and the result."""
    x = dz.Variable(np.ones(2))
    y = dz.functions.sigmoid(x)
    expect("whether the creator of sigmoid(x) takes x", y.creator.inputs[0] is x, True)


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


@pytest.mark.extra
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


@pytest.mark.extra
def test_a_small_sigmoid_keeps_its_digits(dz):
    """A formula such as tanh(x / 2) / 2 + 1 / 2 rounds small values to 0."""
    y = dz.functions.log(dz.functions.sigmoid(np.array(-20, np.float32)))
    expect("log(sigmoid(-20)) in float32", y, -20)


@pytest.mark.extra
@pytest.mark.parametrize("name", ["sigmoid", "sigmoid_simple"])
@pytest.mark.parametrize("dtype, value, right", [("uint8", 2, 0.880797), ("int8", -128, 0)])
def test_sigmoid_of_whole_numbers(dz, name, dtype, value, right):
    """In a byte, -2 is 254, and -(-128) is -128. Multiplying by -1.0 makes a float first."""
    y = getattr(dz.functions, name)(np.array([value], dtype))
    expect(f"{name} of the {dtype} value {value}", y, [right], rtol=1e-3)


def test_two_layers_make_a_bump(dz):
    """The sigmoid between two linear layers is what lets the result rise and fall again."""
    F = dz.functions
    hidden = F.linear(np.array([[-5], [0.5], [5]]), np.array([[4.0, 4]]), np.array([4.0, -8]))
    y = F.linear(F.sigmoid(hidden), np.array([[1.0], [-1]]))
    expect("σ(4x + 4) - σ(4x - 8) at -5, 0.5 and 5", y, [[0], [0.995], [0]], atol=1e-3)
