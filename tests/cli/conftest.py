import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from dezero_steps import workspace
from dezero_steps.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    folder = tmp_path / "作業 folder"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv(workspace.VARIABLE, "")  # set, so that a change by `lab` is undone


@pytest.fixture
def cli():
    """Run the command in this process, expect success, and return what it printed."""

    def run(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


@pytest.fixture
def refusal():
    """Run the command, expect it to fail with one line, and return that line."""

    def run(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code, result.stdout) == (1, "")
        (line,) = result.stderr.splitlines()
        return line

    return run


@pytest.fixture
def python():
    """Run Python in another process. Keywords are environment variables."""

    def run(*arguments, input="", **environment):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"PYTHONUTF8": "1"} | environment,
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    return run
