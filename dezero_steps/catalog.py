"""Which steps exist, and where their files are."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from string import ascii_lowercase
from types import ModuleType

from .errors import CourseError

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the course inside the package; in a checkout it lies beside it.
ROOT = PACKAGE / "course" if (PACKAGE / "course").is_dir() else PACKAGE.parent
SNAPSHOTS = ROOT / "steps"
NOTEBOOKS = ROOT / "notebooks"
EXAMPLES = ROOT / "examples"
STEP_TESTS = ROOT / "tests" / "steps"
SYLLABUS = "00_start.ipynb"
FIRST_PACKAGE = 23


@dataclass(frozen=True)
class Sitting:
    """One notebook of a step's lesson."""

    number: int
    letter: str  # "" for a step's first sitting, then "b", "c", ...
    slug: str
    title: str
    minutes: int

    @property
    def label(self) -> str:
        """What the learner calls it: "66" or "66b"."""
        return f"{self.number}{self.letter}"

    @property
    def heading(self) -> str:
        return f"{self.label} · {self.title}"

    @property
    def notebook(self) -> Path:
        return NOTEBOOKS / f"{self.number:02}{self.letter}_{self.slug}.ipynb"


@dataclass(frozen=True)
class Step:
    """One step of the course: a snapshot of the framework, and the lesson that explains it."""

    number: int
    slug: str
    title: str
    minutes: int  # of all its sittings
    stage: str
    later_sittings: tuple[Sitting, ...] = ()

    @property
    def sittings(self) -> tuple[Sitting, ...]:
        """The lesson's notebooks, in order. The first has the step's own title."""
        minutes = self.minutes - sum(sitting.minutes for sitting in self.later_sittings)
        return Sitting(self.number, "", self.slug, self.title, minutes), *self.later_sittings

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
        """The notebook of the first sitting."""
        return self.sittings[0].notebook

    def load(self) -> ModuleType:
        """Import the snapshot."""
        return import_module(f"dezero_steps.{self.module_name}")


def parse(text: str) -> tuple[Step, ...]:
    """The steps that a text like catalog.toml declares."""
    found: list[Step] = []
    for stage in tomllib.loads(text)["stage"]:
        for label, slug, title, minutes in stage["steps"]:
            if isinstance(label, int):
                found.append(Step(label, slug, title, minutes, stage["title"]))
                continue
            step = found.pop()
            sitting = Sitting(
                step.number, ascii_lowercase[len(step.sittings)], slug, title, minutes
            )
            if label != sitting.label:
                raise CourseError(f"catalog.toml has {label!r} in the place of {sitting.label!r}.")
            later = (*step.later_sittings, sitting)
            found.append(replace(step, minutes=step.minutes + minutes, later_sittings=later))
    return tuple(found)


@cache
def steps() -> tuple[Step, ...]:
    """Every step, in order."""
    return parse((PACKAGE / "catalog.toml").read_text(encoding="utf-8"))


def sittings() -> tuple[Sitting, ...]:
    """Every sitting of every step, in order."""
    return tuple(sitting for step in steps() for sitting in step.sittings)


def get_step(number: int | str) -> Step:
    """Find a step given as 7, "7", "07" or "step07"."""
    for step in steps():
        if str(number) in (str(step.number), f"{step.number:02}", step.module_name):
            return step
    raise CourseError(f"There is no step {number!r}: the steps run from 1 to {len(steps())}.")


def get_sitting(label: int | str) -> Sitting:
    """Find a sitting given as "66b". A step's number stands for its first sitting."""
    number = str(label).rstrip(ascii_lowercase) or label
    step = get_step(number)
    for sitting in step.sittings:
        if str(label) == f"{number}{sitting.letter}":
            return sitting
    labels = ", ".join(sitting.label for sitting in step.sittings)
    raise CourseError(f"There is no sitting {label!r}: step {step.number} has only {labels}.")
