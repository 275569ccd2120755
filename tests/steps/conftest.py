"""Runs each test in `test_NN.py` on step NN and on every later step, through the `dz` fixture.

`dezero-steps check` runs the same tests on a learner's code without this file, and with no plugins.
"""

import os

import pytest

from dezero_steps import catalog
from dezero_steps.testing import MARKERS, holds_on, step_of


def pytest_configure(config):
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)


def pytest_generate_tests(metafunc):
    if "dz" not in metafunc.fixturenames:
        return
    first = step_of(metafunc.definition)
    steps = [step for step in catalog.steps() if holds_on(metafunc.definition, step.number)]
    if os.environ.get("DEZERO_STEPS_ON_PREVIOUS"):  # to show that each step's tests need that step
        steps = catalog.steps()[max(first - 2, 0) : first - 1]
    metafunc.parametrize("dz", steps, ids=lambda step: step.module_name, indirect=True)


@pytest.fixture
def dz(request):
    """The framework under test."""
    return request.param.load()
