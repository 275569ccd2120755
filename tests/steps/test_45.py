"""Add whole networks, in `models`. Export `Model` and `models` from the package."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

part(
    "sequential",
    """
    - Define `Model`, a Layer with the method `plot(*inputs, to_file="model.png")`. That runs the
      model on the inputs, and gives the result and `to_file` to `plot_dot_graph`.
    - Define `models.Sequential(*layers)`, a Model that applies layers, or plain functions, in
      order. Keep them in the attributes `l0`, `l1` and so on, where `params` finds them.
    """,
    covers="Model Sequential",
    where={"models/base.py": "Make the file, with `Model` and `Sequential`."},
    extra="A layer that is given twice runs twice, and its parameters are listed once.",
    hint="`setattr(self, name, layer)` assigns to an attribute whose name is in a string.",
)


def test_a_model_is_a_layer(dz):
    """Model inherits from Layer, so one model can be part of another."""
    outer = dz.Model()
    outer.body, outer.head = dz.Model(), dz.layers.Linear(1)
    outer.body.hidden = dz.layers.Linear(3)
    expect("whether a Model is a Layer", isinstance(outer, dz.Layer), True)
    expect("the number of parameters in two Linears", len(list(outer.params())), 4)


def test_sequential_keeps_the_order(dz):
    """Each piece gets the result of the one before it, whether it is a layer or a function."""
    layer = dz.layers.Linear(1, nobias=True)
    layer.W.data = np.array([[2.0]])
    model = dz.models.Sequential(lambda x: x + 1, layer, lambda x: x**2)
    y = model(dz.Variable(np.array([[2.0]])))
    expect("add 1, double and square, from 2", y, [[36]])
    expect("the number of parameters", len(list(model.params())), 1)


@pytest.mark.extra
def test_a_repeated_layer_runs_twice_and_is_listed_once(dz):
    """One layer in two places has one set of parameters, which gets both gradients."""
    layer = dz.layers.Linear(1, nobias=True)
    layer.W.data = np.array([[3.0]])
    model = dz.models.Sequential(layer, layer)
    model(np.ones((1, 1))).backward()
    expect("W.grad for x W W at x = 1, W = 3", layer.W.grad, [[6]])
    expect("the number of parameters", len(list(model.params())), 1)


def test_plot_writes_the_graph(dz, tmp_path):
    """`plot` runs the model, and hands the result and `to_file` to `plot_dot_graph`."""
    path = tmp_path / "my model.svg"
    dz.models.Sequential(dz.layers.Linear(2), dz.functions.sigmoid).plot(
        np.ones((1, 3)), to_file=str(path)
    )
    expect("whether the picture has a Sigmoid", "Sigmoid" in path.read_text("utf-8"), True)


part(
    "mlp",
    """
    Define `models.MLP(fc_output_sizes, activation=sigmoid)`, a Model with a `Linear` for each
    output size in that tuple or list. They are named `l0`, `l1` and so on. The activation comes
    between them, and not after the last.
    """,
    covers="MLP",
    where={"models/base.py": "Add `MLP`."},
    extra="A float32 input gives a float32 result.",
)


@pytest.mark.snapshot_only
def test_a_piece_can_be_replaced_by_name(dz):
    model = dz.models.MLP((3, 2))
    model.l1 = dz.layers.Linear(5)
    assert model(np.ones((1, 4))).shape == (1, 5)
    assert [path for path, _ in model.named_params()] == ["l0/W", "l0/b", "l1/W", "l1/b"]


def test_the_sizes_are_those_of_the_outputs(dz):
    """Every size makes a layer. The input's size is not among them."""
    model = dz.models.MLP((10, 5, 1))
    y = model(np.ones((7, 1), np.float32))
    shapes = [layer.W.shape for layer in (model.l0, model.l1, model.l2)]
    expect("the shapes of the weights in MLP((10, 5, 1))", shapes, [(1, 10), (10, 5), (5, 1)])
    expect("the result's shape for 7 rows", y.shape, (7, 1))


@pytest.mark.extra
def test_float32_stays_float32(dz):
    """One float64 weight or activation widens everything after it."""
    y = dz.models.MLP((3, 1))(np.ones((2, 1), np.float32))
    expect("the dtype of an MLP's result for float32", y.dtype, np.dtype(np.float32))


@pytest.mark.parametrize("options, right", [({}, -2), ({"activation": lambda x: x + 3}, -12)])
def test_the_activation_comes_only_between_layers(dz, options, right):
    """The default is the sigmoid. After the last layer it would confine the predictions."""
    model = dz.models.MLP((1, 1), **options)
    model.l0.W.data, model.l1.W.data = np.array([[1.0]]), np.array([[-4.0]])
    expect("-4 activation(0)", model(np.zeros((1, 1))), [[right]])


def test_every_parameter_gets_a_gradient(dz):
    """All the layers must be used by `forward`, and found by `params`."""
    model = dz.models.MLP([4, 3, 2])
    model(np.ones((5, 2))).backward()
    expect("parameters with a gradient", sum(p.grad is not None for p in model.params()), 6)
    model.cleargrads()
    expect("those left after cleargrads", sum(p.grad is not None for p in model.params()), 0)


@pytest.mark.snapshot_only
def test_an_mlp_needs_a_layer(dz):
    with pytest.raises(ValueError, match="fc_output_sizes"):
        dz.models.MLP(())
