"""Functions in which each element of the result comes from the same element of each input."""

from ..core import Array, Function, Variable


class Elementwise(Function):
    """A function that treats each element apart from the others. Its inputs may broadcast.

    A subclass promises that `forward` only computes, and that `backward` uses variables alone.
    """

    elementwise = True


class Identity(Elementwise):
    """Puts the same array in a new variable."""

    def forward(self, x: Array) -> Array:
        return x

    def backward(self, gy: Variable) -> Variable:
        return gy
