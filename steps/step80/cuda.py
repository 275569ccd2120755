"""The GPU, through CuPy: NumPy's interface on arrays that live in the GPU's memory.

`gpu_enable` says whether there is a GPU that we can use.
"""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np


def load_cupy(trial: bool = False) -> Any:
    """Import CuPy and make sure that it has a GPU, or else say what is lacking.

    `trial` also runs a kernel. CuPy compiles those with libraries that a driver does not bring.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            import cupy
    except ImportError as error:
        raise RuntimeError(
            "the GPU needs CuPy, which does not import: install cupy-cuda12x[ctk]"
        ) from error
    try:
        cupy.cuda.runtime.getDeviceCount()  # raises if there is none
    except RuntimeError as error:
        raise RuntimeError(f"CuPy finds no NVIDIA GPU with a working driver: {error}") from error
    if trial:
        try:
            cupy.square(cupy.ones(1))
        except Exception as error:  # its kind depends on the library that is missing
            raise RuntimeError(f"CuPy cannot run a kernel: try its [ctk] extra. {error}") from error
    return cupy


def __getattr__(name: str) -> bool:
    """Work out `gpu_enable` only when it is asked for, since importing CuPy takes a while."""
    if name != "gpu_enable":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        load_cupy(trial=True)
    except RuntimeError:
        return False
    return True


def _array_of(x: Any) -> Any:
    return x.data if hasattr(x, "creator") else x


def is_on_gpu(x: Any) -> bool:
    """Is this array, or this variable's array, on the GPU?"""
    cupy = sys.modules.get("cupy")  # if nobody has imported CuPy, nothing can be
    return cupy is not None and (x.on_gpu if hasattr(x, "creator") else isinstance(x, cupy.ndarray))


def get_array_module(*xs: Any) -> Any:
    """Return cupy if any of these is on the GPU, and numpy if none is."""
    return sys.modules["cupy"] if "cupy" in sys.modules and any(map(is_on_gpu, xs)) else np


def as_numpy(x: Any) -> np.ndarray:
    """Return the values as an array in main memory."""
    return _array_of(x).get() if is_on_gpu(x) else np.asarray(_array_of(x))


def as_cupy(x: Any) -> Any:
    """Return the values as an array on the GPU."""
    return load_cupy().asarray(_array_of(x))


def check_same_device(user: str, inputs: Sequence[Any]) -> None:
    """If only some of a function's inputs are on the GPU, say which ones to move."""
    if not any(map(is_on_gpu, inputs)):
        return
    behind = [
        f"input {i} ({getattr(x, 'name', None) or x.shape})"
        for i, x in enumerate(inputs)
        if not is_on_gpu(x)
    ]
    if behind:
        raise TypeError(
            f"{user} got data on both the GPU and the CPU. Move {' and '.join(behind)} to the GPU: "
            "use to_gpu() on a variable, model or loader, and cuda.as_cupy on an array"
        )


def synchronize() -> None:
    """Wait for the GPU, if one is in use. A call only puts work in its queue, and returns."""
    cupy = sys.modules.get("cupy")
    if cupy is not None and cupy.get_default_memory_pool().total_bytes():
        cupy.cuda.runtime.deviceSynchronize()
