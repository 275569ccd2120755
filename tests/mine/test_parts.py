"""The checklist, core and extra tests, and hints by part."""

import json
import re

import pytest

from dezero_steps import catalog, progress
from dezero_steps.mine import shares

ACCUMULATE = ("x.grad = gx", "x.grad = gx if x.grad is None else x.grad + gx")


def test_extras_are_offered_and_strict_demands_them(learner, engine):
    learner.write(1)
    learner.file.write_text(engine("plain"), encoding="utf-8")
    report = learner.run("check", 22)
    assert re.search(r"\[x\] divide +4 of 4 tests, and 0 of 2 extras", report)
    assert "The extras are optional" in report and "You got" not in report
    assert "An extra of part `divide`" in learner.run("check", "--part", "divide", "--all")
    report = learner.fails("next", "--strict")
    assert "An extra of part `subtract`" in report and "[ ] earlier extras" in report
    assert progress.read(learner.folder).current == 22
    assert "truth goes by value" in learner.fails("check", 19, "--part", "convert")


def test_the_checklist_and_the_hints_follow_the_work(learner):
    learner.run("start", 14)
    lines = learner.run("check", status=1).splitlines()
    assert re.fullmatch(r"  \[x\] earlier steps  (\d+) of \1 tests", lines.pop(4))
    assert lines[:13] == [
        "Step 14 does not pass yet.",
        "",
        "  [ ] accumulate     0 of 4 tests",
        "  [ ] cleargrad      0 of 2 tests",
        "",
        "In part `accumulate`:",
        "",
        "  Test:         both paths count (step 14)",
        "  Input:        x.grad for y = x + x",
        "  You got:      1.0",
        "  Right:        2",
        "  Likely cause: The first gradient was overwritten.",
        "",
    ]
    assert "Hint 1 of 3 for part `accumulate`" in learner.run("hint")
    learner.edit(ACCUMULATE)
    report = learner.run("check", "--part", "accumulate")
    assert "Part `accumulate` of step 14 passes." in report and "earlier" not in report
    assert progress.read(learner.folder).steps == set()
    assert "Hint 1 of 3 for part `cleargrad`" in learner.run("hint")
    assert "Hint 2 of 3" in learner.run("hint", "--part", "accumulate")
    report = learner.fails("check")
    assert "[x] accumulate" in report and "has no `cleargrad`" in report
    assert report.count("Test:") == 1 and learner.fails("check", "--all").count("Test:") == 2


@pytest.mark.parametrize("command", ["check", "hint", "task"])
def test_an_unknown_part_gets_the_list(learner, command):
    learner.run("start", 14)
    assert "Its parts are: accumulate, cleargrad." in learner.fails(command, "--part", "nothing")


def test_a_dropped_name_is_called_dropped_and_counted_apart(learner):
    learner.write(14, ("def numerical_diff", "def unused"))
    report = learner.fails("check", 14)
    assert "[x] accumulate" in report and "[ ] earlier steps" in report
    assert "does not define `numerical_diff`, which was written in step 4" in report
    assert "def numerical_diff" in learner.run(
        *re.search("`dezero-steps (show.*?)`", report)[1].split()
    )


def test_a_docstring_is_not_passed_off_as_the_cause(learner):
    learner.write(3, ("np.exp(x)", "np.exp(-x)"))
    report = learner.fails("check", 3)
    assert "Likely cause" not in report and "Background: Use `np.exp`" in report


def test_an_extra_that_never_ends_does_not_fail_the_step(learner):
    loop = "    while x.data.dtype != np.float64: pass\n    y0 = f("
    learner.write(4, ("    y0 = f(", loop))
    report = " ".join(learner.run("check", 4, "--timeout", 2, "--all").split())
    assert "Step 4 passes." in report and "no answer within 2 s" in report


def test_a_record_without_parts_opens_whole(learner):
    learner.run("start", 14)
    old = {"format": 1, "current": 14, "steps": [13], "exercises": ["1.a"], "hints": {"14": 2}}
    (learner.folder / progress.FILE).write_text(json.dumps(old))
    learner.edit(ACCUMULATE)
    learner.fails("check")
    new = json.loads((learner.folder / progress.FILE).read_text())
    assert new == old | {"parts": {"14": ["accumulate"]}}
    assert "Hint 3 of 3" in learner.run("hint", "--part", "accumulate")


def test_a_task_gives_each_parts_size_and_files(learner):
    printed = learner.run("task", 46)
    assert re.search(r"Part 3 of 4: adam \(about \d\d lines\)", printed)
    assert "mine/dezero/optimizers/rules.py: Add `Adam`." in printed
    assert printed.count("mine/dezero/__init__.py: Import `optimizers`.") == 1
    assert "MomentumSGD" not in learner.run("task", 46, "--part", "adam")


def test_lines_in_another_parts_definition_count_once_and_are_in_the_answer(learner):
    shared = shares.shares_of(catalog.get_step(41))
    whole = sum(shares.size(pair) for pairs in shared.parts.values() for pair in pairs)
    assert sum(map(shared.size, shared.parts)) == whole
    assert "vectors-and-batches (about 14 lines)" in learner.run("task", 41)
    learner.run("start", 41)
    *_, answer = (learner.run("hint", "--part", "vectors-and-batches") for _ in range(3))
    assert "MatMul.backward" in answer and "expand_dims(gy, -2)" in answer


def test_list_gives_reading_and_building_apart(learner):
    step = catalog.get_step(14)
    assert [shares.shares_of(step).size(part) for part in shares.shares_of(step).parts] == [4, 2]
    rows = {row.split()[0]: row.split() for row in learner.run("list").splitlines() if row}
    assert rows["14"][-4:] == [str(step.minutes), "min", "20", "min"] and rows["15"][-1] == "-"
