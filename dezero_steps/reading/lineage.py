"""`history`: every step at which a definition changed, and the step that first wrote each line."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import Any

from .. import catalog, web
from ..catalog import Step
from ..errors import CourseError, suggestion
from . import changes, listings, source
from .changes import ONE_FILE, Hunk, Pair
from .source import Block, Line

UNRUN = "Run this cell to step through the changes with buttons. Until then, click a step."


@dataclass
class Change:
    """What one step did to a symbol. Each definition that it touched is shown whole."""

    step: Step
    hunks: list[Hunk]
    note: str
    origins: dict[Line, int]  # the number of the step that wrote each line

    @property
    def heading(self) -> str:
        return f"Step {self.step.number} · {self.step.title}"

    @property
    def summary(self) -> str:
        signs = [row.sign for hunk in self.hunks for row in hunk.rows]
        counts = [f"{sign}{signs.count(sign)}" for sign in "+-" if sign in signs]
        return ", ".join(filter(None, [" ".join(counts), self.note]))

    def touches(self, text: str) -> bool:
        return any(r.sign != " " and text in r.line.text for h in self.hunks for r in h.rows)


class History:
    """A symbol's changes, oldest first. It displays itself in a notebook, and prints as text."""

    def __init__(self, symbol: str, line: str | None = None) -> None:
        self.symbol = symbol
        self.changes = list(_changes(symbol))
        if not self.changes:
            raise _unknown(symbol)
        if line is not None:
            self.changes = [change for change in self.changes if change.touches(line.strip())]
            if not self.changes:
                raise CourseError(f"No line of {symbol} has ever held {line.strip()!r}.")
        numbers = ", ".join(str(change.step.number) for change in self.changes)
        what = symbol if line is None else f"{line.strip()!r} in {symbol}"
        self.title = f"History of {what}: step{'s' * (len(self.changes) > 1)} {numbers}"

    def plain(self) -> str:
        lines = [self.title]
        for change in self.changes:
            lines += ["", f"@@ {change.heading} ({change.summary}) @@"]
            for i, hunk in enumerate(change.hunks):
                lines += [""] * bool(i) + [(r.sign + r.line.text).rstrip() for r in hunk.rows]
        return "".join(f"{line}\n" for line in lines)

    def ansi(self) -> str:
        """The text, coloured for a terminal."""
        return listings.coloured(self.plain().rstrip("\n"))

    def html(self, lessons: str | None = None) -> str:
        """`lessons` is the address of a folder that has each lesson as a web page, to link to."""
        still = [f"<b>{escape(self.title)}</b>", web.notice(UNRUN)]
        steps = []
        for change in self.changes:
            code = "".join(listings.code_html(hunk.rows, signs=True) for hunk in change.hunks)
            summary = escape(f"{change.heading} ({change.summary})")
            still.append(f"<details><summary>{summary}</summary>{code}</details>")
            link = lessons and f"{lessons}/{change.step.notebook.stem}.html"
            steps.append(
                {"number": change.step.number, "title": change.step.title, "link": link}
                | {"summary": change.summary, "hunks": [_rows(change, h) for h in change.hunks]}
            )
        return web.widget("lineage", {"symbol": self.symbol, "steps": steps}, "".join(still))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a web page that needs no other file and no network."""
        web.save_page(path, f"History of {self.symbol}", self.html)

    def __repr__(self) -> str:
        return self.plain().rstrip("\n")

    def _repr_html_(self) -> str:
        return self.html()


def history(symbol: str, line: str | None = None) -> History:
    """Show every step that changed a class, function or method: `history("Variable.backward")`.

    With `line`, show only the steps that added or removed a line with that text in it.
    """
    if not isinstance(symbol, str) or not symbol.strip():
        raise CourseError(f'Name a symbol in quotes, as in "Variable.backward", not {symbol!r}.')
    if not isinstance(line, str | None):
        raise CourseError(f'line must be some code in quotes, as in "heappush", not {line!r}.')
    return History(symbol.strip(), line)


def _versions(symbol: str) -> list[list[Block]]:
    """The symbol's blocks at each step. A file is parsed only if it is new, and has the name."""
    word = symbol.removesuffix(".py").replace("/", ".").rpartition(".")[2]
    among: list[list[Block]] = []
    for step in catalog.steps():
        files = [item for item in changes.version(step).items() if word in "".join(item)]
        among.append([block for item in files for block in _parsed(*item)])
    found = [source.matching(blocks, symbol) for blocks in among]
    # "functions.Add" was just "Add" while there was one file.
    split = catalog.FIRST_PACKAGE - 1
    if found[split : split + 1] and found[split] and not symbol.endswith(".py"):
        found[:split] = [source.matching(blocks, found[split][0].name) for blocks in among[:split]]
    return found


@lru_cache(maxsize=512)
def _parsed(file: str, text: str) -> list[Block]:
    return source.blocks({file: text})


def _changes(symbol: str) -> Iterator[Change]:
    old: list[Block] = []
    origins: dict[Line, int] = {}
    written: dict[str, dict[str, int]] = {}  # by definition, each text that it ever had
    for step, new in zip(catalog.steps(), _versions(symbol)):
        pairs, hunks = changes.pair(old, new), []
        for pair in pairs:
            _trace(pair, step.number, origins, written.setdefault(pair.block.name, {}))
            rows = changes.trimmed(pair.rows())
            if any(row.sign != " " for row in rows):
                hunks.append(Hunk(pair.block.name, rows))
        moves = [p.block.file for p in pairs if p.old and p.new and p.old.file != p.new.file]
        note = f"moved to {moves[0]}" if moves and moves[0] != ONE_FILE else ""
        note = "new" if new and not old else "removed" if old and not new else note
        if note and not hunks:
            hunks = [Hunk(p.block.name, changes.trimmed(p.rows())) for p in pairs[:1]]
        if hunks:
            yield Change(step, hunks, note, origins)
        old = new


def _trace(pair: Pair, step: int, origins: dict[Line, int], written: dict[str, int]) -> None:
    """Give each new line its origin. One that is only indented, moved or restored keeps its own."""
    runs = list(pair.compare())
    kept = {line.text.strip() for same, _, after in runs if same for line in after} | {""}
    for same, before, after in runs:
        for i, line in enumerate(after):
            if same:
                origins[line] = origins[before[i]]
            else:
                text = line.text.strip()
                origins[line] = step if text in kept else written.setdefault(text, step)


def _rows(change: Change, hunk: Hunk) -> list[list[Any]]:
    """Give each line's sign, origin and tokens. A block is lexed whole, docstring and all."""
    lexed = {block: web.tokens([*block.texts]) for block in {row.line.block for row in hunk.rows}}
    return [
        [sign, change.origins[line], lexed[line.block][line.number - line.block.start]]
        for sign, line in hunk.rows
    ]


def _unknown(symbol: str) -> CourseError:
    blocks = source.blocks(source.files(catalog.steps()[-1]))
    names = [block.name for block in blocks if block.is_named]
    members = [name for name in names if name.endswith(f".{symbol}")]
    if members:
        member = min(members, key=lambda name: not name.startswith("Variable."))
        return CourseError(f"No step has {symbol!r}. Name its class too, as in {member!r}.")
    return CourseError(f"No step has {symbol!r}.{suggestion(symbol, names)}")
