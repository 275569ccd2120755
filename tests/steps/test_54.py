"""Add a training mode and a test mode, and two functions that tell them apart."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def V(dz, values, dtype=float):
    return dz.Variable(np.array(values, dtype))


def weighted_slope(dz, values, **options):
    """Differentiate y · (1, -2, 4), where y is the column of values, standardised."""
    x = V(dz, values)
    y = dz.functions.batch_norm(x, V(dz, [1]), V(dz, [0]), np.zeros(1), np.ones(1), eps=0.0)
    (y * V(dz, [[1], [-2], [4]])).sum().backward(**options)
    return x, x.grad


part(
    "test-mode",
    """
    Add the setting `Config.train`, which is True, except inside `with test_mode():`. The block puts
    the old value back, also after an error. It is independent of `no_grad`. Export `test_mode` from
    the package.
    """,
    covers="Settings.train test_mode",
    where={"config.py": "Add `train` to the settings, and `test_mode` beside `no_grad`."},
)


def test_the_mode_is_restored(dz):
    """`test_mode` must put back the previous value, also after an error."""
    with pytest.raises(KeyError), dz.test_mode():
        with dz.test_mode():
            pass
        expect("Config.train after an inner block", dz.Config.train, False)
        raise KeyError
    expect("Config.train after an error", dz.Config.train, True)


def test_the_two_switches_are_independent(dz):
    """`no_grad` is about the graph, and `test_mode` about how functions behave."""
    with dz.no_grad():
        expect("Config.train under no_grad", dz.Config.train, True)
    with dz.test_mode():
        expect("Config.enable_backprop under test_mode", dz.Config.enable_backprop, True)


part(
    "dropout",
    """
    Define `functions.dropout(x, dropout_ratio=0.5)`. In training, each call zeroes each element
    with the probability `dropout_ratio`, and divides the rest by 1 - `dropout_ratio`. The gradient
    goes through the same mask. In test mode, it returns the values of x unchanged.
    """,
    covers="_draw_mask dropout",
    where={"functions/regularization.py": "Make the file, with `dropout`."},
    extra="""
    - x may be an array, and float32 stays float32.
    - A ratio of 1 gives zeros. One outside 0 to 1 is a ValueError that names `dropout_ratio`.
    - A dropped element is 0 even if it was infinite, and so is its gradient even if an infinite one
      arrives. Step 47's `keep(x, mask)` selects without multiplying.
    """,
)


def test_dropout_keeps_the_average(dz):
    """Drop the given share, and divide the rest by 1 - ratio. The gradient uses the same mask."""
    x = V(dz, np.full(10_000, 3))
    y = dz.functions.dropout(x, 0.25)
    y.backward()
    expect("the values of dropout(3, 0.25)", np.unique(y.data), [0, 4])
    expect("the share dropped", np.mean(y.data == 0), 0.25, atol=0.04)
    expect("the gradient", x.grad, y.data / 3)


def test_dropout_draws_a_new_mask_each_time(dz):
    """One fixed mask would only make the network smaller."""
    a, b = (dz.functions.dropout(V(dz, np.ones(200))).data for _ in range(2))
    expect("two calls drop the same elements", np.array_equal(a, b), False)


def test_dropout_rests_in_test_mode(dz):
    """The scaling was done in training, so test mode neither drops nor scales."""
    with dz.test_mode():
        expect("dropout of [1, 2] in test mode", dz.functions.dropout(V(dz, [1, 2])), [1, 2])


@pytest.mark.extra
def test_dropout_keeps_float32(dz):
    """Random numbers are float64, and so is a mask that is made from them by division."""
    y = dz.functions.dropout(np.ones(4, np.float32), 0.25)
    expect("the dtype of dropout of float32", y.dtype, np.dtype(np.float32))


@pytest.mark.extra
def test_dropout_at_both_ends(dz):
    """A ratio of 1 drops everything, and must not divide by zero."""
    expect("dropout([1, 1], 0)", dz.functions.dropout(np.ones(2), 0.0), [1, 1])
    expect("dropout([1, 1], 1)", dz.functions.dropout(np.ones(2), 1.0), [0, 0])


@pytest.mark.extra
@pytest.mark.parametrize("ratio", [-1, 1.5])
def test_an_impossible_ratio_is_named(dz, ratio):
    """A share lies between 0 and 1."""
    with pytest.raises(ValueError, match="dropout_ratio"):
        dz.functions.dropout(np.ones(2), ratio)


@pytest.mark.extra
def test_a_dropped_element_is_gone_in_both_directions(dz):
    """Infinity times 0 is nan, so a mask must select and not multiply."""
    x = V(dz, [2] * 200)
    with np.errstate(all="ignore"):
        y = dz.functions.dropout(V(dz, [np.inf] * 200))
        (dz.functions.dropout(x) ** 0.5).backward()
    expect("the values of dropout(inf)", np.unique(y.data), [0, np.inf])
    expect("the gradients of dropout(x) ** 0.5 at 2", np.unique(x.grad.data), [0, 0.5])


part(
    "batch-norm",
    """
    Define `functions.batch_norm(x, gamma, beta, mean, var, decay=0.9, eps=2e-5)`. The variable x is
    (N, C) or (N, C, H, W). The variables `gamma` and `beta` and the arrays `mean` and `var` have
    one entry for each of the C channels. It returns

        gamma (x - m) / √(v + eps) + beta

    - In training, m and v are each channel's mean and variance over all the other axes, dividing by
      the number n of its values. The gradient flows through both. The two arrays change in place:

          mean = decay mean + (1 - decay) m
          var  = decay var  + (1 - decay) v n / (n - 1)

    - In test mode, m and v are `mean` and `var`, which stay as they are.
    """,
    covers="TrackStatistics batch_norm batch_nrom",
    where={"functions/regularization.py": "Add `batch_norm`."},
    extra="""
    - The gradient is right in test mode too, and so is the second derivative in training.
    - If n is 1, the factor n / (n - 1) is left out.
    - `batch_nrom` is a second name for the function.
    """,
    hint="""
    Compose it from your own `sum` or `mean`, with `keepdims=True`, and it needs no `backward`.
    """,
)


def test_batch_norm_standardises_and_remembers(dz):
    """Standardise with the variance over n, but track the one over n - 1, in place."""
    x, mean, var = V(dz, [[1, 100], [3, 300]]), np.zeros(2), np.ones(2)
    y = dz.functions.batch_norm(x, V(dz, [1, 2]), V(dz, [0, 5]), mean, var)
    expect("columns (1, 3), (100, 300), gamma [1, 2], beta [0, 5]", y, [[-1, 3], [1, 7]], atol=1e-4)
    slips = {(0, 0): "The caller's array did not change. `mean[...] = ` writes into it."}
    expect("the running mean, from 0", mean, [0.2, 20], wrong=slips)
    expect("the running variance of (1, 3), from 1", var[0], 1.1)


def test_images_are_standardised_by_channel(dz):
    """For (N, C, H, W), the statistics run over axes 0, 2 and 3, and gamma lies along axis 1."""
    x, mean = np.arange(8.0).reshape(2, 2, 1, 2) ** 2, np.zeros(2)
    y = dz.functions.batch_norm(V(dz, x), V(dz, [1, 2]), V(dz, [0, 0]), mean, np.ones(2))
    right = (x - x.mean((0, 2, 3), keepdims=True)) / x.std((0, 2, 3), keepdims=True)
    right[:, 1] *= 2
    expect("0, 1, 4, ..., 49 in shape (2, 2, 1, 2), with gamma [1, 2]", y, right, atol=1e-4)
    expect("the running mean, from 0", mean, [1.05, 2.45])


def test_test_mode_uses_the_averages(dz):
    """In test mode the batch's own statistics play no part."""
    mean, var = np.array([5.0]), np.array([3.0])
    with dz.test_mode():
        y = dz.functions.batch_norm(V(dz, [[9]]), V(dz, [3]), V(dz, [1]), mean, var, eps=1.0)
    expect("3 (9 - 5) / √(3 + 1) + 1", y, [[7]])
    expect("the running mean and variance afterwards", [mean[0], var[0]], [5, 3])


def test_the_gradient_flows_through_the_statistics(dz):
    """The batch's mean and variance depend on x."""
    _, gx = weighted_slope(dz, [[-1], [0], [1]])
    expect("x.grad of y · (1, -2, 4) at (-1, 0, 1)", gx, np.array([[1.5], [-3], [1.5]]) * 1.5**0.5)


@pytest.mark.extra
def test_test_mode_has_a_gradient(dz):
    """In test mode the statistics are constants, and backward treats them so."""
    x, gamma = V(dz, [[9]]), V(dz, [3])
    with dz.test_mode():
        y = dz.functions.batch_norm(x, gamma, V(dz, [1]), np.array([5.0]), np.array([4.0]), eps=0.0)
    y.backward()
    expect("x.grad of 3 (x - 5) / √4 + 1", x.grad, [[1.5]])
    expect("gamma.grad at x = 9", gamma.grad, [2])


@pytest.mark.extra
def test_the_second_derivative_flows_through_the_statistics(dz):
    """A backward that takes the mean and variance from arrays makes constants of them."""
    values, nudge = np.array([[-1.0], [0], [1]]), np.array([[1e-5], [0], [0]])
    x, gx = weighted_slope(dz, values, create_graph=True)
    x.cleargrad()
    gx[0].backward()
    above, below = (weighted_slope(dz, values + h)[1].data for h in (nudge, -nudge))
    expect("the gradient of x.grad[0]", x.grad, (above - below) / 2e-5, atol=1e-6)


@pytest.mark.extra
def test_a_batch_of_one_is_accepted(dz):
    """With one sample, dividing by n - 1 would make the running variance nan for good."""
    var = np.ones(1)
    y = dz.functions.batch_norm(V(dz, [[9]]), V(dz, [1]), V(dz, [0]), np.zeros(1), var)
    expect("batch_norm of one sample, in training", y, [[0]])
    expect("the running variance afterwards, from 1", var, [0.9])


@pytest.mark.extra
def test_the_other_spelling(dz):
    """Programs from the book call the function `batch_nrom`."""
    y = dz.functions.batch_nrom(V(dz, [[1], [3]]), V(dz, [1]), V(dz, [0]), np.zeros(1), np.ones(1))
    expect("batch_nrom of the column (1, 3)", y, [[-1], [1]], atol=1e-4)


part(
    "layer",
    """
    Define `layers.BatchNorm(eps=2e-5)`, which calls `batch_norm` with four Parameters of its own:
    `gamma`, `beta`, `avg_mean` and `avg_var`. Their data is None until the first call, which makes
    them ones, zeros, zeros and ones, of the length of the input's axis 1. The last two are passed
    as arrays, so they get no gradient. All four are saved and loaded with the weights.
    """,
    covers="layers/normalization.py",
    where={"layers/normalization.py": "Make the file, with `BatchNorm`."},
    extra="The input may be an array, and float32 stays float32.",
)


def test_the_averages_are_saved_but_not_trained(dz, tmp_path):
    """Test mode needs the running averages, so they go into the file. They get no gradient."""
    layer, twin = dz.layers.BatchNorm(), dz.layers.BatchNorm()
    layer(V(dz, [[1], [3]])).backward()
    dz.optimizers.SGD(1.0).setup(layer).update()
    layer.save_weights(str(tmp_path / "norm.npz"))
    twin.load_weights(str(tmp_path / "norm.npz"))
    for name, right in [("gamma", 1), ("beta", -2), ("avg_mean", 0.2), ("avg_var", 1.1)]:
        expect(f"{name} after (1, 3), one update and a reload", getattr(twin, name), [right])


def test_the_layer_takes_its_size_from_axis_1(dz):
    """In a batch of images, the channels are not the last axis."""
    layer = dz.layers.BatchNorm()
    layer(V(dz, np.arange(24).reshape(2, 3, 2, 2)))
    expect("gamma after a first input of shape (2, 3, 2, 2)", layer.gamma, [1, 1, 1])


@pytest.mark.extra
def test_the_layer_keeps_float32(dz):
    """Make the four vectors in the dtype of the first input."""
    y = dz.layers.BatchNorm()(np.float32([[1], [3]]))
    expect("the dtype of BatchNorm of float32", y.dtype, np.dtype(np.float32))
