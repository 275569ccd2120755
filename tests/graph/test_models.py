"""`draw(y, model=...)` on the course's real layers and models."""

import re

import numpy as np
import pygraphviz
import pytest

from dezero_steps import draw, step45, step60, step80
from dezero_steps.graph.picture import PAGE_WIDTH

F, L = step60.functions, step60.layers
SCROLLS_FROM = PAGE_WIDTH / 0.75

any_input = pytest.mark.parametrize("wrapped", [True, False], ids=["Variable", "array"])


def ones(step, *shape, wrapped=True):
    array = np.ones(shape, np.float32)
    return step.Variable(array, "x") if wrapped else array


def layers_of(picture, function):
    """The layer of each call of a function, in order. A call outside every layer gives ""."""
    calls = [line for line in str(picture).splitlines() if line.startswith(f"{function}(")]
    return [line.partition(", in ")[2] for line in calls]


def parameters(picture):
    return re.findall(r"^(\S+).*, parameter", str(picture), re.MULTILINE)


def folds(picture):
    """The names of the folded layers, which unlike functions begin with a small letter."""
    return re.findall(r"^([a-z][^\s(]*)\(", str(picture), re.MULTILINE)


def unrolled(length):
    model = step60.models.Sequential(L.LSTM(4), L.Linear(1))
    for _ in range(length):
        y = model(ones(step60, 2, 1))
    return y, model


@pytest.fixture(scope="module")
def resnet():
    return step60.models.ResNet18()


@any_input
def test_an_mlp_has_a_box_for_each_linear(wrapped):
    model = step45.models.MLP((10, 5, 1))
    picture = draw(model(ones(step45, 4, 1, wrapped=wrapped)), model=model)
    assert parameters(picture) == ["l0/W", "l0/b", "l1/W", "l1/b", "l2/W", "l2/b"]
    assert layers_of(picture, "Linear") == ["l0", "l1", "l2"]
    assert layers_of(picture, "Sigmoid") == ["", ""]
    graph = pygraphviz.AGraph(string=picture.dot)  # its clusters die with it
    assert [len(cluster) for cluster in graph.subgraphs()] == [3, 3, 3]
    assert picture.width <= SCROLLS_FROM


def test_a_model_inside_a_model_nests_its_boxes():
    model = step45.models.Sequential(step45.models.MLP((3, 2)), step45.layers.Linear(1))
    picture = draw(model(ones(step45, 4, 1)), model=model)
    assert layers_of(picture, "Linear") == ["l0/l0", "l0/l1", "l1"]
    assert layers_of(picture, "Sigmoid") == ["l0"]


def test_a_layer_without_bias_has_no_phantom_input():
    model = step45.models.Sequential(step45.layers.Linear(2, nobias=True))
    picture = draw(model(ones(step45, 4, 1)), model=model)
    assert str(picture).startswith("Graph of 1 function and 3 variables")
    assert parameters(picture) == ["l0/W"]


def test_the_loss_lies_outside_and_gradients_stay():
    model = step45.models.MLP((3, 1))
    loss = step45.functions.mean_squared_error(model(ones(step45, 4, 1)), np.zeros((4, 1)))
    loss.backward()
    before = [param.grad for param in model.params()]
    assert layers_of(draw(loss, model=model), "MeanSquaredError") == [""]
    assert all(param.grad is grad for param, grad in zip(model.params(), before))


@any_input
def test_a_cnn_is_grouped_by_layer(wrapped):
    model = step60.models.Sequential(
        L.Conv2d(4, 3, pad=1),
        F.relu,
        lambda x: F.pooling(x, 2, 2),
        L.Conv2d(8, 3),
        F.relu,
        F.flatten,
        L.Linear(10),
    )
    y = model(ones(step60, 2, 1, 8, 8, wrapped=wrapped))
    picture = draw(y, model=model)
    assert parameters(picture) == ["l0/W", "l0/b", "l3/W", "l3/b", "l6/W", "l6/b"]
    assert layers_of(picture, "Linear") == ["l0", "l3", "l6"]
    assert layers_of(picture, "Im2col") == ["l0", "l3"]
    assert set(layers_of(picture, "Reshape") + layers_of(picture, "Transpose")) == {"l0", "l3"}
    assert layers_of(picture, "Flatten") == [""]
    assert layers_of(picture, "ReLU") + layers_of(picture, "Pooling") == ["", "", ""]
    assert picture.width <= SCROLLS_FROM
    size = len(pygraphviz.AGraph(string=picture.dot))
    assert folds(draw(y, model=model, max_nodes=size - 1)) == ["l0", "l3", "l6"]


def test_an_unrolled_lstm_draws_each_gate_once():
    y, model = unrolled(2)
    picture = draw(y, model=model)
    assert len(parameters(picture)) == len(set(parameters(picture))) == 14
    gates = {f"l0/{source}2{gate}" for source in "xh" for gate in "fiou"}
    assert set(layers_of(picture, "Linear")) == gates | {"l1"}
    for function in ("Add", "Mul", "Sigmoid", "Tanh"):
        assert set(layers_of(picture, function)) == {"l0"}


def test_what_follows_an_lstm_stays_outside_it():
    model = step60.models.Sequential(L.LSTM(4), F.relu, F.dropout, L.Linear(1))
    picture = draw(model(ones(step60, 2, 1)) + model(ones(step60, 2, 1)), model=model)
    assert layers_of(picture, "ReLU") == ["", ""]
    assert layers_of(picture, "Mul").count("") == 2  # the two dropouts


@pytest.mark.parametrize("layer", [L.Conv2d, L.Deconv2d])
def test_filters_take_their_own_reshapes_and_no_others(layer):
    model = step60.models.Sequential(layer(2, 3))
    y = model(ones(step60, 2, 16).reshape(2, 1, 4, 4)).reshape(2, -1)
    first, *inner, last = layers_of(draw(y, model=model), "Reshape")
    assert (first, set(inner), last) == ("", {"l0"}, "")


def test_a_long_lstm_folds_by_layer():
    y, model = unrolled(10)
    picture = draw(y, model=model)
    assert "Folded into" in str(picture)
    assert folds(picture) == ["x", "l0", "l1"]


@any_input
def test_resnet18_folds_into_one_screen_of_stages(resnet, wrapped):
    picture = draw(resnet(ones(step60, 2, 3, 32, 32, wrapped=wrapped)), model=resnet)
    assert "Folded into" in str(picture)
    assert folds(picture) == ["stem", *(f"stages/{stage}" for stage in range(4)), "fc"]
    assert picture.width <= PAGE_WIDTH and picture.height <= 720


def test_running_statistics_fold_into_their_block(resnet):
    with step60.test_mode():
        picture = draw(resnet(ones(step60, 1, 3, 32, 32, wrapped=False)), model=resnet)
    assert "Folded into" in str(picture)
    assert "" not in layers_of(picture, "Sub")


def test_a_silu_that_opens_a_residual_branch_is_in_its_block():
    model = step80.models.UNet(2)
    picture = draw(model(ones(step80, 1, 1, 4, 4), np.float32([1]), np.array([0])), model=model)
    blocks = ["before", "down", "middle/0", "middle/1", "up", "after"]
    assert [name for name in folds(picture) if name in blocks] == blocks
    assert layers_of(picture, "Sigmoid") == [""]  # the condition's
    assert layers_of(picture, "Add") == [""]  # the detail's
