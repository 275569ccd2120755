"""`history`, held against the snapshots themselves."""

import pytest
from click.testing import CliRunner

from dezero_steps import catalog, history
from dezero_steps.cli import main
from dezero_steps.errors import CourseError
from dezero_steps.reading import source


@pytest.mark.parametrize("symbol", ["Variable.backward", "Function.__call__", "Add.backward"])
def test_the_stops_are_the_steps_at_which_the_code_differs(symbol):
    stops = {change.step.number: change for change in history(symbol).changes}
    code = ""
    for step in catalog.steps():
        files = {
            name: text
            for name, text in source.files(step).items()
            if f"class {symbol.split('.')[0]}" in text
        }
        before, code = code, source.text(source.matching(source.blocks(files), symbol)).strip("\n")
        if code == before:
            assert step.number not in stops or stops[step.number].note.startswith("moved")
            continue
        (hunk,) = stops[step.number].hunks
        for text, other in (before, "+"), (code, "-"):
            assert "\n".join(r.line.text for r in hunk.rows if r.sign != other).strip("\n") == text


def test_each_line_knows_the_step_that_first_wrote_it():
    last = history("Variable.backward").changes[-1]
    origins = {row.line.text.strip(): last.origins[row.line] for row in last.hunks[0].rows}
    assert origins["while funcs:"] == 8  # though step 11 removes it, and step 32 indents it
    assert origins["seen.add(f)"] == 16


def test_a_definition_is_followed_through_the_split_and_to_its_end():
    notes = {change.step.number: change.note for change in history("functions.Add").changes}
    assert notes[11] == "new" and notes[23].startswith("moved to ")
    assert history("Function.input").changes[-1].note == "removed"


def test_the_command(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, ["history", "Variable.backward", *arguments]).output

    assert run() == history("Variable.backward").plain()
    text = run("--line", "heappush")
    assert f"@@ Step 16 · {catalog.get_step(16).title} " in text and "Step 14" not in text
    run("--html", str(tmp_path / "歴史 1.html"))
    assert "<summary>Step 14 · " in (tmp_path / "歴史 1.html").read_text(encoding="utf-8")
    assert "must end in .html" in run("--html", str(tmp_path / "mine.py"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["backward"], "as in 'Variable.backward'"),
        (["Varable"], "Did you mean 'Variable'"),
        (["sum_to"], "more than one place"),
        ([14], "in quotes"),
        (["Variable.backward", "goto"], "has ever held 'goto'"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(CourseError, match=message):
        history(*arguments)
