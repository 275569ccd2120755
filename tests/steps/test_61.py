"""Let a computation compare, choose and pick, and still be differentiated.

All the new functions go in `functions`, and give NumPy's values.
"""

import operator

import numpy as np
import pytest

from dezero_steps.testing import expect, part

TARGET = np.array([0.5, 0.7, 0.8])


def variable(dz, values, dtype=float):
    return dz.Variable(np.array(values, dtype))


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


part(
    "delta-rule",
    """
    Nothing to write: your engine must agree with the delta rule, on logistic layers without bias.
    The tests use `W @ u` with a vector u, `sigmoid`, `log` and `sum`.
    """,
)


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


part(
    "no-gradient",
    """
    Define three functions that send no gradient back. Their `backward` may return zeros, or None
    if your backward pass allows that.

    - `stop_gradient(x)` has the value of x. Offer it at the top level of the package too.
    - `greater(x0, x1)` is x0 > x1, element by element, as a variable of booleans. `>` and `<` call
      it, through `Variable.__gt__` and `Variable.__lt__`, with a variable, an array or a number.
    - `argmax(x, axis=None, keepdims=False)` is the position of the largest element.
    """,
    covers="""
    NoGradient StopGradient stop_gradient Greater greater ArgMax argmax
    Variable.__gt__ Variable.__lt__
    """,
    where={
        "functions/masks.py": "Add the three functions, with a base class for their `backward`.",
        "core.py": "Add `__gt__` and `__lt__` to `Variable`.",
    },
)


def test_stop_gradient_cuts_one_path(dz):
    """The result is a new variable. x itself, and its other uses, stay as they were."""
    w = variable(dz, 1.5)
    x = w * 2
    y = x * dz.stop_gradient(x)
    expect("x * stop_gradient(x) at 3", y, 9)
    y.backward()
    expect("its slope in w, where x = 2w", w.grad, 6, wrong={12: "Both paths were followed."})


def test_greater_and_less(dz):
    """`a < b` is `b > a`, and both are false at a tie."""
    x = variable(dz, [-1, 0, 3])
    expect("x > 0 at [-1, 0, 3]", x > 0, [False, False, True])
    expect("its dtype", (x > 0).dtype, np.dtype(bool))
    expect("x < 0", x < 0, [True, False, False])
    expect("np.ones(3) < x", np.ones(3) < x, [False, False, True])
    expect("greater(x, -x)", dz.functions.greater(x, -x), [False, False, True])


def test_a_mask_passes_no_gradient(dz):
    """A small nudge changes no comparison."""
    x = variable(dz, [-1, 2, 3])
    (x * (x > 0)).sum().backward()
    expect("the gradient of x * (x > 0) at [-1, 2, 3]", x.grad, [0, 1, 1])


def test_argmax(dz):
    """With no axis, the position is counted in the flattened array."""
    F, x = dz.functions, variable(dz, [[1, 5, 2], [7, 0, 3]])
    expect("argmax of [[1, 5, 2], [7, 0, 3]]", F.argmax(x), 3)
    expect("the same with axis=1", F.argmax(x, axis=1), [1, 0])
    expect("the same with keepdims too", F.argmax(x, axis=1, keepdims=True), [[1], [0]])
    x = variable(dz, [1, 2, 5])
    (x * F.argmax(x)).sum().backward()
    expect("the gradient of x * argmax(x) at [1, 2, 5]", x.grad, [2, 2, 2])


part(
    "equality",
    """
    Define `greater_equal`, `equal` and `not_equal`, which are like `greater`.

    - `>=` and `<=` work as `>` and `<` do.
    - `==` and `!=` compare element by element with a number or an array. With anything else they
      return `NotImplemented`, so that two variables are equal only if they are one object.
    - Variables stay usable in sets, and as the keys of a dict.
    """,
    covers="""
    GreaterEqual greater_equal Equal equal NotEqual not_equal is_numeric
    Variable.__ge__ Variable.__le__ Variable.__eq__ Variable.__ne__ Variable.__hash__
    """,
    where={
        "functions/masks.py": "Add the three functions.",
        "core.py": "Add `__ge__`, `__le__`, `__eq__`, `__ne__` and `__hash__` to `Variable`.",
    },
    optional=True,
)


@pytest.mark.parametrize("name", ["ge", "le", "eq", "ne"])
def test_comparing_with_a_number_or_an_array(dz, name):
    """Python turns `1 <= x` into `x >= 1` by itself."""
    compare, data = getattr(operator, name), np.array([-1.0, 1.0, 3.0])
    for other in (1, np.float32(1), np.array([3.0, 1.0, -1.0])):
        x = dz.Variable(data)
        expect(f"operator.{name}({data}, {other})", compare(x, other), compare(data, other))
        expect(f"operator.{name}({other}, {data})", compare(other, x), compare(other, data))


def test_two_variables_are_compared_by_functions(dz):
    """`equal` does what `==` does not."""
    F, a, b = dz.functions, variable(dz, [1, 2, 3]), variable(dz, [3, 2, 1])
    expect("equal([1, 2, 3], [3, 2, 1])", F.equal(a, b), [False, True, False])
    expect("not_equal of those", F.not_equal(a, b), [True, False, True])
    expect("greater_equal of those", F.greater_equal(a, b), [False, True, True])


def test_lists_and_dicts_still_find_a_variable(dz):
    """`in` uses `==`, and a class that defines `__eq__` loses its `__hash__`."""
    a, twin = variable(dz, [1, 2]), variable(dz, [1, 2])
    expect("a in [twin, None], where twin has the same values", a in [twin, None], False)
    expect("a in [twin, a]", a in [twin, a], True)
    expect("the size of {a, twin, a}", len({a, twin, a}), 2)


part(
    "choosing",
    """
    - Define `where(condition, x0, x1)`. All three may broadcast. The gradient of x0 is gy where the
      condition holds and 0 elsewhere, summed back to x0's shape, and that of x1 is the other way
      round. The condition gets none.
    - Define `sqrt(x)`, whose slope is 1 / (2 √x), and `abs(x)`, whose slope is the sign of x, or 0
      at 0.

    As always, `backward` computes with variables, so that it can be differentiated again.
    """,
    covers="Where where functions/elementary.py",
    where={
        "functions/masks.py": "Add `Where` and `where`.",
        "functions/elementary.py": "Add `Sqrt`, `sqrt`, `Abs` and `abs`.",
    },
    extra="Where `where` or `abs` passes 0 back, it does so even if gy is infinite.",
)


def test_where_sends_each_gradient_one_way(dz):
    """The side not chosen gets 0, and broadcasting must be undone."""
    x, c = variable(dz, [-1, 0, 3]), variable(dz, 7)
    y = dz.functions.where(x > 0, x * x, c)
    expect("where(x > 0, x², 7) at [-1, 0, 3]", y, [7, 7, 9])
    (y * np.array([1.0, 10.0, 100.0])).sum().backward()
    expect("the gradient in x, from gy = [1, 10, 100]", x.grad, [0, 0, 600])
    expect("the gradient in the 7", c.grad, 11)


def test_sqrt(dz):
    """The slope is 1 / (2y), where y is the output variable."""
    x = variable(dz, 4)
    y = dz.functions.sqrt(x)
    expect("√4", y, 2)
    y.backward(create_graph=True)
    gx = x.grad
    expect("the slope of √x at 4", gx, 1 / 4)
    x.cleargrad()
    gx.backward()
    expect("its second derivative", x.grad, -1 / 32)


def test_abs(dz):
    """The slope is the sign of x."""
    x = variable(dz, [-2, 0, 3])
    y = dz.functions.abs(x)
    expect("|x| at [-2, 0, 3]", y, [2, 0, 3])
    (y * 5).sum().backward()
    expect("the slope of 5|x|", x.grad, [-5, 0, 5])


@pytest.mark.extra
def test_a_mask_selects_and_does_not_multiply(dz):
    """0 times infinity is nan."""
    F = dz.functions
    for name, f in [("where(x > 0, x, 0)", lambda x: F.where(x > 0, x, 0)), ("|x|", F.abs)]:
        x = variable(dz, [0, 4])
        with np.errstate(all="ignore"):
            F.sqrt(f(x)).sum().backward()
        expect(f"the slope of the root of {name} at [0, 4]", x.grad, [0, 0.25])


part(
    "gather",
    """
    Define `gather(x, indices, axis=0)`, whose value is `np.take(x, indices, axis)`. The axis may be
    negative. The indices are whole numbers in a list, an array or a variable, and get no gradient.
    The gradient of x starts as zeros, and each slice of gy is added where it was taken from.
    """,
    covers="_along Gather ScatterAdd gather",
    where={"functions/gathering.py": "Make the file, with `gather` and a function for each pass."},
    extra="Changing the array of indices after the call does not change the gradient.",
)


def test_gather_adds_up_repeated_picks(dz):
    """`gx[indices] += gy` counts a repeated index once, and `np.add.at` counts each."""
    x = variable(dz, [[1, 2, 3], [4, 5, 6]])
    y = dz.functions.gather(x, [2, 0, 2], axis=-1)
    expect("columns 2, 0, 2 of [[1, 2, 3], [4, 5, 6]]", y, [[3, 1, 3], [6, 4, 6]])
    (y * np.array([1.0, 10.0, 100.0])).sum().backward()
    expect("the gradient, from rows of [1, 10, 100]", x.grad, [[10, 0, 101], [10, 0, 101]])


def test_gather_takes_indices_from_argmax(dz):
    """Indices may be a variable."""
    F, x = dz.functions, variable(dz, [1, 5, 2])
    F.gather(x, F.argmax(x)).backward()
    expect("the gradient of gather(x, argmax(x)) at [1, 5, 2]", x.grad, [0, 1, 0])


@pytest.mark.extra
def test_gather_keeps_its_own_indices(dz):
    """The caller may reuse the array between forward and backward."""
    x, indices = variable(dz, [1, 2, 3]), np.array([2, 0])
    y = dz.functions.gather(x, indices)
    indices[0] = 1
    y.sum().backward()
    expect("the gradient of picks 2 and 0, after the 2 was overwritten", x.grad, [1, 0, 1])


part(
    "concat",
    """
    - Define `split(x, sections, axis=0)`, which returns a list of variables. A whole number cuts x
      into so many equal pieces, or raises ValueError if it cannot. A list gives the positions to
      cut at. Indexing does all the work, so it needs no `Function`.
    - Define `concat(xs, axis=0)`, which joins a list of variables. Its backward splits gy.

    In both, the axis may be negative.
    """,
    covers="Concat concat split",
    where={"functions/gathering.py": "Add `split`, `Concat` and `concat`."},
)


def test_split(dz):
    """A piece runs from one cut to the next."""
    F, x = dz.functions, variable(dz, [1, 2, 3, 4])
    expect("the middle piece of [1, 2, 3, 4], cut at 1 and 3", F.split(x, [1, 3])[1], [2, 3])
    F.split(x, 2, axis=-1)[1].sum().backward()
    expect("the gradient of the second half", x.grad, [0, 0, 1, 1])
    with pytest.raises(ValueError):
        F.split(x, 3)


def test_concat(dz):
    """Cut the gradient at the running totals of the sizes, not at the sizes."""
    xs = [variable(dz, np.full((1, n), n)) for n in (2, 1, 3)]
    y = dz.functions.concat(xs, axis=-1)
    expect("[[2, 2]], [[1]] and [[3, 3, 3]], joined on the last axis", y, [[2, 2, 1, 3, 3, 3]])
    (y * np.arange(6.0)).sum().backward()
    for x, right in zip(xs, [[[0, 1]], [[2]], [[3, 4, 5]]]):
        expect("a gradient of pieces 2, 1 and 3 wide, from [[0, 1, 2, 3, 4, 5]]", x.grad, right)


part(
    "tensordot",
    """
    Define `tensordot(a, b, axes=2)`, as in NumPy. `axes` is a pair, a's axes and then b's, each a
    list or one number, which may be negative. Or it is a count n, which pairs a's last n axes with
    b's first n. The result has the unpaired axes of a, and then those of b.

    Transpose and reshape a to (unpaired, paired) and b to (paired, unpaired), multiply the two
    matrices, and reshape the product. It needs no `Function`.
    """,
    covers="tensordot",
    where={"functions/linalg.py": "Add `tensordot`."},
)


def test_tensordot(dz):
    """Axes are paired in the order given."""
    a, b = np.random.default_rng(0).normal(size=(2, 2, 2, 2))
    x, w = dz.Variable(a), dz.Variable(b)
    for axes in [0, 1, 2, ([2, 0], [0, 1]), (-1, 1)]:
        right = np.tensordot(a, b, axes)
        expect(f"tensordot with axes={axes}", dz.functions.tensordot(x, w, axes), right)
    dz.functions.tensordot(x, w, 3).backward()
    expect("the gradient of a · b in a", x.grad, b)


@pytest.mark.snapshot_only
def test_bad_arguments_are_explained(dz):
    with pytest.raises(TypeError, match="integers"):
        dz.functions.gather(variable(dz, [1, 2]), [0.5])
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(3, 2\)"):
        dz.functions.tensordot(np.ones((2, 3)), np.ones((3, 2)))


@pytest.mark.snapshot_only
def test_arguments_that_numpy_accepts(dz):
    F, x = dz.functions, variable(dz, [1, 2])
    expect("tensordot with axes=np.int64(1)", F.tensordot(x, x, np.int64(1)), 5)
    expect("gather with no indices", F.gather(x, []), [])
