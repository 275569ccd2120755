"""The differences between two snapshots.

Definitions are paired by name first, and only then compared line by line. So a new class is one
added block, and a definition that moves to another file is still compared with its former self.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from .. import catalog
from ..catalog import Step
from . import source
from .source import Block, Files, Line

CONTEXT = 3
NOTHING = "No changes."
ONE_FILE = "the single file"  # stands for step01.py, step02.py, ..., which are versions of one file


class Row(NamedTuple):
    """One line of a comparison: kept (" "), removed ("-") or added ("+")."""

    sign: str
    line: Line


class Hunk(NamedTuple):
    label: str
    rows: list[Row]


@dataclass(frozen=True)
class Pair:
    """A definition before and after. One side is missing if it was added or removed."""

    old: Block | None
    new: Block | None
    moved: bool = False

    @property
    def block(self) -> Block:
        block = self.new or self.old
        assert block
        return block

    def compare(self) -> Iterator[tuple[bool, list[Line], list[Line]]]:
        """Yield runs of lines: whether they are the same, the old ones and the new ones."""
        old, new = (block.lines if block else [] for block in (self.old, self.new))
        matcher = SequenceMatcher(None, [x.text for x in old], [x.text for x in new], False)
        for tag, i, j, k, m in matcher.get_opcodes():
            yield tag == "equal", old[i:j], new[k:m]

    def rows(self) -> list[Row]:
        rows = []
        for same, old, new in self.compare():
            rows += [] if same else [Row("-", line) for line in old]
            rows += [Row(" " if same else "+", line) for line in new]
        return rows


def version(step: Step | None) -> Files:
    """A step's files, named so that they line up with any other step's."""
    if step is None:
        return {}
    files = source.files(step)
    return files if step.path.is_dir() else {ONE_FILE: files[step.path.name]}


def previous(step: Step) -> Step | None:
    return catalog.get_step(step.number - 1) if step.number > 1 else None


def pair_in_place(old: list[Block], new: list[Block]) -> list[Pair]:
    """Pair the definitions that kept their file and their order."""
    pairs: list[Pair] = []
    for file in sorted({block.file for block in old + new}, key=lambda f: (f != ONE_FILE, f)):
        before, after = ([block for block in side if block.file == file] for side in (old, new))
        matcher = SequenceMatcher(None, [b.name for b in before], [b.name for b in after], False)
        for tag, i, j, k, m in matcher.get_opcodes():
            if tag == "equal":
                pairs += map(Pair, before[i:j], after[k:m])
            else:
                pairs += [Pair(block, None) for block in before[i:j]]
                pairs += [Pair(None, block) for block in after[k:m]]
    return pairs


def pair(old: list[Block], new: list[Block]) -> list[Pair]:
    """Pair definitions, following those that moved. Of two namesakes, the more alike is taken."""
    pairs = pair_in_place(old, new)
    arrivals = [p.block for p in pairs if not p.old and p.block.is_named]
    origins: dict[Block, Block] = {}
    for gone in (p.block for p in pairs if not p.new):
        if namesakes := [b for b in arrivals if b.name == gone.name and b not in origins]:
            origins[max(namesakes, key=lambda b: len(set(b.texts) & set(gone.texts)))] = gone
    return [
        Pair(origins[p.block], p.block, moved=True) if p.block in origins else p
        for p in pairs
        if p.block not in origins.values()
    ]


def _near_changes(rows: list[Row]) -> Iterator[range]:
    """The stretches of `rows` that hold changes, with their context."""
    changed = [i for i, row in enumerate(rows) if row.sign != " "]
    near = {j for i in changed for j in range(i - CONTEXT, i + CONTEXT + 1)}
    for is_near, group in groupby(range(len(rows)), near.__contains__):
        if is_near:
            indices = list(group)
            yield range(indices[0], indices[-1] + 1)


def trimmed(rows: list[Row]) -> list[Row]:
    """Drop the blank lines at either end."""
    filled = [i for i, row in enumerate(rows) if row.line.text]
    return rows[filled[0] : filled[-1] + 1] if filled else []


def _outermost(blocks: list[Block]) -> list[str]:
    """The blocks' names, leaving out the members of a class that is itself among them."""
    names = dict.fromkeys(block.name for block in blocks)
    return [name for name in names if name.rpartition(".")[0] not in names]


def _label(blocks: list[Block]) -> str:
    names = _outermost(blocks)
    label = ", ".join(names) if len(names) <= 4 else f"{names[0]} ... {names[-1]}"
    return label if blocks[0].file == ONE_FILE else f"{blocks[0].file}: {label}"


class Changes:
    """What differs between two sets of files: all of it, or only what touches `symbols`."""

    def __init__(self, old: Files, new: Files, symbols: tuple[str, ...] = ()) -> None:
        self.old, self.new = source.blocks(old), source.blocks(new)
        self.pairs = pair(self.old, self.new)
        # A definition that was asked for by name is shown whole, and not just around its changes.
        self.whole: set[Pair] = set()
        if symbols:
            chosen = {symbol: self._choose(symbol) for symbol in symbols}
            self.pairs = list(dict.fromkeys(p for pairs in chosen.values() for p in pairs))
            self.whole = {p for s in symbols if not s.endswith(".py") for p in chosen[s]}

    def _choose(self, symbol: str) -> list[Pair]:
        found = source.matching(self.new, symbol) or source.matching(self.old, symbol)
        places = {(block.file, block.name) for block in found}
        return [
            p
            for p in self.pairs
            if p.new in found
            or p.old in found
            or (not p.new and (p.block.file, p.block.name.rpartition(".")[0]) in places)
            or (not p.new and p.block.file == symbol)
        ]

    def moves(self) -> list[str]:
        """One line for each file that definitions moved to."""
        moved = [p.block for p in self.pairs if p.moved]
        lines = []
        for file in dict.fromkeys(block.file for block in moved):
            names = _outermost([block for block in moved if block.file == file])
            lines.append(
                ("Moved: " if file == ONE_FILE else f"Moved to {file}: ") + ", ".join(names)
            )
        return lines

    def hunks(self) -> list[Hunk]:
        """The changes, labelled by symbol. Context never reaches into a neighbouring definition."""
        hunks = []
        runs = groupby(self.pairs, lambda p: (p.block.file, bool(p.old), bool(p.new)))
        for (_, has_old, has_new), group in runs:
            run = list(group)
            if not (has_old and has_new):
                rows = trimmed([row for p in run for row in p.rows()])
                hunks.append(Hunk(_label([p.block for p in run]), rows))
                continue
            for p in run:
                rows = trimmed(p.rows())
                parts = [rows[part.start : part.stop] for part in _near_changes(rows)]
                for part in [rows] if parts and p in self.whole else parts:
                    hunks.append(Hunk(_label([p.block]), trimmed(part) or part))
        return hunks

    def labelled(self) -> str:
        """The form kept in steps/diffs: with no line numbers, an edit elsewhere leaves it alone."""
        lines = self.moves()
        for label, rows in self.hunks():
            lines += [f"@@ {label} @@", *((row.sign + row.line.text).rstrip() for row in rows)]
        return "".join(f"{line}\n" for line in lines) or f"{NOTHING}\n"

    def unified(self, old_name: str, new_name: str) -> str:
        """A standard unified diff, for `patch` (with -p1 between packages) and other tools."""
        chosen = {block for p in self.pairs for block in (p.old, p.new)}
        lines = []
        for file, group in groupby(pair_in_place(self.old, self.new), lambda p: p.block.file):
            rows = []
            for p in group:
                rows += (p if p.block in chosen else Pair(p.old, p.old)).rows()
            parts = list(_near_changes(rows))
            if not parts:
                continue
            for mark, name, other in ("---", old_name, "+"), ("+++", new_name, "-"):
                path = name if file == ONE_FILE else f"{name}/{file}"
                lines.append(
                    f"{mark} {path if any(r.sign != other for r in rows) else '/dev/null'}"
                )
            for part in parts:
                name = next(rows[i].line.block.name for i in part if rows[i].sign != " ")
                lines.append(f"@@ -{_span(rows, part, '+')} +{_span(rows, part, '-')} @@ {name}")
                lines += [rows[i].sign + rows[i].line.text for i in part]
        return "".join(f"{line}\n" for line in lines)


def _span(rows: list[Row], part: range, other: str) -> str:
    """Where a hunk lies in one of the two files: the one without the rows marked `other`."""
    before = sum(row.sign != other for row in rows[: part.start])
    length = sum(rows[i].sign != other for i in part)
    return f"{before + bool(length)},{length}"


def between(old: Step | None, new: Step, symbols: tuple[str, ...] = ()) -> Changes:
    """Compare two steps. With no `old`, everything in `new` is an addition."""
    changes = Changes(version(old), version(new), symbols)
    for symbol in symbols:
        if not (source.matching(changes.new, symbol) or source.matching(changes.old, symbol)):
            source.find(new, symbol)  # raises, saying where the symbol can be found
    return changes


def step_diff(step: Step) -> str:
    """What steps/diffs/NN.diff should hold."""
    return between(previous(step), step).labelled()


def diff_path(step: Step) -> Path:
    return catalog.SNAPSHOTS / "diffs" / f"{step.number:02}.diff"
