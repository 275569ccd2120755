"""Transforms of arrays, and a way to chain any transforms."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..core import Array

Transform = Callable[[Any], Any]


class Compose:
    """Applies transforms in order. With none, it changes nothing."""

    def __init__(self, transforms: Sequence[Transform] = ()) -> None:
        self.transforms = transforms

    def __call__(self, x: Any) -> Any:
        for transform in self.transforms:
            x = transform(x)
        return x


class Normalize:
    """Computes (x - mean) / std. Each is one number, or one for each channel (axis 0)."""

    def __init__(self, mean: ArrayLike = 0, std: ArrayLike = 1) -> None:
        if np.any(np.equal(std, 0)):
            raise ValueError(f"std must not be 0, but is {std!r}")
        self.mean = mean
        self.std = std

    def __call__(self, x: ArrayLike) -> Array:
        x = np.asarray(x)
        dtype = np.result_type(x.dtype, np.float32)
        column = (-1, *[1] * (x.ndim - 1)) if x.ndim else ()  # lines up with the channels
        mean, std = (np.asarray(value, dtype).reshape(column) for value in (self.mean, self.std))
        y = (x - mean) / std
        if y.shape != x.shape:
            raise ValueError(f"{max(mean.size, std.size)} means or stds cannot serve 1 channel")
        return y


class Flatten:
    """Makes a vector of a sample."""

    def __call__(self, x: ArrayLike) -> Array:
        return np.ravel(x)


class AsType:
    """Converts a sample to a dtype."""

    def __init__(self, dtype: DTypeLike = np.float32) -> None:
        self.dtype = dtype

    def __call__(self, x: ArrayLike) -> Array:
        return np.asarray(x).astype(self.dtype)


ToFloat = AsType  # whose default is float32


class ToInt(AsType):
    """Converts a sample to whole numbers."""

    def __init__(self, dtype: DTypeLike = int) -> None:
        super().__init__(dtype)
