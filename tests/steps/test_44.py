"""Let layers own their parameters. Export `Parameter`, `Layer` and `layers` from the package.

- `Parameter` is a subclass of `Variable`.
- Calling a `Layer` passes every argument to its `forward`. `params()` yields each Parameter among
  its attributes once, in the order of definition, looking inside layers, lists, tuples and dicts.
  `cleargrads()` clears their gradients.
- `layers.Linear(out_size, nobias=False, dtype=np.float32, in_size=None)` computes x @ W + b.
  `W` is (in, out), drawn as `np.random.randn(in, out) * sqrt(1 / in)`. `b` is zeros, or None.
  Without `in_size`, `W.data` is None until the first input supplies the size.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect


def parameter(dz, name):
    return dz.Parameter(np.ones(2), name)


def names(layer):
    return " ".join(param.name for param in layer.params())


def test_a_parameter_computes_like_a_variable(dz):
    """Parameter inherits everything. What is computed from one is an ordinary Variable."""
    p = parameter(dz, "p")
    y = p * 3
    y.backward()
    expect("p.grad for 3p", p.grad, [3, 3])
    expect("the type of 3p", type(y), dz.Variable)


def test_only_parameters_are_listed_and_in_order(dz):
    """Test for Parameter, not Variable, and keep the order: a set of names would shuffle it."""
    layer = dz.Layer()
    layer.data, layer.size = dz.Variable(np.ones(2), "data"), 3
    for name in "zebra":
        setattr(layer, name, parameter(dz, name))
    expect("the names of the parameters", names(layer), "z e b r a")


def test_nested_layers_and_collections_are_searched(dz):
    """The search must go into layers, lists, tuples and dicts, even those filled later."""
    inner, outer = dz.Layer(), dz.Layer()
    inner.a = parameter(dz, "a")
    outer.blocks = []
    outer.blocks.append((inner, parameter(dz, "b")))
    outer.heads = {"first": parameter(dz, "c")}
    expect("the names of the parameters", names(outer), "a b c")


def test_a_shared_parameter_is_listed_once(dz):
    """A parameter that is listed twice would be updated twice."""
    layer = dz.Layer()
    layer.first = layer.second = parameter(dz, "p")
    layer.inner = dz.Layer()
    layer.inner.third = layer.first
    expect("the names, for one parameter in three places", names(layer), "p")


def test_a_removed_parameter_is_gone(dz):
    """A list of names that is kept on assignment goes stale."""
    layer = dz.Layer()
    layer.a, layer.b, layer.c = (parameter(dz, name) for name in "abc")
    layer.a = None
    del layer.b
    expect("the names after `layer.a = None` and `del layer.b`", names(layer), "c")


def test_every_argument_reaches_forward(dz):
    """A layer is not a Function: it passes on plain values and keywords as they are."""

    class Repeat(dz.Layer):
        def forward(self, x, times, flag=False):
            return x * len(range(times)) if flag else x

    expect("layer(x, 2, flag=True) at 3", Repeat()(dz.Variable(np.array(3.0)), 2, flag=True), 6)


def test_cleargrads_reaches_inner_layers(dz):
    """`cleargrads` must clear all that `params` yields."""
    outer = dz.Layer()
    outer.inner = dz.layers.Linear(2)
    outer.inner(np.ones((3, 4))).backward()
    expect("b.grad for three rows", outer.inner.b.grad, [3, 3])
    outer.cleargrads()
    expect("W.grad after cleargrads", outer.inner.W.grad, None)
    expect("b.grad after cleargrads", outer.inner.b.grad, None)


@pytest.mark.parametrize("shape", [(5, 3), (3,), (4, 5, 3)])
def test_the_first_input_supplies_the_size(dz, shape):
    """Fill the same Parameter, once, from the input's last axis."""
    layer = dz.layers.Linear(2)
    W, x = layer.W, np.ones(shape, np.float32)
    expect("W.data before the first call", W.data, None)
    y = layer(x)
    expect(f"W's shape after an input of shape {shape}", np.shape(W.data), (3, 2))
    expect("the result", y, x @ W.data, atol=1e-6)
    expect("the result of a second call", layer(x), y)


def test_weights_are_scaled_by_the_fan_in(dz):
    """Weights are normal numbers from NumPy's global generator, times sqrt(1 / in_size)."""
    np.random.seed(0)
    right = np.random.randn(4, 3) / 2
    np.random.seed(0)
    layer = dz.layers.Linear(3, in_size=4)
    expect("W of Linear(3, in_size=4) after seed 0", layer.W, right)
    expect("b", layer.b, [0, 0, 0])


@pytest.mark.parametrize("options", [{}, {"dtype": np.float64}])
def test_the_dtype_of_the_parameters(dz, options):
    """Convert after scaling: multiplying by a NumPy float64 widens a float32 array."""
    for param in dz.layers.Linear(2, in_size=2, **options).params():
        expect("a parameter's dtype", param.dtype, np.dtype(options.get("dtype", np.float32)))


def test_a_layer_without_bias(dz):
    """With `nobias`, b is None, and is neither listed nor added."""
    layer = dz.layers.Linear(2, nobias=True)
    expect("the result for zeros", layer(np.zeros((1, 3))), [[0, 0]])
    expect("b", layer.b, None)
    expect("the number of parameters", len(list(layer.params())), 1)


@pytest.mark.snapshot_only
def test_paths_survive_a_layer_that_points_back(dz):
    outer = dz.Layer()
    outer.blocks = [dz.layers.Linear(2)]
    outer.blocks[0].holder = outer
    assert [path for path, _ in outer.named_params()] == ["blocks/0/W", "blocks/0/b"]


@pytest.mark.snapshot_only
def test_mistakes_are_named(dz):
    with pytest.raises(NotImplementedError, match="Layer does not define forward"):
        dz.Layer()(np.ones(1))
    with pytest.raises(ValueError, match="at least 1"):
        dz.layers.Linear(2, in_size=0)
