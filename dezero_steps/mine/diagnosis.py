"""Turn what a test raised into a `Failure`."""

import ast
import linecache
import re
import sys
import textwrap
import traceback
from pathlib import Path
from types import ModuleType

import pytest

from .. import catalog
from ..catalog import Step
from ..errors import CourseError, suggestion
from ..import_alias import NAME, is_within
from ..testing import Mismatch
from .code import SUPPLIED
from .failures import Failure
from .names import Names, bound, parsed
from .parts import plan_of, quoted
from .shares import files_of

Frame = tuple[str, int]  # a file and a line

MAX_TEST_LINES = 10

ALWAYS = range(1, sys.maxsize)

# Errors of Python and NumPy, as "Type: message", with the steps on which they have just one cause.
MEANINGS = {
    r"TypeError: '<' not supported between instances of '[A-Z]\w*' and '[A-Z]": (
        range(16, 17),
        "Two waiting functions have the same generation, so Python went on to compare the "
        "functions themselves. Put a running number between the generation and the function.",
    ),
    r"AttributeError: 'weakref\S*' object has no attribute": (
        ALWAYS,
        "That is a weak reference. Call it, as in `ref()`, to get the variable.",
    ),
    r"AttributeError: '(Square|Exp|Add)' object has no attribute '(input|output)'": (
        ALWAYS[10:],
        "From step 11 on, a function has `inputs` and `outputs` in place of `input` and `output`.",
    ),
    r"TypeError: 'Variable' object is not iterable": (
        range(11, 12),
        "A bare variable stands where a list was expected. In this step a function takes a list.",
    ),
    r"TypeError: \S*__call__\(\) takes 2 positional": (
        range(12, 13),
        "`__call__` still takes one argument. Gather any number of them with a star.",
    ),
    r"AttributeError: '(list|tuple)' object has no attribute '(data|grad|creator)'": (
        ALWAYS,
        "A list or tuple arrived where a variable was expected.",
    ),
    r"TypeError: \S*(forward|backward)\(\) (missing \d|takes \d)": (
        ALWAYS,
        "The method and its caller disagree about the number of arguments.",
    ),
    r"TypeError: (iteration over a 0-d|'numpy\.\w+' object is not iterable|len\(\) of unsized"
    r"|object of type 'numpy\.\w+' has no len)|IndexError: .*array is 0-dimensional": (
        ALWAYS,
        "A single number, which has no axes, was treated as a sequence.",
    ),
    r"ValueError: (Add|Sub|Mul|Div)\.backward.*gradient.*shape": (
        range(40, 41),
        "A gradient must have the shape of its input. If NumPy stretched that input on the way "
        "forward, undo the broadcasting: sum the gradient over the stretched axes.",
    ),
    r"ValueError: The truth value of an array": (
        ALWAYS,
        "An array of several elements stands where Python needs True or False.",
    ),
    r".*(partially initialized module|circular import)": (
        ALWAYS,
        "A name was asked of a module that is still being imported, and has not defined it yet. "
        "If two modules import each other, move one import to the end of its file.",
    ),
    r"ModuleNotFoundError: No module named '(core|functions|utils|config)'": (
        ALWAYS,
        "Inside a package, import its other modules with a dot: `from .core import Variable`.",
    ),
    r"NameError": (ALWAYS, "The name is misspelt, or this file neither defines nor imports it."),
    r"RecursionError": (ALWAYS, "A function calls itself too many times, or without end."),
    r"EOFError: EOF when reading a line|SystemExit": (
        ALWAYS,
        "The framework must not wait for input or end the program. Move such code to a script.",
    ),
}


def diagnose(error: BaseException, mine: Path, step: Step, idea: str = "") -> Failure:
    """Explain an error. `idea` is the docstring of the test, which is never given as the cause."""
    if isinstance(error, Mismatch):
        return Failure(
            error.got, error.right, error.given, error.cause or "", "" if error.cause else idea
        )
    if isinstance(error, CourseError):
        return Failure(str(error))
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    given, where = test_code(frames), own_line(frames, mine)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        where = own_line([(error.filename, error.lineno)], mine) or where
        cause = "Python cannot read this line. The slip may also be at the end of the one before."
        return Failure(f"{type(error).__name__}: {error.msg}", "", given, cause, where=where)

    message = traceback.format_exception_only(error)[0].strip()
    if isinstance(error, pytest.fail.Exception):
        if wanted := re.search(r"DID NOT RAISE (?:<class ')?([\w.]+)", message):
            return Failure("no error", f"an error: {wanted[1]}", given, idea=idea)
        return Failure(str(error), "", given, idea=idea)
    if isinstance(error, AssertionError) and not where:
        if wanted := re.search(r"regex: (.*)\n.*(?:message|input): (.*)", str(error), re.I):
            return Failure(
                f"the message {wanted[2]}", f"one that matches {wanted[1]}", given, idea=idea
            )
        return Failure(f"the last line above is not true. {error}".strip(), "", given, idea=idea)
    meanings = ((pattern, *meaning) for pattern, meaning in MEANINGS.items())
    known = (
        why for form, steps, why in meanings if step.number in steps and re.match(form, message)
    )
    cause = next(known, "") or _missing(error, step)
    return Failure(message, "", given, cause, "" if cause else idea, where)


def _missing(error: BaseException, step: Step) -> str:
    """Say which name is not there, if that is the trouble."""
    if isinstance(error, ImportError) and is_within(error.name or "", NAME):
        found = re.match(r"cannot import name '(\w+)'", str(error))
        module = sys.modules.get(error.name or "")
        return _not_in(module, found[1], step) if found and module else ""
    if not isinstance(error, AttributeError) or not error.name:
        return ""
    if isinstance(error.obj, ModuleType) and is_within(error.obj.__name__, NAME):
        return _not_in(error.obj, error.name, step)
    if any(is_within(kind.__module__, NAME) for kind in type(error.obj).__mro__):
        problem = f"This `{type(error.obj).__name__}` has no `{error.name}` at this point."
        return problem + _slip(error.obj, error.name)
    return ""


def _not_in(module: ModuleType, name: str, step: Step) -> str:
    verb = "define or import" if hasattr(module, "__path__") else "define"
    problem = f"`{module.__name__}` does not {verb} `{name}`"
    if first := _dropped_from(module.__name__, name, step):
        return (
            f"{problem}, which was written in step {first.number}. Later steps keep every name, "
            f"so put it back: `dezero-steps show {step.number - 1} {name}` prints the course's."
        )
    return f"{problem} yet.{_slip(module, name)}"


def _dropped_from(module: str, name: str, step: Step) -> Step | None:
    """The step that asked for a name, if the course had it in that module before this step."""
    earlier = catalog.steps()[: step.number - 1]
    if not earlier or not any(name in _defined(home) for home in _homes(earlier[-1], module, name)):
        return None
    for first in earlier:
        plan = plan_of(first)
        is_asked = name in quoted(plan.summary, *(part.task for part in plan.parts))
        if is_asked and any(name in _defined(text) for text in files_of(first).values()):
            return first
    return None


def _homes(step: Step, module: str, name: str) -> list[str]:
    """The text of the file, if any, from which one of a snapshot's modules has a name."""
    files = files_of(step)
    if not step.path.is_dir():
        return list(files.values()) if module == NAME else []
    names = Names(files)
    found = (names.resolve(file, name) for file, path in names.modules.items() if path == module)
    return [files[target[0]] for target in found if target]


def _defined(text: str) -> list[str]:
    return bound(parsed(text).body)


def _slip(owner: object, name: str) -> str:
    return suggestion(name, (other for other in dir(owner) if abs(len(other) - len(name)) == 1))


def own_line(frames: list[Frame], mine: Path) -> str:
    """The innermost line that is the learner's, with its text."""
    connector = mine / NAME / SUPPLIED / "__init__.py"  # every missing name passes through it
    for file, line in reversed(frames):
        if Path(file).is_relative_to(mine) and Path(file) != connector:
            name = Path(file).relative_to(mine.parent).as_posix()
            return f"{name}, line {line}\n{linecache.getline(file, line).strip()}".strip()
    return ""


def test_code(frames: list[Frame]) -> str:
    """The lines of a step test, up to the statement that failed."""
    ours = [frame for frame in frames if Path(frame[0]).parent == catalog.STEP_TESTS]
    if not ours:
        return ""
    file, line = ours[0]
    lines = linecache.getlines(file)
    for node in ast.parse("".join(lines)).body:
        if isinstance(node, ast.FunctionDef) and node.lineno <= line <= (node.end_lineno or 0):
            body = node.body[1:] if ast.get_docstring(node) else node.body
            if reached := [statement for statement in body if statement.lineno <= line]:
                end = reached[-1].end_lineno or line
                start = next(
                    (s.lineno for s in reached if end - s.lineno < MAX_TEST_LINES),
                    reached[-1].lineno,
                )
                return textwrap.dedent("".join(lines[start - 1 : end])).rstrip()
    return ""
