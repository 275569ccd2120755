"""Run a piece of a student's code in a process of its own, which reports through a pipe.

On Linux the process is a fork, so NumPy, pytest and IPython are imported once for many students.
"""

import faulthandler
import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import IO, Any

from ..mine.checking import GRACE_SECONDS, STACK
from ..mine.worker import limit_memory
from . import machine

# A limit counts the processor's time, so a busy machine costs no marks. Code that only waits is
# stopped after so many times as long.
WAITING_FACTOR = 3

Event = dict[str, Any]


class Line:
    """The child's end of the pipe."""

    def __init__(self, pipe: Any, stack: IO[str]) -> None:
        self.pipe, self.stack = pipe, stack

    def tell(self, **event: Any) -> None:
        self.pipe.send(event)

    def allow(self, seconds: float) -> None:
        """Start the clock. When it runs out, C code writes down the stack and ends the process."""
        self.tell(seconds=seconds)
        if sys.platform == "win32":
            faulthandler.dump_traceback_later(seconds, exit=True, file=self.stack)
        else:
            faulthandler.register(signal.SIGPROF, self.stack, chain=True)
            faulthandler.register(signal.SIGALRM, self.stack, chain=True)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            signal.setitimer(signal.ITIMER_REAL, seconds * WAITING_FACTOR)


@dataclass
class Run:
    events: list[Event]
    seconds: float  # the last limit that was set
    status: int | None  # None if it fell silent and was killed
    stack: str

    @property
    def timed_out(self) -> bool:
        return self.status is None or bool(self.stack)


def run(scratch: Path, work: Callable[..., None], *arguments: Any) -> Run:
    """Call `work(line, *arguments)` in a new folder. It must call `line.allow` first."""
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / STACK).touch()
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(theirs, folder, work, arguments))
    child.start()
    theirs.close()
    events, seconds = [], 0.0
    try:
        with suppress(EOFError):
            while ours in _ready([ours, child.sentinel], seconds):
                events.append(ours.recv())
                seconds = events[-1].get("seconds", seconds)
        child.join(GRACE_SECONDS / 10)
        status = child.exitcode
    finally:
        ours.close()
        if sys.platform != "win32":  # with any processes that it started
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        child.join()
    for event in events:
        if "trouble" in event:
            raise machine.Fault(event["trouble"])
    if not seconds:
        raise machine.Fault(f"the checks did not start (exit status {status}).")
    if sys.platform != "win32" and status == -signal.SIGKILL:
        raise machine.Fault("the system killed the check, as it does when memory runs out.")
    return Run(events, seconds, status, (folder / STACK).read_text("ascii", errors="replace"))


def _ready(sources: list[Any], seconds: float) -> list[Any]:
    return wait(sources, seconds * WAITING_FACTOR + GRACE_SECONDS)


def _child(pipe: Any, folder: Path, work: Callable[..., None], arguments: tuple) -> None:
    try:
        if sys.platform != "win32":
            os.setsid()
        gc.freeze()  # or each collection would go through all that a fork inherits
        os.chdir(folder)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        limit_memory()
        work(Line(pipe, open(STACK, "w")), *arguments)
    except Exception as error:  # of our own, since `work` catches the student's
        pipe.send({"trouble": traceback.format_exception_only(error)[0].strip()})
    os._exit(0)  # without waiting for any thread that the student started
