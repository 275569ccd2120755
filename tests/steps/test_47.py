"""Add what a classifier needs, in `functions`. Each function takes arrays as well as variables."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

P = np.array([0.66524096, 0.24472847, 0.09003057])  # the softmax of [2, 1, 0]


def V(dz, values, dtype=float):
    return dz.Variable(np.array(values, dtype))


def loss_and_slope(dz, name, value, target, right, slope):
    x = V(dz, [value])
    loss = getattr(dz.functions, name)(x, np.array([target]))
    loss.backward()
    expect(f"{name} of {value} with target {target}", loss, right)
    expect("its gradient", x.grad, [slope])


def extreme_along(dz, name, axis, keepdims):
    x = V(dz, [[1, 9, 3], [7, 2, 8]])
    y = getattr(x, name)(axis=axis, keepdims=keepdims)
    y.backward()
    reduce = getattr(np, name)
    expect(f"{name} along {axis}", y, reduce(x.data, axis, keepdims=keepdims))
    expect("x.grad", x.grad, 1.0 * (x.data == reduce(x.data, axis, keepdims=True)))


def slope_of_root(dz, values, f):
    x = V(dz, values)
    with np.errstate(all="ignore"):
        (f(x) ** 0.5).backward()
    return x.grad


part(
    "indexing",
    """
    Define `get_item(x, slices)`, for any NumPy index, and make `x[slices]` call it. Each pick sends
    its gradient back to where it came from, and an element picked twice gets both. The backward
    pass must itself be differentiable.
    """,
    covers="functions/indexing.py Variable.__getitem__",
    where={
        "functions/indexing.py": "Make the file, with `get_item` and a class for each direction.",
        "core.py": "Add `Variable.__getitem__`.",
    },
    extra="""
    The index may be a Variable. A list or an array is copied, in case the caller changes it.
    """,
    hint="`np.add.at(gx, slices, gy)` adds once for each pick.",
)


@pytest.mark.parametrize(
    "index, right",
    [
        (1, [[0, 0, 0], [1, 1, 1]]),
        (np.s_[..., ::-2], [[1, 0, 1], [1, 0, 1]]),
        (np.s_[None, 0, -1], [[0, 0, 1], [0, 0, 0]]),
        (([0, 0, 1], [2, 2, 0]), [[0, 0, 2], [1, 0, 0]]),
        (np.array([True, False]), [[1, 1, 1], [0, 0, 0]]),
    ],
    ids=["row", "slice", "new axis", "lists", "mask"],
)
def test_each_pick_sends_its_gradient_back(dz, index, right):
    """An element picked twice needs both gradients, and `gx[index] += gy` adds only one."""
    x = V(dz, [[1, 2, 3], [4, 5, 6]])
    y = x[index]
    y.backward()
    expect(f"x[{index}]", y, x.data[index])
    expect("x.grad", x.grad, right)


def test_indexing_has_a_second_derivative(dz):
    """Putting gradients back must be a Function too, whose backward picks again."""
    x = V(dz, [2, 5])
    (x[[0, 0]] ** 3).backward(create_graph=True)
    gx = x.grad
    x.cleargrad()
    gx.backward()
    expect("the second derivative of 2 x[0]³ at [2, 5]", x.grad, [24, 0])


@pytest.mark.extra
@pytest.mark.parametrize("kind", [list, np.array])
def test_the_gradient_follows_the_old_index(dz, kind):
    """The caller may change the index between forward and backward, so keep a copy."""
    x, index = V(dz, [1, 2, 3]), kind([0])
    y = dz.functions.get_item(x, index)
    index[0] = 2
    y.backward()
    expect("x.grad for y = x[i], with i changed from [0] to [2]", x.grad, [1, 0, 0])


@pytest.mark.extra
def test_a_variable_as_an_index(dz):
    """Labels often arrive in a Variable. Index with its array."""
    expect("[10, 20, 30] at [2, 0]", V(dz, [10, 20, 30])[V(dz, [2, 0], int)], [30, 10])


part(
    "softmax",
    """
    - Define `softmax_simple(x, axis=1)`: exp(x) over its sum along the axis, composed from your
      functions. It may overflow.
    - Define `softmax(x, axis=1)`, which first subtracts the maximum along the axis, so that no
      score overflows. float32 stays float32. With y its output, and the sum taken along the axis,
      its backward is y (gy - sum(y gy)).
    """,
    covers="functions/probabilities.py as_float shift_to_zero",
    where={
        "functions/probabilities.py": "Make the file, with both functions.",
        "utils/arrays.py": "The course keeps a helper here that subtracts the maximum.",
    },
)


@pytest.mark.parametrize("name", ["softmax", "softmax_simple"])
def test_softmax_and_its_gradient(dz, name):
    """Raising one score lowers every other probability of its row."""
    x = V(dz, [[2, 1, 0], [0, 0, 0]])
    y = getattr(dz.functions, name)(x)
    expect("softmax of [[2, 1, 0], [0, 0, 0]]", y, [P, [1 / 3] * 3])
    y[0, 0].backward()
    expect("the gradient of its first element", x.grad, [P[0] * ([1, 0, 0] - P), [0, 0, 0]])


def test_softmax_shifts_each_row_by_its_own_maximum(dz):
    """exp overflows float32 from 89. One shift for all rows would leave the low rows at 0 / 0."""
    x = V(dz, [[102, 101, 100], [-998, -999, -1000]], np.float32)
    y = dz.functions.softmax(x)
    expect("softmax of [2, 1, 0] plus 100, and minus 1000", y, [P, P], rtol=1e-5)
    expect("its dtype", y.dtype, np.dtype(np.float32))
    expect("the same along axis 0", dz.functions.softmax(x.T, axis=0), y.data.T)


part(
    "log-softmax",
    """
    Define `log_softmax(x, axis=1)`: x - log(sum(exp(x))) along the axis, which may be negative.
    Subtract the maximum first, so that it is exact for large scores. With y its output, its
    backward is gy - exp(y) sum(gy).
    """,
    covers="LogSoftmax log_softmax logsumexp",
    where={
        "functions/probabilities.py": "Add `log_softmax`.",
        "utils/arrays.py": "The course keeps a helper here for log(sum(exp(x))).",
    },
)


def test_log_softmax_never_forms_the_probability(dz):
    """exp(-1000) rounds to 0, so subtract log-sum-exp from the scores."""
    x = V(dz, [1000, 0])
    y = dz.functions.log_softmax(x, axis=-1)
    y[1].backward()
    expect("log_softmax of [1000, 0]", y, [0, -1000])
    expect("the gradient of its second element", x.grad, [-1, 1])


part(
    "cross-entropy",
    """
    x is (rows, classes), and t is an array with an integer label for each row.

    - Define `softmax_cross_entropy(x, t)`: the mean over rows of -log_softmax(x) at each label. It
      is finite for large scores. As one Function, its backward is
      (softmax(x) - one-hot) gy / rows.
    - Define `softmax_cross_entropy_simple(x, t)`: the same, composed. It may overflow.
    """,
    covers="functions/classification.py",
    where={"functions/classification.py": "Make the file, with both losses."},
    extra="""
    - float32 stays float32, and equal float32 scores of 1e8 lose no digits.
    - A label that names no class, such as -1, raises a ValueError that gives it.
    """,
)


@pytest.mark.parametrize("name", ["softmax_cross_entropy", "softmax_cross_entropy_simple"])
def test_cross_entropy_and_its_gradient(dz, name):
    """The loss is a mean over rows, so its gradient is (softmax - one-hot) gy / rows."""
    x = V(dz, [[2, 1, 0], [2, 1, 0]])
    loss = getattr(dz.functions, name)(x, np.array([0, 2]))
    expect("the loss", loss, 1.407606, wrong={2.815212: "The rows were summed, not averaged."})
    (3 * loss).backward()
    expect("the gradient of 3 × loss", x.grad, 1.5 * (P - np.eye(3)[[0, 2]]))


def test_a_confident_mistake_has_a_finite_loss(dz):
    """exp(-1000) rounds to 0, so the loss must come from log-sum-exp, and not from softmax."""
    x = V(dz, [[0, 1000]], np.float32)
    loss = dz.functions.softmax_cross_entropy(x, np.array([0]))
    loss.backward()
    expect("the loss of [0, 1000] with label 0", loss, 1000)
    expect("its gradient", x.grad, [[-1, 1]])


@pytest.mark.extra
def test_the_cross_entropy_keeps_float32(dz):
    """A number that has been wrapped as a float64 or int64 array widens what it meets."""
    loss = dz.functions.softmax_cross_entropy(V(dz, [[0, 1]], np.float32), np.array([0]))
    expect("the dtype of the loss, for float32 scores", loss.dtype, np.dtype(np.float32))


@pytest.mark.extra
def test_large_scores_lose_no_digits(dz):
    """Shift the scores first. In float32, 1e8 + log 2 is just 1e8."""
    loss = dz.functions.softmax_cross_entropy(V(dz, [[1e8, 1e8]], np.float32), np.array([0]))
    expect("the loss of two equal scores of 1e8", loss, np.log(2))


@pytest.mark.extra
@pytest.mark.parametrize("label", [-1, 7])
def test_a_stray_label_is_refused(dz, label):
    """NumPy reads -1 as the last class, so the loss must check its labels."""
    with pytest.raises(ValueError, match=str(label)):
        dz.functions.softmax_cross_entropy(np.zeros((2, 3)), np.array([0, label]))


part(
    "yes-or-no",
    """
    The targets t are an array of 0s and 1s, of the predictions' shape. Both losses are summed over
    all elements, and divided by the length of axis 0.

    - Define `binary_cross_entropy(p, t)` for probabilities: -(t log p + (1 - t) log(1 - p)). Keep
      log(0) out of it, so that p = t gives a loss near 0, and not nan.
    - Define `sigmoid_cross_entropy(x, t)` for scores: the same, with p = sigmoid(x).
    """,
    covers="_targets_like SigmoidCrossEntropy sigmoid_cross_entropy binary_cross_entropy",
    where={"functions/classification.py": "Add both losses."},
    extra="""
    Both are exact at the extremes, so neither clips p. For scores, compute
    max(x, 0) - x t + log(1 + exp(-|x|)), whose slope is sigmoid(x) - t. `np.log1p(z)` is
    log(1 + z), and keeps the digits of a tiny z.
    """,
)


def test_yes_or_no_losses_and_their_slopes(dz):
    """A target of 1 costs -log p, and a target of 0 costs -log(1 - p)."""
    loss_and_slope(dz, "binary_cross_entropy", 0.8, 1, -np.log(0.8), -1.25)
    loss_and_slope(dz, "binary_cross_entropy", 0.8, 0, -np.log(0.2), 5)
    loss_and_slope(dz, "sigmoid_cross_entropy", np.log(4), 1, -np.log(0.8), -0.2)
    loss_and_slope(dz, "sigmoid_cross_entropy", np.log(4), 0, -np.log(0.2), 0.8)


def test_yes_or_no_losses_divide_by_the_rows(dz):
    """Sum over the columns, and average over axis 0."""
    F, x, t = dz.functions, np.zeros((2, 3)), np.ones((2, 3))
    expect("the loss of 2 × 3 scores of 0", F.sigmoid_cross_entropy(x, t), 3 * np.log(2))
    expect("the same from probabilities", F.binary_cross_entropy(x + 0.5, t), 3 * np.log(2))


def test_a_perfect_prediction_costs_next_to_nothing(dz):
    """0 times log(0) is nan. A tiny number inside each logarithm keeps it away."""
    loss = dz.functions.binary_cross_entropy(V(dz, [1, 0]), np.array([1, 0]))
    expect("binary_cross_entropy of [1, 0] with targets [1, 0]", loss, 0, atol=0.01)


@pytest.mark.extra
def test_yes_or_no_losses_at_the_extremes(dz):
    """These values need the exact formulas, with no probability clipped or rounded."""
    loss_and_slope(dz, "sigmoid_cross_entropy", -50, 1, 50, -1)
    loss_and_slope(dz, "binary_cross_entropy", 0.9999, 0, 9.21034, 10_000)


@pytest.mark.extra
def test_a_tiny_loss_keeps_its_digits(dz):
    """In float32, 1 + 2e-9 is just 1. `np.log1p` never forms that sum."""
    loss = dz.functions.sigmoid_cross_entropy(V(dz, [20], np.float32), np.array([1]))
    expect("sigmoid_cross_entropy of float32 20 with target 1", loss, 2.06e-9, rtol=1e-2, atol=0)


part(
    "clip",
    """
    Define `clip(x, x_min, x_max)`, which pulls each element into that range, as `np.clip` does.
    Only the elements that it leaves as they were pass a gradient.
    """,
    covers="Clip clip functions/masks.py arrays.keep",
    where={
        "functions/extremes.py": "Make the file, with `clip`.",
        "functions/masks.py": "For the extras: make the file, with `keep`.",
        "utils/arrays.py": "The course keeps a faster form of np.where(mask, x, 0) here.",
    },
    extra="""
    - None leaves a side of the range open.
    - Define `keep(x, mask)`, for an array of booleans. It gives x where the mask is true, and 0
      elsewhere, even in place of inf or nan. The two broadcast against each other. Its backward
      keeps gy by the same mask, and sums that to the shape of x.
    - An element that was moved gets 0 even if gy is inf, as after `** 0.5` at 0. So select the
      gradient with `keep`, and do not multiply it by the mask.
    """,
    hint="The mask is `x.data == y.data`.",
)


def test_clip_stops_the_gradient_of_what_it_moves(dz):
    """Only elements inside the range pass a gradient."""
    x = V(dz, [-1, 1, 3])
    y = dz.functions.clip(x, 0, 2)
    y.backward()
    expect("clip([-1, 1, 3], 0, 2)", y, [0, 1, 2])
    expect("its gradient", x.grad, [0, 1, 0])


@pytest.mark.extra
def test_none_leaves_a_side_open(dz):
    """An element passes its gradient if `clip` left it where it was."""
    x = V(dz, [-1, 1, 3])
    y = dz.functions.clip(x, 0, None)
    y.backward()
    expect("clip([-1, 1, 3], 0, None)", y, [0, 1, 3])
    expect("its gradient", x.grad, [0, 1, 1])


@pytest.mark.extra
def test_what_clip_shuts_off_is_zero(dz):
    """The root's slope at 0 is inf, and inf times a mask of 0 is nan."""
    slope = slope_of_root(dz, [-4, 9], lambda x: dz.functions.clip(x, 0, 100))
    expect("the gradient of clip([-4, 9], 0, 100) ** 0.5", slope, [0, 1 / 6])


@pytest.mark.extra
def test_keep_selects_in_both_directions(dz):
    """What the mask shuts out must not matter, whether it is a value or a gradient."""
    x = V(dz, [np.inf, np.nan, -2])
    y = dz.functions.keep(x, np.array([False, False, True]))
    expect("[inf, nan, -2], with only the last kept", y, [0, 0, -2])
    y.grad = V(dz, [np.nan, np.inf, 5])
    y.backward()
    expect("x.grad for gy = [nan, inf, 5]", x.grad, [0, 0, 5])


@pytest.mark.extra
def test_keep_undoes_broadcasting(dz):
    """An element that was kept in two places gets both gradients."""
    x = V(dz, [[1], [2]])
    y = dz.functions.keep(x, np.array([[True, True, False], [False, False, True]]))
    y.backward()
    expect("the column [1, 2] under a mask of shape (2, 3)", y, [[1, 1, 0], [0, 0, 2]])
    expect("x.grad", x.grad, [[2], [1]])


part(
    "extremes",
    """
    Define `max` and `min` `(x, axis=None, keepdims=False)`, also as methods of Variable. The axis
    may be a tuple. The gradient goes to the element that was chosen.
    """,
    covers="functions/extremes.py Variable.max Variable.min",
    where={
        "functions/extremes.py": "Add `max` and `min`.",
        "core.py": "Add `Variable.max` and `Variable.min`.",
    },
    extra="""
    - An axis may be negative, and ties share the gradient equally.
    - An element that was not chosen gets 0 even if gy is inf: select the gradient, as in `clip`.
    """,
)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("name, axis", [("max", 1), ("min", 0), ("max", (0, 1)), ("min", None)])
def test_the_extreme_gets_the_gradient(dz, name, axis, keepdims):
    """Restore the lost axes before comparing with x."""
    extreme_along(dz, name, axis, keepdims)


@pytest.mark.extra
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [-1, (0, -1)])
def test_an_axis_may_be_negative(dz, axis, keepdims):
    """`np.expand_dims` restores axes that are counted from the end, too."""
    extreme_along(dz, "max", axis, keepdims)


@pytest.mark.extra
def test_a_tie_shares_the_gradient(dz):
    """Raising all three by h raises the maximum by h, so their gradients add up to 1."""
    x = V(dz, [5, 5, 5])
    dz.functions.max(x).backward()
    expect("the gradient of max([5, 5, 5])", x.grad, [1 / 3] * 3)


@pytest.mark.extra
@pytest.mark.parametrize("name, values", [("max", [-4, 0]), ("min", [4, 0])])
def test_what_was_not_chosen_gets_zero(dz, name, values):
    """The root's slope at 0 is inf, and inf times a mask of 0 is nan."""
    slope = slope_of_root(dz, values, getattr(dz.functions, name))
    expect(f"the gradient of {name}({values}) ** 0.5", slope, [0, np.inf])


@pytest.mark.snapshot_only
def test_a_mask_holds_booleans(dz):
    with pytest.raises(TypeError, match="booleans"):
        dz.functions.keep(np.ones(2), np.ones(2))


@pytest.mark.snapshot_only
def test_targets_of_the_wrong_kind_are_refused(dz):
    with pytest.raises(TypeError, match="integers"):
        dz.functions.softmax_cross_entropy(np.zeros((2, 3)), [0.0, 1.0])
    with pytest.raises(ValueError, match="one label a row"):
        dz.functions.softmax_cross_entropy(np.zeros((2, 3)), np.eye(2, 3, dtype=int))
    with pytest.raises(ValueError, match=r"\(2, 3\).*\(3,\)"):
        dz.functions.sigmoid_cross_entropy(np.zeros((2, 3)), [0, 1, 0])


@pytest.mark.snapshot_only
def test_a_vector_of_targets_suits_a_column(dz):
    loss = dz.functions.sigmoid_cross_entropy(np.array([[50.0], [-50]]), [1, 0])
    expect("the loss of two sure, right answers", loss, 0)


@pytest.mark.snapshot_only
def test_the_simple_softmax_overflows(dz):
    with np.errstate(all="ignore"):
        y = dz.functions.softmax_simple(V(dz, [[102, 101, 100]], np.float32))
    assert np.isnan(y.data).all()
