"""Run the step tests on a learner's code, in a process that can be stopped."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from .. import catalog, progress
from ..catalog import Step
from ..errors import CourseError
from . import code
from .failures import Failure
from .parts import Part, plan_of

EVENTS = "events.jsonl"
STACK = "stack.txt"
MEMORY_BYTES = 4 * 2**30
GRACE_SECONDS = 60  # for starting Python on a busy machine
LAST_QUICK_STEP = 51


def seconds_for(step: int) -> int:
    """The time allowed for one test. Later ones train networks and run compilers."""
    return 10 if step <= LAST_QUICK_STEP else 60


@dataclass
class Request:
    """What the worker is to run."""

    workspace: str
    step: int
    seconds: float | None
    thorough: bool
    part: str | None
    alone: bool
    extras_from: int  # the first step whose extra tests are run


@dataclass(eq=False)
class Outcome:
    """One test, and how it went."""

    title: str
    step: int
    part: str
    is_extra: bool
    about: str
    passed: bool = False
    skipped: str | None = None  # the reason
    failure: Failure | None = None

    @property
    def is_clear(self) -> bool:
        """False too for a test that never ran, after a timeout or a crash."""
        return self.passed or self.skipped is not None


@dataclass
class Result:
    """How a framework fared at one step. The counts are of core tests."""

    step: Step
    outcomes: list[Outcome] = field(default_factory=list)
    unloadable: Failure | None = None  # why the framework could not be imported

    @property
    def core(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.is_extra]

    @property
    def extras(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.is_extra]

    @property
    def total(self) -> int:
        return len(self.core)

    @property
    def passed(self) -> int:
        return sum(outcome.passed for outcome in self.core)

    @property
    def skipped(self) -> list[str]:
        return [outcome.skipped for outcome in self.core if outcome.skipped is not None]

    @property
    def failure(self) -> Failure | None:
        """The first failure of the first unfinished part, or else of an earlier step."""
        return self.unloadable or next((o.failure for o in self.core if o.failure), None)

    def of(self, part: Part) -> list[Outcome]:
        """The tests that decide whether one of this step's parts is finished."""
        tests = self.extras if part.optional else self.core
        return [o for o in tests if (o.step, o.part) == (self.step.number, part.name)]


def check(
    workspace: Path,
    step: Step,
    seconds: float | None = None,
    thorough: bool = False,
    *,
    part: str | None = None,
    alone: bool = False,
    extras: Literal["none", "step", "all"] = "step",
) -> Result:
    """Try the framework in a workspace: on one `part`, on the step `alone`, or on all so far.

    Unless `thorough`, the `extras` run only if the core tests pass.
    """
    plan = plan_of(step)  # refuses a step without tests
    if part is not None:
        plan.part(part)
    mine = code.find(workspace).parent
    first = {"none": step.number + 1, "step": step.number, "all": 1}[extras]
    request = Request(
        str(workspace), step.number, seconds, thorough, part, alone or bool(part), first
    )
    with tempfile.TemporaryDirectory(prefix="dezero-check-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        for file in (EVENTS, STACK):
            (scratch / file).touch()
        status = _run(request, scratch, (seconds or seconds_for(step.number)) + GRACE_SECONDS)
        return _result(step, scratch, mine, status)


def _run(request: Request, scratch: Path, patience: float) -> int | None:
    """Run the worker, and return its exit status, or None if it fell silent and was killed."""
    unwanted = ("PYTEST_", "PYTHONOPTIMIZE", "PYTHONWARNINGS", "PYTHONINSPECT")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(unwanted)}
    environment |= {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONBREAKPOINT": "0",
        "OMP_NUM_THREADS": "1",  # the arrays are tiny, and threads take time to start
        "OPENBLAS_NUM_THREADS": "1",
        progress.SWITCH: "off",
    }
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.worker", json.dumps(asdict(request))],
        cwd=scratch,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        written = None
        while written != (written := (scratch / EVENTS).stat().st_size):
            with suppress(subprocess.TimeoutExpired):
                return process.wait(patience)
        return None
    finally:
        if sys.platform != "win32":  # with any processes that it started
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _result(step: Step, scratch: Path, mine: Path, status: int | None) -> Result:
    result, seconds = Result(step), None
    test = loading = Outcome("", 0, "", False, "")
    # What follows the last newline was cut off.
    for line in (scratch / EVENTS).read_text(encoding="utf-8").split("\n")[:-1]:
        match json.loads(line):
            case {"broken": problem}:
                raise CourseError(f"The course's tests cannot be loaded. {problem}")
            case {"tests": tests}:
                result.outcomes = [Outcome(**fields) for fields in tests]
            case {"begin": index, "seconds": seconds}:
                test = loading if index is None else result.outcomes[index]
            case {"passed": _}:
                test.passed = True
            case {"skipped": reason}:
                test.skipped = reason
            case {"failed": fields}:
                test.failure = Failure(**fields | {"test": test.title, "step": test.step})
    if seconds is None:
        raise CourseError(f"pytest did not start (exit status {status}): install the course again.")
    # The worker ends early of its own accord only after a failure, and before the extras.
    failed = loading.failure or result.failure or test.failure
    unrun = [o for o in result.outcomes if not o.is_clear and not o.failure]
    if unrun and (test in unrun or not failed):
        test = loading if test is loading else unrun[0]
        stack = (scratch / STACK).read_text(encoding="ascii", errors="replace")
        if stack or status is None:
            test.failure = explain_timeout(stack, mine, seconds)
        else:
            test.failure = explain_stop(status)
        test.failure.test, test.failure.step = test.title, test.step
    result.unloadable = loading.failure
    return result


def explain_stop(status: int | None) -> Failure:
    return Failure(
        f"Python stopped before the end, with exit status {status}",
        idea="Code may crash Python, use up the memory, or end the process itself.",
    )


def explain_timeout(stack: str, mine: Path, seconds: float) -> Failure:
    """Explain a test that ran out of time, from the stack that faulthandler wrote."""
    from .diagnosis import own_line, test_code

    def real(file: str) -> str:
        """faulthandler writes a path's other characters as escapes."""
        for folder in map(str, (mine, catalog.STEP_TESTS)):
            file = file.replace(folder.encode("ascii", "backslashreplace").decode(), folder)
        return file

    found = re.findall(r'^  File "(.*)", line (\d+) in ', stack, re.MULTILINE)
    frames = [(real(file), int(line)) for file, line in reversed(found)]
    return Failure(
        f"no answer within {seconds:g} s",
        given=test_code(frames),
        where=own_line(frames, mine),
        idea="Either a loop never ends, or the code is only slow: --timeout allows it more.",
    )
