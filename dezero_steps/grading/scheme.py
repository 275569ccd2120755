"""What earns points. It is found by trying the course's answer, and the code that students get."""

import tempfile
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from .. import catalog
from ..errors import CourseError, suggestion
from ..exercises.registry import exercises_of
from ..mine import code, supplies
from ..mine.checking import Result
from ..mine.parts import plan_of
from ..reading import source
from . import answers, machine, material, trials
from .assignment import Assignment
from .notebooks import Attempt
from .trials import Key


@dataclass
class Tests:
    """The tests of one part."""

    keys: set[Key] = field(default_factory=set)
    free: int = 0  # how many of them the starter code passes

    def share(self, passed: int) -> float:
        """How much of the way from the starter code to a finished part, from 0 to 1."""
        return max(passed - self.free, 0) / (len(self.keys) - self.free)


@dataclass
class Scheme:
    assignment: Assignment
    parts: dict[str, Tests] = field(default_factory=dict)
    exercises: list[str] = field(default_factory=list)
    points: dict[str, float] = field(default_factory=dict)  # of each part and exercise
    notes: list[str] = field(default_factory=list)  # for the teacher


@cache
def scheme_of(assignment: Assignment) -> Scheme:
    """Raises `machine.Fault` if even the course's answers fail here."""
    scheme = Scheme(assignment)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        if assignment.has_code:
            _add_parts(scheme, Path(name))
        if assignment.has_notebooks:
            _add_exercises(scheme, Path(name))
    names = [*scheme.parts, *scheme.exercises]
    chosen = material.points(assignment.material)
    for unknown in sorted(chosen.keys() - set(names)):
        scheme.notes.append(
            f"{material.POINTS} has {unknown!r}, which is not marked here."
            + suggestion(unknown, names)
        )
    scheme.points = {name: chosen.get(name, 1) for name in names}
    scheme.parts = {name: tests for name, tests in scheme.parts.items() if scheme.points[name]}
    scheme.exercises = [name for name in scheme.exercises if scheme.points[name]]
    return scheme


def _tried(files: dict[str, bytes], assignment: Assignment, scratch: Path, **how: bool) -> Result:
    workspace = Path(tempfile.mkdtemp(dir=scratch))
    for name, content in files.items():
        (path := workspace / code.FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return trials.run(workspace, assignment, scratch, **how)


def answer_to(step: catalog.Step) -> dict[str, str]:
    """A snapshot's files, by path within `mine/`."""
    files = source.files(step.number)
    if step.path.is_dir():
        return {f"{code.NAME}/{name}": text for name, text in files.items()}
    return dict.fromkeys([code.SINGLE], "".join(files.values()))


def _add_parts(scheme: Scheme, scratch: Path) -> None:
    assignment, steps = scheme.assignment, scheme.assignment.steps
    files = {name: text.encode() for name, text in answer_to(steps[-1]).items()}
    answer = _tried(files, assignment, scratch)
    failures = (test.failure for test in answer.core if not trials.is_private(test))
    if failure := answer.unloadable or next(filter(None, failures), None):
        raise machine.Fault(f"the course's own answer fails here. {failure.line()}")

    # What is handed out is free. So is all that the steps before a part's own step achieve.
    free: set[Key] = set()
    for i, step in enumerate(steps):
        asked = replace(assignment, steps=steps[i:], material=None) if i else assignment
        result = _tried(supplies.with_start(step), asked, scratch, only_assigned=True)
        free |= {trials.key_of(test) for test in result.core if test.passed}

    for test in sorted(answer.core, key=lambda test: (trials.is_private(test), test.step)):
        if not trials.is_assigned(test, assignment):
            continue
        if test.skipped is not None:
            note = f"Some tests of {trials.column_of(test)} are not counted: {test.skipped}"
            scheme.notes += [note] * (note not in scheme.notes)
            continue
        tests = scheme.parts.setdefault(trials.column_of(test), Tests())
        tests.keys.add(trials.key_of(test))
        tests.free += trials.key_of(test) in free
    idle = [name for name, tests in scheme.parts.items() if tests.free == len(tests.keys)]
    scheme.parts = {name: tests for name, tests in scheme.parts.items() if name not in idle}
    tried = set(map(trials.column_of, answer.core))
    named = (f"{s.number}/{p.name}" for s in steps for p in plan_of(s).parts if not p.optional)
    for names, why in (
        (idle, "they need no new code"),
        ([name for name in named if name not in tried], "a later step replaces them"),
    ):
        if names:
            scheme.notes.append(f"These parts earn nothing, as {why}: {', '.join(names)}.")


def _add_exercises(scheme: Scheme, scratch: Path) -> None:
    assignment = scheme.assignment
    private = material.exercises(assignment.material)
    for item in [*(item for s in assignment.steps for item in exercises_of(s)), *private.values()]:
        model = Attempt((item.solution,), material.answer_name(item.solution))
        verdict = answers.verdict(item.name, model, assignment, scratch, scratch)
        if verdict.outcome != "correct":
            kind = CourseError if item.name in private else machine.Fault
            raise kind(f"The solution of {item.name} fails its own check. {verdict.explanation}")
        scheme.exercises.append(item.name)
