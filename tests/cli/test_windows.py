"""No shell expands wildcards on Windows, so click offers to. Here it thinks that it is there."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import click.core
import pytest

from dezero_steps.cli import main


@pytest.fixture
def on_windows(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
        monkeypatch.setattr(sys, "argv", ["dezero-steps", *arguments])
        main(standalone_mode=False)
        return capsys.readouterr().out

    return run


def test_a_product_is_no_wildcard(on_windows):
    Path("xor.py").touch()
    assert "x = 2, grad 3" in on_windows("graph", "x*y", "x=2", "y=3", "--step", "22")


def test_a_folder_may_be_a_wildcard(on_windows):
    Path("project").mkdir()
    on_windows("export", "1", "proj*")
    assert Path("project/dezero/__init__.py").is_file()
