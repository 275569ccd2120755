"""What a profile says of the functions in a graph."""

from collections.abc import Iterable
from typing import Any

from ..errors import CourseError
from .capture import Graph, Node

WIDEST = "00,000 ms (100%)"  # a box leaves this much room, so that its size depends on no timing


class Timing:
    """The cost of each function that the profile knows. Shares are of their sum."""

    def __init__(self, graph: Graph, profile: Any) -> None:
        if profile is not None and not hasattr(profile, "nodes"):
            raise CourseError(
                f"profile must be the p of `with profile() as p:`, not {type(profile).__name__}."
            )
        known = {} if profile is None else profile.nodes
        functions = [node for node in graph.nodes if node.kind == "function"]
        self.costs = {f: known[f.source] for f in functions if f.source in known}
        self.total = self.seconds(functions) or 0.0
        self.missing = 0 if profile is None else len(functions) - len(self.costs)

    def seconds(self, nodes: Iterable[Node], part: str = "seconds") -> float | None:
        """Add up the "forward" times, the "backward" times or both. None if none was timed."""
        times = [getattr(self.costs[node], part) for node in nodes if node in self.costs]
        return sum(times) if times else None

    def words(self, seconds: float) -> str:
        """A time and its share."""
        ms = seconds * 1e3
        digits = 0 if ms >= 10 else 1 if ms >= 1 else 2
        return f"{ms:,.{digits}f} ms ({seconds / (self.total or 1):.0%})"

    def facts(self, nodes: list[Node]) -> list[list[str]]:
        """The rows for the panel."""
        times = {part: self.seconds(nodes, part) for part in ("forward", "backward")}
        return [[f"{part} time", self.words(t)] for part, t in times.items() if t is not None]
