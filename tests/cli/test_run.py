"""`run` and `use`."""

import os
from pathlib import Path

import pytest

from dezero_steps import catalog

LAST = catalog.steps()[-1]
RUN = ("-m", "dezero_steps", "run")
WHICH = "import sys, dezero; print(dezero.__name__[-2:], sys.argv[1:])"


def script(code, name="script.py"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(code.encode())
    return name


@pytest.mark.parametrize("step", [catalog.get_step(24), LAST], ids=lambda step: step.module_name)
def test_every_way_of_importing_gives_one_set_of_classes(python, step):
    code = f"""
from dezero.core import Variable
import dezero.functions as F
import importlib, pickle, pkgutil, numpy, dezero
from dezero_steps import {step.module_name} as snapshot

assert dezero is snapshot and Variable is dezero.Variable and F is dezero.functions
names = dict(vars(dezero))
for found in pkgutil.walk_packages(dezero.__path__, "dezero."):
    real = importlib.import_module(found.name.replace("dezero", snapshot.__name__, 1))
    assert importlib.import_module(found.name) is real and real.__spec__.name == real.__name__
assert all(getattr(dezero, name) is value for name, value in names.items())
y = F.exp(pickle.loads(pickle.dumps(Variable(numpy.array(0.0)))))
print(type(y) is Variable, y)
"""
    result = python(*RUN, script(code), "--step", step.number)
    assert (result.stdout, result.stderr) == ("True variable(1.0)\n", "")


def test_a_model_is_made_of_the_classes_in_core(python):
    code = """
from dezero.models import MLP
from dezero.core import Parameter, Variable
import dezero.functions as F
import dezero, numpy

model = MLP((3, 2))
y = F.sum(model(numpy.ones((2, 4))))
y.backward()
print({type(p) for p in model.params()} == {Parameter}, type(model.l0.W.grad) is Variable)
print(dezero.is_simple_core)
"""
    result = python(*RUN, script(code))
    assert (result.stdout, result.stderr) == ("True True\nFalse\n", "")


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("script.py", f"{LAST.number} []"),
        ("--step 14 script.py a", "14 ['a']"),
        ("script.py --step 14 -h --lr 1", "14 ['-h', '--lr', '1']"),
        ("script.py --step=14 -- --step 3", "14 ['--step', '3']"),
        ("--step 14 script.py --step 3", "14 ['--step', '3']"),
        ("script.py a --step 3", f"{LAST.number} ['a', '--step', '3']"),
    ],
)
def test_step_is_ours_and_the_rest_is_the_scripts(python, words, printed):
    script(WHICH)
    assert python(*RUN, *words.split()).stdout == printed + "\n"


@pytest.mark.parametrize(
    "code",
    [
        "import sys, __main__; print(__name__, __main__.__file__, __spec__, sys.argv, sys.path)",
        "import sibling; print(sibling.value)",
        "\ufeffif True:\r\n    print('日本語')\r\n",
        "raise SystemExit(7)",
        "raise SystemExit('message')",
        "def f():\n    1 / 0\nf()",
        "def f(:",
        "raise KeyboardInterrupt",
        "print(input().upper())",
        "import atexit; atexit.register(print, 'bye')",
        "import sys; print({'numpy', 'click', 'dezero_steps'} & set(sys.modules))",
    ],
)
def test_a_script_behaves_as_with_python(python, code):
    script("value = 5", "私の scripts/sibling.py")
    words = [script(code, "私の scripts/main.py"), "a b", "--flag"]
    ours, plain = (python(*start, *words, input="line\n") for start in (RUN, ()))
    assert (ours.stdout, ours.stderr) == (plain.stdout, plain.stderr)
    assert ours.returncode == plain.returncode
    assert ours.stdout or ours.returncode


def test_a_dezero_beside_the_script_is_passed_over(python):
    script("raise AttributeError('the broken one')", "dezero/__init__.py")
    assert python(*RUN, script(WHICH), "--step", 24).stdout == "24 []\n"


def test_child_processes_get_the_same_step(python):
    code = """
import multiprocessing, dezero
def which():
    return dezero.__name__
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(which))
"""
    assert python(*RUN, script(code), "--step", 22).stdout == "dezero_steps.step22\n"


def test_another_sitecustomize_still_runs(python):
    script("import builtins; builtins.greeting = 'hello'", "site/sitecustomize.py")
    paths = os.pathsep.join([os.path.abspath("site"), str(catalog.PACKAGE.parent)])
    result = python(*RUN, script("import dezero; print(greeting)"), PYTHONPATH=paths)
    assert (result.stdout, result.stderr) == ("hello\n", "")


def test_a_module_that_the_step_lacks_is_an_ordinary_import_error(python):
    result = python(*RUN, script("from dezero.models import MLP"), "--step", 24)
    assert result.stderr.endswith("ModuleNotFoundError: No module named 'dezero.models'\n")


def test_bad_input_gets_one_line(refusal):
    assert "missing.py: there is no such file" in refusal("run", "missing.py")
    assert "no step '999'" in refusal("run", "missing.py", "--step", 999)
    assert "--step needs a number" in refusal("run", "missing.py", "--step")


def test_use_switches_steps_and_supplies_is_simple_core(python):
    code = """
import dezero_steps
for step in dezero_steps.catalog.steps():
    dezero_steps.use(step.number)
    import dezero
    assert dezero is step.load()
    if step.number >= 23:
        from dezero.core import Variable
        assert Variable is dezero.Variable
    if dezero.is_simple_core:
        print(step.number)
dezero_steps.use(14)
dezero_steps.use()
import dezero
assert dezero is step.load()
"""
    result = python("-c", code)
    assert result.stderr == ""
    assert result.stdout.split() == [str(s.number) for s in catalog.steps() if 23 <= s.number <= 31]
