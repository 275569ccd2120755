"""The API reference is current and complete, and shows docstrings as they were typed."""

import inspect
import re
from importlib import import_module
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from dezero_steps import catalog
from dezero_steps.authoring import reference
from dezero_steps.authoring.__main__ import main

CORE = '''"""A small core."""
from os.path import join
from typing import NamedTuple

class Function:
    """The base."""
    cheap = True  # is it cheap?
    formula: str | None = None  # in C

    def forward(self, x):
        """Compute."""

class Add(Function): ...

class Base(Function):
    """For your own."""

class Spec(NamedTuple):
    """A shape."""
    shape: tuple
    gpu: bool = False

def helper(): ...

class Box:
    """Holds things."""
    def __init__(self, size: int = 3, *, fill=join): ...
    def open(self): ...
    def tidy(self): ...
    def _hidden(self): ...

class Secret(Box):
    def peek(self): ...

class Crate(Secret):
    """A large box."""
    def open(self): ...

def norm(x: float, *axes) -> float:
    """|x| * 2 < $3, for `a_b * c`."""

length = norm
'''
NAMES = """
[core]
public = [
    "Function", "Function.cheap", "Function.formula", "Function.forward",
    "Base", "Spec", "Box", "Box.open", "Crate", "norm", "length",
]
internal = ["helper", "Secret", "Box.tidy"]
[retired]
internal = ["*"]
"""


@pytest.fixture
def written(tmp_path, monkeypatch):
    """The command's output and its page, for a small framework."""
    for name in ("tiny", "docs"):
        (tmp_path / name).mkdir()
    (tmp_path / "tiny" / "__init__.py").write_text("from .core import Function")
    (tmp_path / "tiny" / "core.py").write_text(CORE)
    (tmp_path / "tiny" / "retired.py").write_text("def old(): ...")
    (tmp_path / "api.toml").write_text(NAMES)
    monkeypatch.setattr(reference, "NAMES", tmp_path / "api.toml")
    monkeypatch.syspath_prepend(tmp_path)
    step = SimpleNamespace(number=1, module_name="tiny", load=lambda: import_module("tiny"))
    monkeypatch.setattr(catalog, "steps", lambda: [step])
    monkeypatch.setattr(catalog, "ROOT", tmp_path)
    result = CliRunner().invoke(main, ["api"], catch_exceptions=False)
    return result.output, reference.path().read_text("utf-8")


def test_the_stored_page_is_current():
    stored = reference.path().read_text("utf-8")
    assert stored == reference.page(), "run `python -m dezero_steps.authoring api`"


def test_every_name_is_sorted_into_public_or_internal():
    assert reference.unsorted() == [], f"edit {reference.NAMES}"


def test_the_page_has_every_function_and_layer_but_no_workings():
    dz = catalog.steps()[-1].load()
    listed = set(re.findall(r"`(\w+)", reference.page()))
    functions = {name for name, value in vars(dz.functions).items() if inspect.isfunction(value)}
    assert functions | {"Variable", "Function", "Linear", "Adam", "jit", "grad"} <= listed
    assert not listed & {"add_grads", "pair_with_inputs", "pull_back", "Window", "GeneralPow"}


def test_signatures_aliases_and_settings(written):
    _, page = written
    assert "`Box(size=3, *, fill=join)`" in page and "`Crate(size=3, *, fill=join)`" in page
    assert "| `length` | Another name for `norm`. |" in page
    assert "| `cheap = True` | Is it cheap? |" in page
    assert "| [`core`](#core) | `Function` |" in page
    assert "| `formula = None` | In C |" in page and "`Spec(shape, gpu=False)`" in page
    assert "_hidden" not in page and "`join" not in page


def test_a_docstring_stays_text(written):
    assert r"| `norm(x, *axes)` | \|x\| \* 2 \< \$3, for `a_b * c`. |" in written[1]


def test_the_command_lists_what_lacks_a_docstring(written):
    assert written[0] == "Wrote docs/api.md.\n  No docstring: core.Box.open\n"


def test_internal_names_are_left_out(written):
    _, page = written
    assert not re.search("Add|Secret|tidy|helper|retired", page)
    assert "`Base()`, a subclass of `Function`" in page
    assert "`Crate(size=3, *, fill=join)`, a subclass of `Box`" in page


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ('"helper", ', "", "Public or internal? core.helper"),
        ('"Box.tidy"', "", "Public or internal? core.Box.tidy"),
        ("[retired]", "[other]", "Public or internal? retired.old"),
        ('"helper"', '"helper", "norm"', "Both public and internal: core.norm"),
        ('"helper"', '"helper", "gone"', "Needs no entry: core.gone"),
    ],
)
def test_a_name_that_is_not_sorted_fails_the_command(written, old, new, line):
    reference.NAMES.write_text(NAMES.replace(old, new))
    result = CliRunner().invoke(main, ["api"])
    assert result.exit_code == 1 and result.output.endswith(f"again.\n  {line}\n")
