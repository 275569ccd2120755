"""What stands in for an array that has not been computed."""

import math
from typing import Any, NoReturn

import numpy as np

from ..specs import Shape


class NotYetKnown(TypeError, AttributeError):
    """Something has asked for a value, or a batch size, before there is one."""


class UnknownArray:
    """The `data` of a lazy variable: a shape and a dtype, and no values."""

    def __init__(self, shape: Shape, dtype: np.dtype, on_gpu: bool) -> None:
        self.shape = shape
        self.ndim = len(shape)
        self.dtype = dtype
        self.on_gpu = on_gpu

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
