"""Exercises of lesson 15."""

from typing import Any

import numpy as np

from dezero_steps.step15 import Variable, add, square

from .registry import Wrong, exercise


def creators(**variables: Variable) -> dict[str, Any]:
    """Name each function after the variable that it made."""
    return {name: v.creator for name, v in variables.items()}


@exercise(
    "15.is_safe",
    hints=(
        "Go through the list with a set of the functions that have run. What must not be in it?",
        "When `f` runs, neither `f` nor the creator of any of its inputs may have run already.",
    ),
    solution="""
        def is_safe(order):
            done = set()
            for f in order:
                if f in done or any(x.creator in done for x in f.inputs):
                    return False
                done.add(f)
            return True
    """,
    reason="If the creator of an input has run already, it left without this function's gradient.",
    mistakes={
        """
        def is_safe(order):
            return len(set(order)) == len(order)
        """: "before b's gradient",
        """
        def is_safe(order):
            return not any(x.creator in order[:i] for i, f in enumerate(order) for x in f.inputs)
        """: "runs twice",
        """
        def is_safe(order):
            return all(g in [x.creator for x in f.inputs] for f, g in zip(order, order[1:]))
        """: "need not be neighbours",
    },
)
def is_safe(answer: Any) -> None:
    a = square(Variable(np.array(2.0)))
    b, c = square(a), square(a)
    made = creators(a=a, b=b, c=c, y=add(b, c))
    for names, right, why in (
        ("ybca", True, "Each runs once, after its users, who need not be neighbours in the list."),
        ("ycba", True, "The two branches may go in either order."),
        ("ycab", False, "a's creator runs before b's gradient has reached a."),
        ("ybcaa", False, "a's creator runs twice, and so sends its gradient twice."),
        ("byca", False, "b's creator runs before the addition has given b a gradient."),
        ("cyba", False, "c's creator runs before the addition, whose second input is c."),
    ):
        got = answer([made[name] for name in names])
        if got != right:
            raise Wrong(
                f"In the diamond, running the creators of {', '.join(names)} gave {got}, "
                f"not {right}. {why}"
            )


COUNT_USES = """
    def count_uses(y):
        uses = {{y.creator: 0}}
        funcs = [y.creator]
        while funcs:
            for x in {inputs}:
                if x.creator is None:
                    continue
                if {is_new}:
                    funcs.append(x.creator)
                uses[x.creator] = uses.get(x.creator, 0) + 1
        return uses
"""


@exercise(
    "15.count_uses",
    hints=(
        "Walk back from `y.creator`. Count every arrow, but look inside each function only once.",
        "For each input that has a creator, add 1 to that creator's count. Put the creator on "
        "your list of functions to visit only if it was not in the dict before.",
    ),
    solution=COUNT_USES.format(inputs="funcs.pop().inputs", is_new="x.creator not in uses"),
    reason="Each arrow brings exactly one gradient, so this is how many a function must wait for.",
    mistakes={
        COUNT_USES.format(inputs="funcs.pop().inputs", is_new="True"): "counts paths",
        COUNT_USES.format(inputs="set(funcs.pop().inputs)", is_new="x.creator not in uses"): (
            "two arrows"
        ),
    },
    harmless={
        "scalars only": "the task reads the links between variables, and never their values",
    },
)
def count_uses(answer: Any) -> None:
    a = square(Variable(np.array(2.0)))
    b = square(a)
    c = add(b, b)
    y = add(c, b)
    made = creators(y=y, c=c, b=b, a=a)
    given = "For a = x², b = a², c = b + b, y = c + b"
    uses = answer(y)
    if not isinstance(uses, dict) or set(uses) != set(made.values()):
        raise Wrong(f"{given}, return a dict whose keys are the 4 functions, `y.creator` included.")
    causes = {
        ("b", 2): " In b + b, two arrows leave b, and each will bring a gradient.",
        ("a", 3): " That counts paths, as the stack does. Look inside each function only once.",
    }
    for name, right in {"y": 0, "c": 1, "b": 3, "a": 1}.items():
        if (got := uses[made[name]]) != right:
            cause = next((why for case, why in causes.items() if case == (name, got)), "")
            raise Wrong(f"{given}, the creator of {name} got {got}, not {right}.{cause}")
