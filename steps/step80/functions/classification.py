"""Losses for classifiers, whose targets say which class each sample belongs to."""

import math
from typing import Any

import numpy as np

from .. import cuda
from ..core import Array, Function, Operand, Variable, as_input, float_type
from ..rows import Rows
from ..specs import Spec
from ..utils.arrays import as_float
from .activations import sigmoid, softplus
from .copies import astype
from .elementary import log
from .losses import batch_size, loss_of_each_row
from .picking import GatherEach
from .probabilities import LogSoftmax, log_softmax, softmax, softmax_simple
from .ranges import Checked, refuse
from .reductions import mean, sum
from .shapes import reshape

STRAY_TARGET = (
    "a yes-or-no target is {}, so the loss can fall without end: targets must lie from 0 to 1. "
    "For labels of -1 and 1, pass (t + 1) / 2"
)


def as_targets(t: Any) -> Variable:
    """Wrap targets, which may also come as a list."""
    return as_input(np.array(t) if isinstance(t, (list, tuple)) else t)


def check_labels(x: Variable | Array, t: Array) -> Array:
    """Return the labels as a vector, having checked that each names a column of its row of x."""
    cuda.check_same_device("the comparison of scores with labels", [x, t])
    if x.ndim != 2 or t.size != len(x):
        raise ValueError(f"scores of shape {x.shape} need one label a row, not shape {t.shape}")
    if t.dtype.kind not in "iu":
        raise TypeError(f"labels must be integers, not {t.dtype}")
    strays = (t < 0) | (t >= x.shape[1])
    if not cuda.is_on_gpu(t) and strays.any():  # looking would make us wait for the GPU
        raise ValueError(f"label {t[strays][0]} is not among the classes 0 to {x.shape[1] - 1}")
    return t.ravel()


def softmax_cross_entropy_simple(x: Operand, t: Any) -> Variable:
    """The same as `softmax_cross_entropy` on moderate scores, composed as the formula reads."""
    x = as_input(x)
    labels = check_labels(x, as_targets(t).data)
    p = softmax_simple(x)[np.arange(len(x)), labels]
    return -sum(log(p)) / len(x)


class SoftmaxCrossEntropy(Function):
    def forward(self, x: Array, t: Array) -> Array:
        t = check_labels(x, t)
        log_p = LogSoftmax().forward(x)[cuda.get_array_module(x).arange(len(x)), t]
        if cuda.is_on_gpu(t):  # a stray label has got past the check there, so we spoil the loss
            log_p = np.where((t < 0) | (t >= x.shape[1]), np.nan, log_p).astype(log_p.dtype)
        return -log_p.mean()

    def backward(self, gy: Variable) -> tuple[Variable, None]:
        x, t = self.inputs
        one_hot = t.reshape(-1, 1) == cuda.get_array_module(x).arange(x.shape[1])
        return (softmax(x) - one_hot) * (gy / len(x)), None

    def describe(self, x: Variable, t: Variable) -> Spec:
        return Spec((), float_type(x.dtype))

    def batch(self, x: Rows, t: Rows) -> Variable:
        if x.ndim != 2 or math.prod(t.shape) != x.shape[0] or t.dtype.kind not in "iu":
            raise ValueError(
                f"scores of shape {x.shape} need one whole label a row, not {t.dtype} {t.shape}"
            )
        last = x.shape[1] - 1
        check = Checked(0, last, f"label {{}} is not among the classes 0 to {last}", refuse)
        labels = check(t.full().reshape((x.count, x.shape[0])))
        return -mean(GatherEach(2)(log_softmax(x.full(), 2), labels), 1)


def softmax_cross_entropy(x: Operand, t: Any) -> Variable:
    """Average -log(softmax(x)) at the right class. x is (batch, classes), and t holds labels."""
    return SoftmaxCrossEntropy()(x, as_targets(t))


def _targets_like(x: Variable, t: Any) -> Variable:
    """Give yes-or-no targets the shape and dtype of x. A vector may stand for a column."""
    t = as_targets(t)
    if [size for size in t.shape if size != 1] != [size for size in x.shape if size != 1]:
        raise ValueError(f"predictions of shape {x.shape} cannot have targets of shape {t.shape}")
    shaped = t if t.shape == x.shape else reshape(t, (-1, *x.shape[1:]) if x.ndim else ())
    targets = Checked(0, 1, STRAY_TARGET)(astype(shaped, float_type(x.dtype)))
    targets.needs_grad = t.needs_grad  # constants stay constants
    return targets


class SigmoidCrossEntropy(Function):
    def forward(self, x: Array, t: Array) -> Array:
        # This is log(1 + exp(x)) - x t, arranged so that exp never sees a positive number.
        losses = np.maximum(x, 0) - x * t + np.log1p(np.exp(-np.abs(as_float(x))))
        return losses.sum() / batch_size(x)

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        x, t = self.inputs
        share = gy / batch_size(x)
        return (sigmoid(x) - t) * share, x * -share if t.needs_grad else None

    def describe(self, x: Variable, t: Variable) -> Spec:
        return Spec((), float_type(float_type(x.dtype), t.dtype))

    def batch(self, x: Rows, t: Rows) -> Variable:
        scores, targets = 1.0 * x.value, t.value
        return loss_of_each_row(targets * softplus(-scores) + (1 - targets) * softplus(scores))


def sigmoid_cross_entropy(x: Operand, t: Any) -> Variable:
    """The loss of yes-or-no scores: `binary_cross_entropy` of sigmoid(x), exact for any x."""
    x = as_input(x)
    return SigmoidCrossEntropy()(x, _targets_like(x, t))


def binary_cross_entropy(p: Operand, t: Any) -> Variable:
    """Sum -(t log p + (1 - t) log(1 - p)) for probabilities p, and divide by the batch size."""
    p = as_input(p)
    t = _targets_like(p, t)
    tiny = 1e-30  # keeps log(0) away, and is too small to change any other result
    losses = -(t * log(p + tiny) + (1 - t) * log(1 - p + tiny))
    return sum(mean(losses, axis=0) if losses.ndim else losses)


def accuracy(y: Operand, t: Any) -> Variable:
    """The share of rows whose highest score is at the right class. It has no gradient."""
    scores = as_input(y).data
    labels = check_labels(scores, as_targets(t).data)
    return as_input((scores.argmax(axis=1) == labels).mean())
