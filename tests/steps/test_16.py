"""Run each function's `backward` exactly once, after every function that used its outputs."""

import gc
import weakref

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def multiples(dz, x):
    class Multiples(dz.Function):
        def forward(self, x):
            return 2 * x, 3 * x

        def backward(self, gy0, gy1):
            return gy0 * 2 + gy1 * 3

    return Multiples()(x)


part(
    "generations",
    """
    - Give `Variable` a `generation`, which is 0 for a variable made by hand.
    - A called `Function` has a `generation` too: the largest among its inputs. Each of its outputs
      has that number plus 1.
    """,
    covers="Variable.__init__ Variable.set_creator Function.__call__",
)


def test_generations_count_the_longest_path(dz):
    """A function takes the largest generation among its inputs, and its outputs are one later."""
    x = dz.Variable(np.array(2.0))
    a = dz.square(x)
    b = dz.square(a)
    expect("the generations of x, x² and (x²)²", [v.generation for v in (x, a, b)], [0, 1, 2])
    for given, y in (("x² + (x²)²", dz.add(a, b)), ("(x²)² + x²", dz.add(b, a))):
        expect(f"the generation of the Add in {given}", y.creator.generation, 2)
        expect(f"the generation of {given}", y.generation, 3)


part(
    "order",
    """
    In `Variable.backward`, always take the waiting function with the highest generation, and never
    schedule a function twice. Ties may go either way. A sorted list will do. With `heapq`, mind
    that it pops the smallest entry, and that it cannot compare two functions. The pass still starts
    from a `grad` that the caller has set.
    """,
    covers="Variable.backward Function.clear_output_grads",
    extra="""
    Gradients that an earlier pass left in the middle of the graph must not flow again: when a pass
    first meets a function, forget the gradients of its outputs, except on the variable that the
    pass started from. Do that before you store the gradient that led to the function. Inputs with
    no creator go on adding up until `cleargrad`.
    """,
)


def test_the_diamond(dz):
    """The creator of a shared variable must wait for both gradients, and then run once."""
    x = dz.Variable(np.array(2.0))
    a = dz.square(x)
    y = dz.add(dz.square(a), dz.square(a))
    y.backward()
    expect("y for a = x², y = a² + a² at 2", y.data, 32)
    wrong = {
        96: "The first square ran too early, and then again.",
        32: "Only one of the two gradients of a went on to x.",
        128: "The order is right, but the first square was scheduled twice.",
    }
    expect("x.grad for a = x², y = a² + a² at 2", x.grad, 64, wrong=wrong)


def test_each_function_runs_once(dz):
    """A function that is reached along several arrows must be scheduled only the first time."""
    runs = []

    class Plus(dz.Function):
        def forward(self, x0, x1):
            return x0 + x1

        def backward(self, gy):
            runs.append(self)
            return gy, gy

    y = x = dz.Variable(np.array(1.0))
    for _ in range(8):
        y = Plus()(y, y)
    y.backward()
    expect("the runs of backward for y = y + y, 8 times over", len(runs), 8)
    expect("x.grad after 8 doublings", x.grad, 256)


def test_branches_of_different_lengths(dz):
    """The order of arrival is not enough: the short branch must wait for the long one."""
    for given, swap in (("a + (a²)²", False), ("(a²)² + a", True)):
        x = dz.Variable(np.array(1.0))
        a = dz.square(x)
        c = dz.square(dz.square(a))
        (dz.add(c, a) if swap else dz.add(a, c)).backward()
        wrong = {2: "The creator of a ran before the long branch had arrived."}
        expect(f"x.grad for a = x², y = {given} at 1", x.grad, 10, wrong=wrong)


def test_many_functions_of_one_generation(dz):
    """Functions may share a generation. All must run, and Python cannot compare two with `<`."""
    x = dz.Variable(np.array(1.0))
    y = a = dz.square(x)
    for _ in range(50):
        y = dz.add(y, dz.square(a))
    y.backward()
    expect("x.grad for a = x², y = a + 50 separate squares of a, at 1", x.grad, 202)


def test_a_function_waits_for_all_its_outputs(dz):
    """Two outputs share one creator, so the seen set must hold functions, not variables."""
    x = dz.Variable(np.array(1.0))
    twice, thrice = multiples(dz, x)
    expect("the generations of two outputs", [twice.generation, thrice.generation], [1, 1])
    dz.add(dz.square(twice), thrice).backward()
    expect("x.grad for (2x)² + 3x at 1, with 2x and 3x from one function", x.grad, 11)


def test_the_starting_gradient_is_kept(dz):
    """Clearing old gradients must spare the variable that `backward` was called on."""
    x = dz.Variable(np.array(3.0))
    y = dz.square(x)
    y.grad = np.array(10.0)
    y.backward()
    expect("x.grad for y = x² at 3, starting from y.grad = 10", x.grad, 60)


@pytest.mark.extra
def test_a_second_pass_adds_the_same_again(dz):
    """Inputs keep their gradients between passes, but variables in the middle start afresh."""
    x = dz.Variable(np.array(1.0))
    y = dz.square(dz.square(x))
    y.backward()
    y.backward()
    wrong = {12: "The old gradient of x² was sent on again.", 4: "Only `cleargrad` may clear x."}
    expect("x.grad after two passes over y = (x²)² at 1", x.grad, 8, wrong=wrong)


@pytest.mark.extra
def test_another_outputs_old_gradient_is_forgotten(dz):
    """Clear every output of a function that the pass meets, not only the one that led there."""
    x = dz.Variable(np.array(1.0))
    twice, thrice = multiples(dz, x)
    twice.backward()
    x.cleargrad()
    thrice.backward()
    expect("x.grad for the output 3x, after a pass from the output 2x and cleargrad", x.grad, 3)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(17, "functions hold their outputs weakly")
def test_a_dropped_graph_still_waits_for_the_cycle_collector(dz):
    gc.disable()
    try:
        output = weakref.ref(dz.square(dz.Variable(np.array(2.0))))
        assert output() is not None
        gc.collect(0)
        assert output() is None
    finally:
        gc.enable()
