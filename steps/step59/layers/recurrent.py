"""Layers that read a sequence one step per call, and remember something in between."""

from .. import functions as F
from ..core import Array, Variable
from .base import Layer
from .dense import Linear


class RNN(Layer):
    """Mixes each input into its state: h = tanh(x2h(x) + h2h(h))."""

    def __init__(self, hidden_size: int, in_size: int | None = None) -> None:
        self.x2h = Linear(hidden_size, in_size=in_size)
        self.h2h = Linear(hidden_size, in_size=hidden_size, nobias=True)
        self.reset_state()

    def reset_state(self) -> None:
        """Begin a new sequence."""
        self.h: Variable | None = None

    def forward(self, x: Variable | Array) -> Variable:
        self.h = F.tanh(_mix(self.x2h, x, self.h2h, self.h))
        return self.h


def _mix(from_x: Linear, x: Variable | Array, from_h: Linear, h: Variable | None) -> Variable:
    """Add what the input says to what the state says. At the start there is no state."""
    return from_x(x) if h is None else from_x(x) + from_h(h)
