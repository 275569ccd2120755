"""Runs a simple CUDA kernel on the CPU, as C, one thread after another. The stand-in uses it."""

import ctypes
import functools
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

DTYPES = {"float": np.float32, "double": np.float64, "bool": np.bool_}
MARGIN, FILLER = 1024 * 8, 0xFF  # bytes on each side of an array; read as floats, they are nan

PROGRAM = """
#include <stdbool.h>
#include <tgmath.h>
#define __global__ static
static struct {{ unsigned x; }} blockIdx, blockDim, threadIdx;
{kernel}
void launch(int blocks, int threads, void **p) {{
    blockDim.x = threads;
    for (blockIdx.x = blocks; blockIdx.x--;)  // backwards, since a GPU promises no order
        for (threadIdx.x = threads; threadIdx.x--;) {name}({arguments});
}}
"""


@functools.cache
def _build(code, name):
    """Return a function that runs every thread, and the dtype of each of the kernel's pointers."""
    compiler = shlex.split(os.environ.get("CC", "")) or ["cc"]
    if shutil.which(compiler[0]) is None:
        pytest.skip("the stand-in needs a C compiler to run a kernel")
    signature = re.search(rf'extern "C" __global__ void {name}\((.*?)\)', code)
    if signature is None:
        raise RuntimeError(f'the code has no extern "C" kernel called {name}')
    dtypes = [DTYPES[word] for word in re.findall(r"(\w+) \*", signature[1])]
    arguments = ", ".join(f"p[{i}]" for i in range(len(dtypes)))
    program = PROGRAM.format(kernel=code.replace('extern "C"', ""), name=name, arguments=arguments)
    with tempfile.TemporaryDirectory() as folder:
        library = str(Path(folder, "kernel.so"))
        flags = ["-shared", "-fPIC", "-ffp-contract=off", "-xc", "-", "-o", library, "-lm"]
        subprocess.run([*compiler, *flags], input=program, text=True, check=True)
        return ctypes.CDLL(library).launch, dtypes


def launch(code, name, blocks, threads, arrays):
    """Run the kernel on copies of the arrays, each between margins, and copy back what changed."""
    function, dtypes = _build(code, name)
    if not (type(blocks) is type(threads) is int and blocks >= 1 and 1 <= threads <= 1024):
        raise ValueError(f"cannot launch {blocks!r} blocks of {threads!r} threads")
    if [x.dtype for x in arrays] != dtypes:
        raise TypeError(f"the kernel takes {dtypes}, not {[x.dtype for x in arrays]}")
    if not all(x.flags.c_contiguous for x in arrays):
        raise ValueError("a kernel is given bare pointers, and would ignore an array's strides")

    margin = bytes([FILLER]) * MARGIN
    memory = {id(x): ctypes.create_string_buffer(margin + x.tobytes() + margin) for x in arrays}
    addresses = [ctypes.addressof(memory[id(x)]) + MARGIN for x in arrays]
    function(blocks, threads, (ctypes.c_void_p * len(arrays))(*addresses))
    for x in arrays:
        after = memory[id(x)].raw[:-1]  # ctypes ends a buffer with a zero
        if after[:MARGIN] != margin or after[-MARGIN:] != margin:
            raise IndexError("the kernel wrote outside an array")
        if after[MARGIN:-MARGIN] != x.tobytes():
            x[...] = np.frombuffer(after[MARGIN:-MARGIN], x.dtype).reshape(x.shape)
