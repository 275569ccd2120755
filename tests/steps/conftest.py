"""Runs each test in `test_NN.py` on step NN and on every later step, through the `dz` fixture.

A part's core tests also run on the course's answer up to that part, with the later parts undone.

`dezero-steps check` runs the same tests on a learner's code without this file, and with no plugins.
"""

import os

import pytest

from dezero_steps import catalog
from dezero_steps.authoring.partial import load_after
from dezero_steps.authoring.snapshots import recorded
from dezero_steps.mine.parts import plan_of
from dezero_steps.reading.changes import NOTHING
from dezero_steps.testing import MARKERS, holds_on, step_of

UNCHANGED = {step.number for step in catalog.steps() if recorded(step) == f"{NOTHING}\n"}


def pytest_configure(config):
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)


def pytest_generate_tests(metafunc):
    if "dz" not in metafunc.fixturenames:
        return
    first = step_of(metafunc.definition)
    steps = [step for step in catalog.steps() if holds_on(metafunc.definition, step.number)]
    between = []  # the steps after the first and before the last, which are most of the work
    if not metafunc.config.getoption("step", None):  # there is no need to try the same code twice
        steps = steps[:1] + [step for step in steps[1:] if step.number not in UNCHANGED]
        between = steps[1:-1]
    versions = [(step, None) for step in steps]
    if os.environ.get("DEZERO_STEPS_ON_PREVIOUS"):  # to show that each step's tests need that step
        versions = [(step, None) for step in catalog.steps()[max(first - 2, 0) : first - 1]]
    elif steps and steps[0].number == first:
        plan = plan_of(steps[0])
        part, test = plan.place_of(metafunc.definition.name) or (None, None)
        if part in plan.parts and not test.is_extra:
            if part is not plan.parts[-1] or any(other.optional for other in plan.parts):
                versions.insert(0, (steps[0], part.name))
    cases = [
        pytest.param(
            (step, part),
            id=step.module_name + (f"-after-{part}" if part else ""),
            marks=[pytest.mark.slow] if step in between else [],
        )
        for step, part in versions
    ]
    metafunc.parametrize("dz", cases, indirect=True)


@pytest.fixture
def dz(request, tmp_path_factory):
    """The framework under test."""
    step, part = request.param
    return load_after(step, part, tmp_path_factory.getbasetemp()) if part else step.load()
