"""Each solution passes, each blank fails, and each known mistake gets its own explanation."""

import json
import re

import pytest

from dezero_steps import catalog, check, hint, solution
from dezero_steps.errors import CourseError
from dezero_steps.exercises.checker import judge
from dezero_steps.exercises.registry import exercises_of, find
from tests.exercises.answers import answer_in, every_exercise


@every_exercise
def test_the_solution_passes(item):
    verdict = judge(item, answer_in(item.solution))
    assert verdict.outcome == "correct", verdict.explanation


@every_exercise
def test_each_known_mistake_gets_its_own_explanation(item):
    assert len(item.mistakes) >= 2
    explanations = []
    for code, words in item.mistakes.items():
        verdict = judge(item, answer_in(code))
        assert verdict.outcome == "not right yet", code
        assert words in verdict.explanation, code
        assert "Trying your answer raised" not in verdict.explanation, code
        explanations.append(verdict.explanation)
    assert len(set(explanations)) == len(explanations)


@every_exercise
def test_an_answer_that_does_nothing_fails(item):
    assert judge(item, lambda *args, **kwargs: None).outcome == "not right yet"


@pytest.mark.parametrize("step", catalog.steps(), ids=lambda step: step.module_name)
def test_the_lesson_sets_each_exercise_and_leaves_it_blank(step):
    notebooks = [json.loads(s.notebook.read_text(encoding="utf-8")) for s in step.sittings]
    cells = [cell for notebook in notebooks for cell in notebook["cells"]]
    printed = "".join(
        "".join(output.get("text", "")) for cell in cells for output in cell.get("outputs", [])
    )
    blanks = re.findall(r"^(\S+): not attempted yet", printed, re.MULTILINE)
    assert blanks == [item.name for item in exercises_of(step)]
    assert 1 <= len(blanks) <= 3 * len(step.sittings)


@pytest.mark.parametrize(
    "code",
    [
        "answer = ...",
        "def f(a, b): ...",
        "def f(a, b):\n    total = ...\n    return total",
        "class F:\n    def forward(self, x):\n        return ...",
    ],
)
def test_a_hole_is_not_an_attempt(code):
    assert judge(find("14.accumulate"), answer_in(code)).outcome == "not attempted yet"


def test_an_ellipsis_in_an_index_is_not_a_hole():
    code = "def f(a, b):\n    return b[...] if a is None else a + b"
    assert judge(find("14.accumulate"), answer_in(code)).outcome == "correct"


def test_an_unexpected_error_shows_the_learners_line(capsys):
    check("14.accumulate", answer_in("def f(a, b):\n    return totl"))
    printed = capsys.readouterr().out
    assert "NameError" in printed and "return totl" in printed


def test_hints_come_in_stages_and_then_the_solution(capsys):
    item = find("14.accumulate")
    hint(item.name)
    assert item.hints[0] in capsys.readouterr().out
    hint(item.name)
    assert item.hints[1] in capsys.readouterr().out
    solution(item.name)
    assert capsys.readouterr().out == f"{item.solution}\n\n{item.reason}\n"


@pytest.mark.parametrize(
    "name, words",
    [("14.acumulate", "Did you mean"), ("99.x", "no step"), ("accumulate", "not the name")],
)
def test_an_unknown_exercise_is_named(name, words):
    with pytest.raises(CourseError, match=words):
        hint(name)


def test_the_advice_runs_as_printed_in_a_fresh_notebook(capsys):
    """A lesson imports only what its cells use, so the advice must bring its own import."""
    check("14.accumulate", ...)
    exec(capsys.readouterr().out.splitlines()[-1].partition(": ")[2], {})
    assert capsys.readouterr().out.startswith("Hint")
    hint("14.accumulate", 2)
    exec(capsys.readouterr().out.splitlines()[-1].partition(": ")[2], {})
    assert "def accumulate" in capsys.readouterr().out
