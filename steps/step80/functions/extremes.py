"""Largest and smallest values. The gradient goes only to the elements that were chosen."""

import numpy as np

from ..core import Array, Axes, Operand, Variable
from ..rows import along_shifted_axis
from ..specs import Spec, broadcast
from .arithmetic import undo_broadcasting
from .copies import astype
from .elementwise import Elementwise
from .masks import equal, greater, keep
from .reductions import Reduction


class Max(Reduction):
    def forward(self, x: Array) -> Array:
        return x.max(axis=self.axis, keepdims=self.keepdims)

    def backward(self, gy: Variable) -> Variable:
        x, y = self.inputs[0], self.outputs[0]()
        chosen = equal(x, self.align(y))
        ties = astype(chosen.sum(axis=self.axis, keepdims=True), gy.dtype)
        return keep(self.align(gy), chosen) / ties  # a tie is split evenly

    def describe(self, x: Variable) -> Spec:
        return Spec(self.shape_left(x), x.dtype)


def max(x: Operand, axis: Axes = None, keepdims: bool = False) -> Variable:
    """Find the largest element along some axes, or of all."""
    return Max(axis, keepdims)(x)


class Min(Max):
    describe = Max.describe

    def forward(self, x: Array) -> Array:
        return x.min(axis=self.axis, keepdims=self.keepdims)

    batch = along_shifted_axis


def min(x: Operand, axis: Axes = None, keepdims: bool = False) -> Variable:
    """Find the smallest element along some axes, or of all."""
    return Min(axis, keepdims)(x)


class Maximum(Elementwise):
    formula = "{0} > {1} || {0} != {0} ? {0} : {1}"  # nan, which differs from itself, always wins

    def forward(self, x0: Array, x1: Array) -> Array:
        return np.maximum(x0, x1)

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        x0, x1 = self.inputs
        return share_out(self, gy, greater(x0, x1), greater(x1, x0))


def share_out(
    f: Elementwise, gy: Variable, first: Variable, second: Variable
) -> tuple[Variable, Variable]:
    """Give gy to whichever of f's two inputs has won. A tie is split evenly."""
    half = keep(gy, equal(*f.inputs)) * 0.5
    return undo_broadcasting(f, keep(gy, first) + half, keep(gy, second) + half)


def maximum(x0: Operand, x1: Operand) -> Variable:
    """Take the larger of each pair of elements."""
    return Maximum()(x0, x1)


class Minimum(Elementwise):
    formula = "{0} < {1} || {0} != {0} ? {0} : {1}"

    def forward(self, x0: Array, x1: Array) -> Array:
        return np.minimum(x0, x1)

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        x0, x1 = self.inputs
        return share_out(self, gy, greater(x1, x0), greater(x0, x1))


def minimum(x0: Operand, x1: Operand) -> Variable:
    """Take the smaller of each pair of elements."""
    return Minimum()(x0, x1)


class Clip(Elementwise):
    def __init__(self, x_min: float | None, x_max: float | None) -> None:
        # NumPy's own scalars would drag a float32 array up to float64. Python's numbers don't.
        self.x_min, self.x_max = (
            b.item() if isinstance(b, np.generic) else b for b in (x_min, x_max)
        )

    def forward(self, x: Array) -> Array:
        return np.clip(x, self.x_min, self.x_max)

    def backward(self, gy: Variable) -> Variable:
        x, y = self.inputs[0], self.outputs[0]()
        return keep(gy, equal(x, y))

    def describe(self, x: Variable) -> Spec:
        bounds = [bound for bound in (self.x_min, self.x_max) if bound is not None]
        shapes = [getattr(bound, "shape", ()) for bound in bounds]
        return Spec(broadcast(x.shape, *shapes), np.result_type(x.dtype, *bounds))


def clip(x: Operand, x_min: float | None, x_max: float | None) -> Variable:
    """Pull every element into the range from x_min to x_max. None leaves that side open."""
    return Clip(x_min, x_max)(x)
