"""An engine with no extras, and a layout and style of its own, gets through the course."""

import json
from pathlib import Path

from dezero_steps import catalog, data, progress
from dezero_steps.mine import checking, code, parts

LAST = 51
# A check includes the earlier steps, so a few cover every test, even those that end.
CHECKED = {10, 11, 17, 31, LAST}
LISTS = """
class Function(Function):
    def __call__(self, inputs):
        self.inputs = inputs
        self.outputs = [Variable(as_array(y)) for y in self.forward([x.data for x in inputs])]
        for y in self.outputs:
            y.set_creator(self)
        return self.outputs

def function(rule):
    return type("Rule", (Function,), {"forward": lambda self, xs: (rule(*xs),)})

Add, Square, Exp = function(np.add), function(np.square), function(np.exp)
square, exp = lambda x: Square()([x])[0], lambda x: Exp()([x])[0]
"""
SIN = """
class Sin(Function):
    def forward(self, x):
        return np.sin(x)

    def backward(self, gy):
        return gy * np.cos(self.inputs[0].data)

def sin(x):
    return Sin()(x)
"""
# For each step: a file of engine/tables, the file that it replaces, and the names that it goes by.
MODULES = {
    26: ("tools", "utils", "utils"),
    32: ("ops", "functions", "functions"),
    44: ("nn", None, "layers models"),
    46: ("optimizers", None, "optimizers"),
    48: ("data", None, "datasets transforms dataloaders"),
}
TRAINING = """
import json, sys
import numpy as np
import dezero
from dezero.datasets import FashionMNIST
from dezero.optimizers import AdaGrad, ClipGrad, FreezeParam

np.random.seed(0)
pictures = FashionMNIST(train=False, folder=sys.argv[1])
loader = dezero.DataLoader([pictures[i] for i in range(40)], 10)
model = dezero.models.MLP((32, 10), dezero.functions.relu)
optimizer = AdaGrad(0.02).setup(model)
optimizer.add_hook(FreezeParam(model.l1.b))
optimizer.add_hook(ClipGrad(5))
losses = []
for epoch in range(20):
    for x, t in loader:
        loss = dezero.functions.softmax_cross_entropy(model(x), t)
        model.cleargrads()
        loss.backward()
        optimizer.update()
        losses.append(loss.data.item())
homes = [kind.__module__ for kind in (FashionMNIST, AdaGrad, *AdaGrad.__bases__)]
print(json.dumps([losses, model.l1.b.data.tolist(), homes]))
"""


def build(learner, step, engine, plain_package):
    """Write what the learner writes in one step. A file may hold the work of later steps too."""
    package = learner.mine / "dezero"
    retaining = engine("plain").replace("retain_grad=False", "retain_grad=True")
    versions = {1: engine("chain"), 11: engine("chain") + LISTS, 12: retaining, 18: engine("plain")}
    if step in versions:
        learner.file.write_text(versions[step], encoding="utf-8")
    if step == 23:
        plain_package(learner)
    if step == 27:
        with open(package / "functions.py", "a", encoding="utf-8") as file:
            file.write(SIN)
    if step in MODULES:
        name, old, aliases = MODULES[step]
        (package / f"{name}.py").write_text(engine(f"tables/{name}"), encoding="utf-8")
        text = (package / "__init__.py").read_text("utf-8").removesuffix(code.CONNECT)
        if old:
            (package / f"{old}.py").unlink()
            text = text.replace(f"from .{old} import *\n", "")
        text += "".join(f"from . import {name} as {alias}\n" for alias in aliases.split())
        text += f"from .{name} import *\n{code.CONNECT}"
        (package / "__init__.py").write_text(text, encoding="utf-8")


def own_files(learner):
    files = learner.files().items()
    return {
        path: text for path, text in files if path.startswith("mine/") and "/supplied/" not in path
    }


def core_tests():
    return {
        (step.number, test.name.removeprefix("test_").replace("_", " "))
        for step in catalog.steps()[:LAST]
        for part in parts.plan_of(step).parts
        for test in part.tests
        if not (test.is_extra or part.optional)
    }


def test_next_alone_leads_from_step_1_to_a_trained_network(
    learner, engine, plain_package, monkeypatch
):
    results, check = [], checking.check

    def recording(*arguments, **options):
        results.append(check(*arguments, **options))
        return results[-1]

    monkeypatch.setattr(checking, "check", recording)
    learner.run("start", 1)
    for step in range(1, LAST + 1):
        build(learner, step, engine, plain_package)
        before = own_files(learner)
        printed = learner.run("next", *([] if step in CHECKED else ["--force"]))
        assert (f"Step {step} passes." in printed) == (step in CHECKED)
        if step == 22:
            assert own_files(learner)["mine/dezero/core.py"] == before["mine/dezero.py"]
        else:
            assert own_files(learner) == before
    assert progress.read(learner.folder).current == LAST + 1

    passed = [outcome for result in results for outcome in result.core if outcome.passed]
    assert core_tests() - {(o.step, o.title.partition(" [")[0]) for o in passed} == set()

    # The tests of supplied code are extras, but that code must need none. The exception is
    # `astype` to integers, whose rule returns None.
    everything = check(learner.folder, catalog.get_step(LAST), thorough=True, extras="all")
    supplied = [outcome for outcome in everything.outcomes if outcome.part == parts.SUPPLIED]
    failed = {outcome.title for outcome in supplied if not outcome.is_clear}
    assert supplied and failed <= {"astype passes gradients only between floats"}

    folder = Path(data.__file__).parent / "fashion-mnist"
    losses, frozen, homes = json.loads(learner.script(TRAINING, folder))
    assert losses[0] > 2 and max(losses[-4:]) < 0.5
    assert frozen == [0] * 10
    assert [home.split(".")[1] for home in homes] == ["supplied", "supplied", "optimizers"]
