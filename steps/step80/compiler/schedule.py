"""A plan whose memory is planned once. Each call that is under way borrows a workspace."""

from collections.abc import Sequence
from typing import Any

from ..core import Array, Variable
from ..lazy.executor import Plan
from ..lazy.nodes import Node
from ..lazy.passes import is_pure
from .workspace import Workspace


class Loan(list):
    """The values of one call. While this lives, no other call gets the workspace."""

    def __init__(self, arrays: list[Array], workspace: Workspace, idle: list[Workspace]) -> None:
        super().__init__(arrays)
        self.workspace, self.idle = workspace, idle

    def __del__(self) -> None:
        self.idle.append(self.workspace)

    def __deepcopy__(self, memo: dict | None = None) -> list[Array]:
        return [array.copy() for array in self]


class Schedule(Plan):
    """Computes `handed`, in arrays that the caller may keep, and `lent`, in a workspace's own."""

    def __init__(
        self,
        steps: Sequence[Node],
        inputs: Sequence[Variable],
        handed: Sequence[Variable],
        lent: Sequence[Variable] = (),
    ) -> None:
        super().__init__(steps, inputs, [*handed, *lent])
        self.inputs, self.handed = [*inputs, *self.leaves], list(handed)
        self.results = [*handed, *lent]
        last_use = {x: i for i, node in enumerate(steps) for x in (*node.outputs, *node.inputs)}
        self.finished: list[list[Variable]] = [[] for _ in steps]
        for x in last_use.keys() - set(self.results):
            self.finished[last_use[x]].append(x)
        # A step with effects may change a parameter, so a copy made at the start would not do.
        has_effects = any(node.f is not None and not is_pure(node.f) for node in steps)
        self.volatile = set(self.leaves if has_effects else ())
        self.idle: list[Workspace] = []

    def __call__(self, *arrays: Array, after: Any = None) -> Loan:
        """Run the steps. `after` is the `Loan` of a forward call, whose arrays need no copying."""
        given = [*arrays, *[x.data for x in self.leaves]]
        earlier = after.workspace if isinstance(after, Loan) else None
        idle = self.idle if earlier is None else earlier.followers.setdefault(self, [])
        try:
            workspace = idle.pop()  # one move, so that two threads never get the same
        except IndexError:
            workspace = Workspace(self, given, () if earlier is None else earlier.steady)
        return Loan(workspace.run(given), workspace, idle)

    def __repr__(self) -> str:
        """The steps, without the views, which mostly cost nothing."""
        return "\n".join(
            node.name for node in self.steps if not (node.f and node.f.declares("is_view"))
        )
