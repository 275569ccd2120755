"""A loop, written in CUDA and run on the GPU: one thread for each element."""

import functools
import math
from typing import Any

from .. import cuda
from ..core import Array
from .c_kernel import CKernel

BLOCK = 256  # threads are launched in blocks of this many
OPTIONS = ("--fmad=false",)  # round a * b before adding c, as separate kernels do


class CudaKernel(CKernel):
    """Runs a loop on CuPy arrays. It is compiled when it is first called."""

    @functools.cached_property
    def xp(self) -> Any:
        return cuda.load_cupy()

    def write_source(self) -> str:
        """There is no `for`. Each thread works out its own indices from its number."""
        lines = [
            "long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;",
            f"if (i >= {math.prod(self.sizes)}) return;  // the last block has threads to spare",
        ]
        for k, size in enumerate(self.sizes):
            inner = math.prod(self.sizes[k + 1 :])
            divide = f" / {inner}" if inner > 1 else ""
            wrap = f" % {size}" if k and size else ""
            lines.append(f"long long i{k} = i{divide}{wrap};")
        body = "".join(f"    {line}\n" for line in lines + self.loop.statements())
        return (
            f'extern "C" __global__ void kernel({", ".join(self.loop.parameters())}) {{\n{body}}}\n'
        )

    @functools.cached_property
    def function(self) -> Any:
        return self.xp.RawKernel(self.source, "kernel", options=OPTIONS)  # CuPy caches the build

    def launch(self, arrays: list[Array]) -> None:
        if blocks := math.ceil(math.prod(self.sizes) / BLOCK):  # CUDA refuses an empty launch
            self.function((blocks,), (BLOCK,), tuple(arrays))
