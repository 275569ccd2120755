"""Functions that act one way in training, and another in test mode."""

from .. import cuda
from ..config import Config
from ..core import Array, Function, Operand, Variable, as_input, float_type
from ..guards.reports import warn
from ..specs import Spec
from . import reductions
from .masks import NoGradient, keep, stop_gradient
from .shapes import reshape

ONE_SAMPLE = (
    "batch norm is training on one value for each channel, which is its own mean, so nothing of "
    "the input gets through. Train on larger batches, and predict inside `with test_mode()`"
)


class DropoutMask(NoGradient):
    """Drawing the mask is a node of the graph, so that every run of the graph draws a new one."""

    repeatable = False

    def __init__(self, ratio: float) -> None:
        self.ratio = ratio

    def forward(self, x: Array) -> Array:
        return _draw_mask(x, self.ratio)

    def describe(self, x: Variable) -> Spec:
        return Spec(x.shape, float_type(x.dtype))


def _draw_mask(x: Array, ratio: float) -> Array:
    kept = cuda.get_array_module(x).random.random(x.shape) >= ratio
    scale = 1 / (1 - ratio) if ratio < 1 else 0  # so that the expected value stays as it was
    return kept.astype(float_type(x.dtype)) * float(scale)


def dropout(x: Operand, dropout_ratio: float = 0.5) -> Variable:
    """In training, zero a random share of the elements and scale up the rest."""
    if not 0 <= dropout_ratio <= 1:
        raise ValueError(f"dropout_ratio must be between 0 and 1, but is {dropout_ratio}")
    x = as_input(x)
    if not Config.train:
        return x
    mask = DropoutMask(dropout_ratio)(x)
    return keep(x * mask, mask > 0)


class TrackStatistics(Function):
    """Lets x through as it is, and moves two running averages toward its mean and variance."""

    repeatable = False
    owes_warning = False

    def __init__(self, mean: Operand, var: Operand, axes: tuple[int, ...], decay: float) -> None:
        self.mean, self.var = as_input(mean), as_input(var)  # their arrays may be replaced
        self.axes, self.decay = axes, decay

    def forward(self, x: Array) -> Array:
        if x.size == 0:
            raise ValueError("batch_norm cannot train on an empty batch")
        if x.size == x.shape[1]:
            # A first call may only be sizing the layers. We wait to see if anyone trains on it.
            self.owes_warning = not (self.mean.data.any() or (self.var.data != 1).any())
            if not self.owes_warning:
                warn(ONE_SAMPLE)
        # A sample's variance runs low, and ddof=1 corrects that. It takes two values or more.
        variance = x.var(axis=self.axes, ddof=1 if x.size > x.shape[1] else 0)
        self.mean.data[...] += (1 - self.decay) * (x.mean(axis=self.axes) - self.mean.data)
        self.var.data[...] += (1 - self.decay) * (variance - self.var.data)
        self.mean.mark_changed()
        self.var.mark_changed()
        return x

    def backward(self, gy: Variable) -> Variable:
        if self.owes_warning:
            warn(ONE_SAMPLE)
        return gy

    def describe(self, x: Variable) -> Spec:
        return Spec(x.shape, x.dtype)


def batch_norm(
    x: Operand,
    gamma: Operand,
    beta: Operand,
    mean: Operand,
    var: Operand,
    decay: float = 0.9,
    eps: float = 2e-5,
) -> Variable:
    """Standardise each channel (axis 1), then scale it by gamma and shift it by beta.

    Training uses the batch's own statistics, and updates the arrays `mean` and `var` in place.
    Test mode uses those arrays.
    """
    x, mean, var = as_input(x), as_input(mean), as_input(var)
    cuda.check_same_device("batch_norm", [x, as_input(gamma), as_input(beta), mean, var])
    if x.shape[1:2] != mean.shape:
        raise ValueError(f"x has shape {x.shape}, but batch_norm expects {len(mean)} on axis 1")
    axes = (0, *range(2, x.ndim))  # all but the channels
    column = (-1, *[1] * (x.ndim - 2))  # a vector of this shape lines up with the channels

    if Config.train:
        x = TrackStatistics(mean, var, axes, decay)(x)
        centred = x - reductions.mean(x, axes, keepdims=True)
        variance = reductions.mean(centred * centred, axes, keepdims=True)
    else:
        centred = x - reshape(stop_gradient(mean), column)
        variance = reshape(stop_gradient(var), column)
    return centred * (reshape(gamma, column) / (variance + eps) ** 0.5) + reshape(beta, column)


batch_nrom = batch_norm  # the spelling that programs from the book use
