"""`start`, `task`, `next`, `hint` and `diff --mine`."""

import json
import os
import re
from pathlib import Path

import pytest

from dezero_steps import catalog, progress
from dezero_steps.mine import code, hints, parts, shares, tasks
from dezero_steps.reading import source

every_step = pytest.mark.parametrize("step", catalog.steps(), ids=lambda step: step.module_name)


def test_start_gives_the_code_before_the_step_and_the_task(learner):
    printed = learner.run("start", 14)
    assert learner.file.read_bytes() == catalog.get_step(13).path.read_bytes()
    assert tasks.task_of(catalog.get_step(14)) in printed
    assert "Part 2 of 2: cleargrad (about 2 lines), in mine/dezero.py\n" in printed
    assert printed.endswith(learner.run("task"))


def test_a_task_names_every_sitting(learner):
    assert "Lesson 53 explains the idea." in learner.run("task", 53)
    assert "Lessons 58, 58b and 58c explain the idea." in learner.run("task", 58)


def test_a_late_start_gives_a_package(learner):
    printed = learner.run("start", 27)
    assert "mine/dezero/functions/elementary.py" in printed
    package = {
        name.removeprefix("mine/dezero/"): text.decode()
        for name, text in learner.files().items()
        if name.startswith("mine/") and "/supplied/" not in name
    }
    package["__init__.py"] = package["__init__.py"].removesuffix(f"\n{code.CONNECT}")
    assert package == source.files(26)


def test_start_keeps_every_earlier_attempt(learner):
    learner.run("start", 14)
    (learner.mine / "train.py").write_text("my script")
    for attempt, step in enumerate((14, 30), 1):
        learner.file.write_bytes(b"\xff attempt %d" % attempt)
        assert f"step14-{attempt}" in learner.run("start", step)
    (learner.mine / "dezero" / "notes.txt").write_text("my notes")
    assert os.path.join("backups", "step30-1") in learner.run("start", 30)
    files = learner.files()
    assert files["backups/step14-1/dezero.py"] == b"\xff attempt 1"
    assert files["backups/step14-2/dezero.py"] == b"\xff attempt 2"
    assert files["backups/step30-1/dezero/notes.txt"] == b"my notes"
    assert sorted(os.listdir(learner.mine)) == ["dezero", "train.py"]


def test_starting_twice_needs_no_backup(learner):
    assert learner.run("start", 30) == learner.run("start", 30)
    assert not (learner.folder / "backups").exists()


def test_a_failed_start_puts_the_old_code_back(learner, monkeypatch):
    learner.run("start", 14)
    learner.file.write_text("mine")
    before = learner.files()

    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "rename", full)
    assert "No space left" in learner.fails("start", 16)
    assert learner.files() == before


@pytest.mark.parametrize("obstacle", ["dezero-course", "dezero-course/mine"])
def test_a_file_in_the_way_is_named_and_kept(learner, obstacle):
    Path(obstacle).parent.mkdir(exist_ok=True)
    Path(obstacle).write_text("mine")
    assert "Cannot" in learner.fails("start", 1)
    assert Path(obstacle).read_text() == "mine"


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["start", "0"], "no step '0'"),
        (["check"], "dezero-steps start N"),
        (["check", "3"], "dezero-steps start N"),
        (["check", "--watch"], "dezero-steps start N"),
        (["next"], "dezero-steps start N"),
        (["task"], "dezero-steps start N"),
        (["hint", "14", "--number", "4"], "no hint 4"),
        (["diff", "14", "--mine"], "dezero-steps start N"),
        (["diff", "14", "16", "--mine"], "one step"),
    ],
)
def test_a_refusal_is_one_line_and_makes_no_workspace(learner, arguments, words):
    (line,) = learner.run(*arguments, status=1).splitlines()
    assert words in line and not learner.folder.exists()


def test_next_waits_for_a_pass_unless_forced(learner):
    learner.run("start", 14)
    assert "--force" in learner.fails("next")
    assert progress.read(learner.folder).current == 14
    assert "Step 15: " in learner.run("next", "--force")
    assert progress.read(learner.folder) == progress.Progress(current=15)


def test_the_commands_work_from_inside_mine(learner, monkeypatch):
    learner.run("start", 5)
    monkeypatch.chdir(learner.mine)
    assert "Step 6: " in learner.run("next")
    learner.run("start", 30)
    assert Path("dezero/core.py").is_file()


def test_next_makes_a_package_that_the_learner_can_divide(learner):
    learner.write(22, ("import copy", "import copy  # my own"))
    own = learner.file.read_bytes()
    learner.run("check", 22)
    assert "core.py" in learner.run("next", "--force")
    files = learner.files()
    assert files["mine/dezero/core.py"] == files["backups/step22-1/dezero.py"] == own
    assert "(step 23)" in learner.fails("check")

    # As the task says, but with plain files, and with one import by the package's name.
    core, rest = own.decode().split("class Square(Function):")
    functions, utils = rest.split("def numerical_diff")
    core = re.sub(r"return (add|mul|neg|r?sub|r?div|pow)\(", r"return functions.\1(", core)
    for name, text in {
        "core": f"{core}from . import functions\n",
        "functions": f"from .core import *\n\nclass Square(Function):{functions}",
        "utils": f"from dezero.core import *\n\ndef numerical_diff{utils}",
        "__init__": "from .core import *\nfrom .functions import *\nfrom .utils import *\n",
    }.items():
        (learner.mine / "dezero" / f"{name}.py").write_text(text, encoding="utf-8")
    assert "Step 24: " in learner.run("next")


def test_there_is_no_step_after_the_last(learner):
    learner.run("start", len(catalog.steps()))
    assert "the last step" in learner.run("next", "--force")


def test_hints_come_in_stages(learner):
    learner.run("start", 14)
    first, second, third, again = (learner.run("hint", 14) for _ in range(4))
    assert "Hint 1 of 3" in first and "must be added" in first and "def " not in first
    assert "def backward(self)" in second and "x.grad + gx" not in second
    assert "+                    x.grad = x.grad + gx" in third and again == third
    assert learner.run("hint", "--number", 1) == first
    assert "Hint 1 of 1" in learner.run("hint", 15)


def test_a_hint_asked_for_by_number_is_recorded(learner):
    learner.run("start", 14)
    learner.run("hint", "--number", 2)
    learner.run("hint", "--number", 1)
    assert progress.peek(learner.folder).hints == {"14": 2}


def test_a_hint_needs_no_workspace(learner):
    assert "Hint 1 of 3" in learner.run("hint", 16) and not learner.folder.exists()


@every_step
def test_every_step_has_a_task_and_hints(step):
    assert tasks.task_of(step)
    for part in parts.plan_of(step).parts:
        stages = hints.hints(step, part)
        assert "\n- " in stages[0] and len(stages) == (
            3 if shares.shares_of(step).lines(part) else 1
        )


@pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")
def test_a_backup_holds_the_code_and_not_a_link_to_it(learner):
    learner.run("start", 22)
    own = learner.file.rename(learner.folder / "engine.py")
    learner.file.symlink_to("../engine.py")
    learner.run("next", "--force")
    kept = learner.folder / "backups" / "step22-1" / "dezero.py"
    assert not kept.is_symlink() and kept.read_bytes() == own.read_bytes()

    package = (learner.mine / "dezero").rename(learner.folder / "package")
    (learner.mine / "dezero").symlink_to("../package")
    (package / "linked.py").symlink_to("../engine.py")
    (package / "up").symlink_to("..")
    learner.run("start", 5)
    kept = learner.folder / "backups" / "step23-1" / "dezero"
    assert not kept.is_symlink() and (kept / "up").resolve() == learner.folder.resolve()
    for folder in (kept, package):
        assert (folder / "linked.py").read_bytes() == (folder / "core.py").read_bytes()


def test_diff_compares_their_code_with_a_snapshot(learner):
    learner.run("start", 14)
    assert learner.run("diff", 13, "--mine") == ""
    assert learner.run("diff", 14, "--mine") == learner.run("diff", 14).replace("step13", "dezero")
    assert "cleargrad" not in learner.run("diff", 14, "--mine", "--symbol", "Variable.backward")
    assert "no 'nothing'" in learner.fails("diff", 14, "--mine", "--symbol", "nothing")
    assert "Moved to core.py" in learner.run("diff", 23, "--mine")

    learner.edit(("import copy", "import copy  # <script>"))
    learner.run("diff", 14, "--mine", "--html", "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "<th>Your code</th>" in page and "&lt;script&gt;" in page and "<script>" not in page


def test_diff_compares_packages_and_ignores_checkpoints(learner):
    learner.run("start", 27)
    (learner.mine / "dezero" / ".ipynb_checkpoints").mkdir()
    (learner.mine / "dezero" / ".ipynb_checkpoints" / "core-checkpoint.py").write_text("(")
    assert learner.run("diff", 26, "--mine") == ""
    assert "--- dezero/functions/elementary.py" in learner.run("diff", 27, "--mine")


def test_an_old_step_is_checked_without_moving_back(learner):
    learner.run("start", 15)
    assert "You are on step 15" in learner.fails("check", 11)
    learner.run("check", 14)
    record = json.loads((learner.folder / progress.FILE).read_text())
    assert (record["current"], record["steps"]) == (15, [14])
