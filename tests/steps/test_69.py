"""Stack the transformer's parts into a GPT, and let it write."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from dezero_steps.testing import expect, part, supply

IDS = np.array([[3, 1, 4, 1], [0, 6, 2, 2]])


def small(dz, depth=1, dropout=0.0):
    """A GPT whose weights depend on its depth alone, even if some wait for the first call."""
    np.random.seed(0)
    model = dz.GPT(7, 4, 8, 2, depth, dropout)
    with dz.test_mode():
        model(IDS)
    return model


def shares(dz, scores, **options):
    rng = np.random.default_rng(0)
    draws = [dz.utils.sample(np.array(scores), rng, **options) for _ in range(200)]
    return np.bincount(draws, minlength=len(scores)) / 200


def publish(folder, **settings):
    """Write a GPT-2 of one block, and return its arrays."""
    shapes = {"wte.weight": (7, 8), "wpe.weight": (4, 8)}
    for name in ("h.0.ln_1", "h.0.ln_2", "ln_f"):
        shapes |= {f"{name}.weight": (8,), f"{name}.bias": (8,)}
    linears = {
        "attn.c_attn": (8, 24),
        "attn.c_proj": (8, 8),
        "mlp.c_fc": (8, 32),
        "mlp.c_proj": (32, 8),
    }
    for name, shape in linears.items():
        shapes |= {f"h.0.{name}.weight": shape, f"h.0.{name}.bias": shape[1:]}
    shapes["h.0.attn.bias"] = (1, 1, 4, 4)
    rng = np.random.default_rng(0)
    arrays = {name: rng.random(shape, np.float32) for name, shape in shapes.items()}
    save_file(
        {f"transformer.{name}": a for name, a in arrays.items()}, folder / "model.safetensors"
    )
    usual = {"model_type": "gpt2", "activation_function": "gelu_new", "vocab_size": 7}
    usual |= {"n_positions": 4, "n_embd": 8, "n_head": 2, "n_layer": 1}
    (folder / "config.json").write_text(json.dumps(usual | settings))
    return arrays


def by_hand(dz, model, positions):
    """The scores of IDS, from the model's own layers, with the tokens at these positions."""
    x = dz.Variable(model.tokens.W.data[IDS] + model.positions.W.data[positions])
    for block in model.blocks:
        x = x + block.attention(block.norm1(x))
        x = x + block.down(dz.functions.gelu(block.up(block.norm2(x))))
    return model.norm(x).data @ model.tokens.W.data.T


part(
    "model",
    """
    Define the Model `GPT(vocab_size, context, size, heads, depth, dropout=0.0)` in `models`, and
    export it from the package. It takes an array of tokens (batch, time), with time ≤ `context`:

    1. x = the rows of `tokens`, an EmbedID(vocab_size, size), plus rows 0 to time - 1 of
       `positions`, an EmbedID(context, size). Scale both tables by 1 / √size when you make them.
    2. x goes through each layer of `blocks`, a list of `depth` blocks.
    3. Return the scores `norm(x) @ tokens.W.T`, shaped (batch, time, vocab_size). `norm` is a
       LayerNorm, and the gradient reaches `tokens.W` from here too.

    A block holds the LayerNorms `norm1` and `norm2`, the CausalSelfAttention `attention`, and the
    Linears `up`, with 4 × size outputs, and `down`, with `size`. With drop(y) for
    `functions.dropout(y, dropout)`, it computes

        x = x + drop(attention(norm1(x)))
        x = x + drop(down(gelu(up(norm2(x)))))

    `params()` must find the blocks' parameters. If yours does not search lists (an extra of step
    44), add that now, or also give each block an attribute of its own with `setattr`.
    """,
    covers="models/gpt.py CausalSelfAttention.forward",
    where={"models/gpt.py": "Make the file, with a class for the block, and `GPT`."},
    extra="""
    - The scores are float32.
    - More tokens than `context` are a ValueError that mentions "context".
    """,
    hint="The course's answer already passes a cache around. Yours can wait for the part `cache`.",
)


def test_the_layout_is_that_of_gpt2(dz):
    """Normalise on the way into each half of a block, and add its result to the untouched x."""
    model = small(dz, depth=2)
    expect("the scores", model(IDS), by_hand(dz, model, [0, 1, 2, 3]), atol=1e-4)


def test_both_tables_start_small(dz):
    """Divide both by √size. Otherwise the first scores are large, and training starts badly."""
    np.random.seed(0)
    model, plain = dz.GPT(100, 100, 16, 2, 1), dz.layers.EmbedID(100, 16)
    for name in ("tokens", "positions"):
        ratio = getattr(model, name).W.data.std() / plain.W.data.std()
        expect(f"the spread of {name}.W over an EmbedID's, for size 16", ratio, 0.25, atol=0.04)


def test_params_finds_every_weight(dz):
    """The two tables hold 88 numbers, each block 872, and the last norm 16."""
    count = sum(param.size for param in small(dz, depth=2).params())
    wrong = {104: "`params` found nothing in the list `blocks`."}
    expect("the number of weights in GPT(7, 4, 8, 2, 2)", count, 1848, wrong=wrong)


def test_every_parameter_learns(dz):
    """Using `.data` of a table cuts the graph. Token 5 is not read here, but it is scored."""
    model = small(dz)
    dz.functions.softmax_cross_entropy(
        model(IDS[:, :3]).reshape(6, 7), IDS[:, 1:].ravel()
    ).backward()
    expect("parameters with no gradient", sum(p.grad is None for p in model.params()), 0)
    expect("tokens with a gradient", model.tokens.W.grad.data.any(axis=1), [True] * 7)
    expect("positions with a gradient", model.positions.W.grad.data.any(axis=1), [1, 1, 1, 0])


def test_a_prediction_ignores_what_follows(dz):
    """A position that can see the next token will learn to copy it."""
    model = small(dz)
    expect("scores of two tokens alone", model(IDS[:, :2]), model(IDS).data[:, :2], atol=1e-4)


def test_dropout_acts_in_training_only(dz):
    """The blocks get their ratio from the model."""
    model = small(dz, dropout=0.5)
    expect("whether two calls agree", np.allclose(model(IDS).data, model(IDS).data), False)
    with dz.test_mode():
        expect("a second call in test mode", model(IDS), model(IDS).data)


@pytest.mark.extra
def test_the_scores_are_float32(dz):
    """One float64 on the way doubles the memory of all that follows."""
    expect("the dtype of the scores", small(dz)(IDS).dtype, np.dtype(np.float32))


@pytest.mark.extra
def test_too_many_tokens_are_refused(dz):
    """The table of positions has no row for them."""
    with pytest.raises(ValueError, match="context"):
        small(dz)(np.zeros((1, 5), int))


part(
    "sample",
    """
    Define `utils.sample(scores, rng, temperature=1.0, top_k=None)`. `scores` is an array with one
    number for each token, and `rng` comes from `np.random.default_rng`. It returns an index:

    1. If `temperature` is 0, that of the best score.
    2. Otherwise keep the `top_k` best scores, or all if that is None.
    3. Draw one of those with `rng`, with the probabilities softmax(scores / temperature). Subtract
       the largest score first, as in step 47.
    """,
    covers="utils/sampling.py",
    where={"utils/sampling.py": "Make the file, with `sample`."},
    extra="A negative `temperature`, or a `top_k` below 1, is a ValueError that names it.",
    hint="`rng.choice(indices, p=probabilities)` draws one of the indices.",
)


def test_temperature_divides_the_scores(dz):
    """A low temperature favours the best. Subtract the largest score first, or exp overflows."""
    got = shares(dz, [1000, 1000 + np.log(2)], temperature=0.25)
    expect("shares for odds 1 : 2 at temperature 0.25", got, [1 / 17, 16 / 17], atol=0.07)


def test_top_k_keeps_the_best(dz):
    """Return the token's own index, not its place among the best."""
    got = shares(dz, [0.9, 1.0, 0.8, 1.0], top_k=2)
    expect("which of 0.9, 1, 0.8, 1 are drawn with top_k 2", got > 0, [0, 1, 0, 1])


def test_temperature_zero_takes_the_best(dz):
    """It needs its own case, since we cannot divide by 0."""
    got = dz.utils.sample(np.array([1.0, 1.01, -5]), np.random.default_rng(0), temperature=0)
    expect("the draw from 1, 1.01, -5", got, 1)


@pytest.mark.extra
@pytest.mark.parametrize(("name", "value"), [("temperature", -1), ("top_k", 0)])
def test_an_impossible_option_is_named(dz, name, value):
    """A negative temperature would quietly favour the worst token."""
    with pytest.raises(ValueError, match=name):
        dz.utils.sample(np.zeros(2), np.random.default_rng(0), **{name: value})


@pytest.mark.snapshot_only
@pytest.mark.parametrize("temperature", [0, 1])
def test_scores_of_nan_are_refused(dz, temperature):
    with pytest.raises(ValueError, match="(?i)nan"):
        dz.utils.sample(np.array([np.nan, 1]), np.random.default_rng(0), temperature)


part(
    "cache",
    """
    After `cache = model.new_cache()`, each `model(ids, cache)` takes only the tokens that follow
    those of earlier calls, one or several. It returns their scores, which are the same as if the
    whole text had gone through at once. Without a cache, the model works as before.

    - The cache has an entry for each block, at first empty. The block's attention joins its new
      keys and values to those of the entry, along time (`concat`), stores them, and attends to all.
    - The positions of the new tokens start at the number of tokens in the cache.
    """,
    covers="GPT.new_cache",
    takes={"CausalSelfAttention.forward": 5, "Cache": 1, "GPT.forward": 2},
    where={
        "layers/attention.py": "Give `forward` an optional argument for its entry.",
        "models/gpt.py": "Add `new_cache`, and hand each block its own entry.",
    },
    extra='The ValueError that mentions "context" counts the tokens in the cache too.',
    hint="An entry can be a list, changed in place: `cache[:] = k, v`. `[[]] * n` is one list.",
)


def test_new_tokens_carry_on_from_the_cache(dz):
    """A new token attends to the stored keys and values too, and its position follows theirs."""
    model = small(dz)
    cache = model.new_cache()
    model(IDS[:, :3], cache)
    got = model(IDS[:, 3:], cache).data[0, -1]
    right, restarted = (by_hand(dz, model, [0, 1, 2, last])[0, -1] for last in (3, 0))
    wrong = {tuple(restarted): "The new token was given position 0."}
    expect("the scores after [3, 1, 4] and then [1]", got, right, atol=1e-4, wrong=wrong)


def test_the_cache_changes_no_score(dz):
    """Each block needs an entry of its own, which grows with every call."""
    model = small(dz, depth=2)
    cache = model.new_cache()
    pieces = [model(piece, cache).data for piece in np.split(IDS, [1, 3], axis=1)]
    expect("tokens fed 1, 2 and 1 at a time", np.hstack(pieces), model(IDS).data, atol=1e-4)


@pytest.mark.extra
def test_the_context_is_a_limit(dz):
    """The tokens in the cache count towards it too."""
    model = small(dz)
    with pytest.raises(ValueError, match="context"):
        model(np.zeros((1, 5), int))
    cache = model.new_cache()
    model(IDS, cache)
    with pytest.raises(ValueError, match="context"):
        model(IDS[:, :1], cache)


part(
    "generate",
    """
    Define `GPT.generate(prompt, count, temperature=1.0, top_k=None, seed=None)`. `prompt` is a list
    of one or more tokens, perhaps more than `context`. In `test_mode` and `no_grad`, with one
    `rng` from `np.random.default_rng(seed)`, do this `count` times:

    1. Get the scores after the last `context` tokens of the text so far.
    2. `sample` a token from them, and add it to the text.

    Return a list of the new tokens only. While the text fits the context, a cache spares work.
    """,
    covers="GPT.generate",
    where={"models/gpt.py": "Add `generate`."},
)


@pytest.mark.parametrize("prompt", [[3, 1, 4], [3, 1, 4, 1, 5, 2]])
def test_generate_slides_past_the_context(dz, prompt):
    """When the window moves, every position changes, and the old cache is wrong."""
    model, ids = small(dz), list(prompt)
    for block in model.blocks:
        block.attention.out.W.data *= 10  # so that earlier tokens decide the next one
    for _ in range(4):
        ids.append(int(model(np.array([ids[-4:]])).data[0, -1].argmax()))
    expect(f"4 tokens after {prompt}", model.generate(prompt, 4, temperature=0), ids[-4:])


def test_generate_repeats_for_a_seed_and_drops_nothing(dz):
    """Dropout is for training only, and the draws come from `seed`."""
    plain, dropping = small(dz), small(dz, dropout=0.9)
    expect("tokens for seed 1", dropping.generate([3], 4, seed=1), plain.generate([3], 4, seed=1))


def test_generate_hands_on_top_k(dz):
    """With `top_k` 1 only the favourite is left, at any temperature."""
    model = small(dz)
    got = model.generate([3], 6, temperature=100, top_k=1, seed=0)
    expect("6 tokens with top_k 1", got, np.array(model.generate([3], 6, temperature=0)))


def test_one_generator_serves_all_the_draws(dz):
    """A generator that is made afresh for each token draws the same number every time."""
    tokens = small(dz).generate([3], 20, temperature=1e6, seed=0)
    expect("whether 20 draws at temperature 1e6 vary", len(set(map(int, tokens))) > 2, True)


@pytest.mark.snapshot_only
@pytest.mark.parametrize("prompt", [[], [7], [-1]])
def test_a_prompt_must_hold_known_tokens(dz, prompt):
    with pytest.raises(ValueError, match="prompt"):
        small(dz).generate(prompt, 1)


@pytest.mark.snapshot_only
@pytest.mark.parametrize(
    ("prompt", "count", "name"), [("12", 1, "prompt"), ([1.7], 1, "prompt"), ([1], -1, "count")]
)
def test_generate_refuses_what_it_would_misread(dz, prompt, count, name):
    with pytest.raises(ValueError, match=name):
        small(dz).generate(prompt, count)


part(
    "gpt2",
    """
    Define `models.load_gpt2(source="distilbert/distilgpt2")`, which returns a GPT with published
    weights. It reads them with step 58's supplied `read_settings` and `read_tensors`.

    1. The settings "vocab_size", "n_positions", "n_embd", "n_head" and "n_layer" are GPT's first
       five arguments.
    2. Copy each array into its parameter, with no transpose. A name may begin "transformer.", and
       ends in ".weight" (for `W` or `gamma`) or ".bias" (for `b` or `beta`). The rest is:

           wte   tokens       h.N.ln_1         norm1 of block N    h.N.ln_2        norm2
           wpe   positions    h.N.attn.c_attn  attention.qkv       h.N.mlp.c_fc    up
           ln_f  norm         h.N.attn.c_proj  attention.out       h.N.mlp.c_proj  down

    3. Pass over names that end in ".attn.bias", ".attn.masked_bias" or "lm_head.weight".
    """,
    covers="models/gpt2.py",
    where={"models/gpt2.py": "Make the file, with `load_gpt2`."},
    optional=True,
)


def test_published_arrays_reach_their_parameters(dz, tmp_path):
    """Two layers of a block are called c_proj, and ".attn.bias" is a mask, not a weight."""
    arrays = publish(tmp_path)
    model = dz.models.load_gpt2(tmp_path)
    (block,) = model.blocks
    for name, param in {
        "wte.weight": model.tokens.W,
        "wpe.weight": model.positions.W,
        "h.0.ln_1.weight": block.norm1.gamma,
        "h.0.attn.c_attn.bias": block.attention.qkv.b,
        "h.0.attn.c_proj.weight": block.attention.out.W,
        "h.0.ln_2.bias": block.norm2.beta,
        "h.0.mlp.c_fc.weight": block.up.W,
        "h.0.mlp.c_proj.weight": block.down.W,
        "ln_f.weight": model.norm.gamma,
    }.items():
        expect(f"the parameter for {name}", param, arrays[name])


supply(
    "load_tokenizer DISTILGPT2",
    """
    `models.load_tokenizer(source)` returns a published model's tokenizer, by default DistilGPT2's.
    Its `encode(text).ids` gives tokens, and `decode(ids)` gives text.
    """,
)
