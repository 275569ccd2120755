"""Differences between snapshots."""

import shutil
import subprocess

import pytest

from dezero_steps import catalog, diff
from dezero_steps.reading import changes, source
from dezero_steps.reading.changes import ONE_FILE, Changes


def function_class(name):
    return f"class {name}:\n    def forward(self, x):\n        return x\n"


def labelled(old, new, *symbols):
    return Changes({ONE_FILE: old}, {ONE_FILE: new}, symbols).labelled()


def test_a_new_class_is_one_block_even_beside_its_double():
    a, b, c = map(function_class, "ABC")
    added = "".join(f"+{line}\n" for line in b.splitlines())
    assert labelled(f"{a}\n\n{c}", f"{a}\n\n{b}\n\n{c}") == f"@@ B @@\n{added}"


def test_an_edit_elsewhere_leaves_a_diff_alone():
    expected = "@@ b @@\n-b = 1\n+b = 2\n"
    for above in ("a = 1\n", "import os\n\na = 5\n"):
        assert labelled(above + "b = 1\n", above + "b = 2\n") == expected


def test_removals_and_reorderings_are_noticed():
    assert labelled("a = 1\n", "a = 1\n") == "No changes.\n"
    assert labelled("a = 1\nb = 1\n", "a = 1\n", "b") == "@@ b @@\n-b = 1\n"
    assert labelled("a = 1\nb = 1\n", "b = 1\na = 1\n").startswith("Moved: ")
    assert "-    def forward" in labelled(function_class("A"), "class A:\n    x = 1\n", "A")


def test_the_split_into_a_package_shows_as_a_move():
    text = changes.step_diff(catalog.get_step(23))
    assert "Moved to functions/arithmetic.py: Add, add" in text
    assert "-        return add(self, other)\n+        return functions.add(self, other)" in text
    assert "def backward" not in text


@pytest.mark.skipif(not shutil.which("patch"), reason="needs the patch program")
@pytest.mark.parametrize(("a", "b"), [(1, 22), (13, 14), (22, 6), (23, len(catalog.steps()))])
def test_patch_turns_one_step_into_the_other(a, b, tmp_path):
    for file, text in source.files(a).items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(text, encoding="utf-8")
    target = "-p1" if a >= catalog.FIRST_PACKAGE else f"step{a:02}.py"
    command = ["patch", "--fuzz=0", "--batch", target]
    subprocess.run(command, input=diff(a, b).plain().encode(), cwd=tmp_path, check=True)
    patched = [path.read_text(encoding="utf-8") for path in tmp_path.rglob("*") if path.is_file()]
    assert sorted(patched) == sorted(source.files(b).values())


def test_a_unified_diff_names_added_and_removed_files():
    assert Changes({"a.py": "a = 1\n"}, {"b.py": "b = 1\n"}).unified("old", "new") == (
        "--- old/a.py\n+++ /dev/null\n@@ -1,1 +0,0 @@ a\n-a = 1\n"
        "--- /dev/null\n+++ new/b.py\n@@ -0,0 +1,1 @@ b\n+b = 1\n"
    )
