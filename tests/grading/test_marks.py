"""From a handout to marks, pages and JSON. test_mock_class.py tries many more kinds of work."""

import errno
import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

from dezero_steps import catalog, progress, workspace
from dezero_steps.errors import CourseError
from dezero_steps.grading import classroom, machine, marking, material, scheme
from dezero_steps.grading.assignment import Assignment, parse_steps
from dezero_steps.grading.submissions import Submission
from tests.grading.work import (
    ANSWER,
    GENERATION,
    LESSON,
    MATERIAL,
    ORDER,
    PATHS,
    SINE,
    SORTING,
    answered,
    edited,
    engine,
    notebook,
    rows_of,
    run,
    write,
    zipped,
)

G, B = "16.generation_of", "16.backward_order"
TAG = "<script>alert(1)</script>"


def test_from_a_handout_to_marks():
    setting = ["--step", "14-16", "--material", MATERIAL]
    run("handout", "class/untouched", *setting)
    good, step14 = engine(SORTING, sine=SINE), catalog.get_step(14).path.read_bytes()
    loops = "def generation_of(v):\n    while True: pass"
    raises = f"def generation_of(v):\n    raise ValueError('{TAG}')"
    files = {
        "good.zip": zipped({"a.py": good, "b.ipynb": notebook(GENERATION, ORDER, PATHS)}),
        "halfway.py": step14,
        "crashes.py": edited(good, ("funcs, seen =", "import os; os._exit(3); funcs, seen =")),
        "imports.py": "from dezero_steps.step16 import *",
        "loops.ipynb": answered({G: loops, B: ORDER}, printed="correct"),
        "raises.ipynb": answered({G: raises}),
        "starved.py": f"raise OSError({errno.ENOSPC}, 'No space left on device')",
        "list.txt": "",
    }
    write(files, "class")
    outputs = ["--csv", "m.csv", "--feedback", "pages", "--json", "json"]
    printed = run("grade", "class", *setting, *outputs, "--timeout", 1)
    assert "no sandbox" in printed and "list.txt" in printed

    rows = rows_of("m.csv")
    columns = ["result", "score", "14/accumulate", "16/generations", "16/order", G, B, "points"]
    assert {name: " ".join(row[c] or "-" for c in columns) for name, row in rows.items()} == {
        "untouched": "fail 0 0 0 0 0 0 0",
        "good": "pass 1 1 1 1 1 1 12",
        "halfway": "fail 0.25 1 0 0 0 0 2",
        "crashes": "fail 0.208 0 1 0 0 0 1.667",
        "imports": "fail 0 0 0 0 0 0 0",
        "loops": "no code 0 0 0 0 0 1 2",
        "raises": "no code 0 0 0 0 0 0 0",
        "starved": "not checked - - - - - - -",
    }
    assert "grader's machine" in rows["starved"]["problem"]
    assert rows["imports"]["flags"] == "imports a snapshot"

    page = Path("pages/raises.html").read_text(encoding="utf-8")
    assert "ValueError: &lt;script&gt;" in page and "<script" not in page
    assert "The first square ran too early" in Path("pages/halfway.html").read_text("utf-8")
    results = json.loads(Path("json/good.json").read_bytes())
    assert results["score"] == sum(test.get("score", 0) for test in results["tests"]) == 12
    hidden = [test["name"] for test in results["tests"] if test["visibility"] == "after_published"]
    assert hidden == ["private/sine", "private.paths"]
    assert "score" not in json.loads(Path("json/starved.json").read_bytes())


def test_one_notebook_needs_no_step():
    write({LESSON.name: answered({G: GENERATION, B: ORDER})})
    assert "1 of 1 passed" in run("grade", LESSON.name, "--json", "results.json")
    assert json.loads(Path("results.json").read_bytes())["score"] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the size of files")
def test_with_no_room_to_write_nobody_fails(tmp_path):
    import resource

    write({"ann.py": ANSWER})
    assignment = Assignment(parse_steps("16"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    submissions = [Submission("ann", "ann", files=[("ann.py", Path("ann.py").absolute())])]
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        (marks,) = classroom.mark_all(submissions, assignment, 1, tmp_path, id, id)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (marks.result, marks.score) == ("not checked", None)
    assert "grader's machine" in marks.problem


def test_a_failure_on_a_disk_that_has_filled_up_is_not_the_students(tmp_path, monkeypatch):
    def full(**options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    machine.require_innocence(tmp_path, ["KeyError: 'x'"])
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with pytest.raises(machine.Fault, match="cannot write"):
        machine.require_innocence(tmp_path, ["KeyError: 'x'"])
    monkeypatch.setattr(tempfile, "TemporaryDirectory", full)
    marks = marking.mark(Submission("ann", "ann"), Assignment(()), None)
    assert marks.result == "not checked" and "grader's machine" in marks.problem


@pytest.mark.parametrize("passed, share", [(0, 0), (2, 0), (3, 0.25), (6, 1)])
def test_what_the_starter_passes_earns_nothing(passed, share):
    assert scheme.Tests(set(range(6)), free=2).share(passed) == share


@pytest.mark.parametrize(
    "text, title", [("07", "Step 7"), ("14-16", "Steps 14–16"), ("3, 1-1,4", "Steps 1, 3–4")]
)
def test_steps(text, title):
    assert Assignment(parse_steps(text)).title == title


def test_a_handout_is_a_workspace_and_gives_nothing_private_away():
    run("handout", "out", "--step", "46-47", "--material", MATERIAL)
    sittings = [s.notebook.name for n in (46, 47) for s in catalog.get_step(n).sittings]
    names = sorted(path.name for path in Path("out").glob("*.ipynb"))
    assert names == [catalog.SYLLABUS, *sittings, "homework.ipynb"]
    assert workspace.exists(Path("out")) and progress.peek(Path("out")).current == 46
    assert Path("out/mine/dezero/supplied").is_dir()
    sheet = Path("out/ASSIGNMENT.txt").read_text(encoding="utf-8")
    assert "Step 47" in sheet and "`sin(x)`" in sheet and "`count_paths`" in sheet
    texts = b"".join(path.read_bytes() for path in Path("out").rglob("*") if path.is_file())
    assert b"sum(count_paths" not in texts and b"test_the_chain_rule" not in texts
    assert "already there" in run("handout", "out", "--step", 1, status=1)


@pytest.mark.parametrize(
    "name, text, words",
    [
        ("test_a.py", "def test_a(dz): ...", "at least one `part`"),
        ("test_a.py", "def test_a(dz): ...\npart('a', '')", "move `test_a` below"),
        ("test_a.py", "part('a', '')\ndef test_a(): ...", "no test that takes `dz`"),
        ("exercises.py", "1 / 0", "ZeroDivisionError"),
        ("exercises.py", "", "declares nothing"),
        ("points.toml", "16.backward_order = 2", "in quotes"),
        ("points.toml", '"16/order" = nan', "needs a number"),
    ],
)
def test_a_slip_in_the_material_is_named(name, text, words):
    write({name: text})
    with pytest.raises(CourseError, match=words):
        for read in material.plans, material.exercises, material.points:
            read(Path.cwd())
