"""Make a workspace for students: the chosen lessons, the starter code, and what to do."""

import os
import shutil
import tempfile
from pathlib import Path

from .. import catalog, progress, workspace
from ..errors import CourseError
from ..exercises.registry import exercises_of
from ..mine import code, supplies, tasks
from . import archives, material
from .assignment import SHEET, Assignment


def write(path: Path, assignment: Assignment) -> list[str]:
    """Write a new folder or zip, whole or not at all, and return the names at its top."""
    if os.path.lexists(path):
        raise CourseError(f"{path} is already there: name a new folder, or a new .zip.")
    path.parent.mkdir(parents=True, exist_ok=True)
    is_zip = archives.is_zip(path.name)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=path.parent) as scratch:
        folder = Path(scratch, path.stem if is_zip else path.name)
        _fill(folder, assignment)
        names = sorted(name for name in os.listdir(folder) if name != workspace.STATE)
        made = shutil.make_archive(str(folder), "zip", scratch, folder.name) if is_zip else folder
        os.rename(made, path)
    return names


def _fill(folder: Path, assignment: Assignment) -> None:
    lessons = [sitting.notebook for step in assignment.steps for sitting in step.sittings]
    workspace.copy_lessons(folder, [catalog.NOTEBOOKS / catalog.SYLLABUS, *lessons])
    if assignment.has_code:
        code.replace(folder, supplies.with_start(assignment.steps[0]), None)
        record = progress.Progress(current=assignment.steps[0].number)
        (folder / progress.FILE).write_text(record.text(), encoding="utf-8")
    (folder / SHEET).write_text(_sheet(assignment, folder), encoding="utf-8")
    if assignment.material and (extra := assignment.material / material.HANDOUT).is_dir():
        shutil.copytree(extra, folder, dirs_exist_ok=True, ignore=_clutter)


def _clutter(folder: str, names: list[str]) -> list[str]:
    return list(filter(archives.is_clutter, names))


def _heading(text: str) -> str:
    return f"{text}\n{'=' * len(text)}"


def _sheet(assignment: Assignment, folder: Path) -> str:
    """Of the teacher's material, it has the tasks and the names, and no test or solution."""
    steps = assignment.steps
    texts = [_heading(assignment.title), "In this folder, `dezero-steps lab` opens the lessons:"]
    texts.append("\n".join(f"  {s.notebook.name}" for step in steps for s in step.sittings))
    if assignment.has_notebooks:
        names = [item.name for step in steps for item in exercises_of(step)]
        private = material.exercises(assignment.material).values()
        names += [f"{e.name}: define `{material.answer_name(e.solution)}`" for e in private]
        texts.append("Answer these exercises in the notebooks, and save:")
        texts.append("\n".join(f"  {name}" for name in names))
    if assignment.has_code:
        onward = ", and `dezero-steps next` goes on to the next step" * (len(steps) > 1)
        texts.append(
            f"Write the parts below in {code.find(folder).relative_to(folder).as_posix()}.\n"
            "Keep to your own code: importing the course's earns nothing.\n"
            f"`dezero-steps check` tests your work{onward}."
        )
    texts.append("Hand in this whole folder, as a zip.")
    if assignment.has_code:
        for step in steps:
            texts += [_heading(f"Step {step.number}: {step.title}"), tasks.task_of(step)]
        for plan in material.plans(assignment.material).values():
            for part in plan.parts:
                texts += [_heading(f"From your teacher: {part.name}"), part.task]
                texts.append("`dezero-steps check` does not test this part.")
    return "\n\n".join(texts) + "\n"
