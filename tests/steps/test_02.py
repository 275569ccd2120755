"""A function is an object that takes a variable and returns a new one."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

pytestmark = pytest.mark.paused_on(11, why="functions take and return lists")


part(
    "function",
    """
    Define a base class `Function`. `__call__(self, input)` takes a Variable, passes its array to
    `self.forward` once, and returns the result in a new Variable. The base class's
    `forward(self, x)` raises NotImplementedError.
    """,
    covers="Function",
)


def test_a_subclass_needs_only_forward(dz):
    """The packing belongs in `Function.__call__`, so that every `forward` sees bare arrays."""
    received = []

    class Scale(dz.Function):
        def __init__(self, factor):
            self.factor = factor

        def forward(self, x):
            received.append(type(x))
            return self.factor * x

    y = Scale(3)(dz.Variable(np.array([1.0, 2.0])))
    expect("the number of times that forward ran", len(received), 1)
    expect("the type that forward received", received[0], np.ndarray)
    expect("a subclass that triples, on [1, 2]", y.data, [3, 6])


def test_a_missing_forward_is_an_error(dz):
    """`Function.forward` must raise NotImplementedError, not return it or do nothing."""
    with pytest.raises(NotImplementedError):
        dz.Function()(dz.Variable(np.array(1.0)))


@pytest.mark.snapshot_only
def test_the_error_names_the_class(dz):
    class Cube(dz.Function):
        pass

    with pytest.raises(NotImplementedError, match="Cube does not define forward"):
        Cube()(dz.Variable(np.array(1.0)))


part(
    "square",
    """
    Define `Square`, a subclass whose `forward(self, x)` returns the square of each element of x,
    and leaves x unchanged.
    """,
    covers="Square",
)


def test_the_result_comes_back_in_a_box(dz):
    """`__call__` must unpack the input, run `forward`, and pack the result in a Variable."""
    y = dz.Square()(dz.Variable(np.array(10.0)))
    expect("isinstance(Square()(x), Variable)", isinstance(y, dz.Variable), True)
    expect("Square of 10", y.data, 100, wrong={20: "That is x * 2. The square is x**2."})


def test_square_is_elementwise(dz):
    """Each number is squared by itself. `x @ x` is a matrix product, which is something else."""
    y = dz.Square()(dz.Variable(np.array([[1.0, -2.0], [3.0, 0.5]])))
    expect("Square of [[1, -2], [3, 0.5]]", y.data, [[1, 4], [9, 0.25]])


def test_the_input_is_left_alone(dz):
    """The result needs a new array and a new box: neither `x **= 2` nor `input.data = y`."""
    x = dz.Variable(np.array(3.0))
    dz.Square()(x)
    expect("x.data after squaring 3", x.data, 3, wrong={9: "The result overwrote the input."})


def test_a_function_object_can_be_called_again(dz):
    """Each call makes a new Variable, and leaves the results of earlier calls as they were."""
    f = dz.Square()
    first, second = f(dz.Variable(np.array(3.0))), f(dz.Variable(np.array(4.0)))
    expect("one Square object on 3 and then on 4", [first.data, second.data], [9, 16])
