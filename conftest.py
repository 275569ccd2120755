"""What plain `pytest` does: its processes, the isolation of tests, nbval, and `--step N`."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

from dezero_steps import catalog, import_alias, workspace
from dezero_steps.authoring.lessons import kernel_environment
from dezero_steps.errors import CourseError

# Such a cell runs everywhere, but prints why it skips on a machine that lacks what it needs.
OPTIONAL = {"needs-network", "needs-gpu", "needs-mpi"}

# The test processes fill the cores, so more threads would only wait for each other. BLAS reads
# these as NumPy is imported, which is why this file does not import NumPy at its top.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")


def pytest_xdist_auto_num_workers() -> int:
    """Use two processes, unless this run was itself started by a test."""
    return 0 if "PYTEST_CURRENT_TEST" in os.environ else 2


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--step", metavar="N", help="test only this step: snapshot, lesson, exercises")


def pytest_configure(config: pytest.Config) -> None:
    os.environ.update(kernel_environment())
    os.environ.pop(workspace.VARIABLE, None)  # set in JupyterLab's terminals, to a learner's folder
    if config.option.step:
        try:
            config.option.step = catalog.get_step(config.option.step).number
        except CourseError as error:
            raise pytest.UsageError(str(error)) from error


def pytest_collectstart(collector: pytest.Collector) -> None:
    if isinstance(collector, IPyNbFile):
        # Geometry varies with the fonts installed. A picture's text/plain form has its content.
        collector.skip_compare += ("image/svg+xml", "text/html")


def _belongs_to(item: pytest.Item, step: catalog.Step) -> bool:
    if isinstance(item, IPyNbCell):
        return item.path.name == step.notebook.name
    if not hasattr(item, "callspec"):
        return False
    return bool(
        re.search(rf"(^|-)({step.module_name}\b|0?{step.number}\.[a-z_])", item.callspec.id)
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    for item in items:
        if isinstance(item, IPyNbCell) and OPTIONAL & set(item.cell.metadata.get("tags", [])):
            item.options["check"] = False
    if config.option.step:
        step = catalog.get_step(config.option.step)
        config.hook.pytest_deselected(items=[item for item in items if not _belongs_to(item, step)])
        items[:] = [item for item in items if _belongs_to(item, step)]


class Imports:
    """Undoes what a test imported from its own files, and what it left in a snapshot's caches.

    Libraries stay loaded, along with their own import hooks: few can be imported twice.
    """

    def __init__(self, temporary: Path) -> None:
        self.temporary = str(temporary)
        self.seen: set[str] = set()
        self.cache_clearers: set[Callable[[], None]] = set()

    def undo(self) -> None:
        import_alias.uninstall_hook()
        sys.path[:] = [path for path in sys.path if not str(path).startswith(self.temporary)]
        for name in sys.modules.keys() - self.seen:
            names = getattr(sys.modules[name], "__dict__", {})
            is_temporary = str(names.get("__file__")).startswith(self.temporary)
            if is_temporary or import_alias.is_within(name, import_alias.NAME):
                del sys.modules[name]
                continue
            self.seen.add(name)
            if name.startswith("dezero_steps.step"):
                cached = (value for value in names.values() if hasattr(type(value), "cache_clear"))
                self.cache_clearers.update(function.cache_clear for function in cached)
        for clear in self.cache_clearers:
            clear()


@pytest.fixture(scope="session")
def imports(tmp_path_factory: pytest.TempPathFactory) -> Imports:
    return Imports(tmp_path_factory.getbasetemp())


@pytest.fixture(autouse=True)
def isolation(imports: Imports) -> Iterator[None]:
    """Start each test from the same state, so that the order of the tests does not matter."""
    import numpy as np

    np.random.seed(0)
    environment, folder = dict(os.environ), os.getcwd()
    yield
    os.chdir(folder)
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment.items() - os.environ.items())
    imports.undo()
