"""Exercises of lesson 26."""

from typing import Any

import numpy as np

from dezero_steps.step26 import Variable

from .registry import Wrong, exercise

_CENSUS = """
    def census(output):
        counts, seen, waiting = {}, set(), [output]
        while waiting:
            f = waiting.pop().creator
            if f is not None and f not in seen:
                seen.add(f)
                name = type(f).__name__
                counts[name] = counts.get(name, 0) + 1
                waiting.extend(f.inputs)
        return counts
"""


@exercise(
    "26.census",
    hints=(
        "Keep a list of variables still to look at, and a set of the functions already counted.",
        "Pop a variable. If it has a creator that is not in the set, add it to the set, count "
        "`type(f).__name__`, and put `f.inputs` on the list.",
    ),
    solution=_CENSUS,
    reason="The set makes each function count once, and the list takes the place of the stack.",
    mistakes={
        _CENSUS.replace(" and f not in seen", ""): "once for each route",
        _CENSUS.replace("f not in seen", "type(f).__name__ not in counts"): "not their names",
        """
        from collections import Counter
        def census(output):
            seen = set()
            def visit(f):
                if f is not None and f not in seen:
                    seen.add(f)
                    for x in f.inputs:
                        visit(x.creator)
            visit(output.creator)
            return Counter(type(f).__name__ for f in seen)
        """: "overflowed the stack",
    },
    harmless={
        "scalars only": "the task reads the links between variables, and never their values",
    },
)
def census(answer: Any) -> None:
    x = Variable(np.array(1.0))
    a = x * x
    got = answer(a * a + 1)
    if got != {"Mul": 2, "Add": 1}:
        cause = ""
        if got == {"Mul": 3, "Add": 1}:
            cause = " The creator of `a` was counted once for each route to it."
        elif got == {"Mul": 1, "Add": 1}:
            cause = " Two functions can share a class: remember the objects, not their names."
        raise Wrong(f"With a = x * x, a * a + 1 gave {got}, not 2 of Mul and 1 of Add.{cause}")
    if (got := answer(x)) != {}:
        raise Wrong(f"A variable without a creator gave {got}, not an empty dictionary.")

    y = x
    for _ in range(4000):
        y = 1 - y
    try:
        got = answer(y)
    except RecursionError:
        raise Wrong("A chain of 4,000 functions overflowed the stack. Use a loop.") from None
    if got != {"Sub": 4000}:
        raise Wrong(f"Repeating y = 1 - y 4,000 times gave {got}, not 4,000 of Sub.")


_FORMULA = """
    def formula(v):
        if v.creator is None:
            return f"{v.data:g}" if v.name is None else v.name
        arguments = ", ".join(formula(x) for x in v.creator.inputs)
        return f"{type(v.creator).__name__}({arguments})"
"""


@exercise(
    "26.formula",
    hints=(
        "Deal first with a variable that has no creator. Any other is made of smaller formulas.",
        'Join `formula(x)` for each x in `v.creator.inputs` with ", ", and put '
        "`type(v.creator).__name__` and brackets round the result.",
    ),
    solution=_FORMULA,
    reason="Text cannot point to a shared part, so it repeats it. A graph holds that part once.",
    mistakes={
        _FORMULA.replace('f"{v.data:g}" if v.name is None else v.name', "str(v.name)"): "no name",
        _FORMULA.replace("in v.creator.inputs", "in dict.fromkeys(v.creator.inputs)"): "each use",
        _FORMULA.replace("if v.creator is None", "if v.name or not v.creator"): "has a creator",
    },
    harmless={
        "scalars only": "the format `:g`, which the task gives, takes one number",
    },
)
def formula(answer: Any) -> None:
    x, w = Variable(np.array(3.0), name="x"), Variable(np.array(2.0), name="w")
    a = x + w
    a.name = "a"
    for given, v, right in (
        ("x * x - 1", x * x - 1, "Sub(Mul(x, x), 1)"),
        ("0.5 / -w", 0.5 / -w, "Div(0.5, Neg(w))"),
        ("a * a, where a = x + w is named", a * a, "Mul(Add(x, w), Add(x, w))"),
        ("x alone", x, "x"),
    ):
        got = answer(v)
        if not isinstance(got, str):
            raise Wrong(f"{given} gave {got!r}. Return the string {right!r}.")
        text = got.replace(" ", "")
        if text != right.replace(" ", ""):
            causes = {
                "None": " A constant has no name, so write its value.",
                "Mul(x)": " An input must be written once for each use.",
                "Mul(a,a)": " `a` has a creator, so it is written out although it has a name.",
            }
            cause = next((why for sign, why in causes.items() if sign in text), "")
            raise Wrong(f"{given} gave {got!r}, not {right!r}.{cause}")
