"""`lab`, and the workspace that it keeps. tests/test_browser.py starts JupyterLab for real."""

import json
import os
import sys
from pathlib import Path

import nbformat
import pytest
from jupyterlab.labapp import LabApp

from dezero_steps import catalog, workspace

FIRST, SECOND = "00_start.ipynb", "01_variable.ipynb"


def notebook(code):
    return nbformat.writes(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]))


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    """Two lessons, of which a test may publish new versions."""
    folder = tmp_path / "notebooks"
    folder.mkdir()
    for name in (FIRST, SECOND):
        (folder / name).write_text(notebook("1"))
    monkeypatch.setattr(catalog, "NOTEBOOKS", folder)
    return folder


@pytest.fixture(autouse=True)
def launches(monkeypatch):
    """The arguments of each JupyterLab that would have started."""
    calls = []
    monkeypatch.setattr(LabApp, "launch_instance", calls.append)
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")
    return calls


@pytest.fixture
def home(cli):
    cli("lab")
    return Path("dezero-course").absolute()


def test_the_first_run_copies_the_lessons_and_opens_the_syllabus(home, course, launches):
    for name in (FIRST, SECOND):
        assert (home / name).read_bytes() == (course / name).read_bytes()
    assert f"--ServerApp.root_dir={home}" in launches[0]
    assert f"--LabApp.default_url=/lab/tree/{FIRST}" in launches[0]
    assert json.loads((home / workspace.RECORD).read_text())["format"] == 1


def test_other_options_go_to_jupyter(cli, launches):
    cli("lab", "--port", 9000, "--workspace", "a/私の course", "-y", "--ServerApp.base_url=/x")
    assert launches[0][-4:] == ["--port", "9000", "-y", "--ServerApp.base_url=/x"]
    assert Path("a/私の course", FIRST).is_file()


@pytest.mark.parametrize("display", ["", ":0"])
def test_a_browser_opens_only_where_there_is_a_screen(cli, launches, monkeypatch, display):
    monkeypatch.setattr(sys, "platform", "linux")
    for name, value in {"DISPLAY": display, "WAYLAND_DISPLAY": "", "BROWSER": ""}.items():
        monkeypatch.setenv(name, value)
    cli("lab")
    assert ("--no-browser" in launches[0]) == (not display)


def test_inside_a_workspace_no_second_one_is_made(cli, home, monkeypatch):
    monkeypatch.delenv(workspace.VARIABLE)
    (home / "notes").mkdir()
    monkeypatch.chdir(home / "notes")
    assert f"Your workspace is {home}." in cli("lab")
    assert not list(Path().iterdir())


def test_a_second_run_keeps_edits_and_adds_what_is_missing(cli, home):
    (home / FIRST).write_text("mine")
    (home / SECOND).unlink()
    text = cli("lab")
    assert (home / FIRST).read_text() == "mine" and (home / SECOND).is_file()
    assert f"Added {SECOND}" in text and f"Kept your work in {FIRST}" in text
    assert "newer" not in text


def test_a_new_version_replaces_only_an_untouched_notebook(cli, home, course):
    ran = nbformat.read(home / FIRST, 4)
    ran.cells[0].execution_count = 1  # running a notebook is work too
    nbformat.write(ran, home / FIRST)
    for name in (FIRST, SECOND):
        (course / name).write_text(notebook("2"))

    assert f"Updated {SECOND}" in cli("lab")
    assert (home / SECOND).read_bytes() == (course / SECOND).read_bytes()
    assert nbformat.read(home / FIRST, 4) == ran
    assert f"has a newer version of: {FIRST}." in cli("lab")  # until the learner takes it

    (home / FIRST).rename(home / "old.ipynb")
    assert "newer" not in cli("lab")
    assert (home / FIRST).read_bytes() == (course / FIRST).read_bytes()


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        b'{"format": 1, "cop',
        b"\xff\x00\x81",
        b"[]",
        b'{"format": 1, "copied": []}',
        b'{"format": 1, "copied": {"00_start.ipynb": null}}',
        b'{"format": 2, "copied": {}}',
        pytest.param(b"[" * 100_000, id="deep"),
        pytest.param(b'{"format": 1, "copied": {}}' + b" " * 1_000_000, id="large"),
    ],
)
def test_a_damaged_record_loses_nothing(cli, home, course, damage):
    (home / FIRST).write_text("mine")
    for _ in range(2):
        (home / workspace.RECORD).write_bytes(damage)
        text = cli("lab")
        assert "damaged" in text and f"may have a newer version of: {FIRST}." in text
    assert [p.read_bytes() for p in (home / workspace.STATE).glob("*.unread-*")] == [damage] * 2

    for name in (FIRST, SECOND):
        (course / name).write_text(notebook("2"))
    text = cli("lab")
    assert f"has a newer version of: {FIRST}." in text and f"Updated {SECOND}" in text
    assert (home / FIRST).read_text() == "mine"


def test_a_record_saved_with_bom_and_crlf_is_read(cli, home):
    record = home / workspace.RECORD
    record.write_bytes(b"\xef\xbb\xbf" + record.read_bytes().replace(b"\n", b"\r\n"))
    assert "damaged" not in cli("lab")


def test_files_that_were_there_first_are_kept(cli):
    Path("old", SECOND).mkdir(parents=True)
    Path("old", FIRST).write_text("mine")
    for _ in range(2):
        cli("lab", "--workspace", "old")
    assert Path("old", FIRST).read_text() == "mine" and Path("old", SECOND).is_dir()


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_broken_link_is_not_written_through(cli, home):
    (home / FIRST).unlink()
    (home / FIRST).symlink_to(home / "elsewhere")
    cli("lab")
    assert (home / FIRST).is_symlink() and not (home / "elsewhere").exists()


def test_a_new_sitting_joins_a_lesson_that_was_edited(cli, home, course):
    (home / SECOND).write_text("mine")
    for name in (SECOND, "01b_more.ipynb"):
        (course / name).write_text(notebook("2"))
    assert "Added 01b_more.ipynb." in cli("lab")
    assert (home / SECOND).read_text() == "mine" and (home / "01b_more.ipynb").is_file()


def test_examples_are_copied_and_updated_but_never_over_an_edit(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "EXAMPLES", tmp_path / "course" / "examples")
    (catalog.EXAMPLES / "more").mkdir(parents=True)
    copies = Path("dezero-course", "examples")
    for version in "12":
        for name in ("a.py", "more/b.py"):
            (catalog.EXAMPLES / name).write_text(version)
        text = cli("lab")
        assert (copies / "more/b.py").read_text() == version
        assert (copies / "a.py").read_text() == ("1" if version == "1" else "mine")
        (copies / "a.py").write_text("mine")
    assert "has a newer version of: examples/a.py." in text


def test_a_file_called_examples_is_left_alone(cli):
    Path("old").mkdir()
    Path("old", "examples").write_text("mine")
    assert "Left out" in cli("lab", "--workspace", "old")
    assert Path("old", "examples").read_text() == "mine" and Path("old", FIRST).is_file()


def test_an_unusable_workspace_gets_one_line(refusal, launches):
    Path("file").write_text("mine")
    assert "Cannot use" in refusal("lab", "--workspace", "file")
    assert Path("file").read_text() == "mine" and not launches


def test_lab_can_copy_without_starting_jupyter(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", None)
    assert "Open 00_start.ipynb" in cli("lab", "--copy-only")
    assert Path("dezero-course/00_start.ipynb").is_file()
