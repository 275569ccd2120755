"""Find the work in a submission, however it is laid out. Nothing here writes to a submission."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from .. import catalog, progress, workspace
from ..errors import CourseError
from ..import_alias import NAME
from ..mine import code
from . import archives
from .assignment import SHEET
from .submissions import Submission

MAX_ZIP_DEPTH = 2
MAX_FOLDER_DEPTH = 30
MAX_NAMED = 8
INIT = "__init__.py"

Name = PurePosixPath  # a file's place within the submission


class Contents:
    """A submission's files, with its zips unpacked, and which of them have been used."""

    def __init__(self, submission: Submission, scratch: Path) -> None:
        self.scratch = scratch
        self.files: dict[Name, Path] = {}
        self.used: set[Name] = set()
        self.problems: list[str] = []  # what could not be opened
        self._folders: set[str] = set()
        for name, path in submission.files:
            self._add(Name(name), path, 0)

    def _add(self, name: Name, path: Path, zips: int) -> None:
        if len(self.files) > archives.MAX_FILES or len(name.parts) > MAX_FOLDER_DEPTH:
            raise CourseError(
                f"It has more than {archives.MAX_FILES:,} files, "
                f"or folders more than {MAX_FOLDER_DEPTH} deep."
            )
        if path.is_dir():
            if (real := os.path.realpath(path)) not in self._folders:  # a link may lead back
                self._folders.add(real)
                for entry in sorted(os.listdir(path)):
                    if not archives.is_clutter(entry):
                        self._add(name / entry, path / entry, zips)
        elif archives.is_zip(name.name) and path.is_file() and zips < MAX_ZIP_DEPTH:
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            try:
                archives.unpack(path, folder, str(name))
            except CourseError as error:
                self.problems.append(str(error))
            else:
                self._add(name, folder, zips + 1)
                return
            shutil.rmtree(folder)
        else:
            while name in self.files:  # Canvas allows two files of one name
                name = name.with_stem(f"{name.stem} (2)")
            self.files[name] = path

    def _ending(self, *tails: str) -> list[Name]:
        """The files that match, without the old code that `start` put aside."""
        names = (name for name in self.files if code.BACKUPS not in name.parts[:-1])
        matching = (n for n in names if any(Name(str(n).lower()).match(tail) for tail in tails))
        return [name for name in matching if self.files[name].is_file()]

    def take_progress(self) -> progress.Progress:
        for name in sorted(self._ending(progress.FILE.as_posix()), key=lambda n: len(n.parts)):
            try:
                return progress.peek(self.files[name].parents[1])
            except CourseError as error:  # the student knows it by another path
                raise CourseError(str(error).replace(str(self.files[name]), str(name))) from error
        return progress.Progress()

    def notebooks(self) -> dict[Name, Path]:
        return {name: self.files[name] for name in self._ending("*.ipynb")}

    def take_framework(self, to: Path) -> bool:
        """Copy the student's framework, if there is one, to the workspace `to`."""
        root = self._framework()
        if root is None:
            return False
        is_package = root not in self.files
        for name, path in self.files.items():
            if name == root or (is_package and name.is_relative_to(root)):
                place = NAME / name.relative_to(root) if is_package else Name(code.SINGLE)
                self.used.add(name)
            elif name.is_relative_to(root.parent) and name.suffix == ".py":  # it may import these
                place = name.relative_to(root.parent)
                self.used.update([name] if root.parent.name == code.FOLDER else [])
            else:
                continue
            if path.is_file() and path.stat().st_size <= archives.MAX_BYTES:
                (to / code.FOLDER / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, to / code.FOLDER / place)
        return True

    def _framework(self) -> Name | None:
        """Its file or folder. Between two that look alike, we do not guess."""
        for candidates in self._candidates():
            depth = min((len(name.parts) for name in candidates), default=0)
            nearest = [name for name in candidates if len(name.parts) == depth]
            if len(nearest) > 1:
                raise CourseError(f"The framework could be any of {listed(nearest)}: keep one.")
            if nearest:
                return nearest[0]
        return None

    def _candidates(self) -> Iterator[list[Name]]:
        """From the surest sign of a framework to the weakest."""
        packages = [name.parent for name in self._ending(INIT)]
        named = self._ending(code.SINGLE) + [name for name in packages if name.name == NAME]
        yield [name for name in named if name.parent.name == code.FOLDER]
        yield named
        yield packages
        scripts = [name for name in self._ending("*.py") if not self._is_the_courses(name)]
        yield [name for name in scripts if name.name.lower().startswith(NAME)]
        yield [name for name in scripts if _defines_variable(self.files[name])]
        yield scripts if len(scripts) == 1 and not self.notebooks() else []

    def _is_the_courses(self, name: Name) -> bool:
        """Did `lab`, `start` or `handout` put it there?"""
        folders = {workspace.STATE, code.BACKUPS, catalog.EXAMPLES.name}
        files = (catalog.SYLLABUS, SHEET)
        return bool(folders & set(name.parts[:-1])) or name.name in files

    def unused(self) -> list[Name]:
        """What was not looked at. A workspace's other lessons go without saying."""
        names = [n for n in self.files if n not in self.used and not self._is_the_courses(n)]
        lessons = {sitting.notebook.name for sitting in catalog.sittings()}
        is_workspace = any({workspace.STATE, code.FOLDER} & set(n.parts) for n in self.files)
        return [name for name in names if not (is_workspace and name.name in lessons)]


def _defines_variable(path: Path) -> bool:
    with suppress(CourseError):
        return bool(re.search(r"^class Variable\b", code.decoded(path), re.MULTILINE))
    return False


def listed(things: Iterable[object], most: int = MAX_NAMED) -> str:
    names = list(map(str, things))
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
