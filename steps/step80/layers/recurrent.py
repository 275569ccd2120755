"""Layers that read a sequence one step per call, and remember something in between."""

from .. import functions as F
from ..core import Array, Variable
from .base import Layer
from .dense import Linear
from .habits import check_one_step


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
        check_one_step("RNN", x)
        self.h = F.tanh(_mix(self.x2h, x, self.h2h, self.h))
        return self.h


def _mix(from_x: Linear, x: Variable | Array, from_h: Linear, h: Variable | None) -> Variable:
    """Add what the input says to what the state says. At the start there is no state."""
    return from_x(x) if h is None else from_x(x) + from_h(h)


class LSTM(Layer):
    """Keeps a cell `c` beside its state `h`. Gates choose what it forgets, takes and shows."""

    def __init__(self, hidden_size: int, in_size: int | None = None) -> None:
        self.x2f, self.x2i, self.x2o, self.x2u = (
            Linear(hidden_size, in_size=in_size) for _ in range(4)
        )
        self.h2f, self.h2i, self.h2o, self.h2u = (
            Linear(hidden_size, in_size=hidden_size, nobias=True) for _ in range(4)
        )
        self.reset_state()

    def reset_state(self) -> None:
        """Begin a new sequence."""
        self.h: Variable | None = None
        self.c: Variable | None = None

    def forward(self, x: Variable | Array) -> Variable:
        check_one_step("LSTM", x)
        forget = F.sigmoid(_mix(self.x2f, x, self.h2f, self.h))
        take = F.sigmoid(_mix(self.x2i, x, self.h2i, self.h))
        show = F.sigmoid(_mix(self.x2o, x, self.h2o, self.h))
        update = F.tanh(_mix(self.x2u, x, self.h2u, self.h))
        self.c = take * update if self.c is None else forget * self.c + take * update
        self.h = show * F.tanh(self.c)
        return self.h


class GRU(Layer):
    """A gated layer with one state and two gates. The formulas and the biases are PyTorch's."""

    def __init__(self, hidden_size: int, in_size: int | None = None) -> None:
        self.x2r, self.x2z, self.x2n = (Linear(hidden_size, in_size=in_size) for _ in range(3))
        self.h2r, self.h2z, self.h2n = (Linear(hidden_size, in_size=hidden_size) for _ in range(3))
        self.reset_state()

    def reset_state(self) -> None:
        """Begin a new sequence."""
        self.h: Variable | None = None

    def forward(self, x: Variable | Array) -> Variable:
        check_one_step("GRU", x)
        from_h = (self.h2r, self.h2z, self.h2n)  # of a state of zeros, each gives only its bias
        r, z, n = (layer.b if self.h is None else layer(self.h) for layer in from_h)
        recall = F.sigmoid(self.x2r(x) + r)
        stay = F.sigmoid(self.x2z(x) + z)
        new = F.tanh(self.x2n(x) + recall * n)
        self.h = (1 - stay) * new if self.h is None else (1 - stay) * new + stay * self.h
        return self.h
