"""Record each step's diff, and carry a fix forward through the later snapshots.

A step is out of date when its recorded diff is no longer its real one. To merge, we need the step
before it as it was when that diff was recorded. `record` keeps a copy under build/, and for a fresh
clone there is git's history. Either is trusted only if it reproduces the recorded diff.
"""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .. import catalog
from ..catalog import Step
from ..errors import CourseError
from ..files import write_atomically
from ..reading import changes, source
from ..reading.source import Files
from .merge import MARKER, Merge


def _copy_path(step: Step) -> Path:
    return catalog.ROOT / "build" / "recorded" / f"before_{step.module_name}.json"


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text)


def _refuse_markers(step: Step) -> None:
    for file, text in source.files(step).items():
        if MARKER in text:
            raise CourseError(f"Step {step.number} has an overlap left in {file}: see '<<<<<<<'.")


def recorded(step: Step) -> str | None:
    """The step's diff as it was recorded, if it has been."""
    path = changes.diff_path(step)
    return path.read_text(encoding="utf-8-sig") if path.exists() else None


def record(step: Step) -> bool:
    """Accept the step's difference from the one before. Return whether its diff file changed."""
    _refuse_markers(step)
    text = changes.step_diff(step)
    _write(_copy_path(step), json.dumps(changes.version(changes.previous(step))))
    if changed := text != recorded(step):
        _write(changes.diff_path(step), text)
    return changed


def _git(*arguments: str) -> str:
    """Git's answer, which is empty outside a repository."""
    command = ["git", *arguments]
    return subprocess.run(command, cwd=catalog.ROOT, capture_output=True, encoding="utf-8").stdout


def _former_versions(before: Step, step: Step) -> Iterator[Files]:
    if _copy_path(step).exists():
        yield json.loads(_copy_path(step).read_text(encoding="utf-8"))
    path = before.path.relative_to(catalog.ROOT).as_posix()
    for commit in _git("log", "--format=%H", "--", path).split():
        names = _git("ls-tree", "-r", "--name-only", commit, "--", path).splitlines()
        yield {
            name.removeprefix(path).lstrip("/") or changes.ONE_FILE: _git(
                "show", f"{commit}:./{name}"
            )
            for name in names
            if name.endswith(".py")
        }


def _carry(before: Step, step: Step) -> None:
    later, expected = changes.version(step), recorded(step)
    for base in _former_versions(before, step):
        if changes.Changes(base, later).labelled() == expected:
            break
    else:
        raise CourseError(
            f"Step {step.number} has edits of its own that are not recorded. Once it is right, "
            f"with any fix from step {before.number}, run `record {step.number}` and sync again."
        )
    merge = Merge(base, changes.version(before), later)
    for file, text in merge.files.items():
        if text != later.get(file):
            _write(step.path if file == changes.ONE_FILE else step.path / file, text)
    for file in later.keys() - merge.files.keys():
        (step.path / file).unlink()
    if merge.overlaps:
        raise CourseError(
            f"The fix overlaps step {step.number}'s own change to "
            f"{', '.join(dict.fromkeys(merge.overlaps))}. Settle each '<<<<<<<' in "
            f"steps/{step.path.name}, run `record {step.number}`, and sync again."
        )


def sync() -> Iterator[Step]:
    """Merge into each step whatever the one before has gained, and yield the steps so updated."""
    for step in catalog.steps():
        _refuse_markers(step)
        if changes.step_diff(step) != recorded(step):
            if (before := changes.previous(step)) is None:
                raise CourseError("Step 1 has edits that are not recorded: run `record 1` first.")
            _carry(before, step)
            record(step)
            yield step
