"""Exercises of lesson 78."""

import sys
import traceback
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

from dezero_steps.step78 import functions as F
from dezero_steps.step78 import placeholder
from dezero_steps.step78.compiler.plan import make_steps
from dezero_steps.step78.lazy.passes import Program

from .comparing import expect, explained
from .registry import Wrong, exercise


def _same(given: str, got: Any, right: Any, advice: str = "") -> None:
    if isinstance(got, np.ndarray) or got != right:
        raise Wrong(f"{given} gave {got!r}, not {right!r}. {advice}".strip())


def _peak(work: Any, *args: Any) -> int:
    """The most new memory that a call has in use at once."""
    tracemalloc.start()
    try:
        work(*args)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


_SETTLE = """
def settle(needs):
    order = []

    def visit(name):
        if name in needs and name not in order:
            for source in needs[name]:
                visit(source)
            order.append(name)

    for name in needs:
        visit(name)
    return order
"""


@exercise(
    "78.settle",
    hints=(
        "Write an inner function that settles one name, and call it on each key in turn.",
        "If a name is a key and is not yet in the list, settle each name that it reads, and only "
        "then append it.",
    ),
    solution=_SETTLE,
    reason="A name is appended only after all that it needs, and nothing else moves.",
    mistakes={
        _SETTLE.replace(" and name not in order", ""): "more than once",
        _SETTLE.replace("in needs[name]", "in reversed(needs[name])"): "not ['c', 'b', 'a']",
    },
)
def settle(answer: Any) -> None:
    cases = [
        ({"a": ["c", "x"], "b": ["x"], "c": ["x"]}, "cab"),
        ({"a": ["c", "b"], "b": ["x"], "c": ["y"]}, "cba"),
        ({"z": ["x"], "a": ["b"], "k": ["d", "d"], "b": ["z", "d"], "d": ["x"]}, "zdbak"),
    ]
    for needs, right in cases:
        got = answer(needs)
        repeats = isinstance(got, list) and len(set(got)) < len(got)
        _same(str(needs), got, list(right), "A name is there more than once." if repeats else "")


_SKIP = """
from dezero_steps.step78 import functions as F

def skip_log_of_exp(program):
    better = {}
    for node in program.nodes:
        maker = node.inputs[0].node
        if type(node.f) is F.Log and maker is not None and type(maker.f) is F.Exp:
            better[node.outputs[0]] = maker.inputs[0]
    return better
"""


@exercise(
    "78.skip_log_of_exp",
    hints=(
        "Look for each `Log` in `program.nodes`, and then at the node that makes its input.",
        "With `maker = node.inputs[0].node`, if that is an `Exp`, set "
        "`better[node.outputs[0]] = maker.inputs[0]`. Beware of a maker that is None.",
    ),
    solution=_SKIP,
    reason="Only the logarithm is replaced. `patch` drops the `exp` if nothing else reads it.",
    mistakes={
        _SKIP.replace(" and maker is not None", ""): "no node",
        _SKIP.replace("= maker.inputs[0]", "= node.inputs[0]"): "'log(exp(x))': 'exp(x)'",
        _SKIP.replace(" and type(maker.f) is F.Exp", ""): "'log(sin(x))': 'x'",
    },
)
def skip_log_of_exp(answer: Any) -> None:
    values: dict[str, Any] = {"x": placeholder((3,))}
    for calls in ["exp log", "sin log", "log exp", "exp sin", "sin exp log"]:
        text = "x"
        for name in calls.split():
            inner, text = text, f"{name}({text})"
            if text not in values:
                values[text] = getattr(F, name)(values[inner])
    names = {value: text for text, value in values.items()}
    with explained(AttributeError, "'NoneType'", "A placeholder has no node: its `node` is None."):
        got = answer(Program.of(list(names)))
    if not isinstance(got, dict) or not all(x in names for x in [*got, *got.values()]):
        raise Wrong("Return a dictionary whose keys and values are variables of the program.")
    _same(
        f"A program that computes {', '.join(values)}",
        {names[y]: names[x] for y, x in got.items()},
        {"log(exp(x))": "x", "log(exp(sin(x)))": "sin(x)"},
    )


_ROWS = """
def row_groups(lines, W):
    behind, groups = {}, {}
    for name, operation, *inputs in lines:
        count = max(behind.get(x, 0) for x in inputs)
        if operation == "matmul" and inputs[1] == W:
            groups.setdefault(count, []).append(name)
            count += 1
        behind[name] = count
    return list(groups.values())
"""


@exercise(
    "78.row_groups",
    hints=(
        "Keep a dictionary with the count of every name, and not only of the products.",
        "A line's count starts as `max(behind.get(x, 0) for x in inputs)`. If it is a product of "
        "W, file its name under that count, and add 1. Store the count in either case.",
    ),
    solution=_ROWS,
    reason="The count rises along every path through a product of W, so equals are independent.",
    mistakes={
        _ROWS.replace("        behind[name]", "            behind[name]"): "cannot run together",
        _ROWS.replace("max(", "sum("): "gave [['a', 'd'], ['c'], ['f'], ['g']]",
        _ROWS.replace("inputs[1] == W", "W in inputs"): "not [['a', 'd'], ['c', 'g'], ['f']]",
    },
    harmless={
        "behind.get(x, 0) -> behind.get(x, 1)": "Every count is 1 higher, so equals stay equal.",
        "count += 1 -> count += 2": "Every count is doubled, so equals stay equal.",
    },
)
def row_groups(answer: Any) -> None:
    lines = [
        ("a", "matmul", "x", "W"),
        ("b", "tanh", "a"),
        ("c", "matmul", "b", "W"),
        ("u", "matmul", "y", "U"),
        ("d", "matmul", "u", "W"),
        ("e", "add", "d", "c"),
        ("f", "matmul", "e", "W"),
        ("s", "add", "a", "d"),
        ("g", "matmul", "s", "W"),
        ("l", "matmul", "W", "x"),
        ("m", "mul", "x", "W"),
        ("v", "matmul", "a", "U"),
    ]
    for W, right in [("W", [["a", "d"], ["c", "g"], ["f"]]), ("U", [["u", "v"]]), ("V", [])]:
        got = answer(lines, W)
        groups = [g for g in got if isinstance(g, list)] if isinstance(got, list) else []
        is_early = any("c" in group and ("a" in group or "f" in group) for group in groups)
        advice = "A product and one that is computed from it cannot run together." * is_early
        _same(f"For {W}, the lines {lines}", got, right, advice)


_GRADIENT = """
import numpy as np

def weight_gradient(hs, gys):
    return np.concatenate(hs).T @ np.concatenate(gys)
"""


@exercise(
    "78.weight_gradient",
    hints=(
        "The sum of all the `h.T @ gy` is the gradient for one long batch.",
        "Put the `hs` above each other with `np.concatenate`, and the `gys` too. Then transpose "
        "the first, and multiply.",
    ),
    solution=_GRADIENT,
    reason="The product sums over its inner index, which now runs through every step's samples.",
    mistakes={
        """
        def weight_gradient(hs, gys):
            return sum(h.T @ gy for h, gy in zip(hs, gys))
        """: "a product for each",
        _GRADIENT.replace("(hs).T @ np.concatenate(gys)", "(gys).T @ np.concatenate(hs)"): "gave",
    },
)
def weight_gradient(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for batches in [(2, 2), (3, 2, 1)]:
        hs, gys = ([rng.integers(-3, 4, (n, size)) / 2 for n in batches] for size in (2, 3))
        right = sum(h.T @ gy for h, gy in zip(hs, gys))
        expect(f"With batches of {batches}, 2 inputs and 3 outputs, it", answer(hs, gys), right)
    rows = [np.ones((1, 300))] * 3
    if _peak(answer, rows, rows) > 1.5 * 300 * 300 * 8:
        raise Wrong(
            "The values are right, but you held several arrays as large as U, as a product for "
            "each time step does. Join the inputs first."
        )


_LOOPS = """
def fewest_loops(shape, steps):
    loops = []
    for size, step in zip(shape, steps):
        if size == 1:
            continue
        if loops and loops[-1][1] == step * size:
            size *= loops.pop()[0]
        loops.append((size, step))
    return loops
"""


@exercise(
    "78.fewest_loops",
    hints=(
        "Go through the axes from the first, and compare each with the last loop in your list.",
        "Skip a size of 1. If the last loop's step is `step * size`, pop it and multiply the "
        "sizes. Then append `(size, step)`.",
    ),
    solution=_LOOPS,
    reason="Where a row ends just as the next begins, one index can run through both.",
    mistakes={
        _LOOPS.replace("size == 1", "False"): "size 1",
        _LOOPS.replace(" and loops[-1][1] == step * size", ""): "not [(2, 8), (3, 1)]",
    },
)
def fewest_loops(answer: Any) -> None:
    cases: list[tuple[tuple, tuple, list]] = [
        ((2, 3), (3, 1), [(6, 1)]),
        ((2, 3), (8, 1), [(2, 8), (3, 1)]),
        ((2, 3), (1, 2), [(2, 1), (3, 2)]),
        ((4, 2, 3), (12, 6, 2), [(24, 2)]),
        ((5, 2, 3), (40, 3, 1), [(5, 40), (6, 1)]),
        ((5, 4, 2, 3), (99, 40, 3, 1), [(5, 99), (4, 40), (6, 1)]),
        ((4, 2, 3), (0, 0, 1), [(8, 0), (3, 1)]),
        ((2, 1, 3), (3, 7, 1), [(6, 1)]),
        ((1, 1), (1, 1), []),
    ]
    for shape, steps, right in cases:
        got = answer(shape, steps)
        idle = [(size, step) for size, step in zip(shape, steps) if size == 1]
        is_idle = isinstance(got, list) and any(loop in got for loop in idle)
        advice = "An axis of size 1 needs no loop." if is_idle else ""
        _same(f"The shape {shape} with the steps {steps}", got, right, advice)


_BLOCKS = """
def blocks_for(lives):
    busy_until, homes = {}, []
    for first, last in lives:
        free = [block for block, end in busy_until.items() if end < first]
        home = min(free, default=len(busy_until))
        busy_until[home] = last
        homes.append(home)
    return homes
"""


@exercise(
    "78.blocks_for",
    hints=(
        "For each block, remember the last step of its latest tenant.",
        "A block is free if that step is less than `first`. Take the lowest such block, or else "
        "the next new number, and note `last` for it.",
    ),
    solution=_BLOCKS,
    reason="A new block is made only when all are in use at one step, so no plan needs fewer.",
    mistakes={
        _BLOCKS.replace("end < first", "end <= first"): "still being read",
        _BLOCKS.replace("min(free", "max(free"): "not [0, 1, 2, 0, 1]",
    },
)
def blocks_for(answer: Any) -> None:
    cases = [
        ([(0, 1), (1, 2), (2, 3)], [0, 1, 0]),
        ([(0, 3), (1, 2), (2, 3), (4, 6), (5, 5)], [0, 1, 2, 0, 1]),
        ([(0, 9), (1, 2), (3, 7), (4, 5), (6, 8), (8, 9)], [0, 1, 1, 2, 2, 1]),
    ]
    for lives, right in cases:
        got = answer(lives)
        is_hasty = right == [0, 1, 0] and isinstance(got, list) and got == [0, 0, 0]
        advice = "In its last step a value is still being read." if is_hasty else ""
        _same(f"The lives {lives}", got, right, advice)


_LAYER = """
import numpy as np

def make_layer(shape, W):
    product = np.empty((shape[0], W.shape[1]))

    def layer(x):
        np.matmul(x, W, out=product)
        return np.tanh(product)

    return layer
"""


@exercise(
    "78.make_layer",
    hints=(
        "Of the two arrays that `np.tanh(x @ W)` makes, which one does the caller see?",
        "Make `product = np.empty((shape[0], W.shape[1]))` outside. Inside, fill it with "
        "`np.matmul(x, W, out=product)`, and return `np.tanh(product)`.",
    ),
    solution=_LAYER,
    reason="The product is never seen outside, so it can be reused. The result is handed over.",
    mistakes={
        _LAYER.replace("tanh(product)", "tanh(product, out=product)"): "overwrote",
        _LAYER.replace("np.matmul(x, W, out=product)", "product = x @ W"): "more than its result",
        _LAYER.replace("    def layer", "    W = W.copy()\n\n    def layer"): "doubled in place",
    },
    guard_inputs=False,
)
def make_layer(answer: Any) -> None:
    rng = np.random.default_rng(0)
    x, W = rng.normal(size=(2, 3)), rng.normal(size=(3, 4))
    right, doubled = np.tanh(x @ W), np.tanh(2 * x @ W)
    layer = answer(x.shape, W)
    if not callable(layer):
        raise Wrong(f"You returned a {type(layer).__name__}, and not a function of x.")
    first = layer(x)
    expect("The first call", first, right)
    expect("A call on -x", layer(-x), -right)
    expect("The first result, read again,", first, right, "The second call overwrote it.")
    W *= 2
    expect("A call after W was doubled in place", layer(x), doubled)
    tall = np.ones((10_000, 3))
    if _peak(answer(tall.shape, W), tall) > 1.5 * 10_000 * 4 * 8:
        raise Wrong("A call allocated more than its result. Make the product's array only once.")


_BORROWED = """
class Borrowed:
    def __init__(self, idle, make):
        self.idle = idle
        try:
            self.thing = idle.pop()
        except IndexError:
            self.thing = make()

    def __del__(self):
        self.idle.append(self.thing)
"""


@exercise(
    "78.borrowed",
    hints=(
        "Python calls `__del__` when the last reference to an object goes. It will need the list.",
        "Keep `idle` itself. Try `idle.pop()`, and on an `IndexError` call `make()`. In `__del__`, "
        "append the thing to the list.",
    ),
    solution=_BORROWED,
    reason="A thing is either in the list or in one loan, and so never has two users.",
    mistakes={
        _BORROWED.replace("idle.pop()", "idle[-1]"): "Two loans",
        _BORROWED.replace("__del__", "close"): "no `__del__`",
        _BORROWED.replace("self.idle = idle", "self.idle = list(idle)"): "that very list",
    },
    guard_inputs=False,
)
def borrowed(answer: Any) -> None:
    # Python only prints an error in `__del__`, and goes on. We need it, to name its line.
    errors: list[Any] = []

    def drop(loans: list[Any], i: int) -> None:
        del loans[i]
        if errors:
            raise errors[0]

    hook, sys.unraisablehook = sys.unraisablehook, lambda event: errors.append(event.exc_value)
    try:
        _lend(answer, drop)
    except Exception as error:
        traceback.clear_frames(error.__traceback__)  # ends the other loans, while we still listen
        raise
    finally:
        sys.unraisablehook = hook


def _lend(answer: Any, drop: Callable[[list[Any], int], None]) -> None:
    idle, new = ["a", "b"], iter("cdefgh")
    loans = [answer(idle, lambda: next(new)) for _ in range(3)]
    things = [getattr(loan, "thing", None) for loan in loans]
    advice = "Two loans have the same thing." if things[0] == things[1] == "b" else ""
    _same("Three loans from ['a', 'b'], where `make` gives 'c',", things, ["b", "a", "c"], advice)
    _same("Looking at the list while they are out", idle, [])
    drop(loans, 0)
    advice = "" if idle else "`__del__` must put the thing back in that very list."
    if not hasattr(answer, "__del__"):
        advice = "Your class has no `__del__`, which Python calls when an object goes."
    _same("Dropping the first, and looking at the list,", idle, ["b"], advice)
    drop(loans, 1)
    _same("Dropping the last as well", idle, ["b", "c"])


_LEFTOVERS = """
from collections import Counter

def leftovers(steps):
    return Counter(
        step.name for step in steps if step.f is not None and not step.f.declares("is_view")
    )
"""


@exercise(
    "78.leftovers",
    hints=(
        "Rule out the loops first, since None declares nothing. `Counter` is a dictionary.",
        'Count `step.name` where `step.f is not None and not step.f.declares("is_view")`.',
    ),
    solution=_LEFTOVERS,
    reason="Loops are compiled and views are mostly free, so these are what is left to NumPy.",
    mistakes={
        _LEFTOVERS.replace("step.f is not None and ", ""): "A loop's `f` is None",
        _LEFTOVERS.replace('not step.f.declares("is_view")', 'step.name != "GetItem"'): "Transpose",
    },
)
def leftovers(answer: Any) -> None:
    x: Any = placeholder((4, 4))
    y = F.concat([F.tanh(x @ x.T + 1)[:2] @ x, x.reshape(2, 8)[:, :4]])
    steps = make_steps(Program.of([y]), planned=True)
    with explained(AttributeError, "'NoneType'", "A loop's `f` is None, so test for that first."):
        got = answer(steps)
    given = f"The steps {', '.join(step.name for step in steps)}"
    _same(given, dict(got) if isinstance(got, dict) else got, {"MatMul": 2, "Concat": 1})
