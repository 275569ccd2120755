"""A page for each student. It has no script, no flag, and no other student's name."""

import re
import textwrap
from functools import cache
from pathlib import Path

import jinja2

from ..mine.failures import printable
from .marks import NOT_CHECKED, Marks, rounded

MAX_CHARACTERS = 6000  # of one explanation or answer
MAX_NAME_BYTES = 150


def file_names(everyone: list[Marks]) -> list[str]:
    """A name for each student's files, safe and distinct on any file system."""
    names: dict[str, str] = {}
    for marks in everyone:
        whole = f"{marks.submission.student} {marks.submission.student_id}"
        stem = re.sub(r"[^\w-]+", "_", whole).strip("_-") or "student"
        name = stem = stem.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
        count = 1
        while name.casefold() in names:
            name = f"{stem}-{(count := count + 1)}"
        names[name.casefold()] = name
    return list(names.values())


def shown(text: str) -> str:
    short = text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]} ..."
    return printable(textwrap.dedent(short))


def notices(marks: Marks) -> list[tuple[str, str]]:
    """What concerns the whole submission: sentences, each with any explanation below it."""
    found = [("This work has not been marked.", "")] if marks.result == NOT_CHECKED else []
    found += [(problem, "") for problem in marks.problems]
    if marks.unloadable:
        found.append(("Your code could not be imported:", marks.unloadable.text()))
    if marks.unmarked:
        words = "A test that earns no points here fails too. This is the first:"
        found.append((words, marks.unmarked.text()))
    if marks.skipped:
        found.append((f"These files were not looked at: {marks.skipped}.", ""))
    return [(shown(words), shown(details)) for words, details in found]


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"shown": shown, "rounded": rounded}
    return environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))


def page(marks: Marks) -> str:
    return _template().render(marks=marks, notices=notices(marks))
