"""Variables without values. A function that is called on one joins the graph, and does not run."""

import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from .. import functions as F
from ..config import Config
from ..core import Array, Function, Variable
from .rehearsal import rehearse
from .unknown import TRIAL_BATCHES, Unknown, describe


class Lazy(Variable):
    """A node whose value will be computed by `eval`."""

    def __init__(self, unknown: Unknown, name: str | None = None) -> None:
        super().__init__(None, name)
        self.data: Any = unknown

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        inputs = [x.original if isinstance(x, Veiled) else x for x in inputs]
        outputs = link(f, inputs, rehearse(f, inputs))
        for y in outputs:  # under no_grad we still need the graph, to run it
            y.needs_grad = Config.enable_backprop
        return outputs[0] if len(outputs) == 1 else outputs

    def intercept_grad(
        self, ys: Sequence[Variable], xs: Sequence[Variable], gys: Any
    ) -> list[Variable]:
        """Answer a call of `grad` with more graph."""
        from .derivatives import grad_graph  # which needs this module

        return grad_graph(ys, xs, gys)

    def eval(self, feed: Mapping[Variable, Any] | None = None) -> Array:
        """Compute this node, given a value for each placeholder that it depends on."""
        from .evaluation import evaluate  # which needs this module

        return evaluate([self], feed)[0]

    def __iter__(self) -> Iterator[Variable]:
        return (self[i] for i in range(len(self)))  # len refuses an open size

    def backward(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("a lazy graph has no values to go back through: use grad([y], [x])")


class Placeholder(Lazy):
    """An input of a lazy graph."""


class Veiled(Lazy):
    """Makes a variable that has a value look lazy, so that what we do with it is put off too."""

    def __init__(self, original: Variable) -> None:
        super().__init__(describe(original))
        self.original = original
        self.needs_grad = original.needs_grad


def veil(x: Variable) -> Lazy:
    return x if isinstance(x, Lazy) else Veiled(x)


def as_node(x: Variable) -> Lazy:
    """Return a node of a lazy graph that has the value of x, and so can be evaluated."""
    x = veil(x)
    return F.copy(x) if isinstance(x, Veiled) else x  # type: ignore[return-value]


def link(f: Function, inputs: Sequence[Variable], unknowns: Sequence[Unknown]) -> list[Lazy]:
    """Put f into the graph, as `Function.__call__` would after running it."""
    outputs = [Lazy(unknown) for unknown in unknowns]
    f.generation = max(x.generation for x in inputs)
    for y in outputs:
        y.set_creator(f)
    f.inputs = inputs
    f.outputs = [weakref.ref(y) for y in outputs]
    f.output_types = [(y.shape, y.dtype) for y in outputs]
    f.results = outputs  # type: ignore[attr-defined]  # keeps even an unused output alive
    return outputs


def placeholder(
    shape: Sequence[int | None] = (),
    dtype: DTypeLike = np.float64,
    name: str | None = None,
) -> Placeholder:
    """Make an input whose value is given later. None in the shape stands for the batch size."""
    if not isinstance(shape, (tuple, list)) or not all(
        size is None or (isinstance(size, (int, np.integer)) and size >= 0) for size in shape
    ):
        raise ValueError(
            f"shape must be a tuple of sizes or None, such as (None, 3), not {shape!r}"
        )
    trials = tuple(tuple(n if size is None else size for size in shape) for n in TRIAL_BATCHES)
    return Placeholder(Unknown(trials, np.dtype(dtype)), name)
