"""Where pygraphviz has no wheel, graphs still show themselves, as text."""

import subprocess
import sys

import numpy as np
import pytest

from dezero_steps import draw, explore, play, step22
from dezero_steps.errors import CourseError
from dezero_steps.graph import engine, render


def square():
    return step22.Variable(np.array(3.0), name="x") ** 2


@pytest.mark.parametrize("show", [draw, play, explore])
def test_a_notebook_gets_the_same_text_and_the_reason(show, monkeypatch, tmp_path):
    expected = str(show(square()))
    monkeypatch.setattr(engine, "_pygraphviz", lambda: None)
    shown = show(square())
    assert shown._repr_mimebundle_() == {"text/plain": f"{expected}\n({engine.MISSING})"}
    with pytest.raises(CourseError, match="need pygraphviz"):
        shown.save(tmp_path / ("g.svg" if show is draw else "g.html"))
    assert not list(tmp_path.iterdir())


def test_dot_is_shown_and_saved_as_it_is(monkeypatch, tmp_path):
    monkeypatch.setattr(engine, "_pygraphviz", lambda: None)
    picture = render("digraph { x -> y }")
    picture.save(tmp_path / "g.dot")
    assert str(picture) == (tmp_path / "g.dot").read_text() == "digraph { x -> y }"


def test_the_command_prints_a_graph():
    code = "import sys; sys.modules['pygraphviz'] = None; import dezero_steps.cli as c; c.main()"
    command = [sys.executable, "-c", code, "graph", "x*x", "x=3", "--step", "22"]
    assert "x = 3, grad 6" in subprocess.check_output(command, text=True)
