"""Exercises of lesson 18."""

import contextlib
import weakref
from typing import Any

import numpy as np

from dezero_steps.step18 import Config, Variable, add, square, using_config

from .comparing import expect
from .registry import Wrong, exercise


@exercise(
    "18.predictor",
    hints=(
        "Define a function inside `predictor` and return it. The switch must be off while that "
        "inner function runs, not while it is being defined.",
        "`def predict(*xs):`, and inside it `with no_grad(): return f(*xs)`. "
        "Then `return predict`.",
    ),
    solution="""
        from dezero_steps.step18 import no_grad

        def predictor(f):
            def predict(*xs):
                with no_grad():
                    return f(*xs)

            return predict
    """,
    reason="The block is entered afresh on each call, and restores the switch however the call "
    "ends.",
    mistakes={
        """
        from dezero_steps.step18 import no_grad

        def predictor(f):
            with no_grad():
                def predict(*xs):
                    return f(*xs)
            return predict
        """: "when the function is called",
        """
        from dezero_steps.step18 import Config

        def predictor(f):
            def predict(*xs):
                Config.enable_backprop = False
                try:
                    return f(*xs)
                finally:
                    Config.enable_backprop = True
            return predict
        """: "need not be True",
        """
        from dezero_steps.step18 import Config

        def predictor(f):
            def predict(*xs):
                previous, Config.enable_backprop = Config.enable_backprop, False
                y = f(*xs)
                Config.enable_backprop = previous
                return y
            return predict
        """: "raised an error",
    },
)
def predictor(answer: Any) -> None:
    def fail(x: Variable) -> Variable:
        raise ZeroDivisionError

    x = Variable(np.array(3.0))
    with using_config("enable_backprop", True):  # whatever the answer does to the switch is undone
        predict = answer(add)
        if not callable(predict):
            raise Wrong(f"predictor(add) gave {predict!r}, not a function.")
        y = predict(x, x)
        if not isinstance(y, Variable) or y.data != 6:
            raise Wrong("predictor(add)(x, x) at 3 must return what add does: a Variable with 6.")
        if y.creator is not None:
            raise Wrong(
                "The result of predictor(add)(x, x) has a creator. The switch is read when the "
                "function is called, so it must be off at that moment."
            )
        if not Config.enable_backprop:
            raise Wrong("Recording was on before the call, and is still off after it.")
        with contextlib.suppress(ZeroDivisionError):
            answer(fail)(x)
        if not Config.enable_backprop:
            raise Wrong("When f raised an error, recording stayed off: the reset was skipped.")
    with using_config("enable_backprop", False):
        got = answer(square)(Variable(np.array([2.0, -3.0])))
        expect("predictor(square) at [2, -3]", got, [4, 9])
        if Config.enable_backprop:
            raise Wrong(
                "A call inside no_grad turned recording on. Restore the earlier value, "
                "which need not be True."
            )


@exercise(
    "18.checkpoint",
    hints=(
        "Go forward under `no_grad`, and keep a list of what went into each block. Then go through "
        "the blocks in reverse, rebuilding the graph of one block at a time.",
        "Start with `gy = None`. For each block and its saved input, last first: `y = block(x)`, "
        "`y.grad = gy`, `y.backward()`, and `gy = x.grad`.",
    ),
    solution="""
        from dezero_steps.step18 import Variable, no_grad

        def checkpoint(blocks, data):
            saved = [Variable(data)]
            with no_grad():
                for block in blocks[:-1]:
                    saved.append(block(saved[-1]))
            gy = None  # so the last block starts from ones
            for block in reversed(blocks):
                x = saved.pop()
                y = block(x)
                y.grad = gy
                y.backward()
                gy = x.grad
            return gy
    """,
    reason="Each saved value has no creator, so a pass stops there and leaves the gradient that "
    "the block before it needs. A second forward pass has bought us a much smaller graph.",
    mistakes={
        """
        from dezero_steps.step18 import Variable

        def checkpoint(blocks, data):
            x = y = Variable(data)
            for block in blocks:
                y = block(y)
            y.backward()
            return x.grad
        """: "in memory at once",
        """
        from dezero_steps.step18 import Variable, no_grad

        def checkpoint(blocks, data):
            x = y = Variable(data)
            with no_grad():
                for block in blocks:
                    y = block(y)
            y.backward()
            return x.grad
        """: "leaves no graph",
        """
        from dezero_steps.step18 import Variable, no_grad

        def checkpoint(blocks, data):
            saved = [Variable(data)]
            with no_grad():
                for block in blocks[:-1]:
                    saved.append(block(saved[-1]))
            for block, x in reversed(list(zip(blocks, saved))):
                block(x).backward()
            return saved[0].grad
        """: "first block alone",
    },
)
def checkpoint(answer: Any) -> None:
    middles: list[weakref.ref[Variable]] = []
    alive = [0]

    def watch(middle: Variable) -> Variable:
        middles.append(weakref.ref(middle))
        alive.append(sum(ref() is not None for ref in middles))
        return middle

    def twice_the_square(x: Variable) -> Variable:
        a = watch(square(x))
        return add(a, a)

    def square_of_twice(x: Variable) -> Variable:
        return square(watch(add(x, x)))

    # The values at 0.5 are 0.5, 1, 2 and 16, and the blocks' slopes are 2, 4, 4 and 16.
    blocks = [twice_the_square, square_of_twice, twice_the_square, square_of_twice]
    with using_config("enable_backprop", True):
        got = answer(blocks, np.array(0.5))
    given = "For the blocks 2x², (2x)², 2x², (2x)² at 0.5"
    if got is None:
        raise Wrong(
            f"{given}, the gradient was None, not 512. A block run under no_grad leaves no graph, "
            "so run it again outside before you call backward, and return the last gradient."
        )
    if isinstance(got, Variable):
        raise Wrong(f"{given}, the result was a Variable. Return its gradient, an array.")
    if not np.allclose(got, 512):
        cause = " That is the slope of the first block alone: set `y.grad` before each backward."
        raise Wrong(f"{given}, the gradient was {got}, not 512.{cause * np.allclose(got, 2)}")
    if max(alive) > 2:  # the last block's output may still have a name while the next one runs
        raise Wrong(
            f"The gradient is right, but the graphs of {max(alive)} blocks were in memory at once. "
            "Go forward under no_grad, and let each rebuilt graph go after its backward."
        )

    with using_config("enable_backprop", True):
        got = answer([square, square, lambda x: add(x, x)], np.array([0.5, -1.5]))
    expect("The blocks x², x², 2x at [0.5, -1.5]", got, [1, -27])
