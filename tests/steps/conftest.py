"""Runs each test in `test_NN.py` on step NN and on every later step, through the `dz` fixture."""

import os

import pytest

from dezero_steps import catalog


def pytest_configure(config):
    config.addinivalue_line("markers", "ends_at(step, why): the first step on which it is untrue")
    config.addinivalue_line("markers", "paused_on(*steps, why): steps on which it cannot run")
    config.addinivalue_line("markers", "snapshot_only: not asked of a learner's own framework")


def pytest_generate_tests(metafunc):
    if "dz" not in metafunc.fixturenames:
        return
    first = int(metafunc.definition.path.stem.removeprefix("test_"))
    steps = catalog.steps()[first - 1 :]
    if mark := metafunc.definition.get_closest_marker("ends_at"):
        end, _why = mark.args
        steps = [step for step in steps if step.number < end]
    for mark in metafunc.definition.iter_markers("paused_on"):
        if not mark.kwargs.get("why"):
            raise TypeError(f"{metafunc.definition.name}: paused_on needs a reason, as why=...")
        steps = [step for step in steps if step.number not in mark.args]
    if os.environ.get("DEZERO_STEPS_ON_PREVIOUS"):  # to show that each step's tests need that step
        steps = catalog.steps()[max(first - 2, 0) : first - 1]
    metafunc.parametrize("dz", steps, ids=lambda step: step.module_name, indirect=True)


@pytest.fixture
def dz(request):
    """The framework under test."""
    return request.param.load()
