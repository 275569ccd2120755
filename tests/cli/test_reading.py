"""`--help`, `list`, `show` and `diff`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from dezero_steps import catalog
from dezero_steps.cli import main


@pytest.mark.parametrize("name", main.commands)
def test_every_command_has_help(cli, name):
    summary = main.commands[name].get_short_help_str(limit=200)
    assert summary in " ".join(cli(name, "--help").split())
    assert f"\n  {name} " in cli("-h")


@pytest.mark.parametrize("arguments", [["--help"], ["diff", "14"], ["show", "24"], ["list"]])
def test_reading_starts_without_the_large_libraries(python, arguments):
    result = python("-X", "importtime", "-m", "dezero_steps", *arguments)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "click" in loaded
    assert not loaded & {"numpy", "matplotlib", "IPython", "jupyterlab", "pygraphviz", "pytest"}


def test_list_names_every_stage_and_step(cli):
    text = cli("list")
    for step in catalog.steps():
        assert f" {step.number}  {step.title}" in text and step.stage in text


def test_show_prints_a_snapshot_or_a_part(cli):
    assert cli("show", 14) == catalog.get_step(14).path.read_text(encoding="utf-8")
    part = cli("show", 14, "Variable.cleargrad")
    assert "def cleargrad" in part and "def backward" not in part


def test_a_piped_diff_is_plain_and_unified(cli):
    text = cli("diff", 14)
    assert text == cli("diff", 13, 14)
    assert text.startswith("--- step13.py\n+++ step14.py\n@@ -")
    assert "\n-                x.grad = gx\n" in text and "\x1b" not in text


def test_symbol_narrows_a_diff(cli):
    text = cli("diff", 13, 16, "--symbol", "Variable.backward")
    assert "heappush" in text and "def cleargrad" not in text


def test_html_is_side_by_side(cli):
    assert cli("diff", 14, 16, "--html", "差分 1.html") == "Wrote 差分 1.html.\n"
    assert "<th>Step 14</th><th>Step 16</th>" in Path("差分 1.html").read_text(encoding="utf-8")


def test_html_does_not_replace_a_notebook(refusal):
    Path("mine.ipynb").write_text("mine")
    assert "must end in .html" in refusal("diff", 14, "--html", "mine.ipynb")
    assert Path("mine.ipynb").read_text() == "mine"


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("command", ["show", "diff"])
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_unless_it_declines(command, no_color):
    screen, terminal = os.openpty()
    arguments = [sys.executable, "-m", "dezero_steps", command, "1"]
    subprocess.run(arguments, stdout=terminal, env=os.environ | {"NO_COLOR": no_color}, check=True)
    text = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"Variable" in text and (b"\x1b[" in text) != bool(no_color)


def test_a_pipe_gets_utf8_in_any_locale(python):
    result = python("-m", "dezero_steps", "show", 14, "square", PYTHONIOENCODING="ascii")
    assert "x²" in result.stdout


@pytest.mark.skipif(os.name != "posix", reason="other systems report a closed pipe differently")
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [sys.executable, "-m", "dezero_steps", "show", "24"]
    result = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.stderr == b""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "999"], "no step '999'"),
        (["show", "fourteen"], "no step 'fourteen'"),
        (["show", "14", "Varible"], "Did you mean 'Variable'?"),
        (["diff", "0"], "no step '0'"),
        (["diff", "14", "999"], "no step '999'"),
        (["diff", "14", "--symbol", "nothing"], "nothing"),
        (["diff", "14", "--html", "missing/page.html"], "Cannot write"),
    ],
)
def test_bad_input_gets_one_line(refusal, arguments, cause):
    assert cause in refusal(*arguments)
