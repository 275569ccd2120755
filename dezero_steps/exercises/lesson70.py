"""Exercises of lesson 70."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from .registry import Wrong, exercise

MAX_ROUNDS = 20


class _Waiting(BaseException):
    """Stops a rank at a message that has no reply yet. It carries that message."""


def _reply(inbox: list[Any], message: Any) -> Any:
    if not inbox:
        raise _Waiting(message)
    return np.copy(inbox.pop(0))[()]


def _simulate(
    ranks: Sequence[Callable[[Any], Any]], exchange: Callable[[list[Any]], list[Any]]
) -> tuple[list[Any], int]:
    """Return each rank's result, and how many messages each sent.

    There are no threads: every rank is run again from its start, with one more reply each time.
    """
    inboxes: list[list[Any]] = [[] for _ in ranks]
    for rounds in range(MAX_ROUNDS):
        results, messages = [], []
        for rank, inbox in zip(ranks, inboxes):
            try:
                results.append(rank(partial(_reply, inbox.copy())))
            except _Waiting as waiting:
                messages.append(waiting.args[0])
        if not messages:
            return results, rounds
        if results:
            raise Wrong("One rank returned while another waited for its message: the job hangs.")
        for inbox, reply in zip(inboxes, exchange(messages)):
            inbox.append(reply)
    raise Wrong(f"The ranks were still talking after {MAX_ROUNDS} messages each.")


_RING_SUM = """
def ring_sum(mine, size, pass_on):
    total = message = mine
    for _ in range(size - 1):
        message = pass_on(message)
        total = total + message
    return total
"""


@exercise(
    "70.ring_sum",
    hints=(
        "After one call you know your left neighbour's number. What must you send next, so that "
        "your right neighbour learns it too?",
        "Send `mine` first, and after that whatever has just arrived. Add each arrival to a total.",
    ),
    solution=_RING_SUM,
    reason="Each number visits every rank once. Real rings pass pieces of the array, so that a "
    "rank sends less than twice its size, however many ranks there are.",
    mistakes={
        _RING_SUM.replace("pass_on(message)", "pass_on(total)"): "more than once",
        _RING_SUM.replace("pass_on(message)", "pass_on(mine)"): "never arrived",
        _RING_SUM.replace("size - 1", "size"): "3 calls",
        _RING_SUM.replace("size - 1", "size - (mine == 1)"): "hangs",
    },
)
def ring_sum(answer: Any) -> None:
    for numbers in ([1, 10, 100], [1, 10, 100, 1000, 10000], [7]):
        size, right = len(numbers), sum(numbers)
        ranks = [partial(answer, mine, size) for mine in numbers]
        results, calls = _simulate(ranks, lambda sent: sent[-1:] + sent[:-1])
        given = f"In a ring that holds {numbers},"
        if calls != size - 1:
            raise Wrong(f"{given} each rank made {calls} calls of `pass_on`, not {size - 1}.")
        for rank, got in enumerate(results):
            if got == right:
                continue
            cause = ""
            if isinstance(got, (int, float, np.number)):  # each digit counts one rank's number
                missing = "0" in f"{got:0{size}.0f}"
                cause = f" Some number {'never arrived' if missing else 'counted more than once'}."
            raise Wrong(f"{given} rank {rank} returned {got}, not {right}.{cause}")


_BATCH_STATISTICS = """
def batch_statistics(shard, total):
    n = total(len(shard))
    mean = total(shard.sum()) / n
    return mean, total(((shard - mean) ** 2).sum()) / n
"""


@exercise(
    "70.batch_statistics",
    hints=(
        "Sums and counts can be added across ranks. Means and variances cannot.",
        "Find n with `total(len(shard))`, and the mean from `total(shard.sum())`. Then total the "
        "squared distances from that mean.",
    ),
    solution=_BATCH_STATISTICS,
    reason="PyTorch calls this SyncBatchNorm. Its price is more messages, in every such layer.",
    mistakes={
        _BATCH_STATISTICS.replace("shard.sum()) / n", "shard.mean()) / total(1)"): "equal weight",
        _BATCH_STATISTICS.replace("shard - mean", "shard - shard.mean()"): "own shard's mean",
    },
    harmless={
        "shard - mean -> mean - shard": "the difference is squared",
    },
)
def batch_statistics(answer: Any) -> None:
    def on_a_copy(shard: np.ndarray, total: Any) -> Any:
        return answer(shard.copy(), total)

    for rows in ([[1.0], [2.0, 6.0]], [[4.0, -2.0, 7.0], [0.0], [10.0, 5.5]]):
        shards, whole = [np.array(row) for row in rows], np.concatenate(rows)
        ranks = [partial(on_a_copy, shard) for shard in shards]
        results, _ = _simulate(ranks, lambda sent: [np.sum(sent, axis=0)] * len(sent))
        for rank, got in enumerate(results):
            given = f"With the shards {rows}, rank {rank} returned"
            if np.shape(got) != (2,):
                raise Wrong(f"{given} {got}, not a mean and a variance.")
            mean, variance = got
            if not np.isclose(mean, whole.mean()):
                unweighted = np.isclose(mean, np.mean([shard.mean() for shard in shards]))
                cause = " That gives long and short shards equal weight." if unweighted else ""
                raise Wrong(f"{given} the mean {mean:.3g}, not {whole.mean():.3g}.{cause}")
            if not np.isclose(variance, whole.var()):
                within = sum(shard.var() * len(shard) for shard in shards) / len(whole)
                cause = " That measures from each row's own shard's mean, not the batch's."
                raise Wrong(
                    f"{given} the variance {variance:.3g}, not {whole.var():.3g}."
                    + (cause if np.isclose(variance, within) else "")
                )
