"""Make plain `pytest` check the notebooks with nbval, and add `--step N` to test one step."""

import os
import re

import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

from dezero_steps import catalog, workspace
from dezero_steps.authoring.lessons import kernel_environment
from dezero_steps.errors import CourseError

# Such a cell runs everywhere, but prints why it skips on a machine that lacks what it needs.
OPTIONAL = {"needs-network", "needs-gpu", "needs-mpi"}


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
