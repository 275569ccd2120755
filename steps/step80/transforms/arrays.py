"""Transforms of arrays, and a way to chain any transforms."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..core import Array

Transform = Callable[[Any], Any]


def apply_to_batch(transform: Transform, samples: Any) -> Any:
    """Transform many samples: all at once if the transform's class has `on_batch`, else singly."""
    if "on_batch" in vars(type(transform)):  # not inherited, as a subclass may do something else
        return transform.on_batch(samples)  # type: ignore[attr-defined]
    return [transform(x) for x in samples]


class Compose:
    """Applies transforms in order. With none, it changes nothing."""

    def __init__(self, transforms: Sequence[Transform] = ()) -> None:
        self.transforms = transforms

    def __call__(self, x: Any) -> Any:
        for transform in self.transforms:
            x = transform(x)
        return x

    def on_batch(self, samples: Any) -> Any:
        for transform in self.transforms:
            samples = apply_to_batch(transform, samples)
        return samples


class Normalize:
    """Computes (x - mean) / std. Each is one number, or one for each channel (axis 0)."""

    def __init__(self, mean: ArrayLike = 0, std: ArrayLike = 1) -> None:
        if np.any(np.equal(std, 0)):
            raise ValueError(f"std must not be 0, but is {std!r}")
        self.mean = mean
        self.std = std

    def __call__(self, x: ArrayLike) -> Array:
        return self.on_batch([x])[0]

    def on_batch(self, samples: Any) -> Array:
        x = np.asarray(samples)
        dtype = np.result_type(x.dtype, np.float32)
        column = (-1, *[1] * (x.ndim - 2))  # lines up with the channels
        mean, std = (np.asarray(value, dtype).reshape(column) for value in (self.mean, self.std))
        y = (x - mean) / std
        if y.shape != x.shape:
            raise ValueError(f"{max(mean.size, std.size)} means or stds cannot serve 1 channel")
        return y


class Flatten:
    """Makes a vector of a sample."""

    def __call__(self, x: ArrayLike) -> Array:
        return np.ravel(x)

    def on_batch(self, samples: Any) -> Any:
        if isinstance(samples, np.ndarray):
            return samples.reshape(len(samples), -1)
        return [self(x) for x in samples]


class AsType:
    """Converts a sample to a dtype."""

    def __init__(self, dtype: DTypeLike = np.float32) -> None:
        self.dtype = dtype

    def __call__(self, x: ArrayLike) -> Array:
        return np.asarray(x).astype(self.dtype)

    def on_batch(self, samples: Any) -> Any:
        return self(samples) if isinstance(samples, np.ndarray) else [self(x) for x in samples]


ToFloat = AsType  # whose default is float32


class ToInt(AsType):
    """Converts a sample to whole numbers."""

    def __init__(self, dtype: DTypeLike = int) -> None:
        super().__init__(dtype)

    on_batch = AsType.on_batch
