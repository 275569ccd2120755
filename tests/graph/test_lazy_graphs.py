"""`draw` on graphs that have no values yet."""

import numpy as np
import pytest

from dezero_steps import draw, play
from dezero_steps import step64 as dz
from dezero_steps.errors import CourseError

F = dz.functions


def test_a_lazy_graph_shows_shapes_and_marks_its_placeholders():
    x = dz.placeholder((None, 3), np.float32, "x")
    assert str(draw((x * 2).sum())).splitlines() == [
        "Graph of 2 functions and 4 variables",
        "x = (None, 3), float32 placeholder",
        "v1 = 2, constant",
        "Mul(x, v1) -> v2",
        "v2 = (None, 3)",
        "Sum(v2) -> v3",
        "v3",
    ]


def test_a_placeholder_without_name_or_shape_is_still_labelled():
    picture = draw(dz.placeholder())
    assert "float64 placeholder" in picture.svg
    assert "circle" not in picture.dot


def test_a_result_that_blocks_gradients_is_no_constant():
    assert "constant" not in str(draw(F.stop_gradient(dz.placeholder((2,)))))


def test_a_result_made_under_no_grad_is_no_placeholder():
    with dz.no_grad():
        y = -dz.placeholder(name="x")
    assert "Neg(x)" in str(draw(y))


def test_a_gradient_is_boxed_and_says_whose_backward_was_put_off():
    x = dz.placeholder((None,), name="x")
    y = F.mean(x)
    lines = str(draw(*dz.grad([y], [x]), forward=y)).splitlines()
    (line,) = [line for line in lines if line.startswith("Backward of Mean(x, ")]
    assert line.endswith(", backward")


def test_a_model_is_grouped_and_folded_as_an_eager_one_is():
    model = dz.models.Sequential(dz.layers.RNN(3), dz.layers.Linear(1))
    for _ in range(30):
        y = model(dz.placeholder((None, 2), np.float32, "x"))
    assert "Folded into" in str(draw(y, model=model))


def test_play_points_to_draw():
    with pytest.raises(CourseError, match="lazy graph.*draw"):
        play(dz.placeholder() * 2)
