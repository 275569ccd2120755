"""Watch each call of an answer: what becomes of its inputs, and what it returns."""

import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import numpy as np

from .comparing import shown
from .registry import Wrong

DEPTH = 3  # enough for a list of pairs of variables


def _contents(name: str, value: Any, depth: int = DEPTH) -> Iterator[tuple[str, Any]]:
    """A copy of each array and number in an argument, under the name by which code reaches it."""
    parts: dict[str, Any] = {}
    if isinstance(value, np.ndarray | set):
        yield name, value.copy()
    elif isinstance(value, int | float | str):
        yield name, value
    elif isinstance(value, list | tuple | dict):
        yield f"len({name})", len(value)
        items = value.items() if isinstance(value, dict) else enumerate(value)
        parts = {f"{name}[{key!r}]": item for key, item in items}
    elif hasattr(type(value), "named_params"):
        parts = {f"{name}.{path.replace('/', '.')}": p for path, p in value.named_params()}
    elif any(cls.__name__ == "Variable" for cls in type(value).__mro__):
        parts = {f"{name}.data": value.data}
    if depth:
        for part, item in parts.items():
            yield from _contents(part, item, depth - 1)


def _inputs(function: Callable[..., Any], args: tuple) -> dict[str, Any]:
    """All that a call must leave as it is. For `backward`, that includes what `forward` got."""
    try:
        named = dict(inspect.signature(function).bind(*args).arguments)
    except (TypeError, ValueError):  # the call itself will say what is wrong
        return {}
    if getattr(function, "__name__", "") == "backward":
        named |= {f"self.{key}": getattr(args[0], key, None) for key in ("input", "inputs")}
    named.pop("self", None)  # a layer may set up its own parameters
    return {part: copy for name, value in named.items() for part, copy in _contents(name, value)}


class Watcher:
    """Stands between a judge and an answer. It raises `Wrong` when a call changes an input."""

    def __init__(self, guard_inputs: bool) -> None:
        self.guard_inputs = guard_inputs
        self.returned: list[type] = []  # the types of the results, so that none is kept alive

    def watch(self, answer: Any) -> Any:
        """A function's calls are watched, and so are a class's `forward` and `backward`."""
        if inspect.isfunction(answer):
            return self._wrap(answer)
        if inspect.isclass(answer) and hasattr(answer, "forward"):
            own = [name for name in ("forward", "backward") if name in vars(answer)]
            methods = {name: self.watch(vars(answer)[name]) for name in own}
            return type(answer.__name__, (answer,), methods)
        return answer

    def _wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def watched(*args: Any, **options: Any) -> Any:
            before = _inputs(function, args) if self.guard_inputs else {}
            result = function(*args, **options)
            self.returned += map(type, result if isinstance(result, tuple | list) else [])
            self.returned.append(type(result))
            after = _inputs(function, args) if before else {}
            for name, old in before.items():
                new: Any = after.get(name)
                if not np.array_equal(old, new):
                    raise Wrong(
                        f"In `{function.__name__}`, `{name}` changed from {shown(old)} to "
                        f"{shown(new)}. The caller may still need that input, so "
                        "build a new value: `a = a + b` does, while `a += b` works in place."
                    )
            return result

        return watched
