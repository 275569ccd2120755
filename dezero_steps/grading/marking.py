"""Mark one submission. Whatever is wrong with it goes into its marks, and is never raised."""

import filecmp
import tempfile
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from .. import catalog, progress
from ..catalog import Step
from ..errors import CourseError
from ..exercises.checker import Verdict
from ..mine import code
from . import answers, flags, machine, notebooks, trials
from .assignment import Assignment
from .contents import Contents, Name, listed
from .marks import NO_CODE, Item, Marks
from .notebooks import Attempt, Notebook
from .scheme import Scheme, scheme_of
from .submissions import Submission

MAX_ATTEMPTS = 4  # at one exercise
RANKS = ("not attempted yet", "not right yet", "correct")


def unchecked(submission: Submission, assignment: Assignment, *problems: str) -> Marks:
    step = assignment.steps[-1].number if assignment.steps else None
    marks = Marks(submission, assignment.title, step, problems=list(problems))
    marks.flags += ["late"] * submission.is_late
    return marks


def mark(submission: Submission, assignment: Assignment, scheme: Scheme | None) -> Marks:
    """Without a `scheme`, the steps are those that the student's own files point to."""
    marks = unchecked(submission, assignment)
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as at:
            Marker(marks, Contents(submission, Path(at)), Path(at)).mark(assignment, scheme)
    except Exception as error:  # one submission must not cost the class its marks
        kept = ("steps_recorded", "exercises_recorded", "skipped", "step", "title")
        blank = unchecked(submission, assignment, *marks.problems, _in_words(error))
        return replace(blank, **{name: getattr(marks, name) for name in kept})
    return marks


def _in_words(error: Exception) -> str:
    if isinstance(error, CourseError):
        return str(error)
    if isinstance(error, OSError) and machine.is_shortage(str(error)):
        return str(machine.Fault(f"{error.strerror}."))
    return f"Cannot read it. {type(error).__name__}: {error}"


@dataclass
class Marker:
    marks: Marks
    contents: Contents
    scratch: Path

    def mark(self, assignment: Assignment, scheme: Scheme | None) -> None:
        marks, contents, workspace = self.marks, self.contents, self.scratch / "work"
        for problem in contents.problems:
            self._unreadable(problem)
        record = self._record()
        has_code = assignment.has_code and contents.take_framework(workspace)
        lessons = self._lessons() if assignment.has_notebooks else {}
        if scheme is None and (has_code or lessons):
            steps = self._own_steps(record, has_code, lessons)
            scheme = scheme_of(replace(assignment, steps=steps, has_code=has_code))
        found = self._notebooks(lessons, scheme.assignment) if scheme else {}
        marks.skipped = listed(contents.unused())
        if scheme is None or not (has_code or found):
            wanted = [f"{code.FOLDER}/{code.SINGLE} or other framework"] * assignment.has_code
            wanted += ["notebook of the assignment"] * assignment.has_notebooks
            raise CourseError(f"There is no {', and no '.join(wanted)}.")

        assignment = scheme.assignment
        marks.title, marks.step = assignment.title, assignment.steps[-1].number
        numbers = {str(step.number) for step in assignment.steps}
        marks.hints_used = sum(n for k, n in record.hints.items() if k.split("/")[0] in numbers)
        marks.exercises = [self._exercise(name, found, scheme) for name in scheme.exercises]
        if has_code:
            self._code(workspace, scheme)
            if (record.current or 0) > marks.step:
                marks.flags.append(f"has gone on to step {record.current}")
        elif scheme.parts:
            marks.result = NO_CODE
            marks.parts = [Item(n, scheme.points[n], 0, "not handed in") for n in scheme.parts]
            marks.problems.append("No framework was handed in.")
        else:
            marks.result = "pass" if all(item.share for item in marks.exercises) else "fail"
            wrong = (item for item in marks.exercises if not item.share)
            marks.problems += [f"{item.name}: {item.status}." for item in islice(wrong, 1)]

    def _unreadable(self, problem: str) -> None:
        self.marks.problems.append(problem)
        self.marks.flags += [flags.UNREADABLE] * (flags.UNREADABLE not in self.marks.flags)

    def _record(self) -> progress.Progress:
        try:
            record = self.contents.take_progress()
        except CourseError as error:
            self.marks.problems.append(str(error))
            return progress.Progress()
        self.marks.steps_recorded = len(record.steps)
        self.marks.exercises_recorded = len(record.exercises)
        return record

    def _lessons(self) -> dict[Name, set[int]]:
        """Each notebook, with the steps whose exercises it checks."""
        lessons = {}
        for name, path in self.contents.notebooks().items():
            try:
                lessons[name] = notebooks.lessons_in(path)
            except CourseError as error:
                self._unreadable(f"Cannot read {name}: {error}.")
        return lessons

    def _own_steps(
        self, record: progress.Progress, has_code: bool, lessons: dict[Name, set[int]]
    ) -> tuple[Step, ...]:
        """The step that their code is on, or else the lessons that they have worked in."""
        if has_code:
            numbers = {record.current} if record.current else set()
        else:
            edited = [name for name in lessons if not _is_as_given(self.contents.files[name])]
            numbers = set().union(*(lessons[name] for name in edited or list(lessons)[:1]))
        if not numbers:
            raise CourseError("No step is recorded: name one with --step.")
        return tuple(map(catalog.get_step, sorted(numbers)))

    def _notebooks(
        self, lessons: dict[Name, set[int]], assignment: Assignment
    ) -> dict[Name, Notebook]:
        """All but those of other lessons."""
        numbers, found = {step.number for step in assignment.steps}, {}
        for name, steps in lessons.items():
            if steps & numbers or not (steps or name.name == catalog.SYLLABUS):
                try:
                    found[name] = Notebook(self.contents.files[name])
                except CourseError as error:
                    self._unreadable(f"Cannot read {name}: {error}.")
        self.contents.used.update(found)
        return found

    def _exercise(self, name: str, found: dict[Name, Notebook], scheme: Scheme) -> Item:
        """The best attempt counts, in whichever notebook it stands."""
        item = answers.exercise_named(name, scheme.assignment)
        attempts: dict[Attempt, Path] = {}
        for file, notebook in found.items():
            for attempt in islice(notebook.attempts(item), MAX_ATTEMPTS):
                attempts.setdefault(attempt, self.contents.files[file].parent)
        hints = max((notebook.hints(item) for notebook in found.values()), default=0)
        self.marks.hints_used = (self.marks.hints_used or 0) + hints
        tried: list[tuple[Verdict, Attempt]] = []
        for attempt, home in islice(attempts.items(), MAX_ATTEMPTS):
            verdict = answers.verdict(name, attempt, scheme.assignment, self.scratch, home)
            tried.append((verdict, attempt))
            if verdict.outcome == "correct":
                break
        if not tried:
            return Item(name, scheme.points[name], 0, "not handed in")
        verdict, attempt = max(tried, key=lambda pair: RANKS.index(pair[0].outcome))
        if verdict.outcome != "not attempted yet":
            flags.of_answer(self.marks, item, attempt.own)
        is_right = verdict.outcome == "correct"
        words = [text for text in [item.reason if is_right else verdict.explanation] if text]
        return Item(name, scheme.points[name], int(is_right), verdict.outcome, words, attempt.own)

    def _code(self, workspace: Path, scheme: Scheme) -> None:
        marks = self.marks
        flags.of_code(marks, workspace, scheme.assignment)
        result = trials.run(workspace, scheme.assignment, self.scratch)
        marked: set[trials.Key] = set()
        for name, part in scheme.parts.items():
            tests = [test for test in result.core if trials.key_of(test) in part.keys]
            passed = sum(test.passed for test in tests)
            status = f"{passed} of {len(part.keys)} tests"
            status += f" (the starter code passes {part.free})" * bool(part.free)
            texts = [test.failure.text() for test in tests if test.failure]
            marks.parts.append(Item(name, scheme.points[name], part.share(passed), status, texts))
            marked |= part.keys
        public = (test for test in result.core if not trials.is_private(test))
        others = (test.failure for test in public if trials.key_of(test) not in marked)
        marks.unloadable, marks.unmarked = result.unloadable, next(filter(None, others), None)
        marks.flags += ["code does not import"] * bool(result.unloadable)
        marks.failure = result.failure
        marks.result = "fail" if result.failure else "pass"
        marks.tests_passed, marks.tests_total = result.passed, result.total
        marks.tests_skipped = len(result.skipped)


def _is_as_given(path: Path) -> bool:
    original = catalog.NOTEBOOKS / path.name
    return original.is_file() and filecmp.cmp(path, original, shallow=False)
