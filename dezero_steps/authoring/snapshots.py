"""Record each step's diff, and carry a fix forward through the later snapshots.

A step is out of date when its recorded diff is no longer its real one. To merge, we need the step
before it as it was when that diff was recorded. `record` keeps a copy under build/, and for a fresh
clone there is git's history. Either is trusted only if it reproduces the recorded diff.

An edit whose lines are missing from some steps is kept in the journal, until they return.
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
from ..reading.source import Block, Files
from . import journal
from .journal import Journal, Overlap, Pending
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


def _merge_from(before: Step, step: Step) -> tuple[Files, Merge]:
    """The step before as it was, and the merge of what it has gained since."""
    later, expected = changes.version(step), recorded(step)
    for base in _former_versions(before, step):
        if changes.Changes(base, later).labelled() == expected:
            return base, Merge(base, changes.version(before), later)
    raise CourseError(
        f"Step {step.number} has edits of its own that are not recorded. Once it is right, "
        f"with any fix from step {before.number}, run `record {step.number}` and sync again."
    )


def _return_of(lines: list[str], block: Block, after: Step) -> Step | None:
    """The first later step in which the block's definition has one of these lines again."""
    for step in catalog.steps()[after.number :] if lines else ():
        files = changes.version(step)
        likely = {file: text for file, text in files.items() if any(x in text for x in lines)}
        for other in source.blocks(likely):
            is_same = other.name == block.name and (block.is_named or other.file == block.file)
            if is_same and set(lines) & set(other.texts):
                return step
    return None


def _carry(before: Step, step: Step, log: Journal) -> bool:
    """Merge a fix into the next step. An edit whose lines only come back later waits for them."""
    base, merge = _merge_from(before, step)
    log.reached.append(before.number)
    for index, edit in merge.edits.items():
        name = edit.block.name
        if due := _return_of(merge.lost_lines(index), edit.block, step):
            fixed = changes.version(before)
            log.pending.append(Pending(base, fixed, index, name, before.number, due.number))
            if merge.is_deleted(index):
                merge.withdraw(index)
    return _store(merge, step, log)


def _resume(edit: Pending, step: Step, log: Journal) -> bool:
    """Merge a pending edit into the step in which its lines return."""

    def merge_into(target: Step) -> Merge:
        return Merge(edit.base, edit.fixed, changes.version(target), only=edit.index)

    merge, origin = merge_into(step), merge_into(catalog.get_step(edit.last))
    log.pending.remove(edit)
    if not origin.done and not origin.overlaps:  # as after `git restore`
        log.notes.append(f"An edit to {edit.symbol} was undone in step {edit.last}, so it ends.")
        return False
    gap = journal.spans(list(range(edit.last + 1, edit.due)))
    log.notes.append(f"An edit to {edit.symbol} waited for its lines through {gap}.")
    return _store(merge, step, log)


def _store(merge: Merge, step: Step, log: Journal) -> bool:
    """Write a merge into its step, and say whether that changed it. Stop at an overlap."""
    later, files = changes.version(step), merge.files
    for file, text in files.items():
        if text != later.get(file):
            _write(step.path if file == changes.ONE_FILE else step.path / file, text)
    for file in later.keys() - files.keys():
        (step.path / file).unlink()
    for index in sorted(merge.done):
        name = merge.edits[index].block.name
        log.notes.append(f"An edit to {name} ends at step {step.number}, which already has it.")
    if changed := (clean := merge.merged(markers=False)) != later:
        log.reached.append(step.number)
    if merge.overlaps:
        log.overlap = Overlap(step.number, merge.overlaps, journal.digest(clean))
        raise CourseError(
            f"The fix overlaps step {step.number}'s own change to {', '.join(merge.overlaps)}. "
            f"Settle each '<<<<<<<' in steps/{step.path.name}, run `record {step.number}`, "
            "and sync again."
        )
    record(step)
    return changed


def _note_settlement(overlap: Overlap, step: Step, log: Journal) -> None:
    names, number = ", ".join(overlap.symbols), step.number
    if journal.digest(changes.version(step)) == overlap.unsettled:
        log.notes.append(f"An edit to {names} was left out of step {number}, and so ends there.")
    else:
        log.notes.append(f"An edit to {names} goes on as it was settled by hand in step {number}.")
        log.reached.append(number)
    log.overlap = None


def _update(step: Step, log: Journal) -> bool:
    """Bring one step up to date, and say whether that changed it."""
    _refuse_markers(step)
    changed = False
    if changes.step_diff(step) != recorded(step):
        if (before := changes.previous(step)) is None:
            raise CourseError("Step 1 has edits that are not recorded: run `record 1` first.")
        changed = _carry(before, step, log)
    if log.overlap and log.overlap.step == step.number:
        _note_settlement(log.overlap, step, log)
    for edit in [edit for edit in log.pending if edit.due == step.number]:
        changed |= _resume(edit, step, log)
    return changed


def sync() -> Iterator[str]:
    """Merge into each step whatever the one before has gained, and yield the lines of a report.

    Whether it ends or stops, the report says how far the fix has come.
    """
    log = journal.load()
    try:
        for step in catalog.steps():
            if _update(step, log):
                yield f"Merged into step {step.number}."
    except CourseError:
        yield from log.report()
        raise
    finally:
        log.save()
    yield from log.report()
    journal.path().unlink()
