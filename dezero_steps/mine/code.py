"""The learner's files: `mine/dezero.py`, or the package `mine/dezero/`.

Whatever else lies in `mine/`, such as scripts that import the framework, is never touched.
"""

import ast
import itertools
import os
import shutil
import tempfile
from importlib.util import decode_source
from pathlib import Path

from .. import catalog
from ..catalog import Step
from ..errors import CourseError
from ..import_alias import NAME
from ..reading import source
from ..reading.source import Files

FOLDER = "mine"
BACKUPS = "backups"
SINGLE = f"{NAME}.py"
SUPPLIED = "supplied"  # a folder in the package
CONNECT = "from .supplied import connect\n\nconnect()\n"
MAX_FILE_BYTES = 1_000_000
BLANK = '"""My deep learning framework."""\n\nimport numpy as np\n'
INIT = '"""My deep learning framework."""\n\nfrom . import core\nfrom .core import *\n'


def find(workspace: Path) -> Path:
    """The framework's file or folder, or an error that says why Python would not import it."""
    single, package = workspace / FOLDER / SINGLE, workspace / FOLDER / NAME
    if (package / "__init__.py").is_file():
        if os.path.lexists(single):
            raise CourseError(
                f"Python would ignore {single}, as the package {package} lies beside it: "
                "move one of them."
            )
        return package
    if single.is_file():
        return single
    if package.is_dir():
        raise CourseError(f"{package} is not a package yet: give it an __init__.py.")
    raise CourseError(f"There is no {single}: `dezero-steps start N` writes one.")


def read(workspace: Path) -> Files:
    """The framework's text, by path within `mine/`. Each file must be valid Python."""
    root = find(workspace)
    paths = sorted(root.rglob("*.py")) if root.is_dir() else [root]
    names = (path.relative_to(root.parent) for path in paths if path.is_file())
    return {
        name.as_posix(): text_of(root.parent / name)
        for name in names
        if not any(part.startswith(".") for part in name.parts)  # such as .ipynb_checkpoints
    }


def text_of(path: Path) -> str:
    """A source file as Python reads it, whatever its byte order mark and line endings."""
    text = decoded(path)
    try:
        ast.parse(text)
    except SyntaxError as error:
        raise CourseError(f"Cannot read {path}, line {error.lineno}: {error.msg}.") from error
    except (RecursionError, MemoryError) as error:
        raise CourseError(f"Cannot read {path}: it is nested too deeply.") from error
    return text


def decoded(path: Path) -> str:
    """A source file's text, which need not be valid Python."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise CourseError(f"Cannot read {path}: it is larger than {MAX_FILE_BYTES:,} bytes.")
    problem = CourseError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8.")
    try:
        text = decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise problem from error
    if "\0" in text:  # UTF-16, most likely
        raise problem
    return text


def before(step: Step) -> dict[str, bytes]:
    """The files with which a step begins, by path within `mine/`."""
    if step.number == 1:
        return {SINGLE: BLANK.encode()}
    files = source.files(step.number - 1)
    if step.number > catalog.FIRST_PACKAGE:
        return {f"{NAME}/{name}": text.encode() for name, text in files.items()}
    (text,) = files.values()
    return as_package(text.encode()) if step.path.is_dir() else {SINGLE: text.encode()}


def as_package(single: bytes) -> dict[str, bytes]:
    """A one-file framework as a package that offers the same names."""
    return {f"{NAME}/__init__.py": INIT.encode(), f"{NAME}/core.py": single}


def replace(workspace: Path, files: dict[str, bytes], step: int | None) -> Path | None:
    """Make `files` the framework. Any other that was there, at `step`, goes to the folder returned.

    The new files and the backup are complete before the old ones move, and
    a failure moves the old ones back.
    """
    mine = workspace / FOLDER
    old = [path for path in (mine / SINGLE, mine / NAME) if os.path.lexists(path)]
    try:
        mine.mkdir(parents=True, exist_ok=True)
        if _holds(mine, old, files):
            return None
        with tempfile.TemporaryDirectory(prefix=".new-", dir=mine) as scratch:
            for name, content in files.items():
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(content)
            (new,) = Path(scratch).iterdir()
            if not old:
                new.rename(mine / new.name)
                return None
            backup = _new_backup(workspace, step)
            aside = Path(scratch, ".old")
            aside.mkdir()
            for path in old:
                _copy(path, backup / path.name)
            try:
                for path in old:
                    path.rename(aside / path.name)
                new.rename(mine / new.name)
            except BaseException:
                for path in old:
                    if not os.path.lexists(path):
                        shutil.move(aside / path.name, path)
                shutil.rmtree(backup, ignore_errors=True)
                raise
            return backup
    except FileExistsError as error:
        raise CourseError(f"Cannot write to {mine}: {error.filename} is in the way.") from error
    except OSError as error:
        raise CourseError(f"Cannot write to {mine}: {error.strerror or error}.") from error


def _copy(path: Path, to: Path, above: tuple[Path, ...] = ()) -> None:
    """Copy what a link leads to, since a relative link would dangle in its new place."""
    real = Path(os.path.realpath(path))
    if path.is_file():
        shutil.copy2(path, to)
    elif path.is_dir() and not any(
        folder.is_relative_to(real) for folder in (*above, to.resolve())
    ):
        to.mkdir()
        for child in path.iterdir():
            _copy(child, to / child.name, (*above, real))
    elif path.is_symlink():  # it leads nowhere, or to a folder that it lies in
        to.symlink_to(real)


def _holds(mine: Path, old: list[Path], files: dict[str, bytes]) -> bool:
    """Are these very files there already, and no others?"""
    paths = [path for top in old for path in (top.rglob("*") if top.is_dir() else [top])]
    there = {path.relative_to(mine) for path in paths if not path.is_dir()}
    names = {name.as_posix() for name in there if "__pycache__" not in name.parts}
    return names == set(files) and all(
        (mine / name).is_file() and (mine / name).read_bytes() == content
        for name, content in files.items()
    )


def _new_backup(workspace: Path, step: int | None) -> Path:
    label = f"step{step:02}" if step else FOLDER
    names = (workspace / BACKUPS / f"{label}-{number}" for number in itertools.count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    backup.mkdir(parents=True)
    return backup
