"""A loop, written in C and run on the CPU."""

import ctypes
import functools
import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from ..core import Array
from .loops import Loop
from .toolchain import build

ELEMENTS_PER_THREAD = 2**18  # on fewer, starting a thread takes longer than the work it saves

HEADER = """\
#include <math.h>
#include <stdbool.h>
// Where the C library has vector forms of these functions, tell the compiler so.
#if __x86_64__ && __GLIBC_MINOR__ >= 35 && !__clang__
#define VECTOR __attribute__((const, simd("notinbranch")))
VECTOR float expf(float), logf(float), sinf(float), cosf(float), tanhf(float);
VECTOR double exp(double), log(double), sin(double), cos(double), tanh(double);
#endif
#include <tgmath.h>  // makes exp(x) mean expf(x) when x is a float

"""

# Three times as quick as `array.ctypes.data`, though it takes only writable arrays.
pointer_to: Any = (ctypes.c_char * 0).from_buffer


def thread_limit() -> int:
    """The most threads that one kernel may use."""
    setting = os.environ.get("DEZERO_THREADS") or str(os.cpu_count() or 1)
    if not setting.isdecimal() or int(setting) < 1:
        raise ValueError(f"DEZERO_THREADS must be a whole number above 0, but is {setting!r}")
    return int(setting)


class CKernel:
    """Runs a loop on NumPy arrays. It is compiled when it is first called."""

    xp: Any = np

    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.sizes = loop.sizes()
        self.source = self.write_source()

    def write_source(self) -> str:
        """The outermost index runs from `start` to `stop`, so that threads can share the work."""
        parameters = ", ".join(["long start", "long stop", *self.loop.parameters()])
        fors = ["for (long i0 = start; i0 < stop; i0++)"]
        fors += [
            f"for (long i{k} = 0; i{k} < {size}; i{k}++)" for k, size in enumerate(self.sizes) if k
        ]
        lines = [*fors[:-1], "#pragma omp simd", fors[-1] + " {"]
        lines += [*(f"    {line}" for line in self.loop.statements()), "}"]
        return (
            f"void kernel({parameters}) {{\n" + "".join(f"    {line}\n" for line in lines) + "}\n"
        )

    @functools.cached_property
    def function(self) -> Any:
        function = build(HEADER + self.source).kernel
        function.argtypes = [ctypes.c_long] * 2 + [ctypes.c_void_p] * len(self.loop.parameters())
        function.restype = None
        return function

    def __call__(self, *xs: Array, out: Sequence[Array] = ()) -> Sequence[Array]:
        """Return the outputs: in new arrays, or in those of `out`, which must be contiguous."""
        arrays = []
        for x, port in zip(xs, self.loop.inputs):
            if x.shape != port.shape or x.dtype != port.dtype:  # C would read past the end
                raise ValueError(
                    f"code compiled for {port.dtype} {port.shape} was given {x.dtype} {x.shape}: "
                    "under jit, shapes must not depend on values"
                )
            arrays.append(x if x.flags.c_contiguous else x.copy(order="C"))
        out = out or [self.xp.empty(port.shape, port.dtype) for port in self.loop.outputs]
        self.launch([*arrays, *out])
        return out

    def launch(self, arrays: list[Array]) -> None:
        function = self.function
        pointers = [pointer_to(a if a.flags.writeable else a.copy()) for a in arrays]
        shares = math.prod(self.sizes) // ELEMENTS_PER_THREAD
        if shares < 2:
            function(0, self.sizes[0], *pointers)
            return
        threads = min(shares, thread_limit())
        first, *others = pairwise(self.sizes[0] * i // threads for i in range(threads + 1))
        with ThreadPoolExecutor(threads) as pool:  # ctypes lets other threads run during a call
            for start, stop in others:
                pool.submit(function, start, stop, *pointers)
            function(*first, *pointers)
