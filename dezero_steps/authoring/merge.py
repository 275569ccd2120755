"""A three-way merge that follows definitions between files, and rejects only real overlaps.

`base` is a snapshot as it was, `fixed` is the same snapshot after a fix, and `later` is the next
step, which grew from `base`. Each edit of the fix goes to wherever its lines ended up in `later`.
Line-based merges, git's included, reject edits that merely touch, and cannot follow a move.
"""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import groupby, pairwise
from typing import NamedTuple

from ..reading import changes, source
from ..reading.changes import Pair
from ..reading.source import Block, Files, Line

MARKER = "<<<<<<< carry this fix by hand, and delete these lines"


class Edit(NamedTuple):
    """Replace the `old` lines, which come between `above` and `below`, with the `new` ones."""

    old: list[Line]
    new: list[Line]
    above: Line | None
    below: Line | None

    @property
    def block(self) -> Block:
        return (self.old + self.new)[0].block


class Place(NamedTuple):
    file: str
    start: int
    stop: int


def _edits(base: list[Block], fixed: list[Block]) -> Iterator[Edit]:
    for file, pairs in groupby(changes.pair_in_place(base, fixed), lambda p: p.block.file):
        lines = [None, *(line for b in base if b.file == file for line in b.lines), None]
        passed = 0
        for pair in pairs:
            for same, old, new in pair.compare():
                if not same:
                    yield Edit(old, new, lines[passed], lines[passed + len(old) + 1])
                passed += len(old)


def _survivors(pairs: list[Pair]) -> dict[Line, Line]:
    """Where each unchanged line went."""
    runs = (run for pair in pairs for run in pair.compare())
    return {a: b for same, old, new in runs if same for a, b in zip(old, new)}


def _after(line: Line) -> Place:
    return Place(line.block.file, line.number + 1, line.number + 1)


class Merge:
    """The merged `files`, and the symbols with `overlaps`, where the files now hold a MARKER.

    The fix's `edits` are numbered, and `only` picks one. The later step has those that are `done`.
    """

    def __init__(self, base: Files, fixed: Files, later: Files, only: int | None = None) -> None:
        old, new, self._later = map(source.blocks, (base, fixed, later))
        pairs, fixed_pairs = changes.pair(old, self._later), changes.pair(new, self._later)
        self._homes = {p.old: p.new for p in pairs if p.old and p.new}
        self._went = _survivors(pairs)
        self._dropped = {x for p in pairs for _, was, now in p.compare() if not now for x in was}
        self._arrived = _survivors(fixed_pairs)
        self._added = {p.block for p in changes.pair(old, new) if not p.old}
        self._twins = {p.old for p in fixed_pairs if p.new and p.old in self._added}

        self._added_files = fixed.keys() - base.keys() if only is None else set()
        self._removed_files = base.keys() - fixed.keys() if only is None else set()
        self._later_files = later
        self.edits = {i: edit for i, edit in enumerate(_edits(old, new)) if only in (None, i)}
        self.done = {i for i, edit in self.edits.items() if self._is_done(edit)}
        self._places = {i: self._place(e) for i, e in self.edits.items() if i not in self.done}

    @property
    def overlaps(self) -> list[str]:
        names = (self.edits[i].block.name for i, place in self._places.items() if place is None)
        return list(dict.fromkeys(names))

    @property
    def files(self) -> Files:
        return self.merged(markers=True)

    def merged(self, markers: bool) -> Files:
        """The later step with the edits. Those that overlap are marked, or else left out."""
        placed = []
        for index, place in self._places.items():
            edit = self.edits[index]
            if place:
                placed.append((place, [line.text for line in edit.new]))
            elif markers:
                rows = [*(f"-{x.text}" for x in edit.old), *(f"+{x.text}" for x in edit.new)]
                placed.append((self._near(edit), [MARKER, *rows, ">>>>>>>"]))
        # A file that the fix added or removed comes and goes even if it is empty.
        files = dict.fromkeys(self._added_files, "") | _apply(self._later_files, placed)
        return {f: text for f, text in files.items() if text or f not in self._removed_files}

    def lost_lines(self, index: int) -> list[str]:
        """The lines that an edit needs, if it finds no place because the later step lacks them."""
        edit = self.edits[index]
        if self._places.get(index) or (index in self.done and edit.new):
            return []
        needed = edit.old or [x for x in (edit.above, edit.below) if x]
        texts = [x.text for x in needed if x.block.name == edit.block.name and x.text.strip()]
        present = {x.text for x in self._home_lines(edit)}
        return [text for text in texts if text not in present]

    def is_deleted(self, index: int) -> bool:
        """Has the later step nothing to fix: none of the edit's old lines, nor any like them?"""
        edit = self.edits[index]
        needed = [x.text for x in edit.old if x.text.strip()] or self.lost_lines(index)
        own = (x for x in self._home_lines(edit) if x not in self._went.values())
        written = [x.text.strip() for x in own]
        return not any(x in self._went for x in edit.old if x.text.strip()) and not any(
            get_close_matches(text.strip(), written) for text in needed
        )

    def withdraw(self, index: int) -> None:
        """Leave an edit out of this merge."""
        self._places.pop(index, None)
        self.done.discard(index)

    def _home_lines(self, edit: Edit) -> list[Line]:
        """The edit's definition, as the later step has it."""
        lines = (x for x in [*edit.old, edit.above, edit.below] if x)
        own = next((x.block for x in lines if x.block.name == edit.block.name), None)
        return self._homes[own].lines if own in self._homes else []

    def _is_done(self, edit: Edit) -> bool:
        """Did the later step make this very edit itself?"""
        if not edit.new:
            return self._dropped.issuperset(edit.old)
        is_gone = not any(x in self._went for x in edit.old)
        return is_gone and all(x in self._arrived for x in edit.new)

    def _place(self, edit: Edit) -> Place | None:
        """The lines of the later step that the edit replaces, or None at an overlap."""
        if edit.old:
            lines = [self._went[x] for x in edit.old if x in self._went]
            if len(lines) < len(edit.old) or any(
                a.number + 1 != b.number for a, b in pairwise(lines)
            ):
                return None
            return Place(lines[0].block.file, lines[0].number, lines[-1].number + 1)
        if edit.new == edit.block.lines:
            return self._place_definition(edit)
        return self._place_insertion(edit)

    def _place_definition(self, edit: Edit) -> Place | None:
        """A new definition follows the one before it, with any members that this has gained."""
        block = edit.block
        owners = [b for b in self._added if b.file == block.file and block.belongs_to(b.name)]
        if self._twins.intersection(owners):  # the later step has its own, under the same name
            return None
        if edit.above is None:
            is_gone = block.file == changes.ONE_FILE != self._later[0].file
            return None if is_gone else Place(block.file, 0, 0)
        home = self._homes.get(edit.above.block)
        if home is None:
            return None
        # The members of a new class go where the class goes.
        depth = min(b.name.count(".") for b in [block, *owners])
        if home.is_named and home.name.count(".") >= depth:
            family = ".".join(home.name.split(".")[: depth + 1])
            home = [b for b in self._later if b.file == home.file and b.belongs_to(family)][-1]
        return _after(home.lines[-1])

    def _place_insertion(self, edit: Edit) -> Place | None:
        """New lines inside a definition go beside whichever of their neighbours is still there."""
        inside = [x if x and x.block.name == edit.block.name else None for x in edit[2:]]
        above, below = (self._went.get(x) if x else None for x in inside)
        if above and (below or not inside[1]):
            end = below.number if below else above.block.lines[-1].number + 1
            # If the later step added lines at this spot too, only a person can put them in order.
            if end != above.number + 1 and edit.block.is_named:
                return None
        if above:
            return _after(above)
        if below:
            return Place(below.block.file, below.number, below.number)
        return None

    def _near(self, edit: Edit) -> Place:
        """Where to leave an edit that could not be placed: after its definition, if possible."""
        for line in [*edit.old, edit.above, edit.below]:
            if line and line.block in self._homes:
                return _after(self._homes[line.block].lines[-1])
        return Place(self._later[0].file, 0, 0)


def _apply(files: Files, placed: list[tuple[Place, list[str]]]) -> Files:
    result = dict(files)
    # Working from the bottom up keeps the line numbers above true.
    for (file, start, stop), texts in reversed(sorted(placed, key=lambda item: item[0])):
        lines = result.get(file, "").split("\n")
        lines[start:stop] = texts
        result[file] = "\n".join(lines)
    return result
