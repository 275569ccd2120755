"""Supplied code arrives with `start` and `next`, runs on any engine, and overwrites nothing."""

import subprocess
import sys

import pytest

from dezero_steps import catalog, progress
from dezero_steps.errors import CourseError
from dezero_steps.mine import checking, code, parts, porting, shares, supplies

STEP = catalog.get_step(46)
LAYERS = """
from .core import Variable

class Parameter(Variable):
    pass

class Layer:
    def params(self):
        return {value for value in vars(self).values() if isinstance(value, Parameter)}

    def cleargrads(self):
        for param in self.params():
            param.cleargrad()
"""
OPTIMIZERS = """
import numpy as np

class Optimizer:
    def __init__(self):
        self.kept = {}

    def setup(self, target):
        self.target = target
        return self

    def update(self):
        for param in self.target.params():
            if param.grad is not None:
                self.update_one(param)

    def memory(self, param, count):
        return self.kept.setdefault(param, [np.zeros_like(param.data) for _ in range(count)])
"""


def outcomes(learner):
    result = checking.check(learner.folder, STEP, thorough=True, alone=True)
    return {outcome.title: outcome for outcome in result.outcomes}


def test_next_supplies_an_engine_with_another_layout(learner, plain_package):
    plain_package(learner)
    package = learner.mine / "dezero"
    (package / "layers.py").write_text(LAYERS)
    with open(package / "__init__.py", "a") as file:
        file.write("from .layers import Layer, Parameter\n")
    with progress.editing(learner.folder) as record:
        record.current = 45
    own = {name: text for name, text in learner.files().items() if name.startswith("mine")}
    assert "from .supplied import connect" in learner.run("next", "--force")
    assert own.items() < learner.files().items()

    # Until the base class is written, the rest imports, and the report names what is missing.
    failure = outcomes(learner)["two steps of adagrad"].failure
    assert "does not define `Optimizer` yet" in failure.cause

    (package / "optimizers.py").write_text(OPTIMIZERS)
    tried = outcomes(learner)
    assert tried["two steps of adagrad"].passed
    assert tried["the supplied rules find their memory"].passed

    with open(package / "__init__.py", "a") as file:
        file.write(f"from .supplied import ClipGrad\n{code.CONNECT}")
    assert learner.script("from dezero.optimizers import AdaGrad; print(AdaGrad().lr)") == "0.001"
    assert "import connect" not in learner.run("next", "--force")


def test_a_missing_name_is_not_blamed_on_the_connector(learner):
    learner.run("start", 27)
    learner.edit(("get_dot_graph, ", ""), file="utils/__init__.py")
    report = learner.fails("check", 26, "--part", "text")
    assert "has no attribute 'get_dot_graph'" in report and "supplied/" not in report


def test_start_connects_the_supplied_code_and_a_learners_own_comes_first(learner):
    learner.run("start", 46)
    assert learner.run("diff", 45, "--mine") == ""
    (learner.mine / "dezero" / "optimizers.py").write_text("class ClipGrad: ...\n")
    text = "import dezero.optimizers as o; print(o.ClipGrad.__module__, o.FreezeParam.__module__)"
    assert learner.script(text) == "dezero.optimizers dezero.supplied.optimizers_hooks"


def test_a_workspace_without_supplied_code_is_checked_and_left_as_it_is(learner):
    learner.write(46, ("AdaDelta, AdaGrad, ", ""), file="optimizers/__init__.py")
    before = learner.files()
    assert all(outcome.is_clear for outcome in outcomes(learner).values())
    assert learner.files() == before


def test_only_an_unedited_file_is_renewed(learner, monkeypatch):
    learner.run("start", 46)
    package = learner.mine / "dezero"
    rules, hooks = (package / "supplied" / f"optimizers_{n}.py" for n in ("rules", "hooks"))
    rules.write_text(rules.read_text("utf-8"), encoding="utf-8-sig", newline="\r\n")
    hooks.write_bytes(edited := hooks.read_bytes().replace(b"max_norm", b"most"))
    assert supplies.add(package, STEP) == [] and hooks.read_bytes() == edited

    newer = {file: f"{text}# newer\n" for file, text in porting.port(STEP).texts.items()}
    monkeypatch.setattr(porting.port(STEP), "texts", newer)
    (beside,) = supplies.add(package, STEP)
    assert hooks.read_bytes() == edited and beside.name == "optimizers_hooks.py.new"
    assert b"# newer" in rules.read_bytes() and b"# newer" in beside.read_bytes()


@pytest.mark.parametrize("name", ["supplied.py", "supplied/__init__.py", "supplied"])
def test_a_learners_file_of_that_name_is_kept(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine = 1")
    with pytest.raises(CourseError, match="supplied"):
        supplies.add(tmp_path, STEP)
    assert (tmp_path / name).read_text() == "mine = 1"


def test_the_supplied_blocks_are_the_named_definitions():
    owners = {block.name.partition(".")[0] for block in supplies.supplied(STEP)}
    assert set(parts.plan_of(STEP).supply.covers.split()) <= owners
    assert not owners & {"Adam", "MomentumSGD", "WeightDecay"}


def test_names_become_public_paths_and_methods_join_the_learners_class(tmp_path, monkeypatch):
    snapshot = {
        "__init__.py": "from . import core, tools\nfrom .core import Box\n",
        "core.py": "class Box:\n    def size(self):\n        return 1\n\n"
        "    def twice(self):\n        return Box().size() * 2\n",
        "tools/__init__.py": "from .plain import half\nfrom .given import apply\n",
        "tools/plain.py": "def half(x):\n    return x / 2\n",
        "tools/limits.py": "LIMIT = 10\n",
        "tools/given.py": "import math\nfrom . import limits\nfrom .plain import half as h\n"
        "LIMIT = 100\n\n\ndef apply(x: Missing):\n    from ..core import Box as B\n"
        "    return len('é'), h(x), (lambda h: h)(3), math.ceil(limits.LIMIT + LIMIT), "
        "B().twice()\n",
    }
    keys = {("core.py", "Box.twice"), ("tools/limits.py", "LIMIT")}
    keys |= {("tools/given.py", "apply"), ("tools/given.py", "LIMIT")}
    monkeypatch.setattr(shares, "files_of", lambda step: snapshot)
    monkeypatch.setattr(shares, "supplied_keys", lambda step: keys)
    monkeypatch.setattr(supplies, "port", porting.Port)
    package = tmp_path / "dezero"
    package.mkdir()
    (package / "__init__.py").write_text(f"from . import core\n{code.CONNECT}")
    (package / "core.py").write_text("class Box:\n    def size(self):\n        return 21\n")
    (package / "tools.py").write_text("def half(x):\n    return x // 2\n")
    supplies.add(package, STEP)
    command = [sys.executable, "-c", "import dezero; print(dezero.tools.apply(5))"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout + done.stderr == "(1, 2, 3, 110, 42)\n"


def test_two_supplied_namesakes_each_keep_their_module():
    names = {}
    exec(supplies.files(catalog.get_step(49))["__init__.py"], names)
    homes = [homes for name, _, homes in names["NAMES"] if name == "AsType"]
    assert ["dezero.functions" in found for found in homes] == [True, False]
    assert "dezero.transforms" in homes[1]
