"""Find a student's answers in their notebooks. Stored outputs are never read."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager

from .. import catalog
from ..errors import CourseError
from ..exercises.registry import Exercise
from . import slicing
from .material import PRIVATE, answer_name
from .slicing import Statement

MAX_BYTES = 50_000_000
MAX_LINES = 5_000
MAX_CODE_CHARACTERS = 250_000
SOLUTION_HINTS = 3  # a solution counts as the hint after the two that each exercise has
_CHECK = re.compile(r"""check\(\s*\\?["'](\d+)\.\w+""")  # in code, or in its JSON


@dataclass(frozen=True)
class Attempt:
    """A program that leads to an answer, or else the reason that Python cannot read it."""

    program: tuple[str, ...] = ()
    answer: str = ""  # an expression
    own: str = field(default="", compare=False)  # the part of it that the student wrote
    error: str = ""
    is_untouched: bool = False  # all of it came with the lesson


def lessons_in(path: Path) -> set[int]:
    """The steps whose exercises a notebook checks. This is quick, as it parses nothing."""
    return _lessons(_text(path))


def _lessons(text: str) -> set[int]:
    named = set(_CHECK.findall(text))
    return {step.number for step in catalog.steps() if str(step.number) in named}


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise CourseError(f"it is larger than {MAX_BYTES // 10**6} MB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise CourseError("it is not UTF-8 text") from error


def _cells(path: Path) -> list[str]:
    text = _text(path)
    try:
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        cells = [re.sub("\r\n?", "\n", "".join(cell["source"])) for cell in cells]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise CourseError("it is damaged, or is not a notebook") from error
    code = "\n".join(cells)
    if len(code) > MAX_CODE_CHARACTERS or code.count("\n") + code.count(";") >= MAX_LINES:
        raise CourseError(
            f"it has more than {MAX_LINES:,} lines of code, or {MAX_CODE_CHARACTERS:,} characters"
        )
    return cells


@cache
def _lesson(number: int) -> list[Statement]:
    """The code of a step's notebooks, as they are handed out."""
    sittings = catalog.get_step(number).sittings
    return [statement for sitting in sittings for statement in Notebook(sitting.notebook).program]


class Notebook:
    def __init__(self, path: Path) -> None:
        self.program: list[Statement] = []
        self.broken: dict[str, str] = {}  # each cell that is not Python, and why
        cells = _cells(path)
        self.lessons = _lessons("\n".join(cells))
        for cell in cells:
            source = re.sub(r"\A\s*%%(time|capture)\b.*", "", cell)  # these run their cell as it is
            try:
                source = _as_python(source)
                self.program += slicing.statements(source, ast.parse(source))
            except SyntaxError as error:
                line = f"\nIt came from this line: {error.text.strip()}" if error.text else ""
                self.broken[cell] = f"{type(error).__name__}: {error.msg}{line}"
            except (RecursionError, MemoryError, ValueError):
                self.broken[cell] = "It is nested too deeply, or is not text."

    def attempts(self, item: Exercise) -> Iterator[Attempt]:
        """Each answer that is checked, the last one first, and any that is defined after that."""
        is_private = item.name.startswith(PRIVATE)
        if self.lessons and not is_private and _number(item) not in self.lessons:
            return  # another lesson may use the answer's name for something else
        lessons = self.lessons if is_private else self.lessons | {_number(item)}
        given = {statement.text for number in lessons for statement in _lesson(number)}
        checks = list(_calls(self.program, "check", item.name))
        names = {_stub_name(item)} | {ast.unparse(c.args[1]) for _, c in checks if c.args[1:]}
        for cell, error in self.broken.items():
            if item.name in cell or any(_defines(cell, name) for name in names):
                yield Attempt(own=cell, error=f"Python cannot read this cell. {error}")
        rest = self.program[checks[-1][0] + 1 if checks else 0 :]
        for name in sorted(names):
            if any(name in s.binds and s.text not in given for s in rest):
                yield self._attempt(len(self.program), name, given)
        for i, call in reversed(checks):
            for answer in (call.args[1:] or [word.value for word in call.keywords])[:1]:
                yield self._attempt(i, ast.unparse(answer), given)

    def _attempt(self, end: int, answer: str, given: set[str]) -> Attempt:
        names = Statement(ast.Pass(), answer).uses
        program = slicing.needed(self.program, end, names)
        own = [s.text for s in program if s.text not in given or s.binds & names]
        texts = tuple(s.text for s in program)
        is_untouched = answer.isidentifier() and bool(own) and given.issuperset(texts)
        return Attempt(texts, answer, "\n\n".join(own), is_untouched=is_untouched)

    def hints(self, item: Exercise) -> int:
        """How far the calls of `hint` and `solution` that were left in the notebook go."""
        lesson = [] if item.name.startswith(PRIVATE) else _lesson(_number(item))

        def added(function: str) -> list[ast.Call]:
            calls = [call for _, call in _calls(self.program, function, item.name)]
            return calls[len(list(_calls(lesson, function, item.name))) :]

        if added("solution"):
            return SOLUTION_HINTS
        asks_for_two = any(ast.unparse(call).endswith("2)") for call in added("hint"))
        return 2 if asks_for_two else min(len(added("hint")), 2)


def _as_python(source: str) -> str:
    """IPython's own syntax, such as `%matplotlib inline`, becomes plain calls."""
    try:
        ast.parse(source)
    except SyntaxError:
        return TransformerManager().transform_cell(source)
    return source


def _defines(cell: str, name: str) -> bool:
    return bool(re.search(rf"^(def|class) +{re.escape(name)}\b", cell, re.MULTILINE))


def _calls(program: list[Statement], function: str, name: str) -> Iterator[tuple[int, ast.Call]]:
    """Each call such as `check("16.backward_order", ...)`, with the place of its statement."""
    for i, statement in enumerate(program):
        for node in ast.walk(statement.node) if name in statement.text else []:
            match node:
                case ast.Call(ast.Name(called) | ast.Attribute(_, called), [ast.Constant(of), *_]):
                    if (called, of) == (function, name):
                        yield i, node


def _number(item: Exercise) -> int:
    return int(item.name.partition(".")[0])


def _stub_name(item: Exercise) -> str:
    """What the task calls the answer."""
    if not item.name.startswith(PRIVATE):
        for _, call in _calls(_lesson(_number(item)), "check", item.name):
            return ast.unparse(call.args[1])
    return answer_name(item.solution)
