"""Check many workspaces, and tabulate the results. Nothing here writes to a workspace."""

import csv
import io
import os
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from .. import catalog, progress, workspace
from ..catalog import Step
from ..errors import CourseError
from ..import_alias import NAME
from . import checking, code
from .failures import printable


@dataclass
class Row:
    """One submission. The names of these fields head the columns."""

    workspace: str
    step: int | None = None
    result: str = "not checked"
    tests_passed: int | None = None
    tests_skipped: int | None = None
    tests_total: int | None = None
    steps_recorded: int | None = None  # these two are the student's own record
    exercises_recorded: int | None = None
    problem: str = ""


def submissions(folders: Iterable[Path]) -> list[Path]:
    """Each folder that is a workspace, and the subfolders of each that is not."""
    found: dict[str, Path] = {}
    for folder in folders:
        if not os.path.lexists(folder):
            raise CourseError(f"There is no folder {folder}.")
        inside = []
        if os.path.isdir(folder) and os.access(folder, os.R_OK) and not _is_workspace(folder):
            names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
            inside = [folder / name for name in names if not os.path.isfile(folder / name)]
        for path in inside or [folder]:
            found.setdefault(os.path.abspath(path), path)
    return list(found.values())


def _is_workspace(folder: Path) -> bool:
    """Its state may have been left out, as hidden folders often are. Its code is enough."""
    names = (folder / code.FOLDER / name for name in (code.SINGLE, NAME))
    return workspace.exists(folder) or any(map(os.path.lexists, names))


def grade(submission: Path, step: Step | None, seconds: float | None) -> Row:
    """Check one submission at `step`, or else at its own. Whatever is wrong goes in the row."""
    row = Row(str(submission), step.number if step else None)
    folder = Path(os.path.abspath(submission))
    if not _is_workspace(folder) and _is_workspace(folder / workspace.DEFAULT):
        folder /= workspace.DEFAULT
    try:
        try:
            record = progress.peek(folder)
        except CourseError as error:
            record, row.problem = progress.Progress(), str(error)
        else:
            row.steps_recorded, row.exercises_recorded = len(record.steps), len(record.exercises)
        code.find(folder)
        if step is None:
            if record.current is None:
                raise CourseError("No step is recorded: name one with --step.")
            step = catalog.get_step(record.current)
        row.step = step.number
        result = checking.check(folder, step, seconds, extras="none")
    except (OSError, ValueError) as error:  # a CourseError, or a report that the code spoiled
        row.problem = f"{row.problem} {error}".strip()
        return row
    row.result = "fail" if result.failure else "pass"
    row.tests_passed, row.tests_total = result.passed, result.total
    row.tests_skipped = len(result.skipped)
    if result.failure:
        row.problem = f"{result.failure.line()} {row.problem}".strip()
    return row


def table(rows: Iterable[Row]) -> bytes:
    """The rows as CSV. Without the byte order mark, Excel would not read it as UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(_cell, astuple(row)) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text that looks like a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
