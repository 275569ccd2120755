"""Keep only the gradients, and only the graphs, that somebody wants."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def records(dz):
    return dz.square(dz.Variable(np.array(2.0))).creator is not None


part(
    "retain-grad",
    """
    `Variable.backward(retain_grad=False)` leaves a gradient only on variables that have no creator.
    With `retain_grad=True` every variable keeps the gradient of that pass.
    """,
    covers="Variable.backward",
    extra="""
    - A variable with no creator keeps its gradient even if the pass starts from it.
    - Gradients that one pass retained do not flow again in the next.
    """,
)


def test_only_leaves_keep_their_gradients(dz):
    """Once a function's backward has run, clear the gradients of its outputs, not its inputs."""
    x = dz.Variable(np.array(2.0))
    a = dz.square(x)
    y = dz.add(dz.square(a), dz.square(a))
    y.backward()
    expect("x.grad for a = x², y = a² + a² at 2", x.grad, 64)
    expect("a.grad after that pass", a.grad, None)
    expect("y.grad after that pass", y.grad, None)


def test_retain_grad_keeps_them_all(dz):
    """With `retain_grad=True`, nothing is cleared after a function has run."""
    x = dz.Variable(np.array(2.0))
    a = dz.square(x)
    y = dz.square(a)
    y.backward(retain_grad=True)
    expect("y.grad for a = x², y = a² at 2, retained", y.grad, 1)
    expect("a.grad, retained", a.grad, 8)
    expect("x.grad", x.grad, 32)


@pytest.mark.extra
def test_a_leaf_is_its_own_output(dz):
    """A variable without a creator keeps its gradient, even if the pass starts from it."""
    x = dz.Variable(np.array(2.0))
    x.backward()
    expect("x.grad after x.backward()", x.grad, 1)


@pytest.mark.extra
def test_retained_gradients_do_not_feed_the_next_pass(dz):
    """A middle variable's gradient from an earlier pass must be cleared before new ones arrive."""
    x = dz.Variable(np.array(2.0))
    y = dz.square(dz.square(x))
    y.backward(retain_grad=True)
    y.backward(retain_grad=True)
    stale = {96: "The middle variable passed on its old gradient along with the new one."}
    expect("x.grad after two retained passes over (x²)² at 2", x.grad, 64, wrong=stale)


part(
    "no-grad",
    """
    - Define `Config`, whose attribute `enable_backprop` starts as True.
    - Change `Function.__call__`. While that is False, it computes its outputs, but sets no
      `creator` and stores no `inputs`.
    - Define `using_config(name, value)`, a context manager that sets that attribute of `Config`,
      and restores its earlier value even after an error.
    - Define `no_grad()`, which is `using_config("enable_backprop", False)`.
    """,
    covers="Settings Config using_config no_grad Function.__call__",
    extra="""
    - `backward` on a result made under `no_grad` reaches no other variable, and is no error.
    - Each thread has its own `enable_backprop` (see `threading.local`).
    """,
)


def test_no_grad_computes_but_records_nothing(dz):
    """While `Config.enable_backprop` is False, a function must not set its outputs' creator."""
    x = dz.Variable(np.array(3.0))
    with dz.no_grad():
        y = dz.square(x)
    expect("square(3) under no_grad", y.data, 9)
    expect("its creator", y.creator, None)
    expect("whether a graph is recorded after the block", records(dz), True)


def test_no_grad_frees_the_middle(dz):
    """Under `no_grad` a function must not store its inputs, for they would stay in memory."""
    f = dz.Square()
    with dz.no_grad():
        a = dz.Variable(np.array(2.0))
        y = f(a)
    ref = weakref.ref(a)
    del a
    expect("whether the input outlives its last name", ref() is not None, False)
    expect("the output", y.data, 4)


def test_blocks_nest(dz):
    """On leaving a block, put back the value that was there before, which need not be True."""
    with dz.no_grad():
        with dz.using_config("enable_backprop", True):
            expect("whether an inner block can turn recording on", records(dz), True)
        with dz.no_grad():
            pass
        expect("enable_backprop in the outer no_grad", dz.Config.enable_backprop, False)
    expect("enable_backprop after both blocks", dz.Config.enable_backprop, True)


def test_an_error_restores_the_switch(dz):
    """Restore the switch in a `finally`, or an error inside the block skips that line."""
    with pytest.raises(ZeroDivisionError), dz.no_grad():
        raise ZeroDivisionError
    expect("whether a graph is recorded after an error in no_grad", records(dz), True)


@pytest.mark.extra
def test_backward_stops_at_a_result_of_no_grad(dz):
    """Such a result has no creator, so the pass has nowhere to go."""
    x = dz.Variable(np.array(3.0))
    with dz.no_grad():
        y = dz.square(x)
    y.backward()
    expect("x.grad after the backward of a square made under no_grad", x.grad, None)


@pytest.mark.extra
def test_other_threads_still_record(dz):
    """Threads share ordinary attributes. Those of a `threading.local` are each thread's own."""
    with dz.no_grad(), ThreadPoolExecutor(1) as pool:
        recorded = pool.submit(records, dz).result()
    expect("whether another thread records during this one's no_grad", recorded, True)
