"""Functions that keep the values, and put them in a new array."""

import numpy as np
from numpy.typing import DTypeLike

from ..core import Array, Operand, Variable
from ..specs import Spec
from .elementwise import Elementwise


class Copy(Elementwise):
    formula = "{0}"

    def forward(self, x: Array) -> Array:
        return x.copy()

    def backward(self, gy: Variable) -> Variable:
        return gy


def copy(x: Operand) -> Variable:
    """Return x in an array of its own."""
    return Copy()(x)


class AsType(Elementwise):
    formula = "{0}"

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = dtype

    def forward(self, x: Array) -> Array:
        return x.astype(self.dtype)

    def backward(self, gy: Variable) -> Variable | None:
        # Rounding to whole numbers has no slope. The engine gives the gradient its input's dtype.
        return gy if self.outputs[0]().dtype.kind == "f" else None

    def describe(self, x: Variable) -> Spec:
        return Spec(x.shape, np.dtype(self.dtype))


def astype(x: Operand, dtype: DTypeLike) -> Variable:
    """Return x converted to another dtype."""
    return AsType(dtype)(x)
