"""The parts of a transformer, composed of functions that we have already."""

import math

import numpy as np

from .. import cuda
from ..core import Operand, Variable, as_input
from .linalg import transpose_matrices
from .probabilities import softmax
from .reductions import mean


def layer_norm(x: Operand, gamma: Operand, beta: Operand, eps: float = 1e-5) -> Variable:
    """Standardise each vector along the last axis, then scale by gamma and shift by beta."""
    centred = x - mean(x, axis=-1, keepdims=True)
    variance = mean(centred * centred, axis=-1, keepdims=True)
    return centred * (variance + eps) ** -0.5 * gamma + beta


def attention_weights(q: Operand, k: Operand, causal: bool = False) -> Variable:
    """Say how much each query (..., Tq, d) attends to each key (..., Tk, d). Rows add up to 1.

    If `causal`, the queries are the last Tq of Tk positions, and none sees a later position.
    """
    q, k = as_input(q), as_input(k)
    scores = (q / math.sqrt(q.shape[-1])) @ transpose_matrices(k)
    if causal:
        Tq, Tk = scores.shape[-2:]
        if Tq > Tk:
            raise ValueError(f"causal attention has {Tq} queries, but only {Tk} keys")
        xp = cuda.get_array_module(scores)
        is_later = xp.arange(Tk) > xp.arange(Tk - Tq, Tk).reshape(-1, 1)
        scores = scores + xp.where(is_later, -np.inf, 0).astype(scores.dtype)
    return softmax(scores, axis=-1)


def attention(q: Operand, k: Operand, v: Operand, causal: bool = False) -> Variable:
    """Give each query an average of the values, weighted by how well their keys match it."""
    return attention_weights(q, k, causal) @ v
