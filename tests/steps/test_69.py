"""Stack the transformer's parts into a GPT, and let it write.

- `GPT(vocab_size, context, size, heads, depth, dropout=0.0)`, at the top level and in `models`,
  maps tokens (batch, time) to scores (batch, time, vocab_size). It adds the EmbedID tables `tokens`
  and `positions`, runs the list `blocks`, applies the LayerNorm `norm`, and multiplies by the
  transpose of `tokens.W`. More tokens than `context` are a ValueError that names it.
- A block adds `attention(norm1(x))` to x, and then `down(gelu(up(norm2(x))))`, where `up` is a
  Linear to 4 × size. Dropout acts on each addition.
- After `cache = model.new_cache()`, `model(ids, cache)` takes only tokens that it has not seen.
- `utils.sample(scores, rng, temperature=1.0, top_k=None)` draws an index from
  softmax(scores / temperature), among the `top_k` best. A temperature of 0 takes the best. A
  negative one, or a `top_k` below 1, is a ValueError that names the argument.
- `model.generate(prompt, count, temperature=1.0, top_k=None, seed=None)` returns a list of `count`
  new tokens. It runs in test mode, and looks at the last `context` tokens.

`models.load_gpt2` and `load_tokenizer` read published files, and are not checked here.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect

IDS = np.array([[3, 1, 4, 1], [0, 6, 2, 2]])


def small(dz, depth=1, dropout=0.0):
    np.random.seed(0)
    return dz.GPT(7, 4, 8, 2, depth, dropout)


def shares(dz, scores, **options):
    rng = np.random.default_rng(0)
    draws = [dz.utils.sample(np.array(scores), rng, **options) for _ in range(200)]
    return np.bincount(draws, minlength=len(scores)) / 200


def test_the_layout_is_that_of_gpt2(dz):
    """Normalise on the way into each half of a block, and add its result to the untouched x."""
    model = small(dz, depth=2)
    x = model.tokens.W.data[IDS] + model.positions.W.data
    for block in model.blocks:
        x = x + block.attention(block.norm1(x))
        x = x + block.down(dz.functions.gelu(block.up(block.norm2(x))))
    scores = model(IDS)
    expect("the scores", scores, model.norm(x).data @ model.tokens.W.data.T, atol=1e-4)
    expect("their dtype", scores.dtype, np.dtype(np.float32))
    expect("the number of weights", sum(param.size for param in model.params()), 1848)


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


def test_the_cache_changes_no_score(dz):
    """Each block needs a cache of its own, and new tokens carry on the numbering of positions."""
    model = small(dz, depth=2)
    cache = model.new_cache()
    pieces = [model(piece, cache).data for piece in np.split(IDS, [1, 3], axis=1)]
    expect("tokens fed 1, 2 and 1 at a time", np.hstack(pieces), model(IDS).data, atol=1e-4)


def test_the_context_is_a_limit(dz):
    """The tokens in the cache count towards it too."""
    model = small(dz)
    with pytest.raises(ValueError, match="context"):
        model(np.zeros((1, 5), int))
    cache = model.new_cache()
    model(IDS, cache)
    with pytest.raises(ValueError, match="context"):
        model(IDS[:, :1], cache)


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


@pytest.mark.parametrize(("name", "value"), [("temperature", -1), ("top_k", 0)])
def test_an_impossible_option_is_named(dz, name, value):
    """A negative temperature would quietly favour the worst token."""
    with pytest.raises(ValueError, match=name):
        dz.utils.sample(np.zeros(2), np.random.default_rng(0), **{name: value})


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
    expect("dropout acts in training", np.allclose(plain(IDS).data, dropping(IDS).data), False)
    expect("tokens for seed 1", dropping.generate([3], 4, seed=1), plain.generate([3], 4, seed=1))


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


@pytest.mark.snapshot_only
@pytest.mark.parametrize("temperature", [0, 1])
def test_scores_of_nan_are_refused(dz, temperature):
    with pytest.raises(ValueError, match="(?i)nan"):
        dz.utils.sample(np.array([np.nan, 1]), np.random.default_rng(0), temperature)
