"""Serving a data set in mini-batches."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from . import cuda
from .core import Array
from .datasets import Dataset
from .transforms.arrays import apply_to_batch

Batch = Any  # a tuple such as (samples, labels), or a dict, with each field stacked along axis 0


def fetch(dataset: Any, indices: Array) -> Batch:
    """Stack each field of the samples at these indices. A field that is None stays None."""
    is_plain = type(dataset).__getitem__ is Dataset.__getitem__
    if is_plain and isinstance(dataset.data, np.ndarray) and isinstance(dataset.label, np.ndarray):
        # One index operation picks the whole batch, with no loop in Python.
        xs = apply_to_batch(dataset.transform, dataset.data[indices])
        ts = apply_to_batch(dataset.target_transform, dataset.label[indices])
        return _stacked(xs), _stacked(ts)
    samples = [dataset[i] for i in indices.tolist()]
    if isinstance(samples[0], dict):
        if any(sample.keys() != samples[0].keys() for sample in samples):
            raise ValueError(f"every sample must have the same keys, such as {list(samples[0])}")
        return {name: _stacked([sample[name] for sample in samples]) for name in samples[0]}
    if not isinstance(samples[0], (tuple, list)) and np.shape(samples[0])[:1] != (2,):
        raise TypeError("a sample must be a tuple of fields, such as (x, t) or (x,), or a dict")
    if len(counts := {len(sample) for sample in samples}) > 1:
        raise ValueError(f"every sample must have as many fields, but they have {sorted(counts)}")
    return tuple(_stacked(field) for field in zip(*samples))


def _stacked(field: Any) -> Array | None:
    return None if field[0] is None else np.asarray(field)


def _uploaded(field: Array | None) -> Array | None:
    """Put a field on the GPU, unless it is one that a GPU cannot hold, such as file names."""
    return cuda.as_cupy(field) if field is not None and field.dtype.kind in "biuf" else field


class Epoch:
    """One pass over a loader. Unlike a generator, it can be copied or pickled halfway."""

    has_ended = False

    def __init__(self, loader: "DataLoader") -> None:
        self.loader = loader
        self.rest: Iterable[Array] | None = None  # the batches to come, once we have begun

    def __iter__(self) -> Iterator[Batch]:
        return self

    def __next__(self) -> Batch:
        return self.loader.load(self.next_indices())

    def next_indices(self) -> Array:
        """Move on by one batch, and let the loader know where it has got to."""
        self.rest = iter(self.loader.begin_epoch() if self.rest is None else self.rest)
        indices = next(self.rest, None)
        self.loader.current = None if indices is None else self
        if indices is None:
            self.loader.epochs_done += not self.has_ended
            self.has_ended = True
            raise StopIteration
        return indices

    def remaining(self) -> list[Array] | None:
        """List the indices of the batches to come, if we have begun."""
        self.rest = None if self.rest is None else list(self.rest)
        return self.rest

    def __getstate__(self) -> dict[str, Any]:
        self.remaining()
        return vars(self)


class DataLoader:
    """Each loop over it is one epoch: every sample once, in batches. The last may be smaller."""

    epochs_done = 0  # how many passes have run to their end
    current: Epoch | None = None  # the pass that served the last batch, unless it has ended
    resumed: list[Array] | None = None  # what is left of a pass that `load_state` has brought back

    def __init__(
        self, dataset: Any, batch_size: int, shuffle: bool = True, gpu: bool = False
    ) -> None:
        if not isinstance(batch_size, (int, np.integer)) or batch_size < 1:
            raise ValueError(f"batch_size must be a whole number above 0, but is {batch_size!r}")
        self.dataset = dataset
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.gpu = gpu
        self.reset()

    def __len__(self) -> int:
        return math.ceil(len(self.dataset) / self.batch_size)

    @cached_property
    def data_size(self) -> int:
        """The number of samples."""
        return len(self.dataset)

    @cached_property
    def max_iter(self) -> int:
        """The number of batches in an epoch."""
        return len(self)

    def plan_epoch(self) -> Iterator[Array]:
        """Yield the indices of each batch."""
        size = len(self.dataset)
        order = np.random.permutation(size) if self.shuffle else np.arange(size)
        for start in range(0, size, self.batch_size):
            yield order[start : start + self.batch_size]

    def begin_epoch(self) -> Iterable[Array]:
        """Return the indices of each batch of the next pass, which may finish an earlier one."""
        resumed, self.resumed = self.resumed, None
        return self.plan_epoch() if resumed is None else resumed

    def __iter__(self) -> Iterator[Batch]:
        return Epoch(self)

    def load(self, indices: Array) -> Batch:
        """Fetch one batch, and put it on the right device."""
        batch = fetch(self.dataset, indices)
        if self.gpu and isinstance(batch, dict):
            return {name: _uploaded(field) for name, field in batch.items()}
        return tuple(map(_uploaded, batch)) if self.gpu else batch

    def __next__(self) -> Batch:
        """Take one batch without a loop. After the last, stop once, and then begin again."""
        try:
            return next(self.epoch)
        except StopIteration:
            self.reset()
            raise

    next = __next__

    def reset(self) -> None:
        """Make `next` begin a new epoch."""
        self.epoch = iter(self)
        self.current = self.resumed = None

    def to_cpu(self) -> None:
        """Serve batches in main memory."""
        self.gpu = False

    def to_gpu(self) -> None:
        """Serve batches on the GPU."""
        cuda.load_cupy()
        self.gpu = True


class SeqDataLoader(DataLoader):
    """Cuts a sequence into `batch_size` stretches. Row i of each batch carries on stretch i.

    The few samples that are left over at the end are not served.
    """

    def __init__(self, dataset: Any, batch_size: int, gpu: bool = False) -> None:
        super().__init__(dataset, batch_size, shuffle=False, gpu=gpu)
        if batch_size > len(dataset):
            raise ValueError(f"batch_size {batch_size} exceeds the {len(dataset)} samples")

    def __len__(self) -> int:
        return len(self.dataset) // self.batch_size

    def plan_epoch(self) -> Iterator[Array]:
        starts = np.arange(self.batch_size) * len(self)
        for time in range(len(self)):
            yield starts + time
