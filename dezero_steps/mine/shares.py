"""Share out the code that a step changes: among its parts, and to what is supplied."""

import ast
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from .. import catalog
from ..catalog import Step
from ..reading import changes, source
from ..reading.changes import Pair
from ..reading.source import Block, Files
from .parts import Part, plan_of, tests_of

MINUTES_A_PART = 5
MINUTES_A_LINE = 1
RETIRED = "retired.py"  # only keeps old names alive, so it is not built, supplied or taught

Key = tuple[str, str]  # a file, and the name of a definition in it


@cache
def files_of(step: Step | None) -> Files:
    return changes.version(step)


@cache
def _cut(file: str, text: str) -> list[Block]:
    """Most files are the same from step to step, and are parsed once."""
    return source.blocks({file: text})


def blocks_in(step: Step | None, file: str) -> list[Block]:
    return _cut(file, files_of(step)[file]) if file in files_of(step) else []


@cache
def pairs_of(step: Step) -> list[Pair]:
    """The definitions of each file that the step touches, before and after."""
    before = changes.previous(step)
    old, new = files_of(before), files_of(step)
    touched = sorted(file for file in {*old, *new} - {RETIRED} if old.get(file) != new.get(file))
    sides = ([block for file in touched for block in blocks_in(s, file)] for s in (before, step))
    return changes.pair(*sides)


def changed(step: Step) -> list[Pair]:
    """The blocks that the snapshot adds, alters or moves."""
    pairs = pairs_of(step)
    return [p for p in pairs if p.new and (p.moved or not p.old or p.old.texts != p.new.texts)]


def named(step: Step, symbol: str) -> list[Block]:
    """The blocks of a symbol or a file, among the files that the step touches."""
    return source.matching([pair.new for pair in pairs_of(step) if pair.new], symbol)


def claims(step: Step) -> dict[Block, list[Part]]:
    """Who covers each block. A method's name comes before its class's, and that before a file."""
    ranked: dict[Block, dict[tuple[bool, int], list[Part]]] = {}
    for part in plan_of(step).sections:
        for symbol in part.covers.split():
            found = named(step, symbol)
            is_file = symbol.endswith(".py")
            for block in found:
                rank = (is_file, 0 if is_file else len(found))
                ranked.setdefault(block, {}).setdefault(rank, []).append(part)
    return {block: list(dict.fromkeys(ranks[min(ranks)])) for block, ranks in ranked.items()}


@cache
def supplied_keys(step: Step) -> frozenset[Key]:
    """The definitions that this step or an earlier one supplies. Once supplied, always supplied."""
    keys: set[Key] = set()
    for earlier in catalog.steps()[catalog.FIRST_PACKAGE : step.number]:
        if keys and _may_move(earlier, keys):
            moves = (p for p in pairs_of(earlier) if p.moved and p.old)
            keys |= {key(p.block) for p in moves if p.old and is_among(p.old, keys)}
        if tests_of(earlier).is_file() and (supply := plan_of(earlier).supply):
            given = (block for block, parts in claims(earlier).items() if supply in parts)
            keys |= {key(block) for block in given if block.is_named}
    return frozenset(keys)


def _may_move(step: Step, keys: set[Key]) -> bool:
    old, new = files_of(changes.previous(step)), files_of(step)
    return any(old.get(file) != new.get(file) for file, _ in keys)


def key(block: Block) -> Key:
    return block.file, block.name


def is_among(block: Block, keys: Iterable[Key]) -> bool:
    """Is this one of the definitions, or a member of one?"""
    return key(block) in keys or (block.file, block.name.partition(".")[0]) in keys


@dataclass
class Shares:
    """A step's changed definitions, by who writes them."""

    parts: dict[Part, list[Pair]]
    supplied: list[Pair]
    unclaimed: list[Pair]

    def taken(self, part: Part) -> list[tuple[Pair, int]]:
        """The other parts' definitions that this one adds to, each with the lines that it adds."""
        others = (
            pair for other, pairs in self.parts.items() if other is not part for pair in pairs
        )
        return [(p, part.takes[p.block.name]) for p in others if p.block.name in part.takes]

    def lines(self, part: Part) -> list[tuple[Pair, int]]:
        """Each definition that a part writes in, with the number of lines that are this part's."""
        own = [
            (pair, size(pair) - sum(other.takes.get(pair.block.name, 0) for other in self.parts))
            for pair in self.parts[part]
        ]
        return own + self.taken(part)

    def size(self, part: Part) -> int:
        return sum(count for _, count in self.lines(part))


@cache
def shares_of(step: Step) -> Shares:
    plan, claimed, keys = plan_of(step), claims(step), supplied_keys(step)
    shares = Shares({part: [] for part in plan.parts}, [], [])
    for pair in changed(step):
        owners = claimed.get(pair.block, [])
        if is_among(pair.block, keys):
            shares.supplied.append(pair)
        elif owners and owners[0] is not plan.supply:
            shares.parts[owners[0]].append(pair)
        elif pair.block.is_named and size(pair):
            shares.unclaimed.append(pair)
    return shares


def size(pair: Pair) -> int:
    """New lines of code: no blanks, comments, docstrings or imports. A move counts as one."""
    block = pair.block
    if block.name in ("(imports)", "(docstring)"):
        return 0
    prose = _docstring_lines(block)
    added = (row.line for row in pair.rows() if row.sign == "+")
    code = [x for x in added if x.number not in prose and x.text.strip()[:1] not in ("", "#")]
    return len(code) + (pair.moved and "." not in block.name)


def _docstring_lines(block: Block) -> set[int]:
    # Under `if`, a method parses despite its indentation. A class's first line gets a body.
    text = "\n".join(block.texts)
    for attempt in (f"\n{text}", f"if 1:\n{text}", f"\n{text}\n    pass"):
        try:
            tree = ast.parse(attempt)
        except SyntaxError:
            continue
        return {
            block.start + line - 2
            for node in ast.walk(tree)
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            for line in range(node.lineno, (node.end_lineno or 0) + 1)
        }
    return set()


def building_minutes(step: Step) -> int:
    """An estimate from the sizes of the parts that are not optional, rounded up to five."""
    shares = shares_of(step)
    sizes = [shares.size(part) for part in shares.parts if not part.optional]
    return 5 * math.ceil(sum(MINUTES_A_PART + MINUTES_A_LINE * n for n in sizes if n) / 5)
