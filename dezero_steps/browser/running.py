"""Run source text so that `inspect` and tracebacks can find its lines, as they can a cell's."""

import ast
import linecache
import traceback
from itertools import count
from typing import Any

from ..errors import CourseError
from . import freeing

_numbers = count(1)


def parse(source: str) -> tuple[list[ast.stmt], str]:
    """A program's statements, and the name of the file that they seem to lie in."""
    name = f"<cell {next(_numbers)}>"
    linecache.cache[name] = (len(source), None, f"{source}\n".splitlines(keepends=True), name)
    return ast.parse(source, name).body, name


def execute(statement: ast.stmt, name: str, variables: dict[str, Any]) -> Any:
    """Run one statement, and give its value if it is an expression."""
    freeing.guard_snapshots()
    if isinstance(statement, ast.Expr):
        return eval(compile(ast.Expression(statement.value), name, "eval"), variables)
    return exec(compile(ast.Module([statement], []), name, "exec"), variables)


def answer_in(solution: str) -> Any:
    """Run a solution, and give the last thing that it defines."""
    statements, name = parse(solution)
    variables = {"__name__": "__main__"}
    for statement in statements:
        execute(statement, name, variables)
    last: Any = statements[-1]
    return variables[ast.unparse(last.targets[0]) if isinstance(last, ast.Assign) else last.name]


def describe(error: BaseException) -> str:
    """A traceback that begins in the visitor's own code."""
    if isinstance(error, CourseError):
        return str(error)
    frames = error.__traceback__
    while frames and not frames.tb_frame.f_code.co_filename.startswith("<cell"):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
