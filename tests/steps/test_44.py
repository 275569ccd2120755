"""Let layers own their parameters. Export `Parameter`, `Layer` and `layers` from the package."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def parameter(dz, name):
    return dz.Parameter(np.ones(2), name)


def names(layer):
    return " ".join(param.name for param in layer.params())


def sized_by(dz, shape):
    layer = dz.layers.Linear(2)
    W, x = layer.W, np.ones(shape, np.float32)
    expect("W.data before the first call", W.data, None)
    y = layer(x)
    expect(f"W's shape after an input of shape {shape}", np.shape(W.data), (3, 2))
    expect("the result", y, x @ W.data, atol=1e-6)
    expect("the result of a second call", layer(x), y)


part(
    "layer",
    """
    - Define `Parameter`, a subclass of `Variable` with nothing new.
    - Define `Layer`. Calling a layer calls its `forward`, which a subclass defines.
    - `named_params()` yields a pair (path, parameter) for each Parameter among the layer's
      attributes, and inside the layers among them, at any depth. A path is the attributes' names,
      joined by slashes: "W", or "hidden/W". Step 53 saves weights under these paths.
    - `params()` yields the parameters alone, and `cleargrads()` clears the gradient of each.
    """,
    covers="Parameter layers/base.py",
    where={
        "core.py": "Add `Parameter`.",
        "layers/base.py": "Make the file, with `Layer`.",
    },
    extra="""
    - The paths are checked as an extra here, but you will need them in step 53.
    - The search also goes into lists, tuples and dicts, whose index or key joins the path:
      "blocks/0/W". It finds what is there at that moment, in the order of definition.
    - A parameter with several paths comes once from `params`, and once a path from `named_params`.
    - Plain values and keyword arguments reach `forward` as they are.
    - `_params`, which the book's programs read, holds the names of the layer's own attributes that
      are parameters or layers.
    """,
    hint="`vars(layer)` is a dict of the layer's attributes.",
)


def test_a_parameter_computes_like_a_variable(dz):
    """Parameter inherits everything. What is computed from one is an ordinary Variable."""
    p = parameter(dz, "p")
    y = p * 3
    y.backward()
    expect("p.grad for 3p", p.grad, [3, 3])
    expect("the type of 3p", type(y), dz.Variable)


def test_parameters_are_found_at_any_depth(dz):
    """Test for Parameter, not Variable, and search each attribute that is a layer in turn."""
    outer, middle, inner = dz.Layer(), dz.Layer(), dz.Layer()
    outer.data, outer.size = dz.Variable(np.ones(2), "data"), 3
    outer.a, middle.b, inner.c = (parameter(dz, name) for name in "abc")
    outer.middle, middle.inner = middle, inner
    found = " ".join(sorted(names(outer).split()))
    expect("the sorted names of the parameters of three nested layers", found, "a b c")


def test_calling_a_layer_runs_forward(dz):
    """`__call__` hands on its inputs, and returns the result."""

    class Product(dz.Layer):
        def forward(self, x0, x1):
            return x0 * x1

    x0, x1 = dz.Variable(np.array(3.0)), dz.Variable(np.array(4.0))
    expect("a layer that multiplies, on 3 and 4", Product()(x0, x1), 12)


@pytest.mark.extra
def test_each_parameter_comes_with_its_path(dz):
    """A path is made of the attributes that lead to the parameter, and not of its own name."""
    outer = dz.Layer()
    outer.hidden, outer.scale = dz.Layer(), parameter(dz, "p")
    outer.hidden.W = parameter(dz, "q")
    found = " ".join(sorted(f"{path}={param.name}" for path, param in outer.named_params()))
    expect("each path and its parameter's name", found, "hidden/W=q scale=p")


@pytest.mark.extra
def test_indices_and_keys_join_the_path(dz):
    """One parameter may have several paths, and `named_params` gives them all."""
    layer, p = dz.Layer(), parameter(dz, "p")
    layer.blocks, layer.heads = [None, p], {"first": p}
    paths = " ".join(path for path, _ in layer.named_params())
    expect("the paths into a list and a dict", paths, "blocks/1 heads/first")


@pytest.mark.extra
def test_only_parameters_are_listed_and_in_order(dz):
    """Test for Parameter, not Variable, and keep the order: a set of names would shuffle it."""
    layer = dz.Layer()
    layer.data, layer.size = dz.Variable(np.ones(2), "data"), 3
    for name in "zebra":
        setattr(layer, name, parameter(dz, name))
    expect("the names of the parameters", names(layer), "z e b r a")


@pytest.mark.extra
def test_nested_layers_and_collections_are_searched(dz):
    """The search must go into layers, lists, tuples and dicts, even those filled later."""
    inner, outer = dz.Layer(), dz.Layer()
    inner.a = parameter(dz, "a")
    outer.blocks = []
    outer.blocks.append((inner, parameter(dz, "b")))
    outer.heads = {"first": parameter(dz, "c")}
    expect("the names of the parameters", names(outer), "a b c")


@pytest.mark.extra
def test_a_shared_parameter_is_listed_once(dz):
    """A parameter that is listed twice would be updated twice."""
    layer = dz.Layer()
    layer.first = layer.second = parameter(dz, "p")
    layer.inner = dz.Layer()
    layer.inner.third = layer.first
    expect("the names, for one parameter in three places", names(layer), "p")


@pytest.mark.extra
def test_a_removed_parameter_is_gone(dz):
    """A list of names that is kept on assignment goes stale."""
    layer = dz.Layer()
    layer.a, layer.b, layer.c = (parameter(dz, name) for name in "abc")
    layer.a = None
    del layer.b
    expect("the names after `layer.a = None` and `del layer.b`", names(layer), "c")


@pytest.mark.extra
def test_every_argument_reaches_forward(dz):
    """A layer is not a Function: it passes on plain values and keywords as they are."""

    class Repeat(dz.Layer):
        def forward(self, x, times, flag=False):
            return x * len(range(times)) if flag else x

    expect("layer(x, 2, flag=True) at 3", Repeat()(dz.Variable(np.array(3.0)), 2, flag=True), 6)


@pytest.mark.extra
def test_the_names_that_the_books_programs_read(dz):
    """`_params` holds names, and goes no deeper than the layer itself."""
    layer = dz.Layer()
    layer.W, layer.inner, layer.size = parameter(dz, "p"), dz.Layer(), 3
    layer.inner.b = parameter(dz, "q")
    expect("the sorted names in `_params`", " ".join(sorted(layer._params)), "W inner")


def test_cleargrads_reaches_inner_layers(dz):
    """`cleargrads` must clear all that `params` yields."""
    outer = dz.Layer()
    outer.inner = dz.Layer()
    outer.p, outer.inner.q = parameter(dz, "p"), parameter(dz, "q")
    (outer.p * outer.inner.q).backward()
    outer.cleargrads()
    expect("the layer's own gradient after cleargrads", outer.p.grad, None)
    expect("the inner layer's gradient after cleargrads", outer.inner.q.grad, None)


part(
    "linear-layer",
    """
    Define `layers.Linear(out_size, nobias=False, dtype=np.float32, in_size=None)`, a Layer that
    computes x @ W + b for x of shape (rows, in).

    - The Parameter `W` is (in, out), drawn as `np.random.randn(in, out) * sqrt(1 / in)`.
    - The Parameter `b` is zeros of shape (out,). With `nobias`, it is None.
    - Without `in_size`, `W.data` is None until the first input supplies the size.
    """,
    covers="layers/dense.py random_weights",
    where={
        "layers/dense.py": "Make the file, with `Linear`.",
        "layers/base.py": "The course keeps a helper here that draws the weights.",
    },
    extra="""
    - x may also be a vector of shape (in,), or have more than two axes. Its last axis is the size.
    - `W` and `b` have exactly the given dtype.
    """,
)


def test_the_first_input_supplies_the_size(dz):
    """Fill the same Parameter, once, from the number of the input's columns."""
    sized_by(dz, (5, 3))


@pytest.mark.extra
@pytest.mark.parametrize("shape", [(3,), (4, 5, 3)])
def test_the_size_is_that_of_the_last_axis(dz, shape):
    """A vector has no axis 1, and in a batch of matrices that axis counts the rows."""
    sized_by(dz, shape)


def test_both_parameters_get_a_gradient(dz):
    """`forward` must compute with the Parameters themselves, and not with their arrays."""
    layer = dz.layers.Linear(2)
    layer(np.ones((3, 4))).backward()
    expect("W.grad for three rows of ones", layer.W.grad, np.full((4, 2), 3))
    expect("b.grad", layer.b.grad, [3, 3])
    expect("the number of parameters", len(list(layer.params())), 2)


def test_weights_are_scaled_by_the_fan_in(dz):
    """Weights are normal numbers from NumPy's global generator, times sqrt(1 / in_size)."""
    np.random.seed(0)
    right = np.random.randn(4, 3) / 2
    np.random.seed(0)
    layer = dz.layers.Linear(3, in_size=4)
    expect("W of Linear(3, in_size=4) after seed 0", layer.W, right)
    expect("b", layer.b, [0, 0, 0])


@pytest.mark.parametrize("options", [{}, {"dtype": np.float64}])
@pytest.mark.extra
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
def test_a_subclass_may_have_its_own_use_for_params(dz):
    layer = dz.Layer()
    layer._params = [parameter(dz, "p")]
    assert layer._params == list(layer.params())


@pytest.mark.snapshot_only
def test_mistakes_are_named(dz):
    with pytest.raises(NotImplementedError, match="Layer does not define forward"):
        dz.Layer()(np.ones(1))
    with pytest.raises(ValueError, match="at least 1"):
        dz.layers.Linear(2, in_size=0)
