"""Exercises of lesson 52."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .registry import Wrong, exercise


class _Device(np.lib.mixins.NDArrayOperatorsMixin):
    """A pretend device array. It and all that is computed from it note downloads in one list."""

    def __init__(self, values: Any, downloads: list[int]) -> None:
        self.hidden, self.downloads = np.asarray(values), downloads
        self.shape, self.dtype = self.hidden.shape, self.hidden.dtype
        self.ndim, self.size = self.hidden.ndim, self.hidden.size

    def _unwrap(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            raise Wrong(
                "A host array met a device array. `np.zeros` and `np.array` always build on the "
                "host: use plain numbers, or a function that is given a device array to follow."
            )
        if isinstance(value, (list, tuple)):
            return type(value)(self._unwrap(item) for item in value)
        return value.hidden if isinstance(value, _Device) else value

    def _run(self, function: Callable[..., Any], /, *args: Any, **options: Any) -> "_Device":
        options = {name: self._unwrap(value) for name, value in options.items()}
        return _Device(function(*self._unwrap(args), **options), self.downloads)

    def __array_ufunc__(self, ufunc: Any, method: str, /, *args: Any, **options: Any) -> Any:
        return self._run(getattr(ufunc, method), *args, **options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return self._run(function, *args, **options)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        raise Wrong(
            "NumPy tried to turn a device array into a host array, which CuPy refuses too. "
            "`np.array(x)` does that, and so does `np.sum` or `np.mean` of a Python list."
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        method = getattr(np.ndarray, name)
        return lambda *args, **options: self._run(method, self, *args, **options)

    def __len__(self) -> int:
        return len(self.hidden)

    def __getitem__(self, index: Any) -> "_Device":
        return _Device(self.hidden[index], self.downloads)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.hidden[index] = self._unwrap(value)

    def __float__(self) -> float:
        return float(self.get())

    def item(self) -> Any:
        return self.get().item()

    def get(self) -> np.ndarray:
        self.downloads.append(self.size)
        return self.hidden.copy()


@exercise(
    "52.differences",
    hints=(
        "You need an array to fill. Which way of making one lets `x` decide where it lives?",
        "Start from `np.zeros_like(x)`, and assign `x[1:] - x[:-1]` to all but its first element.",
    ),
    solution="""
        import numpy as np

        def differences(x):
            result = np.zeros_like(x)
            result[1:] = x[1:] - x[:-1]
            return result
    """,
    reason="np.zeros_like is dispatched to x, so the result takes x's device as well as its dtype.",
    mistakes={
        """
        import numpy as np

        def differences(x):
            return np.concatenate([np.zeros(1, x.dtype), x[1:] - x[:-1]])
        """: "always build on the host",
        """
        import numpy as np

        def differences(x):
            x = x.get()
            return np.diff(x, prepend=x[0])
        """: "downloaded",
        """
        def differences(x):
            x[1:] = x[1:] - x[:-1]
            x[0] = 0
            return x
        """: "`x` itself changed",
    },
)
def differences(answer: Any) -> None:
    values = [1, 4, 9, 7]
    x = _Device(np.array(values, np.float32), [])
    got = answer(x)
    if x.downloads:
        raise Wrong("`x` was downloaded. The host would wait for the device on every call.")
    if not isinstance(got, _Device):
        raise Wrong(f"A device array gave {type(got).__name__}, not a device array.")
    if x.hidden.tolist() != values:
        raise Wrong(f"`x` itself changed from {values} to {x.hidden}. Fill a new array.")
    if got.hidden.tolist() != [0, 3, 5, -2]:
        raise Wrong(f"{values} gave {got.hidden}, not [0, 3, 5, -2].")
    if got.dtype != np.float32:
        raise Wrong(f"A float32 array gave {got.dtype}, not float32.")
    on_host = answer(np.array([2.0, 7.0]))
    if not np.array_equal(on_host, [0, 5]):
        raise Wrong(f"The host array [2, 7] gave {on_host}, not [0, 5].")


@exercise(
    "52.epoch_loss",
    hints=(
        "A device array times a Python number is still on the device. So is a sum of them.",
        "Add up `loss * size` with Python's `sum`. Only then call `.get()`, and divide.",
    ),
    solution="""
        def epoch_loss(losses, sizes):
            total = sum(loss * size for loss, size in zip(losses, sizes))
            return float(total.get()) / sum(sizes)
    """,
    reason="The total grows on the device, so the host waits once an epoch, not once a batch.",
    mistakes={
        """
        def epoch_loss(losses, sizes):
            return sum(float(loss.get()) * size for loss, size in zip(losses, sizes)) / sum(sizes)
        """: "3 downloads",
        """
        def epoch_loss(losses, sizes):
            return float(sum(losses).get()) / len(losses)
        """: "counts as much as a full one",
        """
        def epoch_loss(losses, sizes):
            return sum(loss * size for loss, size in zip(losses, sizes)) / sum(sizes)
        """: "still on the device",
    },
    harmless={
        "zip(losses, sizes) -> zip(sizes, losses)": "the two are only multiplied",
    },
)
def epoch_loss(answer: Any) -> None:
    for means, sizes, right in [([1.0, 2.0, 9.0], [4, 4, 2], 3.0), ([5.0, 2.0], [3, 1], 4.25)]:
        downloads: list[int] = []
        got = answer([_Device(mean, downloads) for mean in means], sizes)
        given = f"Losses {means} with sizes {sizes}"
        if isinstance(got, _Device):
            raise Wrong(f"{given} gave an array that is still on the device, not a float.")
        if not isinstance(got, float):
            raise Wrong(f"{given} gave {type(got).__name__}, not a float.")
        if not np.isclose(got, right):
            unweighted = np.isclose(got, np.mean(means))
            cause = " The short batch counts as much as a full one." if unweighted else ""
            raise Wrong(f"{given} gave {got:g}, not {right:g}.{cause}")
        if len(downloads) != 1:
            raise Wrong(
                f"The value is right, but it took {len(downloads)} downloads, not 1. "
                "Each `.get()` or `float()` waits for the device: add up first."
            )
