"""Score predictions with the mean squared error, and fit a line."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

LOSSES = ("mean_squared_error", "mean_squared_error_simple")

part(
    "squared-error",
    """
    Define these in `functions`. Both take Variables or arrays of one shape, sum the squared
    differences, and divide by N, the length of axis 0.

    - `mean_squared_error_simple(x0, x1)`, composed of functions that you have.
    - `mean_squared_error(x0, x1)`, as a single Function. Its gradients are 2 (x0 - x1) gy / N and
      the negative of that. Compute them with Variables, so that they can be differentiated again.
    """,
    covers="functions/losses.py float_type Variable.backward",
    where={
        "functions/losses.py": "Make the file, with both losses.",
        "core.py": "Nothing is needed. The course keeps a helper here that picks a float dtype.",
    },
    extra="""
    - float32 inputs give a float32 loss. Integers are subtracted as floats, forward and backward,
      so the uint8 values 10 and 30 give 400.
    - One input may be broadcast to the other's shape. If broadcasting would give more elements than
      either input has, as with (N, 1) and (N,), raise a ValueError that gives both shapes.
    """,
)


def test_the_loss_and_its_gradients(dz):
    """The gradient is gy * 2 * (x0 - x1) / N, and its negative for x1."""
    for name in LOSSES:
        y, t = dz.Variable(np.array([1.0, 5.0])), dz.Variable(np.array([2.0, 2.0]))
        loss = getattr(dz.functions, name)(y, t)
        expect(f"{name}([1, 5], [2, 2])", loss, 5, wrong={10: "The sum was not divided by N."})
        (10 * loss).backward()
        expect("y.grad for ten times that", y.grad, [-10, 30], wrong={(-1, 3): "gy was ignored."})
        expect("t.grad for ten times that", t.grad, [10, -30])


def test_it_divides_by_the_number_of_examples(dz):
    """N is the length of axis 0, forward and backward."""
    for name in LOSSES:
        y = dz.Variable(np.ones((2, 3)))
        loss = getattr(dz.functions, name)(y, np.zeros((2, 3)))
        wrong = {1: "The sum was divided by the number of elements."}
        expect(f"{name} of ones and zeros of shape (2, 3)", loss, 3, wrong=wrong)
        loss.backward()
        expect("its gradient", y.grad, np.ones((2, 3)))


@pytest.mark.extra
@pytest.mark.parametrize("name", LOSSES)
def test_float32_stays_float32(dz, name):
    """Dividing by N, a Python number, must not widen the loss."""
    y = np.ones((2, 3), np.float32)
    expect(f"the dtype of {name} of float32", getattr(dz.functions, name)(y, y).dtype, np.float32)


@pytest.mark.extra
@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize(
    "dtype, a, b", [("uint8", 10, 30), ("int8", 100, -100), ("int32", 70_000, 0), ("bool", 0, 1)]
)
def test_whole_numbers_do_not_wrap_round(dz, name, dtype, a, b):
    """A byte can hold neither 10 - 30 nor its square. Convert before subtracting."""
    y = dz.Variable(np.array([a], dtype))
    loss = getattr(dz.functions, name)(y, np.array([b], dtype))
    expect(f"{name} of the {dtype} values {a} and {b}", loss, (a - b) ** 2)
    loss.backward()
    expect("the gradient of the first", y.grad, [2 * (a - b)])


@pytest.mark.extra
def test_a_column_and_a_vector_are_refused(dz):
    """Shapes (N, 1) and (N,) would compare every prediction with every target."""
    for name in LOSSES:
        with pytest.raises(ValueError) as error:
            getattr(dz.functions, name)(dz.Variable(np.ones((4, 1))), np.ones(4))
        named = "(4, 1)" in str(error.value) and "(4,)" in str(error.value)
        expect(f"whether '{error.value}' gives both shapes", named, True)


@pytest.mark.extra
def test_harmless_broadcasting_is_undone(dz):
    """One target may serve every prediction, and then gets the sum of their gradients."""
    for name in LOSSES:
        for data, right, slope in (([[5.0]], 9, -6), ([[1.0], [5.0]], 5, -2)):
            t = dz.Variable(np.array([2.0]))
            loss = getattr(dz.functions, name)(np.array(data), t)
            expect(f"{name}({data}, [2])", loss, right)
            loss.backward()
            expect("the target's gradient", t.grad, [slope])


def test_the_fused_loss_is_one_node(dz):
    """A composed loss keeps its intermediate arrays alive in the graph."""
    y = dz.Variable(np.ones(3))
    loss = dz.functions.mean_squared_error(y, np.zeros(3))
    expect("whether the loss's creator takes y itself", loss.creator.inputs[0] is y, True)


def test_second_derivatives(dz):
    """Subtract the input Variables in backward: a difference stored as an array has no graph."""
    y = dz.Variable(np.array([1.0, 5.0, 2.0, 0.0]))
    dz.functions.mean_squared_error(y, np.zeros(4)).backward(create_graph=True)
    gy = y.grad
    y.cleargrad()
    gy.backward()
    expect("the second derivative over four examples", y.grad, [0.5] * 4)


def test_descent_finds_the_line(dz):
    """W learns through the product, and b through the sum over the rows it was added to."""
    x = np.array([[-1.0], [0.0], [1.0]])
    W, b = dz.Variable(np.zeros((1, 1))), dz.Variable(np.zeros(1))
    for _ in range(12):
        W.cleargrad()
        b.cleargrad()
        dz.functions.mean_squared_error(dz.functions.matmul(x, W) + b, 2 * x + 5).backward()
        W.data -= 0.6 * W.grad.data
        b.data -= 0.6 * b.grad.data
    expect("W after fitting 2x + 5", W, [[2]])
    expect("b after fitting 2x + 5", b, [5])
