"""Exercises of lesson 79."""

from typing import Any

import numpy as np

from .comparing import expect, explained, shown
from .registry import Wrong, exercise

_FOLD = """
import numpy as np

def fold_into(out, x, steps):
    out[:] = 0
    for index in np.ndindex(x.shape):
        out[np.dot(index, steps)] += x[index]
    return out
"""


@exercise(
    "79.fold_into",
    hints=(
        "A place is each index times its step, added up. What must happen to `out` first?",
        "Set `out[:] = 0`. Then for each index, `out[np.dot(index, steps)] += x[index]`.",
    ),
    solution=_FOLD,
    reason="A step of 0 sends a whole axis to one place. The steps (1, 1) sum the anti-diagonals.",
    mistakes={
        _FOLD.replace("    out[:] = 0\n", ""): "Clear",
        _FOLD.replace("+=", "="): "only the last",
        _FOLD.replace("out[:] = 0", "out = np.zeros(len(out))"): "a new array",
    },
    harmless={"np.dot(index, steps) -> np.dot(steps, index)": "the order makes no difference"},
    guard_inputs=False,
)
def fold_into(answer: Any) -> None:
    for shape, steps, size in [
        ((2, 3), (1, 0), 2),
        ((2, 3), (0, 1), 3),
        ((2, 3), (1, 1), 5),
        ((2, 3, 2), (2, 0, 1), 4),
        ((4,), (0,), 1),
    ]:
        x = np.arange(1.5, np.prod(shape) + 1).reshape(shape)
        original, out, last = x.copy(), np.full(size, 100.0), np.zeros(size)
        places = np.tensordot(steps, np.indices(shape), 1).ravel()
        right, last[places] = np.bincount(places, x.ravel(), size), x.ravel()
        got = answer(out, x, steps)
        if isinstance(got, np.ndarray) and got is not out:
            raise Wrong("You returned a new array. The next kernel will read `out`, so fill that.")
        advice = ""
        if np.allclose(out, right + 100):
            advice = "Clear `out` first."
        elif np.allclose(out, last):
            advice = "Each place kept only the last element that went to it."
        expect(f"{shown(original)} with steps {steps}, into an `out` of 100s,", got, right, advice)
        if not np.array_equal(x, original):
            raise Wrong("`x` was changed. Only `out` may be.")


_LOOPS = """
def loops(lines):
    available, groups = {}, {}
    for name, operation, *operands in lines:
        stage = max(available.get(x, 0) for x in operands)
        available[name] = stage + (operation == "sum")
        groups.setdefault(stage, []).append(name)
    return [groups[stage] for stage in sorted(groups)]
"""


@exercise(
    "79.loops",
    hints=(
        "Note the first stage in which each name can be used. For a sum that is not its own.",
        "A line's stage is the largest `available` of its operands, with 0 for an input. Its name "
        "is available in that stage, or for a sum in the next. Collect the names by stage.",
    ),
    solution=_LOOPS,
    reason="A sum runs in the loop that feeds it, and only those who use it must wait.",
    mistakes={
        _LOOPS.replace(' + (operation == "sum")', ""): "not finished",
        _LOOPS.replace("setdefault(stage,", "setdefault(available[name],"): "may join",
        _LOOPS.replace("max(", "min("): "d uses",
    },
    harmless={
        "available.get(x, 0) -> available.get(x, 1)": "every stage rises by one",
        "sorted(groups) -> groups": "a stage is first met after the one before it",
    },
)
def loops(answer: Any) -> None:
    cases: list[tuple[str, list[str]]] = [
        ("a exp x; s sum a; y neg s", ["a s", "y"]),
        ("a exp x; s sum a; d div a s; b neg a; t sum b", ["a s b t", "d"]),
        ("s sum x; c sub s x; q mul c c; v sum q; y div c v; z add y w", ["s", "c q v", "y z"]),
        ("a neg x; b add a x", ["a b"]),
    ]
    for text, groups in cases:
        lines = [tuple(line.split()) for line in text.split(";")]
        got, right = answer(list(lines)), [group.split() for group in groups]
        if got == right:
            continue
        advice = ""
        if isinstance(got, list) and all(isinstance(group, list) for group in got):
            stage = {name: i for i, group in enumerate(got) for name in group}
            sums = {name: operands[0] for name, op, *operands in lines if op == "sum"}
            early = [
                f" {name} uses the sum {x}, which is not finished until its loop has ended."
                for name, _, *operands in lines
                for x in operands
                if x in sums and name in stage and x in stage and stage[name] <= stage[x]
            ]
            late = [s for s, x in sums.items() if x in stage and stage.get(s, 0) > stage[x]]
            if late:
                advice = f" The sum {late[0]} may join the loop that feeds it."
            elif early:
                advice = early[0]
        raise Wrong(f"For {lines} you gave {got!r}, not {right}.{advice}")


_UNPOOL = """
import numpy as np

def unpool(gy, x, size, stride, pad):
    gx = np.zeros(len(x))
    for place, g in enumerate(gy):
        start = place * stride - pad
        inside = [w for w in range(start, start + size) if 0 <= w < len(x)]
        gx[max(inside, key=lambda w: x[w])] += g
    return gx
"""


@exercise(
    "79.unpool",
    hints=(
        "At each place, cell j covers pixel `place * stride + j - pad`. Which of those exist?",
        "List the pixels w of the window with `0 <= w < len(x)`. `max(pixels, key=lambda w: x[w])` "
        "is the first of the largest. Add that place's gradient there.",
    ),
    solution=_UNPOOL,
    reason="Each place has exactly one winner, and a pixel may win in several places.",
    mistakes={
        _UNPOOL.replace("+= g", "= g"): "several places",
        _UNPOOL.replace("max(inside,", "max(inside[::-1],"): "the first",
        _UNPOOL.replace("0 <= w <", "w <"): "negative index",
    },
)
def unpool(answer: Any) -> None:
    overlap = "A pixel that wins in several places gets all their gradients."
    tie = "In a tie, the first pixel takes all."
    wrapped = "A negative index is padding, and not the far end of x."
    cases: list[tuple[list[float], tuple[int, int, int], list[float], list[tuple]]] = [
        ([1, 4, 3, 2, 9], (2, 2, 0), [0, 1.5, 10, 0, 0], []),
        ([1, 5, 2, 3], (2, 1, 0), [0, 11.5, 0, -100], [([0, 10, 0, -100], overlap)]),
        ([2, 2, 0, 0], (2, 2, 0), [1.5, 0, 10, 0], [([0, 1.5, 0, 10], tie)]),
        ([-3, -4, -5, -2, -1], (3, 2, 1), [1.5, 0, 0, 10, -100], [([0, 0, 0, 10, -98.5], wrapped)]),
        ([0.5, 0.2, 0.1, 0.7, 0.9, 0.3], (4, 3, 2), [1.5, 0, 0, 0, -90, 0], []),
    ]
    for x, (size, stride, pad), right, slips in cases:
        gy = np.array([1.5, 10, -100])[: (len(x) + 2 * pad - size) // stride + 1]
        given = f"x = {x} and gy = {shown(gy)}, with size {size}, stride {stride} and pad {pad},"
        with explained(IndexError, "out of bounds", f"{given} made you index beyond an array."):
            got = answer(gy, np.array(x, float), size, stride, pad)
        advice = next((why for slip, why in slips if np.array_equal(got, slip)), "")
        expect(given, got, right, advice)


_LAID = """
import numpy as np

def laid_like(x):
    order = np.argsort([-abs(stride) for stride in x.strides])
    stored = np.empty([x.shape[axis] for axis in order], x.dtype)
    return stored.transpose(np.argsort(order))
"""


@exercise(
    "79.laid_like",
    hints=(
        "Sort the axes by the size of their strides, and make a plain array in that order.",
        "With `order` from the largest `abs(stride)` to the smallest, make `np.empty` of the sizes "
        "in that order, and transpose it by the inverse, `np.argsort(order)`.",
    ),
    solution=_LAID,
    reason="The plain array fixes the memory, and the inverse gives each axis its number back.",
    mistakes={
        _LAID.replace("transpose(np.argsort(order))", "transpose(order)"): "the inverse",
        _LAID.replace("-abs(stride)", "-stride"): "A reversed axis",
        _LAID.replace(", x.dtype", ""): "dtype",
    },
)
def laid_like(answer: Any) -> None:
    block = np.zeros((2, 3, 4, 5), np.float32)
    for x in [block[0, 0].T, block.transpose(0, 3, 1, 2), block[::-1, :, ::2], np.zeros((3, 2))]:
        got, right = answer(x), np.empty_like(x)
        given = f"For shape {x.shape} and strides {x.strides}"
        if not isinstance(got, np.ndarray) or np.may_share_memory(got, x):
            raise Wrong(f"{given}, return a new array.")
        if got.dtype != x.dtype:
            raise Wrong(f"{given}, your array has the dtype {got.dtype}, and x has {x.dtype}.")
        if got.shape != x.shape:
            is_laid = sorted(got.shape) == sorted(x.shape)
            advice = " The way back from an order is the inverse of it." if is_laid else ""
            raise Wrong(f"{given}, your array has shape {got.shape}.{advice}")
        if got.strides != right.strides:
            is_reversed = min(x.strides) < 0
            advice = (
                " A reversed axis has a negative stride: go by its size." if is_reversed else ""
            )
            raise Wrong(f"{given}, your strides are {got.strides}, not {right.strides}.{advice}")


_ONLINE = """
import numpy as np

def peak_and_total(chunks):
    peak, total = -np.inf, 0.0
    for chunk in chunks:
        new = max(peak, chunk.max())
        total = total * np.exp(peak - new) + np.exp(chunk - new).sum()
        peak = new
    return peak, total
"""


@exercise(
    "79.peak_and_total",
    hints=(
        "exp(x - new) is exp(x - old) times exp(old - new), whatever x is.",
        "Start from -inf and 0. For each chunk find the new peak, multiply the total by "
        "`np.exp(peak - new)`, and add `np.exp(chunk - new).sum()`.",
    ),
    solution=_ONLINE,
    reason="One factor brings all the old terms up to date, and `exp` sees no positive number.",
    mistakes={
        _ONLINE.replace("total * np.exp(peak - new)", "total"): "must be scaled",
        _ONLINE.replace("-np.inf", "0.0"): "start from",
        _ONLINE.replace("max(peak, chunk.max())", "chunk.max()"): "the last chunk",
    },
    harmless={"(-np.inf, 0.0) -> (-np.inf, 1.0)": "the first factor is 0"},
)
def peak_and_total(answer: Any) -> None:
    def one_at_a_time(rows: list[list[float]]) -> Any:
        buffer = np.empty(3)  # each chunk overwrites the last, so keeping them is of no use
        for row in rows:
            buffer[: len(row)] = row
            yield buffer[: len(row)]
            if not np.array_equal(buffer[: len(row)], row):
                raise Wrong("A chunk was changed, and its owner may still need it.")

    cases: list[list[list[float]]] = [
        [[1, 2], [3.5, 0.5, 3]],
        [[4, 1.5], [2], [3, 0]],
        [[-1000, -1001], [-999.5]],
        [[0, 1], [1000, 999], [-5, 998]],
    ]
    for rows in cases:
        with np.errstate(all="ignore"):
            got = answer(one_at_a_time(rows))
        if not isinstance(got, tuple | list) or len(got) != 2:
            raise Wrong(f"Return two numbers, the peak and the total, and not {got!r}.")
        scores = np.concatenate(rows)
        causes = {0: "A maximum must start from -inf.", max(rows[-1]): "That is the last chunk's."}
        advice = next((why for peak, why in causes.items() if np.array_equal(got[0], peak)), "")
        expect(f"For the chunks {rows}, the peak", got[0], scores.max(), advice)
        peaks = np.maximum.accumulate([max(row) for row in rows])
        unscaled = sum(np.exp(np.array(row) - peak).sum() for row, peak in zip(rows, peaks))
        is_unscaled = isinstance(got[1], float) and np.isclose(got[1], unscaled)
        advice = "When the peak rises, the total so far must be scaled." if is_unscaled else ""
        right = np.exp(scores - scores.max()).sum()
        expect(f"For the chunks {rows}, the total", got[1], right, advice)
