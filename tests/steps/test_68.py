"""Add the parts of a transformer. They are composed of your functions, and need no `backward`."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

QUERIES, KEYS = np.log([[1.0], [2], [2]]), np.array([[1.0], [0], [-1]])


def normal(*shape, dtype=np.float64):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def V(dz, values):
    return dz.Variable(np.array(values, float))


part(
    "attention",
    """
    In `functions`, define `attention_weights(q, k, causal=False)`. The variables q and k are shaped
    (..., Tq, d) and (..., Tk, d), with any batch axes in front, and the result is (..., Tq, Tk):

    1. scores = q kᵀ / √d, where only the last two axes of k are transposed.
    2. If `causal`, add -inf to the score of query i on key j wherever j > i + Tk - Tq. So the
       queries are the *last* Tq of Tk positions, and each sees itself and those before it.
    3. Take the softmax along the last axis.

    Define `attention(q, k, v, causal=False)`: those weights @ v, for v shaped (..., Tk, dv).
    """,
    covers="functions/attending.py",
    where={"functions/attending.py": "Make the file, with both functions."},
    extra="""
    - The inputs may be arrays, and float32 stays float32.
    - No score, however large, gets through the mask.
    - If `causal`, Tq > Tk is a ValueError that mentions "keys".
    """,
    hint="Compare a row of the keys' positions with a column of the queries', both from `arange`.",
)


def test_attention_is_a_weighted_mean(dz):
    """The softmax runs over the keys, so that each query's weights add up to 1."""
    y = dz.functions.attention(V(dz, QUERIES[:2]), V(dz, KEYS), V(dz, [[10], [20], [30]]))
    expect("queries 0 and ln 2, keys 1, 0, -1, values 10, 20, 30", y, [[20], [110 / 7]])


def test_scores_are_divided_by_the_root_of_d(dz):
    """d is the length of one query."""
    weights = dz.functions.attention_weights(V(dz, [[1] * 4]), V(dz, [[1] * 4, [0] * 4]))
    wrong = {1 / (1 + np.exp(-4)): "Nothing was divided.", 1 / (1 + np.exp(-1)): "It divided by d."}
    given = "the weight of dot product 4 against 0, d = 4"
    expect(given, weights.data[0, 0], 0.880797, wrong=wrong)


def test_the_mask_comes_before_the_softmax(dz):
    """Later positions get a score of -inf. A position does see itself."""
    weights = dz.functions.attention_weights(V(dz, QUERIES), V(dz, KEYS), causal=True)
    right = [[1, 0, 0], [2 / 3, 1 / 3, 0], [4 / 7, 2 / 7, 1 / 7]]
    expect("causal weights of queries 0, ln 2, ln 2 on keys 1, 0, -1", weights, right)


def test_fewer_queries_are_the_last_positions(dz):
    """Line the mask up with the last key, not the first."""
    weights = dz.functions.attention_weights(V(dz, [[0], [0]]), V(dz, KEYS), causal=True)
    expect("two zero queries on three keys", weights, [[1 / 2, 1 / 2, 0], [1 / 3, 1 / 3, 1 / 3]])


def test_batch_axes_are_carried_along(dz):
    """Only the last two axes are matrices. `.T` reverses all the axes."""
    q, k, v = normal(2, 3, 4, 5), normal(2, 3, 6, 5), normal(2, 3, 6, 2)
    odds = np.exp(q @ k.mT / 5**0.5)
    y = dz.functions.attention(V(dz, q), V(dz, k), V(dz, v))
    expect("2 × 3 sets of 4 queries on 6 keys", y, odds / odds.sum(axis=-1, keepdims=True) @ v)


@pytest.mark.extra
def test_no_score_is_large_enough_to_beat_the_mask(dz):
    """Subtracting a large number is not enough: use -inf."""
    weights = dz.functions.attention_weights(np.ones((2, 1)), np.array([[0.0], [1e12]]), True)
    expect("causal weights on keys 0 and 1e12", weights, [[1, 0], [0, 1]])


@pytest.mark.extra
def test_causal_attention_needs_a_key_for_each_query(dz):
    """The first query would have nothing to look at, and its weights would be nan."""
    with pytest.raises(ValueError, match="keys"):
        dz.functions.attention_weights(QUERIES, KEYS[:2], causal=True)


@pytest.mark.extra
def test_attention_keeps_float32(dz):
    """A float64 mask, or a NumPy scalar such as np.sqrt(d), widens everything after it."""
    x = normal(3, 4, dtype=np.float32)
    expect("the dtype of attention", dz.functions.attention(x, x, x, True).dtype, x.dtype)


part(
    "sequences",
    """
    Let `functions.linear(x, W, b)`, and with it `layers.Linear`, take x shaped (batch, time, in),
    and give (batch, time, out), with the gradients of x @ W + b. A Linear without `in_size` takes
    it from the last axis. If you did step 43's extra, you may have all this already.
    """,
    covers="linear",
    where={
        "functions/linalg.py": "In `linear`, reshape such an x to (batch × time, in), and the "
        "result back."
    },
)


def test_linear_treats_each_position_as_a_row(dz):
    """W and b collect their gradients over both the batch and the time."""
    layer, x = dz.layers.Linear(5), V(dz, normal(2, 3, 4))
    y = layer(x)
    expect("the shape of W after an input shaped (2, 3, 4)", layer.W.shape, (4, 5))
    expect("the output", y, x.data @ layer.W.data + layer.b.data, atol=1e-5)
    y.backward()
    expect("W.grad", layer.W.grad, np.outer(x.data.sum(axis=(0, 1)), np.ones(5)), atol=1e-5)
    expect("b.grad", layer.b.grad, [6] * 5)


part(
    "heads",
    """
    Define `layers.CausalSelfAttention(size, heads)`. It holds two Linear layers with biases: `qkv`,
    with 3 × size outputs, and `out`, with `size`. For a variable x, and d = size / heads:

        x                                                   (batch, time, size)
        1. qkv(x), cut in three: q, k and v, in that order  (batch, time, size) each
        2. reshape each, so that a head has d neighbours    (batch, time, heads, d)
        3. transpose each                                   (batch, heads, time, d)
        4. causal `attention`                               (batch, heads, time, d)
        5. undo 3, and then 2                               (batch, time, size)
        6. out                                              (batch, time, size)

    The method `maps(x)` returns the weights that 4 uses, shaped (batch, heads, time, time).
    """,
    covers="layers/attention.py",
    where={"layers/attention.py": "Make the file, with `CausalSelfAttention`."},
    extra="""
    - x may be an array, and float32 stays float32.
    - When the layer is made, `heads` below 1, or that does not divide `size`, is a ValueError that
      mentions "heads".
    """,
    hint="Put 1 to 3 in a method of their own, for both `forward` and `maps` to call.",
)


def test_heads_attend_separately(dz):
    """Reshape to (batch, time, heads, d) and then transpose. A reshape alone mixes positions."""
    layer, x = dz.layers.CausalSelfAttention(6, 2), normal(2, 4, 6)
    y = layer(V(dz, x))  # a Linear may wait for its first input to make its weights
    q, k, v = np.split(x @ layer.qkv.W.data + layer.qkv.b.data, 3, axis=-1)
    heads = [slice(0, 3), slice(3, 6)]
    odds = np.stack([np.tril(np.exp(q[..., h] @ k[..., h].mT / 3**0.5)) for h in heads], axis=1)
    maps = odds / odds.sum(axis=-1, keepdims=True)
    expect("the maps of two heads", layer.maps(V(dz, x)), maps, atol=1e-5)
    joined = np.concatenate([maps[:, i] @ v[..., h] for i, h in enumerate(heads)], axis=-1)
    expect("the layer's output", y, joined @ layer.out.W.data + layer.out.b.data, atol=1e-5)


def test_no_gradient_reaches_the_future(dz):
    """A masked score has weight 0 and gradient 0, and the sequences of a batch never meet."""
    x = dz.Variable(normal(2, 4, 6))
    dz.layers.CausalSelfAttention(6, 3)(x)[0, 1].backward()
    expect("which inputs affect output [0, 1]", x.grad.data.any(axis=-1), [[1, 1, 0, 0], [0] * 4])


@pytest.mark.extra
def test_the_heads_keep_float32(dz):
    """Each function on the way must keep it."""
    x = normal(1, 3, 4, dtype=np.float32)
    expect("the dtype of the output", dz.layers.CausalSelfAttention(4, 2)(x).dtype, x.dtype)


@pytest.mark.extra
@pytest.mark.parametrize("heads", [0, 4])
def test_heads_must_divide_the_size(dz, heads):
    """Say so when the layer is made, not in some later reshape."""
    with pytest.raises(ValueError, match="heads"):
        dz.layers.CausalSelfAttention(6, heads)


part(
    "layer-norm",
    """
    - Define `functions.layer_norm(x, gamma, beta, eps=1e-5)`, for variables. With m and v the mean
      and the variance (dividing by n) along the last axis of x, it returns

          gamma (x - m) / √(v + eps) + beta

      The gradient flows through m and v too. x may have any number of axes.
    - Define `layers.LayerNorm(size, eps=1e-5)`, which calls it with two Parameters of its own, each
      `size` float32 numbers: `gamma`, which starts as ones, and `beta`, as zeros.
    """,
    covers="layer_norm LayerNorm",
    where={
        "functions/attending.py": "Add `layer_norm`.",
        "layers/normalization.py": "Add `LayerNorm`.",
    },
    extra="x may be an array, and float32 stays float32.",
)


def test_layer_norm_treats_each_vector_alone(dz):
    """The mean and the variance (over n, not n - 1) run along the last axis, not the batch."""
    x = V(dz, [[[1, 3], [300, 100]]])
    y = dz.functions.layer_norm(x, V(dz, [1, 2]), V(dz, [0, 5]))
    expect("(1, 3) and (300, 100), gamma [1, 2], beta [0, 5]", y, [[[-1, 7], [1, 3]]], atol=1e-4)


def test_eps_goes_under_the_root(dz):
    """Divide by √(variance + eps), so that a constant vector has a finite gradient too."""
    y = dz.layers.LayerNorm(2, eps=3.0)(V(dz, [1, 3]))
    expect("LayerNorm of (1, 3) with eps 3", y, [-0.5, 0.5])
    x = dz.Variable(np.array([7.0, 7]))
    dz.layers.LayerNorm(2, eps=0.25)(x)[0].backward()
    expect("x.grad of the first output at (7, 7), with eps 0.25", x.grad, [1, -1])


def test_layer_norm_learns_a_scale_and_a_shift(dz):
    """`gamma` and `beta` are parameters, shared by every position."""
    layer = dz.layers.LayerNorm(2)
    layer(V(dz, [[[1, 3], [0, 8], [5, 6]]])).backward()
    expect("the number of parameters", len(list(layer.params())), 2)
    expect("gamma.grad after three rising pairs", layer.gamma.grad, [-3, 3], atol=1e-3)
    expect("beta.grad", layer.beta.grad, [3, 3])


@pytest.mark.extra
def test_layer_norm_keeps_float32(dz):
    """Neither eps nor the parameters may widen it."""
    x = normal(3, 4, dtype=np.float32)
    expect("the dtype of LayerNorm", dz.layers.LayerNorm(4)(x).dtype, x.dtype)


@pytest.mark.snapshot_only
@pytest.mark.parametrize(("size", "length"), [(4, 1), (1, 4)])
def test_layer_norm_refuses_vectors_of_another_length(dz, size, length):
    """Broadcasting would hide the mistake."""
    with pytest.raises(ValueError, match=rf"\(2, {length}\)"):
        dz.layers.LayerNorm(size)(np.ones((2, length)))


part(
    "gelu",
    """
    Define `functions.gelu(x)`, for a variable: x (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2.
    """,
    covers="gelu",
    where={"functions/activations.py": "Add `gelu`."},
    extra="x may be an array, and float32 stays float32.",
)


def test_gelu_has_the_tanh_form(dz):
    """Published weights expect this approximation, constants and all."""
    x = dz.Variable(np.array([-50.0, -1, 0, 1, 50]))
    y = dz.functions.gelu(x)
    y.backward()
    expect("gelu of -50, -1, 0, 1, 50", y, [0, -0.158808, 0, 0.841192, 50], atol=1e-6)
    expect("its slopes", x.grad, [0, -0.082964, 0.5, 1.082964, 1], atol=1e-6)


@pytest.mark.extra
def test_gelu_keeps_float32(dz):
    """`math.sqrt` gives a Python number, and `np.sqrt` a float64."""
    x = normal(4, dtype=np.float32)
    expect("the dtype of gelu", dz.functions.gelu(x).dtype, x.dtype)
