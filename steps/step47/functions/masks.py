"""Choosing elements with a mask."""

from ..core import Array, Function, Operand, Variable, as_input
from ..utils import arrays
from .reductions import sum_to


class Keep(Function):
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
