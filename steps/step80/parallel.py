"""Data-parallel training: each process holds the whole model, and takes a share of each batch.

Start a script in two processes with `mpiexec -n 2 python script.py`.
"""

import contextlib
import sys
import time
import traceback
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from . import cuda, weights
from .core import Array, as_result
from .dataloaders import Batch, DataLoader, Epoch
from .layers import Layer


class DataParallel:
    """Keeps the copies of a model in step. Do all the training inside `with DataParallel(model)`.

    Each process has a number, its `rank`, from 0 to `size` - 1. All must make the same calls.
    """

    def __init__(self, model: Layer) -> None:
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError) as error:
            raise RuntimeError(
                "training in many processes needs MPI: install mpi4py and mpich"
            ) from error
        self.model = model
        self.world = MPI.COMM_WORLD
        self.rank, self.size = self.world.rank, self.world.size
        self.share = 1 / self.size  # this rank's part of the current batch

    def __enter__(self) -> Self:
        try:
            self.broadcast_parameters()
        except BaseException:
            self.__exit__(*sys.exc_info())
            raise
        return self

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        """After an error, end the whole job. The other ranks would wait for this one for ever."""
        if error is not None and self.size > 1:
            report = "".join(traceback.format_exception(error))
            print(f"rank {self.rank} failed:\n{report}", file=sys.stderr, flush=True)
            time.sleep(0.5)  # lets mpiexec pass the report on
            self.world.Abort(1)

    def broadcast_parameters(self) -> None:
        """Give every rank the parameters of rank 0."""
        params = dict(self.model.named_params())
        arrays = None
        if self.rank == 0:
            if unsized := [name for name, param in params.items() if param.data is None]:
                raise ValueError(f"{', '.join(unsized)}: no size yet. Call the model once first")
            arrays = {name: cuda.as_numpy(param) for name, param in params.items()}
        weights.assign(params, self.world.bcast(arrays), "the model of rank 0")

    def shard(self, batch: Array) -> Array:
        """Return this rank's rows of a batch that every rank holds, and note their share of it."""
        if len(batch) == 0:
            raise ValueError("cannot shard an empty batch")
        start, stop = (len(batch) * rank // self.size for rank in (self.rank, self.rank + 1))
        self.share = (stop - start) / len(batch)
        # With no row of its own, a rank goes through the motions on one that counts for nothing.
        return batch[start:stop] if stop > start else batch[:1]

    def batches(self, loader: DataLoader) -> Iterator[Batch]:
        """Yield this rank's shard of each batch of an epoch, in the order that rank 0 chooses."""
        epoch = Epoch(loader)
        epoch.rest = self.world.bcast(list(loader.begin_epoch()) if self.rank == 0 else None)
        loader.resumed = None
        with contextlib.suppress(StopIteration):
            while True:
                yield loader.load(self.shard(epoch.next_indices()))

    def average(self, value: Any) -> Array:
        """Turn each rank's mean over its shard into the whole batch's mean: an all-reduce."""
        mine = np.array(cuda.as_numpy(value) * self.share, order="C")
        total = np.empty_like(mine)
        self.world.Allreduce(mine, total)
        return total

    def average_gradients(self) -> None:
        """Give each parameter the gradient of the whole batch. Call it before each update."""
        params = list(self.model.params())
        # A parameter that no rank has used keeps None, so that its optimiser leaves it alone.
        used = self.average([param.grad is not None for param in params]) > 0
        params = [param for param, is_used in zip(params, used) if is_used]
        if not params:
            return

        # Each message has a fixed cost, so we send all the gradients in one.
        grads = [np.zeros_like(p.data) if p.grad is None else p.grad for p in params]
        flat = self.average(np.concatenate([cuda.as_numpy(g).ravel() for g in grads]))
        ends = np.cumsum([param.size for param in params])
        for param, part in zip(params, np.split(flat, ends[:-1])):
            xp = cuda.get_array_module(param)
            param.grad = as_result(xp.asarray(part.reshape(param.shape), param.dtype))
