"""A variable has a name, and answers questions about its array."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

part(
    "describe",
    """
    - `Variable(data, name=None)` stores `name`.
    - `shape`, `ndim`, `size` and `dtype` are properties that read the current `data`.
    - `len(x)` is `len(x.data)`: define `__len__`.
    - Leave `==` and `hash` alone, so that they go by identity.
    """,
    covers="Variable",
)


def test_a_name_is_optional(dz):
    """`name` is the second argument, None by default, and a result does not inherit it."""
    x = dz.Variable(np.array(2.0), name="x")
    expect('the name of Variable(data, name="x")', x.name, "x")
    expect('the name of Variable(data, "w")', dz.Variable(np.array(2.0), "w").name, "w")
    expect("the name of square(x)", dz.square(x).name, None)


def test_it_describes_its_array(dz):
    """`shape`, `ndim`, `size` and `dtype` are read without brackets, so each needs @property."""
    x = dz.Variable(np.zeros((2, 3), np.float32))
    expect("the shape of a 2×3 variable", x.shape, (2, 3))
    expect("its ndim", x.ndim, 2)
    expect("its size", x.size, 6)
    expect("its dtype", x.dtype, np.dtype(np.float32))
    expect("its len", len(x), 2, wrong={6: "`len` counts along the first axis only."})


def test_the_description_follows_the_data(dz):
    """Values copied in `__init__` go stale when `data` is replaced. Read `self.data` each time."""
    x = dz.Variable(None)
    x.data = np.zeros((2, 3))
    x.data = np.zeros(5, np.float32)
    expect("shape after x.data = five float32 zeros", x.shape, (5,))
    expect("ndim, size and len", (x.ndim, x.size, len(x)), (1, 5, 5))
    expect("dtype", x.dtype, np.dtype(np.float32))


def test_a_scalar_has_no_length(dz):
    """Hand `len` on to the array, and let its error through."""
    with pytest.raises(TypeError):
        len(dz.Variable(np.array(2.0)))


def test_variables_are_still_told_apart_by_identity(dz):
    """Leave `==` and `hash` alone: two variables with equal data are different nodes."""
    a, b = dz.Variable(np.array(1.0)), dz.Variable(np.array(1.0))
    expect("the size of the set {a, b, a}, where both hold 1", len({a, b, a}), 2)


part(
    "print",
    """
    Define `__repr__`, which gives `str(x.data)` inside `variable(...)`, with later lines indented
    by nine spaces.
    """,
    covers="Variable.__repr__",
)


@pytest.mark.parametrize(
    "data, right",
    [
        (np.array(3.0), "variable(3.0)"),
        (np.array([1, 2, 3]), "variable([1 2 3])"),
        (np.array([[1, 2], [3, 4]]), "variable([[1 2]\n          [3 4]])"),
        (None, "variable(None)"),
    ],
    ids=["scalar", "vector", "matrix", "empty"],
)
def test_it_prints_its_data(dz, data, right):
    """`__repr__` wraps `str(self.data)`, and indents later lines by the width of "variable("."""
    expect(f"repr of a variable that holds {data}", repr(dz.Variable(data)), right)


part(
    "convert",
    """
    `bool(x)`, `float(x)` and `np.asarray(x)` give what they give for `x.data`, errors included:
    define `__bool__`, `__float__` and `__array__(self, dtype=None, copy=None)`.
    """,
    covers="Variable.__bool__ Variable.__float__ Variable.__array__",
    optional=True,
)


@pytest.mark.parametrize("value, right", [([0.0], False), ([2.0], True), (0.0, False), (2.0, True)])
def test_truth_goes_by_value(dz, value, right):
    """Without `__bool__`, Python judges an object by its length."""
    expect(f"bool of a variable that holds {value}", bool(dz.Variable(np.array(value))), right)


def test_a_vector_has_no_one_truth(dz):
    """Hand `bool` on to the array, and let its error through."""
    with pytest.raises(ValueError):
        bool(dz.Variable(np.array([1.0, 2.0])))


def test_it_converts_to_a_number_and_to_an_array(dz):
    """`__array__` must pass `dtype` and `copy` on to NumPy, and `__float__` return a float."""
    expect("float of a variable that holds 2.5", float(dz.Variable(np.array(2.5))), 2.5)
    x = dz.Variable(np.array([1.0, 2.0]))
    expect("np.asarray of a variable that holds [1, 2]", np.asarray(x), [1, 2])
    expect("the dtype of np.asarray(x, np.float32)", np.asarray(x, np.float32).dtype, np.float32)
    np.array(x)[0] = 9
    expect("x.data after a change to the copy np.array(x)", x.data, [1, 2])
