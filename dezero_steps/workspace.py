"""The learner's folder: copies of the lessons and examples, and a record of what was copied.

The record holds the SHA-256 of each file as it was copied. A file is replaced by a newer
version only while it still has that hash, so any change, even a stored output, makes it the
learner's own. With no record to go by, nothing is replaced.
"""

import hashlib
import itertools
import json
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from . import catalog
from .errors import CourseError
from .files import write_atomically

DEFAULT = "dezero-course"
VARIABLE = "DEZERO_STEPS_WORKSPACE"
STATE = ".dezero-steps"  # holds the course's own files, and marks a folder as a workspace
RECORD = Path(STATE, "copied.json")
FORMAT = 1
MAX_RECORD_BYTES = 1_000_000


def locate(folder: str | os.PathLike[str] | None = None) -> Path:
    """The workspace: `folder`, $DEZERO_STEPS_WORKSPACE, the one we are in, or ./dezero-course."""
    if named := folder or os.environ.get(VARIABLE):
        return Path(os.path.abspath(os.path.expanduser(named)))
    here = Path.cwd()
    return next(filter(exists, (here, *here.parents)), here / DEFAULT)


def exists(folder: Path) -> bool:
    """Has `lab` or `start` made this folder a workspace?"""
    return os.path.isdir(folder / STATE)


@dataclass
class Report:
    """What `copy_lessons` did, by path within the workspace."""

    folder: Path
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)  # kept, though the course has a newer one
    unknown: list[str] = field(default_factory=list)  # kept, with no record of their version
    blocked: list[str] = field(default_factory=list)  # their folder could not be made
    old_record: Path | None = None

    def lines(self) -> list[str]:
        lines = [f"Your workspace is {self.folder}."]
        if self.old_record:
            lines.append(
                "The record of copied lessons is damaged or from a later version of the course, "
                f"and is now in {self.old_record}. No file was replaced."
            )
        if self.added:
            lines.append(f"Added {_some(self.added)}.")
        if self.updated:
            lines.append(f"Updated {_some(self.updated)}, which you had not changed.")
        if self.kept:
            lines.append(f"Kept your work in {_some(self.kept)}.")
        if self.blocked:
            lines.append(f"Left out {_some(self.blocked)}: a file is where a folder should be.")
        if self.outdated:
            lines.append(f"The course has a newer version of: {', '.join(self.outdated)}.")
        if self.unknown:
            lines.append(f"The course may have a newer version of: {', '.join(self.unknown)}.")
        if self.outdated or self.unknown:
            lines.append("To get one, rename your file and run `dezero-steps lab` again.")
        return lines


def copy_lessons(folder: Path, only: Collection[Path] | None = None) -> Report:
    """Add the lessons and examples that `folder` lacks, and update those that are untouched.

    `only` picks some of the course's files, by their paths.
    """
    lessons = sorted(catalog.NOTEBOOKS.glob("*.ipynb"))
    if not lessons:
        raise CourseError(f"There are no lessons in {catalog.NOTEBOOKS}: install the course again.")
    try:
        (folder / STATE).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot use {folder} as a workspace: {error.strerror}.") from error

    report = Report(folder)
    copied = _read_record(folder / RECORD)
    if copied is None:
        copied, report.old_record = {}, set_aside(folder / RECORD)
    originals = {lesson.name: lesson for lesson in lessons}
    for example in sorted(catalog.EXAMPLES.rglob("*.py")):
        originals[example.relative_to(catalog.EXAMPLES.parent).as_posix()] = example
    for name, original in originals.items():
        if only is not None and original not in only:
            continue
        if not _make_room(folder / name):
            report.blocked.append(name)
            continue
        content = original.read_bytes()
        latest, present = hashlib.sha256(content).hexdigest(), _digest(folder / name)
        if present == latest:
            copied[name] = latest
        elif not os.path.lexists(folder / name) or (present and present == copied.get(name)):
            write_atomically(folder / name, content)
            (report.updated if present else report.added).append(name)
            copied[name] = latest
        else:
            report.kept.append(name)
            if name not in copied:
                report.unknown.append(name)
                copied[name] = latest  # so that the next new version is noticed
            elif copied[name] != latest:
                report.outdated.append(name)
    write_atomically(folder / RECORD, json.dumps({"format": FORMAT, "copied": copied}, indent=1))
    return report


def set_aside(path: Path) -> Path:
    """Rename a file that cannot be read, to a name not yet taken, and return that name."""
    names = (path.with_name(f"{path.name}.unread-{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def _make_room(path: Path) -> bool:
    """Make the folder that `path` lies in, unless something of the learner's has that name."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        return False
    except OSError as error:
        raise CourseError(f"Cannot make {path.parent}: {error.strerror}.") from error
    return True


def _read_record(path: Path) -> dict[str, str] | None:
    """The hash of each file as copied, or None if the record cannot be understood."""
    if not os.path.lexists(path):
        return {}
    try:
        if not path.is_file() or path.stat().st_size > MAX_RECORD_BYTES:
            return None
        record = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    match record:
        case {"format": version, "copied": dict(copied)} if version == FORMAT:
            return copied if all(isinstance(value, str) for value in copied.values()) else None
    return None


def _digest(path: Path) -> str | None:
    """A file's hash, or None for anything that is not a readable file."""
    if not os.path.isfile(path):
        return None
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _some(names: list[str]) -> str:
    if len(names) <= 3:
        return ", ".join(names)
    notebooks = sum(name.endswith(".ipynb") for name in names)
    counts = {"notebook": notebooks, "example": len(names) - notebooks}
    return " and ".join(f"{n} {kind}{'s' * (n > 1)}" for kind, n in counts.items() if n)
