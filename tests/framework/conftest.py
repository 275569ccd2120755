"""Fixtures: a snapshot, PyTorch, and CuPy or its stand-in."""

import sys

import numpy as np
import pytest

from dezero_steps import catalog
from tests.framework import stand_in


@pytest.fixture
def dz(request):
    """The snapshot that the test names, or else the last."""
    np.random.seed(0)
    return catalog.get_step(getattr(request, "param", len(catalog.steps()))).load()


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="the comparison needs PyTorch")


@pytest.fixture
def fake_cupy(monkeypatch):
    """The stand-in, under CuPy's name. It computes on the CPU."""
    monkeypatch.setitem(sys.modules, "cupy", stand_in)
    stand_in.host_copies.clear()
    stand_in.random.seed(0)
    return stand_in


@pytest.fixture(params=["stand_in", "real_gpu"])
def cupy(request):
    """Runs a test twice: on the stand-in, and on a GPU if there is one."""
    if request.param == "stand_in":
        return request.getfixturevalue("fake_cupy")
    try:
        module = catalog.steps()[-1].load().cuda.load_cupy(trial=True)
    except RuntimeError as error:
        pytest.skip(str(error))
    module.random.seed(0)
    return module
