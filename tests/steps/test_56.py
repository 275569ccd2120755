"""Reduce each patch of each channel to one number: (N, C, H, W) becomes (N, C, OH, OW).

All three functions take `(x, kernel_size, stride=1, pad=0)`, where each size may be a pair.

- `functions.pooling` keeps the largest value. Padding never wins. The gradient goes to the winner,
  and in a tie to the first in reading order. Derivatives of every order work.
- `functions.pooling_simple` gives the same values, composed from patches and `max`.
- `functions.average_pooling` takes the mean, and counts padding as zeros.
- A kernel larger than the padded image is a ValueError that names `kernel_size`.
  In `pooling`, a pad as large as the kernel is one that names `pad`.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect

IMAGE = np.array([[[[1.0, 5, 2, 0], [3, 2, 1, 4], [0, 1, 9, 2], [7, 2, 3, 6]]]])
GY = np.array([[10.0, 20], [30, 40]])
both_maxima = pytest.mark.parametrize("name", ["pooling", "pooling_simple"])


@both_maxima
def test_the_winner_takes_the_gradient(dz, name):
    """Only the largest pixel of a patch affects the output."""
    x = dz.Variable(IMAGE.copy())
    y = getattr(dz.functions, name)(x, 2, 2)
    (y * GY).backward()
    expect(f"{name}(x, 2, 2)", y, [[[[5, 4], [7, 9]]]])
    expect("x.grad", x.grad, [[[[0, 10, 0, 0], [0, 0, 0, 20], [0, 0, 40, 0], [30, 0, 0, 0]]]])


def test_an_average_shares_the_gradient(dz):
    """Each pixel of a 2×2 patch has a slope of a quarter."""
    x = dz.Variable(IMAGE.copy())
    y = dz.functions.average_pooling(x, 2, 2)
    (y * GY).backward()
    expect("average_pooling(x, 2, 2)", y, [[[[2.75, 1.75], [2.5, 5]]]])
    expect("x.grad", x.grad, np.kron(GY, np.full((1, 1, 2, 2), 0.25)))


def test_a_pixel_can_win_several_patches(dz):
    """The stride defaults to 1, so patches overlap, and a winner's gradients add up."""
    x = dz.Variable(IMAGE.copy())
    dz.functions.pooling(x, 2).backward()
    right = [[[[0, 2, 0, 0], [1, 0, 0, 1], [0, 0, 4, 0], [1, 0, 0, 0]]]]
    expect("x.grad for pooling(x, 2)", x.grad, right)


def test_the_first_wins_a_tie(dz):
    """Comparing with the maximum marks every tied pixel, which multiplies the gradient."""
    x = dz.Variable(np.array([[[[0.0, 1], [1, 1]]]]))
    dz.functions.pooling(x, 2, 2).backward()
    expect("x.grad for the patch (0, 1, 1, 1)", x.grad, [[[[0, 1], [0, 0]]]])


@both_maxima
def test_padding_never_wins(dz, name):
    """A padding of zeros beats negative pixels. Pad with minus infinity."""
    x = dz.Variable(-np.ones((1, 1, 2, 2)))
    y = getattr(dz.functions, name)(x, 2, 2, 1)
    y.backward()
    expect(f"{name}(-ones, 2, 2, 1)", y, -np.ones((1, 1, 2, 2)))
    expect("x.grad", x.grad, np.ones((1, 1, 2, 2)))


def test_an_average_counts_its_padding(dz):
    """Divide by the whole window, padding included."""
    y = dz.functions.average_pooling(np.ones((1, 1, 2, 2)), 2, 2, 1)
    expect("average_pooling(ones, 2, 2, 1)", y, np.full((1, 1, 2, 2), 0.25))


@pytest.mark.parametrize(
    "name, reduce", [("pooling", np.max), ("pooling_simple", np.max), ("average_pooling", np.mean)]
)
def test_channels_stay_apart(dz, name, reduce):
    """Pool each channel alone, height first, and leave out what no whole window covers."""
    x = np.random.default_rng(0).normal(size=(2, 3, 5, 7)).astype(np.float32)
    y = getattr(dz.functions, name)(x, (2, 3), (2, 3))
    right = reduce(x[:, :, :4, :6].reshape(2, 3, 2, 2, 2, 3), axis=(3, 5))
    expect(f"{name} of (2, 3, 5, 7) with a 2×3 window", y, right, atol=1e-6)
    expect("its dtype for float32", y.dtype, x.dtype)


def test_third_derivative(dz):
    """Handing gradients to the winners must itself be a Function with a backward."""
    values = np.concatenate([IMAGE, IMAGE[..., ::-1]], axis=1)
    x = dz.Variable(values)
    y = dz.functions.pooling(x, 2, 2) ** 4
    won = np.array([[0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0], [1, 0, 0, 0]])
    won = np.stack([won, won[:, ::-1]])
    for order, right in enumerate([4 * values**3, 12 * values**2, 24 * values], 1):
        x.cleargrad()
        y.sum().backward(create_graph=True)
        y = x.grad
        expect(f"derivative {order} of sum(pooling(x)⁴)", y, right * won)


@pytest.mark.parametrize("name", ["pooling", "pooling_simple", "average_pooling"])
def test_a_window_that_does_not_fit_is_named(dz, name):
    """Check the sizes first, or the result is quietly empty."""
    with pytest.raises(ValueError, match="kernel_size"):
        getattr(dz.functions, name)(IMAGE, 5)


def test_a_patch_of_padding_alone_is_refused(dz):
    """Such a patch has no pixel to win it, and minus infinity would leak into the output."""
    with pytest.raises(ValueError, match="pad"):
        dz.functions.pooling(IMAGE, 2, 2, 2)
