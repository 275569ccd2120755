"""`play(code=True)`, on the course's engines and on others."""

import importlib.util
import sys
from pathlib import Path

import numpy as np
import pytest

from dezero_steps import catalog, play, step07, step14, step16, step22
from dezero_steps.errors import CourseError

ENGINES = sorted((Path(__file__).parents[1] / "mine" / "engine").glob("*.py"))


def moments(data):
    """Each line that ran, as its text and the locals after it."""
    lines = ["".join(text for _, text in line).strip() for line in data["code"]["lines"]]
    return [
        (lines[moment["line"]], dict(moment["locals"]))
        for frame in data["frames"]
        for moment in frame["moments"]
        if "line" in moment
    ]


def test_the_stack_of_step_14_line_by_line(diamond, unpack):
    y, names = diamond(step14)
    player = play(y, names=names, code=True)
    (data,) = unpack(player.html())
    assert data["code"]["queues"] == ["funcs"]
    pops = [held for line, held in moments(data) if line == "f = funcs.pop()"]
    assert [(held["f"], held["funcs"]) for held in pops] == [
        ("Add", []),
        ("Square (a → c)", ["Square (a → b)"]),
        ("Square (x → a)", ["Square (a → b)"]),
        ("Square (a → b)", []),
        ("Square (x → a)", []),
    ]
    # Each function's frame begins as the loop takes it.
    firsts = [moments(data | {"frames": [frame]})[0][0] for frame in data["frames"][1:-1]]
    assert firsts == ["f = funcs.pop()"] * 5
    assert "funcs = [Square (a → b), Square (a → c)]" in str(player)
    assert names["x"].grad is None


def test_a_gradient_appears_at_the_line_that_stores_it(diamond, unpack):
    y, names = diamond(step16)
    (data,) = unpack(play(y, names=names, code=True).html())
    steps = [moment for frame in data["frames"] for moment in frame["moments"] if "line" in moment]
    stores = [
        (line.partition("  #")[0], detail)
        for (line, _), moment in zip(moments(data), steps)
        for node, detail, state in moment["changes"]
        if data["nodes"][node][1] == "a" and state == "changed"
    ]
    assert stores == [("x.grad = gx", "grad None → 8"), ("x.grad = x.grad + gx", "grad 8 → 16")]


@pytest.mark.parametrize("number", [8, 9, 13, 14, 15, 16, 18, 23, 32, 60, 70])
def test_code_changes_no_frame_on_any_step(number, unpack):
    step = catalog.get_step(number).load()
    square = step.Square if number < 23 else step.functions.Exp
    y = square()(square()(step.Variable(np.array(0.5))))
    plain, traced = play(y), play(y, code=True)
    assert [f.caption for f in plain.frames] == [f.caption for f in traced.frames]
    assert unpack(traced.html())[0]["code"]["queues"] == ["funcs"]


def test_step_7_shows_its_calls_in_progress(unpack):
    x = step07.Variable(np.array(0.5))
    a = step07.Square()(x)
    y = step07.Exp()(a)
    (data,) = unpack(play(y, names={"x": x, "a": a, "y": y}, code=True).html())
    deepest = max((held.get("calls in progress", []) for _, held in moments(data)), key=len)
    assert deepest == ["y.backward()", "a.backward()", "x.backward()"]


@pytest.mark.parametrize("path", ENGINES, ids=lambda path: path.stem)
def test_a_learners_engine(path, unpack):
    spec = importlib.util.spec_from_file_location("learners_engine", path)
    spec.loader.exec_module(engine := importlib.util.module_from_spec(spec))
    x = engine.Variable(np.array(3.0))
    y = engine.square(engine.square(x))
    try:
        plain = play(y, names={"x": x})
    except CourseError:  # an engine of step 11 or 12 has no pass
        with pytest.raises(CourseError, match="no pass"):
            play(y, code=True)
        return
    player = play(y, names={"x": x}, code=True)
    assert player.frames[-1].caption == plain.frames[-1].caption
    (data,) = unpack(player.html())
    assert data["code"]["queues"] and any(".backward(" in line for line, _ in moments(data)[1:])


def test_a_backward_that_leaves_the_loop_to_a_helper(unpack):
    def drain(work):
        while work:
            v = work.pop()
            if v.creator:
                (x,) = v.creator.inputs
                x.grad = v.creator.backward(v.grad)
                work.append(x)

    class Mine(step22.Variable):
        def backward(self):
            self.grad = np.array(1.0)
            drain([self])

    y = -step22.Variable(np.array(1.0), "x")
    y.__class__ = Mine
    (data,) = unpack(play(y, code=True).html())
    assert ("work.append(x)", ["x"]) in [(line, held.get("work")) for line, held in moments(data)]


def test_a_debuggers_own_tracing_is_put_back(diamond):
    before = sys.gettrace()
    sys.settrace(mine := lambda *event: None)
    try:
        play(diamond(step14)[0], code=True)
        assert sys.gettrace() is mine
    finally:
        sys.settrace(before)


def test_refusals():
    y = step22.Variable(np.array(1.0))
    for _ in range(100):
        y = -y
    with pytest.raises(CourseError, match="at most 200 nodes.*code=True"):
        play(y, code=True)

    class Endless(step22.Variable):
        def backward(self):
            while True:
                self.grad = None

    with pytest.raises(CourseError, match="at most 20,000 lines"):
        play(Endless(np.array(1.0)), code=True)
    Endless.backward = eval("lambda self: None")
    with pytest.raises(CourseError, match="none to read"):
        play(Endless(np.array(1.0)), code=True)
