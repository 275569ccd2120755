"""What was written for the last release, or stored by it, still works. make.py made the data."""

import json
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import dezero_steps
from dezero_steps import catalog, cli, load_mine, progress, workspace
from dezero_steps.authoring import __main__ as authoring
from tests.release import interface

FIXTURES = Path(__file__).parent / "fixtures"


def stored(name):
    return json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))


FRAMEWORK = stored("framework")
LAST_RELEASED = max(last for _, _, last, _ in FRAMEWORK)


def broken(module, promised):
    """One line for each promised name that is gone, or that no longer takes its old arguments."""
    lines = []
    for name, old in promised.items():
        if (value := interface.look_up(module, name)) is interface.MISSING:
            lines.append(f"{name} is gone")
        elif old is not None and not interface.accepts(new := interface.arguments(value), old):
            lines.append(f"{name} took {old}, and takes {new}")
    return "\n".join(lines)


@pytest.mark.parametrize("step", catalog.steps(), ids=lambda step: step.module_name)
def test_the_step_keeps_its_names_and_their_arguments(step):
    number = min(step.number, LAST_RELEASED)
    promised = {name: old for name, first, last, old in FRAMEWORK if first <= number <= last}
    assert "Variable" in promised
    if lines := broken(step.load(), promised):
        pytest.fail(lines, pytrace=False)


@pytest.mark.parametrize("number", sorted({LAST_RELEASED, len(catalog.steps())}))
def test_each_class_keeps_its_parent(number):
    dz = catalog.get_step(number).load()
    for name, parent in stored("parents").items():
        assert parent in [base.__name__ for base in interface.look_up(dz, name).__mro__], name


def test_the_helpers_keep_their_arguments():
    assert broken(dezero_steps, stored("helpers")) == ""


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        ("x axis=1", "x axis=1 out=None *,fast=False", True),
        ("x axis", "x axis=1", True),
        ("*xs **options", "*inputs *,fast=False **named", True),
        ("x *,eps=1", "x eps=1", True),
        ("x axis=1", "x axis=0", False),
        ("x axis=1", "x axis", False),
        ("x axis=1", "x dim=1", False),
        ("x axis=1", "x out=None axis=1", False),
        ("x axis=1", "x *,axis=1", False),
        ("x axis=1", "x", False),
        ("x", "x y", False),
        ("x", "x *,y", False),
        ("x", "/,x", False),
        ("x *args", "x y=1 *args", False),
        ("x **options", "x", False),
    ],
)
def test_a_changed_argument_is_noticed(old, new, is_kept):
    assert interface.accepts(new.split(), old.split()) == is_kept


@pytest.mark.parametrize(("name", "group"), [("commands", cli.main), ("authoring", authoring.main)])
def test_each_command_keeps_its_flags_and_arguments(name, group):
    today = interface.commands(group)
    for command, old in stored(name).items():
        new = today[command]
        for key, facts in old.items():
            assert new[key] in (facts, facts | {"required": False}), f"{command} {key}"
        assert [key for key in new.keys() - old.keys() if new[key]["required"]] == [], command


@pytest.fixture
def folder(tmp_path):
    """The release's workspace of someone who has written steps 14 and 24."""
    with zipfile.ZipFile(FIXTURES / "workspace.zip") as archive:
        archive.extractall(tmp_path / "作業 folder")
    return tmp_path / "作業 folder"


def contents(folder, *patterns):
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    return {path: path.read_bytes() for path in paths}


def run(folder, *arguments):
    result = CliRunner().invoke(cli.main, [*arguments, "--workspace", str(folder)])
    assert (result.exit_code, result.stderr) == (0, ""), result.output
    return result.output


def test_its_progress_opens_whole_and_carries_on(folder):
    record = progress.peek(folder)
    assert (record.current, record.steps) == (25, {14, 24})
    assert (record.exercises, record.hints) == ({"14.accumulate"}, {"14": 1, "24": 1})

    assert "Hint 2 " in run(folder, "hint", "14")
    later = progress.peek(folder)
    assert (later.current, later.steps, later.exercises) == (25, {14, 24}, {"14.accumulate"})
    assert later.hints["24"] == 1


def test_its_framework_still_passes_and_loads(folder):
    code = contents(folder, "mine/**/*.py", "backups/**/*.py")
    assert "Step 24 passes" in run(folder, "check", "24")
    assert load_mine(folder).square(3.0).data == 9
    assert contents(folder, "mine/**/*.py", "backups/**/*.py") == code


def test_its_record_tells_an_edited_lesson_from_an_untouched_one(folder, tmp_path, monkeypatch):
    untouched, edited = sorted(folder.glob("*.ipynb"))
    own = edited.read_bytes()
    monkeypatch.setattr(catalog, "NOTEBOOKS", tmp_path)
    for lesson in (untouched, edited):
        (tmp_path / lesson.name).write_text("a newer version")
    report = workspace.copy_lessons(folder)
    assert (report.updated, report.outdated) == ([untouched.name], [edited.name])
    assert untouched.read_text() == "a newer version" and edited.read_bytes() == own
    assert report.old_record is None
