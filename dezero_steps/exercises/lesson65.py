"""Exercises of lesson 65."""

from typing import Any

import numpy as np

from dezero_steps.step65 import Parameter, Variable, placeholder
from dezero_steps.step65 import functions as F

from .registry import Wrong, exercise


@exercise(
    "65.multiply_instead",
    hints=(
        "Three things must hold: the class of `f`, the class of its second input, and that value.",
        "If `type(f) is F.Div`, unpack `v, c = f.inputs`. If `c` is a `Literal` and "
        "`abs(math.frexp(float(c))[0]) == 0.5`, return `[v * (1 / float(c))]`.",
    ),
    solution="""
        import math

        from dezero_steps.step65 import functions as F
        from dezero_steps.step65.core import Literal

        def multiply_instead(f):
            if type(f) is F.Div:
                v, c = f.inputs
                if isinstance(c, Literal) and abs(math.frexp(float(c))[0]) == 0.5:
                    return [v * (1 / float(c))]
            return None
    """,
    reason="A float holds the reciprocal of a power of two exactly, so both forms round alike.",
    mistakes={
        """
        from dezero_steps.step65 import functions as F
        from dezero_steps.step65.core import Literal

        def multiply_instead(f):
            if type(f) is F.Div and isinstance(f.inputs[1], Literal):
                return [f.inputs[0] * (1 / float(f.inputs[1]))]
        """: "is rounded",
        """
        import math

        from dezero_steps.step65 import functions as F

        def multiply_instead(f):
            if type(f) is F.Div and abs(math.frexp(float(f.inputs[1]))[0]) == 0.5:
                return [f.inputs[0] * (1 / float(f.inputs[1]))]
        """: "Only a `Literal`",
        """
        import math

        from dezero_steps.step65.core import Literal

        def multiply_instead(f):
            c = f.inputs[-1]
            if isinstance(c, Literal) and abs(math.frexp(float(c))[0]) == 0.5:
                return [f.inputs[0] * (1 / float(c))]
        """: "not a division",
    },
    harmless={
        "abs(math.frexp(float(c))[0]) -> math.frexp(float(c))[0]": (
            "the task does not count -8 as a power of two"
        ),
    },
)
def multiply_instead(answer: Any) -> None:
    x = placeholder((), name="x")
    for c in (8, 0.25):
        got = answer((x / c).creator)
        if not (isinstance(got, list | tuple) and len(got) == 1 and isinstance(got[0], Variable)):
            raise Wrong(f"For x / {c} the rule gave {got!r}, not a list of one variable.")
        if type(got[0].creator) is not F.Mul:
            raise Wrong(f"The variable in place of x / {c} should come from a multiplication.")
        if (value := got[0].eval({x: 5.0})) != 5 / c:  # type: ignore[attr-defined]
            raise Wrong(f"The variable in place of x / {c} gave {value} at 5, not {5 / c}.")

    not_fixed = "Only a `Literal` is sure to keep its value."
    for text, y, why in (
        ("x / 3", x / 3, f"1 / 3 is rounded, so at 5 we would get {5 * (1 / 3)}, not {5 / 3}."),
        ("x / 6", x / 6, "6 is even, but it is no power of two."),
        ("x / w, for a parameter that is 2 today,", x / Parameter(np.array(2.0)), not_fixed),
        ("x - 2", x - 2, "It is not a division."),
        ("2 / x", 2 / x, "The number is not the divisor."),
        ("sin(x)", F.sin(x), "It is not a division."),
    ):
        if answer(y.creator) is not None:
            raise Wrong(f"The rule should leave {text} alone. {why}")


@exercise(
    "65.share",
    hints=(
        "Keep two dicts: from a piece of work to the name of its first result, and from each "
        "dropped name to the name that stands in for it.",
        "For each line, rename the inputs first. Then look up `(op, *inputs)`: if it is there, "
        "record the stand-in, and if not, store it and keep the line.",
    ),
    solution="""
        def share(lines):
            seen, new, kept = {}, {}, []
            for name, op, *inputs in lines:
                work = (op, *[new.get(x, x) for x in inputs])
                new[name] = seen.setdefault(work, name)
                if new[name] == name:
                    kept.append((name, *work))
            return kept
    """,
    reason="Renaming before the look-up is what lets one merge uncover the next.",
    mistakes={
        """
        def share(lines):
            seen = {}
            return [line for line in lines if seen.setdefault(line[1:], line) is line]
        """: "no line computes",
        """
        def share(lines):
            seen, new, kept = {}, {}, []
            for name, op, *inputs in lines:
                new[name] = seen.setdefault((op, *inputs), name)
                if new[name] == name:
                    kept.append((name, op, *[new.get(x, x) for x in inputs]))
            return kept
        """: "before you look",
        """
        def share(lines):
            seen, new, kept = {}, {}, []
            for name, op, *inputs in lines:
                inputs = [new.get(x, x) for x in inputs]
                new[name] = seen.setdefault((op, *sorted(inputs)), name)
                if new[name] == name:
                    kept.append((name, op, *inputs))
            return kept
        """: "sub(x, y) is not sub(y, x)",
    },
)
def share(answer: Any) -> None:
    for program, right, cause in (
        ("a sin x; b sin x; c mul a b", "a sin x; c mul a a", ""),
        (
            "a sin x; b sin x; c exp a; d exp b; e add c d",
            "a sin x; c exp a; e add c c",
            " Rename a line's inputs before you look it up.",
        ),
        (
            "a sub x y; b sub y x; c div x y; d add a b",
            "a sub x y; b sub y x; c div x y; d add a b",
            " Nothing repeats here: sub(x, y) is not sub(y, x), and nor is it div(x, y).",
        ),
    ):
        got = answer(_lines(program))
        if not isinstance(got, list) or not all(isinstance(line, tuple | list) for line in got):
            raise Wrong(f"The answer should be a list of lines, but is {got!r}.")
        if [tuple(line) for line in got] != _lines(right):
            known = {"x", "y", *(name for line in got for name in line[:1])}
            if lost := [x for line in got for x in line[2:] if x not in known]:
                cause = f" It still uses {lost[0]!r}, which no line computes."
            raise Wrong(f"{_lines(program)} gave {got}, not {_lines(right)}.{cause}")


def _lines(program: str) -> list[tuple[str, ...]]:
    return [tuple(line.split()) for line in program.split(";")]
