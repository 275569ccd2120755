"""Reduce each patch of each channel to one number: (N, C, H, W) becomes (N, C, OH, OW).

All three functions go in `functions`, and take `(x, kernel_size, stride=1, pad=0)` as `im2col`
does. x is a variable or an array, and each size may be a pair, height first.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

IMAGE = np.array([[[[1.0, 5, 2, 0], [3, 2, 1, 4], [0, 1, 9, 2], [7, 2, 3, 6]]]])
GY = np.array([[10.0, 20], [30, 40]])


def routes(dz, name):
    x = dz.Variable(IMAGE.copy())
    y = getattr(dz.functions, name)(x, 2, 2)
    expect(f"{name}(x, 2, 2)", y, [[[[5, 4], [7, 9]]]])
    (y * GY).backward()
    expect("x.grad", x.grad, [[[[0, 10, 0, 0], [0, 0, 0, 20], [0, 0, 40, 0], [30, 0, 0, 0]]]])


def pools_channels(dz, name, reduce):
    x = np.random.default_rng(0).normal(size=(2, 3, 5, 7))
    y = getattr(dz.functions, name)(x, (2, 3), (2, 3))
    right = reduce(x[:, :, :4, :6].reshape(2, 3, 2, 2, 2, 3), axis=(3, 5))
    expect(f"{name} of (2, 3, 5, 7) with a 2×3 window", y, right)


def ignores_padding(dz, name):
    x = dz.Variable(-np.ones((1, 1, 2, 2)))
    y = getattr(dz.functions, name)(x, 2, 2, 1)
    zeros_won = {(0, 0, 0, 0): "The zeros of the padding won."}
    expect(f"{name}(-ones, 2, 2, 1), flattened", y.data.ravel(), [-1] * 4, wrong=zeros_won)
    y.backward()
    expect("x.grad", x.grad, np.ones((1, 1, 2, 2)))


def minds_dtype_and_size(dz, name):
    pool = getattr(dz.functions, name)
    expect("the dtype for float32", pool(IMAGE.astype(np.float32), 2).dtype, np.dtype(np.float32))
    with pytest.raises(ValueError, match="kernel_size"):
        pool(IMAGE, 5)


part(
    "composed",
    """
    Cut x into patches, and reduce each with functions that you have. Neither needs a backward.
    - `average_pooling` takes the mean of each patch, and counts padding as zeros.
    - `pooling_simple` takes the largest value of each patch.
    """,
    covers="average_pooling pooling_simple",
    where={"functions/pools.py": "Make the file, with `average_pooling` and `pooling_simple`."},
    extra="""
    - In `pooling_simple`, padding never wins, even against negative pixels.
    - float32 stays float32.
    - A kernel larger than the padded image is a ValueError that names `kernel_size`.
    """,
    hint="""
    `im2col(..., to_matrix=False)` gives (N, C, KH, KW, OH, OW). Two of those axes must go.
    """,
)


def test_an_average_shares_the_gradient(dz):
    """Each pixel of a 2×2 patch has a slope of a quarter."""
    x = dz.Variable(IMAGE.copy())
    y = dz.functions.average_pooling(x, 2, 2)
    (y * GY).backward()
    expect("average_pooling(x, 2, 2)", y, [[[[2.75, 1.75], [2.5, 5]]]])
    expect("x.grad", x.grad, np.kron(GY, np.full((1, 1, 2, 2), 0.25)))


def test_an_average_counts_its_padding(dz):
    """Divide by the whole window, padding included."""
    y = dz.functions.average_pooling(np.ones((1, 1, 2, 2)), 2, 2, 1)
    expect("average_pooling(ones, 2, 2, 1)", y, np.full((1, 1, 2, 2), 0.25))


def test_a_composed_maximum_has_a_gradient(dz):
    """Only the largest pixel of a patch affects the output."""
    routes(dz, "pooling_simple")


@pytest.mark.parametrize("name, reduce", [("pooling_simple", np.max), ("average_pooling", np.mean)])
def test_composed_pooling_keeps_channels_apart(dz, name, reduce):
    """Pool each channel alone, height first, and leave out what no whole window covers."""
    pools_channels(dz, name, reduce)


@pytest.mark.extra
def test_padding_never_wins_a_composed_maximum(dz):
    """The patches of an image of ones tell pixels from padding."""
    ignores_padding(dz, "pooling_simple")


@pytest.mark.extra
@pytest.mark.parametrize("name", ["pooling_simple", "average_pooling"])
def test_composed_pooling_minds_dtype_and_size(dz, name):
    """A window that does not fit would give a result that is quietly empty."""
    minds_dtype_and_size(dz, name)


part(
    "winners",
    """
    Define `pooling`, with a `Function` of its own. It gives the same values as `pooling_simple`.
    Its backward gives each output's gradient to the pixel that won the patch. In a tie, the first
    in reading order takes all. A pixel that wins several patches gets the sum.
    """,
    covers="Pooling ToWinners pooling",
    where={"functions/pools.py": "Add `pooling`, and a class for each direction."},
    extra="""
    - Padding never wins, even against negative pixels.
    - Derivatives of every order work.
    - An infinite or nan gradient reaches only the winner, and the others get 0. The same holds
      one order up: what arrives for a pixel that lost is dropped, even if it is infinite.
    - float32 stays float32.
    - A kernel larger than the padded image is a ValueError that names `kernel_size`, and a pad as
      large as the kernel is one that names `pad`.
    """,
    hint="""
    Go through the window's cells in reading order, with a mask of the patches that have no winner
    yet. A cell wins those where it equals the output.
    """,
)


def test_the_winner_takes_the_gradient(dz):
    """Only the largest pixel of a patch affects the output."""
    routes(dz, "pooling")


def test_channels_stay_apart(dz):
    """Pool each channel alone, height first, and leave out what no whole window covers."""
    pools_channels(dz, "pooling", np.max)


def test_a_pad_moves_the_patches(dz):
    """The gradient has the shape of the image, without its padding."""
    x = dz.Variable(IMAGE.copy())
    y = dz.functions.pooling(x, 3, 2, 1)
    expect("pooling(x, 3, 2, 1)", y, [[[[5, 5], [7, 9]]]])
    (y * GY).backward()
    expect("x.grad", x.grad, [[[[0, 30, 0, 0], [0, 0, 0, 0], [0, 0, 40, 0], [30, 0, 0, 0]]]])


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
    expect("the shape of x.grad", x.grad.shape, x.shape)
    slips = {
        (0, 1, 1, 1): "Every pixel that equals the maximum got the whole gradient.",
        (0, 1 / 3, 1 / 3, 1 / 3): "The tied pixels shared the gradient, as they do in `max`.",
    }
    expect("x.grad for the patch (0, 1, 1, 1)", x.grad.data.ravel(), [0, 1, 0, 0], wrong=slips)


@pytest.mark.extra
def test_padding_never_wins(dz):
    """A padding of zeros beats negative pixels. Pad with minus infinity."""
    ignores_padding(dz, "pooling")


@pytest.mark.extra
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


@pytest.mark.extra
@pytest.mark.parametrize("gy", [np.inf, -np.inf, np.nan])
def test_an_infinite_gradient_reaches_only_the_winner(dz, gy):
    """A mask must select, and not multiply: infinity times 0 is nan."""
    x = dz.Variable(IMAGE[..., :2, :2].copy())
    y = dz.functions.pooling(x, 2, 2)
    y.grad = dz.Variable(np.full(y.shape, gy))
    y.backward()
    expect(f"x.grad for the patch (1, 5, 3, 2) and gy = {gy}", x.grad, [[[[0, gy], [0, 0]]]])


@pytest.mark.extra
def test_a_second_derivative_ignores_the_losers(dz):
    """The backward of the backward picks the winner's entry, whatever the others hold."""
    x = dz.Variable(IMAGE[..., :2, :2].copy())
    (dz.functions.pooling(x, 2, 2) ** 2).backward(create_graph=True)
    gx = x.grad
    x.cleargrad()
    gx.grad = dz.Variable(np.array([[[[np.inf, 3], [np.inf, np.inf]]]]))
    gx.backward()
    expect("2 × 3 for the winner, with inf sent to the losers", x.grad, [[[[0, 6], [0, 0]]]])


@pytest.mark.extra
def test_pooling_minds_dtype_and_size(dz):
    """A window that does not fit would give a result that is quietly empty."""
    minds_dtype_and_size(dz, "pooling")


@pytest.mark.extra
def test_a_patch_of_padding_alone_is_refused(dz):
    """Such a patch has no pixel to win it, and minus infinity would leak into the output."""
    with pytest.raises(ValueError, match="pad"):
        dz.functions.pooling(IMAGE, 2, 2, 2)
