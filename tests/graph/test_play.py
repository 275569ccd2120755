import re

import numpy as np
import pygraphviz
import pytest

from dezero_steps import (
    play,
    step07,
    step08,
    step12,
    step13,
    step14,
    step16,
    step22,
    step32,
    step60,
)
from dezero_steps.errors import CourseError


def V(value, name=None):
    return step22.Variable(np.array(value, dtype=float), name)


def test_step_14_is_caught_running_early_and_twice(diamond):
    y, names = diamond(step14)
    player = play(y, names=names)
    runs = player.frames[1:-1]
    assert [frame.early for frame in runs] == [False, False, True, False, False]
    assert [frame.repeated for frame in runs] == [False, False, False, False, True]
    assert [len(frame.waiting) for frame in player.frames] == [1, 2, 2, 1, 1, 0, 0]
    assert "x.grad 32 → 96" in str(player)
    assert player.frames[-1].caption == "Backward ends with x.grad = 96."


def test_step_16_beside_step_14(diamond):
    (y14, names14), (y16, names16) = diamond(step14), diamond(step16)
    player = play(y14, y16, names=[names14, names16])
    assert [one.title for one in player.passes] == ["step 14", "step 16"]
    assert not any(frame.warning for frame in player.passes[1].frames)
    assert player.passes[1].frames[-1].caption == "Backward ends with x.grad = 64."
    assert player.html().count("<details") == 7
    assert len(player.html()) < 150_000


def test_step_13_is_seen_to_overwrite():
    x = step13.Variable(np.array(3.0))
    text = str(play(step13.add(x, x), names={"x": x}))
    assert "sends 1 to x and 1 to x" in text
    assert "ends with x.grad = 1." in text


@pytest.mark.parametrize("step", [step07, step08])
def test_steps_that_need_a_seed_get_one(step):
    x = step.Variable(np.array(0.5))
    y = step.Square()(step.Exp()(step.Square()(x)))
    assert "ends with x.grad = 3.29744." in str(play(y, names={"x": x}))
    assert y.grad is None


def test_gradients_already_there_count_and_stay():
    x = V(1, "x")
    x.grad = before = np.array(2.0)
    y = x * 3
    state = dict(vars(y.creator))
    assert "x.grad 2 → 5" in str(play(y))
    assert x.grad is before and before == 2 and y.grad is None
    assert vars(y.creator) == state


def test_an_engine_that_adds_in_place_and_then_fails_leaves_no_trace():
    class Careless(step22.Variable):
        def backward(self):
            x.grad += 1
            self.creator = None
            raise RuntimeError("oops")

    x = V(1)
    x.grad = np.array(2.0)
    y = -x
    y.__class__, function = Careless, y.creator
    with pytest.raises(CourseError, match="RuntimeError: oops"):
        play(y)
    assert x.grad == 2 and y.creator is function and "backward" not in vars(function)


def test_options_reach_backward():
    y = -V(1, "x")
    assert "v1.grad 1 → None" in str(play(y))
    assert "→ None" not in str(play(y, retain_grad=True))


def test_a_tensor_that_changes_is_marked_though_its_shape_does_not():
    x = V(np.ones((2, 3)), "x")
    assert "x.grad <2×3 array> → <2×3 array>" in str(play(-x + x))


def test_a_leaf_alone():
    assert play(V(1, "x")).frames[-1].caption == "Backward ends with x.grad = 1."


@pytest.mark.parametrize("step", [step32, step60])
def test_the_backward_graph_grows_frame_by_frame(step):
    x = step.Variable(np.array(0.0), "x")
    y = step.functions.exp(step.functions.sin(x))
    player = play(y, names={"y": y}, create_graph=True)
    assert player.frames[1].caption.endswith("This records Exp and Mul.")
    assert player.frames[2].caption.endswith("This records Cos, Mul and Copy.")
    pictures = player.passes[0].pictures
    assert [">Cos<" in picture.svg for picture in pictures] == [False, False, True, True]
    assert ">y.grad<" in pictures[0].svg and ">x.grad<" in pictures[-1].svg
    assert x.grad is None and y.grad is None
    assert "backward graph" not in play(y).passes[0].pictures[-1].svg


@pytest.mark.parametrize("step", [step32, step60])
def test_a_second_pass_runs_over_the_backward_graph(step):
    x = step.Variable(np.array(2.0), "x")
    y = x**3
    y.backward(create_graph=True)
    gx = x.grad
    assert play(gx, forward=y).frames[-1].caption == "Backward ends with x.grad = 24."
    assert x.grad is gx and gx.data == 12 and gx.grad is None
    x.cleargrad()
    player = play(gx, forward=y)
    assert player.frames[-1].caption == "Backward ends with x.grad = 12."
    assert all(frame.running.backward and not frame.warning for frame in player.frames[1:-1])
    start = player.passes[0].pictures[0].svg
    assert "backward graph" in start and "Pow 3" in start


def test_refusals_about_backward_graphs():
    y = step32.Variable(np.array(1.0))
    with pytest.raises(CourseError, match="forward needs one entry"):
        play(y, forward=[y, y])
    for _ in range(400):
        y = step32.functions.sin(y)
    with pytest.raises(CourseError, match="at most 2,000 nodes"):
        play(y, create_graph=True)


def test_the_layout_holds_still(diamond):
    x, u = V(2, "x"), step32.Variable(np.array(2.0))
    for player in [
        play(diamond(step14)[0]),
        play((2 - x) / (x * x) + x**3),
        play((2 - u) * u**3, create_graph=True),
    ]:
        layouts = set()
        for picture in player.passes[0].pictures:
            graph = pygraphviz.AGraph(string=picture.dot)
            graph.layout("dot")
            layouts.add((picture.width, picture.height, *(node.attr["pos"] for node in graph)))
        assert len(layouts) == 1


def test_saved_page_keeps_names_as_text_and_needs_no_id_or_network(tmp_path):
    player = play(-V(1, "<script>"), titles=["</title><script>"])
    player.save(tmp_path / "再生 1.html")
    page = (tmp_path / "再生 1.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;.grad = -1" in page
    assert page.count("<script") == 1
    assert not re.search(r" id=| src=.http| href=", page)
    with pytest.raises(CourseError, match=r"\.html"):
        player.save(tmp_path / "pass.svg")


def test_refusals():
    x = step12.Variable(np.array(1.0))
    with pytest.raises(CourseError, match="NotImplementedError"):
        play(step12.add(x, x))
    with pytest.raises(CourseError, match="titles needs one entry"):
        play(V(1), titles=["a", "b"])
    y = V(1)
    for _ in range(1000):
        y = -y
    with pytest.raises(CourseError, match="at most 2,000 nodes"):
        play(y)
    y = x = step14.Variable(np.array(1.0))
    for _ in range(30):  # a stack takes 2³⁰ runs over this
        y = step14.add(y, y)
    with pytest.raises(CourseError, match="at most 2,000 function runs"):
        play(y)
    assert x.grad is None


def test_a_learners_own_classes_whose_gradients_are_variables():
    class Box:
        def __init__(self, data, creator=None):
            self.data, self.creator, self.grad = np.array(data), creator, None

        def backward(self):
            self.grad = Box(1.0)
            self.creator.inputs[0].grad.data += self.creator.backward(self.grad).data

    class Triple:
        def backward(self, gy):
            return Box(3 * gy.data)

    x, f = Box(1.0), Triple()
    y = Box(3.0, f)
    f.inputs, f.outputs = [x], [y]
    x.grad = before = Box(2.0)
    assert "x.grad 2 → 5" in str(play(y, names={"x": x}))
    assert x.grad is before and before.data == 2 and y.grad is None


def test_old_gradients_are_pointed_out():
    x, w = V(2, "x"), V(1, "w")
    y = x**2 + 3 * x
    assert not play(y).frames[0].warning
    y.backward()
    player = play(y)
    assert "this pass adds to it" in player.frames[0].warning and "x.cleargrad()" in str(player)
    assert player.frames[-1].caption == "Backward ends with x.grad = 14."
    (y := x * w).backward()
    assert play(y).frames[0].warning.startswith("x and w have gradients already")


@pytest.mark.parametrize(("shape", "text"), [((2, 2), "<2×2 array>"), ((5,), "<array of 5>")])
def test_a_shape_cannot_be_read_as_a_value(shape, text):
    assert play(-V(np.ones(shape), "x")).frames[-1].caption.endswith(f"x.grad = {text}.")


def test_a_thousand_nodes_share_one_layout(unpack):
    y = x = V(1, "x")
    for _ in range(500):
        y = y * x
    player = play(y)
    assert player.frames[-1].caption == "Backward ends with x.grad = 501."
    html = player.html()
    assert len(html) < 300_000 and html.count("<details") < 40
    (data,) = unpack(html)
    assert len(data["nodes"]) == 1001 and len(data["frames"]) == 502
    assert max(len(frame["moments"][0]["changes"]) for frame in data["frames"][1:]) < 10


def test_a_large_model_plays_by_layer_or_by_function(gpt):
    loss, model = gpt
    player = play(loss, model=model)
    names = [frame.running.name for frame in player.frames[1:-1]]
    assert names[2:7] == ["tokens", "norm", "blocks/1", "blocks/0", "Add"]
    assert player.frames[5].caption.startswith("blocks/1 (Block, 2 of 2) takes a gradient of size")
    assert len(play(loss, model=model, by="function").frames) > 100
    assert all(param.grad is None for param in model.params())
    for options in ({"by": "layer"}, {"by": "layer", "model": model, "code": True}, {"by": "row"}):
        with pytest.raises(CourseError, match="by"):
            play(loss, **options)


def test_an_rnn_plays_by_time_step_from_the_last(rnn):
    loss, model = rnn
    captions = " ".join(frame.caption for frame in play(loss, model=model).frames)
    assert re.findall(r"call (\d+) of 30", captions) == [str(i) for i in range(30, 0, -1)]


def test_direction_turns_the_layout(unpack):
    across, down = (unpack(play(-V(1), direction=way).html())[0]["layout"] for way in ("LR", "TB"))
    assert across["width"] > across["height"] and down["width"] < down["height"]
    assert "Run this cell" in play(-V(1)).html()
