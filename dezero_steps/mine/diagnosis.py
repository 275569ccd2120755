"""Turn what a test raised into a `Failure`."""

import ast
import linecache
import re
import textwrap
import traceback
from pathlib import Path
from types import ModuleType

import pytest

from .. import catalog
from ..errors import CourseError, suggestion
from ..import_alias import NAME, is_within
from ..testing import Mismatch
from .failures import Failure

Frame = tuple[str, int]  # a file and a line

MAX_TEST_LINES = 10

# Errors of Python and NumPy, as "Type: message", and what they usually mean in this course.
MEANINGS = {
    r"TypeError: '<' not supported between instances": (
        "Two waiting functions have the same generation, so Python went on to compare the "
        "functions themselves. Put a running number between the generation and the function."
    ),
    r"AttributeError: 'weakref\S*' object has no attribute": (
        "That is a weak reference. Call it, as in `ref()`, to get the variable."
    ),
    r"AttributeError: 'NoneType' object has no attribute '(grad|data|shape|dtype|inputs?)'": (
        "Something is None here. That is so of an input's creator, of a gradient that has not "
        "arrived, and of a weak reference's variable once it has been freed."
    ),
    r"TypeError: unsupported operand .*'NoneType'": (
        "A gradient is None until the first one arrives, and stays None for an unused output."
    ),
    r"AttributeError: '\w+' object has no attribute '(input|output)'": (
        "From step 11 on, a function has `inputs` and `outputs` in place of `input` and `output`."
    ),
    r"TypeError: ('Variable' object is not iterable|\S*__call__\(\) takes 2 positional)": (
        "Variables were passed one by one where a list was expected. A function takes a list in "
        "step 11, and separate arguments from step 12 on."
    ),
    r"AttributeError: '(list|tuple)' object has no attribute '(data|shape|grad|creator)'": (
        "A list or tuple arrived where one of its items was expected. Unpack it, with `[0]` or "
        "with a star."
    ),
    r"TypeError: \S*(forward|backward)\(\) (missing \d|takes \d)|TypeError: unsupported .*'list'": (
        "The method and its caller disagree about the arguments. From step 12 on, pass each array "
        "separately, with a star: `self.forward(*xs)`."
    ),
    r"TypeError: (iteration over a 0-d|'numpy\.\w+' object is not iterable|len\(\) of unsized"
    r"|object of type 'numpy\.\w+' has no len)|IndexError: .*array is 0-dimensional": (
        "A lone array was treated as a sequence of arrays. One result must be wrapped before it "
        "is looped over or indexed, and an argument that is already an array needs no `[0]`."
    ),
    r"ValueError: .*(gradient.*shape|shape.*gradient)": (
        "A gradient must have the shape of its input. If NumPy stretched that input on the way "
        "forward, undo the broadcasting: sum the gradient over the stretched axes."
    ),
    r"ValueError: The truth value of an array": (
        "An array cannot stand in an `if`. To ask whether it is there, write `is None`."
    ),
    r".*(partially initialized module|circular import)": (
        "Two modules import each other. Move one import to the end of its file, after the "
        "definitions that the other needs."
    ),
    r"ModuleNotFoundError: No module named '(core|functions|utils|config)'": (
        "Inside a package, import its other modules with a dot: `from .core import Variable`."
    ),
    r"NameError": "The name is misspelt, or this file neither defines nor imports it.",
    r"RecursionError": "A function calls itself too many times, or without end. Use a loop.",
    r"\w*MemoryError": "A loop that never ends may be filling a list.",
    r"EOFError: EOF when reading a line|SystemExit": (
        "The framework must not wait for input or end the program. Move such code to a script."
    ),
}


def diagnose(error: BaseException, mine: Path, idea: str = "") -> Failure:
    """Explain an error. `idea` is the docstring of the test that raised it."""
    if isinstance(error, Mismatch):
        return Failure(error.got, error.right, error.given, error.cause or idea)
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
            return Failure("no error", f"an error: {wanted[1]}", given, idea)
        return Failure(str(error), "", given, idea)
    if isinstance(error, AssertionError) and not where:
        if wanted := re.search(r"regex: (.*)\n.*(?:message|input): (.*)", str(error), re.I):
            return Failure(f"the message {wanted[2]}", f"one that matches {wanted[1]}", given, idea)
        return Failure(f"the last line above is not true. {error}".strip(), "", given, idea)
    known = (meaning for pattern, meaning in MEANINGS.items() if re.match(pattern, message))
    cause = next(known, "") or _missing(error)
    return Failure(message, "", given, cause, "" if cause else idea, where)


def _missing(error: BaseException) -> str:
    """Say which name has yet to be defined, if that is the trouble."""
    if not isinstance(error, AttributeError) or not error.name:
        return ""
    if isinstance(error.obj, ModuleType) and is_within(error.obj.__name__, NAME):
        verb = "define or import" if hasattr(error.obj, "__path__") else "define"
        problem = f"`{error.obj.__name__}` does not {verb} `{error.name}` yet."
    elif any(is_within(kind.__module__, NAME) for kind in type(error.obj).__mro__):
        problem = f"This `{type(error.obj).__name__}` has no `{error.name}` at this point."
    else:
        return ""
    slips = (name for name in dir(error.obj) if abs(len(name) - len(error.name)) == 1)
    return problem + suggestion(error.name, slips)


def own_line(frames: list[Frame], mine: Path) -> str:
    """The innermost line that is the learner's, with its text."""
    for file, line in reversed(frames):
        if Path(file).is_relative_to(mine):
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
