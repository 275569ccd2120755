"""Data sets made of arrays that you have, or of part of another data set."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..transforms.arrays import Transform
from .base import Dataset


class ArrayDataset(Dataset):
    """Sample i is row i of each array. With one array, the label is None."""

    def __init__(
        self,
        *arrays: ArrayLike,
        transform: Transform | None = None,
        target_transform: Transform | None = None,
    ) -> None:
        super().__init__(True, transform, target_transform)
        self.arrays = [np.asarray(array) for array in arrays]
        shapes = [array.shape for array in self.arrays]
        if len({shape[:1] for shape in shapes}) != 1 or () in shapes:
            raise ValueError(
                f"the arrays must have one row for each sample, but have shapes {shapes}"
            )
        self.data, self.label = [*self.arrays, None][:2]

    def __getitem__(self, index: int) -> tuple:
        return *super().__getitem__(index), *(array[index] for array in self.arrays[2:])


class Subset(Dataset):
    """Some samples of a data set. Its own transforms come after those of the whole."""

    def __init__(
        self, dataset: Any, indices: ArrayLike, transform: Transform | None = None
    ) -> None:
        super().__init__(True, transform)
        self.dataset, self.indices = dataset, np.asarray(indices)

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, index: int) -> Any:
        sample = self.dataset[int(self.indices[index])]
        if isinstance(sample, dict):
            return sample
        x, *others = sample
        if others and others[0] is not None:
            others[0] = self.target_transform(others[0])
        return self.transform(x), *others


def split(dataset: Any, shares: float | Sequence[float] = 0.8, seed: int = 0) -> list[Subset]:
    """Deal the samples at random into parts: two for 0.8, or three for (0.8, 0.1, 0.1).

    Whole numbers are counts. The same `seed` deals alike, so a resumed run keeps its test set.
    """
    parts, size = np.atleast_1d(shares), len(dataset)
    whole = size if parts.dtype.kind in "iu" else 1
    if np.ndim(shares) == 0:
        parts = np.append(parts, whole - parts)
    if not (parts > 0).all() or abs(parts.sum() - whole) > 1e-6:
        raise ValueError(f"shares must be above 0 and add up to {whole}, but are {shares!r}")
    cuts = np.round(np.cumsum(parts) * (size / whole)).astype(int)
    groups = np.split(np.random.default_rng(seed).permutation(size), cuts[:-1])
    if min(map(len, groups)) == 0:
        raise ValueError(f"{size} samples are too few for shares of {shares!r}: a part is empty")
    return [Subset(dataset, indices) for indices in groups]
