"""Mathematical functions of one variable, applied to each element."""

import numpy as np

from ..core import Array, Operand, Variable
from .elementwise import Elementwise
from .masks import keep


class Square(Elementwise):
    least = 0
    formula = "{0} * {0}"

    def forward(self, x: Array) -> Array:
        return x**2

    def backward(self, gy: Variable) -> Variable:
        x = self.inputs[0]
        return gy * 2 * x


def square(x: Operand) -> Variable:
    """Return x²."""
    return Square()(x)


class Exp(Elementwise):
    least = np.float16
    formula = "exp({0})"

    def forward(self, x: Array) -> Array:
        return np.exp(x)

    def backward(self, gy: Variable) -> Variable:
        x = self.inputs[0]
        return gy * exp(x)


def exp(x: Operand) -> Variable:
    """Return e to the power x."""
    return Exp()(x)


class Sin(Elementwise):
    least = np.float16
    formula = "sin({0})"

    def forward(self, x: Array) -> Array:
        return np.sin(x)

    def backward(self, gy: Variable) -> Variable:
        x = self.inputs[0]
        return gy * cos(x)


def sin(x: Operand) -> Variable:
    """Return the sine of x, which is in radians."""
    return Sin()(x)


class Cos(Elementwise):
    least = np.float16
    formula = "cos({0})"

    def forward(self, x: Array) -> Array:
        return np.cos(x)

    def backward(self, gy: Variable) -> Variable:
        x = self.inputs[0]
        return gy * -sin(x)


def cos(x: Operand) -> Variable:
    """Return the cosine of x, which is in radians."""
    return Cos()(x)


class Log(Elementwise):
    least = np.float16
    formula = "log({0})"

    def forward(self, x: Array) -> Array:
        return np.log(x)

    def backward(self, gy: Variable) -> Variable:
        x = self.inputs[0]
        return gy / x


def log(x: Operand) -> Variable:
    """Return the natural logarithm of x."""
    return Log()(x)


class Tanh(Elementwise):
    least = np.float16
    formula = "tanh({0})"

    def forward(self, x: Array) -> Array:
        return np.tanh(x)

    def backward(self, gy: Variable) -> Variable:
        y = self.outputs[0]()
        return gy * (1 - y * y)


def tanh(x: Operand) -> Variable:
    """Return the hyperbolic tangent of x, which rises from -1 to 1."""
    return Tanh()(x)


class Sqrt(Elementwise):
    least = np.float16
    formula = "sqrt({0})"

    def forward(self, x: Array) -> Array:
        return np.sqrt(x)

    def backward(self, gy: Variable) -> Variable:
        y = self.outputs[0]()
        return gy / (2 * y)


def sqrt(x: Operand) -> Variable:
    """Return the square root of x."""
    return Sqrt()(x)


class Abs(Elementwise):
    formula = "fabs({0})"

    def forward(self, x: Array) -> Array:
        return np.abs(x)

    def backward(self, gy: Variable) -> Variable:
        x = self.inputs[0]
        return keep(gy, x > 0) - keep(gy, x < 0)


def abs(x: Operand) -> Variable:
    """Return the size of x without its sign. The slope at 0 counts as 0."""
    return Abs()(x)
