"""Writing a file so that a failure leaves what was there before."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]


@contextlib.contextmanager
def atomic_file(path: FilePath) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path`, in one move, once it is complete."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if Path(path).exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is no ordinary file, but a pipe or the like")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # on the disk, not merely on its way there
        if target.exists():
            shutil.copymode(target, draft)  # a private file stays private
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
