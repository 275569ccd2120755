from graphlib import TopologicalSorter
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dezero_steps import draw, step01, step07, step11, step16, step22, step32, step35, step60
from dezero_steps.errors import CourseError
from dezero_steps.graph.picture import PAGE_WIDTH
from dezero_steps.graph.words import one_line


def V(value, name=None):
    return step22.Variable(np.array(value, dtype=float), name)


def words(picture):
    return [t.text for t in ElementTree.fromstring(picture.svg).findall(".//{*}text")]


def parsed(picture):
    return pygraphviz.AGraph(string=picture.dot)


def test_text_carries_values_gradients_and_generations(diamond):
    y, names = diamond(step16)
    y.backward()
    assert str(draw(y, names=names)).splitlines() == [
        "Graph of 4 functions and 5 variables",
        "x = 2, grad 64",
        "Square(x) -> a, gen 0",
        "a = 4, grad 16",
        "Square(a) -> b, gen 1",
        "b = 16, grad 1",
        "Square(a) -> c, gen 1",
        "c = 16, grad 1",
        "Add(b, c) -> y, gen 2",
        "y = 32, grad 1",
    ]
    assert {"x", " = 2", "grad 64", "gen 2"} <= set(words(draw(y, names=names)))
    assert not hasattr(y, "name")


def test_early_steps_are_read_by_attribute():
    assert len(parsed(draw(step01.Variable(np.array(1.0))))) == 1
    assert "Exp(v1) -> v2\nv2 = 1.64872" in str(draw(step07.Exp()(step07.Variable(np.array(0.5)))))
    assert "Add(v1, v1)" in str(draw(step11.Add()([step11.Variable(np.array(1.0))] * 2)))


def test_one_graph_built_twice_gives_the_same_dot(diamond):
    assert draw(diamond(step16)[0]).dot == draw(diamond(step16)[0]).dot


def test_an_input_used_twice_has_two_arrows():
    x = V(1)
    assert parsed(draw(x + x)).edges().count(("n0", "n1")) == 2


def test_argument_order_shows_where_it_matters():
    def first_argument(y):
        graph = parsed(draw(y))
        return [e[0].attr["label"] for e in graph.edges() if "1st" in (e.attr["label"] or "")]

    x = V(5, "x")
    assert "<b>x</b>" in first_argument(x - 2)[0]
    assert ">2<" in first_argument(2 - x)[0]
    assert first_argument(x + 2) == []


def test_a_power_shows_its_exponent():
    assert "Pow 3" in words(draw(V(2) ** 3))


def test_unused_outputs_appear_while_they_live():
    class Split(step22.Function):
        def forward(self, x):
            return x + 1, x + 2

    a, b = Split()(V(0, "x"))
    a.name, b.name = "a", "b"
    assert "Split(x) -> a, b" in str(draw(b))
    del a
    assert "Split(x) -> b," in str(draw(b))
    assert " 2nd " in words(draw(b))


@pytest.mark.parametrize(
    ("data", "shown"),
    [
        (None, "None"),
        (np.float64(-0.0), "0"),
        (np.array([1.0, 2.5]), "[1, 2.5]"),
        (np.zeros((2, 3), np.float32), "(2, 3) float32"),
        (np.array(12345678), "12345678"),
    ],
)
def test_values(data, shown):
    x = V(0, "x")
    x.data = data
    assert str(draw(x)).endswith(f"x = {shown}")


def test_values_can_be_left_out():
    y = V(7, "x") * 3
    y.backward()
    assert sorted(words(draw(y, values=False))) == ["3", "Mul", "gen 0", "x"]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.text(min_size=1).filter(lambda name: name == name.strip() and "  " not in name))
@example('5" disk')
@example("a\\")
@example("\\N <b>&amp;</b>")
@example("]")
@example("重み")
def test_names_stay_text(name):
    assert words(draw(V(1, name), values=False)) == [one_line(name)]


def test_backward_graph_is_dashed():
    x = V(3, "x")
    y = x * x
    x.grad = gx = x * 2  # as a step with create_graph leaves it
    both = draw(y, gx)
    assert "x.grad = 6, backward" in str(both)
    assert str(both).count("backward") == 3
    assert "stroke-dasharray" in both.svg
    x.cleargrad()
    assert "backward" not in str(draw(y, gx))
    assert str(draw(gx, forward=y)).count("backward") == 3


def boxed(picture):
    """The labels inside the box of the backward graph, and those outside it."""
    graph = parsed(picture)
    inside = set(graph.get_subgraph("cluster_backward"))
    sides = [[n for n in graph if (n in inside) == side] for side in (True, False)]
    return ["".join(node.attr["label"] for node in side) for side in sides]


@pytest.mark.parametrize("step", [step32, step60])
def test_a_recorded_backward_pass_gets_a_box_of_its_own(step):
    x = step.Variable(np.array(0.0), "x")
    y = step.functions.sin(x)
    y.backward(create_graph=True)
    gx = x.grad
    picture = draw(y, gx, names={"y": y})
    inside, outside = boxed(picture)
    assert "Cos" in inside and "x.grad" in inside and "Sin" not in inside
    assert "Sin" in outside and "Cos" not in outside
    assert "backward graph" in words(picture)
    assert "create_graph" not in str(picture)
    assert x.grad is gx
    x.cleargrad()
    assert "Cos" in boxed(draw(gx, forward=y))[0]


@pytest.mark.parametrize("length", [1, 200])
def test_a_forgotten_create_graph_is_pointed_out(length):
    x = step32.Variable(np.array(1.0), "x")
    y = chain(x, length)
    y.backward()
    assert "create_graph=True" in "".join(words(draw(y, x.grad)))
    assert "create_graph" not in str(draw(y))


@pytest.mark.parametrize("order", [5, 6, 8])
def test_a_folded_backward_graph_has_no_loop_and_spares_the_forward_graph(order):
    x = step35.Variable(np.array(1.0), "x")
    gx = y = step35.functions.tanh(x)
    for _ in range(order):
        x.cleargrad()
        gx.backward(create_graph=True)
        gx = x.grad
    picture = draw(gx, forward=y)
    inside, outside = boxed(picture)
    assert "… backward" in inside and "Tanh" in outside and "…" not in outside
    graph = parsed(picture)
    TopologicalSorter({node: graph.predecessors(node) for node in graph}).prepare()
    total = int(str(picture).split()[2].replace(",", ""))
    shown = sum(word.startswith("gen ") for word in words(picture))
    assert f"Left out: {total - shown:,} functions" in str(picture)


def test_forward_and_backward_fold_apart():
    x = step32.Variable(np.array(1.0), "x")
    y = chain(x, 200)
    y.backward(create_graph=True)
    inside, outside = boxed(draw(y, x.grad))
    assert "… backward" in inside and "…" in outside and "backward" not in outside


def test_a_model_keeps_its_layers_when_its_backward_graph_folds():
    model = step60.models.MLP((3, 3, 3, 1))
    x = step60.Variable(np.ones((2, 3), np.float32), "x")
    y = model(x)
    y.backward(create_graph=True)
    picture = draw(y, x.grad, model=model, max_nodes=24)
    assert "Folded into 4 layers" in str(picture)
    inside, outside = boxed(picture)
    assert "… backward" in inside and "x.grad" in inside and "l0" in outside


def test_direction_keeps_the_picture_on_the_page():
    y = V(1)
    assert "rankdir=LR" in draw(-y).dot
    for _ in range(10):
        y = -y
    assert draw(y).width <= PAGE_WIDTH < draw(y, direction="LR").width


def network(paths):
    """A chain of scale-and-shift layers, with a negation after each."""
    y, params = V([[1, 2]], "x"), {}
    for path in paths:
        params[f"{path}/W"], params[f"{path}/b"] = W, b = V([[1, 2]]), V([[1, 2]])
        y = -(y * W + b)
    return y, SimpleNamespace(named_params=params.items)


def test_a_model_is_grouped_by_layer():
    y, model = network(["l0", "l1"])
    picture = draw(y, model=model)
    graph = parsed(picture)  # its clusters die with it
    assert [len(cluster) for cluster in graph.subgraphs()] == [5, 5]
    assert "l1/W = (1, 2) float64, parameter, in l1" in str(picture)


def test_a_large_model_folds_to_its_top_level():
    y, model = network([f"block{i}/l{j}" for i in range(3) for j in range(4)])
    blocks = str(draw(y, model=model, max_nodes=60))
    assert "Folded into 3 layers" in blocks
    assert "block0(x) ->" in blocks


def test_goldstein_price_draws_whole():
    x, y = V(1), V(1)
    a = 1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2)
    b = 30 + (2 * x - 3 * y) ** 2 * (18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2)
    assert sum(word.startswith("gen ") for word in words(draw(a * b))) == 38


def chain(x, size):
    for _ in range(size):
        x = -x
    return x


def reused(x, size):
    y = x
    for _ in range(size):
        y = y + x
    return y


def tree(x, size):
    level = [x] + [V(1) for _ in range(size)]
    for i in range(size):
        level.append(level[2 * i] + level[2 * i + 1])
    return level[-1]


@pytest.mark.parametrize(
    ("build", "size"), [(chain, 50_000), (tree, 5_000), (reused, 5_000), (reused, 70)]
)
def test_large_graphs_fold_and_account_for_every_function(build, size):
    picture = draw(build(V(1, "x"), size))
    shown = sum(word.startswith("gen ") for word in words(picture))
    assert 0 < shown < 24
    assert "x" in words(picture)
    assert f"Left out: {size - shown:,} functions" in "".join(words(picture))


def test_a_function_with_thousands_of_inputs():
    class Total(step22.Function):
        def forward(self, *xs):
            return sum(xs)

    assert " 5,000 times " in words(draw(Total()(*[V(1)] * 5000)))
    assert len(parsed(draw(Total()(*[V(1) for _ in range(5000)])))) <= 25


@pytest.mark.parametrize(
    ("outputs", "options", "message"),
    [
        ([], {}, "at least one"),
        ([np.ones(2)], {}, "got ndarray"),
        ([None], {}, "until backward has run"),
        ([V(1)], {"names": ["x"]}, "names must be a dict"),
        ([V(1)], {"model": 3}, "model must be a Layer"),
        ([V(1)], {"direction": "up"}, "direction"),
        ([V(1)], {"max_nodes": 10**6}, "max_nodes"),
    ],
)
def test_bad_arguments(outputs, options, message):
    with pytest.raises(CourseError, match=message):
        draw(*outputs, **options)
