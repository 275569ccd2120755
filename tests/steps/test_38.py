"""Rearrange elements, and send each gradient back to where its element came from."""

from functools import partial

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def numbered(*shape):
    return np.arange(float(np.prod(shape))).reshape(shape)


def expect_move(dz, given, move, data, right):
    """If each output's gradient is its own value, each input must get its own value back."""
    x = dz.Variable(data)
    y = move(x)
    expect(f"{given} on shape {data.shape}", y, right)
    y.grad = dz.Variable(right.copy())
    y.backward()
    expect(f"x.grad for {given}, from a gradient equal to the output", x.grad, data)


part(
    "reshape",
    """
    - In `functions`, define `reshape(x, shape)`, as in NumPy: `shape` is a number or a tuple, and
      one size may be -1. x is a variable or an array, and the result is always a variable. The rule
      reshapes `gy` to the input's shape, with your own `reshape`.
    - Give `Variable` a method `reshape(*shape)`, which takes loose numbers or one tuple.
    """,
    covers="Reshape functions.reshape Variable.reshape as_input",
    where={
        "functions/shapes.py": "Make the file, with `Reshape` and `reshape`.",
        "core.py": "Add `Variable.reshape`.",
    },
)


def test_reshape(dz):
    """Reshape's backward reshapes the gradient to the shape of the input."""
    data = numbered(2, 3)
    for shape in ((3, 2), (6,), (-1, 2), 6, (2, 3)):
        move = partial(dz.functions.reshape, shape=shape)
        expect_move(dz, f"reshape(x, {shape})", move, data, data.reshape(shape))


def test_the_reshape_method_takes_numbers_or_a_tuple(dz):
    """`*shape` wraps a tuple in another tuple, so a lone argument must be unwrapped."""
    data = numbered(2, 3, 4)
    for given, move in {
        "x.reshape(4, 6)": lambda x: x.reshape(4, 6),
        "x.reshape((4, 6))": lambda x: x.reshape((4, 6)),
        "x.reshape(-1)": lambda x: x.reshape(-1),
    }.items():
        expect_move(dz, given, move, data, move(data))


def test_an_array_comes_out_as_a_variable(dz):
    """The short cut for an unchanged shape must still return a Variable."""
    y = dz.functions.reshape(numbered(2, 3), (2, 3))
    expect("whether reshape(array, its own shape) is a Variable", isinstance(y, dz.Variable), True)


part(
    "transpose",
    """
    - In `functions`, define `transpose(x, axes=None)`, as in NumPy. Axis k of the result is axis
      axes[k] of x, which may be negative. None reverses the axes.
    - The rule transposes `gy` back, with your own `transpose`. For that, entry k of the list is the
      position at which k stands in `axes`: (1, 2, 0) is undone by (2, 0, 1).
    - Give `Variable` a method `transpose(*axes)`, which takes loose numbers, one tuple or nothing,
      and a property `T`, which reverses the axes.
    """,
    covers="Transpose functions.transpose Variable.transpose Variable.T",
    where={
        "functions/shapes.py": "Add `Transpose` and `transpose`.",
        "core.py": "Add `Variable.transpose` and `Variable.T`.",
    },
)


def test_transpose(dz):
    """Transposing is not reshaping: the gradient must be transposed back."""
    for data in (numbered(2, 3), numbered(2, 3, 4), numbered(3)):
        expect_move(dz, "transpose(x)", dz.functions.transpose, data, data.T)


def test_transpose_goes_back_by_the_inverse_permutation(dz):
    """The same axes do not undo a transpose. Find where each went, counting -1 as the last."""
    for data in (numbered(2, 2, 2), numbered(2, 3, 4)):
        for axes in ((1, 2, 0), (0, 2, 1), (-1, 0, 1)):
            move = partial(dz.functions.transpose, axes=axes)
            expect_move(dz, f"transpose(x, {axes})", move, data, data.transpose(axes))


def test_the_transpose_method_takes_numbers_a_tuple_or_nothing(dz):
    """With no arguments, `*axes` is an empty tuple, and that asks for the axes reversed."""
    data = numbered(2, 3, 4)
    for given, move in {
        "x.transpose()": lambda x: x.transpose(),
        "x.transpose(1, 2, 0)": lambda x: x.transpose(1, 2, 0),
        "x.transpose((1, 2, 0))": lambda x: x.transpose((1, 2, 0)),
        "x.T": lambda x: x.T,
    }.items():
        expect_move(dz, given, move, data, move(data))


def test_second_derivatives(dz):
    """A backward that works on `gy.data` leaves the graph."""
    x = dz.Variable(numbered(2, 3))
    (x.T.reshape(6) ** 3).backward(create_graph=True)
    gx = x.grad
    x.cleargrad()
    gx.backward()
    expect("the second derivative of x.T.reshape(6) ** 3", x.grad, 6 * numbered(2, 3))


part(
    "named-reshapes",
    """
    Define two more in `functions`. Each is a reshape, and may simply call yours.

    - `expand_dims(x, axis)` inserts axes of size 1, as in NumPy: `axis` is a position in the
      result, or a tuple of them, and may be negative.
    - `flatten(x)` keeps axis 0 and merges the others, so that (2, 3, 4) becomes (2, 12).
    """,
    covers="ExpandDims expand_dims Flatten flatten",
    where={"functions/shapes.py": "Add `expand_dims` and `flatten`."},
)


def test_expand_dims(dz):
    """A negative axis counts from the end of the result, so -1 adds a last axis."""
    data = numbered(2, 3)
    for axis in (0, 1, -1, (0, -1)):
        move = partial(dz.functions.expand_dims, axis=axis)
        expect_move(dz, f"expand_dims(x, {axis})", move, data, np.expand_dims(data, axis))


def test_flatten_keeps_the_examples_apart(dz):
    """Unlike NumPy's flatten, ours keeps axis 0."""
    expect_move(dz, "flatten(x)", dz.functions.flatten, numbered(2, 3, 4), numbered(2, 12))


@pytest.mark.snapshot_only
def test_a_reshape_that_changes_nothing_adds_no_node(dz):
    x = dz.Variable(numbered(2, 3))
    assert x.reshape(2, 3) is x


@pytest.mark.snapshot_only
def test_an_empty_batch_can_be_flattened(dz):
    expect("flatten of shape (0, 2, 3)", dz.functions.flatten(np.ones((0, 2, 3))).shape, (0, 6))
