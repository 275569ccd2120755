"""Who handed in what: folders, zips, loose files, and the downloads of Canvas and Moodle."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .. import catalog, workspace
from ..errors import CourseError
from ..import_alias import NAME
from ..mine import code
from . import archives

CANVAS = re.compile(r"(?P<student>.+?)_(?P<late>(?i:late)_)?(?P<id>\d{3,})_\d{3,}_(?P<file>.+)")
CANVAS_TEXT = re.compile(
    r"(?P<student>.+?)_(?P<late>(?i:late)_)?(?P<id>\d{3,})_(?P<file>(text|link)\.html)"
)
MOODLE = re.compile(r"(?P<student>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
# Files that are surely someone's work, even if we cannot open them.
WORK = {".py", ".ipynb", ".zip", ".7z", ".gz", ".rar", ".tar", ".tgz"}


@dataclass
class Submission:
    label: str  # where the teacher finds it
    student: str
    student_id: str = ""
    is_late: bool = False
    files: list[tuple[str, Path]] = field(default_factory=list)  # each under the student's name


@dataclass
class Pile:
    """Gathers submissions. Zips of a whole class are unpacked in `scratch`."""

    scratch: Path
    outputs: Collection[Path] = ()  # our own files, which may lie among the submissions
    skipped: list[str] = field(default_factory=list)
    _found: dict[tuple[str, ...], Submission] = field(default_factory=dict)
    _seen: set[str] = field(default_factory=set)

    def gather(self, paths: Iterable[Path], single: bool = False) -> list[Submission]:
        """If `single`, each path is one student's, whatever it holds."""
        self._seen.update(map(os.path.abspath, self.outputs))
        for path in paths:
            if not os.path.lexists(path):
                raise CourseError(f"There is no folder {path}, and no such file.")
            if not single and _is_class_zip(path):
                folder = Path(tempfile.mkdtemp(dir=self.scratch))
                archives.unpack(path, folder, str(path), archives.CLASS_FACTOR)
                while len(inside := _entries(folder)) == 1 and _is_class_folder(inside[0]):
                    folder = inside[0]
                self._add_each(folder, path)
            elif not single and _is_class_folder(path):
                self._add_each(path, path)
            else:
                self._add(path, path)
        return list(self._found.values())

    def _add_each(self, folder: Path, shown: Path) -> None:
        for path in _entries(folder):
            if _is_work(path):
                self._add(path, shown / path.name)
            elif os.path.abspath(path) not in self._seen:
                self.skipped.append(str(shown / path.name))

    def _add(self, path: Path, shown: Path) -> None:
        """Files side by side are one student's if they have one id, or else one stem."""
        whole = Path(os.path.abspath(path))
        if str(whole) in self._seen:
            return
        self._seen.add(str(whole))
        is_file = os.path.isfile(path)
        new = Submission(str(shown), whole.stem if is_file else whole.name)
        name = whole.name if is_file else ""
        if found := _from_lms(whole.name):
            new.student, new.student_id, name = found["student"], found["id"], found["file"]
            new.is_late = bool(found.groupdict().get("late"))
        key = (str(whole.parent), new.student, new.student_id)
        submission = self._found.setdefault(key, new)
        submission.is_late |= new.is_late
        submission.files.append((name, whole))


def is_workspace(folder: Path) -> bool:
    """Its state may have been left out, as hidden folders often are. Its code is enough."""
    names = (folder / code.FOLDER / name for name in (code.SINGLE, NAME))
    return workspace.exists(folder) or any(map(os.path.lexists, names))


def _from_lms(name: str) -> re.Match[str] | None:
    return MOODLE.fullmatch(name) or CANVAS.fullmatch(name) or CANVAS_TEXT.fullmatch(name)


def _is_work(path: Path) -> bool:
    return not os.path.isfile(path) or path.suffix.lower() in WORK or bool(_from_lms(path.name))


def _entries(folder: Path) -> list[Path]:
    return [folder / name for name in sorted(os.listdir(folder)) if not archives.is_clutter(name)]


def _is_class_folder(path: Path) -> bool:
    if not os.path.isdir(path) or not os.access(path, os.R_OK):
        return False
    if is_workspace(path) or MOODLE.fullmatch(path.name):
        return False
    # One student's files still have the names that the course gave them.
    given = {NAME, code.SINGLE, workspace.DEFAULT, *(s.notebook.name for s in catalog.sittings())}
    return any(_is_work(entry) and entry.name not in given for entry in _entries(path))


def _is_class_zip(path: Path) -> bool:
    """Does it hold names from Canvas or Moodle, or several students' workspaces or zips?"""
    if not archives.is_zip(path.name) or not os.path.isfile(path) or _from_lms(path.name):
        return False
    try:
        names = archives.names(path)
    except (CourseError, OSError):  # its row will say so
        return False
    if any(_from_lms(part) for name in names for part in name.parts[:2]):
        return True
    owners = {n.parts[: n.parts.index(code.FOLDER)] for n in names if code.FOLDER in n.parts}
    owners |= {n.parts for n in names if archives.is_zip(n.name)}
    # What lies within a workspace, such as an old copy of it, is that student's too.
    return sum(not any(o[:i] in owners for i in range(len(o))) for o in owners) > 1
