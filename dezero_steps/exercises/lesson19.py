"""Exercises of lesson 19."""

from typing import Any

import numpy as np

from dezero_steps.step19 import Variable, add, square

from .registry import Wrong, exercise


@exercise(
    "19.image",
    hints=(
        "`Image` inherits `shape` from Variable. Both members can be worked out from it each time "
        "that they are asked for.",
        "Under `@property`, `pixels` returns `self.shape[1] * self.shape[2]`. In `__repr__`, "
        "unpack `channels, height, width = self.shape` and return an f-string.",
    ),
    solution="""
        from dezero_steps.step19 import Variable

        class Image(Variable):
            @property
            def pixels(self):
                return self.shape[1] * self.shape[2]

            def __repr__(self):
                channels, height, width = self.shape
                return f"image({width}x{height}, channels={channels})"
    """,
    reason="Both are computed from the current data on each use, so neither can go stale.",
    mistakes={
        """
        from dezero_steps.step19 import Variable

        class Image(Variable):
            def pixels(self):
                return self.shape[1] * self.shape[2]
        """: "@property",
        """
        from dezero_steps.step19 import Variable

        class Image(Variable):
            @property
            def pixels(self):
                return self.size
        """: "once for each channel",
        """
        from dezero_steps.step19 import Variable

        class Image(Variable):
            def __init__(self, data):
                super().__init__(data)
                self.pixels = self.shape[1] * self.shape[2]

            def __repr__(self):
                return f"image({self.shape[2]}x{self.shape[1]}, channels={len(self)})"
        """: "stale",
        """
        from dezero_steps.step19 import Variable

        class Image(Variable):
            @property
            def pixels(self):
                return self.shape[1] * self.shape[2]

            def __repr__(self):
                return f"image({self.shape[1]}x{self.shape[2]}, channels={len(self)})"
        """: "the width comes first",
    },
)
def image(answer: Any) -> None:
    x = answer(np.zeros((3, 4, 6)))
    if not isinstance(x, Variable):
        raise Wrong("An Image must be a Variable: write `class Image(Variable)`.")
    picture: Any = x
    if callable(picture.pixels):
        raise Wrong("x.pixels gave a method, not 24. With @property it needs no brackets.")
    if picture.pixels != 24:
        cause = ": `size` counts a pixel once for each channel" if picture.pixels == 72 else ""
        raise Wrong(f"For shape (3, 4, 6), pixels was {picture.pixels}, not 24{cause}.")
    right = "image(6x4, channels=3)"
    if repr(x) != right:
        if repr(x).startswith("variable("):
            raise Wrong(f"repr(x) is still Variable's. Define `__repr__` to return {right!r}.")
        cause = ": the width comes first" if "4x6" in repr(x) else ""
        raise Wrong(f"For shape (3, 4, 6), repr gave {repr(x)!r}, not {right!r}{cause}.")
    x.data = np.zeros((1, 2, 5))
    if picture.pixels != 10 or repr(x) != "image(5x2, channels=1)":
        raise Wrong(
            f"After x.data was replaced by shape (1, 2, 5), pixels was {picture.pixels} and repr "
            f"{repr(x)!r}, not 10 and 'image(5x2, channels=1)'. A stored value goes stale."
        )


@exercise(
    "19.named_shapes",
    hints=(
        "Walk the graph as backward does, with a list of variables still to visit. Go on through "
        "variables that have no name, since there may be named ones behind them.",
        "Pop a variable `v`. If `v.name is not None`, store `v.shape`. If `v.creator is not None`, "
        "add all of `v.creator.inputs` to the list. A `seen` set saves repeated visits.",
    ),
    solution="""
        def named_shapes(y):
            shapes, todo, seen = {}, [y], set()
            while todo:
                v = todo.pop()
                if v in seen:
                    continue
                seen.add(v)
                if v.name is not None:
                    shapes[v.name] = v.shape
                if v.creator is not None:
                    todo.extend(v.creator.inputs)
            return shapes
    """,
    reason="Names live on the variables, so they can be found from the output alone. That is how "
    "draw labels a graph.",
    mistakes={
        """
        def named_shapes(y):
            shapes = {y.name: y.shape}
            for x in y.creator.inputs if y.creator else []:
                shapes.update(named_shapes(x))
            return shapes
        """: "have no name",
        """
        def named_shapes(y):
            shapes = {} if y.name is None else {y.name: y.shape}
            if y.creator is not None:
                shapes.update(named_shapes(y.creator.inputs[0]))
            return shapes
        """: "every input",
        """
        def named_shapes(y):
            shapes, todo = {}, [y]
            while todo:
                v = todo.pop()
                if v:
                    if v.name is not None:
                        shapes[v.name] = v.shape
                    todo.extend(v.creator.inputs if v.creator else [])
            return shapes
        """: "asks about its values",
    },
    harmless={
        "seen.add(v) -> pass": "visiting a variable again is slower, but changes nothing",
    },
)
def named_shapes(answer: Any) -> None:
    a, b = Variable(np.ones((2, 3)), name="a"), Variable(np.ones(3), name="b")
    y = add(square(a), square(square(b)))
    y.name = "y"
    given = "For y = add(square(a), square(square(b))), with a, b and y named,"
    try:
        got = answer(y)
    except ValueError as error:
        if "truth value" not in str(error):
            raise
        raise Wrong(
            "NumPy refused to judge an array true or false. `if v:` on a variable asks about its "
            "values; to ask whether it exists, write `if v is not None:`."
        ) from None
    if not isinstance(got, dict):
        raise Wrong(f"{given} the result was {got!r}, not a dict.")
    right = {"a": (2, 3), "b": (3,), "y": (2, 3)}
    if got != right:
        if None in got:
            cause = "Leave out the variables that have no name."
        elif "y" not in got:
            cause = "The output counts too."
        elif got.keys() < right.keys():
            cause = "Follow every input of each function, whether it is named or not."
        else:
            cause = "Each name maps to that variable's `shape`."
        raise Wrong(f"{given} the result was {got}, not {right}. {cause}")
    if (got := answer(b)) != {"b": (3,)}:
        raise Wrong(f"For b alone, which has no creator, the result was {got}, not {{'b': (3,)}}.")
