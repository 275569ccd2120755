"""Begin the framework with a box for a NumPy array."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

part(
    "variable",
    """
    Define a class `Variable`. `Variable(data)` keeps the array that it is given, without copying
    it, in an attribute `data`. Assigning to `data` replaces the contents.
    """,
    covers="Array Variable",
)


@pytest.mark.parametrize("shape", [(), (3,), (2, 3)], ids=["scalar", "vector", "matrix"])
def test_the_box_holds_an_array_of_any_shape(dz, shape):
    """`__init__` must store its argument as `self.data`, with the shape that it came in."""
    x = dz.Variable(np.full(shape, 1.5))
    expect(f"x.data for an array of shape {shape}", x.data, np.full(shape, 1.5))


def test_the_box_does_not_copy(dz):
    """Store the array itself: `np.array(data)` and `data.copy()` both make a second one."""
    array = np.array([1.0, 2.0], dtype=np.float32)
    expect("Variable(array).data is array", dz.Variable(array).data is array, True)


def test_each_box_has_its_own_contents(dz):
    """The array belongs on `self`. One stored on the class is shared by every variable."""
    x = dz.Variable(np.array(1.0))
    y = dz.Variable(np.array(2.0))
    shared = {2: "Making a second variable changed the first."}
    expect("x.data after making x from 1 and y from 2", x.data, 1, wrong=shared)
    expect("y.data after making x from 1 and y from 2", y.data, 2)


def test_the_contents_can_be_replaced(dz):
    """`data` is an ordinary attribute: assigning to it leaves the old array as it was."""
    old = np.array([1.0, 2.0])
    x = dz.Variable(old)
    x.data = np.array([3.0, 4.0])
    expect("x.data after assigning [3, 4]", x.data, [3, 4])
    expect("the array [1, 2] that x held before", old, [1, 2])
