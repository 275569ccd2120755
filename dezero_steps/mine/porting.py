"""Rewrite the supplied definitions of a snapshot, so that they run on any learner's engine.

A snapshot's imports follow the course's layout, which a learner need not have. So inside a function
each such name becomes its public path, as in `dezero.functions.exp`, which is looked up when the
function runs. Annotations are never evaluated, and stay as they are.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache

from ..catalog import Step
from ..import_alias import NAME
from ..reading import source
from . import shares
from .names import Names, Target, bound, parsed

PACKAGE = f"{NAME}.supplied"
Routine = ast.FunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def module_for(file: str) -> str:
    """The supplied module that stands for one of the course's files."""
    return file.removesuffix(".py").replace("/", "_")


class Port:
    """All that is supplied up to one step, in that step's version."""

    def __init__(self, step: Step) -> None:
        self.keys = shares.supplied_keys(step)
        self.names = Names(shares.files_of(step))
        self.offers: list[Target] = []
        self.methods: list[Target] = []  # of classes that are the learner's own
        self.needs: dict[str, set[Target]] = {}  # by file: what it takes from the learner
        self.originals: dict[str, str] = {}
        for file in sorted({file for file, _ in self.keys}):
            if text := self._gather(step, file):
                self.originals[file] = text
        self.texts = {file: self._rewrite(file, text) for file, text in self.originals.items()}

    def _gather(self, step: Step, file: str) -> str:
        """The supplied definitions of one file. Lone methods get a class to hold them."""
        blocks = shares.blocks_in(step, file)
        is_whole = all(shares.is_among(block, self.keys) for block in blocks if block.is_named)
        pieces, holders = [], []
        for block in blocks:
            owner, _, member = block.name.partition(".")
            if shares.is_among(block, self.keys) or (is_whole and block.name == "(top level)"):
                text = "".join(f"{line}\n" for line in block.texts)
                if member and (file, owner) not in self.keys:
                    self.methods.append(shares.key(block))
                    if owner not in holders:
                        holders.append(owner)
                        head = f"class {owner}:  # these methods are added to your own {owner}"
                        text = f"\n\n{head}\n{source.text([block])}"
                pieces.append(text)
        text = "".join(pieces).lstrip("\n")
        self.offers += [(file, name) for name in bound(parsed(text).body) if name not in holders]
        return text

    def _home(self, file: str, target: Target) -> str:
        """The module to take a definition from.

        Supplied code uses its own kind, and not a learner's version, which may be older.
        """
        if target in self.offers:
            has_namesake = sum(name == target[1] for _, name in self.offers) > 1
            return f"{PACKAGE}.{module_for(target[0])}" if has_namesake else PACKAGE
        self.needs.setdefault(file, set()).add(target)
        return next(iter(self.names.homes(target)), NAME)

    def _path(self, file: str, target: Target) -> str:
        if not target[1]:
            return self.names.modules.get(target[0], PACKAGE)
        return f"{self._home(file, target)}.{target[1]}"

    def _import(self, file: str, name: str, target: Target) -> str:
        home, _, last = self._path(file, target).rpartition(".")
        return f"from {home} import {last}" + ("" if last == name else f" as {name}")

    def _target(self, file: str, node: ast.AST, local: set[str]) -> Target | None:
        """What a name, or an attribute of one of the package's modules, stands for."""
        match node:
            case ast.Name(id=name, ctx=ast.Load()) if name not in local:
                return self.names.resolve(file, name)
            case ast.Attribute(value=value, attr=name):
                module = self._target(file, value, local)
                return self.names.resolve(module[0], name) if module and not module[1] else None
        return None

    def _edits(
        self, file: str, node: ast.AST, local: set[str], imports: set[str], at_import: bool
    ) -> Iterator[tuple[ast.stmt | ast.expr, str]]:
        """Yield nodes with their replacements, and add to the `imports` that the file needs."""
        if isinstance(node, ast.expr) and (target := self._target(file, node, local)):
            if target[0] == file and target in self.offers:
                return
            if at_import:
                name = node.id if isinstance(node, ast.Name) else target[1]
                imports.add(self._import(file, name, target))
                yield node, name
            else:
                imports.add(f"import {NAME}")
                yield node, self._path(file, target)
        elif isinstance(node, ast.ImportFrom) and node.level:
            found = {n: self.names.resolve(*t) for n, t in self.names.imported(file, node).items()}
            yield node, "; ".join(self._import(file, n, t) for n, t in found.items() if t)
        else:
            for field, value in ast.iter_fields(node):
                is_body = isinstance(node, Routine) and field == "body"
                inner = (
                    local | _locals(node) if is_body or isinstance(node, Comprehension) else local
                )
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST) and field not in ("annotation", "returns"):
                        now = at_import and not is_body
                        yield from self._edits(file, child, inner, imports, now)

    def _rewrite(self, file: str, text: str) -> str:
        imports: set[str] = set()
        data = text.encode()  # columns count bytes
        starts = [0, *(found.end() for found in re.finditer(b"\n", data))]
        edits = [
            (starts[n.lineno - 1] + n.col_offset, starts[n.end_lineno - 1] + n.end_col_offset, new)
            for n, new in self._edits(file, parsed(text), set(), imports, True)
            if n.end_lineno and n.end_col_offset
        ]
        for start, end, new in sorted(edits, reverse=True):
            data = data[:start] + new.encode() + data[end:]
        words = set(re.findall(r"\w+", text))
        libraries = [
            ast.unparse(node)
            for node in parsed(self.names.files[file]).body
            if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0)
            if words & {alias.asname or alias.name.partition(".")[0] for alias in node.names}
        ]
        groups = [
            f'"""Supplied by the course, from its {file}."""',
            "from __future__ import annotations",
            "\n".join(line for line in libraries if "__future__" not in line),
            "\n".join(sorted(imports, key=lambda line: (line.startswith("from"), line))),
        ]
        return "\n\n".join(filter(None, groups)) + f"\n\n\n{data.decode()}"


def _locals(scope: ast.AST) -> set[str]:
    """The names that a function or a comprehension binds, leaving out the scopes inside it."""
    names = set()
    for node in ast.iter_child_nodes(scope):
        match node:
            case (
                ast.arg(arg=name)
                | ast.Name(id=name, ctx=ast.Store())
                | ast.ExceptHandler(name=str(name))
                | ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
            ):
                names.add(name)
            case ast.alias(name=name, asname=other):
                names.add(other or name.partition(".")[0])
        if not isinstance(node, Routine | Comprehension | ast.ClassDef):
            names |= _locals(node)
    return names


@cache
def port(step: Step) -> Port:
    return Port(step)
