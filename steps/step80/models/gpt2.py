"""Loading the published weights of GPT-2 and its relatives into our `GPT`."""

from typing import Any

from .. import weights
from ..utils.files import FilePath
from ..utils.hub import hub_file, read_settings, read_tensors
from .gpt import GPT

DISTILGPT2 = "distilbert/distilgpt2"
OUR_NAMES = {
    "wte": "tokens", "wpe": "positions", "h": "blocks", "ln_f": "norm",
    "ln_1": "norm1", "attn": "attention", "c_attn": "qkv", "ln_2": "norm2", "c_fc": "up",
}  # fmt: skip
ASSUMED = {  # settings that most files leave out, and the only values that our GPT can follow
    "layer_norm_epsilon": 1e-5,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


def _our_name(name: str) -> str:
    """Turn "transformer.h.0.ln_1.weight" into "blocks/0/norm1/gamma"."""
    name = name.removeprefix("transformer.").replace("mlp.c_proj", "down").replace("mlp.", "")
    *path, kind = [OUR_NAMES.get(part, part) for part in name.replace("c_proj", "out").split(".")]
    kinds = {"weight": "gamma", "bias": "beta"} if "ln_" in name else {"weight": "W", "bias": "b"}
    return "/".join([*path, kinds.get(kind, kind)])


def load_gpt2(source: FilePath = DISTILGPT2) -> GPT:
    """Build a `GPT` from a model of the GPT-2 family: a name on the Hub, or a folder."""
    if read_settings(source, "model_type", "activation_function") != ["gpt2", "gelu_new"]:
        raise ValueError(f"{source} is not a model of the GPT-2 family")
    for (key, ours), theirs in zip(ASSUMED.items(), read_settings(source, **ASSUMED)):
        if theirs != ours:
            raise ValueError(f"{source} has {key} = {theirs}, but our GPT needs {ours}")
    model = GPT(*read_settings(source, "vocab_size", "n_positions", "n_embd", "n_head", "n_layer"))
    # Some files also hold the causal masks, and a second copy of the token table.
    extras = (".attn.bias", ".attn.masked_bias", "lm_head.weight")
    tensors = read_tensors(source)
    arrays = {_our_name(name): tensors[name] for name in tensors if not name.endswith(extras)}
    weights.assign(dict(model.named_params()), arrays, str(source))
    return model


def load_tokenizer(source: FilePath = DISTILGPT2) -> Any:
    """Return the model's tokenizer: `encode(text).ids` gives tokens, and `decode(ids)` text."""
    from tokenizers import Tokenizer

    return Tokenizer.from_file(hub_file(source, "tokenizer.json")).compile()
