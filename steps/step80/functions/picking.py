"""Gathering in which each row has indices of its own."""

from .. import cuda
from ..core import Array, Function, Variable
from ..rows import Rows
from ..specs import Spec


def _index(indices: Array, lead: int) -> tuple[Array, ...]:
    """Put before the indices, for each of the first `lead` axes, every row's own position."""
    xp = cuda.get_array_module(indices)
    sizes = enumerate(indices.shape[:lead])
    return *(xp.arange(n).reshape(n, *[1] * (indices.ndim - 1 - i)) for i, n in sizes), indices


class GatherEach(Function):
    """With `lead` = 1, y[i] is x[i][indices[i]]. With 2, y[i, j] is x[i, j][indices[i, j]]."""

    def __init__(self, lead: int) -> None:
        self.lead = lead

    def forward(self, x: Array, indices: Array) -> Array:
        return x[_index(indices, self.lead)]

    def backward(self, gy: Variable) -> tuple[Variable, None]:
        x, indices = self.inputs
        return ScatterEach(self.lead, x.shape)(gy, indices), None

    def describe(self, x: Variable, indices: Variable) -> Spec:
        return Spec(indices.shape + x.shape[self.lead + 1 :], x.dtype)

    def batch(self, x: Rows, indices: Rows) -> Variable:
        return GatherEach(self.lead + 1)(x.full(), indices.full())


class ScatterEach(Function):
    def __init__(self, lead: int, shape: tuple) -> None:
        self.lead, self.shape = lead, shape

    def forward(self, gy: Array, indices: Array) -> Array:
        xp = cuda.get_array_module(gy)
        gx = xp.zeros(self.shape, gy.dtype)
        xp.add.at(gx, _index(indices, self.lead), gy)
        return gx

    def backward(self, ggx: Variable) -> tuple[Variable, None]:
        return GatherEach(self.lead)(ggx, self.inputs[1]), None

    def describe(self, gy: Variable, indices: Variable) -> Spec:
        return Spec(self.shape, gy.dtype)

    def batch(self, gy: Rows, indices: Rows) -> Variable:
        return ScatterEach(self.lead + 1, (gy.count, *self.shape))(gy.full(), indices.full())
