"""The API reference is current and complete, and shows docstrings as they were typed."""

import inspect
import re
import sys
from importlib import import_module
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from dezero_steps import catalog
from dezero_steps.authoring import reference
from dezero_steps.authoring.__main__ import main

CORE = '''"""A small core."""
from os.path import join

class Function:
    """The base."""
    cheap = True  # is it cheap?

    def forward(self, x):
        """Compute."""

class Add(Function): ...

class Box:
    """Holds things."""
    def __init__(self, size: int = 3, *, fill=join): ...
    def open(self): ...
    def _hidden(self): ...

class Crate(Box):
    """A large box."""
    def open(self): ...

def norm(x: float, *axes) -> float:
    """|x| * 2 < $3, for `a_b * c`."""

length = norm
'''


@pytest.fixture
def written(tmp_path, monkeypatch):
    """The command's output and its page, for a small framework."""
    for name in ("tiny", "docs"):
        (tmp_path / name).mkdir()
    (tmp_path / "tiny" / "__init__.py").write_text("from .core import Function")
    (tmp_path / "tiny" / "core.py").write_text(CORE)
    monkeypatch.syspath_prepend(tmp_path)
    step = SimpleNamespace(number=1, module_name="tiny", load=lambda: import_module("tiny"))
    monkeypatch.setattr(catalog, "steps", lambda: [step])
    monkeypatch.setattr(catalog, "ROOT", tmp_path)
    result = CliRunner().invoke(main, ["api"], catch_exceptions=False)
    del sys.modules["tiny"], sys.modules["tiny.core"]
    return result.output, reference.path().read_text("utf-8")


def test_the_stored_page_is_current():
    stored = reference.path().read_text("utf-8")
    assert stored == reference.page(), "run `python -m dezero_steps.authoring api`"


def test_every_public_function_and_class_is_on_the_page():
    dz = catalog.steps()[-1].load()
    listed = set(re.findall(r"`(\w+)", reference.page()))
    for module in (dz, dz.functions, dz.layers, dz.models, dz.optimizers, dz.datasets, dz.utils):
        names = {name for name, value in vars(module).items() if inspect.isfunction(value)}
        names |= {name for name, value in vars(module).items() if inspect.isclass(value)}
        assert names - listed <= {"Array"}  # which is NumPy's own class


def test_signatures_aliases_and_settings(written):
    _, page = written
    assert "`Box(size=3, *, fill=join)`" in page and "`Crate(size=3, *, fill=join)`" in page
    assert "| `length` | Another name for `norm`. |" in page
    assert "| `cheap = True` | Is it cheap? |" in page
    assert "| [`core`](#core) | `Function` |" in page and "do the work: `Add`." in page
    assert "_hidden" not in page and "`join" not in page


def test_a_docstring_stays_text(written):
    assert r"| `norm(x, *axes)` | \|x\| \* 2 \< \$3, for `a_b * c`. |" in written[1]


def test_the_command_lists_what_lacks_a_docstring(written):
    assert written[0] == "Wrote docs/api.md.\n  No docstring: core.Box.open\n"
