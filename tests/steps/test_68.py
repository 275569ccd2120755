"""Add the parts of a transformer, composed of functions that you have already.

- `functions.layer_norm(x, gamma, beta, eps=1e-5)` standardises each vector along the last axis
  (the variance divides by n). `layers.LayerNorm(size, eps=1e-5)` owns `gamma` and `beta`.
- `functions.gelu(x)` is x (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2.
- `functions.attention_weights(q, k, causal=False)` is softmax(q kᵀ / √d) over the keys, for shapes
  (..., Tq, d) and (..., Tk, d). If causal, the queries are the last Tq of Tk positions and none
  sees a later one; Tq > Tk is then a ValueError. `attention(q, k, v, causal=False)` applies them.
- `layers.CausalSelfAttention(size, heads)` maps (batch, time, size) to the same shape. Its Linear
  `qkv` gives the query, key and value side by side; each is cut into `heads` runs of neighbouring
  numbers; and its Linear `out` mixes the joined results. `maps(x)` returns the weights, shaped
  (batch, heads, time, time). Heads that do not divide the size are a ValueError.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect

QUERIES, KEYS = np.log([[1.0], [2], [2]]), np.array([[1.0], [0], [-1]])


def normal(*shape, dtype=np.float64):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def test_layer_norm_treats_each_vector_alone(dz):
    """The mean and the variance (over n, not n - 1) run along the last axis, not the batch."""
    x = np.array([[[1.0, 3], [300, 100]]])
    y = dz.functions.layer_norm(x, np.array([1.0, 2]), np.array([0.0, 5]))
    expect("(1, 3) and (300, 100), gamma [1, 2], beta [0, 5]", y, [[[-1, 7], [1, 3]]], atol=1e-4)


def test_eps_goes_under_the_root(dz):
    """Divide by √(variance + eps), so that a constant vector has a finite gradient too."""
    y = dz.layers.LayerNorm(2, eps=3.0)(np.array([1.0, 3]))
    expect("LayerNorm of (1, 3) with eps 3", y, [-0.5, 0.5])
    x = dz.Variable(np.array([7.0, 7]))
    dz.layers.LayerNorm(2, eps=0.25)(x)[0].backward()
    expect("x.grad of the first output at (7, 7), with eps 0.25", x.grad, [1, -1])


def test_layer_norm_learns_a_scale_and_a_shift(dz):
    """`gamma` and `beta` are parameters, shared by every position."""
    layer = dz.layers.LayerNorm(2)
    layer(np.array([[[1.0, 3], [0, 8], [5, 6]]])).backward()
    expect("the number of parameters", len(list(layer.params())), 2)
    expect("gamma.grad after three rising pairs", layer.gamma.grad, [-3, 3], atol=1e-3)
    expect("beta.grad", layer.beta.grad, [3, 3])


@pytest.mark.snapshot_only
@pytest.mark.parametrize(("size", "length"), [(4, 1), (1, 4)])
def test_layer_norm_refuses_vectors_of_another_length(dz, size, length):
    """Broadcasting would hide the mistake."""
    with pytest.raises(ValueError, match=rf"\(2, {length}\)"):
        dz.layers.LayerNorm(size)(np.ones((2, length)))


def test_gelu_has_the_tanh_form(dz):
    """Published weights expect this approximation, constants and all."""
    x = dz.Variable(np.array([-50.0, -1, 0, 1, 50]))
    y = dz.functions.gelu(x)
    y.backward()
    expect("gelu of -50, -1, 0, 1, 50", y, [0, -0.158808, 0, 0.841192, 50], atol=1e-6)
    expect("its slopes", x.grad, [0, -0.082964, 0.5, 1.082964, 1], atol=1e-6)


def test_attention_is_a_weighted_mean(dz):
    """The softmax runs over the keys, so that each query's weights add up to 1."""
    y = dz.functions.attention(QUERIES[:2], KEYS, np.array([[10.0], [20], [30]]))
    expect("queries 0 and ln 2, keys 1, 0, -1, values 10, 20, 30", y, [[20], [110 / 7]])


def test_scores_are_divided_by_the_root_of_d(dz):
    """d is the length of one query."""
    weights = dz.functions.attention_weights(np.ones((1, 4)), np.array([[1.0] * 4, [0] * 4]))
    wrong = {1 / (1 + np.exp(-4)): "Nothing was divided.", 1 / (1 + np.exp(-1)): "It divided by d."}
    expect("the weight of dot product 4 against 0, d = 4", weights[0, 0], 0.880797, wrong=wrong)


def test_the_mask_comes_before_the_softmax(dz):
    """Later positions get a score of -inf. A position does see itself."""
    weights = dz.functions.attention_weights(QUERIES, KEYS, causal=True)
    right = [[1, 0, 0], [2 / 3, 1 / 3, 0], [4 / 7, 2 / 7, 1 / 7]]
    expect("causal weights of queries 0, ln 2, ln 2 on keys 1, 0, -1", weights, right)


def test_no_score_is_large_enough_to_beat_the_mask(dz):
    """Subtracting a large number is not enough: use -inf."""
    weights = dz.functions.attention_weights(np.ones((2, 1)), np.array([[0.0], [1e12]]), True)
    expect("causal weights on keys 0 and 1e12", weights, [[1, 0], [0, 1]])


def test_fewer_queries_are_the_last_positions(dz):
    """Line the mask up with the last key, not the first."""
    weights = dz.functions.attention_weights(np.zeros((2, 1)), KEYS, causal=True)
    expect("two zero queries on three keys", weights, [[1 / 2, 1 / 2, 0], [1 / 3, 1 / 3, 1 / 3]])
    with pytest.raises(ValueError, match="keys"):
        dz.functions.attention_weights(QUERIES, KEYS[:2], causal=True)


def test_heads_attend_separately(dz):
    """Reshape to (batch, time, heads, d) and then transpose. A reshape alone mixes positions."""
    layer, x = dz.layers.CausalSelfAttention(6, 2), normal(2, 4, 6)
    q, k, v = np.split(x @ layer.qkv.W.data + layer.qkv.b.data, 3, axis=-1)
    heads = [slice(0, 3), slice(3, 6)]
    odds = np.stack([np.tril(np.exp(q[..., h] @ k[..., h].mT / 3**0.5)) for h in heads], axis=1)
    maps = odds / odds.sum(axis=-1, keepdims=True)
    expect("the maps of two heads", layer.maps(x), maps)
    joined = np.concatenate([maps[:, i] @ v[..., h] for i, h in enumerate(heads)], axis=-1)
    expect("the layer's output", layer(x), joined @ layer.out.W.data + layer.out.b.data)


def test_no_gradient_reaches_the_future(dz):
    """A masked score has gradient 0. Multiplying by -inf, where you should add it, gives nan."""
    x = dz.Variable(normal(2, 4, 6))
    dz.layers.CausalSelfAttention(6, 3)(x)[0, 1].backward()
    expect("which inputs affect output [0, 1]", x.grad.data.any(axis=-1), [[1, 1, 0, 0], [0] * 4])


def test_float32_stays_float32(dz):
    """A float64 mask, or a NumPy scalar such as np.sqrt(d), would widen everything after it."""
    x = normal(1, 3, 4, dtype=np.float32)
    for f in (dz.functions.gelu, dz.layers.LayerNorm(4), dz.layers.CausalSelfAttention(4, 2)):
        name = getattr(f, "__name__", type(f).__name__)
        expect(f"the dtype of {name}", f(x).dtype, np.dtype(np.float32))


@pytest.mark.parametrize("heads", [0, 4])
def test_heads_must_divide_the_size(dz, heads):
    """Say so when the layer is made, not in some later reshape."""
    with pytest.raises(ValueError, match="heads"):
        dz.layers.CausalSelfAttention(6, heads)
