"""The marks as a table for a spreadsheet."""

import csv
import io

from ..mine.failures import printable
from .marks import Marks, rounded
from .submissions import Submission


def _row(marks: Marks) -> dict[str, object]:
    return {
        "workspace": marks.submission.label,
        "step": marks.step,
        "result": marks.result,
        "tests_passed": marks.tests_passed,
        "tests_skipped": marks.tests_skipped,
        "tests_total": marks.tests_total,
        "steps_recorded": marks.steps_recorded,
        "exercises_recorded": marks.exercises_recorded,
        "problem": marks.problem,
        "student": marks.submission.student,
        "student_id": marks.submission.student_id,
        "score": marks.score,
        "exercises_passed": marks.exercises_passed,
        "exercises_total": len(marks.exercises) or None,
        "points": marks.points,
        "points_possible": marks.points_possible,
        "hints_used": marks.hints_used,
        "flags": "; ".join(marks.flags),
        "skipped_files": marks.skipped,
    }


def table(everyone: list[Marks]) -> bytes:
    """CSV. Without the byte order mark, Excel would not read it as UTF-8."""
    items = [item for m in everyone for item in m.parts]
    items += [item for m in everyone for item in m.exercises]
    columns = [*_row(Marks(Submission("", ""))), *dict.fromkeys(item.name for item in items)]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    for marks in everyone:
        row = _row(marks) | {item.name: rounded(item.share) for item in marks.items}
        writer.writerow(_cell(row.get(column)) for column in columns)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text that looks like a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
