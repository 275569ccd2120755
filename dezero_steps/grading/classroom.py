"""Mark many submissions at once, in a pool of processes."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from .. import progress
from ..errors import CourseError
from . import flags, machine, marking
from .assignment import Assignment
from .marks import Marks
from .scheme import scheme_of
from .submissions import Submission

ENVIRONMENT = {
    "PYTEST_ADDOPTS": "",
    "PYTEST_PLUGINS": "",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",  # so that a mark which hangs on the order of a set stays the same
    "PYTHONSAFEPATH": "1",
    "MPLBACKEND": "agg",
    "OMP_NUM_THREADS": "1",  # each core has a student of its own
    "OPENBLAS_NUM_THREADS": "1",
    progress.SWITCH: "off",
}


def _prepare(scratch: Path) -> None:
    """End a process of the pool quietly on Ctrl+C, or when the command is killed.

    Its temporary files go in `scratch`, which outlives it and is then removed.
    """
    tempfile.tempdir = str(scratch)

    def follow() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        leave()

    def leave(*_: object) -> None:
        for child in multiprocessing.active_children():
            child.kill()
        os._exit(1)

    signal.signal(signal.SIGINT, leave)
    threading.Thread(target=follow, daemon=True).start()


@contextmanager
def _pool(jobs: int, scratch: Path) -> Iterator[ProcessPoolExecutor]:
    before = dict(os.environ)
    os.environ.update(ENVIRONMENT)
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _prepare, (scratch,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        for name in ENVIRONMENT.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def mark_all(
    submissions: list[Submission],
    assignment: Assignment,
    jobs: int,
    scratch: Path,
    note: Callable[[str], None],
    done: Callable[[Marks], None],
) -> list[Marks]:
    """The marks, in order. `done` gets each as it comes, before it is compared with the others."""
    if sys.flags.optimize:
        raise CourseError("The tests need `assert`: run Python without -O or PYTHONOPTIMIZE.")
    everyone: list[Marks] = []
    try:
        with _pool(max(min(jobs, len(submissions)), 1), scratch) as pool:
            scheme = pool.submit(scheme_of, assignment).result() if assignment.steps else None
            for line in scheme.notes if scheme else []:
                note(line)
            for job in [pool.submit(marking.mark, s, assignment, scheme) for s in submissions]:
                everyone.append(job.result())
                done(everyone[-1])
    except (machine.Fault, OSError, BrokenExecutor) as error:
        fault = error if isinstance(error, machine.Fault) else machine.Fault(error)
        for submission in submissions[len(everyone) :]:
            everyone.append(marking.unchecked(submission, assignment, str(fault)))
            done(everyone[-1])
    flags.compare(everyone)
    return everyone
