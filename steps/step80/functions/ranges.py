"""Values that NumPy would accept, although they cannot be what was meant."""

from collections.abc import Callable

from .. import cuda
from ..core import Array, Variable
from ..guards.reports import warn
from .elementwise import Elementwise


def refuse(message: str) -> None:
    raise ValueError(message)


class Checked(Elementwise):
    """Lets x through, and complains of a value out of range. As a node, it works under `jit`."""

    def __init__(self, low: float, high: float, message: str, complain: Callable = warn) -> None:
        self.low, self.high, self.message, self.complain = low, high, message, complain

    def forward(self, x: Array) -> Array:
        if not cuda.is_on_gpu(x):  # looking would make us wait for the GPU
            strays = (x < self.low) | (x > self.high)
            if strays.any():
                self.complain(self.message.format(x[strays][0]))
        return x

    def backward(self, gy: Variable) -> Variable:
        return gy
