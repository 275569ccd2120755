"""record, sync and build, on a temporary copy of the course."""

import shutil
import subprocess

import nbformat
import pytest
from click.testing import CliRunner

from dezero_steps import catalog
from dezero_steps.authoring import lessons
from dezero_steps.authoring.__main__ import main
from dezero_steps.authoring.merge import MARKER, Merge
from dezero_steps.reading import source


def run(*arguments, succeeds=True):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code == 0) == succeeds, result.output
    return result.output


@pytest.fixture
def course(tmp_path, monkeypatch):
    root, steps = tmp_path / "講座 copy", catalog.steps()[:24]
    shutil.copytree(catalog.SNAPSHOTS, root / "steps", ignore=shutil.ignore_patterns("*.pyc"))
    (root / "notebooks" / "src").mkdir(parents=True)
    monkeypatch.setattr(catalog, "steps", lambda: steps)
    monkeypatch.setattr(catalog, "ROOT", root)
    monkeypatch.setattr(catalog, "SNAPSHOTS", root / "steps")
    monkeypatch.setattr(catalog, "NOTEBOOKS", root / "notebooks")
    return root


def edit(number, old, new):
    path = catalog.get_step(number).path
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")


def merged(base, fixed, later):
    merge = Merge({"a.py": base}, {"a.py": fixed}, {"a.py": later})
    return merge.overlaps or merge.files["a.py"]


def body(names):
    return "def f():\n" + "".join(f"    {name}\n" for name in names)


@pytest.mark.parametrize(
    ("fixed", "later", "expected"),
    [
        ("aXc", "abY", "aXY"),
        ("aXc", "aYbZc", "aYXZc"),
        ("abXc", "aYc", "aYXc"),
        ("ac", "abY", "aY"),
        ("aXc", "aXcd", "aXcd"),
        ("ac", "acd", "acd"),
        ("abcX", "Yabc", "YabcX"),
    ],
)
def test_adjacent_and_identical_edits_merge(fixed, later, expected):
    assert merged(body("abc"), body(fixed), body(later)) == body(expected)


@pytest.mark.parametrize(
    ("fixed", "later"), [("aXc", "aYc"), ("aXc", "ac"), ("ac", "aYc"), ("abXc", "abYc")]
)
def test_real_overlaps_are_rejected(fixed, later):
    assert merged(body("abc"), body(fixed), body(later)) == ["f"]


def test_a_new_class_does_not_split_a_class_that_grew():
    base, method = "class A:\n    def f(self): ...\n", "\n    def g(self): ...\n"
    added = "\n\nclass B:\n    def h(self): ...\n"
    assert merged(base, base + added, base + method) == base + method + added


def test_two_definitions_of_one_name_overlap():
    assert merged("a = 1\n", "a = 1\nb = 1\n", "a = 1\nb = 2\n") == ["b"]


def test_a_fix_follows_a_renamed_file_and_adds_and_removes_files():
    base = {"a.py": body("abc"), "old.py": "x = 1\n"}
    fixed = {"a.py": body("aXc"), "new.py": "y = 1\n"}
    merge = Merge(base, fixed, {"b.py": body("abY"), "old.py": "x = 1\n"})
    assert merge.files == {"b.py": body("aXY"), "new.py": "y = 1\n"}


def test_one_fix_after_another_reaches_the_package(course):
    run("record")
    diffs = {path: path.read_bytes() for path in (course / "steps" / "diffs").iterdir()}
    for _ in range(2):
        edit(20, "class Exp(Function):\n", "class Exp(Function):\n    # A note.\n")
        run("record", 20)
        assert "Merged into step 24" in run("sync")
        assert source.code(24, "Exp") == source.code(20, "Exp")
    assert source.code(24, "Exp").count("# A note.") == 2
    assert [path.name for path in diffs if path.read_bytes() != diffs[path]] == ["20.diff"]
    assert "Merged" not in run("sync")


def test_sync_stops_at_an_overlap_and_resumes(course):
    run("record")
    own = source.files(14)
    edit(13, "x.grad = gx\n", "x.grad = +gx\n")
    edit(13, "class Exp(Function):\n", "class Exp(Function):\n    # A note.\n")
    run("record", 13)
    assert "step 14's own change to Variable.backward" in run("sync", succeeds=False)
    text = source.files(14)["step14.py"]
    assert set(own["step14.py"].splitlines()) <= set(text.splitlines())
    assert "x.grad = +gx" in text
    assert "overlap left" in run("record", 14, succeeds=False)

    edit(14, text[text.index(MARKER) : text.index(">>>>>>>\n") + 8], "")
    assert "record 14" in run("sync", succeeds=False)
    run("record", 14)
    report = run("sync")
    assert "# A note." in source.code(24, "Exp")
    assert "steps 13-24." in report and "Variable.backward was left out of step 14" in report


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_fresh_clone_merges_from_its_history(course):
    run("record")
    shutil.rmtree(course / "build")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "steps"], [*identity, "commit", "-m", "Start"]):
        subprocess.run(["git", *command], cwd=course, check=True, capture_output=True)
    edit(22, "class Exp(Function):\n", "class Exp(Function):\n    # A note.\n")
    run("record", 22)
    run("sync")
    assert "# A note." in source.code(24, "Exp")


def test_a_build_is_repeatable_and_saves_its_pictures(course, tmp_path):
    lessons.source_path(14).write_text(
        '# Title\n\n```python tags=["needs-gpu"]\nprint(1, flush=True)\nprint(2)\n```\n\n'
        "```python\nfrom IPython.display import SVG\n\n"
        """SVG('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')\n```\n""",
        encoding="utf-8-sig",
        newline="\r\n",
    )
    run("build", 14)
    first = lessons.notebook_path(14).read_bytes()
    run("build", 14, "--pictures", tmp_path / "pictures")
    assert lessons.notebook_path(14).read_bytes() == first
    title, prints, _, links = nbformat.reads(first.decode(), as_version=4).cells
    assert title.source == "# Title"
    assert prints.metadata == {"tags": ["needs-gpu"]}
    assert [output.text for output in prints.outputs] == ["1\n2\n"]
    assert all(lessons.notebook_path(number).name in links.source for number in (0, 13, 15))
    assert (tmp_path / "pictures" / "14_cell02_1.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("code", "message"),
    [("1 / 0", "ZeroDivisionError"), ("import warnings; warnings.warn('hm')", "stderr")],
)
def test_a_failed_build_keeps_the_old_notebook(course, code, message):
    lessons.source_path(1).write_text(f"```python\n{code}\n```\n")
    lessons.notebook_path(1).write_text("old")
    assert message in run("build", 1, succeeds=False).splitlines()[-1]
    assert lessons.notebook_path(1).read_text() == "old"


def test_the_syllabus_links_every_lesson(course):
    lessons.source_path(0).write_text("# Start\n\n<!-- syllabus -->\n")
    text = "".join(cell.source for cell in lessons.assemble(0).cells)
    assert all(f"({s.notebook.name}) | {s.minutes} |" in text for s in catalog.sittings())
