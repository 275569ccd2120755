"""Functions in which each element of the result comes from the same element of each input."""

from typing import Any

import numpy as np

from ..core import Array, Function, Variable
from ..rows import Rows, lined_up
from ..specs import Spec, broadcast


class Elementwise(Function):
    """A function that treats each element apart from the others. Its inputs may broadcast.

    A subclass promises that `forward` only computes, and that `backward` uses variables alone.
    """

    elementwise = True
    least: Any = False  # a dtype or a number that widens the result, as 1.0 does in a division

    def describe(self, *xs: Variable) -> Spec:
        dtype = np.result_type(*[x.dtype for x in xs], self.least)
        return Spec(broadcast(*[x.shape for x in xs]), dtype)

    def batch(self, *xs: Rows) -> Variable:
        return lined_up(self, *xs)


class Identity(Elementwise):
    """Puts the same array in a new variable."""

    formula = "{0}"

    def forward(self, x: Array) -> Array:
        return x

    def backward(self, gy: Variable) -> Variable:
        return gy
