"""In every exercise, an ordinary slip gets its true cause and its line, and never a false cause."""

import ast
import re

import pytest

from dezero_steps import catalog
from dezero_steps.exercises.checker import judge
from dezero_steps.exercises.registry import find
from tests.exercises.answers import answer_in, every_exercise


def functions_in(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def verdict_on(item, code):
    return judge(item, answer_in(code if isinstance(code, str) else ast.unparse(code)))


def with_a_line(item, line):
    """The solution, with one more line at the top of each block of a function in turn."""
    tree = ast.parse(item.solution)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.FunctionDef | ast.If | ast.For | ast.While):
            node.body.insert(0, ast.parse(line).body[0])
            yield ast.unparse(tree)
            del node.body[0]


@every_exercise
@pytest.mark.parametrize(
    "line, error",
    [
        ("totl", "NameError"),
        ("'x'.dtaa", "AttributeError"),
        ("len(1, 2)", "TypeError"),
        ("int('x')", "ValueError"),
        ("{}['x']", "KeyError"),
    ],
)
def test_an_error_is_named_with_its_line_wherever_it_is(item, line, error):
    verdicts = [verdict_on(item, code) for code in with_a_line(item, line)]
    failed = [verdict.explanation for verdict in verdicts if verdict.outcome != "correct"]
    assert failed
    for explanation in failed:
        first, second = explanation.splitlines()
        assert first.startswith(f"Trying your answer raised {error}")
        assert second == f"It came from this line: {line}"


@every_exercise
def test_a_parameter_too_many_is_named_with_its_line(item):
    tree = ast.parse(item.solution)
    for function in functions_in(tree.body[-1]):
        if function.args.vararg or function.args.defaults:
            continue
        function.args.args.append(ast.arg("extra"))
        explanation = verdict_on(item, tree).explanation
        assert "extra" in explanation, function.name
        assert "NameError" not in explanation
        assert re.search(r"line: |for them: def \w+\(.*extra\):", explanation), explanation
        function.args.args.pop()


@every_exercise
def test_dots_left_above_a_finished_answer_do_no_harm(item):
    tree = ast.parse(item.solution)
    for function in functions_in(tree):
        function.body.insert(0, ast.Expr(ast.Constant(...)))
    assert verdict_on(item, tree).outcome == "correct"


@pytest.mark.parametrize(
    "code",
    [
        "def f(a, b): ...",
        "def f(a, b):\n    ...",
        "def f(a, b):\n    # Your code goes here.\n    ...  # replace this line",
        'def f(a, b):\n    """What to store."""\n    ...',
        "class F:\n    def forward(self, x):\n        return x\n    def backward(self, gy):\n"
        '        """Two\nlines."""\n# at the margin\n        ...',
    ],
)
def test_a_stub_is_not_attempted_and_needs_no_explanation(code):
    verdict = verdict_on(find("14.accumulate"), code)
    assert (verdict.outcome, verdict.explanation) == ("not attempted yet", "")


@pytest.mark.parametrize(
    "body, outcome, words",
    [
        ("...\n    return b", "not right yet", "overwritten"),
        ("return b\n    ...", "not right yet", "overwritten"),
        ("total = ...\n    return total", "not attempted yet", "total = ..."),
        ("if a is None:\n        return b\n    ...", "not attempted yet", "still has a `...`"),
    ],
)
def test_a_half_finished_answer_is_judged_or_told_of_its_dots(body, outcome, words):
    verdict = verdict_on(find("14.accumulate"), f"def f(a, b):\n    {body}")
    assert verdict.outcome == outcome and words in verdict.explanation


@every_exercise
def test_another_steps_classes_are_named_if_they_make_an_answer_fail(item):
    for step in set(re.findall(r"step(\d\d)", item.solution)) - {str(len(catalog.steps()))}:
        other = f"step{int(step) + 1:02}"
        verdict = verdict_on(item, item.solution.replace(f"step{step}", other))
        assert verdict.outcome == "correct" or f"dezero_steps.{other}`" in verdict.explanation


def test_another_steps_variable_gets_its_line_and_no_other_cause():
    code = """
import numpy as np
from dezero_steps.step02 import Variable
def bell(x):
    y = np.exp(-x.data**2)
    return Variable(y)
"""
    first, second = verdict_on(find("3.bell"), code).explanation.splitlines()
    assert first.startswith("Your answer uses the `Variable` of `dezero_steps.step02`.")
    assert second.endswith("return Variable(y)")


@pytest.mark.parametrize(
    "name, code, words",
    [
        ("14.accumulate", "def f(a):\n    return a", "for them: def f(a):"),
        ("14.accumulate", "def f(a, b):\n    return a + b", "this line: return a + b"),
        ("20.polynomial", "def f(cs, x):\n    return x.dtaa", "raised AttributeError"),
        ("20.polynomial", "def f(cs, x):\n    return cs[0] + x * 2", "two Variables"),
        ("14.total_slope", "def g():\n    return totl\ndef f(a, b):\n    g()", "line: return totl"),
    ],
)
def test_the_true_cause(name, code, words):
    assert words in verdict_on(find(name), code).explanation


@every_exercise
def test_a_forgotten_return_is_named(item):
    tree = ast.parse(item.solution)
    last = tree.body[-1]
    function = last.body[-1] if isinstance(last, ast.ClassDef) else last
    if isinstance(function.body[-1], ast.Return):
        function.body = [ast.Pass()]
        assert verdict_on(item, tree).explanation.startswith(f"`{function.name}` has no `return`")
