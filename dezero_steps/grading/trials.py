"""Run the course's tests and the teacher's on a framework. A test that hangs costs only itself."""

import os
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from .. import catalog
from ..errors import CourseError
from ..mine import code, worker
from ..mine.checking import Outcome, Request, Result, explain_stop, explain_timeout, seconds_for
from ..mine.failures import Failure
from ..mine.parts import plan_of, tests_of
from . import machine, material, processes
from .assignment import Assignment
from .material import PRIVATE
from .processes import Line, Run
from .withholding import withheld

HASTE = 10  # after a timeout, each test gets a tenth of the time, but at least a second

Key = tuple[int, str, str]


def key_of(test: Outcome) -> Key:
    return test.step, test.part, test.title


def column_of(test: Outcome) -> str:
    """The name of a test's part, as in "16/order" or "private/sin"."""
    return test.part if is_private(test) else f"{test.step}/{test.part}"


def is_private(test: Outcome) -> bool:
    return test.part.startswith(f"{PRIVATE}/")


def is_assigned(test: Outcome, assignment: Assignment) -> bool:
    return any(step.number == test.step for step in assignment.steps)


@dataclass
class Job:
    workspace: Path
    assignment: Assignment
    only_assigned: bool
    done: set[Key]
    is_hasty: bool = False


class Trial(worker.Trial):
    """The tests of `check`, with the teacher's added, and those of the assignment first."""

    def __init__(self, line: Line, job: Job) -> None:
        self.line, self.job, self.private = line, job, material.plans(job.assignment.material)
        last = job.assignment.steps[-1].number
        super().__init__(Request(str(job.workspace), last, None, False, None, False, last + 1))
        if job.only_assigned:
            self.files = list(map(tests_of, job.assignment.steps))
        self.files += self.private

    def tell(self, **event: Any) -> None:
        self.line.tell(**event)

    def begin(self, test: int | None, step: int) -> None:
        seconds = self.job.assignment.seconds or seconds_for(step)
        if self.job.is_hasty and test is not None:
            seconds = min(seconds, max(seconds / HASTE, 1))
        self.tell(begin=test)
        self.line.allow(seconds)

    def load(self, spare: Path | None) -> ModuleType:
        with withheld(self.job.assignment.steps[0].number):
            return super().load(spare)

    def asked(self, item: pytest.Function) -> Outcome | None:
        if item.path not in self.private:
            test = super().asked(item)
        elif (place := self.private[item.path].place_of(item.originalname)) is None:
            return None
        else:
            part, declared = place
            title, name = f"{part.name}: {worker.title_of(item)}", f"{PRIVATE}/{part.name}"
            test = Outcome(title, self.step.number, name, declared.is_extra, declared.about)
        return test if test and not test.is_extra and key_of(test) not in self.job.done else None

    def rank(self, test: Outcome) -> tuple[bool, ...]:
        return not is_assigned(test, self.job.assignment), is_private(test)

    def explain(self, error: BaseException, idea: str = "") -> Failure:
        """Of a private test, show the one line that failed."""
        failure = super().explain(error, idea)
        failure.got = failure.got.replace(f"{self.workspace}{os.sep}", "")  # it is only our copy
        for frame in traceback.extract_tb(error.__traceback__):
            if not failure.given and Path(frame.filename) in self.private:
                failure.given = frame.line or ""
        return failure


def _work(line: Line, job: Job) -> None:
    worker.run(Trial(line, job))


def run(
    workspace: Path, assignment: Assignment, scratch: Path, only_assigned: bool = False
) -> Result:
    """Every core test, in a new process after each that hangs or crashes."""
    result = Result(assignment.steps[-1])
    for step in catalog.steps()[: result.step.number]:
        plan_of(step)  # read once here, and not again in every fork
    job = Job(workspace, assignment, only_assigned, set())
    while True:
        attempt = processes.run(scratch, _work, job)
        stopped = _read(attempt, result, workspace / code.FOLDER)
        if stopped is None or not is_assigned(stopped, assignment):
            break
        job.done = {key_of(test) for test in result.outcomes if test.is_clear or test.failure}
        job.is_hasty |= attempt.timed_out
        if len(job.done) == len(result.outcomes):
            break
    failures = filter(None, [result.unloadable, *(test.failure for test in result.outcomes)])
    if complaints := [failure.got for failure in failures]:
        machine.require_innocence(scratch, complaints)
    return result


def _read(attempt: Run, result: Result, mine: Path) -> Outcome | None:
    """Add a process's events to the result, and return the test in which it stopped, if any."""
    loading = Outcome("", 0, "", False, "")
    tests, test = [], loading
    for event in attempt.events:
        match event:
            case {"broken": problem}:
                raise CourseError(f"The tests cannot be loaded. {problem}")
            case {"tests": listed}:
                known = {key_of(test): test for test in result.outcomes}
                tests = [known.get(key_of(new := Outcome(**fields)), new) for fields in listed]
                result.outcomes = result.outcomes or tests
            case {"begin": index}:
                test = loading if index is None else tests[index]
            case {"passed": _}:
                test.passed = True
            case {"skipped": reason}:
                test.skipped = reason
            case {"failed": fields}:
                test.failure = Failure(**fields | {"test": test.title, "step": test.step})
    unrun = [each for each in tests if not each.is_clear and not each.failure]
    if loading.failure or not unrun:
        result.unloadable = loading.failure
        return None
    test = loading if test is loading else unrun[0]
    if attempt.timed_out:
        test.failure = explain_timeout(attempt.stack, mine, attempt.seconds)
    else:
        test.failure = explain_stop(attempt.status)
    test.failure.test, test.failure.step = test.title, test.step
    result.unloadable = loading.failure
    return test
