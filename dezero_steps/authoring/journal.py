"""What `sync` remembers when it stops: the edits that wait for their lines, and how far it got."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path

from .. import catalog
from ..errors import CourseError
from ..files import write_atomically
from ..reading.source import Files


def path() -> Path:
    return catalog.ROOT / "build" / "recorded" / "sync.json"


def digest(files: Files) -> str:
    return hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()


@dataclass
class Pending:
    """One edit of the fix that turned step `last` from `base` into `fixed`."""

    base: Files
    fixed: Files
    index: int  # among the fix's edits
    symbol: str
    last: int  # the next step lacks its lines
    due: int  # the step in which they return


@dataclass
class Overlap:
    """Where `sync` stopped, for a person to settle."""

    step: int
    symbols: list[str]
    unsettled: str  # the digest that the step has if the markers are merely deleted


@dataclass
class Journal:
    reached: list[int] = field(default_factory=list)  # the steps that a fix has changed
    notes: list[str] = field(default_factory=list)  # about edits that skipped steps, or ended
    pending: list[Pending] = field(default_factory=list)
    overlap: Overlap | None = None

    def save(self) -> None:
        path().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path(), json.dumps(asdict(self)))

    def report(self) -> list[str]:
        """How far the fix has come."""
        waiting = [
            f"An edit to {edit.symbol} is pending: its lines return in step {edit.due}."
            for edit in self.pending
        ]
        reach = [f"The fix has reached {spans(self.reached)}."] if self.reached else []
        return list(dict.fromkeys([*reach, *self.notes, *waiting]))


def load() -> Journal:
    """The journal of a `sync` that stopped, or else an empty one."""
    if not path().exists():
        return Journal()
    try:
        journal = json.loads(path().read_bytes())
        pending = [Pending(**edit) for edit in journal["pending"]]
        overlap = journal["overlap"] and Overlap(**journal["overlap"])
        return Journal(journal["reached"], journal["notes"], pending, overlap)
    except (ValueError, TypeError, KeyError) as error:
        raise CourseError(f"{path()} is damaged. Deleting it drops any pending edit.") from error


def spans(numbers: list[int]) -> str:
    """Say "step 9", or "steps 9-10, 13-70"."""
    ordered = sorted(set(numbers))
    groups = groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in group] for _, group in groups]
    words = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"{'steps' if len(ordered) > 1 else 'step'} {', '.join(words)}"
