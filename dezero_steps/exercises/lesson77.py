"""Exercises of lesson 77."""

from typing import Any

import numpy as np

from dezero_steps.step77 import Rows, Variable, grad, vmap
from dezero_steps.step77 import functions as F

from .comparing import expect, shown
from .registry import Wrong, exercise


def _numbers(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).integers(1, 20, shape) / 2


def _rows(array: np.ndarray, mapped: bool, count: int) -> Rows:
    shape = array.shape[1:] if mapped else array.shape
    return Rows(shape, array.dtype, Variable(array.copy()), mapped, count)


def _gave(got: Any, slip: np.ndarray) -> bool:
    data = got.data if isinstance(got, Variable) else got
    return np.shape(data) == slip.shape and np.allclose(data, slip)


def _has_graph(got: Any, *xs: Rows) -> None:
    """Require a rule's result to have been computed by functions."""
    if not isinstance(got, Variable) or not all(
        g.data.any() for g in grad([got * got], [x.value for x in xs])
    ):
        raise Wrong("The numbers are right, but have no gradient. Use `value`, not its `.data`.")


def _ran_once(name: str, calls: list) -> None:
    if len(calls) != 1:
        raise Wrong(f"The numbers are right, but `{name}` ran {len(calls)} times. Use `vmap`.")


_OUTER = """
from dezero_steps.step77 import functions as F

def outer_rule(a, b):
    return F.expand_dims(a.value, -1) * F.expand_dims(b.value, -2)
"""


@exercise(
    "77.outer_rule",
    hints=(
        "One call is a column (m, 1) times a row (1, n). Where do those ones go in `value`?",
        "Count from the right, and the same line suits mapped and shared: expand `a.value` at "
        "-1 and `b.value` at -2, and multiply.",
    ),
    solution=_OUTER,
    reason="(N, m, 1) times (N, 1, n) broadcasts to (N, m, n), and still does if one lacks its N.",
    mistakes={
        _OUTER.replace("a.value, -1", "a.value, -2").replace("b.value, -2", "b.value, -1"): (
            "transposed"
        ),
        _OUTER.replace(".value", ".value.data"): "have no gradient",
    },
)
def outer_rule(answer: Any) -> None:
    for m, n in [(3, 3), (2, 4)]:
        for a_mapped, b_mapped in [(True, True), (True, False), (False, True)]:
            a, b = _numbers(3, m), _numbers(3, n)[::-1] - 2
            a, b = a if a_mapped else a[0], b if b_mapped else b[0]
            xs = _rows(a, a_mapped, 3), _rows(b, b_mapped, 3)
            got, right = answer(*xs), a[..., :, None] * b[..., None, :]
            advice = "Each matrix is transposed." if _gave(got, right.transpose(0, 2, 1)) else ""
            expect(f"Your rule, on the values {shown(a)} and {shown(b)},", got, right, advice)
            _has_graph(got, *xs)


_CENTRE = """
from dezero_steps.step77 import functions as F

def centre_rule(x, axis):
    return x.value - F.mean(x.value, x.shifted(axis), keepdims=True)
"""


@exercise(
    "77.centre_rule",
    hints=(
        "Do the same to `x.value`, but along other axes. Remember None and -1.",
        "`x.shifted(axis)` gives the axes for `F.mean`.",
    ),
    solution=_CENTRE,
    reason="With `keepdims`, the mean has as many axes as the value, so it needs no aligning.",
    mistakes={
        _CENTRE.replace("x.shifted(axis)", "axis"): "across the calls",
        _CENTRE.replace("x.shifted(axis)", "axis + 1"): "across the calls",
    },
)
def centre_rule(answer: Any) -> None:
    array = _numbers(2, 2, 3)
    for axis in (0, 1, -1, None, (0, -1)):
        x = _rows(array, True, 2)
        got = answer(x, axis)
        right = np.stack([row - row.mean(axis, keepdims=True) for row in array])
        mixed = any(_gave(got, array - array.mean(slip, keepdims=True)) for slip in (0, None))
        advice = "That mean was taken across the calls." if mixed else ""
        expect(f"Your rule, on {shown(array)} with axis={axis},", got, right, advice)
        _has_graph(got, x)


_PAIRS = """
from dezero_steps.step77 import vmap

def all_pairs(f, a, b):
    return vmap(lambda x: vmap(lambda y: f(x, y))(b))(a)
"""


@exercise(
    "77.all_pairs",
    hints=(
        "Write it as two loops first. Which is the outer one?",
        "For one x, `vmap(lambda y: f(x, y))(b)` is a row of the table. Map that over `a`.",
    ),
    solution=_PAIRS,
    reason="The outer `vmap` adds its axis last, and so in front.",
    mistakes={
        _PAIRS.replace("lambda x: vmap(lambda y", "lambda y: vmap(lambda x").replace(
            "(b))(a)", "(a))(b)"
        ): "the other way round",
        _PAIRS.replace("vmap(lambda x: vmap(lambda y: f(x, y))(b))(a)", "vmap(f)(a, b)"): (
            "only the diagonal"
        ),
    },
)
def all_pairs(answer: Any) -> None:
    calls = []

    def f(x: Any, y: Any) -> Variable:
        calls.append(x)
        return F.sum(x * x - y)

    for count in (2, 3):
        calls.clear()
        a, b = _numbers(2, 3), _numbers(count, 3)[::-1] + 1
        got, right = answer(f, a, b), (a * a).sum(1)[:, None] - b.sum(1)
        slips = {
            "The two axes are the other way round.": right.T,
            "That is only the diagonal: one `vmap` steps through both together.": right.diagonal(),
        }
        advice = next((why for why, slip in slips.items() if _gave(got, slip)), "")
        expect(f"sum(x² - y), for a = {shown(a)} and b = {shown(b)},", got, right, advice)
        _ran_once("f", calls)


_CLIPPED = """
from dezero_steps.step77 import grad, vmap
from dezero_steps.step77 import functions as F

def clipped_mean(loss, w, xs, limit):
    def clipped(x):
        (g,) = grad([loss(x)], [w])
        return g * limit / F.maximum(F.sqrt(F.sum(g * g)), limit)

    return F.mean(vmap(clipped)(xs), axis=0)
"""


@exercise(
    "77.clipped_mean",
    hints=(
        "Write the clipped gradient of one sample, with no `if`. Then map it, and take the mean.",
        "With `length = F.sqrt(F.sum(g * g))`, the clipped gradient is "
        "`g * limit / F.maximum(length, limit)`.",
    ),
    solution=_CLIPPED,
    reason="The clipping is inside `vmap`, so `F.sum` means one gradient, whatever its shape.",
    mistakes={
        _CLIPPED.replace("F.mean", "F.sum"): "the sum",
        _CLIPPED.replace("g * limit / F.maximum(F.sqrt(F.sum(g * g)), limit)", "g"): (
            "Nothing was clipped"
        ),
    },
)
def clipped_mean(answer: Any) -> None:
    vectors = np.array([[3.0, -4.0], [0.3, 0.4], [0.0, 0.0], [-1.0, 2.5]])
    for xs, limit in [(vectors, 2.0), (_numbers(3, 2, 2) - 4, 5.5)]:
        w = Variable(np.ones(xs.shape[1:]))
        calls: list = []

        def loss(x: Any, w: Variable = w, calls: list = calls) -> Variable:
            calls.append(x)
            return F.sum(w * x)

        got = answer(loss, w, xs, limit)
        right = np.mean([x * limit / max(np.linalg.norm(x), limit) for x in xs], axis=0)
        slips = {"That is the sum.": right * len(xs), "Nothing was clipped.": xs.mean(0)}
        advice = next((why for why, slip in slips.items() if _gave(got, slip)), "")
        expect(f"With the gradients {shown(xs)} and a limit of {limit}, you", got, right, advice)
        _ran_once("loss", calls)


_JACOBIAN = """
import numpy as np
from dezero_steps.step77 import jvp, vmap

def forward_jacobian(f, x):
    return vmap(lambda t: jvp(f, [x], [t])[1], out_axes=1)(np.eye(len(x)))
"""


@exercise(
    "77.forward_jacobian",
    hints=(
        "A tangent with a single 1 finds one column. Map over all such tangents.",
        "Map `lambda t: jvp(f, [x], [t])[1]` over `np.eye(len(x))`, with `out_axes=1`.",
    ),
    solution=_JACOBIAN,
    reason="x is shared, so the values are computed once. Only the tangents are examples.",
    mistakes={
        _JACOBIAN.replace(", out_axes=1", ""): "a column, not a row",
        _JACOBIAN.replace("[t])[1]", "[t])[0]"): "the value first",
    },
)
def forward_jacobian(answer: Any) -> None:
    W, calls = np.arange(6.0).reshape(3, 2), []

    def f(x: Variable) -> Variable:
        calls.append(x)
        return W @ x**2

    x = np.array([-1.5, 4.0])
    got, right = answer(f, x), W * 2 * x
    slips = {
        "Each tangent gives a column, not a row.": right.T,
        "`jvp` returns the value first, and the tangent second.": np.stack([W @ x**2] * 2, 1),
    }
    advice = next((why for why, slip in slips.items() if _gave(got, slip)), "")
    expect(f"The Jacobian of W @ x² at {shown(x)}, with W = {shown(W)},", got, right, advice)
    _ran_once("f", calls)


_LENGTH = """
import numpy as np
from dezero_steps.step77 import Function, Spec
from dezero_steps.step77 import functions as F

class Length(Function):
    def forward(self, x):
        return np.sqrt(np.sum(x * x))

    def backward(self, gy):
        return gy * self.inputs[0] / self.outputs[0]()

    def describe(self, x):
        return Spec((), x.dtype)

    def batch(self, x):
        return F.sqrt(F.sum(x.value * x.value, axis=1))
"""


@exercise(
    "77.length",
    hints=(
        "One call gives a single number. In `x.value`, which axis runs along each vector?",
        "Describe `Spec((), x.dtype)`. The rule is `F.sqrt` of the sum of squares along axis 1.",
    ),
    solution=_LENGTH,
    reason="The rule serves the outer graph, and the `backward` that was there serves the inner.",
    mistakes={
        _LENGTH.replace("axis=1", "axis=0"): "across the calls",
        _LENGTH.replace("Spec((),", "Spec(x.shape,"): "one call",
        _LENGTH.replace("x.value * x.value", "x.value.data ** 2"): "have no gradient",
    },
    guard_inputs=False,
)
def length(watched: Any) -> None:
    answer = watched.__base__  # the checker's subclass replaces `forward`, so it declares nothing
    if not (answer.declares("describe") and answer.declares("batch")):
        raise Wrong("Give the class both methods, `describe` and `batch`.")
    for array in (_numbers(3, 3) - 3, _numbers(2, 4).astype(np.float32)):
        x, right = _rows(array, True, len(array)), np.linalg.norm(array, axis=1)
        spec = answer().describe(x)
        if (getattr(spec, "shape", None), getattr(spec, "dtype", None)) != ((), array.dtype):
            raise Wrong(f"`describe` gave {spec}, but one call gives a single {array.dtype}.")
        got = answer().batch(x)
        mixed = _gave(got, np.linalg.norm(array, axis=0))
        advice = "That sum was taken across the calls." if mixed else ""
        expect(f"Your rule, on {shown(array)},", got, right, advice)
        _has_graph(got, x)
        expect(f"`forward`, on {shown(array[0])},", answer()(x.value[0]), right[0])
        slopes = vmap(lambda row: grad([3 * answer()(row)], [row])[0])(x.value)
        expect(f"The gradient of 3 × length at {shown(array)}", slopes, 3 * array / right[:, None])
        if not np.array_equal(x.value.data, array):
            raise Wrong("The input was changed in place, and may be needed again.")
