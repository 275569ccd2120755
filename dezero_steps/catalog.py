"""Which steps exist, and where their files are."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from .errors import CourseError

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the course inside the package; in a checkout it lies beside it.
ROOT = PACKAGE / "course" if (PACKAGE / "course").is_dir() else PACKAGE.parent
SNAPSHOTS = ROOT / "steps"
NOTEBOOKS = ROOT / "notebooks"
STEP_TESTS = ROOT / "tests" / "steps"
SYLLABUS = "00_start.ipynb"
FIRST_PACKAGE = 23


@dataclass(frozen=True)
class Step:
    """One step of the course: a snapshot of the framework, and the lesson that explains it."""

    number: int
    slug: str
    title: str
    minutes: int
    stage: str

    @property
    def module_name(self) -> str:
        return f"step{self.number:02}"

    @property
    def path(self) -> Path:
        """The snapshot: a file at first, and a package's folder from step 23 on."""
        suffix = ".py" if self.number < FIRST_PACKAGE else ""
        return SNAPSHOTS / (self.module_name + suffix)

    @property
    def notebook(self) -> Path:
        return NOTEBOOKS / f"{self.number:02}_{self.slug}.ipynb"

    def load(self) -> ModuleType:
        """Import the snapshot."""
        return import_module(f"dezero_steps.{self.module_name}")


@cache
def steps() -> tuple[Step, ...]:
    """Every step, in order."""
    table = tomllib.loads((PACKAGE / "catalog.toml").read_text(encoding="utf-8"))
    return tuple(
        Step(number, slug, title, minutes, stage["title"])
        for stage in table["stage"]
        for number, slug, title, minutes in stage["steps"]
    )


def get_step(number: int | str) -> Step:
    """Find a step given as 7, "7", "07" or "step07"."""
    for step in steps():
        if str(number) in (str(step.number), f"{step.number:02}", step.module_name):
            return step
    raise CourseError(f"There is no step {number!r}: the steps run from 1 to {len(steps())}.")
