"""The six snapshot rules of docs/maintaining.md, over every step in the catalog."""

import ast
import inspect
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from functools import cache
from importlib import import_module
from xml.etree import ElementTree

import pytest

from dezero_steps import catalog
from dezero_steps.authoring.snapshots import recorded
from dezero_steps.reading import changes, source

STEPS = catalog.steps()


def each(steps):
    return pytest.mark.parametrize("step", steps, ids=lambda step: step.module_name)


# Rule 1: a snapshot stands alone.

IMPORT_ALONE = """
import importlib, pkgutil, sys

class OnlyNumPy:
    def find_spec(self, name, path, target=None):
        top = name.partition(".")[0]
        standard = top in sys.stdlib_module_names or top.startswith("_sysconfigdata")
        if not standard and top not in ("numpy", "any_name"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

sys.meta_path.insert(0, OnlyNumPy())
sys.path.insert(0, ".")
import any_name
for module in pkgutil.walk_packages(getattr(any_name, "__path__", []), "any_name."):
    importlib.import_module(module.name)
"""


def import_alone(folder):
    """Import `any_name` and all its submodules from `folder`, with no library but NumPy."""
    command = [sys.executable, "-B", "-W", "error", "-c", IMPORT_ALONE]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@each(STEPS)
def test_a_copy_imports_quietly_under_any_name_with_only_numpy(step, tmp_path):
    copy = shutil.copytree if step.path.is_dir() else shutil.copy
    copy(step.path, tmp_path / f"any_name{step.path.suffix}")
    result = import_alone(tmp_path)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


@pytest.mark.parametrize("library", ["pygments", "dezero_steps"])
def test_any_other_import_is_noticed(library, tmp_path):
    (tmp_path / "any_name").mkdir()
    (tmp_path / "any_name" / "__init__.py").write_text("import numpy")
    (tmp_path / "any_name" / "unused.py").write_text(f"import {library}")
    assert f"No module named '{library}'" in import_alone(tmp_path).stderr


# Rule 2: neighbours differ by exactly the recorded diff.


@each(STEPS)
def test_the_recorded_diff_is_the_real_one(step):
    assert changes.step_diff(step) == recorded(step), "`record` the step you edited, then `sync`"


def test_every_snapshot_diff_and_step_test_is_in_the_catalog():
    assert set(catalog.SNAPSHOTS.glob("step*")) == {step.path for step in STEPS}
    assert set(catalog.SNAPSHOTS.glob("diffs/*")) == set(map(changes.diff_path, STEPS))
    assert set(catalog.STEP_TESTS.glob("test_*.py")) <= set(map(path_of_tests, STEPS))


# Rule 3: a step's tests pass on every later step. tests/steps/conftest.py runs them there.


def path_of_tests(step):
    return catalog.STEP_TESTS / f"test_{step.number:02}.py"


def marks(test):
    """A test's marks, as {name: arguments}."""
    return {
        ast.unparse(getattr(mark, "func", mark)).rpartition(".")[2]: getattr(mark, "args", [])
        for mark in test.decorator_list
    }


def marks_by_test(step):
    """The marks of each test that runs on the step's snapshot."""
    assert path_of_tests(step).is_file(), f"write tests/steps/{path_of_tests(step).name}"
    return {
        node.name: marks(node)
        for node in ast.walk(ast.parse(path_of_tests(step).read_bytes()))
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test")
        if "dz" in [argument.arg for argument in node.args.args]
    }


@each(STEPS)
def test_the_step_has_tests_and_each_that_ends_says_when_and_why(step):
    tests = marks_by_test(step)
    assert tests, "no test takes the `dz` fixture"
    for name, found in tests.items():
        if "ends_at" in found:
            assert len(found["ends_at"]) == 2, f'{name} must say ends_at(step, "why")'
            end, why = map(ast.literal_eval, found["ends_at"])
            assert end > step.number, f"{name} would never run"
            assert why.strip(), f"{name} ends without a reason"


# Rule 4: a step's tests need that step.


@pytest.mark.slow
def test_each_step_that_changes_the_code_has_a_test_that_fails_on_the_step_before(tmp_path):
    report = tmp_path / "report.xml"
    options = ["-q", "--tb=no", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'temp'}"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", *options, f"--junitxml={report}", catalog.STEP_TESTS],
        cwd=catalog.ROOT,
        env=os.environ | {"DEZERO_STEPS_ON_PREVIOUS": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == pytest.ExitCode.TESTS_FAILED, result.stdout + result.stderr
    failing = {
        int(re.search(r"test_(\d+)", case.get("classname"))[1])
        for case in ElementTree.parse(report).iterfind(".//testcase[failure]")
    }
    changing = {step.number for step in STEPS[1:] if recorded(step) != f"{changes.NOTHING}\n"}
    assert sorted(changing - failing) == [], "these steps' tests all pass on the step before"


# Rule 5: no public name disappears, and no step number appears.

# The one exception, which is the point of its lesson: a function's `input` becomes `inputs`.
RENAMED = {11: ["dz.Exp.input", "dz.Function.input", "dz.Square.input"]}


def borrowed_names(module):
    """The names that a module imports for its own use. An __init__.py offers its relative ones."""
    return {
        alias.asname or alias.name.partition(".")[0]
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.Import | ast.ImportFrom)
        if not (hasattr(module, "__path__") and getattr(node, "level", 0))
        for alias in node.names
    }


def members(cls):
    """A class's public attributes, declared fields and special methods, inherited or not."""
    fields = {name for base in cls.__mro__ for name in inspect.get_annotations(base)}
    return {
        name
        for name in {*dir(cls), *fields}
        if not name.startswith("_") or (name.endswith("__") and callable(getattr(cls, name, None)))
    }


@cache
def public_names(step):
    """The dotted names that a snapshot offers, and the wider set of those that can be reached."""
    root = step.load()
    found = pkgutil.walk_packages(getattr(root, "__path__", []), f"{root.__name__}.")
    modules = [root, *(import_module(m.name) for m in found if "._" not in m.name)]
    offered, reachable = set(), set()
    for module in modules:
        home, borrowed = module.__name__.replace(root.__name__, "dz"), borrowed_names(module)
        offered.add(home)
        for name, value in vars(module).items():
            if name.startswith("_"):
                continue
            names = {f"{home}.{name}"}
            if inspect.isclass(value) and value.__module__.startswith(root.__name__):
                names |= {f"{home}.{name}.{member}" for member in members(value)}
            (reachable if name in borrowed else offered).update(names)
    return offered, offered | reachable


def lost_names(old, new):
    (offered, _), (_, reachable) = public_names(old), public_names(new)
    return sorted(offered - reachable)


@each(STEPS[1:])
def test_no_public_name_disappears(step):
    assert lost_names(changes.previous(step), step) == RENAMED.get(step.number, [])


@pytest.mark.parametrize(
    "number, name",
    [
        (3, "dz.Exp"),
        (14, "dz.Variable.cleargrad"),
        (20, "dz.Variable.__mul__"),
        (23, "dz.functions.arithmetic"),
    ],
)
def test_a_lost_name_is_noticed(number, name):
    assert name in lost_names(catalog.get_step(number), catalog.get_step(number - 1))


@each(STEPS)
def test_no_step_number_appears(step):
    code = "".join(source.files(step).values())
    assert re.findall(r"(?<![a-z])(?<!time )(?:step|lesson)s?[ _]?\d+", code, re.IGNORECASE) == []


# Rule 6: each fault that a later lesson repairs is pinned until then.


@pytest.mark.parametrize(
    "number, repaired",
    [(13, 14), (14, 16), (16, 17)],
    ids=["step13-overwritten-gradient", "step14-order", "step16-cycles"],
)
def test_a_deliberate_fault_is_pinned_until_its_repair(number, repaired):
    ends = [
        ast.literal_eval(found["ends_at"][0])
        for found in marks_by_test(catalog.get_step(number)).values()
        if {"ends_at", "snapshot_only"} <= found.keys()
    ]
    assert repaired in ends, f"no test is marked both snapshot_only and ends_at({repaired}, ...)"
