"""Sum and broadcast, each as the other's backward."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

BLOCK = np.arange(24.0).reshape(2, 3, 4)
TABLE = np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
SUMS = {(): 21, (1,): [21], (3,): [5, 7, 9], (2, 1): [[6], [15]], (2, 3): TABLE}


def expect_every_kind_of_axis(dz, name):
    for axis in (None, 0, -1, (0, 2), (-1, 1), (0, 1, 2)):
        for keepdims in (False, True):
            given = f"{name}(x, {axis}, {keepdims}) on shape (2, 3, 4)"
            x = dz.Variable(BLOCK.copy())
            y = getattr(dz.functions, name)(x, axis, keepdims)
            expect(given, y, getattr(np, name)(BLOCK, axis, keepdims=keepdims))
            gy = np.arange(1.0, y.size + 1)
            y.grad = dz.Variable(gy.reshape(y.shape))
            y.backward()
            copies = gy.reshape(BLOCK.sum(axis, keepdims=True).shape) * np.ones_like(BLOCK)
            terms = BLOCK.size / y.size if name == "mean" else 1
            expect(f"x.grad for {given}", x.grad, copies / terms)


part(
    "sum-to",
    """
    In `utils`, define `sum_to(x, shape)` for a plain array. Broadcasting from `shape` to x's shape
    adds axes on the left, and stretches those of size 1. Sum over both kinds, and return an array
    of exactly that shape: (2, 3, 4) goes to (3, 1) by a sum over axes 0 and 2.
    """,
    covers="utils/arrays.py",
    where={"utils/arrays.py": "Make the file, with `sum_to`."},
)


def test_summing_an_array_to_a_shape(dz):
    """Line the shapes up at the right. Added axes go, and stretched ones stay with size 1."""
    for shape, right in SUMS.items():
        expect(f"utils.sum_to({TABLE.tolist()}, {shape})", dz.utils.sum_to(TABLE, shape), right)
    got = dz.utils.sum_to(BLOCK, (3, 1))
    expect("the numbers 0 to 23 in shape (2, 3, 4), summed to (3, 1)", got, [[60], [92], [124]])


part(
    "broadcast",
    """
    In `functions`, define `broadcast_to(x, shape)`, as in NumPy, and `sum_to(x, shape)`, whose
    forward is the one in `utils`. The rule of each calls the other on `gy`, with the input's shape.
    """,
    covers="BroadcastTo broadcast_to SumTo functions.sum_to",
    where={"functions/reductions.py": "Make the file, with both functions and their classes."},
    extra="""
    If broadcasting from `shape` could not give x's shape, `sum_to` raises a ValueError that gives
    both shapes.
    """,
)


def test_the_gradients_of_copies_add_up(dz):
    """The backward of a broadcast sums over the added axes, and over the stretched ones."""
    x = dz.Variable(np.array([[1.0], [2.0], [3.0]]))
    y = dz.functions.broadcast_to(x, (2, 3, 4))
    expect("shape (3, 1) broadcast to (2, 3, 4)", y, x.data * np.ones((2, 3, 4)))
    y.grad = dz.Variable(BLOCK.copy())
    y.backward()
    expect("x.grad from the numbers 0 to 23", x.grad, [[60], [92], [124]])


def test_sum_to(dz):
    """Each element went into one sum, and gets the whole gradient of that sum."""
    for shape, right in SUMS.items():
        x = dz.Variable(TABLE.copy())
        y = dz.functions.sum_to(x, shape)
        expect(f"sum_to({TABLE.tolist()}, {shape})", y, right)
        (y * np.array(right, dtype=float)).backward()
        expect(f"x.grad from {right}", x.grad, np.broadcast_to(right, (2, 3)))


@pytest.mark.extra
def test_sum_to_refuses_an_impossible_shape(dz):
    """A shape that cannot be broadcast to x's is a mistake, and the error must give both."""
    for shape in ((4,), (2,), (3, 2), (1, 2, 3)):
        with pytest.raises(ValueError) as error:
            dz.functions.sum_to(dz.Variable(np.ones((2, 3))), shape)
        named = "(2, 3)" in str(error.value) and str(shape) in str(error.value)
        expect(f"whether '{error.value}' gives (2, 3) and {shape}", named, True)


part(
    "sum",
    """
    - In `functions`, define `sum(x, axis=None, keepdims=False)`, as in NumPy. `axis` may be
      negative, or a tuple. The rule first gives `gy` the summed axes back, with size 1, and then
      broadcasts it to the input's shape. Use your own functions for both.
    - Give `Variable` a method `sum(axis=None, keepdims=False)`.
    """,
    covers="Reduction Sum functions.sum Variable.sum Axes",
    where={"functions/reductions.py": "Add `Sum` and `sum`.", "core.py": "Add `Variable.sum`."},
    extra="After a sum, a leaf's gradient is a writable array of its own.",
    hint="""
    `expand_dims(gy, axis)` puts the axes back. Skip it if `keepdims` is true or `gy` is 0-d.
    """,
)


def test_each_term_gets_the_whole_gradient(dz):
    """The slope of a sum in each term is 1."""
    x = dz.Variable(np.array([1.0, 2.0, 3.0]))
    y = x.sum()
    expect("the sum of [1, 2, 3]", y, 6)
    y.grad = dz.Variable(np.array(6.0))
    y.backward()
    expect("x.grad from 6", x.grad, [6, 6, 6], wrong={(2, 2, 2): "A sum does not share it out."})


def test_the_gradient_is_copied_along_the_summed_axis(dz):
    """Put the lost axis back before broadcasting, which adds axes only on the left."""
    x = dz.Variable(np.ones((2, 2)))
    y = x.sum(axis=1)
    y.grad = dz.Variable(np.array([10.0, 20.0]))
    y.backward()
    expect("x.grad for the sums of two rows, from [10, 20]", x.grad, [[10, 10], [20, 20]])


def test_a_sum_along_every_kind_of_axis(dz):
    """Axes may be negative or several, and `keepdims` leaves them in the result."""
    expect_every_kind_of_axis(dz, "sum")


def test_second_derivatives(dz):
    """Sum's backward must be a Function too, or the second pass stops there."""
    x = dz.Variable(np.array([1.0, 2.0, 3.0]))
    (x.sum() ** 3).backward(create_graph=True)
    gx = x.grad
    expect("the gradient of sum(x)³ at [1, 2, 3]", gx, [108, 108, 108])
    x.cleargrad()
    (gx * np.array([1.0, 0.0, 0.0])).backward()
    expect("the gradient of its first element", x.grad, [36, 36, 36])


@pytest.mark.extra
def test_the_gradient_of_a_sum_can_be_changed_in_place(dz):
    """np.broadcast_to returns a read-only view, so a leaf needs a copy of it."""
    p = dz.Variable(np.array([1.0, 2.0]))
    p.sum().backward()
    expect("whether p.grad.data is writable", p.grad.data.flags.writeable, True)
    p.grad.data += 0.1 * p.data
    expect("p.grad after adding 0.1 * [1, 2] in place", p.grad, [1.1, 1.2])


part(
    "mean",
    """
    In `functions`, define `mean(x, axis=None, keepdims=False)`: the sum, divided by the number of
    terms in each sum. That is the input's size over the result's. `average` is another name for it.
    """,
    covers="Mean mean average",
    where={"functions/reductions.py": "Add `mean` and `average`."},
    extra="float32 stays float32, in the result and in the gradient.",
)


def test_a_mean_along_every_kind_of_axis(dz):
    """A mean divides by the number of terms in each sum, and so does its gradient."""
    expect_every_kind_of_axis(dz, "mean")
    expect("the average of [1, 2]", dz.functions.average(dz.Variable(np.array([1.0, 2.0]))), 1.5)


@pytest.mark.extra
def test_a_mean_stays_float32(dz):
    """Dividing by the count must not turn float32 into float64."""
    x = dz.Variable(np.array([1, 2], dtype=np.float32))
    y = dz.functions.average(x)
    y.backward()
    expect("the average of [1, 2]", y, 1.5)
    expect("the dtype of a float32 average", y.dtype, np.float32)
    expect("the dtype of its gradient", x.grad.dtype, np.float32)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(40, "arithmetic undoes broadcasting")
def test_arithmetic_still_refuses_a_broadcast_gradient(dz):
    y = dz.Variable(np.array(0.5)) * np.array([1.0, 2.0, 3.0])
    with pytest.raises(ValueError, match=r"Mul\.backward.*\(3,\).*\(\)"):
        y.sum().backward()
