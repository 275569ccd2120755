"""Exercises of lesson 68."""

from typing import Any

import numpy as np

from dezero_steps.step68 import Variable
from dezero_steps.step68 import functions as F

from .registry import Wrong, exercise

_PADDED = """
import numpy as np
from dezero_steps.step68 import functions as F

def padded_attention(q, k, v, lengths):
    scores = q @ k.transpose(0, 2, 1) / np.sqrt(q.shape[-1])
    is_real = np.arange(k.shape[1]) < lengths.reshape(-1, 1, 1)
    return F.softmax(scores + np.where(is_real, 0, -np.inf), axis=-1) @ v
"""
_MASKED = "F.softmax(scores + np.where(is_real, 0, -np.inf), axis=-1)"


@exercise(
    "68.padded_attention",
    hints=(
        "The scores have shape (batch, queries, keys). Which of those axes does the mask vary on?",
        "`np.arange(time) < lengths.reshape(-1, 1, 1)` marks the real keys. Add -inf to the other "
        "scores, take the softmax along the last axis, and multiply by `v`.",
    ),
    solution=_PADDED,
    reason="A score of -inf gets weight 0 and gradient 0, and the real keys share all the weight.",
    mistakes={
        _PADDED.replace(_MASKED, "F.softmax(scores * is_real, axis=-1)"): "score of 0",
        _PADDED.replace(_MASKED, "(F.softmax(scores, axis=-1) * is_real)"): "no longer add up",
        _PADDED.replace(" / np.sqrt(q.shape[-1])", ""): "√d",
        _PADDED.replace("scores = q @", "scores = q.data @"): "No gradient reached `q`",
    },
    harmless={
        "np.where(is_real, 0, -np.inf) -> np.where(is_real, 1, -np.inf)": (
            "softmax ignores a shift of every score"
        ),
    },
)
def padded_attention(answer: Any) -> None:
    q, k, v = map(Variable, np.random.default_rng(0).normal(size=(3, 3, 5, 4)))
    lengths = np.array([2, 5, 1])
    given = "Three sequences shaped (5, 4), with lengths 2, 5 and 1,"
    y = answer(q, k, v, lengths.copy())
    if not isinstance(y, Variable):
        raise Wrong(f"{given} gave {type(y).__name__}, not a variable.")
    if y.shape != v.shape:
        raise Wrong(f"{given} gave shape {y.shape}, not {v.shape}.")

    scores = q.data @ k.data.transpose(0, 2, 1) / 2
    is_real = np.arange(5) < lengths.reshape(-1, 1, 1)

    def mean_by(odds: np.ndarray) -> np.ndarray:
        return odds / odds.sum(axis=-1, keepdims=True) @ v.data

    right = mean_by(np.exp(scores) * is_real)
    if not np.allclose(y.data, right):
        slips = {
            "A score of 0 still gets weight, since exp(0) is 1.": mean_by(np.exp(scores * is_real)),
            "Masked after the softmax, the weights no longer add up to 1.": (
                F.softmax(scores, axis=-1).data * is_real @ v.data
            ),
            "The scores were not divided by √d.": mean_by(np.exp(2 * scores) * is_real),
            "The padding was attended to like any other key.": mean_by(np.exp(scores)),
        }
        cause = next((f" {why}" for why, slip in slips.items() if np.allclose(y.data, slip)), "")
        at = np.unravel_index(abs(y.data - right).argmax(), right.shape)
        raise Wrong(
            f"{given} gave {y.data[at]:.2f} at {tuple(map(int, at))}, not {right[at]:.2f}.{cause}"
        )
    y.backward()
    for name, variable in [("q", q), ("k", k), ("v", v)]:
        if variable.grad is None:
            raise Wrong(f"No gradient reached `{name}`: using `.data` cuts the graph.")


_LOOK_BACK = """
import numpy as np

def look_back(T):
    k = np.eye(T)
    q = 20 * np.sqrt(T) * np.roll(k, 1, axis=0)
    return q, k
"""


@exercise(
    "68.look_back",
    hints=(
        "Give each position a key that is at right angles to all the others. What should "
        "position t ask for, and how loudly?",
        "Let `k = np.eye(T)`. Row t of `q` is row t - 1 of `k`, times a number so large that it "
        "is still large after the division by √T.",
    ),
    solution=_LOOK_BACK,
    reason="A query's direction chooses the key, and its length says how firmly. Trained models "
    "often grow a head like this one.",
    mistakes={
        _LOOK_BACK.replace("20 * np.sqrt(T) * ", ""): "too softly",
        _LOOK_BACK.replace("np.roll(k, 1, axis=0)", "k"): "its own key",
        _LOOK_BACK.replace("k, 1,", "k, -1,"): "later position",
    },
    harmless={
        "20 * np.sqrt(T) -> 21 * np.sqrt(T)": "a longer query is only firmer",
        "np.sqrt(T) -> T": "a longer query is only firmer",
    },
)
def look_back(answer: Any) -> None:
    for T in (4, 100):
        pair = answer(T)
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise Wrong(f"look_back({T}) gave {type(pair).__name__}, not the pair (q, k).")
        q, k = (np.asarray(array, float) for array in pair)
        if q.ndim != 2 or q.shape != k.shape or len(q) != T:
            raise Wrong(f"look_back({T}) gave shapes {q.shape} and {k.shape}, not ({T}, d) twice.")
        weights = F.attention_weights(q, k, causal=True).data
        for t in range(1, T):
            if weights[t, t - 1] > 0.99:
                continue
            best = int((k @ q[t]).argmax())
            cause = f"Its query fits key {best} best."
            if best == t - 1:
                cause = "It asks for the right key, but too softly: make the queries longer."
            elif best == t:
                cause = "Its query fits its own key best."
            elif best > t:
                cause = "Its query asks for a later position, which the mask hides."
            raise Wrong(
                f"With T = {T}, position {t} gives weight {weights[t, t - 1]:.3f} "
                f"to position {t - 1}. {cause}"
            )
