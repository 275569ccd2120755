"""Exercises of lesson 73."""

from typing import Any

import numpy as np

from dezero_steps.step73 import Config, Profile, Variable, jit, jvp, profile, using_config
from dezero_steps.step73 import functions as F
from dezero_steps.step73.profiling import Call

from .comparing import expect, explained
from .registry import Wrong, exercise

_SPEEDUP = """
def speedup(p, names, factor):
    part = sum(cost.seconds for name, cost in p.totals().items() if name in names)
    return p.seconds / (p.seconds - part + part / factor)
"""


@exercise(
    "73.speedup",
    hints=(
        "Split `p.seconds` in two: the part that gets faster, and all the rest.",
        "Add up `cost.seconds` for the items of `p.totals()` whose name is in `names`. The new "
        "time is `p.seconds - part + part / factor`. Divide the old time by it.",
    ),
    solution=_SPEEDUP,
    reason="Only the named part shrinks, so the rest sets a limit that no factor can pass.",
    mistakes={
        _SPEEDUP.replace("cost.seconds", "cost.forward"): "backward time",
        _SPEEDUP.replace("p.seconds", "sum(call.seconds for call in p.calls)"): "between the calls",
        """
        def speedup(p, names, factor):
            part = sum(p.totals()[name].seconds for name in names)
            return p.seconds / (p.seconds - part + part / factor)
        """: "never ran",
    },
)
def speedup(answer: Any) -> None:
    times = {"Pow": (4.5, 1.5), "Linear": (0.5, 2.0), "Tanh": (0.25, 0.5)}
    calls = [
        Call(name, "Net", is_backward, seconds, 0)
        for name, pair in times.items()
        for is_backward, seconds in zip((False, True), pair)
    ]

    def law(whole: float, part: float, factor: float) -> float:
        return whole / (whole - part + part / factor)

    for whole, names, factor in [
        (10, ["Pow"], 3),
        (12.5, ["Tanh", "Linear"], 1.5),
        (10, ["Exp", "Pow"], 100),
    ]:
        with explained(KeyError, "Exp", "`Exp` never ran, so it has no total. It saves nothing."):
            got = answer(Profile(list(calls), whole), names, factor)
        forward, backward = np.sum([times[name] for name in names if name in times], axis=0)
        slips = {
            law(whole, forward, factor): "The backward time shrinks too.",
            law(9.25, forward + backward, factor): "The time between the calls counts too.",
        }
        causes = (why for slip, why in slips.items() if np.isscalar(got) and np.isclose(got, slip))
        given = f"A block of {whole} s, with {forward + backward} s in {names}, and factor {factor}"
        expect(given, got, law(whole, forward + backward, factor), next(causes, ""))


_STEPS = """
from dezero_steps.step73 import Function, functions as F

class Steps(Function):
    def forward(self, x):
        return tuple(x[:, i] for i in range(x.shape[1]))

    def backward(self, *gys):
        return F.stack(gys, axis=1)
"""


@exercise(
    "73.steps",
    hints=(
        "Several outputs are a tuple. Along which axis do their gradients go back together?",
        "Return `tuple(x[:, i] for i in range(x.shape[1]))`, and `F.stack(gys, axis=1)`.",
    ),
    solution=_STEPS,
    reason="The T gradients arrive together, so each is written once, and no zeros are needed.",
    mistakes={
        _STEPS.replace("axis=1", "axis=0"): "axis 1",
        _STEPS.replace("tuple(", "list("): "a tuple",
        _STEPS.replace("x[:, i]", "x[:, i].copy()"): "views",
    },
)
def steps(answer: Any) -> None:
    for shape in [(2, 3, 4), (3, 2)]:
        data = np.arange(np.prod(shape)).reshape(shape) / 2
        x, weights = Variable(data.copy()), np.cos(data)
        with explained(TypeError, "not list", "Return several outputs as a tuple, not a list."):
            with profile() as p:
                ys = answer()(x)
        if not isinstance(ys, list) or len(ys) != shape[1]:
            raise Wrong(f"An x of shape {shape} should give {shape[1]} outputs, one for each step.")
        for i, y in enumerate(ys):
            expect(f"For an x of shape {shape}, output {i}", y, data[:, i])
        if made := p.calls[0].bytes:
            raise Wrong(f"Your forward made {made} bytes of new arrays. Return views.")

        loss: Any = sum(F.sum(y * weights[:, i]) for i, y in enumerate(ys))
        swapped = f"gradient of shape {(shape[1], shape[0], *shape[2:])}"
        with explained(ValueError, swapped, "The steps lie along axis 1, so stack them there."):
            loss.backward()
        expect(f"For an x of shape {shape} and a weighted sum, x.grad", x.grad, weights)


_HELD = """
from dezero_steps.step73.gradients import ancestors
from dezero_steps.step73.guards.versions import owner_of

def held(y):
    variables = [y, *(x for f in ancestors([y]) for x in f.inputs)]
    owners = [owner_of(x.data) for x in variables]
    return sum({id(owner): owner.nbytes for owner in owners}.values())
"""


@exercise(
    "73.held",
    hints=(
        "List the variables first. Then do as `memory_of` does.",
        "For `y`, and each `x` in `f.inputs` of each ancestor, take `owner_of(x.data)`. Put its "
        "`nbytes` in a dictionary under its `id`, and add up the values.",
    ),
    solution=_HELD,
    reason="Memory is freed an owner at a time, and only when the last view of it has gone.",
    mistakes={
        _HELD.replace("[y, *(", "[*("): "y's own array",
        _HELD.replace("owner_of(x.data)", "x.data"): "A view",
        _HELD.replace(
            "{id(owner): owner.nbytes for owner in owners}.values()",
            "owner.nbytes for owner in owners",
        ): "only once",
    },
)
def held(answer: Any) -> None:
    x, w = Variable(np.ones(100)), Variable(np.ones(10, np.float32))
    cases: list[tuple[str, Variable, int, dict[int, str]]] = [
        ("sin(x)", F.sin(x), 1600, {800: "Count y's own array, as well as the inputs."}),
        ("x * x", x * x, 1600, {2400: "An array that is used twice is held only once."}),
        ("x[:10]", x[:10], 800, {880: "A view has no memory of its own."}),
        ("sum(sin(x)[:10] * w)", F.sum(F.sin(x)[:10] * w), 1728, {}),
        ("Variable(x.data[:10])", Variable(x.data[:10]), 800, {80: "It keeps its whole owner."}),
    ]
    for text, y, right, slips in cases:
        got = answer(y)
        given = f"With 800 bytes in x{' and 40 in w' if 'w' in text else ''}, y = {text}"
        expect(given, got, right, slips.get(got, "") if isinstance(got, int) else "")


_INCLUSIVE = """
def inclusive(p):
    seconds = {}
    for path, cost in p.totals("layer").items():
        while path:
            seconds[path] = seconds.get(path, 0) + cost.seconds
            path = path.rpartition("/")[0]
    return seconds
"""


@exercise(
    "73.inclusive",
    hints=(
        'The time of "Net/head/l0" goes to three entries. Which?',
        'For each `path, cost` of `p.totals("layer")`, add `cost.seconds` to the entry of the '
        'path. Then shorten it with `path.rpartition("/")[0]`, and repeat until nothing is left.',
    ),
    solution=_INCLUSIVE,
    reason="Each row goes to its own layer and to every holder, so these totals overlap.",
    mistakes={
        _INCLUSIVE.replace("cost.seconds", "cost.forward"): "both directions",
        """
        def inclusive(p):
            return {name: cost.seconds for name, cost in p.totals("layer").items()}
        """: "made no call",
        """
        def inclusive(p):
            costs = p.totals("layer")
            names = {path.rsplit("/", n)[0] for path in costs for n in range(5)}
            return {
                name: sum(cost.seconds for path, cost in costs.items() if path.startswith(name))
                for name in names
            }
        """: "is not inside",
    },
)
def inclusive(answer: Any) -> None:
    own = {
        "Net/body/l1": 1.5,
        "Net/body/l10": 3.0,
        "Net/head": 6.0,
        "Net": 12.0,
        "(no layer)": 0.75,
    }
    calls = [
        Call("Linear", name, is_backward, seconds * share, 0)
        for name, seconds in own.items()
        for is_backward, share in [(False, 1 / 3), (True, 2 / 3)]
    ]
    got, right = answer(Profile(calls, 30)), own | {"Net/body": 4.5, "Net": 22.5}
    if not isinstance(got, dict):
        raise Wrong(f"You returned a {type(got).__name__}, and not a dictionary.")
    if set(got) != set(right):
        cause = " Net/body made no call, but it holds layers that did." * (set(got) == set(own))
        raise Wrong(f"For the layers {list(own)}, your keys are {list(got)}.{cause}")
    for name, seconds in right.items():
        advice = ""
        if np.isclose(got[name], seconds / 3):
            advice = "Count both directions."
        elif name == "Net/body/l1" and np.isclose(got[name], 4.5):
            advice = "Net/body/l10 begins with the same letters, but is not inside it."
        expect(f"For layers whose own seconds are {own}, {name!r}", got[name], seconds, advice)


_LEFTOVERS = """
from dezero_steps.step73 import Config, using_config
from dezero_steps.step73.levels import Level

class Leftovers(Level):
    def __init__(self):
        super().__init__(Config.level)
        self.names = []

    def intercept(self, f, inputs):
        self.names.append(type(f).__name__)
        with using_config("level", self.outer):
            return f(*inputs)

    @property
    def needs_each_call(self):
        return self.outer.needs_each_call
"""


@exercise(
    "73.leftovers",
    hints=(
        "`intercept` is much like `Listener`'s. What does `jit` ask a level before it unfolds?",
        "Append `type(f).__name__`, and return `f(*inputs)` under `self.outer`. Add a `@property` "
        "called `needs_each_call`, which returns `self.outer.needs_each_call`.",
    ),
    solution=_LEFTOVERS,
    reason="The level has no need of its own to see inside, so it speaks for those further out.",
    mistakes={
        _LEFTOVERS.partition("    @property")[0]: "unfolded",
        _LEFTOVERS.replace("self.outer.needs_each_call", "False"): "further out",
        _LEFTOVERS.replace("    @property\n", ""): "@property",
    },
)
def leftovers(answer: Any) -> None:
    W = np.array([[1.0, 2.0], [3.0, 5.0]])
    data, tangent = np.array([[0.5, -1.0]]), np.array([[2.0, 0.25]])
    product = jit(lambda x: x @ W)  # a plan with no kernel, so the check needs no C compiler
    heard: list[list[str]] = []

    def program(x: Variable) -> Variable:
        level = answer()
        if callable(level.needs_each_call):
            raise Wrong("`needs_each_call` is a method, which counts as true. Put @property on it.")
        if Config.level.needs_each_call and not level.needs_each_call:
            raise Wrong("Inside `jvp`, your level lets jit compile. Ask the level further out.")
        with using_config("level", level):
            y = F.sin(product(x * x))
        heard.append(level.names)
        return y

    given = "sin(product(x * x)), with a jitted product,"
    product(data)
    with explained(RecursionError, "recursion", "Make the call under `self.outer`."):
        expect(given, program(Variable(data)), np.sin(data**2 @ W))
    if heard[0] != ["Mul", "Sin"]:
        cause = " The product unfolded: see `needs_each_call`." * ("MatMul" in heard[0])
        raise Wrong(f"{given} left the names {heard[0]}, not ['Mul', 'Sin'].{cause}")
    right = np.cos(data**2 @ W) * (2 * data * tangent @ W)
    expect(f"Inside `jvp`, the tangent of {given}", jvp(program, [data], [tangent])[1], right)
