"""The progress file, and what writes to it."""

import os
import subprocess
import sys

import nbformat
import pytest
from filelock import FileLock

from dezero_steps import catalog, check, progress, workspace
from dezero_steps.authoring import lessons
from dezero_steps.exercises.registry import exercises_of

SOLVE = """from dezero_steps import check
check("14.accumulate", lambda old, new: new if old is None else old + new)"""


def accumulate(stored, arriving):
    return arriving if stored is None else stored + arriving


@pytest.fixture
def file(learner, monkeypatch):
    """The progress file of a learner on step 14, whose notebooks record their answers."""
    monkeypatch.delenv(progress.SWITCH)
    learner.run("start", 14)
    return learner.folder / progress.FILE


def test_list_shows_steps_and_exercises(learner, file):
    check("14.accumulate", lambda stored, arriving: arriving)
    assert progress.read(learner.folder).exercises == set()
    check("14.accumulate", accumulate)
    learner.run("check", 13)
    *rows, total = learner.run("list").splitlines()
    lines = {row.split()[0]: row for row in rows if row}
    assert lines["13"].endswith("exercises  built") and lines["12"].endswith("exercises")
    assert " 1/" in lines["14"] and lines["14"].endswith("exercises  <- you are here")
    assert ": 1 of " in total and f"1 of {len(catalog.steps())} steps built" in total


def test_list_knows_the_exercises_without_importing_them():
    for step in catalog.steps():
        assert progress.exercise_names(step) == {item.name for item in exercises_of(step)}


def test_outside_a_workspace_nothing_is_written(learner, monkeypatch):
    monkeypatch.delenv(progress.SWITCH)
    check("14.accumulate", accumulate)
    assert "exercises" not in learner.run("list") and os.listdir() == []


def test_writers_in_several_processes_lose_nothing(learner, file):
    program = """import sys
from dezero_steps import progress
print(flush=True), input()
for i in range(40):
    progress.record_exercise(f"{sys.argv[1]}.{i}")"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", program, name], **pipes) for name in "abc"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    while any(writer.poll() is None for writer in writers):
        assert progress.peek(learner.folder).current == 14  # never half written
    for writer in writers:
        writer.communicate()
    assert len(progress.peek(learner.folder).exercises) == 120


DAMAGE = {
    "empty": b"",
    "cut off": b'{"format": 1, "current": 14, "ste',
    "binary": b"\xff\xfe\x00",
    "a list": b"[]",
    "deep": b"[" * 100_000,
    "huge": b" " * 1_000_001,
    "bad step": b'{"format": 1, "current": 1, "steps": [[]], "exercises": [], "hints": {}}',
    "bad hint": b'{"format": 1, "current": 1, "steps": [], "exercises": [], "hints": {"1": -9}}',
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_file_is_kept_aside(learner, file, kind, capsys):
    file.write_bytes(DAMAGE[kind])
    assert "progress.json.unread-1" in learner.run("list")
    file.write_bytes(DAMAGE[kind])
    check("14.accumulate", accumulate)
    assert "progress.json.unread-2" in capsys.readouterr().err
    assert [path.read_bytes() for path in file.parent.glob("*.unread-*")] == [DAMAGE[kind]] * 2
    assert progress.read(learner.folder).exercises == {"14.accumulate"}


def test_a_file_that_an_editor_saved_is_read(learner, file):
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert progress.peek(learner.folder).current == 14


def test_a_later_format_is_left_alone(learner, file, capsys):
    file.write_text('{"format": 2}')
    before = learner.files()
    check("14.accumulate", accumulate)
    printed = capsys.readouterr()
    assert "correct" in printed.out and "later version" in printed.err
    assert "later version" in learner.run("list")
    assert "later version" in learner.run("check", 13)
    assert "later version" in learner.fails("start", 16)
    assert learner.files() == before


def test_a_lock_that_is_never_released_does_not_hang_a_notebook(learner, file, monkeypatch, capsys):
    monkeypatch.setattr(progress, "LOCK_SECONDS", 0.1)
    with FileLock(learner.folder / progress.LOCK):
        check("14.accumulate", accumulate)
    assert "has locked" in capsys.readouterr().err


def test_a_kernel_records_but_not_under_nbval_or_in_a_build(learner, file, monkeypatch, tmp_path):
    monkeypatch.setenv(workspace.VARIABLE, str(learner.folder))
    before = learner.files()
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SOLVE)])
    lessons._execute(notebook, {}, "solved")
    assert "correct" in notebook.cells[0].outputs[0].text and learner.files() == before

    # The course's own configuration, on a notebook whose folder is the learner's workspace.
    inside = learner.folder / "checkout"
    inside.mkdir()
    (inside / "conftest.py").write_bytes((catalog.ROOT / "conftest.py").read_bytes())
    nbformat.write(notebook, inside / "solved.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "solved.ipynb"]
    subprocess.run(command, cwd=inside, check=True)
    assert file.read_bytes() == before[progress.FILE.as_posix()]

    (inside / "conftest.py").unlink()
    subprocess.run(command, cwd=inside, check=True)
    assert progress.read(learner.folder).exercises == {"14.accumulate"}
