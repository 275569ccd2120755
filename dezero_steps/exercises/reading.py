"""Read an answer's source: for the dots of a stub, and for the line to show with a fault."""

import ast
import inspect
import sysconfig
import traceback
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .. import catalog

_LIBRARIES = (
    str(catalog.PACKAGE),
    str(catalog.SNAPSHOTS),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
)


def definitions(answer: Any) -> Iterator[tuple[FunctionType, ast.FunctionDef]]:
    """The answer's function, or each of its methods, with its syntax tree."""
    for member in vars(answer).values() if inspect.isclass(answer) else [answer]:
        function = member.fget if isinstance(member, property) else member
        if not isinstance(function, FunctionType):
            continue
        try:
            source = inspect.getsource(function)
            tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
        except (OSError, SyntaxError):  # typed at a bare prompt, or a lambda in mid-line
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                yield function, node
                break


def _is_dots(node: ast.AST) -> bool:
    if not isinstance(node, ast.Expr | ast.Return | ast.Assign):
        return False
    return isinstance(node.value, ast.Constant) and node.value.value is ...


def is_stub(answer: Any) -> bool:
    """Does the answer, or one of its methods, hold nothing but `...` and perhaps a docstring?"""
    for _, tree in definitions(answer):
        body = tree.body if ast.get_docstring(tree) is None else tree.body[1:]
        if body and all(map(_is_dots, body)):
            return True
    return answer is ...


def open_gap(answer: Any) -> str:
    """Name a `...` that stands for missing code: as a value, or at the end of its block.

    One that has code below it, or a `return` above it, was only left behind, and does nothing.
    """
    for function, tree in definitions(answer):
        for node in ast.walk(tree):
            if isinstance(node, ast.Return | ast.Assign) and _is_dots(node):
                return f"This line still has `...` in place of a value: {ast.unparse(node)}"
            for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
                if isinstance(block, list) and block and isinstance(block[-1], ast.Expr):
                    if _is_dots(block[-1]) and not any(isinstance(s, ast.Return) for s in block):
                        return f"`{function.__name__}` still has a `...` to replace or delete."
    return ""


def _gives_back(node: ast.AST) -> bool:
    """Does a function's own code, apart from any inner function, return or yield a value?"""
    for part in ast.iter_child_nodes(node):
        if isinstance(part, ast.Return | ast.Yield | ast.YieldFrom) and part.value is not None:
            return True
        if not isinstance(part, ast.FunctionDef) and _gives_back(part):
            return True
    return False


def lacks_return(answer: Any, solution: str) -> str:
    """Name a function that has no `return`, though its counterpart in the solution has one."""
    last = ast.parse(solution).body[-1]
    methods = {getattr(node, "name", ""): node for node in getattr(last, "body", [])}
    for _, tree in definitions(answer):
        counterpart = methods.get(tree.name) if inspect.isclass(answer) else last
        if isinstance(counterpart, ast.FunctionDef) and _gives_back(counterpart):
            if not _gives_back(tree):
                return tree.name
    return ""


def line_of(error: BaseException) -> str:
    """The last line of the learner's own code that ran before an error, if there is one."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame.line for frame in frames if not frame.filename.startswith(_LIBRARIES)]
    return next((line for line in reversed(theirs) if line), "")


def refused_call(error: BaseException, answer: Any) -> str:
    """The `def` line of the function whose parameters did not fit, if that is the error."""
    if isinstance(error, TypeError):
        for function, tree in definitions(answer):
            for node in ast.walk(tree):
                if isinstance(node, ast.FunctionDef):
                    inner = "" if node is tree else f".<locals>.{node.name}"
                    if str(error).startswith(f"{function.__qualname__}{inner}() "):
                        return f"def {node.name}({ast.unparse(node.args)}):"
    return ""


def packages_used(answer: Any) -> dict[str, str]:
    """Map each package that the answer draws on, such as `dezero_steps.step02`, to a line of it."""
    lines = {}
    for function, tree in definitions(answer):
        for statement in ast.walk(tree):  # an inner statement comes later, and takes the place
            if isinstance(statement, ast.stmt):
                names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                for used in map(function.__globals__.get, sorted(names)):
                    for origin in getattr(used, "__mro__", [used]):
                        lines[home_of(origin)] = ast.unparse(statement).splitlines()[0]
    return lines


def home_of(thing: Any) -> str:
    """The first two parts of the name of a module, or of the module that defines something."""
    name = thing.__name__ if inspect.ismodule(thing) else getattr(thing, "__module__", "")
    return ".".join(str(name).split(".")[:2])
