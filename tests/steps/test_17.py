"""A graph is freed as soon as nothing refers to its output, with no help from the collector."""

import gc
import weakref

import numpy as np
import pytest

from dezero_steps.testing import expect, part


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


part(
    "weak-outputs",
    """
    Make `Function.outputs` a list of `weakref.ref` objects, so that `f.outputs[0]()` is the first
    output, and have the backward pass call them. `inputs` and `creator` stay ordinary references.
    """,
    covers="Function",
    extra="""
    If a function has several outputs and one of them has been freed, its `backward` gets zeros of
    that output's shape and dtype.
    """,
)


def test_outputs_are_weak_references(dz):
    """Each entry of `outputs` must be `weakref.ref(y)`, though the call still returns y itself."""
    y = dz.square(dz.Variable(np.array(2.0)))
    ref = y.creator.outputs[0]
    expect("whether y.creator.outputs[0] is a weakref.ref", isinstance(ref, weakref.ref), True)
    expect("whether y.creator.outputs[0]() is y", ref() is y, True)


@pytest.mark.parametrize("run_backward", [False, True], ids=["forward", "backward"])
def test_a_graph_goes_with_its_output(dz, no_collector, run_backward):
    """A variable and its creator that hold each other form a cycle, which counting never frees."""
    x = dz.Variable(np.array(2.0))
    a = dz.square(x)
    y = dz.add(dz.square(a), dz.square(a))
    if run_backward:
        y.backward()
    refs = [weakref.ref(part) for part in (a, a.creator, y, y.creator)]
    del a, y
    alive = sum(ref() is not None for ref in refs)
    expect("how many of a, y and their creators are alive after `del a, y`", alive, 0)


def test_the_output_keeps_its_history_alive(dz):
    """Only `outputs` may be weak: nothing but `creator` and `inputs` holds a graph's middle."""
    x = dz.Variable(np.array(2.0))
    y = dz.square(dz.square(dz.square(x)))
    y.backward()
    expect("x.grad for y = ((x²)²)² at 2", x.grad, 1024)


@pytest.mark.extra
def test_a_freed_output_counts_as_zeros(dz, no_collector):
    """A dead reference gives None, so note each output's shape and dtype in the forward pass."""
    received = []

    class DoubleAndTable(dz.Function):
        def forward(self, x):
            return x * 2, np.ones((2, 3), np.float32)

        def backward(self, gy, gtable):
            received.append(np.asarray(gtable))
            return gy * 2

    x = dz.Variable(np.array(3.0))
    y = DoubleAndTable()(x)[0]
    y.backward()
    expect("the gradient for a freed float32 output of shape (2, 3)", received[0], np.zeros((2, 3)))
    expect("the dtype of that gradient", received[0].dtype, np.dtype(np.float32))
    expect("x.grad through the output that was kept, 2x", x.grad, 2)


@pytest.mark.extra
def test_a_freed_output_can_come_first(dz, no_collector):
    """Leaving a freed output out of the list hands its neighbour's gradient to the wrong place."""

    class DoubleAndTriple(dz.Function):
        def forward(self, x):
            return x * 2, x * 3

        def backward(self, gy0, gy1):
            return gy0 * 2 + gy1 * 3

    x = dz.Variable(np.array(1.0))
    y = DoubleAndTriple()(x)[1]
    y.backward()
    expect("x.grad when only the second of (2x, 3x) is kept", x.grad, 3)
