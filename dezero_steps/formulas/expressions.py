"""Read a formula and its values from text. Nothing here is passed to `eval`."""

import ast
import operator
import unicodedata
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ..errors import CourseError, suggestion

MAX_CHARACTERS = 1000  # of the expression, and of each value
MAX_OPERATIONS = 100


class Operator(NamedTuple):
    symbol: str
    method: str
    apply: Callable[..., Any]


OPERATORS: dict[type, Operator] = {
    ast.Add: Operator("+", "__add__", operator.add),
    ast.Sub: Operator("-", "__sub__", operator.sub),
    ast.Mult: Operator("*", "__mul__", operator.mul),
    ast.Div: Operator("/", "__truediv__", operator.truediv),
    ast.Pow: Operator("**", "__pow__", operator.pow),
    ast.MatMult: Operator("@", "__matmul__", operator.matmul),
    ast.USub: Operator("-", "__neg__", operator.neg),
}
# The functions that may be called, and how many arguments each takes.
FUNCTIONS = {
    **dict.fromkeys("square exp neg sin cos tanh sum mean sigmoid log relu sqrt abs".split(), 1),
    **dict.fromkeys("add mul sub div pow matmul".split(), 2),
}


def parse(text: str) -> ast.expr:
    """Parse an expression made only of names, numbers, OPERATORS and FUNCTIONS."""
    tree = _syntax_tree(text, "the expression")
    operations = sum(isinstance(n, ast.BinOp | ast.UnaryOp | ast.Call) for n in ast.walk(tree))
    if operations > MAX_OPERATIONS:
        raise CourseError(f"An expression may have {MAX_OPERATIONS} operations, not {operations}.")
    _check(tree, text.strip())
    return tree


def operands(node: ast.expr) -> list[ast.expr]:
    """What an operator or a function is applied to."""
    match node:
        case ast.BinOp(left=left, right=right):
            return [left, right]
        case ast.UnaryOp(operand=operand):
            return [operand]
        case ast.Call(args=args):
            return args
    return []


def names_in(node: ast.expr) -> list[str]:
    """The variables of an expression, in order of first use."""
    if isinstance(node, ast.Name):
        return [node.id]
    return list(dict.fromkeys(name for child in operands(node) for name in names_in(child)))


def read_values(assignments: Iterable[str], names: list[str]) -> dict[str, np.ndarray]:
    """Turn "x=2" and "w=[1, 2]" into float arrays, one for each of `names`."""
    values = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        name = unicodedata.normalize("NFKC", name.strip())  # as Python does to an identifier
        if not equals or not name.isidentifier():
            raise CourseError(
                f"Expected a value such as x=2, but got {assignment.strip()[:40]!r}. "
                "An expression with spaces needs quotes."
            )
        if name in values:
            raise CourseError(f"{name} is given two values.")
        if name not in names:
            raise CourseError(f"The expression has no {name!r}.{suggestion(name, names)}")
        values[name] = _array(name, text)
    for name in names:
        if name not in values:
            raise CourseError(f"{name} has no value: add one, as in {name}=2.")
    return values


def _syntax_tree(text: str, what: str) -> ast.expr:
    if len(text) > MAX_CHARACTERS:
        raise CourseError(f"Cannot read {what}: it has more than {MAX_CHARACTERS:,} characters.")
    if not text.strip():
        raise CourseError(f"Cannot read {what}: it is empty.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.strip(), mode="eval").body
    except SyntaxError as error:
        raise CourseError(f"Cannot read {what}: {error.msg.rstrip('.?')}.") from error
    except (RecursionError, MemoryError) as error:
        raise CourseError(f"Cannot read {what}: it is nested too deeply.") from error
    except ValueError as error:
        raise CourseError(f"Cannot read {what}: it has a character that is not text.") from error


def _check(node: ast.expr, text: str) -> None:
    match node:
        case ast.Name() | ast.UnaryOp(op=ast.UAdd()):
            pass
        case ast.Constant(value=value) if type(value) in (int, float):
            pass
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) if type(op) in OPERATORS:
            pass
        case ast.BinOp(op=ast.BitXor()):
            raise CourseError("Write a power as x**2: in Python, ^ means something else.")
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
            if name not in FUNCTIONS:
                hint = suggestion(name, FUNCTIONS) or f" It knows {', '.join(FUNCTIONS)}."
                raise CourseError(f"graph has no function {name!r}.{hint}")
            if len(args) != FUNCTIONS[name]:
                raise CourseError(f"{name} takes {FUNCTIONS[name]} argument(s), not {len(args)}.")
        case _:
            part = (ast.get_source_segment(text, node) or text)[:60]
            raise CourseError(
                f"Cannot use {part!r}: an expression has only names, numbers, + - * / ** @ "
                "and calls such as exp(x)."
            )
    for child in operands(node):
        _check(child, text)


def _array(name: str, text: str) -> np.ndarray:
    tree = _syntax_tree(text, f"the value of {name}")
    try:
        array = np.array(ast.literal_eval(tree))
        if array.size and array.dtype.kind in "iuf":
            return array.astype(np.float64)
    except (ValueError, TypeError, RecursionError):
        pass
    raise CourseError(
        f"{name} must be a number, or a list such as [1, 2] or [[1, 2], [3, 4]], not {text[:40]!r}."
    )
