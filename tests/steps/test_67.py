"""Make `jit` write and launch CUDA kernels when its arguments are on the GPU.

- For CuPy arrays, `jit(f).trace(*args).forward.source` and `.backward.source` are CUDA: each fused
  group is an `extern "C" __global__` function in which one thread computes one element.
- Make each with `cupy.RawKernel(source, name, options=...)`, and launch it as
  `kernel((blocks,), (threads,), arrays)`, on contiguous device arrays. A block has at most 1,024
  threads, and an empty array gets no launch.
- Matrix products stay with CuPy, and nothing is copied to the host. NumPy arrays still get C.
- `placeholder` gains a last argument, `gpu=False`, which says where its values will be.

These tests need no GPU. Their pretend CuPy notes each launch and runs none, so they cannot tell
whether your kernels compute the right numbers.
"""

import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from dezero_steps.testing import expect

launches = []


class OnDevice(np.ndarray):
    def get(self):
        raise AssertionError("An array was copied to the host.")


class PretendCupy:
    ndarray = OnDevice
    cuda = SimpleNamespace(runtime=SimpleNamespace(getDeviceCount=lambda: 1))
    empty = staticmethod(lambda *args, **options: np.zeros(*args, **options).view(OnDevice))

    def __getattr__(self, name):
        function = getattr(np, name)
        return lambda *args, **options: np.asarray(function(*args, **options)).view(OnDevice)

    def RawKernel(self, code, name, options=()):
        def launch(grid, block, args):
            launches.append((math.prod(grid), math.prod(block), args))

        return launch


@pytest.fixture
def cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", PretendCupy())
    launches.clear()
    return sys.modules["cupy"]


def chain(x):
    return (x * 67.5 + 1) * x


def test_the_device_decides_the_language(dz, cupy):
    """The device is part of what a trace is kept under, and of what a placeholder knows."""
    f = dz.jit(chain)
    for xp, kernels in [(np, 0), (cupy, 1), (np, 0)]:
        trace = f.trace(dz.Variable(xp.ones(3)))
        for name, plan in [("forward", trace.forward), ("backward", trace.backward)]:
            given = f"CUDA kernels in the {name} code for the {'GPU' if kernels else 'CPU'}"
            expect(given, plan.source.count("__global__"), kernels)


@pytest.mark.parametrize("size", [1, 1025])
def test_one_launch_covers_every_element(dz, cupy, size):
    """Round the number of blocks up, or the last elements get no thread."""
    y = dz.jit(chain)(cupy.ones(size))
    expect("the launches for three elementwise functions", len(launches), 1)
    blocks, threads, _ = launches[0]
    expect(f"whether a block of {threads} is allowed", threads <= 1024, True)
    expect(f"the blocks of {threads} for {size} elements", blocks, math.ceil(size / threads))
    expect("the type of the result", type(y.data), OnDevice)


def test_an_empty_array_launches_nothing(dz, cupy):
    """CUDA refuses a launch of no blocks."""
    y = dz.jit(chain)(cupy.ones((0, 3)))
    expect("the launches for shape (0, 3)", len(launches), 0)
    expect("the result's shape", y.shape, (0, 3))


def test_a_kernel_is_given_contiguous_device_arrays(dz, cupy):
    """A kernel sees only addresses, so a transpose must be copied into order, on the device."""
    x = dz.Variable(cupy.ones((2, 3)).T)
    dz.jit(chain)(x).backward()
    expect("the launches for forward and backward", len(launches), 2)
    for array in [a for _, _, args in launches for a in args if isinstance(a, np.ndarray)]:
        expect("the type of a kernel's argument", type(array), OnDevice)
        expect("whether it is contiguous", array.flags.c_contiguous, True)
    expect("the type of x.grad.data", type(x.grad.data), OnDevice)


def test_a_product_is_left_to_cupy(dz, cupy):
    """Only elementwise groups become kernels of ours."""
    a = cupy.asarray([[1.0, 2], [3, 4]])
    expect("[[1, 2], [3, 4]] squared", dz.jit(lambda a: a @ a)(a), [[7, 10], [15, 22]])
    expect("the kernels launched for it", len(launches), 0)


def test_a_placeholder_can_be_on_the_gpu(dz, cupy):
    """`eval` must put the feed where the placeholder said that it would be."""
    x = dz.placeholder((2,), gpu=True)
    y = (x * 2).eval({x: np.array([1.0, 2.0])})
    expect("2x at [1, 2]", y, [2, 4])
    expect("the type of the result", type(y), OnDevice)
