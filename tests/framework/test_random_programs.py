"""Every mode against eager mode, on seeded random programs. DEZERO_SEEDS=500 tries more of them."""

import os

import numpy as np
import pytest

from tests.framework.harness import assert_close, weights
from tests.framework.programs import COLUMNS, Program, arguments
from tests.framework.test_jit import needs_compiler, shared_cache  # noqa: F401

seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("DEZERO_SEEDS", 16))))
EFFECTS = ("dropout", "train_norm", "noise")


def assert_same(got, right):
    for a, b in zip(got, right, strict=True):
        assert (a is None) == (b is None)
        if a is not None:
            assert_close(a, b, 1e-7)


def weighted(ys, seed):
    terms = [(y * weights(y.shape, seed, i)).sum() for i, y in enumerate(ys)]
    return sum(terms[1:], start=terms[0])


def train(dz, seed, wrap, kind=Program):
    """Yield all that can be seen of three rounds, each of two calls and one backward pass."""
    program = kind(dz, seed)
    f = wrap(program)
    np.random.seed(seed)
    for round in range(3):
        x, y, labels, rate = arguments(dz, seed + round)
        first = f(x, y, labels, rate)
        second = f(first[0], first[2] * 1, labels, rate / 2)
        yield from (value.data.copy() for value in first + second)
        if round == 1:
            [first[1].unchain, first[0].unchain_backward, second[1].unchain][seed % 3]()
        loss, leaves = weighted(second[: 1 + seed % 3], seed), [x, y, *program.params]
        if round == 2:
            slopes = dz.grad([loss], [*leaves, second[1]], create_graph=True)
            yield from (slope.data for slope in slopes)
            loss = weighted(slopes, seed)
        loss.backward()
        for leaf in leaves:
            yield np.zeros(leaf.shape) if leaf.grad is None else leaf.grad.data
            leaf.cleargrad()
        yield from program.state()
        program.W.data = program.W.data[::-1] * 0.9
        program.norm.avg_mean.data = program.norm.avg_mean.data + 1


@needs_compiler
@seeds
def test_jit(dz, seed):
    assert_same(list(train(dz, seed, dz.jit)), list(train(dz, seed, lambda f: f)))


@seeds
@pytest.mark.parametrize("rows", [4, None], ids=["fixed", "open"])
def test_lazy_graphs(dz, seed, rows):
    """A lazy gradient can always be differentiated, and only nodes that are needed will run."""
    without = ("plain_grad", "no_grad", *EFFECTS)
    eager, lazy = (Program(dz, seed, without) for _ in range(2))

    def outputs(program, x, y, labels, rate):
        ys = program(x, y, labels, rate)
        slopes = dz.grad([dz.functions.sin(y) for y in ys], [x, y, program.W], create_graph=True)
        return ys + slopes + dz.grad([slope * slope for slope in slopes], [x, program.W])

    inputs = [dz.placeholder((rows, COLUMNS)) for _ in range(2)] + [dz.placeholder((rows,), int)]
    nodes = outputs(lazy, *inputs, 0.5)
    for graph, batch in [(nodes, rows or 7), (dz.simplify(nodes), rows or 2)]:
        for program in (eager, lazy):
            program.W.data = program.W.data[::-1] * 0.9
        *values, _ = arguments(dz, seed, batch)
        right = [y.data for y in outputs(eager, *values, 0.5)]
        assert_same(dz.evaluate(graph, dict(zip(inputs, values))), right)


@seeds
@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=needs_compiler)])
def test_forward_mode(dz, seed, compiled):
    """u · (J t) must equal (Jᵀ u) · t. A tangent cannot be taken back once it has been used."""
    without = ("no_grad", "plain_grad", "unchain_later")
    reverse, forward = (Program(dz, seed, without) for _ in range(2))

    def push(x, y, labels, rate):
        values, slopes = dz.jvp(lambda x, y: forward(x, y, labels, rate), [x, y], tangents)
        return values + slopes

    push = dz.jit(push) if compiled else push
    tangents = [weights((4, COLUMNS), seed, 9, i) for i in range(2)]
    for round in range(2):
        x, y, *rest = arguments(dz, seed + round)
        np.random.seed(round)
        ys = reverse(x, y, *rest)
        pulled = sum(
            (g.data * t).sum() for g, t in zip(dz.grad([weighted(ys, 0)], [x, y]), tangents)
        )
        np.random.seed(round)
        results = push(x, y, *rest)
        assert_same([value.data for value in results[:3]], [value.data for value in ys])
        assert_close(weighted(results[3:], 0).data, pulled, 1e-7)
        assert_same(forward.state(), reverse.state())
