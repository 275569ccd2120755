"""What a class was asked to do."""

from dataclasses import dataclass
from pathlib import Path

from .. import catalog
from ..catalog import Step
from ..errors import CourseError

SHEET = "ASSIGNMENT.txt"  # in a handout


@dataclass(frozen=True)
class Assignment:
    steps: tuple[Step, ...]  # in order. With none, each student is marked at their own.
    has_code: bool = True
    has_notebooks: bool = True
    material: Path | None = None
    seconds: float | None = None  # for each test and exercise

    @property
    def title(self) -> str:
        """Such as "Step 16" or "Steps 11–14, 16"."""
        numbers = [step.number for step in self.steps]
        firsts = [n for n in numbers if n - 1 not in numbers]
        lasts = [n for n in numbers if n + 1 not in numbers]
        spans = ", ".join(f"{a}" if a == b else f"{a}–{b}" for a, b in zip(firsts, lasts))
        return f"Step{'s' * (len(numbers) > 1)} {spans}" if numbers else "Your work"


def parse_steps(text: str) -> tuple[Step, ...]:
    """The steps that "16", "14-16" or "11-14,16" names."""
    chosen: set[Step] = set()
    for span in text.replace("–", "-").split(","):
        ends = span.split("-", 1) if span.strip(" -") == span.strip() else [span]
        first, last = (catalog.get_step(end.strip()) for end in (ends[0], ends[-1]))
        if first.number > last.number:
            raise CourseError(f"The steps {span} run backwards: put the earlier one first.")
        chosen.update(catalog.steps()[first.number - 1 : last.number])
    return tuple(step for step in catalog.steps() if step in chosen)
