"""Write a snapshot out as a package called `dezero`."""

import os
import tempfile
from pathlib import Path

from .catalog import Step
from .errors import CourseError
from .import_alias import NAME


def export_step(step: Step, folder: Path) -> Path:
    """Create `folder`/dezero, whole or not at all, and return it. Nothing is ever replaced."""
    package = folder / NAME
    if step.path.is_dir():
        files = {name: (step.path / name).read_bytes() for name in _names(step.path)}
    else:
        files = {Path("__init__.py"): step.path.read_bytes()}
    try:
        if _holds(package, files):
            return package
        for taken in (package, package.with_suffix(".py")):  # a package would hide dezero.py
            if os.path.lexists(taken):
                raise CourseError(f"{taken} already exists: move it, or name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=folder) as scratch:
            draft = Path(scratch, NAME)
            for name, content in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
            draft.rename(package)
    except FileExistsError as error:
        raise CourseError(f"Cannot write {package}: {error.filename} is in the way.") from error
    except OSError as error:
        raise CourseError(f"Cannot write {package}: {error.strerror}.") from error
    return package


def _names(package: Path) -> set[Path]:
    names = (path.relative_to(package) for path in package.rglob("*") if path.is_file())
    return {name for name in names if "__pycache__" not in name.parts}


def _holds(package: Path, files: dict[Path, bytes]) -> bool:
    """Is this very snapshot there already?"""
    return _names(package) == set(files) and all(
        (package / name).read_bytes() == content for name, content in files.items()
    )
