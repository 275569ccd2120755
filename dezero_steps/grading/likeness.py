"""Compare code, whatever its comments, docstrings, annotations, layout and local names."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

Prints = dict[str, frozenset[str]]  # a digest of each function, with its lines

TELLING = 6  # fewer lines than this are often the same by chance


@dataclass
class Likeness:
    """What is kept of a submission's code, to compare it with others."""

    code: dict[str, int] = field(default_factory=dict)  # see `work`
    answers: dict[str, dict[str, int]] = field(default_factory=dict)  # by exercise


def prints(texts: Iterable[str]) -> Prints:
    """Text that is not Python counts as one function, of its lines."""
    found = {}
    for text in texts:
        try:
            for node in _units(ast.parse(text).body):
                bare = ast.unparse(_Bare(node).visit(node))
                lines = (re.sub(r"\b_\d+", "_", line.strip()) for line in bare.splitlines())
                found[_digest(bare)] = frozenset(x for x in lines if x and x[:4] != "def ")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            found[_digest("".join(text.split()))] = frozenset(text.splitlines())
    return found


def work(own: Prints, given: Prints) -> dict[str, int]:
    """The functions that differ from what was given, each with its number of new lines."""
    old = frozenset().union(*given.values())
    return {digest: len(own[digest] - old) for digest in own.keys() - given.keys()}


def are_same(a: dict[str, int], b: dict[str, int]) -> bool:
    """Is the work the same, or is a telling amount the same, with only more added on one side?"""
    less, more = sorted((a, b), key=len)
    is_telling = len(less) == len(more) or sum(less.values()) >= TELLING
    return bool(less) and is_telling and less.keys() <= more.keys()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _units(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Functions, methods and assignments."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _units(node.body)
        elif isinstance(node, ast.FunctionDef | ast.Assign):
            yield node


class _Bare(ast.NodeTransformer):
    """Drops what does not run, and numbers the local names in the order that they appear."""

    def __init__(self, unit: ast.stmt) -> None:
        self.numbers: dict[str, str] = {}
        self.locals = set()
        for node in ast.walk(unit) if isinstance(unit, ast.FunctionDef) else []:
            match node:
                case ast.Name(name, ast.Store()) | ast.arg(name):
                    self.locals.add(name)
                case ast.FunctionDef(name=name) if node is not unit:
                    self.locals.add(name)

    def _renamed(self, name: str) -> str:
        if name not in self.locals:
            return name
        return self.numbers.setdefault(name, f"_{len(self.numbers)}")

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(self._renamed(node.id), node.ctx)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(self._renamed(node.arg))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.name, node.returns = self._renamed(node.name), None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        if node.value is None:
            return None
        return self.visit(ast.copy_location(ast.Assign([node.target], node.value), node))

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)
