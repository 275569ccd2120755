"""`load_mine`, and drawing the learner's own classes."""

import os
from importlib import import_module

import numpy as np
import pytest

from dezero_steps import draw, load_mine, play, step14, use
from dezero_steps.errors import CourseError


def diamond(dz):
    x = dz.Variable(np.array(2.0))
    a = dz.square(x)
    return x, dz.add(dz.square(a), dz.square(a))


@pytest.mark.parametrize(
    "name, slope, is_flagged",
    [("queue_order", 128, True), ("sorted_order", 64, False), ("weak_outputs", 64, False)],
)
def test_draw_and_play_show_their_own_engine(learner, engine, name, slope, is_flagged):
    learner.run("start", 16)
    learner.file.write_text(engine(name), encoding="utf-8")
    x, y = diamond(load_mine())
    story = repr(play(y, names={"x": x}))
    assert f"x.grad = {slope}." in story and ("It runs for the" in story) == is_flagged
    assert x.grad is None
    y.backward()
    draw(y, names={"x": x}).save("graph.svg")
    with open("graph.svg", encoding="utf-8") as picture:
        assert str(slope) in picture.read()


def test_loading_again_sees_any_edit(learner):
    learner.write(23, ("import numpy", "import helpers\nimport numpy"), file="core.py")
    elementary = learner.mine / "dezero" / "functions" / "elementary.py"
    (learner.mine / "helpers.py").write_text("MARK = 1")
    assert load_mine().square(2.0).data == 4

    then = elementary.stat()
    learner.edit(("x**2", "x**3"), file="functions/elementary.py")
    os.utime(elementary, ns=(then.st_atime_ns, then.st_mtime_ns))
    (learner.mine / "helpers.py").write_text("MARK = 22")
    dz = load_mine()
    assert dz.square(2.0).data == 8 and dz.core.helpers.MARK == 22


def test_the_later_of_use_and_load_mine_decides_what_dezero_is(learner):
    learner.write(14)
    use(14)
    assert load_mine(learner.folder) is import_module("dezero") is not step14
    use(14)
    assert import_module("dezero") is step14


def test_missing_or_unreadable_code_gets_one_line(learner):
    with pytest.raises(CourseError, match="dezero-steps start N"):
        load_mine()
    learner.write(14, ("import copy", "import"))
    with pytest.raises(CourseError, match=r"dezero\.py, line \d+: "):
        load_mine()
