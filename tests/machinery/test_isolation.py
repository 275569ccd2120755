"""Neither `use` nor a test leaves anything behind for the next test to find."""

import os
import shutil
import subprocess
import sys
from importlib import import_module
from types import ModuleType

import pytest

from dezero_steps import catalog, load_mine, use

UNTIDY = """
import functools, os, sys, types
import numpy as np
import pytest
from dezero_steps import step15, use

snapshot = sys.modules["dezero_steps.step_pretend"] = types.ModuleType("pretend")
snapshot.cached = functools.cache(abs)
found = []

@pytest.mark.parametrize("turn", range(2))
def test_untidy(turn, tmp_path):
    found.append([
        np.random.rand(), os.getcwd(), os.getenv("ADDED"), os.getenv("PYTHONPATH"), sys.path[:],
        sys.meta_path[:], {"dezero", "helper"} & set(sys.modules), snapshot.cached.cache_info(),
        hasattr(step15, "is_simple_core"),
    ])
    assert found[-1] == found[0]
    assert os.environ["OPENBLAS_NUM_THREADS"] == "1"
    assert os.getenv("PYTEST_XDIST_WORKER_COUNT") == os.getenv("WORKERS")
    os.environ.update(ADDED="1", PYTHONPATH="changed")
    os.chdir(tmp_path)
    (tmp_path / "helper.py").touch()
    sys.path.append(str(tmp_path))
    snapshot.cached(1)
    use(15)
    import dezero, helper
"""


@pytest.mark.parametrize("successor", ["use", "load_mine"])
@pytest.mark.parametrize(("number", "is_simple"), [(15, False), (23, True), (32, False)])
def test_is_simple_core_is_only_lent(number, is_simple, successor, tmp_path):
    snapshot = catalog.get_step(number).load()
    before = dict(vars(snapshot))
    use(number)
    assert import_module("dezero") is snapshot and snapshot.is_simple_core is is_simple
    use(number)  # as when a notebook's first cell is run again
    assert snapshot.is_simple_core is is_simple and vars(snapshot) == before

    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "dezero.py").touch()
    use(1) if successor == "use" else load_mine(tmp_path)
    assert not hasattr(snapshot, "is_simple_core")
    assert type(snapshot) is ModuleType and vars(snapshot) == before


@pytest.mark.parametrize("outer", [{"WORKERS": "2"}, {"PYTEST_CURRENT_TEST": "nested"}])
def test_plain_pytest_isolates_tests_and_chooses_its_processes(outer, tmp_path):
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(catalog.ROOT / name, tmp_path)
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "test_untidy.py").write_text(UNTIDY)
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST", "OPENBLAS"))}
    command = [sys.executable, "-m", "pytest"]
    result = subprocess.run(
        command, cwd=tmp_path, env=environment | outer, capture_output=True, text=True
    )
    assert result.returncode == 0 and "2 passed" in result.stdout, result.stdout
