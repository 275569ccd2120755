"""A learner's copy of a released lesson runs on, though the code that it quotes has changed."""

import shutil
import subprocess

import nbformat
import pytest
from click.testing import CliRunner

from dezero_steps import catalog, cli, diff, show
from dezero_steps.authoring import lessons, released
from dezero_steps.authoring.__main__ import main
from dezero_steps.errors import CourseError
from dezero_steps.reading import quoting


@pytest.fixture
def rewritten(tmp_path, monkeypatch):
    """Steps 65 to 67 without `rehearse`, and with two of `kernel_for`."""
    monkeypatch.setattr(catalog, "SNAPSHOTS", tmp_path)
    for step in ("step65", "step66", "step67"):
        (tmp_path / step).mkdir()
        (tmp_path / step / "plan.py").write_text("def kernel_for(): ...\n")
    (tmp_path / "step67" / "cuda.py").write_text("def is_on_gpu(): ...\ndef kernel_for(gpu): ...\n")


@pytest.mark.parametrize("quote", [show, diff])
def test_what_is_left_is_shown_with_a_notice(rewritten, quote, capsys):
    whole = repr(quote(67, "is_on_gpu"))
    assert capsys.readouterr().out == ""
    assert repr(quote(67, "rehearse", "is_on_gpu")) == whole
    notice = capsys.readouterr().out
    assert "newer version" in notice and "rehearse" in notice and "dezero-steps lab" in notice
    assert str(quote(67, "rehearse")) == "" and capsys.readouterr().out == notice


def test_a_symbol_that_is_now_in_two_places_is_shown_in_both(rewritten, capsys):
    assert repr(show(67, "kernel_for")).count("def kernel_for") == 2
    assert "+def kernel_for(gpu)" in repr(diff(66, 67, "kernel_for"))
    assert capsys.readouterr().out.count(quoting.NOTICE) == 2


@pytest.mark.parametrize("quote", [show, diff])
@pytest.mark.parametrize("call", [(67, "rehears"), (67, "rehearse", "typo"), (66, "rehearse")])
def test_any_other_symbol_still_raises(rewritten, quote, call):
    with pytest.raises(CourseError, match=f"has no '{call[-1]}'"):
        quote(*call)


def test_the_command_is_no_lesson_and_so_refuses(rewritten):
    result = CliRunner().invoke(cli.main, ["show", "67", "rehearse"])
    assert (result.exit_code, result.stdout) == (1, "")


def test_one_of_todays_lessons_may_not_print_the_notice(rewritten, capsys):
    show(67, "rehearse")
    output = nbformat.v4.new_output("stream", name="stdout", text=capsys.readouterr().out)
    cell = nbformat.v4.new_code_cell('show(67, "rehearse")', outputs=[output])
    (fault,) = lessons.faults(nbformat.v4.new_notebook(cells=[cell]))
    assert "quotes code" in fault


def write(path, *cells):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), path
    )


def test_the_command_names_the_notebooks_that_stop(tmp_path):
    write(tmp_path / "01_fine.ipynb", "import dezero_steps.step01", f"print({quoting.NOTICE!r})")
    write(tmp_path / "02_broken.ipynb", "x = 1", "x.gone", "y = 2")
    (tmp_path / "03_damaged.ipynb").write_text("{")
    write(tmp_path / "04_not_chosen.ipynb", "1 / 0")
    result = CliRunner().invoke(main, ["released", "1", "2", "3", "--from", str(tmp_path)])
    assert result.exit_code == 1 and result.output.splitlines() == [
        "01_fine.ipynb runs to the end, and tells of its newer version.",
        "02_broken.ipynb stops: cell [2] raised AttributeError: "
        "'int' object has no attribute 'gone'",
        "03_damaged.ipynb stops: it is not a notebook",
        "Error: These do not run to the end: 02_broken.ipynb, 03_damaged.ipynb.",
    ]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_notebooks_come_from_a_commit_or_an_unpacked_release(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "ROOT", tmp_path)
    write(tmp_path / "notebooks" / "07_old.ipynb", "1")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Release"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True, capture_output=True)
    write(tmp_path / "notebooks" / "08_new.ipynb", "2")
    assert released.notebooks("HEAD", []) == released.notebooks(str(tmp_path), [7])
    with pytest.raises(CourseError, match="no lesson 8"):
        released.notebooks("HEAD", [8])
    with pytest.raises(CourseError, match="neither a folder nor a commit"):
        released.notebooks("nowhere", [])
