"""The process in which a learner's code runs: pytest, with their framework as `dz`.

It writes what happens to a file, a line of JSON at a time, so that `checking` can tell how far it
got even if it is stopped or crashes.
"""

import faulthandler
import inspect
import io
import json
import os
import sys
from collections.abc import Generator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from .. import catalog
from ..testing import MARKERS, holds_on, step_of
from . import code, loading
from .checking import EVENTS, MEMORY_BYTES, STACK, seconds_for
from .diagnosis import diagnose
from .failures import Failure
from .tasks import tests_of

PRINTED_LINES = 10
PRINTED_CHARACTERS = 1000


class Tail(io.TextIOBase):
    """Keeps the end of what is printed, so that an endless loop cannot fill the memory with it."""

    encoding = "utf-8"
    text = ""

    def write(self, text: str) -> int:
        self.text = (self.text + text)[-PRINTED_CHARACTERS:]
        return len(text)

    def take(self) -> str:
        text, self.text = self.text, ""
        return "\n".join(text.splitlines()[-PRINTED_LINES:])


class Trial:
    """A pytest plugin that picks the tests for one step, and reports on each."""

    def __init__(self, workspace: Path, step: int, seconds: float | None) -> None:
        self.workspace, self.step, self.seconds = workspace, step, seconds
        self.events = open(EVENTS, "w", encoding="utf-8", buffering=1)
        self.stack = open(STACK, "w")
        self.output = Tail()
        self.framework: ModuleType | None = None
        self.outcome: dict[str, Any] = {}

    def tell(self, **event: Any) -> None:
        self.events.write(json.dumps(event) + "\n")

    def begin(self, test: str, step: int) -> None:
        """Start the clock. When it runs out, a thread in C writes down the stack and exits."""
        seconds = self.seconds or seconds_for(step)
        self.tell(begin=test, step=step, seconds=seconds)
        faulthandler.dump_traceback_later(seconds, exit=True, file=self.stack)

    def explain(self, error: BaseException, idea: str = "") -> Failure:
        failure = diagnose(error, self.workspace / code.FOLDER, idea)
        failure.printed = self.output.take()
        return failure

    @pytest.fixture
    def dz(self) -> ModuleType | None:
        return self.framework

    def pytest_configure(self, config: pytest.Config) -> None:
        for marker in MARKERS:
            config.addinivalue_line("markers", marker)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.tell(broken=f"{report.nodeid}: {report.longreprtext.splitlines()[-1]}")

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        items[:] = sorted(filter(self.is_asked, items), key=self.is_resumed)
        self.tell(total=len(items))

    def is_asked(self, item: pytest.Function) -> bool:
        ours_alone = "dz" not in item.fixturenames or item.get_closest_marker("snapshot_only")
        return not ours_alone and holds_on(item, self.step)

    def is_resumed(self, item: pytest.Function) -> bool:
        """Was this test paused until now? If so, this step's own tests name a fault better."""
        return step_of(item) < self.step and not holds_on(item, self.step - 1)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, Any, Any]:
        with redirect_stdout(self.output), redirect_stderr(self.output):  # type: ignore[type-var]
            sys.dont_write_bytecode = True  # the workspace is left as it is
            os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
            self.begin("", 0)
            try:
                self.framework = loading.load(self.workspace)
            except BaseException as error:
                self.tell(failed=asdict(self.explain(error)))
                pytest.exit("the framework cannot be imported")
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Function) -> Generator[None, Any, Any]:
        title = item.originalname.removeprefix("test_").replace("_", " ")
        case = item.name.removeprefix(item.originalname)
        self.begin(f"{title} {case}".strip(), step_of(item))
        self.output.take()
        self.outcome = {"passed": True}
        result = yield
        self.tell(**self.outcome)
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Function, call: pytest.CallInfo[None]) -> None:
        if call.excinfo is None or "passed" not in self.outcome:
            return
        error = call.excinfo.value
        if isinstance(error, pytest.skip.Exception):
            self.outcome = {"skipped": str(error)}
        else:
            idea = " ".join((inspect.getdoc(item.function) or "").split())
            self.outcome = {"failed": asdict(self.explain(error, idea))}


def main(workspace: str, step: int, seconds: float | None, thorough: bool) -> None:
    """Run in an empty folder, which gets the reports and the tests' own files."""
    if sys.platform == "linux":
        import resource

        limits = resource.getrlimit(resource.RLIMIT_DATA)
        most = min(n for n in (MEMORY_BYTES, *limits) if n != resource.RLIM_INFINITY)
        resource.setrlimit(resource.RLIMIT_DATA, (most, limits[1]))

    Path("pytest.ini").touch()  # so that no other project's settings apply
    options = "-c pytest.ini --noconftest --import-mode=importlib --basetemp=tmp"
    options += " --assert=plain --capture=no --tb=no" + ("" if thorough else " --exitfirst")
    unwanted = ("cacheprovider", "debugging", "faulthandler", "stepwise", "doctest", "junitxml")
    pytest.main(
        [
            *options.split(),
            *(f"-pno:{plugin}" for plugin in unwanted),
            f"--rootdir={catalog.STEP_TESTS}",
            f"--confcutdir={catalog.STEP_TESTS}",
            *(str(path) for path in map(tests_of, catalog.steps()[:step]) if path.is_file()),
        ],
        [Trial(Path(workspace), step, seconds)],
    )


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
