"""Which global names code binds and reads, and so what a cell needs from those above it."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple


class Statement(NamedTuple):
    text: str
    binds: set[str]
    reads: set[str]


def exercise_in(source: str) -> str | None:
    """The name of the exercise that a cell checks."""
    found = re.search(r"""^check\(\s*["'](\d+\.\w+)["']""", source, re.MULTILINE)
    return found[1] if found else None


def _globals(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from (symbol for symbol in table.get_symbols() if symbol.is_global())
    for child in table.get_children():
        yield from _globals(child)


def _statement(node: ast.stmt, lines: list[str]) -> Statement:
    symbols = list(_globals(symtable.symtable(ast.unparse(node), "", "exec")))
    binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    reads = {s.get_name() for s in symbols if s.is_referenced()}
    if isinstance(node, ast.AugAssign):
        reads |= binds
    for target in node.targets if isinstance(node, ast.Assign) else []:
        while isinstance(target, ast.Attribute | ast.Subscript):  # as in `table[key] = ...`
            target = target.value
        binds.update([target.id] if isinstance(target, ast.Name) else [])
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return Statement("\n".join(lines[first - 1 : node.end_lineno]), binds, reads)


@lru_cache(maxsize=256)
def statements(source: str) -> list[Statement]:
    """A cell's statements, or none if it cannot be compiled."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return [_statement(node, source.split("\n")) for node in ast.parse(source).body]
    except (SyntaxError, ValueError, RecursionError):
        return []


def needed_by(index: int, sources: Sequence[str]) -> dict[int, str]:
    """Of each earlier cell, the statements that bind what this one reads, directly or in turn."""
    needed: dict[int, str] = {}
    wanted: set[str] = set()
    for cell in reversed(range(index + 1)):
        for text, binds, reads in reversed(statements(sources[cell])):
            if cell == index or wanted & binds:
                wanted = (wanted - binds) | reads
                needed[cell] = f"{text}\n{needed.get(cell, '')}"
    needed.pop(index, None)
    return needed
