"""What a cell needs from those above it. `grade` picks an answer's statements in the same way."""

import ast
import re
import warnings
from collections.abc import Sequence
from functools import lru_cache

from ..grading import slicing


def exercise_in(source: str) -> str | None:
    """The name of the exercise that a cell checks."""
    found = re.search(r"""^check\(\s*["'](\d+\.\w+)["']""", source, re.MULTILINE)
    return found[1] if found else None


@lru_cache(maxsize=256)
def statements(source: str) -> list[slicing.Statement]:
    """A cell's statements, or none if it cannot be parsed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(slicing.statements(source, ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return []


def needed_by(index: int, sources: Sequence[str]) -> dict[int, str]:
    """Of each earlier cell, the statements that bind what this one uses, directly or in turn."""
    cells = list(map(statements, sources[: index + 1]))
    program = [statement for cell in cells for statement in cell]
    start, needed = len(program) - len(cells[index]), set()
    for place, statement in enumerate(cells[index], start):
        needed.update(slicing.needed(program, place, statement.uses))
    parts = ("\n".join(s.text for s in cell if s in needed) for cell in cells[:index])
    return {i: part for i, part in enumerate(parts) if part}
