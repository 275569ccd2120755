"""Define a function, check its gradient, and use its second derivative in Newton's method.

dezero-steps run examples/book_api/custom_function.py --step 60
"""

import dezero.functions as F
import numpy as np
from dezero import Function, Variable, cuda
from dezero.utils import gradient_check


class SmoothHypot(Function):
    """The length of the vector (x0, x1, floor), which has no corner at 0."""

    def __init__(self, floor: float) -> None:
        self.floor = floor

    def forward(self, x0: np.ndarray, x1: np.ndarray) -> np.ndarray:
        xp = cuda.get_array_module(x0)
        return xp.sqrt(x0**2 + x1**2 + self.floor**2)

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        x0, x1 = self.inputs
        y = self.outputs[0]()
        return F.sum_to(gy * x0 / y, x0.shape), F.sum_to(gy * x1 / y, x1.shape)


def smooth_hypot(x0: Variable, x1: Variable, floor: float = 1.0) -> Variable:
    return SmoothHypot(floor)(x0, x1)


def main() -> None:
    a, b = Variable(np.array(2.0)), Variable(np.array(3.0))
    y = smooth_hypot(a, b, floor=6.0)
    y.backward()
    print(f"value: {y.data:.6f}")
    print(f"slope in x0: {a.grad.data:.6f}")

    points = np.random.default_rng(0).normal(size=(2, 3))
    print("gradient check:", gradient_check(smooth_hypot, points, np.ones(3), floor=0.5))

    # A beam goes from 1 above x = 0 to 2 above x = 3, off a mirror on the floor. Where does it hit?
    x, zero = Variable(np.array(0.5)), Variable(np.array(0.0))
    for _ in range(6):
        length = smooth_hypot(x, zero, floor=1.0) + smooth_hypot(3 - x, zero, floor=2.0)
        x.cleargrad()
        length.backward(create_graph=True)
        slope = x.grad
        x.cleargrad()
        slope.backward()
        x.data -= slope.data / x.grad.data
    print(f"shortest path at: {x.data:.6f}")


if __name__ == "__main__":
    main()
