"""Exercises of lesson 58."""

from typing import Any

import numpy as np

from dezero_steps.step58 import functions as F
from dezero_steps.step58 import test_mode

from .comparing import expect
from .registry import Wrong, exercise

_WEIGHTS = """
def block_weights(channels, width, stride):
    count = channels * width + 9 * width * width + width * 4 * width
    if stride != 1 or channels != 4 * width:
        count = count + channels * 4 * width
    return count
"""


@exercise(
    "58.block_weights",
    hints=(
        "A unit's filters have shape (out, in, k, k), and its input is the last unit's output.",
        "The branch goes from `channels` to `width` (1 × 1), to `width` (3 × 3), to `4 * width` "
        "(1 × 1). A 1 × 1 shortcut goes from `channels` to `4 * width`, if a stride or the "
        "channels change the shape.",
    ),
    solution=_WEIGHTS,
    reason="The one 3 × 3 unit has a quarter of the channels on both sides: a sixteenth the cost.",
    mistakes={
        _WEIGHTS.replace("stride != 1 or ", ""): "needs a shortcut",
        _WEIGHTS.replace("stride != 1 or channels != 4 * width", "True"): "needs no shortcut",
    },
)
def block_weights(answer: Any) -> None:
    for channels, width, stride, branch, shortcut, is_needed in [
        (256, 64, 1, 69632, 65536, False),
        (64, 64, 1, 57344, 16384, True),
        (256, 128, 2, 245760, 131072, True),
        (12, 3, 2, 153, 144, True),
        (20, 3, 1, 177, 240, True),
    ]:
        got, advice = answer(channels, width, stride), ""
        if is_needed and np.array_equal(got, branch):
            advice = "That is the branch alone. This block changes the shape, and needs a shortcut."
        elif not is_needed and np.array_equal(got, branch + shortcut):
            advice = "This block keeps the shape, so it needs no shortcut."
        given = f"block_weights({channels}, {width}, {stride})"
        expect(given, got, branch + shortcut * is_needed, advice)


_FOLD = """
import numpy as np

def fold(W, gamma, beta, mean, var, eps):
    scale = gamma / np.sqrt(var + eps)
    return W * scale.reshape(-1, 1, 1, 1), beta - mean * scale
"""


@exercise(
    "58.fold",
    hints=(
        "Rearrange the formula as scale * y + shift. Scaling a filter scales its output.",
        "`scale` is `gamma / np.sqrt(var + eps)`, with one number for each filter, along axis 0 "
        "of W. The bias is what the formula gives for y = 0.",
    ),
    solution=_FOLD,
    reason="Both steps are linear, so one convolution with a bias can do the work of the two.",
    mistakes={
        _FOLD.replace("beta - mean * scale", "beta - mean"): "mean is scaled too",
        _FOLD.replace(".reshape(-1, 1, 1, 1)", ""): "along axis 0",
        _FOLD.replace("var + eps", "var"): "`eps`",
    },
)
def fold(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for shape in [(3, 3, 3, 3), (4, 2, 1, 3)]:  # in the first, a wrong axis still broadcasts
        W, x = rng.normal(size=shape), rng.normal(size=(2, shape[1], 4, 4))
        gamma, beta, mean, var = rng.uniform(0.5, 2, size=(4, len(W)))
        result = answer(W.copy(), gamma.copy(), beta.copy(), mean.copy(), var.copy(), 0.1)
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise Wrong("Return two arrays: the new filters, and their bias.")
        filters, bias = map(np.asarray, result)
        if (filters.shape, bias.shape) != (shape, beta.shape):
            raise Wrong(
                f"The shapes are {filters.shape} and {bias.shape}, not {shape} and {beta.shape}."
            )
        if np.allclose(filters, W * (gamma / np.sqrt(var)).reshape(-1, 1, 1, 1)):
            raise Wrong("Nearly: `eps` is missing from under the square root.")
        if not np.allclose(filters, W * (gamma / np.sqrt(var + 0.1)).reshape(-1, 1, 1, 1)):
            raise Wrong(
                "The filters are wrong. Each is multiplied by its own gamma / sqrt(var + eps), "
                "and the filters lie along axis 0 of W."
            )
        with test_mode():
            right = F.batch_norm(F.conv2d(x, W), gamma, beta, mean, var, eps=0.1)
        if not np.allclose(F.conv2d(x, filters, bias).data, right.data):
            raise Wrong(
                "The filters are right, but the bias is not. Put y = 0 into the formula: "
                "the mean is scaled too, and beta is not."
            )


_OCCLUSION = """
import numpy as np

def occlusion(score, x, size):
    whole = score(x)
    falls = np.zeros((x.shape[1] // size, x.shape[2] // size))
    for i, j in np.ndindex(falls.shape):
        hidden = x.copy()
        hidden[:, i * size : (i + 1) * size, j * size : (j + 1) * size] = 0
        falls[i, j] = whole - score(hidden)
    return falls
"""


@exercise(
    "58.occlusion",
    hints=(
        "Score the whole image once. Then score one fresh copy for each tile.",
        "Tile (i, j) is `[:, i * size : (i + 1) * size, j * size : (j + 1) * size]`. Set it to 0 "
        "in `x.copy()`, and store the whole image's score minus the copy's.",
    ),
    solution=_OCCLUSION,
    reason="It needs no gradient, but costs a forward pass for each tile. Grad-CAM needs one.",
    mistakes={
        _OCCLUSION.replace("x.copy()", "x"): "changed `x`",
        _OCCLUSION.replace("whole - score(hidden)", "score(hidden) - whole"): "the rise",
        _OCCLUSION.replace("hidden[:, ", "hidden[0, "): "every channel",
    },
    guard_inputs=False,
)
def occlusion(answer: Any) -> None:
    for shape, size in [((2, 2, 4), 2), ((3, 6, 12), 3)]:
        before = np.arange(1.0, np.prod(shape) + 1).reshape(shape)
        tiles = before.reshape(shape[0], shape[1] // size, size, -1, size).sum(axis=(2, 4))
        right, x = tiles.sum(axis=0), before.copy()
        got = np.asarray(answer(lambda image: float(image.sum()), x, size))
        if not np.array_equal(x, before):
            raise Wrong("Your function changed `x`, so each tile stayed hidden. Work on a copy.")
        given = f"With the sum as the score, an image of shape {shape} and tiles of size {size}"
        if got.shape != right.shape:
            raise Wrong(f"{given} gave shape {got.shape}, not {right.shape}.")
        if not np.allclose(got, right):
            cause = ""
            if np.allclose(got, -right):
                cause = " That is the rise: a tile that matters should get a positive number."
            elif np.allclose(got, tiles[0]):
                cause = " Hide the tile in every channel, not only the first."
            raise Wrong(f"{given} gave {got.tolist()}, not {right.tolist()}.{cause}")
