"""The hours in docs/teaching-plan.md are those of the catalog."""

import re

import pytest

from dezero_steps import catalog
from dezero_steps.grading.assignment import parse_steps
from dezero_steps.mine.shares import building_minutes

PLAN = (catalog.ROOT / "docs" / "teaching-plan.md").read_text(encoding="utf-8")
ROWS = re.findall(r"\| ([\d-]+) \| [A-Z`][^|]*\| ([\d.]+) \| ([\d.]+) \|", PLAN)


@pytest.mark.parametrize("span, read, build", ROWS)
def test_the_hours(span, read, build):
    """Half an hour allows for the rounding, and for a small change to a step."""
    steps = parse_steps(span)
    minutes = [sum(step.minutes for step in steps), sum(map(building_minutes, steps))]
    assert [float(read), float(build)] == pytest.approx([m / 60 for m in minutes], abs=0.5)


def test_no_step_is_set_twice_or_passed_over():
    numbers = sorted(step.number for span, _, _ in ROWS for step in parse_steps(span))
    assert numbers == [step.number for step in catalog.steps()]


def test_each_rubric_comes_to_100():
    projects = PLAN.split("\n### ")[1:]
    totals = [sum(map(int, re.findall(r"^\| (\d+) \|", text, re.MULTILINE))) for text in projects]
    assert totals == [100] * 3
