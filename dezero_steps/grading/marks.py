"""How one submission fared."""

from dataclasses import dataclass, field

from ..mine.failures import Failure
from .likeness import Likeness
from .submissions import Submission

NOT_CHECKED = "not checked"
NO_CODE = "no code"


@dataclass
class Item:
    """A part or an exercise."""

    name: str
    worth: float
    share: float  # of its worth, from 0 to 1
    status: str  # such as "3 of 5 tests" or "not attempted yet"
    explanations: list[str] = field(default_factory=list)
    answer: str = ""  # to an exercise, as the student wrote it

    @property
    def points(self) -> float:
        return self.worth * self.share


@dataclass
class Marks:
    """Work that is not checked has no parts and no exercises, and so no score."""

    submission: Submission
    title: str = "Your work"
    step: int | None = None
    result: str = NOT_CHECKED
    tests_passed: int | None = None
    tests_skipped: int | None = None
    tests_total: int | None = None
    steps_recorded: int | None = None  # these three are the student's own record
    exercises_recorded: int | None = None
    hints_used: int | None = None
    parts: list[Item] = field(default_factory=list)
    exercises: list[Item] = field(default_factory=list)
    unloadable: Failure | None = None
    unmarked: Failure | None = None  # the first failure outside the parts, as in an earlier step
    failure: Failure | None = None  # the one for the table
    problems: list[str] = field(default_factory=list)
    skipped: str = ""  # the files that were not looked at
    flags: list[str] = field(default_factory=list)  # for the teacher's eyes only
    likeness: Likeness = field(default_factory=Likeness)

    @property
    def items(self) -> list[Item]:
        return self.parts + self.exercises

    @property
    def score(self) -> float | None:
        worth = sum(part.worth for part in self.parts)
        return rounded(sum(part.points for part in self.parts) / worth) if worth else None

    @property
    def exercises_passed(self) -> int | None:
        return sum(item.share == 1 for item in self.exercises) if self.exercises else None

    @property
    def points(self) -> float | None:
        return rounded(sum(item.points for item in self.items)) if self.items else None

    @property
    def points_possible(self) -> float | None:
        return rounded(sum(item.worth for item in self.items)) if self.items else None

    @property
    def problem(self) -> str:
        return " ".join([*([self.failure.line()] if self.failure else []), *self.problems])


def rounded(number: float) -> float:
    """To three places, and with no point if it is whole."""
    near = round(number, 3)
    return int(near) if near == int(near) else near
