"""`export`."""

import errno
from pathlib import Path

import pytest

from dezero_steps import catalog

SCRIPT = """
import sys, numpy, dezero
x = dezero.Variable(numpy.array(3.0))
(x * x).backward()
print(float(x.grad), "dezero_steps" in sys.modules, dezero.Variable.__module__.split(".")[0])
"""


@pytest.mark.parametrize("step", [22, 23, catalog.steps()[-1].number])
def test_the_export_stands_alone(cli, python, step):
    cli("export", step, "new/私の project")
    assert [path.name for path in Path("new/私の project").rglob("__pycache__")] == []
    Path("new/私の project/main.py").write_text(SCRIPT)
    assert python("new/私の project/main.py").stdout == "6.0 False dezero\n"
    assert f"Step {step} is in" in cli("export", step, "new/私の project")  # again: no change


@pytest.mark.parametrize("name", ["dezero/core.py", "dezero/notes.txt", "dezero.py", "dezero"])
def test_nothing_is_overwritten_or_hidden(refusal, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("mine")
    assert "already exists" in refusal("export", 24, ".")
    assert [path for path in Path().rglob("*") if path.is_file()] == [Path(name)]
    assert Path(name).read_text() == "mine"


def test_an_edited_export_is_kept(cli, refusal):
    cli("export", 24, ".")
    Path("dezero/core.py").write_text("mine")
    assert "already exists" in refusal("export", 24, ".")
    assert Path("dezero/core.py").read_text() == "mine"


def test_a_failed_export_leaves_nothing(refusal, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert "No space left" in refusal("export", 24, ".")
    assert not list(Path().iterdir())


def test_bad_input_gets_one_line(refusal):
    Path("file").touch()
    assert "no step '999'" in refusal("export", 999, "out")
    assert "Cannot write" in refusal("export", 24, "file")
    assert "Cannot write" in refusal("export", 24, "file/below")
