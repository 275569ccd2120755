"""Exercises of lesson 57."""

from typing import Any

import numpy as np

from dezero_steps.step57 import Variable
from dezero_steps.step57 import functions as F

from .comparing import expect
from .registry import Wrong, exercise

_FILTER_GRADIENT = """
import numpy as np

def filter_gradient(x, gy, stride):
    (C, H, W), (M, OH, OW) = x.shape, gy.shape
    KH, KW = H - (OH - 1) * stride, W - (OW - 1) * stride
    gW = np.zeros((M, C, KH, KW))
    for m, i, j in np.ndindex(M, OH, OW):
        top, left = i * stride, j * stride
        gW[m] += gy[m, i, j] * x[:, top : top + KH, left : left + KW]
    return gW
"""


@exercise(
    "57.filter_gradient",
    hints=(
        "A filter's gradient is a weighted sum of patches, with one patch for each output.",
        "For each m, i and j, add `gy[m, i, j]` times the patch whose top left pixel is "
        "(i * stride, j * stride), with all its channels, to the gradient of filter m.",
    ),
    solution=_FILTER_GRADIENT,
    reason="A filter is used at every place, so it collects a gradient from every place.",
    mistakes={
        _FILTER_GRADIENT.replace("+=", "="): "only the last patch",
        _FILTER_GRADIENT.replace("return gW", "return gW / (OH * OW)"): "not averaged",
        _FILTER_GRADIENT.replace("i * stride, j * stride", "i, j"): "`stride` pixels apart",
    },
)
def filter_gradient(answer: Any) -> None:
    got = np.asarray(answer(np.array([[[1.0, 2, 4]]]), np.array([[[10.0, 20]]]), 1)).tolist()
    if got != [[[[50, 100]]]]:
        cause = ""
        if got == [[[[40, 80]]]]:
            cause = " That is only the last patch: each place adds to the gradient."
        elif got == [[[[25, 50]]]]:
            cause = " The places are added up, not averaged."
        raise Wrong(f"x = (1, 2, 4) and gy = (10, 20) gave {got}, not [[[[50, 100]]]].{cause}")

    rng = np.random.default_rng(0)
    for stride, cause in [
        (1, "Filter m takes its weights from gy[m], and its patches from every channel of x."),
        (2, "The patches begin `stride` pixels apart, both down and across."),
    ]:
        x, W = rng.normal(size=(2, 5, 8)), Variable(np.zeros((3, 2, 3, 2)))
        y = F.conv2d(x[None], W, stride=stride)
        gy = rng.normal(size=y.shape[1:])
        (y * gy).backward()
        gW = np.asarray(answer(x, gy, stride))
        given = f"x of shape {x.shape} and gy of shape {gy.shape}, with stride {stride},"
        if gW.shape != W.shape:
            raise Wrong(f"{given} gave shape {gW.shape}, not {W.shape}.")
        if not np.allclose(gW, np.asarray(W.grad)):
            raise Wrong(f"{given} gave the right shape but wrong values. {cause}")


_ENLARGE = """
import numpy as np
from dezero_steps.step57 import functions as F

def enlarge(x, factor):
    C = x.shape[1]
    stamp = np.ones((factor, factor))
    W = np.eye(C).reshape(C, C, 1, 1) * stamp
    return F.deconv2d(x, W.astype(x.dtype), stride=factor)
"""


_FIELD = """
def receptive_field(layers):
    field, apart = 1, 1
    for size, stride in layers:
        field = field + (size - 1) * apart
        apart = apart * stride
    return field
"""


@exercise(
    "57.receptive_field",
    hints=(
        "Go up through the layers with two numbers: the field so far, and how many pixels apart "
        "neighbouring places are. In the picture itself, both are 1.",
        "A layer adds `(size - 1) * apart` to the field. Only then multiply `apart` by its stride.",
    ),
    solution=_FIELD,
    reason="A layer's stride spreads out its outputs, so it counts only for the layers above it.",
    mistakes={
        _FIELD.replace("* apart", "* apart * stride"): "a layer's own stride",
        _FIELD.replace("apart * stride", "stride"): "all the strides below",
    },
)
def receptive_field(answer: Any) -> None:
    for layers, right, slips in [
        ([(5, 1)], 5, {}),
        ([(3, 2)], 3, {5: "One output reads one window, whatever a layer's own stride is."}),
        ([(5, 1), (2, 2), (3, 1)], 10, {}),
        (
            [(7, 2), (3, 3), (4, 1)],
            29,
            {20: "The distance is the product of all the strides below."},
        ),
    ]:
        got = answer(layers)
        advice = next((why for value, why in slips.items() if np.array_equal(got, value)), "")
        expect(f"The layers {layers}", got, right, advice)


@exercise(
    "57.enlarge",
    hints=(
        "`W[i, j]` is the stamp that input channel i puts on output channel j. "
        "The stamps must touch, but not overlap.",
        "Start from zeros of shape (C, C, factor, factor), set `W[c, c] = 1` for each channel, "
        "and use a stride of `factor`.",
    ),
    solution=_ENLARGE,
    reason="A stamp of ones copies a pixel, and a stride of the stamp's size tiles the image.",
    mistakes={
        _ENLARGE.replace(", stride=factor", ""): "the stride",
        _ENLARGE.replace("np.eye(C)", "np.ones((C, C))"): "sum of all the channels",
        _ENLARGE.replace("deconv2d(x,", "deconv2d(x.data,"): "cuts the graph",
    },
    harmless={
        "np.eye(C).reshape(C, C, 1, 1) * stamp -> np.eye(C).reshape(C, C, 1, 1) / stamp": (
            "dividing by 1 is multiplying by 1"
        ),
        "W.astype(x.dtype) -> W": "the task does not ask to keep a dtype",
    },
)
def enlarge(answer: Any) -> None:
    for shape, factor in [((1, 2, 1, 2), 2), ((2, 3, 2, 2), 3)]:
        x = Variable(np.arange(1.0, np.prod(shape) + 1).reshape(shape))
        right = np.kron(np.asarray(x), np.ones((factor, factor)))
        y = answer(x, factor)
        if not isinstance(y, Variable):
            raise Wrong(f"The result is {type(y).__name__}, not a variable.")
        if y.shape != right.shape:
            raise Wrong(
                f"With factor {factor}, shape {shape} became {y.shape}, not {right.shape}. "
                "Both the filter's size and the stride must equal the factor."
            )
        if not np.allclose(y.data, right):
            mixed = np.allclose(y.data, right.sum(axis=1, keepdims=True))
            cause = " Each output is the sum of all the channels: W[i, j] must be 0 unless i == j."
            raise Wrong(
                f"{x.data.tolist()} gave {y.data.tolist()}, not {right.tolist()}."
                + (cause if mixed else "")
            )
        y.backward()
        if x.grad is None:
            raise Wrong("The values are right, but x got no gradient: `.data` cuts the graph.")
