"""Writing files so that a failure leaves what was there before."""

import os
import uuid
from pathlib import Path

from .errors import CourseError


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace `path` with `content` (text as UTF-8) in one move, or raise and change nothing."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise CourseError(f"Cannot write {path}: it is not an ordinary file.")
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot write {path}: {error.strerror}.") from error
