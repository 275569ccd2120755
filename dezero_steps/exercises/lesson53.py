"""Exercises of lesson 53."""

from typing import Any

import numpy as np

from dezero_steps.step53 import Layer, Parameter, optimizers

from .registry import Wrong, exercise


def _model() -> Any:
    """Two layers that both have a float32 parameter named W, of ones. One has a bias too."""
    model: Any = Layer()
    model.first, model.last = Layer(), Layer()
    model.first.W = Parameter(np.ones((2, 3), np.float32), name="W")
    model.last.W = Parameter(np.ones((3, 2), np.float32), name="W")
    model.last.b = Parameter(np.ones(2, np.float32), name="b")
    return model


@exercise(
    "53.named_memories",
    hints=(
        "Loop over `model.named_params()`, and then over that parameter's list, if it has one.",
        "For `i, array` in `enumerate(optimizer.memories.get(param, []))`, "
        'store `array.copy()` under `f"{path}/{i}"`.',
    ),
    solution="""
        def named_memories(model, optimizer):
            return {
                f"{path}/{i}": array.copy()
                for path, param in model.named_params()
                for i, array in enumerate(optimizer.memories.get(param, []))
            }
    """,
    reason="A parameter object lasts for one run, but its path means the same in the next.",
    mistakes={
        """
        def named_memories(model, optimizer):
            return {
                f"{path}/{i}": array
                for path, param in model.named_params()
                for i, array in enumerate(optimizer.memories.get(param, []))
            }
        """: "in place",
        """
        def named_memories(model, optimizer):
            return {
                f"{path}/{i}": array.copy()
                for path, param in model.named_params()
                for i, array in enumerate(optimizer.memories[param])
            }
        """: "never updated",
        """
        def named_memories(model, optimizer):
            return {
                f"{param.name}/{i}": array.copy()
                for param, arrays in optimizer.memories.items()
                for i, array in enumerate(arrays)
            }
        """: "Both weights are named W",
    },
)
def named_memories(answer: Any) -> None:
    model = _model()
    optimizer = optimizers.AdaDelta().setup(model)
    (model.first.W @ model.last.W).sum().backward()
    optimizer.update()
    right = {
        f"{name}/W/{i}": array.copy()
        for name in ("first", "last")
        for i, array in enumerate(optimizer.memories[getattr(model, name).W])
    }
    try:
        got = answer(model, optimizer)
    except KeyError as error:
        if not error.args or error.args[0] is not model.last.b:
            raise
        raise Wrong("A KeyError: `last/b` was never updated, so it has no memories.") from None
    if not isinstance(got, dict):
        raise Wrong(f"The result is {type(got).__name__}, not a dictionary.")
    if set(got) != set(right):
        cause = " Both weights are named W: use their paths." if "W/0" in got else ""
        raise Wrong(f"The keys are {list(got)}, not {list(right)}.{cause}")
    for key in right:
        if not np.array_equal(got[key], right[key]):
            raise Wrong(f"{key} holds {got[key]}, not {right[key]}.")
    optimizer.update()
    if not all(np.array_equal(got[key], right[key]) for key in right):
        raise Wrong("One more update changed your result: optimisers work in place, so copy.")


@exercise(
    "53.warm_start",
    hints=(
        "`dict(model.named_params())` finds a parameter by its path. Compare shapes yourself.",
        "Where the key is known and the shapes are equal, do `param.data[...] = array`. "
        "Collect every other key.",
    ),
    solution="""
        def warm_start(model, arrays):
            params = dict(model.named_params())
            unused = []
            for path, array in arrays.items():
                if path in params and params[path].shape == array.shape:
                    params[path].data[...] = array
                else:
                    unused.append(path)
            return sorted(unused)
    """,
    reason="Assigning into the old array keeps its dtype, and the list shows up a mistyped path.",
    mistakes={
        """
        def warm_start(model, arrays):
            params = dict(model.named_params())
            used = [k for k in arrays if k in params and params[k].shape == arrays[k].shape]
            for path in used:
                params[path].data = arrays[path]
            return sorted(set(arrays) - set(used))
        """: "became float64",
        """
        def warm_start(model, arrays):
            params, unused = dict(model.named_params()), []
            for path, array in arrays.items():
                try:
                    params[path].data[...] = array
                except (KeyError, ValueError):
                    unused.append(path)
            return sorted(unused)
        """: "broadcast",
    },
    guard_inputs=False,
)
def warm_start(answer: Any) -> None:
    model = _model()
    arrays = {
        "old/W": np.zeros(4),
        "first/W": np.full((2, 3), 5.0),
        "last/W": np.zeros((2, 3)),
        "last/b": np.array([7.0]),
    }
    got = answer(model, arrays)
    if not np.array_equal(model.first.W.data, arrays["first/W"]):
        raise Wrong("`first/W` matches in path and shape, but it did not get the file's values.")
    if model.first.W.dtype != np.float32:
        raise Wrong(
            f"`first/W` was float32 and became {model.first.W.dtype}: "
            "its array was replaced, not filled."
        )
    if np.array_equal(model.last.b.data, [7, 7]):
        raise Wrong("An array of shape (1,) was broadcast into `last/b`, of shape (2,). Skip it.")
    for name, shape in [("W", (3, 2)), ("b", (2,))]:
        if not np.array_equal(getattr(model.last, name).data, np.ones(shape)):
            given = arrays[f"last/{name}"].shape
            raise Wrong(f"`last/{name}` changed, though its shape is {shape}, not {given}.")
    if got != (right := ["last/W", "last/b", "old/W"]):
        raise Wrong(f"The unused keys came out as {got}, not {right}.")
