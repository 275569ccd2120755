"""The calls that were timed, and their totals."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..core import Function
from ..utils.tables import table

OUTSIDE = "(no layer)"


class Call(NamedTuple):
    """One run of a forward or a backward. `bytes` is the size of the new arrays that it gave."""

    function: str
    layer: str
    is_backward: bool
    seconds: float
    bytes: int


@dataclass
class Cost:
    """The sum of some calls: seconds and bytes, forward and backward."""

    calls: int = 0
    forward: float = 0.0
    backward: float = 0.0
    forward_bytes: int = 0
    backward_bytes: int = 0

    @property
    def seconds(self) -> float:
        """The time in both directions."""
        return self.forward + self.backward

    def add(self, call: Call) -> None:
        """Count one more call."""
        if call.is_backward:
            self.backward += call.seconds
            self.backward_bytes += call.bytes
        else:
            self.calls += 1
            self.forward += call.seconds
            self.forward_bytes += call.bytes


@dataclass
class Profile:
    """What `profile` measured. Print it, or its `table("layer")`."""

    calls: list[Call] = field(default_factory=list, repr=False)
    seconds: float = 0.0  # the whole block's, with the Python between the calls
    nodes: WeakKeyDictionary[Function, Cost] = field(default_factory=WeakKeyDictionary, repr=False)

    def totals(self, by: str = "function") -> dict[str, Cost]:
        """Add up the calls of each "function" or each "layer". The slowest comes first."""
        if by not in ("function", "layer"):
            raise ValueError(f'by must be "function" or "layer", not {by!r}')
        costs: dict[str, Cost] = defaultdict(Cost)
        for call in self.calls:
            costs[getattr(call, by)].add(call)
        return dict(sorted(costs.items(), key=lambda pair: -pair[1].seconds))

    def table(self, by: str = "function", rows: int | None = 12) -> str:
        """The totals as text: the slowest `rows` of them, or all for None."""
        costs = list(self.totals(by).items())
        shown = costs[:rows]
        if others := [cost for _, cost in costs[len(shown) :]]:
            columns = zip(*[vars(cost).values() for cost in others])
            shown.append((f"({len(others)} more)", Cost(*map(sum, columns))))
        lines = [
            [
                name if len(name) <= 40 else name[:37] + "...",
                f"{cost.calls:,}",
                *(f"{seconds * 1e3:.2f}" for seconds in (cost.forward, cost.backward)),
                self.share(cost.seconds),
                *(f"{size / 1e6:.2f}" for size in (cost.forward_bytes, cost.backward_bytes)),
            ]
            for name, cost in shown
        ]
        rest = self.seconds - sum(cost.seconds for _, cost in costs)
        lines.append(["(between calls)", "", f"{rest * 1e3:.2f}", "", self.share(rest), "", ""])
        header = [by, "calls", "forward ms", "backward ms", "share", "forward MB", "backward MB"]
        return table(header, lines)

    def share(self, seconds: float) -> str:
        return f"{seconds / self.seconds:.0%}" if self.seconds else ""

    def __str__(self) -> str:
        return self.table()
