"""The functions behind the arithmetic operators."""

import numpy as np

from ..core import Array, Function, Operand, Variable
from ..specs import Spec
from .elementary import log
from .elementwise import Elementwise
from .reductions import sum_to


def undo_broadcasting(f: Function, gx0: Variable, gx1: Variable) -> tuple[Variable, Variable]:
    """Sum each gradient down to the shape of its input, which NumPy may have stretched."""
    x0, x1 = f.inputs
    if x0._data.shape != x1._data.shape:  # not `data`, since we read no values
        gx0 = sum_to(gx0, x0.shape) if x0.needs_grad else None
        gx1 = sum_to(gx1, x1.shape) if x1.needs_grad else None
    return gx0, gx1


class Add(Elementwise):
    formula = "{0} + {1}"

    def forward(self, x0: Array, x1: Array) -> Array:
        return x0 + x1

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        return undo_broadcasting(self, gy, gy)

    def push(self, i: int, t: Variable) -> Variable:
        return t


def add(x0: Operand, x1: Operand) -> Variable:
    """Return x0 + x1."""
    return Add()(x0, x1)


class Mul(Elementwise):
    formula = "{0} * {1}"

    def forward(self, x0: Array, x1: Array) -> Array:
        return x0 * x1

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        x0, x1 = self.inputs
        gx0 = gy * x1 if x0.needs_grad else None
        gx1 = gy * x0 if x1.needs_grad else None
        return undo_broadcasting(self, gx0, gx1)

    def push(self, i: int, t: Variable) -> Variable:
        return t * self.inputs[1 - i]


def mul(x0: Operand, x1: Operand) -> Variable:
    """Return x0 * x1."""
    return Mul()(x0, x1)


class Neg(Elementwise):
    formula = "-{0}"

    def forward(self, x: Array) -> Array:
        return -x

    def backward(self, gy: Variable) -> Variable:
        return -gy


def neg(x: Operand) -> Variable:
    """Return -x."""
    return Neg()(x)


class Sub(Elementwise):
    formula = "{0} - {1}"

    def forward(self, x0: Array, x1: Array) -> Array:
        return x0 - x1

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        x0, x1 = self.inputs
        gx0 = gy if x0.needs_grad else None
        gx1 = -gy if x1.needs_grad else None
        return undo_broadcasting(self, gx0, gx1)

    def push(self, i: int, t: Variable) -> Variable:
        return t if i == 0 else -t


def sub(x0: Operand, x1: Operand) -> Variable:
    """Return x0 - x1."""
    return Sub()(x0, x1)


def rsub(x0: Operand, x1: Operand) -> Variable:
    """Return x1 - x0: subtraction as its right-hand operand sees it."""
    return Sub()(x1, x0)


class Div(Elementwise):
    least = 1.0
    formula = "{0} / {1}"

    def forward(self, x0: Array, x1: Array) -> Array:
        return x0 / x1

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        x0, x1 = self.inputs
        y = self.outputs[0]()
        # The slope in x1 is -x0 / x1², written as -y / x1 because the square could overflow.
        gx0 = gy / x1 if x0.needs_grad else None
        gx1 = -gy * y / x1 if x1.needs_grad else None
        return undo_broadcasting(self, gx0, gx1)

    def push(self, i: int, t: Variable) -> Variable:
        return (t if i == 0 else -t * self.outputs[0]()) / self.inputs[1]


def div(x0: Operand, x1: Operand) -> Variable:
    """Return x0 / x1."""
    return Div()(x0, x1)


def rdiv(x0: Operand, x1: Operand) -> Variable:
    """Return x1 / x0: division as its right-hand operand sees it."""
    return Div()(x1, x0)


class Pow(Elementwise):
    """x ** c, where c is a fixed number."""

    def __init__(self, c: float) -> None:
        self.c = c

    def forward(self, x: Array) -> Array:
        return x**self.c

    def backward(self, gy: Variable) -> Variable:
        x, c = self.inputs[0], self.c
        if c == 2:  # the commonest case, in which x ** 1 would be a wasted node
            return gy * 2 * x
        lower = c - 1 if c != 0 else 0  # x ** 0 is flat, but 0 * x ** -1 would be nan at x = 0
        return gy * c * x**lower

    def describe(self, x: Variable) -> Spec:
        return Spec(x.shape, np.result_type(x.dtype, self.c))

    @property
    def formula(self) -> str:
        cheaper = {2: "{0} * {0}", 3: "{0} * {0} * {0}", 0.5: "sqrt({0})", -1: "1 / {0}"}
        return cheaper.get(self.c, "pow({0}, {c})")


class GeneralPow(Elementwise):
    """x ** c, where c is an input too."""

    def forward(self, x: Array, c: Array) -> Array:
        return x**c

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        x, c = self.inputs
        y = self.outputs[0]()
        # Where x is 0, adding a mask of ones keeps 0 ** -1 and log(0) out of slopes that are 0.
        zero = x == 0
        lower = c - 1.0 + zero * (c == 0)
        gx = gy * c * x**lower if x.needs_grad else None
        gc = gy * y * log(x + zero) if c.needs_grad else None
        return undo_broadcasting(self, gx, gc)


def pow(x: Operand, c: Operand) -> Variable:
    """Return x ** c."""
    if type(c) is int or type(c) is float:
        return Pow(c)(x)
    return GeneralPow()(x, c)
