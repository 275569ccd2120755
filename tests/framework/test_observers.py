"""What only watches or saves memory must change no result, on seeded random programs."""

import contextlib
import copy
import functools

import numpy as np
import pytest

from tests.framework.programs import Program, arguments
from tests.framework.test_jit import needs_compiler, shared_cache  # noqa: F401
from tests.framework.test_random_programs import assert_same, seeds, train, weighted


@seeds
def test_checkpoint(dz, seed):
    """To second order, with dropout, batch norm's statistics and functions that keep notes."""

    def run(wrap):
        program = Program(dz, seed)
        np.random.seed(seed)
        x, y, labels, rate = arguments(dz, seed)
        first = wrap(program)(x, y, labels, rate)
        second = wrap(program)(first[0], first[2] * 1, labels, rate)
        leaves = [x, y, *program.params]
        slopes = dz.grad([weighted(second[: 1 + seed % 3], seed)], leaves, create_graph=True)
        curves = dz.grad([weighted(slopes, seed)], leaves)
        return [value.data for value in first + second + slopes + curves] + program.state()

    assert_same(run(lambda f: functools.partial(dz.checkpoint, f)), run(lambda f: f))


@seeds
@pytest.mark.parametrize("name", ["detect_anomaly", "profile"])
@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=needs_compiler)])
def test_watching(dz, seed, name, compiled):
    def run(block):
        with block:
            return list(train(dz, seed, dz.jit if compiled else lambda f: f))

    assert_same(run(getattr(dz, name)()), run(contextlib.nullcontext()))


@seeds
def test_a_deep_copy_of_a_graph_has_the_same_gradients_and_leaves_the_original_alone(dz, seed):
    program = Program(dz, seed)
    x, y, *rest = arguments(dz, seed)
    original = weighted(program(x, y, *rest), seed), x, y, program.W
    loss, *leaves = copy.deepcopy(original)
    loss.backward()
    assert [leaf.grad for leaf in original[1:]] == [None] * 3
    original[0].backward()
    assert_same(
        *[
            [None if x.grad is None else x.grad.data for x in side]
            for side in (leaves, original[1:])
        ]
    )
