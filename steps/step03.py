"""A deep learning framework, built from NumPy."""

import numpy as np

Array = np.ndarray


class Variable:
    """A box for an array."""

    def __init__(self, data: Array) -> None:
        self.data = data


class Function:
    """A computation on variables. A subclass supplies `forward`, which works on bare arrays."""

    def __call__(self, input: Variable) -> Variable:
        x = input.data
        y = self.forward(x)
        output = Variable(y)

        return output

    def forward(self, x: Array) -> Array:
        """Compute the output from the input."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward")


class Square(Function):
    def forward(self, x: Array) -> Array:
        return x**2


class Exp(Function):
    def forward(self, x: Array) -> Array:
        return np.exp(x)
