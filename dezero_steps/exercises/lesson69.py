"""Exercises of lesson 69."""

from typing import Any

import numpy as np

from dezero_steps.step69 import GPT
from dezero_steps.step69 import functions as F

from .registry import Wrong, exercise

_LOG_PROBABILITY = """
import numpy as np
from dezero_steps.step69 import functions as F

def log_probability(model, ids):
    scores = model(np.array([ids[:-1]]))[0]
    log_p = F.log_softmax(scores, axis=-1).data
    return float(log_p[np.arange(len(ids) - 1), ids[1:]].sum())
"""


@exercise(
    "69.log_probability",
    hints=(
        "One call of the model is enough. Which position's scores are about `ids[1]`?",
        "Feed `ids[:-1]` as a batch of one. Take `F.log_softmax` along the last axis, pick "
        "column `ids[t + 1]` from each row t, and add them up.",
    ),
    solution=_LOG_PROBABILITY,
    reason="A text's probability is the product of each token's, given those before it. Its log "
    "is minus the training loss, times the number of predictions.",
    mistakes={
        _LOG_PROBABILITY.replace("ids[1:]]", "ids[:-1]]"): "already seen",
        _LOG_PROBABILITY.replace("F.log_softmax(scores, axis=-1)", "scores"): "raw scores",
        _LOG_PROBABILITY.replace(".sum()", ".mean()"): "the mean",
    },
    harmless={
        "F.log_softmax(scores, axis=-1) -> F.log_softmax(scores)": (
            "the default is the last axis of a matrix"
        ),
        "-1 -> 1 (2)": "the last axis of a matrix is axis 1",
    },
)
def log_probability(answer: Any) -> None:
    state = np.random.get_state()  # checking must not disturb the learner's own random numbers
    np.random.seed(0)
    model = GPT(7, context=6, size=8, heads=2, depth=1)
    np.random.set_state(state)

    for ids in ([3, 1, 4, 1, 5, 6], [2, 0]):
        got = answer(model, list(ids))
        if not isinstance(got, (float, np.floating)):
            raise Wrong(f"The tokens {ids} gave {type(got).__name__}, not a float.")
        scores = model(np.array([ids])).data[0]
        log_p, rows = F.log_softmax(scores).data, np.arange(len(ids) - 1)
        right = log_p[rows, ids[1:]].sum()
        if np.isclose(got, right, atol=1e-3):
            continue
        own = np.diag(log_p[:, ids])
        unshifted = "That scores tokens which were already seen: position t predicts token t + 1."
        slips = [
            *((total, unshifted) for total in (own.sum(), own[1:].sum(), own[:-1].sum())),
            (scores[rows, ids[1:]].sum(), "That adds up raw scores, not log probabilities."),
            (right / len(rows), "That is the mean, not the sum."),
            (-right, "That is a loss. The log of a probability is negative."),
        ]
        cause = next((f" {why}" for slip, why in slips if np.isclose(got, slip, atol=1e-3)), "")
        raise Wrong(f"The tokens {ids} gave {got:.3f}, not {right:.3f}.{cause}")


_NUCLEUS = """
import numpy as np

def nucleus(probabilities, p):
    order = np.argsort(-probabilities)
    totals = np.cumsum(probabilities[order])
    kept = order[: np.sum(totals < p) + 1]
    result = np.zeros_like(probabilities)
    result[kept] = probabilities[kept]
    return result / result.sum()
"""


@exercise(
    "69.nucleus",
    hints=(
        "Sort from likeliest to least likely, and look at the running total, `np.cumsum`.",
        "With `order = np.argsort(-probabilities)`, keep each token whose running total is below "
        "p, and one more. Copy those into an array of zeros, and divide by its sum.",
    ),
    solution=_NUCLEUS,
    reason="The token that reaches p is kept too, so even a tiny p leaves the favourite.",
    mistakes={
        _NUCLEUS.replace(" + 1]", "]"): "one token short",
        _NUCLEUS.replace(" / result.sum()", ""): "add up to 1",
        _NUCLEUS.replace("totals < p", "totals <= p"): "more than are needed",
        _NUCLEUS.replace("result[kept] =", "result[: len(kept)] ="): "original order",
    },
    guard_inputs=False,
)
def nucleus(answer: Any) -> None:
    shares = [0.1875, 0.5, 0.0625, 0.25]  # these add up without rounding
    for p, kept in [(0.6, [1, 3]), (0.75, [1, 3]), (0.9, [0, 1, 3]), (0.1, [1])]:
        probabilities, right = np.array(shares), np.zeros(4)
        right[kept] = probabilities[kept] / probabilities[kept].sum()
        got = np.asarray(answer(probabilities, p))
        given = f"The probabilities {shares} with p = {p}"
        if got.shape != right.shape:
            raise Wrong(f"{given} gave shape {got.shape}, not one number for each token.")
        if probabilities.tolist() != shares:
            raise Wrong(f"{given} were changed in place. Return a new array.")
        if np.allclose(got, right):
            continue
        count, cause = np.count_nonzero(np.nan_to_num(got)), ""
        if count < len(kept):
            cause = " That stops at least one token short of p."
        elif count > len(kept):
            cause = " That keeps more than are needed to reach p."
        elif not np.isclose(got.sum(), 1):
            cause = " What is left must add up to 1."
        elif np.allclose(np.sort(got), np.sort(right)):
            cause = " Put the numbers back in the original order."
        raise Wrong(f"{given} gave {got.round(2).tolist()}, not {right.round(2).tolist()}.{cause}")
