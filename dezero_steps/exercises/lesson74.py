"""Exercises of lesson 74."""

import weakref
from typing import Any

import numpy as np

from dezero_steps.step74 import Config, Function, Variable, grad, using_config
from dezero_steps.step74 import functions as F
from dezero_steps.step74.checkpointing import Checkpoint, Entry
from dezero_steps.step74.gradients import ancestors

from .comparing import expect
from .registry import Wrong, exercise


def _variable(*values: float) -> Variable:
    return Variable(np.array(values, float))


def _bytes_held(f: Any) -> int:
    """The size of the arrays among a function's attributes."""
    values = [value.data if isinstance(value, Variable) else value for value in vars(f).values()]
    return sum(value.nbytes for value in values if isinstance(value, np.ndarray))


_DEEPEST = """
def deepest(budget, c):
    return max(k * (budget - c * k) for k in range(budget + 1))
"""


@exercise(
    "74.deepest",
    hints=(
        "Once you have chosen k, how many checkpoints is there room for?",
        "There is room for `budget - c * k` segments of k layers. Try each k, and take the most.",
    ),
    solution=_DEEPEST,
    reason="Half of the room goes to checkpoints and half to one segment, which gives about "
    "budget² / 4c layers. Twice the memory holds four times the depth.",
    mistakes={
        "def deepest(budget, c):\n    return budget // c": "without checkpoints",
        "def deepest(budget, c):\n    return budget**2 // (4 * c)": "whole numbers",
    },
    harmless={
        "budget + 1 -> budget + 2": "A segment that long leaves no room, so it is never the best.",
    },
)
def deepest(answer: Any) -> None:
    for budget, c in [(24, 2), (6, 1), (7, 1), (30, 4), (100, 9), (10, 9), (2, 1), (5, 5), (0, 2)]:
        right = max(k * (budget - c * k) for k in range(budget + 1))
        got = answer(budget, c)
        causes = {
            budget // c: "That many fit without checkpoints.",
            budget**2 // (4 * c): "The formula's best k may be a fraction. Use whole numbers.",
        }
        advice = causes.get(got, "") if isinstance(got, int) and budget > 10 else ""
        expect(f"deepest({budget}, {c})", got, right, advice)


_UNROLL = """
from dezero_steps.step74 import checkpoint

def unroll(cell, h, xs, k):
    def segment(h, part):
        for x in part:
            h = cell(h, x)
        return h

    for start in range(0, len(xs), k):
        h = checkpoint(segment, h, xs[start : start + k])
    return h
"""


@exercise(
    "74.unroll",
    hints=(
        "Write an inner function that takes `h` through a few steps. It may take a list too.",
        "For `start` in `range(0, len(xs), k)`, do "
        "`h = checkpoint(segment, h, xs[start : start + k])`, where `segment` loops over its list.",
    ),
    solution=_UNROLL,
    reason="Only every k-th state stays. The weights, and each x, still get their whole gradient.",
    mistakes={
        _UNROLL.replace("checkpoint(segment, h,", "segment(h,"): "outside any checkpoint",
        _UNROLL.replace("len(xs), k)", "len(xs) - k + 1, k)"): "left over",
        """
        from dezero_steps.step74 import checkpoint

        def unroll(cell, h, xs, k):
            for x in xs:
                h = checkpoint(cell, h, x)
            return h
        """: "checkpoints of [1, 1, 1, 1, 1, 1] steps",
    },
)
def unroll(answer: Any) -> None:
    def cell(h: Variable, x: Variable) -> Variable:
        return F.sin(h * w + x)

    w, first = _variable(0.9, -1.2), _variable(0.3, 0.7)
    for steps, k, lengths in [(6, 3, [3, 3]), (7, 2, [2, 2, 2, 1]), (2, 5, [2])]:
        given = f"With {steps} steps and k = {k}"
        xs, states = [_variable(0.1 * t, 1 - 0.3 * t) for t in range(steps)], [first]
        for x in xs:
            states.append(cell(states[-1], x))
        got = answer(cell, first, xs, k)
        if not isinstance(got, Variable):
            raise Wrong(f"You returned a {type(got).__name__}, and not a variable.")
        short = np.array_equal(got.data, states[steps - steps % k].data)
        advice = "The steps that are left over were not taken." if short else ""
        expect(f"{given}, the last h", got, states[-1].data, advice)

        nodes = ancestors([got])
        if not all(isinstance(f, Checkpoint) for f in nodes):
            raise Wrong(f"{given}, the graph has functions that are outside any checkpoint.")
        found = [len(f.tape) // 3 for f in nodes]  # a step is three calls
        if sorted(found) != sorted(lengths):
            raise Wrong(f"{given}, you made checkpoints of {found} steps, not {lengths}.")
        for name, v in [("the first h", first), ("the cell's weight", w), ("xs[0]", xs[0])]:
            right = grad([states[-1]], [v])[0].data
            expect(f"{given}, the gradient of {name}", grad([got], [v])[0], right)


_INPUTS = """
from dezero_steps.step74 import using_config
from dezero_steps.step74.checkpointing import Witness

def inputs_of(f):
    witness = Witness()
    with using_config("level", witness):
        f()
    return {x for g in witness.called for x in g.inputs if x in witness}
"""


@exercise(
    "74.inputs_of",
    hints=(
        "Call `f` under a `Witness`. Each function in its `called` knows its own `inputs`.",
        "Collect each `x` of `g.inputs`, for each `g` in `witness.called`, if `x in witness`.",
    ),
    solution=_INPUTS,
    reason="Whatever the code reads, it must hand to a function, and the witness sees them all.",
    mistakes={
        _INPUTS.replace(" if x in witness", ""): "computed inside",
        _INPUTS.replace("x in witness}", "x.creator is None}"): "has a creator",
    },
)
def inputs_of(answer: Any) -> None:
    def f() -> Variable:
        runs.append(F.exp(b))
        return F.sin(a * w) - w

    runs: list[Variable] = []
    x, w, b = _variable(1, 2), _variable(3, 4), _variable(5)
    a, level = x * x, Config.level
    with using_config("level", level):  # so that an answer cannot leave its witness on duty
        got = answer(f)
        if Config.level is not level:
            raise Wrong("The witness is still the level. Set it with `using_config`.")
    if len(runs) != 1:
        raise Wrong(f"f was called {len(runs)} times, and not once.")
    if not isinstance(got, set) or not all(isinstance(v, Variable) for v in got):
        raise Wrong(f"You returned {got!r}, and not a set of variables.")
    names = {x: "x", w: "w", b: "b", a: "a"}
    found = sorted({names.get(v, "a value computed inside") for v in got})
    if found != ["a", "b", "w"]:
        advice = " `a` has a creator, but it is outside." if found == ["b", "w"] else ""
        raise Wrong(
            "After a = x * x, f computes exp(b), and returns sin(a * w) - w. "
            f"You found {found}, not ['a', 'b', 'w'].{advice}"
        )


_RUN_TAPE = """
def run_tape(tape, arrays):
    values = list(arrays)
    for entry in tape:
        if entry.kept is None:
            ys = entry.f.forward(*[values[i] for i in entry.inputs])
            values += ys if isinstance(ys, tuple) else [ys]
        else:
            values += entry.kept
    return values
"""


class _Halves(Function):
    def forward(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return x[:2], x[2:]


class _Once(Function):
    def forward(self, x: np.ndarray) -> np.ndarray:
        raise Wrong("You ran the `forward` of an entry that has kept its outputs. Use those.")


@exercise(
    "74.run_tape",
    hints=(
        "Follow `replay`. Every output takes one place in the list, and an array is one output.",
        "Start with `list(arrays)`. For each entry, add `entry.kept` if it is not None. If it is, "
        "call `entry.f.forward` on `values[i]` for each `i` in `entry.inputs`, and add the result, "
        "or each part of a tuple.",
    ),
    solution=_RUN_TAPE,
    reason="Positions are all the wiring that a computation needs. Variables are for the way back.",
    mistakes={
        _RUN_TAPE.replace("entry.kept is None", "True"): "has kept its outputs",
        _RUN_TAPE.replace("ys if isinstance(ys, tuple) else [ys]", "[ys]"): "one place",
        _RUN_TAPE.replace("list(arrays)", "arrays"): "changed",
    },
)
def run_tape(answer: Any) -> None:
    def compare(given: str, tape: list[Entry], right: list[np.ndarray]) -> None:
        got = answer(tape, [x.copy(), w.copy()])
        if not isinstance(got, list):
            raise Wrong(f"You returned a {type(got).__name__}, and not a list.")
        if len(got) != len(right):
            raise Wrong(
                f"For {given} you returned {len(got)} values, not {len(right)}. "
                "Each input and each output takes one place."
            )
        for i, (value, array) in enumerate(zip(got, right)):
            if isinstance(value, Variable):
                raise Wrong(f"Value {i} is a variable, and not an array.")
            expect(f"For {given}, value {i}", value, array)

    x, w, noise = np.array([1.5, 2, -3, 4]), np.array([0.5, -2]), np.array([7.0, 9.5])
    tape = [Entry(_Halves(), [0], [True, True], None)]
    values = [x, w, x[:2], x[2:]]
    compare("a tape that splits the first of two inputs in halves", tape, values)
    tape += [Entry(_Once(), [2], [True], [noise]), Entry(F.Sub(), [4, 1], [True], None)]
    compare("a longer tape with a kept output", tape, [*values, noise, noise - w])


_LOCAL = """
from dezero_steps.step74.gradients import backpropagate

def local_grads(f, xs, gy):
    grads = backpropagate([(f(*xs), gy)], xs, given=set(xs))
    return [grads[x] for x in xs]
"""


@exercise(
    "74.local_grads",
    hints=(
        "Call `f` on the variables themselves, and make the pass stop at them.",
        "`backpropagate([(y, gy)], xs, given=set(xs))` returns a dictionary. Make a list from it.",
    ),
    solution=_LOCAL,
    reason="The pass stops at xs, but the graph does not, so a second pass can go on through them.",
    mistakes={
        _LOCAL.replace(", given=set(xs)", ""): "counted twice",
        """
        from dezero_steps.step74 import Variable, grad

        def local_grads(f, xs, gy):
            leaves = [Variable(x.data) for x in xs]
            return grad([f(*leaves)], leaves, create_graph=True, gys=[gy])
        """: "no path back",
    },
)
def local_grads(answer: Any) -> None:
    x, gy = _variable(2, -1.5), _variable(0.5, 3)
    a = x * x
    given = "For f(a, x) = a * x * x, with a = x², x = [2, -1.5] and gy = [0.5, 3],"
    got = answer(lambda a, x: a * x * x, [a, x], gy)
    if not isinstance(got, list) or [isinstance(g, Variable) for g in got] != [True, True]:
        raise Wrong(f"{given} you returned {got!r}, and not a list of two variables.")
    ga, gx = got
    right = 2 * x.data**3 * gy.data
    expect(f"{given} the gradient of a", ga, x.data**2 * gy.data)
    too_far = np.array_equal(gx.data, 2 * right)
    advice = "The pass went on through a, so that way would be counted twice." if too_far else ""
    expect(f"{given} the gradient of x", gx, right, advice)
    (second,) = grad([gx], [x])
    advice = "" if second.data.any() else "Your result has no path back to x."
    expect(f"{given} the slope of x's gradient in x", second, 6 * x.data**2 * gy.data, advice)
    expect(f"{given} the slope of x's gradient in gy", grad([gx], [gy])[0], 2 * x.data**3)


_BITS = """
import numpy as np
from dezero_steps.step74 import Function

class BitMask(Function):
    def __init__(self, kept, ratio):
        self.bits, self.ratio = np.packbits(kept), ratio

    def forward(self, x):
        kept = np.unpackbits(self.bits, count=x.size).reshape(x.shape)
        return kept.astype(x.dtype) / (1 - self.ratio)
"""


@exercise(
    "74.BitMask",
    hints=(
        "`np.packbits` flattens an array, and fills its last byte up with zeros. x has the shape.",
        "Keep `np.packbits(kept)`. In `forward`, `np.unpackbits(self.bits, count=x.size)`, reshape "
        "it, convert it to `x.dtype`, and divide by `1 - ratio`.",
    ),
    solution=_BITS,
    reason="The mask now takes a 32nd of a float32 activation, for a little more time in a replay.",
    mistakes={
        _BITS.replace("np.packbits(kept), ratio", "kept, ratio").replace(
            "np.unpackbits(self.bits, count=x.size)", "self.bits"
        ): "bytes",
        _BITS.replace(".astype(x.dtype)", ""): "dtype",
    },
)
def bit_mask(answer: Any) -> None:
    for shape, ratio, dtype in [((4, 16), 0.2, np.float64), ((7, 3, 5), 0.75, np.float32)]:
        given = f"For the shape {shape} and the ratio {ratio}"
        kept = np.random.default_rng(0).random(shape) >= ratio
        f, x = answer(kept.copy(), ratio), np.full(shape, 3, dtype)
        if (size := _bytes_held(f)) > kept.size // 4:
            raise Wrong(f"{given}, you hold {size} bytes of arrays for {kept.size} elements.")
        for run in ("forward", "a second forward"):
            got = f.forward(x)
            expect(f"{given}, {run}", got, kept / (1 - ratio))
            if got.dtype != dtype:
                raise Wrong(f"x has the dtype {x.dtype}, but your mask has {got.dtype}.")


_JITTER = """
import numpy as np
from dezero_steps.step74 import Function

class SameJitter(Function):
    def __init__(self, seed):
        self.seed = seed

    def forward(self, x):
        return x + np.random.default_rng(self.seed).standard_normal(x.shape)

    def backward(self, gy):
        return gy

class Jitter(Function):
    repeatable = False

    def forward(self, x):
        self.seed = np.random.randint(1_000_000)
        return x + np.random.default_rng(self.seed).standard_normal(x.shape)

    def backward(self, gy):
        return gy

    def encore(self, y):
        return SameJitter(self.seed)
"""


@exercise(
    "74.Jitter",
    hints=(
        "By the time of `encore`, `self.seed` is known. Which function of x gives y from that?",
        "Write `SameJitter(seed)`: a `Jitter` whose `forward` uses the seed that it was given, "
        "with the same `backward`. Return `SameJitter(self.seed)`.",
    ),
    solution=_JITTER,
    reason="One integer stands for the whole array. The price is to draw the noise again.",
    mistakes={
        _JITTER.replace("SameJitter(self.seed)", "Jitter()"): "own generator",
        _JITTER.replace("SameJitter(self.seed)", "y"): "not a function",
        _JITTER.replace(
            "return SameJitter(self.seed)",
            "again = SameJitter(self.seed)\n        again.y = y\n        return again",
        ): "holds an array",
    },
    harmless={
        "False -> True": "With no `describe` it is opaque, and so is never run twice anyway.",
        "np.random.randint(1000000) -> np.random.randint(1000001)": "Any seed will do.",
    },
)
def jitter(answer: Any) -> None:
    x, f = Variable(np.array([[0.5, -2, 3], [1, 4, -1.5]])), answer()
    y, slope = f(x), np.full(x.shape, 3)
    expect("The gradient of 3 * y, through `Jitter`,", grad([3 * y], [x])[0], slope)
    first, ref, again = y.data.copy(), weakref.ref(y.data), f.encore(y.data)
    del y
    if not isinstance(again, Function):
        raise Wrong(f"`encore` returned a {type(again).__name__}, and not a function object.")
    if ref() is not None or _bytes_held(again):
        raise Wrong("Your encore holds an array. It needs only the seed.")
    for run in ("A replay", "A second replay"):
        before = np.random.get_state()
        y = again.unlinked()(x)
        if not all(map(np.array_equal, before, np.random.get_state())):
            raise Wrong(f"{run} drew from `np.random`'s own generator, or set it.")
        expect(run, y, first)
    expect("The gradient of 3 * y, through the encore,", grad([3 * y], [x])[0], slope)
