"""What the names in a package's files stand for, and how a user reaches them."""

import ast
from functools import cache
from pathlib import PurePosixPath

from ..import_alias import NAME
from ..reading.source import Files

ROOT = "__init__.py"
Target = tuple[str, str]  # a file and a name in it. With no name, it is the module itself.


@cache
def parsed(text: str) -> ast.Module:
    return ast.parse(text)


def bound(statements: list[ast.stmt]) -> list[str]:
    """The names that top-level statements define, imports aside."""
    names = []
    for node in statements:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.append(name)
            case ast.Assign() | ast.AnnAssign():
                parts = (n for n in ast.iter_child_nodes(node) if n is not node.value)
                found = (n for part in parts for n in ast.walk(part) if isinstance(n, ast.Name))
                names += [n.id for n in found if isinstance(n.ctx, ast.Store)]
            case ast.If() | ast.Try():
                names += bound(node.body + node.orelse)
    return names


class Names:
    """The namespaces of one snapshot, found by reading it."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._imports: dict[str, dict[str, Target]] = {}
        # The modules that a user may name: the package, and those in its `from . import ...`.
        found = {name: self.resolve(ROOT, name) for name in self.imports(ROOT)}
        self.modules = {t[0]: f"{NAME}.{name}" for name, t in found.items() if t and not t[1]}
        self.modules[ROOT] = NAME

    def _file(self, path: PurePosixPath) -> str | None:
        return next((f for f in (f"{path}.py", str(path / ROOT)) if f in self.files), None)

    def imported(self, file: str, node: ast.ImportFrom) -> dict[str, Target]:
        """What one relative import brings into a file."""
        path = PurePosixPath(file).parents[node.level - 1].joinpath(*(node.module or "").split("."))
        found = {}
        for alias in node.names:
            module = None if node.module else self._file(path / alias.name)
            origin = (module, "") if module else (self._file(path) or "", alias.name)
            found[alias.asname or alias.name] = origin
        return found

    def imports(self, file: str) -> dict[str, Target]:
        if file not in self._imports:
            nodes = ast.walk(parsed(self.files.get(file, "")))
            relative = (n for n in nodes if isinstance(n, ast.ImportFrom) and n.level)
            found = (self.imported(file, node) for node in relative)
            self._imports[file] = {name: t for names in found for name, t in names.items()}
        return self._imports[file]

    def resolve(self, file: str, name: str) -> Target | None:
        """Follow a name to its definition. None if that lies outside the package."""
        if not name or name in bound(parsed(self.files.get(file, "")).body):
            return file, name
        if name in self.imports(file):
            return self.resolve(*self.imports(file)[name])
        module = file.endswith(ROOT) and self._file(PurePosixPath(file).parent / name)
        return (module, "") if module else None

    def homes(self, target: Target) -> list[str]:
        """The modules that offer a definition under its own name, the package itself last."""
        file, name = target
        offering = (f for f in self.modules if f == file or f.endswith(ROOT))
        found = [self.modules[f] for f in offering if self.resolve(f, name) == target]
        return [] if name.startswith("_") else found
