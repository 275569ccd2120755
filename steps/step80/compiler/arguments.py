"""Stand-ins for arrays and floats, which must behave as those do, and not as variables do."""

from typing import Any

import numpy as np

from .. import cuda
from .. import functions as F
from ..core import Array, Constant, Function, Literal, Variable
from ..lazy.graph import Lazy, Placeholder, add_node
from ..lazy.unknown import UnknownArray
from ..specs import Spec

# What Python's operators and NumPy's methods come to. On an array, these give an array.
ARITHMETIC = (F.Add, F.Sub, F.Mul, F.Div, F.Neg, F.Pow, F.GeneralPow)
METHODS = (F.Comparison, F.MatMul, F.GetItem, F.Gather, F.Reshape, F.Transpose, F.Reduction)


class BareArray(Lazy):
    """Stands for an array outside any variable. So `==` always compares its elements."""

    def __eq__(self, other: Any) -> Any:
        return F.equal(self, other) if isinstance(other, Variable) else super().__eq__(other)

    def __ne__(self, other: Any) -> Any:
        return F.not_equal(self, other) if isinstance(other, Variable) else super().__ne__(other)

    __hash__ = object.__hash__


class BareNumber(BareArray):
    """Stands for a float. It keeps all its digits until it meets an array, and takes its dtype."""


class ArrayArgument(Constant):
    stand_in = BareArray


class NumberArgument(Constant):
    stand_in = BareNumber


def as_argument(x: Any) -> Any:
    """Make a variable of an array or a float. All else, such as an int, is fixed in the trace."""
    if isinstance(x, (float, np.floating)):
        return NumberArgument(np.asarray(x))
    is_array = not isinstance(x, Variable) and (isinstance(x, np.ndarray) or cuda.is_on_gpu(x))
    if not is_array:
        return x
    return ArrayArgument(x if x.dtype.kind == "f" else x.copy())  # as indexing copies an index


def stand_in(x: Variable) -> Lazy:
    """Make what the traced function gets in place of this argument."""
    kind = getattr(x, "stand_in", Placeholder)
    y = kind(UnknownArray(x.shape, x.dtype, x.on_gpu), x.name)
    y.needs_grad = x.needs_grad
    return y


def kind_of_result(f: Function, inputs: list[Variable]) -> type[Lazy]:
    """Without jit, would this call have given a number, an array or a variable?"""
    others = [x for x in inputs if not isinstance(x, (BareArray, Constant))]
    if others or all(isinstance(x, Constant) for x in inputs):
        return Lazy
    if isinstance(f, ARITHMETIC) and all(isinstance(x, (BareNumber, Literal)) for x in inputs):
        return BareNumber
    return BareArray if isinstance(f, ARITHMETIC + METHODS) else Lazy


def settle_numbers(f: Function, inputs: list[Variable]) -> list[Variable]:
    """Give each number the dtype that it would have taken from the arrays beside it."""
    arrays = [x for x in inputs if not isinstance(x, (BareNumber, Literal))]
    floats = [x for x in arrays if x.dtype.kind == "f"]
    is_numpy = isinstance(f, ARITHMETIC) and kind_of_result(f, inputs) is BareArray

    def settle(x: Variable) -> Variable:
        if isinstance(x, BareNumber) and floats and x.dtype != floats[0].dtype:
            return upload(F.astype(x, floats[0].dtype), arrays)
        if isinstance(x, BareNumber):
            return upload(x, arrays)
        if isinstance(x, Literal) and is_numpy and x.dtype.kind == "i":  # as in 1 - a mask of bytes
            return Literal(x.data.astype(np.result_type(arrays[0].dtype, 0)))
        return x

    return [settle(x) for x in inputs]


class Upload(F.NoGradient):
    def forward(self, x: Array) -> Array:
        return cuda.as_cupy(x)

    def describe(self, x: Variable) -> Spec:
        return Spec(x.shape, x.dtype)


def upload(x: Variable, arrays: list[Variable]) -> Variable:
    """A float's own arithmetic is done on the host. Move the result to the arrays that it meets."""
    if not any(array.on_gpu for array in arrays):
        return x
    (y,) = add_node(Upload(), [x], [Lazy(UnknownArray(x.shape, x.dtype, on_gpu=True))])
    y.needs_grad = False
    return y
