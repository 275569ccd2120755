"""A snapshot's code, by file and by symbol. Snapshots are parsed here, never imported."""

import ast
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .. import catalog
from ..catalog import Step
from ..errors import CourseError, suggestion

Files = dict[str, str]  # text by relative path


class BadSymbol(CourseError):
    """A symbol does not name one piece of a snapshot."""


class Ambiguous(BadSymbol):
    def __init__(self, symbol: str, choices: list[str]) -> None:
        options = " or ".join(map(repr, choices))
        super().__init__(f"{symbol!r} is in more than one place: write {options}.")
        self.choices = choices


@dataclass(frozen=True, eq=False)
class Block:
    """The lines of one symbol, starting with the blank lines and comments above it.

    Blocks cover a file exactly. A class is a block for its head and then one for each member.
    Code that defines no name has a label in brackets, such as "(imports)".
    """

    file: str
    name: str
    start: int
    texts: tuple[str, ...]

    @property
    def lines(self) -> list["Line"]:
        return [Line(self, self.start + i, text) for i, text in enumerate(self.texts)]

    @property
    def is_named(self) -> bool:
        return not self.name.startswith("(")

    def belongs_to(self, name: str) -> bool:
        """Is this the symbol `name`, or one of its members?"""
        return f"{self.name}.".startswith(f"{name}.")


class Line(NamedTuple):
    block: Block
    number: int  # in its file, from 0
    text: str


def files(step: Step | int | str) -> Files:
    """Read a snapshot: {"step14.py": ...} for one file, {"core.py": ..., ...} for a package."""
    path = (step if isinstance(step, Step) else catalog.get_step(step)).path
    if not path.exists():
        raise CourseError(f"The snapshot {path} is missing.")
    root, paths = (path, path.rglob("*.py")) if path.is_dir() else (path.parent, iter([path]))
    names = sorted(file.relative_to(root).as_posix() for file in paths)
    return {name: (root / name).read_text(encoding="utf-8-sig") for name in names}


def blocks(snapshot: Files) -> list[Block]:
    """Cut every file into blocks."""
    return [block for file, text in snapshot.items() for block in _cut(file, text)]


@functools.lru_cache(maxsize=2048)
def _symbols(text: str) -> tuple[tuple[str, int], ...]:
    """Most of a snapshot's files are those of the step before, so each text is parsed once."""
    return tuple(_ends(ast.parse(text).body))


def _cut(file: str, text: str) -> Iterator[Block]:
    try:
        ends = list(_symbols(text))
    except SyntaxError as error:
        raise CourseError(f"Cannot read {file}, line {error.lineno}: {error.msg}.") from error
    lines = text.removesuffix("\n").split("\n") if text else []
    ends.append(("(end)", len(lines)))
    start = 0
    for (name, end), (following, _) in zip(ends, [*ends[1:], ("", 0)]):
        # Neighbours of one name, such as imports or a property and its setter, are one block.
        if name != following and end > start:
            yield Block(file, name, start, tuple(lines[start:end]))
            start = end


def _ends(body: list[ast.stmt], owner: str = "") -> Iterator[tuple[str, int]]:
    """Yield each statement's symbol and last line."""
    for node in body:
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name), *_])
                | ast.AnnAssign(target=ast.Name(id=name))
            ):
                symbol = f"{owner}.{name}" if owner else name
            case ast.Import() | ast.ImportFrom():
                symbol = owner or "(imports)"
            case ast.Expr(value=ast.Constant()):
                symbol = owner or "(docstring)"
            case _:
                symbol = owner or "(top level)"
        if isinstance(node, ast.ClassDef):
            yield symbol, node.lineno
            yield from _ends(node.body, symbol)
        else:
            yield symbol, node.end_lineno or node.lineno


def _module(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def matching(among: list[Block], symbol: str) -> list[Block]:
    """The blocks of a symbol or a file, if any. "utils.sum_to" looks only in or under `utils`."""
    if symbol.endswith(".py"):
        found = [block for block in among if block.file == symbol]
        found = found or [block for block in among if block.file.endswith(f"/{symbol}")]
        choices = {block.file for block in found}
    else:
        parts = symbol.split(".")
        for split in range(len(parts)):
            home, name = ".".join(["", *parts[:split], ""]), ".".join(parts[split:])
            found = [b for b in among if b.belongs_to(name) and home in f".{_module(b.file)}."]
            if found:
                break
        choices = {f"{_module(block.file)}.{name}" for block in found}
    if len(choices) > 1:
        raise Ambiguous(symbol, sorted(choices))
    return found


def find(step: Step, symbol: str) -> list[Block]:
    """The blocks of a symbol or a file, or an error that helps to find it."""
    if found := _look_up(step, symbol):
        return found
    among = blocks(files(step))
    problem = f"Step {step.number} has no {symbol!r}"
    for later in catalog.steps()[step.number :]:
        if later.path.exists() and _has(later, symbol):
            raise BadSymbol(f"{problem}: it first appears in step {later.number}.")
    names = [block.name for block in among if block.is_named]
    if members := [name for name in names if name.endswith(f".{symbol}")]:
        raise BadSymbol(f"{problem}. Name its class too, as in {members[0]!r}.")
    raise BadSymbol(f"{problem}.{suggestion(symbol, names + [b.file for b in among])}")


def _look_up(step: Step, symbol: str) -> list[Block]:
    # Parsing a whole snapshot is slow, so skip the files that never mention the name.
    word = symbol.removesuffix(".py").rpartition(".")[2]
    likely = {file: text for file, text in files(step).items() if word in file + text}
    return matching(blocks(likely), symbol)


def _has(step: Step, symbol: str) -> bool:
    try:
        return bool(_look_up(step, symbol))
    except CourseError:  # it is there twice
        return True


def text(found: list[Block]) -> str:
    """The code of some blocks, without the blank lines above the first."""
    return "".join(f"{line}\n" for block in found for line in block.texts).lstrip("\n")


def code(step: Step | int | str, symbol: str) -> str:
    """The code of "Variable", "Variable.backward", "functions.sum_to" or "core.py"."""
    return text(find(step if isinstance(step, Step) else catalog.get_step(step), symbol))
