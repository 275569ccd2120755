"""`graph`, and the expressions that it reads."""

from pathlib import Path

import pytest

from dezero_steps import catalog

DIAMOND = "(x**2)**2 + (x**2)**2"


@pytest.mark.parametrize(
    ("expression", "values", "step", "lines"),
    [
        (DIAMOND, "x=2", 22, ["x = 2, grad 64", "v1 = 4, grad 8", "y = 32, grad 1"]),
        ("a*b + c", "a=3 b=2 c=1", 20, ["a = 3, grad 2", "b = 2, grad 3", "y = 7, grad 1"]),
        ("square(exp(square(x)))", "x=.5", 7, ["x = 0.5, grad 3.29744"]),
        ("add(x, x)", "x=3", 13, ["x = 3, grad 1"]),  # that step's own fault
        ("add(x, x)", "x=3", 14, ["x = 3, grad 2"]),
        ("-pow(x, 2)", "x=3", 22, ["x = 3, grad -6", "y = -9, grad 1"]),
        ("+x**-1 * (1 + 1)", "x=-2", 24, ["x = -2, grad -0.5"]),
        ("x * y", "x=[1,2] y=[3,4]", 24, ["x = [1, 2], grad [3, 4]", "y = [3, 4], grad [1, 2]"]),
        ("重さ * ｘ", "重さ=2 ｘ=3", 24, ["重さ = 2, grad 3", "x = 3, grad 2"]),
        ("1 / x", "x=0", 24, ["y = inf, grad 1"]),
        ("x + 9**9**9", "x=1", 24, ["y = inf, grad 1"]),
        ("x", "x=1", 24, ["x = 1, grad 1"]),
    ],
)
def test_values_and_gradients(cli, expression, values, step, lines):
    assert set(lines) <= set(cli("graph", expression, *values.split(), "--step", step).splitlines())


def test_the_default_step_is_the_last(cli):
    text = cli("graph", "x*x", "x=3", "--play")
    assert f"step {catalog.steps()[-1].number}\n" in text and "ends with x.grad = 6." in text


def test_a_step_without_backward_draws_the_values_and_says_so(cli):
    text = cli("graph", "square(x)", "x=3", "--step", 11)
    assert "Step 11 gives no gradients" in text and "y = 9\n" in text


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")],
)
def test_saves_a_picture(cli, suffix, start):
    cli("graph", DIAMOND, "x=2", "--step", 22, "-o", f"-図 1.{suffix}")
    assert Path(f"-図 1.{suffix}").read_bytes().startswith(start)


def test_play_writes_a_page(cli):
    cli("graph", DIAMOND, "x=2", "--step", 22, "--play", "-o", "pass.html")
    assert "Backward ends with x.grad = 64." in Path("pass.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("expression", "step", "message"),
    [
        ("x + x", 14, "no + operator: use step 20 or later. This step has square(), exp() and add"),
        ("x ** 2", 21, "Step 21 has no ** operator: use step 22 or later."),
        ("-x", 20, "Step 20 has no - operator: use step 22 or later."),
        ("x * 2", 20, "Step 20 has no plain numbers as operands: use step 21 or later."),
        ("add(x, x)", 9, "Step 9 has no add(): use step 12 or later."),
        ("square(x)", 6, "Step 6 has no graph: use step 7 or later."),
    ],
)
def test_names_what_a_step_lacks(refusal, expression, step, message):
    assert message in refusal("graph", expression, "x=2", "--step", step)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x.data", "x=1"], "Cannot use 'x.data'"),
        (["x % 2", "x=1"], "Cannot use 'x % 2'"),
        (["x + 'a'", "x=1"], "Cannot use"),
        (["x + True", "x=1"], "Cannot use"),
        (["exp(x=x)", "x=1"], "Cannot use"),
        (["exp(*x)", "x=1"], "Cannot use"),
        (["(lambda: x)()", "x=1"], "Cannot use"),
        (["x^2", "x=1"], "x**2"),
        (["sqare(x)", "x=1"], "Did you mean 'square'?"),
        (["add(x)", "x=1"], "add takes 2"),
        (["x +", "x=1"], "Cannot read the expression"),
        (["x\udcff", "x=1"], "Cannot read the expression"),
        ([""], "empty"),
        (["1 + 2"], "needs a variable"),
        (["x * w", "x=1"], "w has no value"),
        (["x", "x=1", "w=2"], "has no 'w'"),
        (["x", "x=1", "x=2"], "two values"),
        (["x", "+", "x", "x=1"], "needs quotes"),
        (["x", "x=two"], "x must be a number"),
        (["x", "x=[]"], "x must be a number"),
        (["x", "x='2'"], "x must be a number"),
        (["x", "x=[[1], 2]"], "x must be a number"),
        (["x + w", "x=[1, 2]", "w=[1, 2, 3]"], "broadcast"),
        (["x" * 1001], "1,000 characters"),
        (["x", "x=" + "1" * 1001], "1,000 characters"),
        (["x" + "+x" * 101, "x=1"], "100 operations"),
        (["(" * 400 + "x" + ")" * 400, "x=1"], "Cannot read the expression"),
        (["x", "x=1", "-o", "out.txt"], "must end in .svg"),
        (["x", "x=1", "--play", "-o", "out.svg"], "must end in .html"),
        (["x", "x=1", "-o", "missing/out.svg"], "Cannot write"),
    ],
)
def test_bad_input_gets_one_line(refusal, arguments, cause):
    assert cause in refusal("graph", *arguments, "--step", 24)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("words", [["open('made', 'w')"], ["x", "x=open('made', 'w')"]])
def test_text_is_never_run(refusal, words):
    assert "open" in refusal("graph", *words)
    assert not Path("made").exists()
