"""What happens when a variable is handed to NumPy, which knows nothing of the graph."""

import sysconfig
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .reports import user_line, warn

LIBRARIES = (sysconfig.get_path("purelib"), sysconfig.get_path("platlib"))
# `array - x` reaches us as np.subtract(array, x). This is the method of x that should answer.
REFLECTED = {
    **{"add": "__radd__", "subtract": "__rsub__", "multiply": "__rmul__"},
    **{"divide": "__rtruediv__", "power": "__rpow__", "matmul": "__rmatmul__"},
    **{"less": "__gt__", "less_equal": "__ge__", "greater": "__lt__", "greater_equal": "__le__"},
    **{"equal": "__eq__", "not_equal": "__ne__"},
}


def leaves(value: Any) -> Iterator[Any]:
    """Yield what is inside any lists and tuples."""
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def call_function(x: Any, func: Callable, types: Any, args: tuple, kwargs: dict) -> Any:
    """Let `np.mean(x)` and the like run. Warn if floats come out where a gradient went in."""
    # These would look for a method of the same name, and ours do not take NumPy's arguments.
    has_namesake = func in (np.mean, np.argmax, np.squeeze) and args and args[0] is x
    passed = (x.data, *args[1:]) if has_namesake else args
    result = func.__wrapped__(*passed, **kwargs)  # type: ignore[attr-defined]
    given = leaves([args, [*kwargs.values()]])
    if (
        any(getattr(value, "is_tracked", False) for value in given)
        and any(
            isinstance(y, (np.ndarray, np.generic)) and y.dtype.kind in "fc" for y in leaves(result)
        )
        and not func.__name__.endswith("_like")  # these take only the shape
        and not user_line().file.startswith(LIBRARIES)  # matplotlib, say, wants only the values
    ):
        name = f"{func.__module__}.{func.__name__}".replace("numpy", "np")
        warn(
            f"{name} gives a plain array, so the graph is cut here, and no gradient "
            "will flow back through it. Use a function from `functions`, "
            "or pass `x.data` if you want only the values"
        )
    return result


def call_ufunc(x: Any, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
    """Answer `array * x` with a function of ours, and `array -= x` with a warning."""
    name, (*_, last) = ufunc.__name__, args
    if method == "__call__" and name in REFLECTED and last is x and not options:
        return getattr(x, REFLECTED[name])(args[0])
    if method == "__call__" and last is x and options.get("out", [None])[0] is args[0] is not x:
        return ufunc(args[0], unwrapped(x), **options)
    raise TypeError(
        f"np.{name} knows nothing of the graph, and takes no Variable: "
        "use a function from `functions`, or pass `x.data` if you want only the values"
    )


def unwrapped(x: Any) -> Any:
    """Take the array out of a variable that is being stored where an array belongs."""
    warn(
        "a Variable is put into an array here, and only its values go in. A gradient is a "
        "Variable too, so write `x.data -= lr * x.grad.data`. To run a program that was written "
        "when gradients were arrays, give `run` an earlier --step"
    )
    return x.data
