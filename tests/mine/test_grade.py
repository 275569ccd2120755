"""`grade`, on workspaces. tests/grading/ has the rest."""

import csv
import os
from pathlib import Path

import pytest

from dezero_steps import progress


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {Path(row["workspace"]).name: row for row in csv.DictReader(file)}


@pytest.mark.slow
def test_every_submission_gets_its_row_and_stays_untouched(learner, student):
    student("class/山田 花子").write(14)
    student("class/nested/dezero-course").write(14)
    student("class/overwrites").write(14, ("x.grad = x.grad + gx", "x.grad = gx"))
    student("class/loops").write(14, ("funcs.pop()", "[0 for _ in iter(int, 1) if 0]"))
    student("class/syntax").write(14, ("import copy", "import"))
    student("class/exits").write(14, ("import copy", "import os; os._exit(0)"))
    student("class/damaged").write(14)
    Path("class/damaged", progress.FILE).parent.mkdir()
    Path("class/damaged", progress.FILE).write_text("{")
    Path("class/empty").mkdir()
    Path("class/list.txt").touch()
    before = student("class").files()

    options = ["--step", 14, "--timeout", 0.5, "--csv", "成績.csv"]
    assert "3 of 8 passed" in learner.run("grade", "class", "class/syntax", *options)
    rows = rows_of("成績.csv")
    assert student("class").files() == before
    for name, result, words in [
        ("山田 花子", "pass", ""),
        ("nested", "pass", ""),
        ("damaged", "pass", "progress.json is damaged"),
        ("overwrites", "fail", "x.grad for y = x + x: got 1.0 in place of 2. The first gradient"),
        ("loops", "fail", "no answer within 0.5 s (mine/dezero.py, line"),
        ("syntax", "fail", "SyntaxError"),
        ("exits", "fail", "Python stopped"),
        ("empty", "not checked", "There is no"),
    ]:
        assert rows[name]["result"] == result and words in rows[name]["problem"]
    total = int(rows["nested"]["tests_total"])
    assert total - 10 < int(rows["overwrites"]["tests_passed"]) < total


def test_without_a_step_each_is_checked_at_their_own(learner, student):
    learner.run("start", 5, "--workspace", "a")
    learner.run("next", "--workspace", "a")
    student("b").write(3)
    learner.run("grade", "a", "b", "--jobs", 1, "--only", "code", "--csv", "marks.csv")
    a, b = rows_of("marks.csv").values()
    assert (a["step"], a["result"], a["steps_recorded"]) == ("6", "fail", "1")
    assert b["result"] == "not checked" and "--step" in b["problem"]


def test_a_submission_with_a_telling_name_does_not_hide_the_others(learner, student):
    names = ["dezero-course", "mine", "other"]
    for name in names:
        student(f"class/{name}").write(1)
    learner.run("grade", "class", "--jobs", 1, "--csv", "marks.csv")
    assert list(rows_of("marks.csv")) == names


@pytest.mark.skipif(os.name != "posix", reason="such names are not allowed elsewhere")
def test_text_that_looks_like_a_formula_stays_text(learner):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", ' =a,"b"']
    for name in [*names, "a;=1\n=2"]:
        Path(name).mkdir()
    learner.run("grade", "--jobs", 1, "--csv", "marks.csv", "--", *names, "a;=1\n=2")
    assert list(rows_of("marks.csv")) == [*(f"'{name}" for name in names), "a;=1\n=2"]


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["missing", "--csv", "marks.csv"], "no folder missing"),
        ([".", "--csv", "dezero.py"], "must end in .csv"),
        ([".", "--csv", "missing/marks.csv"], "Cannot write"),
        ([".", "--csv", "marks.csv", "--step", "99"], "no step '99'"),
        ([".", "--csv", "marks.csv", "--step", "16-14"], "run backwards"),
        ([".", "--feedback", "missing/pages"], "Cannot write"),
        ([".", ".", "--csv", "marks.csv", "--material", "."], "needs --step"),
        ([".", "--csv", "marks.csv", "--step", "1", "--material", "."], "has no test_*.py"),
    ],
)
def test_a_slip_is_refused_before_any_code_runs(learner, arguments, words):
    (line,) = learner.run("grade", *arguments, status=1).splitlines()
    assert words in line and os.listdir() == []
