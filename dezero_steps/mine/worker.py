"""The process in which a learner's code runs: pytest, with their framework as `dz`.

It writes what happens to a file, a line of JSON at a time, so that `checking` can tell how far it
got even if it is stopped or crashes.
"""

import faulthandler
import io
import json
import os
import signal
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
from . import code, loading, supplies
from .checking import EVENTS, MEMORY_BYTES, STACK, Outcome, Request, seconds_for
from .diagnosis import diagnose
from .failures import Failure
from .parts import plan_of, tests_of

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


def title_of(item: pytest.Function) -> str:
    title = item.originalname.removeprefix("test_").replace("_", " ")
    return f"{title} {item.name.removeprefix(item.originalname)}".strip()


class Trial:
    """A pytest plugin that picks the tests for one step, and reports on each."""

    def __init__(self, request: Request) -> None:
        self.request, self.workspace = request, Path(request.workspace)
        self.step = catalog.get_step(request.step)
        steps = catalog.steps()[request.step - 1 if request.alone else 0 : request.step]
        self.files = [path for path in map(tests_of, steps) if path.is_file()]
        self.tests: dict[pytest.Function, Outcome] = {}
        self.core_failed = False
        self.events = open(EVENTS, "w", encoding="utf-8", buffering=1)
        self.stack = open(STACK, "w")
        self.output = Tail()
        self.framework: ModuleType | None = None
        self.outcome: dict[str, Any] = {}

    def tell(self, **event: Any) -> None:
        self.events.write(json.dumps(event) + "\n")

    def begin(self, test: int | None, step: int) -> None:
        """Start the clock. When it runs out, C code writes down the stack and ends the process."""
        seconds = self.request.seconds or seconds_for(step)
        self.tell(begin=test, seconds=seconds)
        if sys.platform == "win32":
            faulthandler.dump_traceback_later(seconds, exit=True, file=self.stack)
        else:  # a signal stops the code first, where that thread would read a stack in motion
            faulthandler.register(signal.SIGALRM, self.stack, chain=True)
            signal.setitimer(signal.ITIMER_REAL, seconds)

    def explain(self, error: BaseException, idea: str = "") -> Failure:
        failure = diagnose(error, self.workspace / code.FOLDER, self.step, idea)
        failure.printed = self.output.take()
        return failure

    @pytest.fixture
    def dz(self) -> ModuleType | None:
        return self.framework

    def pytest_configure(self, config: pytest.Config) -> None:
        for marker in MARKERS:
            config.addinivalue_line("markers", marker)

    def pytest_ignore_collect(self, collection_path: Path) -> bool:
        """pytest is given folders, since for each file it would go through the folder again."""
        return collection_path not in self.files

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.tell(broken=f"{report.nodeid}: {report.longreprtext.splitlines()[-1]}")

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        self.tests = {item: test for item in items if (test := self.asked(item))}
        items[:] = sorted(self.tests, key=lambda item: self.rank(self.tests[item]))
        self.tell(tests=[asdict(self.tests[item]) for item in items])

    def rank(self, test: Outcome) -> tuple[bool, ...]:
        """This step's parts come first, then the earlier steps, and then the extras."""
        return test.is_extra, test.step < self.step.number

    def asked(self, item: pytest.Function) -> Outcome | None:
        """Describe a test, if it is to run."""
        step = catalog.get_step(step_of(item))
        place = plan_of(step).place_of(item.originalname)
        if not place or item.get_closest_marker("snapshot_only"):
            return None
        if not holds_on(item, self.step.number) or self.request.part not in (None, place[0].name):
            return None
        part, test = place
        if test.is_extra and step.number < self.request.extras_from:
            return None
        return Outcome(title_of(item), step.number, part.name, test.is_extra, test.about)

    def spare_supplies(self) -> Path | None:
        """A workspace that lacks the supplied code is checked with a copy, and left as it is."""
        package, spare = code.find(self.workspace), Path("spare").absolute()
        is_taken = package.is_file() or (package / f"{code.SUPPLIED}.py").exists()
        if is_taken or supplies.reaches(package, self.step) or not supplies.files(self.step):
            return None
        spare.mkdir()
        supplies.add(spare, self.step)
        return spare

    def load(self, spare: Path | None) -> ModuleType:
        return loading.load(self.workspace, spare)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, Any, Any]:
        with redirect_stdout(self.output), redirect_stderr(self.output):  # type: ignore[type-var]
            sys.dont_write_bytecode = True  # the workspace is left as it is
            os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
            spare = self.spare_supplies()
            self.begin(None, 0)
            try:
                self.framework = self.load(spare)
            except BaseException as error:
                self.tell(failed=asdict(self.explain(error)))
                pytest.exit("the framework cannot be imported")
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Function) -> Generator[None, Any, Any]:
        test = self.tests[item]
        if test.is_extra and self.core_failed and not self.request.thorough:
            pytest.exit("the extras can wait")
        self.begin(item.session.items.index(item), test.step)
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
            self.core_failed |= not self.tests[item].is_extra
            self.outcome = {"failed": asdict(self.explain(error, self.tests[item].about))}


def limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        limits = resource.getrlimit(resource.RLIMIT_DATA)
        most = min(n for n in (MEMORY_BYTES, *limits) if n != resource.RLIM_INFINITY)
        resource.setrlimit(resource.RLIMIT_DATA, (most, limits[1]))


def run(trial: Trial) -> None:
    """Run in an empty folder, which gets the reports and the tests' own files."""
    limit_memory()
    Path("pytest.ini").touch()  # so that no other project's settings apply
    options = "-c pytest.ini --noconftest --import-mode=importlib --basetemp=tmp"
    options += " --assert=plain --capture=no --tb=no"
    unwanted = ("cacheprovider", "debugging", "faulthandler", "stepwise", "doctest", "junitxml")
    pytest.main(
        [
            *options.split(),
            *(f"-pno:{plugin}" for plugin in unwanted),
            f"--rootdir={catalog.STEP_TESTS}",
            f"--confcutdir={catalog.STEP_TESTS}",
            *dict.fromkeys(str(path.parent) for path in trial.files),
        ],
        [trial],
    )


if __name__ == "__main__":
    run(Trial(Request(**json.loads(sys.argv[1]))))
