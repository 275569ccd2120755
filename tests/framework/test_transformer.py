"""The transformer: its parts against PyTorch, its cache against none, and real GPT-2 weights."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from dezero_steps import catalog
from tests.framework.harness import assert_close, on_steps, weights


def compare(dz, torch, ours, theirs, shapes):
    """Compare two functions in value, in gradient, and in the gradient of the gradient."""
    arrays = [3 * weights(shape, 7, i) for i, shape in enumerate(shapes)]
    xs, ts = [dz.Variable(a) for a in arrays], [torch.tensor(a, requires_grad=True) for a in arrays]
    y, right = ours(*xs), theirs(*ts)
    assert_close(y.data, right.detach())
    mix = weights(y.shape, 8)
    ours_total, their_total = (y * y * mix).sum(), (right * right * torch.tensor(mix)).sum()
    for _order in (1, 2):
        grads = dz.grad([ours_total], xs, create_graph=True)
        their_grads = torch.autograd.grad(their_total, ts, create_graph=True)
        for g, their_g in zip(grads, their_grads):
            assert_close(g.data, their_g.detach())
        ours_total, their_total = (sum((g * g).sum() for g in gs) for gs in (grads, their_grads))


@on_steps(68)
@pytest.mark.parametrize("shape", [(5,), (3, 1), (2, 3, 5)])
def test_layer_norm_equals_pytorchs(dz, torch, shape):
    def theirs(x, gamma, beta):
        return torch.nn.functional.layer_norm(x, shape[-1:], gamma, beta)

    compare(dz, torch, dz.functions.layer_norm, theirs, [shape, shape[-1:], shape[-1:]])


@on_steps(68)
def test_gelu_equals_pytorchs(dz, torch):
    compare(dz, torch, dz.functions.gelu, torch.nn.GELU("tanh"), [(4, 9)])


@on_steps(68)
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("batch", [(), (2, 3)])
@pytest.mark.parametrize(("queries", "keys"), [(1, 1), (5, 5), (2, 5)])
def test_attention_equals_pytorchs(dz, torch, causal, batch, queries, keys):
    # With fewer queries than keys, PyTorch's is_causal takes them to be the first positions.
    mask = torch.ones(queries, keys, dtype=bool).tril(keys - queries) if causal else None

    def theirs(q, k, v):
        with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):  # has 2nd order
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, mask)

    shapes = [(*batch, queries, 4), (*batch, keys, 4), (*batch, keys, 3)]
    compare(dz, torch, lambda *qkv: dz.functions.attention(*qkv, causal), theirs, shapes)


@on_steps(68)
@pytest.mark.parametrize("heads", [1, 2, 6])
def test_the_attention_layer_equals_pytorchs(dz, torch, heads):
    layer = dz.layers.CausalSelfAttention(6, heads)
    twin = torch.nn.MultiheadAttention(6, heads, batch_first=True, dtype=torch.float64)
    links = list(zip(layer.params(), twin.parameters(), strict=True))
    for i, (param, tensor) in enumerate(links):
        param.data = weights(param.shape, i)
        tensor.data = torch.tensor(param.data.T)

    x, mix = dz.Variable(weights((2, 5, 6), 7)), weights((2, 5, 6), 8)
    t, is_later = torch.tensor(x.data, requires_grad=True), torch.ones(5, 5, dtype=bool).triu(1)
    y, (right, maps) = layer(x), twin(t, t, t, attn_mask=is_later, average_attn_weights=False)
    assert_close(y.data, right.detach())
    assert_close(layer.maps(x).data, maps.detach())

    (y * mix).sum().backward()
    right.backward(torch.tensor(mix))
    assert_close(x.grad.data, t.grad)
    for param, tensor in links:
        assert_close(param.grad.data.T, tensor.grad)


def random_gpt(dz):
    model = dz.GPT(11, 8, 6, 2, 3)
    for i, param in enumerate(model.params()):
        param.data = weights(param.shape, i)
    return model, np.random.default_rng(0).integers(11, size=(3, 8))


@on_steps(69)
@pytest.mark.parametrize("cuts", [[], [5], [1, 2, 6], range(1, 8)], ids=str)
def test_the_cache_changes_neither_scores_nor_gradients(dz, cuts):
    model, ids = random_gpt(dz)
    cache, params = model.new_cache(), list(model.params())
    pieces = [model(piece, cache) for piece in np.split(ids, cuts, axis=1)]
    cached, plain = dz.functions.concat(pieces, axis=1), model(ids)
    assert_close(cached.data, plain.data)
    for g, right in zip(*(dz.grad([(y * y).sum()], params) for y in (cached, plain))):
        assert_close(g.data, right.data)


@on_steps(69)
@pytest.mark.parametrize("length", [1, 7, 8, 12])
def test_generate_equals_a_loop_without_a_cache(dz, length):
    model, ids = random_gpt(dz)
    prompt = ids.ravel()[:length].tolist()
    written, rng = list(prompt), np.random.default_rng(5)
    for _ in range(20):
        written.append(dz.utils.sample(model(np.array([written[-8:]])).data[0, -1], rng, 2.0, 6))
    assert model.generate(prompt, 20, 2.0, 6, seed=5) == written[length:]


def test_a_gpt_learns_and_writes_on_the_device(dz, cupy):
    model, ids = random_gpt(dz)

    def step(ids):
        model.cleargrads()
        dz.functions.softmax_cross_entropy(model(ids).reshape(-1, 11), ids.ravel()).backward()
        return dz.cuda.as_numpy(model.tokens.W.grad), model.generate([1, 2], 10, temperature=0)

    right_gradient, right_tokens = step(ids)
    model.to_gpu()
    gradient, tokens = step(cupy.asarray(ids))
    assert_close(gradient, right_gradient)
    assert tokens == right_tokens


def publish(folder, prefix="transformer.", **changes):
    """Write a tiny model in the files and under the names of GPT-2. Return its tensors."""
    shapes = {"wte.weight": (11, 4), "wpe.weight": (8, 4), "h.0.attn.bias": (1, 1, 8, 8)}
    layers = {"ln_f": (4,), "h.0.ln_1": (4,), "h.0.ln_2": (4,), "h.0.attn.c_attn": (4, 12)}
    layers |= {"h.0.attn.c_proj": (4, 4), "h.0.mlp.c_fc": (4, 16), "h.0.mlp.c_proj": (16, 4)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    tensors = {
        name: weights(shape, i).astype(np.float32) for i, (name, shape) in enumerate(shapes.items())
    }
    settings = {"model_type": "gpt2", "activation_function": "gelu_new", "vocab_size": 11}
    settings |= {"n_positions": 8, "n_embd": 4, "n_head": 2, "n_layer": 1}
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(settings | changes))
    save_file({prefix + name: x for name, x in tensors.items()}, folder / "model.safetensors")
    return tensors


@on_steps(69)
@pytest.mark.parametrize("prefix", ["transformer.", ""])
def test_a_model_loads_from_a_folder(dz, tmp_path, prefix):
    tensors = publish(tmp_path / "私の model", prefix)
    model = dz.models.load_gpt2(tmp_path / "私の model")
    (block,) = model.blocks
    assert (model.context, block.attention.heads) == (8, 2)
    assert_close(block.norm2.beta.data, tensors["h.0.ln_2.bias"])
    assert_close(block.attention.out.b.data, tensors["h.0.attn.c_proj.bias"])
    assert_close(block.down.b.data, tensors["h.0.mlp.c_proj.bias"])


@on_steps(69)
@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("tie_word_embeddings", False, "tie_word_embeddings"),
        ("scale_attn_weights", False, "scale_attn_weights"),
        ("scale_attn_by_inverse_layer_idx", True, "scale_attn_by_inverse_layer_idx"),
        ("layer_norm_epsilon", 0.01, "layer_norm_epsilon"),
        ("activation_function", "relu", "GPT-2 family"),
        ("n_layer", 2, "blocks/1/norm1/gamma is missing"),
    ],
)
def test_a_variant_that_we_would_compute_wrongly_is_refused(dz, tmp_path, key, value, words):
    publish(tmp_path, **{key: value})
    with pytest.raises(ValueError, match=words):
        dz.models.load_gpt2(tmp_path)


@pytest.fixture(scope="module")
def distilgpt2():
    models = catalog.steps()[-1].load().models
    try:
        return models.load_tokenizer(), models.load_gpt2()
    except OSError as error:
        pytest.skip(f"distilbert/distilgpt2 cannot be downloaded: {type(error).__name__}")


# What transformers 5.27.1 gave for distilbert/distilgpt2, in float32 on PyTorch 2.13.
TEXT = "A gradient tells each weight which way to move."
TOKENS = [32, 31312, 4952, 1123, 3463, 543, 835, 284, 1445, 13]
FAVOURITES = [383, 286, 514, 286, 286, 318, 284, 467, 13, 198]
LOGITS = {  # by position and token
    (0, 0): -31.14392,
    (0, 262): -28.86436,
    (3, 13): -50.06831,
    (5, 50256): -62.41466,
    (7, 1445): -65.74731,
    (9, 198): -66.63636,
    (9, 30000): -78.28363,
}
GREEDY = "A neural network is a network of neurons that are connected to the brain. The"


def test_distilgpt2_gives_the_logits_of_transformers(distilgpt2):
    tokenizer, model = distilgpt2
    assert tokenizer.encode(TEXT).ids == TOKENS
    logits = model(np.array([TOKENS])).data[0]
    assert logits.argmax(axis=1).tolist() == FAVOURITES
    assert {at: logits[at] for at in LOGITS} == pytest.approx(LOGITS, abs=1e-3)


def test_distilgpt2_writes_what_transformers_writes(distilgpt2):
    tokenizer, model = distilgpt2
    prompt = tokenizer.encode("A neural network is").ids
    assert tokenizer.decode(prompt + model.generate(prompt, 12, temperature=0)) == GREEDY


def test_the_tokenizer_keeps_any_text(distilgpt2):
    tokenizer, text = distilgpt2[0], "Café 日本語 🙂\r\n  two  spaces"
    assert tokenizer.decode(tokenizer.encode(text).ids) == text
