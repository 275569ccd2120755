"""Running a list of nodes."""

from collections.abc import Sequence
from typing import Any

from ..config import Config
from ..core import Array, Variable
from .nodes import Node
from .opaque import Opaque


class Plan:
    """Computes the arrays of `outputs` from those of `inputs`, with a numbered slot for each.

    Any other variable that a node reads, such as a parameter, gives its `data` afresh in each run.
    """

    def __init__(
        self, steps: Sequence[Node], inputs: Sequence[Variable], outputs: Sequence[Variable]
    ) -> None:
        self.steps = steps
        last_use = {x: i for i, node in enumerate(steps) for x in (*node.outputs, *node.inputs)}
        last_use |= dict.fromkeys(outputs, len(steps))
        results = [y for node in steps for y in node.outputs]
        known = {*inputs, *results}
        self.leaves = [x for x in last_use if x not in known]
        self.blanks = [None] * len(results)
        slot = {x: i for i, x in enumerate([*inputs, *self.leaves, *results])}
        self.outputs = [slot[y] for y in outputs]
        self.code = [
            (
                node,
                [slot[x] for x in node.inputs],
                [(slot[y], y.shape) for y in node.outputs],
                [slot[x] for x in (*node.inputs, *node.outputs) if last_use[x] == i],
            )
            for i, node in enumerate(steps)
        ]

    def __call__(self, *arrays: Array) -> list[Array]:
        slots: list[Any] = [*arrays, *[x.data for x in self.leaves], *self.blanks]
        profile = Config.level.profile
        for node, reads, writes, finished in self.code:
            xs = [slots[i] for i in reads]
            ys = node.run(*xs) if profile is None else profile.run(node.name, node.run, xs)
            for (i, shape), y in zip(writes, ys, strict=True):
                if y.shape != shape:
                    _check_open(node, y.shape, shape)
                slots[i] = y
            del xs, ys, y  # so that the slots alone keep arrays alive
            for i in finished:
                slots[i] = None
            if isinstance(node.run, Opaque):  # it may have given a parameter a new array
                slots[len(arrays) : len(arrays) + len(self.leaves)] = [x.data for x in self.leaves]
        return [slots[i] for i in self.outputs]

    def __repr__(self) -> str:
        return "\n".join(node.name for node in self.steps)

    @property
    def source(self) -> str:
        """The generated code, each kernel once."""
        kernels = [node.run for node in self.steps if hasattr(node.run, "source")]
        return "\n".join(dict.fromkeys(kernel.source for kernel in kernels))


def _check_open(node: Node, got: tuple[int, ...], expected: tuple[int | None, ...]) -> None:
    """A result may differ from its description only in the sizes that were left open."""
    if len(got) != len(expected) or any(size not in (None, n) for size, n in zip(expected, got)):
        raise ValueError(
            f"{node.name} gave shape {got}, but the graph was built for {expected}: "
            "shapes must not depend on values"
        )
