"""Run a lesson's cells, each after those that it needs."""

import ast
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import ModuleType
from typing import Any

from ..exercises.checker import judge
from ..exercises.registry import find
from . import freeing, limits, page, running
from .names import exercise_in, needed_by, statements


def check(name: str, answer: Any) -> None:
    """The course's `check`, with its verdict as an event. It blames no answer for the browser."""
    item = find(name)
    freeing.guard_snapshots()
    verdict = judge(item, answer)
    if verdict.outcome == "not right yet" and (why := limits.obstacle(item.name)):
        page.send({"type": "unavailable", "text": why})
        return
    text = item.reason if verdict.outcome == "correct" else verdict.explanation
    page.send({"type": "verdict", "name": item.name, "outcome": verdict.outcome, "text": text})


class Kernel:
    """One page's variables, and which of its cells have run."""

    def __init__(self) -> None:
        self.main = ModuleType("__main__")
        vars(self.main)["display"] = page.display
        self.ran: set[int] = set()
        self.in_order = 0  # so many cells have run from the top
        self.missing: dict[str, str] = {}  # a name that could not be bound, and what was lacking

    def run_cell(self, index: int, sources: Sequence[str]) -> None:
        """An exercise waits only for the names that it reads, and not for a network to train.

        Any other cell may depend on whatever happened above it, so all of that runs first.
        """
        parts = {i: part for i, part in needed_by(index, sources).items() if i not in self.ran}
        whole = {index}
        if not exercise_in(sources[index]):
            whole |= {i for i in range(self.in_order, index) if not exercise_in(sources[i])}
            self.in_order = max(self.in_order, index + 1)
        self.ran |= whole
        for i in sorted(whole | parts.keys()):
            page.begin(cell=i, whole=i in whole)
            self.run(sources[i] if i in whole else parts[i])

    def run(self, source: str) -> None:
        """Run a program, and show the value of its last line."""
        with self.reporting(source):
            nodes, name = running.parse(source)
            for statement in nodes:
                try:
                    value = running.execute(statement, name, vars(self.main))
                except ImportError as error:
                    # One import must not hold up the whole lesson: only its users are stopped.
                    is_import = isinstance(statement, ast.Import | ast.ImportFrom)
                    if not (is_import and self._excuse(error, ast.unparse(statement))):
                        raise
                    text = f"An import was left out. {limits.excuse(limits.lacking(error))}"
                    page.send({"type": "note", "text": text})
                    continue
                if value is not None and statement is nodes[-1]:
                    page.display(value)
                del value  # some lessons measure what is still in memory

    @contextmanager
    def reporting(self, source: str = "") -> Iterator[None]:
        """Send what is printed, and any error, to the page."""
        before, sys.modules["__main__"] = sys.modules["__main__"], self.main
        stream: Any = page.Stream()
        try:
            with redirect_stdout(stream), redirect_stderr(stream):
                yield
        except BaseException as error:  # `exit()` too must leave the kernel running
            if what := self._excuse(error, source):
                page.send({"type": "unavailable", "text": limits.excuse(what)})
            else:
                page.send({"type": "error", "text": running.describe(error)})
        finally:
            sys.modules["__main__"] = before

    def _excuse(self, error: BaseException, source: str) -> str:
        """Say what the browser lacks, and remember that for the names that `source` should bind."""
        what = limits.lacking(error)
        if isinstance(error, NameError):
            what = self.missing.get(error.name or "", "")
        if what:
            self.missing |= {name: what for each in statements(source) for name in each.binds}
        return what
