"""Comparing and choosing, and results that no gradient flows through."""

import math
from typing import Any

import numpy as np

from ..core import Array, Function, Operand, Variable, as_input
from ..rows import Rows, lined_up
from ..specs import Spec, broadcast
from ..utils import arrays
from .elementwise import Elementwise
from .reductions import Reduction, sum_to


class Keep(Elementwise):
    formula = "{1} ? {0} : 0"

    def forward(self, x: Array, mask: Array) -> Array:
        return arrays.keep(x, mask)

    def backward(self, gy: Variable) -> tuple[Variable, None]:
        x, mask = self.inputs
        return sum_to(keep(gy, mask), x.shape), None


def keep(x: Operand, mask: Operand) -> Variable:
    """Keep x where the mask is true, and put 0 elsewhere. `x * mask` would turn inf into nan."""
    mask = as_input(mask)
    if mask.dtype != bool:
        raise TypeError(f"a mask must hold booleans, not {mask.dtype}")
    return Keep()(x, mask)


class NoGradient(Function):
    """A function whose result counts as a constant in the backward pass."""

    def __call__(self, *args: Operand) -> Any:
        y = super().__call__(*args)
        y.needs_grad = False
        return y

    def backward(self, gy: Variable) -> tuple[None, ...]:
        return (None,) * len(self.inputs)


class StopGradient(NoGradient, Elementwise):
    formula = "{0}"

    def forward(self, x: Array) -> Array:
        return x


def stop_gradient(x: Operand) -> Variable:
    """Return the value of x, but let no gradient flow back through it."""
    return StopGradient()(x)


class Comparison(NoGradient):
    """A function that says yes or no about each pair of elements."""

    def describe(self, x0: Variable, x1: Variable) -> Spec:
        return Spec(broadcast(x0.shape, x1.shape), np.dtype(bool))

    batch = lined_up


class Greater(Comparison):
    formula = "{0} > {1}"

    def forward(self, x0: Array, x1: Array) -> Array:
        return x0 > x1


def greater(x0: Operand, x1: Operand) -> Variable:
    """Return x0 > x1, element by element."""
    return Greater()(x0, x1)


class GreaterEqual(Comparison):
    formula = "{0} >= {1}"

    def forward(self, x0: Array, x1: Array) -> Array:
        return x0 >= x1


def greater_equal(x0: Operand, x1: Operand) -> Variable:
    """Return x0 >= x1, element by element."""
    return GreaterEqual()(x0, x1)


class Equal(Comparison):
    formula = "{0} == {1}"

    def forward(self, x0: Array, x1: Array) -> Array:
        return x0 == x1


def equal(x0: Operand, x1: Operand) -> Variable:
    """Compare element by element, which `==` does not do between two variables."""
    return Equal()(x0, x1)


class NotEqual(Comparison):
    formula = "{0} != {1}"

    def forward(self, x0: Array, x1: Array) -> Array:
        return x0 != x1


def not_equal(x0: Operand, x1: Operand) -> Variable:
    """Return the opposite of `equal`."""
    return NotEqual()(x0, x1)


class ArgMax(NoGradient):
    def __init__(self, axis: int | None, keepdims: bool) -> None:
        self.axis = axis
        self.keepdims = keepdims

    def forward(self, x: Array) -> Array:
        return x.argmax(axis=self.axis, keepdims=self.keepdims)

    def describe(self, x: Variable) -> Spec:
        return Spec(Reduction(self.axis, self.keepdims).shape_left(x), np.dtype(np.intp))

    def batch(self, x: Rows) -> Variable:
        if self.axis is None or x.ndim == 0:
            y = argmax(x.value.reshape((x.count, math.prod(x.shape))), 1)
        else:
            y = argmax(x.value, x.shifted(self.axis)[0])
        return y.reshape((x.count, *self.describe(x).shape))  # type: ignore[arg-type]


def argmax(x: Operand, axis: int | None = None, keepdims: bool = False) -> Variable:
    """Find where the largest element is, along one axis or in the flattened array."""
    return ArgMax(axis, keepdims)(x)


class Where(Elementwise):
    formula = "{0} ? {1} : {2}"

    def forward(self, condition: Array, x0: Array, x1: Array) -> Array:
        return np.where(condition, x0, x1)

    def backward(self, gy: Variable) -> tuple[None, Variable, Variable]:
        condition, x0, x1 = self.inputs
        gx0 = sum_to(where(condition, gy, 0), x0.shape) if x0.needs_grad else None
        gx1 = sum_to(where(condition, 0, gy), x1.shape) if x1.needs_grad else None
        return None, gx0, gx1

    def describe(self, condition: Variable, x0: Variable, x1: Variable) -> Spec:
        shape = broadcast(condition.shape, x0.shape, x1.shape)
        return Spec(shape, np.result_type(x0.dtype, x1.dtype))


def where(condition: Operand, x0: Operand, x1: Operand) -> Variable:
    """Take from x0 where the condition holds, and from x1 elsewhere."""
    return Where()(condition, x0, x1)
