"""What we know of an array that has not been computed: its shape and its dtype."""

import math
from typing import Any, NoReturn

import numpy as np

from .. import cuda
from ..core import Variable

Shape = tuple[int, ...]
TRIAL_BATCHES = (6, 12)  # we follow two batch sizes through a graph, to see which sizes change


class NotYetKnown(TypeError, AttributeError):
    """Something has asked for a value, or a batch size, before there is one."""


class Unknown:
    """Stands in for the `data` of a lazy variable. In its shape, None is a size left open."""

    def __init__(self, trial_shapes: tuple[Shape, ...], dtype: np.dtype, on_gpu: bool) -> None:
        self.trial_shapes = trial_shapes
        self.shape = tuple(a if a == b else None for a, b in zip(*trial_shapes))
        self.ndim = len(self.shape)
        self.dtype = dtype
        self.will_be_on_gpu = on_gpu

    @property
    def size(self) -> int:
        return self.refuse() if None in self.shape else math.prod(self.shape)

    def __len__(self) -> int:
        return self.refuse() if self.shape[0] is None else self.shape[0]

    def __repr__(self) -> str:
        return f"unknown {self.dtype} of shape {self.shape}"

    def refuse(self, *args: Any, **options: Any) -> NoReturn:
        """Answer any request for a value."""
        raise NotYetKnown(
            "this needs a value (or an open batch size), but the graph is only being built. "
            "Python cannot branch on it or pass it to NumPy: use functions such as `where`"
        )

    __getattr__ = __getitem__ = __array__ = __bool__ = __float__ = __int__ = refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = refuse


def describe(x: Variable) -> Unknown:
    """Return what can be said of any variable, lazy or not, without looking at its values."""
    if isinstance(x.data, Unknown):
        return x.data
    return Unknown((x.shape, x.shape), x.dtype, cuda.is_on_gpu(x))
