"""What plain `pytest` does: its processes, the isolation of tests, nbval, and `--step N`."""

import gc
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell, IPyNbFile

from dezero_steps import catalog, import_alias, workspace
from dezero_steps.authoring import claims, lessons, predictions
from dezero_steps.errors import CourseError

# The test processes fill the cores, so more threads would only wait for each other. BLAS reads
# these as NumPy is imported, which is why this file does not import NumPy at its top.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
# Hundreds of tests start a Python, which would otherwise compile the course again each time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_xdist_auto_num_workers() -> int:
    """Use two processes, unless this run was itself started by a test."""
    return 0 if "PYTEST_CURRENT_TEST" in os.environ else 2


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--step", metavar="N", help="test only this step: snapshot, lesson, exercises")


def pytest_configure(config: pytest.Config) -> None:
    os.environ.update(lessons.kernel_environment())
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


def _lesson_tests(notebook: IPyNbFile, cells: list[IPyNbCell]) -> Iterator[IPyNbCell]:
    """nbval's tests, adjusted to their cells' tags, each followed by the claims made about it."""
    source = lessons.source_of(notebook.path)
    claimed = lessons.read(source)[1] if source.is_file() else {}
    for item in cells:
        tags = set(item.cell.metadata.get("tags", []))
        item.cell.outputs = predictions.outputs(item.cell)
        if tags & lessons.OPTIONAL:
            item.options["check"] = False
        if claims.VARIES in tags:
            item.sanitize = claims.without_figures
        yield item
        if item.cell_num in claimed:
            yield IPyNbCell.from_parent(
                notebook,
                name=f"Claim after cell {item.cell_num}",
                cell_num=item.cell_num,
                cell=new_code_cell(claims.command(claimed[item.cell_num])),
                options=defaultdict(bool),
            )


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if isinstance(collector, IPyNbFile):
        try:
            report.result = list(_lesson_tests(collector, report.result))
        except CourseError as error:
            return pytest.CollectReport(collector.nodeid, "failed", str(error), [])
    return report


def _belongs_to(item: pytest.Item, step: catalog.Step) -> bool:
    if isinstance(item, IPyNbCell):
        return any(item.path.name == sitting.notebook.name for sitting in step.sittings)
    if not hasattr(item, "callspec"):
        return False
    return bool(
        re.search(rf"(^|-)({step.module_name}\b|0?{step.number}\.[a-z_])", item.callspec.id)
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.option.step:
        step = catalog.get_step(config.option.step)
        config.hook.pytest_deselected(items=[item for item in items if not _belongs_to(item, step)])
        items[:] = [item for item in items if _belongs_to(item, step)]


def pytest_collection_finish() -> None:
    gc.freeze()  # or each full collection would look through tens of thousands of tests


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
