"""`sync` keeps an edit while its lines are missing, and says how far a fix reached."""

import random
import shutil

import pytest
from click.testing import CliRunner

from dezero_steps import catalog
from dezero_steps.authoring import journal
from dezero_steps.authoring.__main__ import main
from dezero_steps.reading import source

SEED = "self.grad = np.ones_like("
WORDS = {
    "a": "alpha",
    "b": "bird(1)",
    "B": "bird(2)",
    "c": "cost",
    "x": "xyz",
    "y": "wow",
    "p": "pq",
}


def run(*arguments, succeeds=True):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code == 0) == succeeds, result.output
    return result.output


@pytest.fixture
def course(tmp_path, monkeypatch):
    """Make a recorded course: the first so many real steps, or steps given as for `write`."""
    real = catalog.steps()
    paths = [step.path for step in real]
    (tmp_path / "steps").mkdir()
    monkeypatch.setattr(catalog, "ROOT", tmp_path)
    monkeypatch.setattr(catalog, "SNAPSHOTS", tmp_path / "steps")

    def make(steps):
        count = steps if isinstance(steps, int) else len(steps.split())
        monkeypatch.setattr(catalog, "steps", lambda: real[:count])
        for i in range(count):
            shutil.copy(paths[i], real[i].path) if steps == count else write(
                i + 1, steps.split()[i]
            )
        run("record")

    return make


def write(number, step):
    """Write "ab/c" as a function with the lines of a and b, and another with that of c."""
    bodies = ["".join(f"    {WORDS[letter]}\n" for letter in body) for body in step.split("/")]
    code = "".join(f"def f{i}():\n{body}" for i, body in enumerate(bodies))
    catalog.get_step(number).path.write_text(code)


def fix(number, step):
    write(number, step)
    run("record", number)


def steps():
    letters = {f"    {word}": letter for letter, word in WORDS.items()}
    texts = (step.path.read_text().splitlines()[1:] for step in catalog.steps())
    return " ".join("".join(letters.get(line, "/") for line in lines) for lines in texts)


def test_an_edit_to_the_seed_of_step_9_comes_back_in_step_13(course):
    course(15)
    path = catalog.get_step(9).path
    text = path.read_text("utf-8")
    path.write_text(text.replace(SEED, SEED.replace("= ", "= +")), "utf-8")
    run("record", 9)
    report = run("sync")
    fixed = [n for n in range(1, 16) if "= +np.ones_like" in source.code(n, "Variable")]
    assert fixed == [9, 10, 13, 14, 15]
    assert "reached steps 9-10, 13-15." in report and "through steps 11-12." in report
    assert run("sync") == "Every step matches its recorded diff.\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("abc ac ac abc abcy", "axc ac ac axc axcy"),  # a change
        ("abc ac abc abcy", "ac ac ac acy"),  # a deletion
        ("abc p abc abcy", "abxc p abxc abxcy"),  # an insertion
        ("abc p abc p abc", "axc p axc p axc"),  # two gaps
        ("a/b a a/b", "a/x a a/x"),  # a whole definition
        ("abc ac axc abc", "axc ac axc axc"),  # a step that has the edit of its own
    ],
)
def test_an_edit_waits_for_its_lines(course, before, after):
    course(before)
    fix(1, after.split()[0])
    assert "waited for its lines" in run("sync")
    assert steps() == after and not journal.path().exists()


@pytest.mark.parametrize("seed", range(10))
def test_an_edit_reaches_exactly_the_steps_that_have_its_line(course, seed):
    bodies = random.Random(seed).choices(["abc", "abcy", "ac", "p", "pb"], k=7)
    before = " ".join(["abc", *bodies, "abc"])
    course(before)
    fix(1, "axc")
    run("sync")
    assert steps() == before.replace("b", "x")


def test_a_pending_edit_outlasts_a_stop(course):
    course("abc/a ac/a ac/p abc/p abc/p")
    fix(1, "axc/y")
    report = run("sync", succeeds=False)
    assert "reached steps 1-2." in report and "f0 is pending: its lines return in step 4" in report
    assert "is pending" in run("sync", succeeds=False)
    fix(3, "ac/py")
    report = run("sync")
    assert steps() == "axc/y ac/y ac/py axc/py axc/py"
    assert "reached steps 1-5." in report and "f1 goes on as it was settled by hand" in report


def test_a_stop_at_the_very_step_where_the_lines_return(course):
    course("abc/a ac/a abc/p abc/p")
    fix(1, "axc/y")
    run("sync", succeeds=False)
    fix(3, "abc/p")
    assert "f1 was left out of step 3" in run("sync")
    assert steps() == "axc/y ac/y axc/p axc/p"


def test_a_similar_line_needs_a_person_and_the_edit_still_returns(course):
    course("abc aBc abc")
    fix(1, "axc")
    assert "overlaps step 2" in run("sync", succeeds=False)
    fix(2, "aBc")
    report = run("sync")
    assert steps() == "axc aBc axc" and "reached steps 1, 3." in report


def test_lines_that_return_in_part_overlap_there(course):
    course("abc p ab")
    fix(1, "axy")
    assert "overlaps step 3" in run("sync", succeeds=False)


def test_lines_that_never_return_stop_it_and_the_report_says_where_the_fix_ends(course):
    course("abc abc ac ac")
    fix(1, "axc")
    assert "overlaps step 3" in run("sync", succeeds=False)
    fix(3, "ac")
    report = run("sync")
    assert "reached steps 1-2." in report and "f0 was left out of step 3" in report


def test_a_step_that_already_has_the_edit_is_named(course):
    course("abc axc axc")
    fix(1, "axc")
    assert "ends at step 2, which already has it" in run("sync")


def test_a_fix_that_was_abandoned_does_not_return(course):
    before = "abc/a ac/p abc/p"
    course(before)
    fix(1, "axc/y")
    run("sync", succeeds=False)
    course(before)
    assert "was undone in step 1" in run("sync")
    assert steps() == before


def test_a_damaged_journal_is_named_and_kept(course):
    course("a a")
    journal.path().write_text("{")
    assert "sync.json is damaged" in run("sync", succeeds=False)
    assert journal.path().read_text() == "{"
