"""A pretend CuPy, on which step 52's lesson and tests try the code for a GPU without having one.

It computes with NumPy. Like the real thing, it never mixes its arrays with those of the host.
"""

import contextlib
import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np


def _unwrap(value: Any, host_too: bool = False) -> Any:
    if isinstance(value, np.ndarray) and not host_too:
        raise TypeError("a host array cannot be used on the device")
    if isinstance(value, list | tuple):
        return type(value)(_unwrap(item, host_too) for item in value)
    return value.hidden if isinstance(value, DeviceArray) else value


def _run(function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    result = function(*_unwrap(args), **{name: _unwrap(value) for name, value in options.items()})
    return DeviceArray(result) if isinstance(result, np.ndarray | np.generic) else result


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands for `cupy.ndarray`."""

    def __init__(self, values: Any, dtype: Any = None) -> None:
        self.hidden = np.asarray(values, dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, /, *args: Any, **options: Any) -> Any:
        return _run(getattr(ufunc, method), *args, **options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _run(function, *args, **options)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        raise TypeError("a device array becomes a host array only through get()")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self.hidden, name)
        return partial(_run, member) if callable(member) else _run(lambda: member)

    def __len__(self) -> int:
        return len(self.hidden)

    def __getitem__(self, index: Any) -> "DeviceArray":
        return DeviceArray(self.hidden[_unwrap(index, host_too=True)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.hidden[_unwrap(index, host_too=True)] = _unwrap(value)

    def __bool__(self) -> bool:
        return bool(self.hidden)

    def __float__(self) -> float:
        return float(self.hidden)

    def get(self) -> np.ndarray:
        """Download."""
        return self.hidden.copy()


def _upload(values: Any, dtype: Any = None) -> DeviceArray:
    return DeviceArray(np.array(_unwrap(values, host_too=True), dtype))


class _CuPy(ModuleType):
    ndarray = DeviceArray
    asarray = array = staticmethod(_upload)
    asnumpy = staticmethod(lambda x: np.array(_unwrap(x, host_too=True)))
    cuda = SimpleNamespace(runtime=SimpleNamespace(getDeviceCount=lambda: 1))

    def __getattr__(self, name: str) -> Any:
        """The rest is NumPy's. A function's result is on the device, even if no argument was."""
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(np, name)
        is_function = callable(member) and not isinstance(member, type | np.ufunc)
        return partial(_run, member) if is_function else member


@contextlib.contextmanager
def pretend_gpu() -> Iterator[Any]:
    """Inside this block, `import cupy` gives the pretend one."""
    real = {name: sys.modules[name] for name in ["cupy"] if name in sys.modules}
    sys.modules["cupy"] = cupy = _CuPy("cupy")
    try:
        yield cupy
    finally:
        del sys.modules["cupy"]
        sys.modules.update(real)
