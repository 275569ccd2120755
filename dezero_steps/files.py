"""Writing files so that a failure leaves what was there before."""

import os
import stat
import uuid
from contextlib import suppress
from pathlib import Path

from .errors import CourseError


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace `path` with `content` (text as UTF-8) in one move, or raise and change nothing.

    A file that is replaced keeps its mode and, where we may set them, its owner and group.
    """
    target = Path(os.path.realpath(os.path.expanduser(path)))
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        old = target.stat() if target.exists() else None
        if old and not stat.S_ISREG(old.st_mode):
            raise CourseError(f"Cannot write {path}: it is not an ordinary file.")
        try:
            draft.touch(0o600 if old else 0o666)  # what was private must not be readable meanwhile
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if old:
                _copy_access(old, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot write {path}: {error.strerror}.") from error


def _copy_access(old: os.stat_result, draft: Path) -> None:
    if hasattr(os, "chown"):
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):  # only root may do the second
            with suppress(OSError):
                os.chown(draft, owner, group)
    with suppress(PermissionError):  # a file system without modes, such as FAT
        draft.chmod(stat.S_IMODE(old.st_mode))
