"""Losses: one number for how far a batch of predictions is from its targets."""

import math

import numpy as np

from ..core import Array, Function, Operand, Variable, as_input, float_type
from ..rows import Rows
from ..specs import Spec
from .arithmetic import sub, undo_broadcasting
from .copies import astype
from .elementary import abs
from .extremes import clip
from .reductions import mean, sum


def batch_size(x: Variable | Array) -> int:
    """The length of axis 0. A lone number counts as a batch of one."""
    return len(x) if x.ndim else 1


def check_matching(x0: Variable | Array, x1: Variable | Array) -> None:
    """Refuse shapes such as (N, 1) and (N,), which would compare each row with every other."""
    if math.prod(np.broadcast_shapes(x0.shape, x1.shape)) > max(x0.size, x1.size):
        raise ValueError(f"shapes {x0.shape} and {x1.shape} do not match: reshape one of them")


def difference(x0: Operand, x1: Operand) -> Variable:
    """Return x0 - x1 as floats. In bytes, 10 - 30 would wrap round to 236."""
    if as_input(x0).dtype.kind != "f" and as_input(x1).dtype.kind != "f":
        x0 = astype(x0, np.float64)
    return sub(x0, x1)


def mean_squared_error_simple(x0: Operand, x1: Operand) -> Variable:
    """The same as `mean_squared_error`, composed of four functions."""
    check_matching(as_input(x0), as_input(x1))
    diff = difference(x0, x1)
    return sum(diff**2) / batch_size(diff)


def loss_of_each_row(losses: Variable) -> Variable:
    """Add up each row, and divide by the length of the row's own axis 0."""
    return sum(losses, tuple(range(1, losses.ndim))) / (losses.shape[1] if losses.ndim > 1 else 1)


class MeanSquaredError(Function):
    def forward(self, x0: Array, x1: Array) -> Array:
        check_matching(x0, x1)
        diff = np.subtract(x0, x1, dtype=float_type(x0.dtype, x1.dtype))
        return (diff**2).sum() / batch_size(diff)

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        x0, x1 = self.inputs
        diff = difference(x0, x1)  # computed again, so that nothing had to be stored
        gx0 = diff * (gy * (2 / batch_size(diff)))
        return undo_broadcasting(self, gx0, -gx0 if x1.needs_grad else None)

    def describe(self, x0: Variable, x1: Variable) -> Spec:
        return Spec((), float_type(x0.dtype, x1.dtype))

    def batch(self, x0: Rows, x1: Rows) -> Variable:
        self.forward(np.zeros(x0.shape), np.zeros(x1.shape))  # complains if they do not match
        ndim, dtype = max(x0.ndim, x1.ndim), float_type(x0.dtype, x1.dtype)
        return loss_of_each_row((astype(x0.aligned(ndim), dtype) - x1.aligned(ndim)) ** 2)


def mean_squared_error(x0: Operand, x1: Operand) -> Variable:
    """Sum the squared differences, and divide by the length of axis 0."""
    return MeanSquaredError()(x0, x1)


def l1_loss(x0: Operand, x1: Operand) -> Variable:
    """The size of the differences, averaged over all the elements, as in PyTorch."""
    return mean(abs(_errors(x0, x1)))


def huber_loss(x0: Operand, x1: Operand, delta: float = 1.0) -> Variable:
    """Half the square of differences up to `delta`, and a straight line beyond it, averaged."""
    if not delta > 0:
        raise ValueError(f"delta must be above 0, but is {delta}")
    errors = _errors(x0, x1)
    near = clip(errors, -delta, delta)
    return mean(near * (errors - 0.5 * near))


def _errors(x0: Operand, x1: Operand) -> Variable:
    shapes = [as_input(x).shape for x in (x0, x1)]
    has_floats = any(as_input(x).dtype.kind == "f" for x in (x0, x1))
    errors = sub(x0 if has_floats else astype(x0, np.float64), x1)  # bytes would wrap round
    if all(_stretches(shape, errors.shape) for shape in shapes):
        raise ValueError(f"shapes {shapes[0]} and {shapes[1]} do not match: reshape one of them")
    return errors


def _stretches(shape: tuple, full: tuple) -> bool:
    return [size for size in shape if size != 1] != [size for size in full if size != 1]
