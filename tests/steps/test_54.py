"""Add a training mode and a test mode, and two functions that tell them apart.

- `Config.train` is True, except inside `with test_mode():`. It is independent of `no_grad`.
- `functions.dropout(x, dropout_ratio=0.5)` zeroes that share of x at random and scales up the rest.
  In test mode it changes nothing. A ratio outside 0 to 1 is a ValueError that names the argument.
- `functions.batch_norm(x, gamma, beta, mean, var, decay=0.9, eps=2e-5)` standardises each channel
  (axis 1) over all other axes. Training uses the batch's statistics, and moves the arrays `mean`
  and `var` in place by 1 - decay of the way to them (for `var`, dividing by n - 1 if n > 1).
  Test mode uses those arrays. `batch_nrom` is a second name for it.
- `layers.BatchNorm()` makes `gamma`, `beta`, `avg_mean` and `avg_var` on its first call, as ones,
  zeros, zeros and ones. All four are saved with the weights.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect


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


def test_dropout_keeps_the_average(dz):
    """Drop the given share, and divide the rest by 1 - ratio. The gradient uses the same mask."""
    x = dz.Variable(np.full(10_000, 3, np.float32))
    y = dz.functions.dropout(x, 0.25)
    y.backward()
    expect("the values of dropout(3, 0.25)", np.unique(y.data), [0, 4])
    expect("the share dropped", np.mean(y.data == 0), 0.25, atol=0.04)
    expect("the gradient", x.grad, y.data / 3)
    expect("the dtype for float32", y.dtype, np.dtype(np.float32))


def test_dropout_draws_a_new_mask_each_time(dz):
    """One fixed mask would only make the network smaller."""
    a, b = (dz.functions.dropout(np.ones(200)).data for _ in range(2))
    expect("two calls drop the same elements", np.array_equal(a, b), False)


def test_dropout_rests_in_test_mode(dz):
    """The scaling was done in training, so test mode neither drops nor scales."""
    with dz.test_mode():
        expect("dropout of [1, 2] in test mode", dz.functions.dropout(np.array([1.0, 2])), [1, 2])


def test_dropout_at_both_ends(dz):
    """A ratio of 1 drops everything, and must not divide by zero."""
    expect("dropout([1, 1], 0)", dz.functions.dropout(np.ones(2), 0.0), [1, 1])
    expect("dropout([1, 1], 1)", dz.functions.dropout(np.ones(2), 1.0), [0, 0])


@pytest.mark.parametrize("ratio", [-1, 1.5])
def test_an_impossible_ratio_is_named(dz, ratio):
    """A share lies between 0 and 1."""
    with pytest.raises(ValueError, match="dropout_ratio"):
        dz.functions.dropout(np.ones(2), ratio)


def test_batch_norm_standardises_and_remembers(dz):
    """Standardise with the variance over n, but track the one over n - 1, in place."""
    x, mean, var = np.array([[1.0, 100], [3, 300]]), np.zeros(2), np.ones(2)
    y = dz.functions.batch_norm(x, np.array([1.0, 2]), np.array([0.0, 5]), mean, var)
    expect("columns (1, 3), (100, 300), gamma [1, 2], beta [0, 5]", y, [[-1, 3], [1, 7]], atol=1e-4)
    expect("the running mean, from 0", mean, [0.2, 20])
    expect("the running variance of (1, 3), from 1", var[0], 1.1, wrong={1: "It divided by n."})


def test_images_are_standardised_by_channel(dz):
    """For (N, C, H, W), the statistics run over axes 0, 2 and 3."""
    x = np.random.default_rng(0).normal(5, 3, size=(2, 3, 4, 3))
    right = (x - x.mean((0, 2, 3), keepdims=True)) / x.std((0, 2, 3), keepdims=True)
    expect("BatchNorm of images", dz.layers.BatchNorm()(x), right, atol=1e-4)


def test_test_mode_uses_the_averages_and_has_a_gradient(dz):
    """In test mode the statistics are constants: they stay, and backward treats them so."""
    x, gamma = dz.Variable(np.array([[9.0]])), dz.Variable(np.array([3.0]))
    mean, var = np.array([5.0]), np.array([4.0])
    with dz.test_mode():
        y = dz.functions.batch_nrom(x, gamma, np.ones(1), mean, var, eps=0.0)
    y.backward()
    expect("3 (9 - 5) / √4 + 1", y, [[7]])
    expect("x.grad", x.grad, [[1.5]])
    expect("gamma.grad", gamma.grad, [2])
    expect("the running mean and variance afterwards", [mean[0], var[0]], [5, 4])


def test_the_gradient_flows_through_the_statistics(dz):
    """The batch's mean and variance depend on x, in the first derivative and in the second."""
    weights = np.array([[1.0], [-2], [4]])

    def slope(values):
        x = dz.Variable(values)
        y = dz.functions.batch_norm(x, np.ones(1), np.zeros(1), np.zeros(1), np.ones(1), eps=0.0)
        (y * weights).sum().backward(create_graph=True)
        return x, x.grad

    values, nudge = np.array([[-1.0], [0], [1]]), np.array([[1e-5], [0], [0]])
    x, gx = slope(values)
    expect("x.grad of y · (1, -2, 4) at (-1, 0, 1)", gx, np.array([[1.5], [-3], [1.5]]) * 1.5**0.5)
    x.cleargrad()
    gx[0].backward()
    numerical = (slope(values + nudge)[1].data - slope(values - nudge)[1].data) / 2e-5
    expect("the gradient of x.grad[0]", x.grad, numerical, atol=1e-6)


def test_a_batch_of_one_is_accepted(dz):
    """With one sample, dividing by n - 1 would make the running variance nan for good."""
    layer = dz.layers.BatchNorm()
    y = layer(np.array([[9]], np.float32))
    expect("BatchNorm of one sample, in training", y, [[0]])
    expect("its dtype for float32", y.dtype, np.dtype(np.float32))
    expect("avg_var afterwards", layer.avg_var, [0.9])


def test_the_averages_are_saved_but_not_trained(dz, tmp_path):
    """Test mode needs the running averages, so they go into the file. They get no gradient."""
    layer, twin = dz.layers.BatchNorm(), dz.layers.BatchNorm()
    layer(np.array([[1.0], [3]])).backward()
    dz.optimizers.SGD(1.0).setup(layer).update()
    layer.save_weights(tmp_path / "norm.npz")
    twin.load_weights(tmp_path / "norm.npz")
    for name, right in [("gamma", 1), ("beta", -2), ("avg_mean", 0.2), ("avg_var", 1.1)]:
        expect(f"{name} after (1, 3), one update and a reload", getattr(twin, name), [right])
