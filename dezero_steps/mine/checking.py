"""Run the step tests on a learner's code, in a process that can be stopped."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .. import catalog, progress
from ..catalog import Step
from ..errors import CourseError
from . import code
from .failures import Failure
from .tasks import task_of

EVENTS = "events.jsonl"
STACK = "stack.txt"
MEMORY_BYTES = 4 * 2**30
GRACE_SECONDS = 60  # for starting Python on a busy machine
LAST_QUICK_STEP = 51


def seconds_for(step: int) -> int:
    """The time allowed for one test. Later ones train networks and run compilers."""
    return 10 if step <= LAST_QUICK_STEP else 60


@dataclass
class Result:
    """How a framework fared in the tests that it must pass at one step."""

    step: Step
    total: int = 0
    passed: int = 0
    skipped: list[str] = field(default_factory=list)  # the reason for each
    failure: Failure | None = None  # the first


def check(
    workspace: Path, step: Step, seconds: float | None = None, thorough: bool = False
) -> Result:
    """Try the framework in a workspace. It stops at the first failure, unless `thorough`."""
    task_of(step)  # refuses a step without tests
    mine = code.find(workspace).parent
    request = {
        "workspace": str(workspace),
        "step": step.number,
        "seconds": seconds,
        "thorough": thorough,
    }
    with tempfile.TemporaryDirectory(prefix="dezero-check-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        for file in (EVENTS, STACK):
            (scratch / file).touch()
        status = _run(request, scratch, (seconds or seconds_for(step.number)) + GRACE_SECONDS)
        return _result(step, scratch, mine, status)


def _run(request: dict[str, object], scratch: Path, patience: float) -> int | None:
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
        [sys.executable, "-P", "-m", f"{__package__}.worker", json.dumps(request)],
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
    result, test = Result(step), None
    # What follows the last newline was cut off.
    for line in (scratch / EVENTS).read_text(encoding="utf-8").split("\n")[:-1]:
        match json.loads(line):
            case {"broken": problem}:
                raise CourseError(f"The course's tests cannot be loaded. {problem}")
            case {"total": total}:
                result.total = total
            case {"begin": _} as event:
                test = event
            case {"passed": _}:
                result.passed += 1
            case {"skipped": reason}:
                result.skipped.append(reason)
            case {"failed": parts} if test and not result.failure:
                result.failure = Failure(**parts | {"test": test["begin"], "step": test["step"]})
    if test is None:
        raise CourseError(f"pytest did not start (exit status {status}): install the course again.")
    if result.failure is None and result.passed + len(result.skipped) < result.total:
        stack = (scratch / STACK).read_text(encoding="ascii", errors="replace")
        if stack or status is None:
            result.failure = _timeout(stack, mine, test["seconds"])
        else:
            result.failure = Failure(
                f"Python stopped before the end, with exit status {status}",
                cause="The code crashed Python, ran out of memory, or ended the process itself.",
            )
        result.failure.test, result.failure.step = test["begin"], test["step"]
    return result


def _timeout(stack: str, mine: Path, seconds: float) -> Failure:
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
        cause="An endless loop. Does every round take something off the list that it works "
        "through? If the code is only slow, allow it more with --timeout.",
    )
