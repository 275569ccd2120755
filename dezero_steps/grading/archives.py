"""Unpack a zip from a stranger."""

import lzma
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

from .. import workspace
from ..errors import CourseError

MAX_BYTES = 200_000_000
MAX_FILES = 10_000
CLASS_FACTOR = 10  # a download of the whole class may be so many times larger
_CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "venv", "Thumbs.db"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeError, RuntimeError)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_clutter(name: str) -> bool:
    """Did an editor, Python or the system put this file or folder there?"""
    return name in _CLUTTER or (name.startswith(".") and name not in (workspace.STATE, ".."))


@contextmanager
def _opened(path: Path, shown: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except _DAMAGE as error:
        cause = "it needs a password" if "encrypted" in str(error) else error
        raise CourseError(f"Cannot unpack {shown}: {cause}.") from error


def _members(archive: zipfile.ZipFile) -> dict[PurePosixPath, zipfile.ZipInfo]:
    """Its files by name. Some Windows programs write a backslash between folders."""
    named = ((member.filename.replace("\\", "/"), member) for member in archive.infolist())
    files = ((PurePosixPath(name), member) for name, member in named if not name.endswith("/"))
    return {n: member for n, member in files if n.parts and not any(map(is_clutter, n.parts))}


def names(path: Path) -> list[PurePosixPath]:
    with _opened(path, path.name) as archive:
        return list(_members(archive))


def unpack(path: Path, to: Path, shown: str, factor: int = 1) -> None:
    """Write plain files under `to`, and nowhere else. None gets longer than it says it is."""
    with _opened(path, shown) as archive:
        members = _members(archive)
        most_files, most_bytes = factor * MAX_FILES, factor * MAX_BYTES
        if len(members) > most_files or sum(m.file_size for m in members.values()) > most_bytes:
            raise CourseError(
                f"Cannot unpack {shown}: it holds more than {most_bytes // 10**6:,} MB, "
                f"or more than {most_files:,} files."
            )
        for name, member in members.items():
            if ".." in name.parts or any(PureWindowsPath(part).anchor for part in name.parts):
                raise CourseError(f"Cannot unpack {shown}: {name} would land outside its folder.")
            (to / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as packed, open(to / name, "wb") as file:
                shutil.copyfileobj(packed, file)
