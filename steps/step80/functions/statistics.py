"""Spread, running totals, and a sum of exponentials that does not overflow."""

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import specs
from ..core import Array, Axes, Function, Operand, Variable, as_input
from ..rows import Rows
from ..specs import Spec, sum_type
from .elementary import exp, log, sqrt
from .masks import keep, where
from .reductions import mean


def var(x: Operand, axis: Axes = None, keepdims: bool = False, ddof: int = 0) -> Variable:
    """The mean squared distance from the mean, as in NumPy. PyTorch's default is `ddof=1`."""
    x = as_input(x)
    centred = x - mean(x, axis, keepdims=True)
    variance = mean(centred * centred, axis, keepdims)
    if ddof == 0:
        return variance
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
    count = specs.count(tuple(x.shape[i] for i in axes))
    if count is None:
        raise TypeError("ddof needs the number of values, which an open size leaves unknown")
    if count <= ddof:
        raise ValueError(f"ddof={ddof} needs more than {ddof} value(s), but there are {count}")
    return variance * (count / (count - ddof))


def std(x: Operand, axis: Axes = None, keepdims: bool = False, ddof: int = 0) -> Variable:
    """The square root of `var`. Where all the values are equal, its gradient counts as 0."""
    variance = var(x, axis, keepdims, ddof)
    return keep(sqrt(variance + (variance == 0)), variance != 0)


class Cumsum(Function):
    is_linear = True

    def __init__(self, axis: int, reverse: bool = False) -> None:
        self.axis, self.reverse = axis, reverse

    def forward(self, x: Array) -> Array:
        order = (*[slice(None)] * self.axis, slice(None, None, -1 if self.reverse else 1))
        return np.cumsum(x[order], axis=self.axis)[order]

    def backward(self, gy: Variable) -> Variable:
        # An element is in each total from its own on, so gy is totalled from the other end.
        return Cumsum(self.axis, not self.reverse)(gy)

    def describe(self, x: Variable) -> Spec:
        return Spec(x.shape, sum_type(x.dtype))

    def batch(self, x: Rows) -> Variable:
        return Cumsum(self.axis + 1, self.reverse)(x.value)


def cumsum(x: Operand, axis: int | None = None) -> Variable:
    """Running totals along an axis, or of the flattened array."""
    x = as_input(x)
    if axis is None:
        x, axis = x.flatten(), 0
    return Cumsum(normalize_axis_index(axis, x.ndim))(x)


def logsumexp(x: Operand, axis: Axes = None, keepdims: bool = False) -> Variable:
    """Return log(sum(exp(x))) along some axes, or all of them, even where exp would overflow."""
    x = as_input(x)
    x = x if x.dtype.kind == "f" else x.astype(np.float64)
    top = x.detach().max(axis, keepdims=True)  # any shift gives the same result, so it has no slope
    top = where(abs(top) < np.inf, top, 0)  # since inf - inf would be nan
    with np.errstate(divide="ignore"):  # a row of -inf rightly gives log(0)
        y = log(exp(x - top).sum(axis, keepdims=True)) + top
    return y if keepdims else y.squeeze(axis)
