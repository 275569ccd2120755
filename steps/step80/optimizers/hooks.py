"""Hooks: adjustments to the gradients, made just before an update."""

import numpy as np

from ..core import Parameter, as_array, as_result
from ..layers import Layer


class WeightDecay:
    """Pulls every parameter toward 0, as adding rate / 2 times its square to the loss would."""

    def __init__(self, rate: float) -> None:
        self.rate = rate

    def __call__(self, params: list[Parameter]) -> None:
        for param in params:
            param.grad.data += self.rate * param.data


class ClipGrad:
    """Shortens the gradient, seen as one long vector, to a length of at most `max_norm`."""

    def __init__(self, max_norm: float) -> None:
        if not max_norm > 0:
            raise ValueError(f"max_norm must be above 0, but is {max_norm}")
        self.max_norm = max_norm

    def __call__(self, params: list[Parameter]) -> None:
        # In float64, because gradients that need clipping may overflow float32 when squared.
        squares = sum(np.square(param.grad.data, dtype=np.float64).sum() for param in params)
        scale = self.max_norm / np.maximum(np.sqrt(squares), self.max_norm)
        for param in params:
            g = param.grad.data
            param.grad = as_result(as_array((g * scale).astype(g.dtype)))


class FreezeParam:
    """Holds these layers or parameters still, by dropping their gradients."""

    def __init__(self, *layers: Layer | Parameter) -> None:
        self.frozen = layers

    def __call__(self, params: list[Parameter]) -> None:
        for item in self.frozen:
            for param in item.params() if isinstance(item, Layer) else [item]:
                param.cleargrad()
