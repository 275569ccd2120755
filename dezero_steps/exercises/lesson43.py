"""Exercises of lesson 43."""

from typing import Any

import numpy as np

from dezero_steps.step43 import functions as F

from .registry import Wrong, exercise

_COLLAPSE = """
        def collapse(layers):
            W, b = layers[0]
            for next_W, next_b in layers[1:]:
                W, b = W @ next_W, b @ next_W + next_b
            return W, b
"""

_STAIRCASE = """
        import numpy as np

        def staircase(edges, levels):
            steepness = 200.0
            W1, b1 = np.full((1, len(edges)), steepness), -steepness * edges
            rises = levels[1:] - levels[:-1]
            return W1, b1, rises.reshape(-1, 1), levels[:1]
"""


@exercise(
    "43.collapse",
    hints=(
        "Keep one layer that stands for all those so far, and merge the next one into it.",
        "Start from the first pair. For each later one, the weights become `W @ next_W`, and the "
        "bias so far passes through `next_W` before `next_b` is added.",
    ),
    solution=_COLLAPSE,
    reason="However deep or wide the stack is, it computes nothing that one layer cannot.",
    mistakes={
        _COLLAPSE.replace("b @ next_W + next_b", "b + next_b"): "passes through",
        _COLLAPSE.replace("W @ next_W,", "next_W @ W,"): "order",
        _COLLAPSE.replace("W @ next_W,", "W * next_W,"): "element by element",
        _COLLAPSE.replace("layers[1:]", "layers[1:2]"): "Every layer",
    },
)
def collapse(answer: Any) -> None:
    W1, b1 = np.array([[1.0, 2], [3, 4]]), np.array([1.0, -1])
    W2, b2 = np.array([[0.0, 1], [2, 3]]), np.array([10.0, 20])
    result = answer([(W1.copy(), b1.copy()), (W2.copy(), b2.copy())])
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        raise Wrong(f"Return two arrays, `W, b`. Yours returned {type(result).__name__}.")
    W, b = map(np.asarray, result)
    given = f"W1 = {W1.tolist()}, W2 = {W2.tolist()}"
    if not np.array_equal(W, W1 @ W2):
        cause = ""
        if np.array_equal(W, W2 @ W1):
            cause = " The order matters: x meets W1 first."
        elif np.array_equal(W, W1 * W2):
            cause = " `*` multiplies element by element. The matrix product is `@`."
        raise Wrong(f"{given} gave W = {W.tolist()}, not {(W1 @ W2).tolist()}.{cause}")
    if not np.array_equal(b, [8, 18]):
        cause = " The first bias passes through W2 too." if np.array_equal(b, b1 + b2) else ""
        raise Wrong(
            f"{given}, b1 = [1, -1] and b2 = [10, 20] gave b = {b.tolist()}, not [8, 18].{cause}"
        )

    for widths, weight, bias in (((2, 3), 1, 1), ((2, 5, 4, 3), 20, 25)):
        ones = [(np.ones((n, m)), np.ones(m)) for n, m in zip(widths, widths[1:])]
        W, b = map(np.asarray, answer(ones))
        if not (np.array_equal(W, np.full((2, 3), weight)) and np.array_equal(b, [bias] * 3)):
            raise Wrong(
                f"Layers of ones with the widths {widths} gave W = {W.tolist()} and b = "
                f"{b.tolist()}, not a (2, 3) matrix of {weight}s and three {bias}s. "
                "Every layer in the list must be merged in, once."
            )


@exercise(
    "43.staircase",
    hints=(
        "Give each edge one hidden unit: a steep step with its middle there. Once a step has "
        "risen it stays up, so what must each one add?",
        "With a large weight w, the bias is `-w * edge`. `W2` holds the differences between "
        "neighbouring levels, and `b2` the first level.",
    ),
    solution=_STAIRCASE,
    reason="Narrow enough stairs follow any continuous curve, so one hidden layer can too.",
    mistakes={
        _STAIRCASE.replace("-steepness * edges", "-edges"): "-b / w",
        _STAIRCASE.replace("200.0", "4.0"): "too gentle",
        _STAIRCASE.replace(" - levels[:-1]", ""): "stays up",
        _STAIRCASE.replace("levels[:1]", "np.zeros(1)"): "`b2`",
    },
    harmless={
        "steepness = 200.0 -> steepness = 201.0": "any steep step will do",
    },
)
def staircase(answer: Any) -> None:
    for positions, heights in (([-1, 2], [1, 3, -2]), ([-3, 0.5, 1, 4], [-5, 5, 0, 0, 2.5])):
        edges, levels, n = np.array(positions, float), np.array(heights, float), len(positions)
        given = f"For edges {positions} and levels {heights}"
        result = answer(edges.copy(), levels.copy())
        shapes = [(1, n), (n,), (n, 1), (1,)]
        if not isinstance(result, (tuple, list)) or [np.shape(part) for part in result] != shapes:
            raise Wrong(f"{given}, the result must be four arrays with the shapes {shapes}.")
        W1, b1, W2, b2 = (np.asarray(part, float) for part in result)

        x = np.concatenate([[-10, 10], edges - 0.1, edges + 0.1])
        got = F.linear(F.sigmoid(F.linear(x.reshape(-1, 1), W1, b1)), W2, b2).data.ravel()
        right = levels[np.searchsorted(edges, x)]
        errors = np.abs(got - right)
        if np.all(errors <= 0.01):
            continue
        cause = ""
        if not W1.all() or not np.allclose(np.sort(-b1 / W1[0]), edges, atol=0.05):
            cause = "The steps are not at the edges: the middle of a step lies at -b / w."
        elif np.ptp(got - right) <= 0.02:
            cause = "The whole staircase is at the wrong height, which `b2` sets."
        elif np.all(errors[:2] <= 0.01) and np.abs(W1).min() < 70:
            cause = "The steps are too gentle to finish within 0.1 of an edge: make W1 larger."
        elif np.allclose(W2[:, 0], levels[1:]):
            cause = "A step that has risen stays up, so each must add only the change in level."
        worst = np.argmax(errors)
        raise Wrong(
            f"{given}, the network gives {got[worst]:.3f} at x = {x[worst]:g}, "
            f"not {right[worst]:g}. {cause}".strip()
        )
