"""The stored notebooks are current and clean, and nbval really notices a changed output."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from dezero_steps import catalog
from dezero_steps.authoring import lessons


def id_of(label):
    """A test's id, by which `--step` knows it: "step66" or "step66-b"."""
    number, letter = re.fullmatch(r"(\d+)(\D?)", label).groups()
    return f"step{number:0>2}-{letter}".rstrip("-")


each_lesson = pytest.mark.parametrize("label", lessons.labels(), ids=id_of)


def stored(label):
    return nbformat.read(lessons.notebook_path(label), as_version=4)


@each_lesson
def test_the_notebook_matches_its_source(label):
    def written(notebook):
        return [(cell.cell_type, cell.source, cell.metadata) for cell in notebook.cells]

    assert written(stored(label)) == written(lessons.assemble(label)), (
        f"run `relink {label}` or `build {label}`"
    )


@each_lesson
def test_the_notebook_was_run_from_top_to_bottom_without_a_fault(label):
    notebook = stored(label)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert lessons.faults(notebook) == []


@pytest.mark.parametrize("sitting", catalog.sittings(), ids=lambda sitting: id_of(sitting.label))
def test_a_sitting_has_the_catalogs_title_and_is_short_enough(sitting):
    assert stored(sitting.label).cells[0].source.splitlines()[0] == f"# {sitting.heading}"
    assert 0 < sitting.minutes <= 40


def test_every_notebook_is_in_the_catalog():
    assert set(catalog.NOTEBOOKS.glob("*.ipynb")) == set(
        map(lessons.notebook_path, lessons.labels())
    )


def run_pytest(folder, *arguments):
    """Run pytest with the project's own settings, in another folder."""
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(catalog.ROOT / name, folder)
    command = [sys.executable, "-m", "pytest", "-rA", "--tb=no", "--color=no", *arguments]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return {
        name: verdict
        for verdict, name in re.findall(r"(PASSED|FAILED) \S+::(.+?)(?: - .*)?\n", output)
    }


def test_a_changed_output_and_a_false_claim_each_fail(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "NOTEBOOKS", tmp_path / "notebooks")
    lessons.source_path(14).parent.mkdir(parents=True)
    cells = [
        "\nimport numpy as np\nfrom dezero_steps import draw, step14 as dz\n"
        "x, z = dz.Variable(np.array(3.0)), dz.Variable(np.array(3.0))",
        "\nprint(dz.add(x, x).data + 0)",
        "\ndraw(dz.add(x, x))",
        "\ndraw(dz.add(x, x))",
        ' tags=["needs-gpu"]\nprint("a GPU")',
        ' tags=["predict"]\nprint(1)\ndraw(x)',
        ' tags=["predict"]\nprint(1)',
        ' tags=["varies"]\nscore = 0.9\nprint("score", score)',
        ' tags=["claim"]\nassert score > 0.8',
        ' tags=["varies"]\nscore = 0.9\nprint("score", score)',
        ' tags=["claim"]\nassert score > 0.8',
    ]
    lessons.source_path(14).write_text("".join(f"```python{cell}\n```\n\n" for cell in cells))
    notebook = lessons.build(14)
    notebook.cells[1].source = "print(dz.add(x, x).data + 1)"
    notebook.cells[2].source = "draw(dz.add(x, z))"
    picture = notebook.cells[3].outputs[0].data
    for kind in {"text/html", "image/svg+xml"} & picture.keys():
        picture[kind] += "<!-- laid out with other fonts -->"
    notebook.cells[4].source = 'print("no GPU")'
    notebook.cells[6].source = "print(2)"
    notebook.cells[7].source = 'score = 0.85\nprint("score", score)'
    notebook.cells[8].source = 'score = 0.5\nprint("other words", score)'
    nbformat.write(notebook, lessons.notebook_path(14))

    verdicts = run_pytest(tmp_path, "--step", "14")
    failed = {name for name, verdict in verdicts.items() if verdict == "FAILED"}
    assert failed == {"Cell 1", "Cell 2", "Cell 6", "Cell 8", "Claim after cell 8"}
    assert len(verdicts) == 11


def test_the_step_option_keeps_one_steps_tests(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "test_sample.py").write_text(
        "import pytest\n"
        "@pytest.mark.parametrize('x', ['step04', 'step14', '4.chain', '14.sum', '4.5'])\n"
        "def test_a(x): pass\n"
        "def test_b(): pass\n"
    )
    assert set(run_pytest(tmp_path, "--step", "4")) == {"test_a[step04]", "test_a[4.chain]"}
