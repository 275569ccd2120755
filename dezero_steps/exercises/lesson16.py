"""Exercises of lesson 16."""

from typing import Any

import numpy as np

from dezero_steps.step14 import Variable, add, square

from .registry import Wrong, exercise

GENERATION_OF = """
    def generation_of(v):
        if v.creator is None:
            return 0
        return {}
"""


@exercise(
    "16.generation_of",
    hints=(
        "A variable with no creator has generation 0. Any other depends on its creator's inputs.",
        "Call `generation_of` on each of `v.creator.inputs`, take the largest, and add 1.",
    ),
    solution=GENERATION_OF.format("max(generation_of(x) for x in v.creator.inputs) + 1"),
    reason="This walks every path. Step 16 stores each answer as the graph grows, and walks none.",
    mistakes={
        GENERATION_OF.format("max(generation_of(x) for x in v.creator.inputs)"): "one later",
        GENERATION_OF.format("min(generation_of(x) for x in v.creator.inputs) + 1"): "longest",
        GENERATION_OF.format("generation_of(v.creator.inputs[0]) + 1"): "either side",
        GENERATION_OF.format("sum(generation_of(x) for x in v.creator.inputs) + 1"): "do not add",
    },
    harmless={
        "scalars only": "the task reads the links between variables, and never their values",
    },
)
def generation_of(answer: Any) -> None:
    x = Variable(np.array(2.0))
    a = square(x)
    b = square(a)
    for given, v, right, why in (
        ("x", x, 0, "A variable with no creator starts the count."),
        ("x²", a, 1, "An output is one later than the function that made it."),
        ("(x²)² + x", add(b, x), 3, "The longest path decides."),
        ("x + (x²)²", add(x, b), 3, "The input with the highest generation may be on either side."),
        ("x² + (x²)²", add(a, b), 3, "Generations do not add up: only the largest counts."),
    ):
        if (got := answer(v)) != right:
            raise Wrong(f"For {given} you got {got}, not {right}. {why}")


def _graphs() -> dict[str, dict[str, Variable]]:
    """Graphs on which a stack or a queue goes wrong, each with its computed variables by name."""
    a = square(Variable(np.array(2.0)))
    b, c = square(a), square(a)
    d = square(b)
    return {
        "b = a², c = a², y = b + c": {"a": a, "b": b, "c": c, "y": add(b, c)},
        "b = a², d = b², y = a + d": {"a": a, "b": b, "d": d, "y": add(a, d)},
        "b = a², d = b², y = d + a": {"a": a, "b": b, "d": d, "y": add(d, a)},
        "b = a², y = b + b": {"a": a, "b": b, "y": add(b, b)},
    }


@exercise(
    "16.backward_order",
    hints=(
        "Count each function's uses first. Then keep a list of the functions that are ready.",
        "Start with `y.creator` ready. Take a ready function, and subtract 1 from the count of "
        "each input's creator. A creator whose count reaches 0 becomes ready.",
    ),
    solution="""
        def backward_order(y):
            uses, funcs = {}, [y.creator]
            while funcs:
                for x in funcs.pop().inputs:
                    if x.creator is not None:
                        if x.creator not in uses:
                            funcs.append(x.creator)
                        uses[x.creator] = uses.get(x.creator, 0) + 1

            order, ready = [], [y.creator]
            while ready:
                f = ready.pop()
                order.append(f)
                for x in f.inputs:
                    if x.creator is not None:
                        uses[x.creator] -= 1
                        if uses[x.creator] == 0:
                            ready.append(x.creator)
            return order
    """,
    reason="A function is ready only when nothing is on its way, so any ready one may go next.",
    mistakes={
        """
        def backward_order(y):
            order = [y.creator]
            for f in order:
                order += [x.creator for x in f.inputs if x.creator is not None]
            return order
        """: "exactly once",
        """
        def backward_order(y):
            order = [y.creator]
            for f in order:
                for x in f.inputs:
                    if x.creator is not None and x.creator not in order:
                        order.append(x.creator)
            return order
        """: "is not complete",
    },
    harmless={
        "scalars only": "the task reads the links between variables, and never their values",
    },
)
def backward_order(answer: Any) -> None:
    for formula, variables in _graphs().items():
        names = {v.creator: name for name, v in variables.items()}
        order = answer(variables["y"])
        if not isinstance(order, list) or not all(f in names for f in order):
            raise Wrong(
                f"For a = x², {formula}, the result must be a list of the graph's functions."
            )
        listed = ", ".join(names[f] for f in order) or "nothing"
        given = f"For a = x², {formula}, you listed the creators of {listed}."
        if len(order) != len(names) or set(order) != set(names):
            raise Wrong(f"{given} Each of the {len(names)} functions must appear exactly once.")
        for position, f in enumerate(order):
            for x in f.inputs:
                if x.creator in order[:position]:
                    early = names[x.creator]
                    raise Wrong(
                        f"{given} But {names[f]} uses {early}, so it must come first: "
                        f"until then, the gradient of {early} is not complete."
                    )
