"""How much of a step's new code its lessons show, or the course supplies."""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from IPython.core.inputtransformer2 import TransformerManager

from ..catalog import Step
from ..errors import CourseError
from ..mine.shares import RETIRED
from ..mine.supplies import supplied
from ..reading import changes, listings
from ..reading.source import Line
from . import lessons

REQUIRED = 90  # per cent
# A file's heading teaches nothing that its definitions do not.
UNCOUNTED = ("(imports)", "(docstring)", "__all__")


@dataclass(frozen=True)
class Coverage:
    """A step's new lines, each in one of three lists."""

    step: Step
    shown: list[Line]
    supplied: list[Line]
    unshown: list[Line]

    @property
    def percent(self) -> int:
        """Rounded down, so that 90 is never short of 90."""
        covered = len(self.shown) + len(self.supplied)
        return 100 * covered // (covered + len(self.unshown)) if self.unshown else 100

    def report(self) -> str:
        lines = [
            f"Step {self.step.number}: {self.percent}% ({len(self.shown)} new lines shown, "
            f"{len(self.supplied)} supplied, {len(self.unshown)} unshown)"
        ]
        for block, count in Counter(line.block for line in self.unshown).items():
            where = f"{block.file}: " if self.step.path.is_dir() else ""
            lines.append(f"  {count:4}  {where}{block.name}")
        return "\n".join(lines)


def new_lines(step: Step) -> list[Line]:
    """The lines that a step adds or changes, but for blank ones, headings, and those that moved."""
    pairs = changes.between(changes.previous(step), step).pairs
    pairs = [pair for pair in pairs if pair.block.file != RETIRED]
    rows = [row for pair in pairs if pair.block.name not in UNCOUNTED for row in pair.rows()]
    removed = Counter(row.line.text.strip() for row in rows if row.sign == "-")
    lines = []
    for line in (row.line for row in rows if row.sign == "+" and row.line.text.strip()):
        if removed[line.text.strip()]:
            removed[line.text.strip()] -= 1
        else:
            lines.append(line)
    return lines


def syntax(code: str) -> ast.Module:
    """Parse a cell, which may hold IPython's magic commands."""
    return ast.parse(TransformerManager().transform_cell(code))


def _displayed(code: str) -> Iterator[ast.expr]:
    """The expressions that a cell is sure to display: its last, and those given to `display`."""
    body = syntax(code).body
    for statement in body:
        match statement:
            case ast.Expr(ast.Call(ast.Name("display"), arguments)):
                yield from arguments
            case ast.Expr(value) if statement is body[-1]:
                yield value


def _quoted(code: str, step: Step) -> Iterator[Line]:
    """The lines of a step's snapshot that one cell puts on the screen."""
    for expression in _displayed(code):
        match expression:
            case ast.Call(ast.Name("show" | "diff" as name), arguments):
                try:
                    values = [ast.literal_eval(argument) for argument in arguments]
                except ValueError:
                    call = ast.unparse(expression)
                    raise CourseError(f"Write out the arguments of {call}.") from None
                if name == "show" and (listing := listings.show(*values)).step == step:
                    yield from (x for _, blocks in listing.parts for b in blocks for x in b.lines)
                elif name == "diff" and (diff := listings.diff(*values)).new == step:
                    rows = (row for hunk in diff.changes.hunks() for row in hunk.rows)
                    yield from (row.line for row in rows if row.sign != "-")


def measure(step: Step) -> Coverage:
    """Sort a step's new lines by what its sittings and its supplies do with them."""

    def place(line: Line) -> tuple[str, int]:
        return line.block.file if step.path.is_dir() else "", line.number

    cells = [cell for s in step.sittings for cell in lessons.read(lessons.source_path(s.label))[0]]
    shown = {place(x) for cell in lessons.code_cells(cells) for x in _quoted(cell.source, step)}
    given = {place(line) for block in supplied(step) for line in block.lines} - shown
    lines, covered = new_lines(step), shown | given
    return Coverage(
        step,
        shown=[line for line in lines if place(line) in shown],
        supplied=[line for line in lines if place(line) in given],
        unshown=[line for line in lines if place(line) not in covered],
    )
