"""Sittings, claims, predictions and coverage, tried on small lessons written here."""

import nbformat
import pytest
from click.testing import CliRunner

from dezero_steps import catalog
from dezero_steps.authoring import claims, coverage, lessons, predictions
from dezero_steps.authoring.__main__ import main
from dezero_steps.errors import CourseError
from dezero_steps.reading import source

TABLE = """[[stage]]
title = "Stage"
steps = [
    [1, "one", "One", 15],
    [2, "two", "Two", 20],
    ["2b", "more", "More", 30],
    ["2c", "most", "Most", 5],
    [3, "three", "Three", 10],
]"""


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    (tmp_path / "src").mkdir()
    monkeypatch.setattr(catalog, "NOTEBOOKS", tmp_path)


@pytest.fixture
def three_steps(monkeypatch):
    steps = catalog.parse(TABLE)
    monkeypatch.setattr(catalog, "steps", lambda: steps)


def write(label, *blocks):
    """Write a source. A block is code, or a tag and code."""
    pairs = [block if isinstance(block, tuple) else ("", block) for block in blocks]
    fences = [f"```python{tag and f' tags=[{tag!r}]'}\n{code}\n```\n" for tag, code in pairs]
    lessons.source_path(label).write_text("# Title\n\n" + "\n".join(fences), encoding="utf-8")


def test_a_step_adds_up_its_sittings(three_steps):
    step = catalog.get_step(2)
    assert (step.minutes, step.notebook.name) == (55, "02_two.ipynb")
    assert [(s.label, s.minutes, s.notebook.stem) for s in step.sittings] == [
        ("2", 20, "02_two"),
        ("2b", 30, "02b_more"),
        ("2c", 5, "02c_most"),
    ]
    assert lessons.labels(["2"]) == ["2", "2b", "2c"] and lessons.labels(["02b"]) == ["2b"]
    assert lessons.labels() == ["0", "1", "2", "2b", "2c", "3"]


@pytest.mark.parametrize("name, words", [("2d", "only 2, 2b, 2c"), ("9b", "no step"), ("b", "'b'")])
def test_an_unknown_sitting_is_named(three_steps, name, words):
    result = CliRunner().invoke(main, ["build", name])
    assert result.exit_code == 1 and words in result.output


@pytest.mark.parametrize("label", ["2c", "3b", "2"])
def test_a_sitting_out_of_place_is_refused(label):
    with pytest.raises(CourseError, match="in the place of '2b'"):
        catalog.parse(TABLE.replace("2b", label))


def test_the_links_and_the_syllabus_pass_through_every_sitting(three_steps):
    for label in ("2", "2c", "3"):
        write(label)
    links = {label: lessons.assemble(label).cells[-1].source for label in ("2", "2c", "3")}
    assert "[2b · More →](02b_more.ipynb)" in links["2"]
    assert "(02b_more.ipynb)" in links["2c"] and "(03_three.ipynb)" in links["2c"]
    assert "[← 2c · Most](02c_most.ipynb)" in links["3"] and "→" not in links["3"]
    lessons.source_path(0).write_text("<!-- syllabus -->")
    rows = "| 2 | [Two](02_two.ipynb) | 20 |\n| 2b | [More](02b_more.ipynb) | 30 |"
    assert rows in lessons.assemble(0).cells[0].source


def test_a_build_keeps_claims_from_the_learner_and_folds_predictions():
    write(
        1,
        "x = 3",
        ("claim", "secret = x + 1\nassert secret == 4"),
        ("predict", "x = 5\nprint('<b>', 'secret' in globals())\nx"),
        ("claim", "assert x == 5"),
    )
    _, first, second, _ = lessons.build(1).cells
    assert (first.execution_count, second.execution_count) == (1, 2)
    assert "assert" not in lessons.notebook_path(1).read_text(encoding="utf-8")
    (folded,) = second.outputs
    assert folded.data["text/html"].endswith("<pre>&lt;b&gt; False\n</pre><pre>5</pre></details>")
    assert "5" not in folded.data["text/plain"]
    printed, value = predictions.outputs(second)
    assert (printed.text, value.data) == ("<b> False\n", {"text/plain": "5"})

    path = lessons.source_path(1)
    path.write_text(path.read_text().replace("# Title", "# Better"))
    assert lessons.relink(1) and not lessons.relink(1)
    title, *rest = nbformat.read(lessons.notebook_path(1), 4).cells
    assert title.source == "# Better" and rest[:2] == [first, second]
    write(1, "x = 4")
    with pytest.raises(CourseError, match="run `build 1`"):
        lessons.relink(1)


def test_a_false_claim_fails_the_build_and_gives_the_figure():
    write(1, "accuracy = 0.75", ("claim", "assert 0.8 < accuracy < 0.9"))
    with pytest.raises(CourseError, match="0.8 < accuracy < 0.9 is false; accuracy is 0.75"):
        lessons.build(1)
    assert not lessons.notebook_path(1).exists()


def test_a_claim_must_assert_something():
    with pytest.raises(AssertionError, match="no `assert`"):
        claims.verify("1 > 2", {})


def test_only_the_figures_of_an_output_may_vary():
    mask = claims.without_figures
    assert mask("loss  9.5, 1,024 B, 1e-05\n") == mask("loss -10.25, 998 B, 0.0001\n")
    assert mask("loss 0.5") != mask("loss nan") and mask("1\n2\n") != mask("1\n")


@pytest.mark.parametrize(
    "text, words",
    [
        ('```python tags=["claim"]\nassert 1\n```', "must come after"),
        ('```python tags=["predcit"]\n1\n```', "'predcit' is not one of"),
        ("```python predict\n1\n```", "write tags as in"),
        ("<details>\n\n```python\n1\n```\n\n</details>", "aside is not closed"),
    ],
)
def test_a_slip_in_a_source_is_named(text, words):
    lessons.source_path(1).write_text(text)
    with pytest.raises(CourseError, match=words):
        lessons.assemble(1)


@pytest.fixture
def measure(three_steps, tmp_path, monkeypatch):
    """Measure a step 2 that has six new lines: four in `g`, and two in `h`."""
    monkeypatch.setattr(catalog, "SNAPSHOTS", tmp_path)
    monkeypatch.setattr(coverage, "supplied", lambda step: [])
    (tmp_path / "step01.py").write_text("def e():\n    pass\n\n\ndef f(x):\n    return x\n")
    (tmp_path / "step02.py").write_text(
        '"""Heading."""\nimport os\n\n\ndef g(x):\n    y = 1\n\n    z = 2\n'
        "    if x:\n        return x\n\n\ndef h():\n    y = 1\n\n\ndef e():\n    pass\n"
    )

    def measure(*cells):
        for label, code in zip(["2", "2b", "2c"], [*cells, "", ""]):
            write(label, code)
        return coverage.measure(catalog.get_step(2))

    return measure


@pytest.mark.parametrize(
    "cells, percent",
    [
        (["diff(2)"], 100),
        (["diff(1, 2, 'g')"], 66),
        (["%time 1\nshow(2, 'h')"], 33),
        (["show(2, 'h')", "display(diff(2, 'g'))\n1"], 100),
        (["show(2)\n1", "listing = show(2)", "show(1)"], 0),
    ],
)
def test_coverage_counts_the_new_lines_that_reach_the_screen(measure, cells, percent):
    assert measure(*cells).percent == percent


def test_coverage_names_what_is_neither_shown_nor_supplied(measure, monkeypatch):
    monkeypatch.setattr(coverage, "supplied", lambda step: source.find(step, "h"))
    report = "Step 2: 33% (0 new lines shown, 2 supplied, 4 unshown)\n     4  g"
    assert measure("").report() == report
    assert CliRunner().invoke(main, ["coverage", "2"]).output == f"{report}\n"
