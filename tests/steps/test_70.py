"""Train copies of one model in many processes, each on its share of every batch.

These checks need no MPI. Threads play the ranks, and their `MPI.COMM_WORLD` has `rank`, `size`,
`Get_rank`, `Get_size`, `bcast`, `Bcast`, `allreduce`, `Allreduce` (sums only) and `Abort`.
"""

import copy
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from dezero_steps.testing import expect, part

IN_PLACE = object()


class World:
    """A stand-in for MPI.COMM_WORLD. A thread's name is its rank."""

    def __init__(self, size):
        self.size, self.aborted = size, False
        self.posted, self.barrier = [None] * size, threading.Barrier(size)

    def Get_rank(self):
        return int(threading.current_thread().name)

    def Get_size(self):
        return self.size

    rank = property(Get_rank)

    def everyones(self, value):
        self.posted[self.rank] = value
        self.barrier.wait(10)
        values = copy.deepcopy(self.posted)
        self.barrier.wait(10)
        return values

    def bcast(self, obj, root=0):
        return self.everyones(obj)[root]

    def Bcast(self, buf, root=0):
        buf[...] = self.bcast(buf, root)

    def allreduce(self, sendobj, op=None):
        return sum(self.everyones(sendobj))

    def Allreduce(self, sendbuf, recvbuf, op=None):
        recvbuf[...] = self.allreduce(recvbuf if sendbuf is IN_PLACE else sendbuf)

    def Abort(self, errorcode=0):
        self.aborted = True
        self.barrier.abort()


@pytest.fixture
def job(dz, monkeypatch):
    """Run `work(team, model)` on one rank for each model, and return the results."""
    monkeypatch.setattr(time, "sleep", lambda _: None)  # there is no mpiexec to wait for

    def run(models, work):
        run.world = world = World(len(models))
        mpi = SimpleNamespace(COMM_WORLD=world, SUM="sum", IN_PLACE=IN_PLACE)
        monkeypatch.setitem(sys.modules, "mpi4py", SimpleNamespace(MPI=mpi))
        monkeypatch.setitem(sys.modules, "mpi4py.MPI", mpi)
        results, errors = [None] * len(models), []

        def main(rank):
            try:
                with dz.DataParallel(models[rank]) as team:
                    results[rank] = work(team, models[rank])
            except BaseException as error:
                errors.append(error)
                world.barrier.abort()

        threads = [
            threading.Thread(target=main, args=[rank], name=str(rank), daemon=True)
            for rank in range(len(models))
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        for error in errors:
            if not isinstance(error, threading.BrokenBarrierError):
                raise error
        expect("ranks left waiting for a message", len(errors), 0)
        return results

    return run


def linears(dz, count):
    return [dz.layers.Linear(3, in_size=2) for _ in range(count)]


part(
    "team",
    """
    Define `DataParallel(model)` in a new module `parallel`, and export it from the package. It is
    used as `with DataParallel(model) as team:`, on a model whose parameters all have data.

    - `__init__` runs `from mpi4py import MPI`. Do not import it at the top of the file, since the
      framework must work without it. Keep the `rank` and `size` of `MPI.COMM_WORLD` as attributes.
    - `__enter__` gives every rank the values of rank 0's parameters, and returns self. When all
      ranks call `MPI.COMM_WORLD.bcast(value)`, each gets back the value that rank 0 passed.
    - `__exit__(kind, error, trace)` does nothing unless there is an error and `size` is above 1.
      Then it prints the error and calls `MPI.COMM_WORLD.Abort(1)`. It never swallows the error.
    """,
    covers="parallel.py",
    where={"parallel.py": "Make the file, with `DataParallel`."},
)


def test_every_rank_starts_from_rank_0(dz, job):
    """Each process draws its own random weights, so they must be broadcast."""
    models = linears(dz, 3)
    first = models[0].W.data.copy()
    seen = job(models, lambda team, model: (team.rank, team.size, model.W.data.copy()))
    expect("each rank and size", [row[:2] for row in seen], [(0, 3), (1, 3), (2, 3)])
    expect("each rank's W", [row[2] for row in seen], [first] * 3)


@pytest.mark.parametrize("ranks", [1, 2])
def test_an_error_ends_the_job(dz, job, ranks):
    """The other ranks would wait for ever. A lone rank may be a notebook: just raise there."""

    def work(team, _):
        if team.rank == ranks - 1:
            raise KeyError("planted")
        job.world.bcast(None)  # waits for the rank that has failed

    with pytest.raises(KeyError, match="planted"):
        job(linears(dz, ranks), work)
    expect(f"Abort was called, with {ranks} ranks", job.world.aborted, ranks > 1)


part(
    "shards",
    """
    - `team.shard(batch)` takes an array of n rows that every rank holds. Rank r returns the rows
      from (n × r) // size up to (n × (r + 1)) // size, and keeps their number divided by n as its
      share. If that is no row at all, it returns the first row, with a share of 0.
    - `team.batches(loader)` yields, for each batch of one epoch of a DataLoader, this rank's shard
      as `(x, t)`. Rank 0 chooses the order, and broadcasts each batch's indices. Each rank loads
      its `shard` of those. Do not broadcast a seed: the ranks of these checks share `np.random`.

    So your loader must be able to list an epoch's indices, and to load given ones. The course's has
    the methods `plan_epoch()` and `load(indices)` for that: give yours the like, if it has none.
    """,
    covers="DataParallel.shard DataParallel.batches",
    where={"parallel.py": "Add the two methods."},
)


def test_shards_hold_each_row_once(dz, job):
    """Rows that are left over after an even division must go somewhere too."""
    shards = job(linears(dz, 3), lambda team, _: team.shard(np.arange(8)))
    expect("the shards of 8 rows, together", np.sort(np.concatenate(shards)), np.arange(8))
    expect("their lengths", sorted(map(len, shards)), [2, 3, 3])


def test_all_ranks_follow_one_shuffle(dz, job):
    """If each rank shuffles for itself, some rows are seen twice and others never."""
    dataset = dz.Dataset()
    dataset.data, dataset.label = np.arange(22), np.arange(22)

    def work(team, _):
        return [x for x, _ in team.batches(dz.DataLoader(dataset, 10))]

    first, second = job(linears(dz, 2), work)
    expect("rank 0's shards of 22 rows in tens", [len(x) for x in first], [5, 5, 1])
    expect("the rows of an epoch", np.sort(np.concatenate(first + second)), np.arange(22))


part(
    "average",
    """
    - `team.average(value)` takes a number or an array: this rank's mean over its latest shard. It
      returns the whole batch's mean, which is the sum over all ranks of value × share.
      `MPI.COMM_WORLD.allreduce(x)` returns the sum of every rank's x. Before the first shard, the
      share is 1 / size.
    - `team.average_gradients()` replaces the gradient of each of the model's parameters by such an
      average, as a Variable. Every rank must make the same calls, even one whose share is 0.
    """,
    covers="DataParallel.average DataParallel.average_gradients",
    where={"parallel.py": "Add the two methods."},
    extra="""
    - A gradient that only some ranks have counts as zeros on the rest. One that no rank has stays
      None.
    - A float32 parameter gets a float32 gradient.
    """,
)


def test_the_average_is_weighted_by_rows(dz, job):
    """A shard counts in proportion to its rows."""
    rows = np.array([1.0, 2, 9])
    for mean in job(linears(dz, 2), lambda team, _: team.average(team.shard(rows).mean())):
        unweighted = dict.fromkeys([3.25, 5.25], "The shards were given equal weight.")
        expect("the mean of 1, 2, 9 on two ranks", mean, 4, wrong=unweighted)


@pytest.mark.parametrize(("ranks", "rows"), [(1, 3), (2, 5), (2, 1), (3, 2)])
def test_each_rank_gets_the_gradient_of_the_whole_batch(dz, job, ranks, rows):
    """Weight each gradient by its share of the rows. A rank with no row still joins in."""
    x = np.arange(2 * rows, dtype=np.float32).reshape(rows, 2) + 1

    def work(team, model):
        dz.functions.mean(model(team.shard(x)) ** 2).backward()
        team.average_gradients()

    models = linears(dz, ranks)
    gy = 2 * (x @ models[0].W.data) / (3 * rows)
    job(models, work)
    for model in models:
        expect(f"W.grad for {rows} rows on {ranks} ranks", model.W.grad, x.T @ gy, atol=1e-4)
        expect("b.grad", model.b.grad, gy.sum(axis=0), atol=1e-4)


@pytest.mark.extra
def test_a_missing_gradient_counts_as_zero(dz, job):
    """Every rank must send a message of one length, whichever parameters it has used."""

    def work(team, model):
        if team.shard(np.array([True, False]))[0]:
            dz.functions.sum(model.b).backward()
        team.average_gradients()

    models = linears(dz, 2)
    job(models, work)
    for model in models:
        expect("b.grad, which is 1 on one of two ranks", model.b.grad, [0.5] * 3)
        expect("W.grad, which no rank has", model.W.grad, None)


@pytest.mark.extra
def test_an_averaged_gradient_keeps_its_dtype(dz, job):
    """Gradients that travel in one message may have been widened on the way."""

    def work(team, model):
        model(team.shard(np.ones((3, 2), np.float32))).backward()
        team.average_gradients()
        return model.W.grad.dtype

    for dtype in job(linears(dz, 2), work):
        expect("the dtype of W.grad", dtype, np.dtype(np.float32))


@pytest.mark.snapshot_only
def test_what_cannot_be_shared_is_named(dz, job):
    with pytest.raises(ValueError, match="empty"):
        job(linears(dz, 1), lambda team, _: team.shard(np.zeros(0)))
    with pytest.raises(ValueError, match="W: no size"):
        job([dz.layers.Linear(3), dz.layers.Linear(3)], lambda team, _: None)
    assert job.world.aborted
    with pytest.raises(ValueError, match="W has shape"):
        job([dz.layers.Linear(3, in_size=size) for size in (2, 4)], lambda team, _: None)
    assert job.world.aborted


@pytest.mark.snapshot_only
def test_missing_mpi_is_explained(dz, monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    with pytest.raises(RuntimeError, match="install mpi4py"):
        dz.DataParallel(dz.Layer())
