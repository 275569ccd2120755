"""What a learner has done, kept in one small file of the workspace.

Every change rereads the file under a lock and replaces it in one move. So several kernels and
terminals can write at once, and a reader needs no lock.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from . import catalog, workspace
from .errors import CourseError
from .files import write_atomically

FILE = Path(workspace.STATE, "progress.json")
LOCK = Path(workspace.STATE, "progress.lock")
SWITCH = "DEZERO_STEPS_PROGRESS"  # "off" keeps a notebook's `check` from recording
FORMAT = 1
MAX_BYTES = 1_000_000
LOCK_SECONDS = 10


class Damaged(CourseError):
    """The file is there, but is not a record of progress."""


@dataclass
class Progress:
    current: int | None = None  # the step that the code in mine/ is working towards
    steps: set[int] = field(default_factory=set)  # those whose check has passed
    exercises: set[str] = field(default_factory=set)
    hints: dict[str, int] = field(default_factory=dict)  # the last one shown, by step and part
    parts: dict[str, list[str]] = field(default_factory=dict)  # those that passed the last check

    def text(self) -> str:
        lists = {"steps": sorted(self.steps), "exercises": sorted(self.exercises)}
        record = {"format": FORMAT, **vars(self), **lists}
        record["parts"] = {step: names for step, names in self.parts.items() if names}
        if not record["parts"]:
            del record["parts"]
        return json.dumps(record, indent=1) + "\n"


def peek(folder: Path) -> Progress:
    """Read a workspace's progress and change nothing, even if the file is damaged."""
    path = folder / FILE
    if not os.path.lexists(path):
        return Progress()
    record = None
    try:
        if path.is_file() and path.stat().st_size <= MAX_BYTES:
            record = json.loads(path.read_bytes())
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError):
        pass
    match record:
        case {"format": int(version)} if version > FORMAT:
            raise CourseError(f"{path} is from a later version of the course: upgrade to use it.")
        case {
            "format": version,
            "current": None | int() as current,
            "steps": list(steps),
            "exercises": list(exercises),
            "hints": dict(hints),
            **added,
        } if (
            version == FORMAT
            and all(type(number) is int and number > 0 for number in [*steps, *hints.values()])
            and all(isinstance(name, str) for name in exercises)
            and (current is None or (type(current) is int and current > 0))
        ):
            return Progress(current, set(steps), set(exercises), hints, _parts(added.get("parts")))
    raise Damaged(f"{path} is damaged.")


def _parts(record: object) -> dict[str, list[str]]:
    """The next check writes this key again, so nothing is lost if it is missing or spoiled."""
    entries = record.items() if isinstance(record, dict) else []
    return {step: list(map(str, names)) for step, names in entries if isinstance(names, list)}


def read(folder: Path) -> Progress:
    """Read a workspace's progress. A damaged file is kept aside."""
    try:
        return peek(folder)
    except Damaged:
        with editing(folder) as progress:
            return progress


@contextmanager
def editing(folder: Path) -> Iterator[Progress]:
    """Lend out the progress, with other writers shut out, and then store any change."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK, timeout=LOCK_SECONDS)
    try:
        (folder / workspace.STATE).mkdir(parents=True, exist_ok=True)
        held = lock.acquire()
    except Timeout as error:
        raise CourseError(f"Another program has locked {folder / FILE}: try again.") from error
    except OSError as error:
        raise CourseError(f"Cannot use {folder} as a workspace: {error.strerror}.") from error
    with held:
        try:
            progress = peek(folder)
        except Damaged:
            progress, kept = Progress(), workspace.set_aside(folder / FILE)
            print(f"The progress file was damaged, and is now in {kept}.", file=sys.stderr)
        before = progress.text()
        yield progress
        if progress.text() != before:
            write_atomically(folder / FILE, progress.text())


@contextmanager
def optional() -> Iterator[None]:
    """For work that is worth doing even if the progress is out of reach: say so, and go on."""
    try:
        yield
    except (CourseError, OSError) as error:
        print(f"Your progress is not available. {error}", file=sys.stderr)


def record_exercise(name: str) -> None:
    """Note a correct answer. Outside a workspace there is nowhere to note it."""
    if os.environ.get(SWITCH) == "off":
        return
    with optional():
        if workspace.exists(folder := workspace.locate()):
            with editing(folder) as progress:
                progress.exercises.add(name)


def exercise_names(step: catalog.Step) -> set[str]:
    """A lesson's exercises, read from their source: importing all of them would take seconds."""
    path = catalog.PACKAGE / "exercises" / f"lesson{step.number:02}.py"
    text = path.read_text(encoding="utf-8") if path.is_file() else ""
    return set(re.findall(r'\bexercise\(\s*"([^"]+)"', text))
