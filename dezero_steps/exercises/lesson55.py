"""Exercises of lesson 55."""

from typing import Any

import numpy as np

from dezero_steps.step55 import Variable
from dezero_steps.step55 import functions as F

from .registry import Wrong, exercise

_CONVOLVE = """
from dezero_steps.step55 import functions as F, utils

def convolve(x, filters, stride, pad):
    M, _, KH, KW = filters.shape
    OH = utils.get_conv_outsize(x.shape[2], KH, stride, pad)
    OW = utils.get_conv_outsize(x.shape[3], KW, stride, pad)
    y = F.im2col(x, (KH, KW), stride, pad) @ filters.reshape(M, -1).T
    return y.reshape(len(x), OH, OW, M).transpose(0, 3, 1, 2)
"""


@exercise(
    "55.convolve",
    hints=(
        "Make each filter a column. The product has a row for each place and a column for each "
        "filter, so its axes are in the order N, OH, OW, M.",
        "Multiply the rows by `filters.reshape(M, -1).T`, reshape to (N, OH, OW, M), and "
        "transpose with (0, 3, 1, 2). `utils.get_conv_outsize` gives OH and OW.",
    ),
    solution=_CONVOLVE,
    reason="Every piece already has a backward, so this convolution can be trained as it stands.",
    mistakes={
        _CONVOLVE.replace("OH, OW, M).transpose(0, 3, 1, 2)", "M, OH, OW)"): "wrong places",
        _CONVOLVE.replace(
            "filters.reshape(M, -1).T", "filters.reshape(-1, M)"
        ): "mixes the filters",
        _CONVOLVE.replace(
            "filters.reshape", "filters.data.reshape"
        ): "No gradient reached `filters`",
    },
)
def convolve(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for kernel, stride, pad in [((3, 3), 1, 0), ((2, 3), 2, 1)]:
        x, W = Variable(rng.normal(size=(2, 3, 5, 7))), Variable(rng.normal(size=(4, 3, *kernel)))
        patches = F.im2col(x.data, kernel, stride, pad, to_matrix=False).data
        right = np.einsum("ncijhw,mcij->nmhw", patches, W.data)
        given = f"Images {x.shape} and filters {W.shape}, with stride {stride} and pad {pad},"
        y = answer(x, W, stride, pad)
        if not isinstance(y, Variable):
            raise Wrong(f"{given} gave {type(y).__name__}, not a variable.")
        if y.shape != right.shape:
            raise Wrong(f"{given} gave shape {y.shape}, not {right.shape}.")
        if not np.allclose(y.data, right):
            mixed = np.einsum("ncijhw,cijm->nmhw", patches, W.data.reshape(3, *kernel, 4))
            cause = ""
            if np.allclose(np.sort(y.data, None), np.sort(right, None)):
                cause = "The right numbers are in the wrong places: transpose to move M forward."
            elif np.allclose(np.sort(y.data, None), np.sort(mixed, None)):
                cause = "`reshape(-1, M)` mixes the filters: make each a row, then transpose."
            at = np.unravel_index(abs(y.data - right).argmax(), right.shape)
            raise Wrong(
                f"{given} gave {y.data[at]:.2f} at {tuple(map(int, at))}, "
                f"not {right[at]:.2f}. {cause}".strip()
            )
        y.backward()
        for name, variable in [("x", x), ("filters", W)]:
            if variable.grad is None:
                raise Wrong(f"No gradient reached `{name}`: using `.data` cuts the graph.")


_VISITED = """
def visited(x, i, j, kernel_size, stride):
    (KH, KW), (SH, SW) = kernel_size, stride
    OH, OW = (x.shape[2] - KH) // SH + 1, (x.shape[3] - KW) // SW + 1
    return x[:, :, i : i + SH * OH : SH, j : j + SW * OW : SW]
"""


@exercise(
    "55.visited",
    hints=(
        "Count the places down and across first. The cell starts at (i, j), and visits that many.",
        "With `OH = (H - KH) // SH + 1`, the rows are `i : i + SH * OH : SH`. Do the same across.",
    ),
    solution=_VISITED,
    reason="Every cell makes the same moves as the window, and only starts somewhere else.",
    mistakes={
        _VISITED.replace("i + SH * OH", "").replace("j + SW * OW", ""): "over the edge",
        _VISITED.replace(" : SH,", ",").replace(" : SW]", "]"): "a step",
    },
)
def visited(answer: Any) -> None:
    x = np.arange(2 * 3 * 8 * 11).reshape(2, 3, 8, 11)
    for kernel, stride in [((3, 4), (2, 3)), ((2, 2), (3, 1)), ((4, 2), (1, 2))]:
        patches = F.im2col(x, kernel, stride, to_matrix=False).data
        for i, j in np.ndindex(kernel):
            got, right = np.asarray(answer(x, i, j, kernel, stride)), patches[:, :, i, j]
            if np.array_equal(got, right):
                continue
            given = f"Cell ({i}, {j}) of a window {kernel}, with stride {stride} on {x.shape},"
            (SH, SW), (OH, OW), cause = stride, right.shape[2:], ""
            if np.array_equal(got, x[:, :, i::SH, j::SW]):
                cause = " The slice needs an end: the last windows would hang over the edge."
            elif np.array_equal(got, x[:, :, i : i + SH * OH, j : j + SW * OW]):
                cause = " That is every pixel on the way: give the slice a step."
            if got.shape != right.shape:
                raise Wrong(f"{given} gave shape {got.shape}, not {right.shape}.{cause}")
            at = tuple(np.argwhere(got != right)[0].tolist())
            raise Wrong(f"{given} gave pixel number {got[at]} at {at}, not {right[at]}.")


@exercise(
    "55.stitch",
    hints=(
        "`col2im` gives the sum of each pixel's copies. How could it count them as well?",
        "Divide `F.col2im` of the rows by `F.col2im` of `np.ones(rows.shape)`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step55 import functions as F

        def stitch(rows, shape, kernel_size, stride):
            total = F.col2im(rows, shape, kernel_size, stride)
            return total / F.col2im(np.ones(rows.shape), shape, kernel_size, stride)
    """,
    reason="Patches of ones add up to the number of copies, whatever the size and the stride.",
    mistakes={
        """
        from dezero_steps.step55 import functions as F

        def stitch(rows, shape, kernel_size, stride):
            return F.col2im(rows, shape, kernel_size, stride)
        """: "sum of the copies",
        """
        from dezero_steps.step55 import functions as F

        def stitch(rows, shape, kernel_size, stride):
            return F.col2im(rows, shape, kernel_size, stride) / kernel_size**2
        """: "fewer patches",
    },
)
def stitch(answer: Any) -> None:
    for shape, size, stride in [((1, 1, 3, 3), 2, 1), ((2, 2, 5, 7), 3, 2)]:
        images = np.arange(1.0, np.prod(shape) + 1).reshape(shape)
        rows = F.im2col(images, size, stride)
        got = np.asarray(answer(rows, shape, size, stride))
        given = f"The patches of 1, 2, 3, ... in shape {shape} (kernel {size}, stride {stride})"
        if got.shape != shape:
            raise Wrong(f"{given} gave shape {got.shape}.")
        if not np.allclose(got, images):
            total, cause = F.col2im(rows, shape, size, stride).data, ""
            if np.allclose(got, total):
                cause = " That is the sum of the copies, not their mean."
            elif np.allclose(got, total / size**2):
                cause = " Pixels near the border are in fewer patches than those in the middle."
            raise Wrong(f"{given} came back as {got.ravel()[:9]}.{cause}")

    rows = Variable(np.array([[0.0, 2, 0, 2], [4, 0, 4, 0]]))
    got = np.asarray(answer(rows, (1, 1, 2, 3), 2, 1))
    if not np.allclose(got, [[0, 3, 0], [0, 3, 0]]):
        raise Wrong(f"Two copies of a pixel, 2 and 4, gave {got[0, 0, 0, 1]:g}, not their mean 3.")
