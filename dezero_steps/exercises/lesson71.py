"""Exercises of lesson 71."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from dezero_steps.step71 import Config, GradientWarning, Parameter, Variable, using_config

from .comparing import expect, explained, shown
from .registry import Wrong, exercise


@contextmanager
def _heard() -> Iterator[list[warnings.WarningMessage]]:
    """Collect the guards' warnings, and no others."""
    with warnings.catch_warnings(record=True) as found:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", GradientWarning)
        yield found


def _variable(given: str, y: Any) -> Variable:
    if not isinstance(y, Variable):
        raise Wrong(f"{given} gave {shown(y)}. Return a variable, so that it has a gradient.")
    return y


_CHANGED = """
def changed_since(events, name):
    version, stamps = 0, {}
    for kind, who in events:
        if kind == "change":
            version += 1
            stamps[who] = version
        elif who == name:
            recorded_at = version
    return sorted(who for who in stamps if stamps[who] > recorded_at)
"""


@exercise(
    "71.changed_since",
    hints=(
        "Keep a counter, a dict of each variable's last version, and the reading at the call.",
        "At a change, add 1 and then stamp the variable. At the end, keep the variables whose "
        "stamp is greater than the reading at the call.",
    ),
    solution=_CHANGED,
    reason="A change just before the call has the call's own reading, so the test must be strict.",
    mistakes={
        _CHANGED.replace("> recorded_at", ">= recorded_at"): "just before the call",
        _CHANGED.replace("stamps[who] = version", "stamps.setdefault(who, version)"): "last change",
    },
    harmless={
        "(0, {}) -> (1, {})": "Only the order of the readings counts.",
        "version += 1 -> version += 2": "Only the order of the readings counts.",
    },
)
def changed_since(answer: Any) -> None:
    a, b, w = (("change", name) for name in "abw")
    f, g = ("call", "f"), ("call", "g")
    early = {"['a', 'w']": " `a` was changed just before the call, so f saw its new value."}
    again = {"[]": " It is a variable's last change that counts."}
    cases: list[tuple[list, str, list[str], dict[str, str]]] = [
        ([a, f, w], "f", ["w"], early),
        ([w, f, w], "f", ["w"], again),
        ([f, w, g, b, a, b], "f", ["a", "b", "w"], {}),
        ([f, w, g, b, a, b], "g", ["a", "b"], {}),
        ([a, b, f], "f", [], {}),
    ]
    for events, name, right, causes in cases:
        got = answer(list(events), name)
        if not isinstance(got, list) or got != right:
            cause = causes.get(repr(got), "")
            raise Wrong(f"For {events} and {name!r} you gave {got!r}, not {right}.{cause}")


_ROUND = """
from dezero_steps.step71 import grad

def play_round(critic_loss, generator_loss, w, a, lr):
    (gw,) = grad([critic_loss], [w])
    (ga,) = grad([generator_loss], [a])
    w.data -= lr * gw.data
    a.data -= lr * ga.data
"""


@exercise(
    "71.play_round",
    hints=(
        "Find both gradients before you change either parameter, and keep the two losses apart.",
        "`grad([critic_loss], [w])` and `grad([generator_loss], [a])` each return a list of one "
        "gradient. Then subtract `lr` times each one's `.data` from its parameter's.",
    ),
    solution=_ROUND,
    reason="Both passes read the graph while it is still true, and `grad` adds into no `.grad`.",
    mistakes={
        """
        from dezero_steps.step71 import grad

        def play_round(critic_loss, generator_loss, w, a, lr):
            w.data -= lr * grad([critic_loss], [w])[0].data
            a.data -= lr * grad([generator_loss], [a])[0].data
        """: "which was changed",
        """
        def play_round(critic_loss, generator_loss, w, a, lr):
            w.cleargrad()
            a.cleargrad()
            critic_loss.backward()
            generator_loss.backward()
            w.data -= lr * w.grad.data
            a.data -= lr * a.grad.data
        """: "both losses",
    },
    guard_inputs=False,
)
def play_round(answer: Any) -> None:
    w0, a0 = np.array([-1.5, 0.5]), np.array([2.0, -3.0])
    for lr in (0.25, 0.1):
        w, a = Parameter(w0.copy(), "w"), Parameter(a0.copy(), "a")
        w.grad, a.grad = Variable(np.full(2, 7.0)), Variable(np.full(2, 7.0))
        score = w * a
        with _heard() as heard:
            answer((score * score).sum(), -score.sum(), w, a, lr)
        if heard:
            raise Wrong(f"There was a warning: {heard[0].message}.")
        given = f"With the losses sum((wa)²) and -sum(wa), w = {w0}, a = {a0} and lr = {lr},"
        for x, start, own, other in [
            (w, w0, 2 * w0 * a0**2, -a0),
            (a, a0, -w0, 2 * a0 * w0**2),
        ]:
            slips = {
                "It moved by the slopes of both losses, added up.": start - lr * (own + other),
                "Its old gradient was added in.": start - lr * (own + 7),
                "It did not move: change its `.data`.": start,
            }
            advice = next((why for why, slip in slips.items() if np.allclose(x.data, slip)), "")
            expect(f"{given} the new {x.name}", x, start - lr * own, advice)


_CLIP = """
import numpy as np

def clip_weights(param, limit):
    np.clip(param.data, -limit, limit, out=param.data)
    param.mark_changed()
"""


@exercise(
    "71.clip_weights",
    hints=(
        "A write with `out=` or `[...] =` keeps the array, but does not call the setter.",
        "Call `np.clip(param.data, -limit, limit, out=param.data)`, and then own up to it.",
    ),
    solution=_CLIP,
    reason="`mark_changed` stamps the parameter and its memory, as the setter does after `+=`.",
    mistakes={
        _CLIP.replace("    param.mark_changed()\n", ""): "no warning",
        """
        import numpy as np

        def clip_weights(param, limit):
            param.data = np.clip(param.data, -limit, limit)
        """: "a new array",
    },
    harmless={
        "np.clip(param.data, -limit, limit, out=param.data) -> "
        "np.clip(-limit, param.data, limit, out=param.data)": "Both take the larger of the two.",
    },
    guard_inputs=False,
)
def clip_weights(answer: Any) -> None:
    start = np.array([[-2.5, 0.125, 0.5], [3.0, -0.25, -1.0]])
    for limit in (0.75, 2.0):
        array = start.copy()
        param = Parameter(array)
        y = Variable(np.ones((1, 3))) @ param.T
        answer(param, limit)
        expect(f"Clipping {shown(start)} to {limit}", param, np.clip(start, -limit, limit))
        if param.data is not array:
            raise Wrong("The values are right, but in a new array, so the views keep the old ones.")
        with _heard() as heard:
            y.backward()
        if not heard:
            raise Wrong(
                "The values are right, but a backward that read them gave no warning. "
                "The setter did not run, so say that you have changed the array."
            )


_ENTROPY = """
from dezero_steps.step71 import functions as F

def entropy(p):
    safe = F.where(p > 0, p, 1)
    return -F.sum(p * F.log(safe))
"""


@exercise(
    "71.entropy",
    hints=(
        "Choose before you take the logarithm. Which harmless input has a logarithm of 0?",
        "Take the logarithm of `F.where(p > 0, p, 1)`, and multiply that by p.",
    ),
    solution=_ENTROPY,
    reason="The logarithm never sees a 0, so there is no infinity to be multiplied by 0.",
    mistakes={
        _ENTROPY.replace("F.log(safe)", "F.log(p)"): "0 times infinity",
        _ENTROPY.replace("p * F.log(safe)", "F.where(p > 0, p * F.log(p), 0)"): "does not choose",
        _ENTROPY.replace("F.where(p > 0, p, 1)", "p + 1e-12"): "must be 0",
    },
)
def entropy(answer: Any) -> None:
    for data in (np.array([0.25, 0.0, 0.75]), np.array([[0.6, 1e-9], [0.0, 0.4]])):
        p, given = Variable(data.copy()), f"The entropy of {shown(data)}"
        logs = np.log(data + (data == 0))
        with np.errstate(all="ignore"), _heard():
            y = _variable(given, answer(p))
            advice = "The logarithm of 0 is -inf, and 0 times infinity is nan."
            expect(given, y, -np.sum(data * logs), advice if np.isnan(y.data).any() else "")
            y.backward()
        if p.grad is None:
            raise Wrong("The value is right, but p got no gradient. Compute with p, not `p.data`.")
        advice = ""
        if not np.isfinite(p.grad.data).all():
            advice = "A branch that `where` does not choose still has its backward run."
        elif p.grad.data[data == 0].any():
            advice = "Where p is 0, the gradient must be 0."
        expect(f"The gradient at {shown(data)}", p.grad, -(logs + 1) * (data > 0), advice)


_STANDARDISE = """
import numpy as np
from dezero_steps.step71 import functions as F

def standardise(x):
    centred = x - F.mean(x, axis=0)
    return centred / F.sqrt(F.mean(centred * centred, axis=0))
"""


@exercise(
    "71.standardise",
    hints=(
        "The mean and the spread both depend on x, so both must be in the graph.",
        "Let `centred = x - F.mean(x, axis=0)`. Divide it by the `F.sqrt` of the mean of its "
        "square, along the same axis.",
    ),
    solution=_STANDARDISE,
    reason="Three paths lead from x to the result: directly, by the mean, and by the spread.",
    mistakes={
        _STANDARDISE.replace("F.mean(x,", "np.mean(x,"): "np.mean gives a plain array",
        _STANDARDISE.replace("F.mean(x,", "np.mean(x.data,"): "outside the graph",
    },
)
def standardise(answer: Any) -> None:
    data = np.array([[1.0, -2.5], [2.0, 0.5], [6.0, 4.0], [-0.5, 1.0]])
    gy = np.array([[1.0, 0.5], [-2.0, 3.0], [0.25, -1.0], [4.0, 2.0]])
    x, given = Variable(data.copy()), f"Standardising {shown(data)}"
    with _heard() as heard:
        y = _variable(given, answer(x))
    right = (data - data.mean(axis=0)) / data.std(axis=0)
    expect(given, y, right)
    if heard:
        raise Wrong(f"The values are right, but there was a warning: {heard[0].message}.")
    (y * gy).backward()
    slopes = (gy - gy.mean(axis=0) - right * (gy * right).mean(axis=0)) / data.std(axis=0)
    advice = "The values are right, so something that depends on x was computed outside the graph."
    got = np.zeros_like(data) if x.grad is None else x.grad
    expect(f"For gy = {shown(gy)}, the backward pass", got, slopes, advice)


_QUIETLY = """
from dezero_steps.step71 import no_grad

def quietly(generator):
    while True:
        try:
            with no_grad():
                item = next(generator)
        except StopIteration:
            return
        yield item
"""


@exercise(
    "71.quietly",
    hints=(
        "`next` belongs inside the `with` block, and `yield` outside it.",
        "In a `while True`, take `item = next(generator)` under `no_grad()`, and `return` on "
        "`StopIteration`. Yield the item after the block has ended.",
    ),
    solution=_QUIETLY,
    reason="The block begins and ends within one piece, so no `yield` can leave it open.",
    mistakes={
        """
        from dezero_steps.step71 import no_grad

        def quietly(generator):
            with no_grad():
                yield from generator
        """: "off in the caller",
        """
        from dezero_steps.step71 import no_grad

        def quietly(generator):
            with no_grad():
                items = list(generator)
            yield from items
        """: "only when",
    },
)
def quietly(answer: Any) -> None:
    items, inside = ["a", None, 0], []

    def source() -> Iterator[Any]:
        for item in items:
            inside.append(Config.enable_backprop)
            yield item

    for recording in (True, False):
        inside.clear()
        got: list[Any] = []
        cause = "The `StopIteration` of `next` got out. Catch it, and return."
        with using_config("enable_backprop", recording):
            with explained(RuntimeError, "StopIteration", cause):
                pieces = answer(source())
                try:
                    for item in pieces:
                        got.append(item)
                        _judge_turn(len(got), inside, recording)
                finally:
                    getattr(pieces, "close", list)()  # an open block must end inside ours
        if got != items:
            raise Wrong(f"A generator of {items} gave {got}.")


def _judge_turn(taken: int, inside: list[bool], recording: bool) -> None:
    if len(inside) != taken:
        raise Wrong(
            f"After {taken} item(s), the generator had made {len(inside)}. "
            "Run one piece for each item, and only when it is asked for."
        )
    if any(inside):
        raise Wrong("Recording was on while the generator ran. Call `next` under `no_grad()`.")
    if Config.enable_backprop != recording:
        now, before = ("off", "on") if recording else ("on", "off")
        raise Wrong(
            f"Between two items, recording was {now} in the caller, who had it {before}. "
            "Put it back before you yield."
        )


_LOOKS = """
import numpy as np

def looks_like_probabilities(scores):
    return np.all(scores >= 0) and np.all(np.abs(scores.sum(axis=1) - 1) <= 0.001)
"""


@exercise(
    "71.looks_like_probabilities",
    hints=(
        "There are two conditions, and each must hold everywhere. Rounding spoils an exact `==`.",
        "Join `np.all(scores >= 0)` with the same for `abs(scores.sum(axis=1) - 1) <= 0.001`.",
    ),
    solution=_LOOKS,
    reason="Raw scores almost never meet both conditions in every row, so right code stays silent.",
    mistakes={
        _LOOKS.replace("np.all(scores >= 0) and ", ""): "is negative",
        _LOOKS.replace("np.all(np.abs", "np.any(np.abs"): "Only one row",
        _LOOKS.replace("<= 0.001", "== 0"): "within 0.001",
    },
    harmless={
        "np.abs(scores.sum(axis=1) - 1) <= 0.001 -> np.abs(scores.sum(axis=1) - 1) < 0.001": (
            "No sum differs from 1 by exactly that float."
        ),
        "scores.sum(axis=1) - 1 -> 1 - scores.sum(axis=1)": "The absolute value is taken.",
    },
)
def looks_like_probabilities(answer: Any) -> None:
    for rows, right, why in [
        ([[0.25, 0.25, 0.5], [0.125, 0.125, 0.75]], True, "Each row adds up to 1."),
        ([[0.0, 1.0, 0.0], [0.5, 0.5, 0.0]], True, "A probability may be 0 or 1."),
        ([[0.333, 0.333, 0.3335], [0.5, 0.25, 0.2505]], True, "Each sum is within 0.001 of 1."),
        ([[0.75, -0.25, 0.5], [0.25, 0.25, 0.5]], False, "One element is negative."),
        ([[0.25, 0.25, 0.5], [0.5, 0.75, 0.25]], False, "Only one row adds up to 1."),
        ([[0.25, 0.25, 0.498], [0.25, 0.25, 0.498]], False, "The rows add up to 0.998."),
        ([[0.25, 0.25, 0.502], [0.25, 0.25, 0.502]], False, "The rows add up to 1.002."),
    ]:
        got = answer(np.array(rows))
        if not isinstance(got, bool | np.bool_):
            raise Wrong(f"For {rows} you gave {shown(got)}. Return one True or False.")
        if got != right:
            raise Wrong(f"For {rows} you gave {got}, not {right}. {why}")
