"""Put a built website in its folder, replacing only the files that an earlier build wrote."""

import os
from pathlib import Path

from ...errors import CourseError
from ...files import write_atomically

MANIFEST = ".dezero-site"  # the names of the build's files, one to a line


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def refuse_unless_ours(target: Path) -> None:
    """Allow a folder that is new, empty or an earlier build."""
    try:
        if target.exists() and any(target.iterdir()) and not (target / MANIFEST).is_file():
            raise CourseError(f"{target} holds other files: name a new or an empty folder.")
    except OSError as error:
        raise CourseError(f"Cannot write the website to {target}: {error.strerror}.") from error


def publish(built: Path, target: Path) -> None:
    """Copy the website into `target`, and remove what the last build wrote and this one did not."""
    manifest, new = target / MANIFEST, _files(built)
    try:
        target.mkdir(parents=True, exist_ok=True)
        old = set(manifest.read_text("utf-8").splitlines()) if manifest.exists() else set()
        for name in sorted(new - old):
            if os.path.lexists(target / name):
                raise CourseError(f"The website would overwrite {target / name}: move it away.")
        # Claim the files first, so that a build which is cut off can be run again.
        write_atomically(manifest, "\n".join(sorted(old | new)))
        for name in new:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target / name, (built / name).read_bytes())
        for name in (old - new) & _files(target):
            (target / name).unlink()
        write_atomically(manifest, "\n".join(sorted(new)))
    except OSError as error:
        raise CourseError(f"Cannot write the website to {target}: {error.strerror}.") from error
