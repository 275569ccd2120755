"""The record of a computation that has not run."""

import itertools
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field

from ..core import Array, Function, Variable, as_tuple
from ..gradients import filled_like
from .derivatives import Backward, put_off
from .opaque import is_opaque


@dataclass(frozen=True, eq=False)
class Node:
    """One operation: `run` computes the arrays of `outputs` from those of `inputs`.

    A variable's `node` says where its value comes from, and never changes. Its `creator` says
    where its gradient goes, as it always has, so `no_grad` and `unchain` mean what they did.
    """

    name: str
    run: Callable[..., Sequence[Array]]
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    f: Function | None = None  # the function that it stands for
    number: int = field(default_factory=itertools.count().__next__)  # nodes run in this order

    def backward(self, gys: Sequence[Variable | None]) -> tuple:
        """Add the function's backward to the graph: spelled out, unless it must wait for values."""
        gys = [filled_like(y, 0) if gy is None else gy for y, gy in zip(self.outputs, gys)]
        is_open = any(None in x.shape for x in (*self.inputs, *self.outputs))
        if is_open or is_opaque(self.f) or isinstance(self.f, Backward):
            return put_off(self.f, self.outputs, gys)
        return as_tuple(self.f.backward(*gys))


def node_of(x: Variable) -> Node | None:
    """The node that computes x. A placeholder has none, and nor has an ordinary variable."""
    return getattr(x, "node", None)


def nodes_behind(ys: Iterable[Variable], given: Container[Variable] = ()) -> list[Node]:
    """List the nodes that compute `ys` from `given`, in the order in which they were made."""
    found: set[Node] = set()
    variables = list(ys)
    while variables:
        x = variables.pop()
        node = None if x in given else node_of(x)
        if node is not None and node not in found:
            found.add(node)
            variables.extend(node.inputs)
    return sorted(found, key=lambda node: node.number)
