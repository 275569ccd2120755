"""Tell a fault of the grader's machine from a fault of the student's."""

import errno
import tempfile
from pathlib import Path

from ..errors import CourseError

SPARE_BYTES = 1_000_000
SHORTAGES = ("ENOSPC", "EDQUOT", "EFBIG", "EROFS", "ENOMEM", "ENFILE", "EAGAIN", "EIO")


class Fault(CourseError):
    """Something went wrong for which no student should lose a mark."""

    def __str__(self) -> str:
        return f"A fault of the grader's machine: {super().__str__()}"


def is_shortage(complaint: str) -> bool:
    """Does the text of an error tell of a full disk, or the like?"""
    numbers = (getattr(errno, name) for name in SHORTAGES if hasattr(errno, name))
    return any(f"[Errno {number}]" in complaint for number in numbers)


def require_innocence(scratch: Path, complaints: list[str]) -> None:
    """After failures, raise `Fault` if one tells of a shortage, or the disk is nearly full."""
    for complaint in filter(is_shortage, complaints):
        raise Fault(complaint)
    try:
        with tempfile.TemporaryFile(dir=scratch) as file:
            file.write(bytes(SPARE_BYTES))
    except OSError as error:
        raise Fault(f"cannot write to {tempfile.gettempdir()}: {error.strerror}.") from error
