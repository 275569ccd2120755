import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from dezero_steps import catalog, workspace
from dezero_steps.cli import main
from dezero_steps.import_alias import NAME


class Learner:
    """A workspace, and the command as someone who works in it would run it."""

    def __init__(self, folder):
        self.folder = folder
        self.mine = folder / "mine"
        self.file = self.mine / "dezero.py"

    def run(self, *arguments, status=0):
        """Expect an exit status, and return all that was printed."""
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "Traceback" not in result.output
        return result.output

    def fails(self, *arguments):
        """Expect failure, and return the report without its line breaks and padding."""
        return " ".join(self.run(*arguments, status=1).split())

    def script(self, text, *arguments):
        """Run a program of theirs in `mine/`, and return all that it printed."""
        command = [sys.executable, "-B", "-c", text, *arguments]
        done = subprocess.run(command, cwd=self.mine, capture_output=True, text=True)
        return done.stdout.strip() + done.stderr

    def write(self, step, *edits, file=""):
        """Take a snapshot for their own code, and replace each (old, new) in one of its files."""
        shutil.rmtree(self.mine, ignore_errors=True)
        self.mine.mkdir(parents=True)
        snapshot = catalog.get_step(step).path
        if snapshot.is_dir():
            shutil.copytree(snapshot, self.mine / NAME, ignore=shutil.ignore_patterns("*.pyc"))
        else:
            shutil.copy(snapshot, self.file)
        self.edit(*edits, file=file)

    def edit(self, *edits, file=""):
        path = self.mine / NAME / file if file else self.file
        for old, new in edits:
            text = path.read_text(encoding="utf-8")
            assert old in text
            path.write_text(text.replace(old, new, 1), encoding="utf-8")

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture
def learner(tmp_path, monkeypatch):
    """Someone in an empty folder, whose workspace is yet to be made."""
    home = tmp_path / "作業 folder"
    home.mkdir()
    monkeypatch.chdir(home)
    monkeypatch.delenv(workspace.VARIABLE, raising=False)
    return Learner(Path.cwd() / workspace.DEFAULT)


@pytest.fixture
def student(learner):
    """Make another workspace, by its path."""
    return lambda name: Learner(Path.cwd() / name)


@pytest.fixture
def engine():
    """The text of one of the second engine's versions."""
    return lambda name: (Path(__file__).parent / "engine" / f"{name}.py").read_text("utf-8")


@pytest.fixture
def plain_package(engine):
    """Give a learner the engine with no extras, as a package of three flat files."""

    def write(learner):
        core, rest = engine("plain").split("class Square(Function):")
        functions, utils = rest.split("def numerical_diff")
        (learner.mine / NAME).mkdir(parents=True, exist_ok=True)
        for name, text in {
            "core": core,
            "functions": f"from .core import *\n\nclass Square(Function):{functions}",
            "utils": f"from .core import *\n\ndef numerical_diff{utils}",
            "__init__": "from .core import *\nfrom .functions import *\nfrom .utils import *\n",
        }.items():
            (learner.mine / NAME / f"{name}.py").write_text(text, encoding="utf-8")

    return write
