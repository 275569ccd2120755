"""Make `jit` write and launch CUDA kernels when its arguments are on the GPU.

These tests need no GPU. Their pretend CuPy notes each launch and runs none, so they cannot tell
whether your kernels compute the right numbers.
"""

import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from dezero_steps.testing import expect, part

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


part(
    "device",
    """
    A lazy variable has no array, and must still know where its value will be.

    - Give `Variable` a property `on_gpu`, and have `cuda.is_on_gpu` ask that of a variable.
    - `placeholder` gains a last argument, `gpu=False`. A lazy variable keeps that flag, and answers
      `on_gpu` with it. A result takes it from its first input, and a stand-in from its argument.
    - A written number goes to the device of the variable beside it, even a lazy one.
    - `eval` moves each feed to its placeholder's device.
    """,
    covers="core.py cuda.py lazy/evaluation.py lazy/graph.py lazy/unknown.py stand_in",
    where={
        "core.py": "Add `Variable.on_gpu`. In `as_constant`, ask the variable and not its data.",
        "cuda.py": "In `is_on_gpu`, ask a variable's `on_gpu`.",
        "lazy/unknown.py": "Keep the flag beside the shape and the dtype. Or use the supplied "
        "`UnknownArray(shape, dtype, on_gpu)`, which does.",
        "lazy/graph.py": "Add `Lazy.on_gpu`, and set the flag on placeholders and results.",
        "lazy/evaluation.py": "Move each feed.",
        "compiler/arguments.py": "Set the flag on each stand-in.",
    },
    extra="""
    A lazy call with inputs on both devices is a TypeError at once.
    """,
)


def test_a_placeholder_can_be_on_the_gpu(dz, cupy):
    """`eval` must put the feed where the placeholder said that it would be."""
    x = dz.placeholder((2,), gpu=True)
    y = (x * 2).eval({x: np.array([1.0, 2.0])})
    expect("2x at [1, 2]", y, [2, 4])
    expect("the type of the result", type(y), OnDevice)


@pytest.mark.extra
def test_a_lazy_variable_knows_its_device(dz, cupy):
    """No forward runs that could fail, so the graph itself must notice two devices."""
    here, there = dz.placeholder((2,)), dz.placeholder((2,), gpu=True)
    got = [x.on_gpu for x in (here * 2, there * 2, dz.Variable(cupy.ones(2)))]
    expect("on_gpu of a host result, a device result and a device array", got, [False, True, True])
    with pytest.raises(TypeError):
        here + there


part(
    "kernels",
    """
    - For CuPy arrays, `jit(f).trace(*args).forward.source` and `.backward.source` are CUDA: each
      fused group is an `extern "C" __global__` function in which one thread computes one element.
      Thread number i is `blockIdx.x * blockDim.x + threadIdx.x`, and returns at once if there is
      no such element. Its index k is i / (the product of the later sizes) % (size k).
    - Make each with `cupy.RawKernel(source, name, options=("--fmad=false",))`, where `name` is the
      function's. The option makes it round a * b before adding c, as separate kernels do.
    - Launch it as `kernel((blocks,), (threads,), arrays)`, with a tuple of contiguous device
      arrays, the outputs included. A block has at most 1,024 threads. Launch as few blocks as
      cover the elements, and nothing for an empty array.
    - Matrix products stay with CuPy, and nothing is copied to the host. NumPy arrays still get C.
    - Check two things in your code of step 66. A trace's key must tell the devices apart. And in
      a piece's backward, each placeholder gy must be on the device of its output.
    """,
    covers="compiler/cuda_kernel.py compiler/plan.py compiler/updates.py",
    where={
        "compiler/cuda_kernel.py": "Make the file, with `CudaKernel`, a subclass of `CKernel`.",
        "compiler/plan.py": "Choose the class by the device of a group's results. Equal loops "
        "share a kernel only on one device.",
        "compiler/updates.py": "Choose it by the device of the parameter.",
    },
    extra="""
    `fuse_updates` updates a parameter on the GPU with one launch.
    """,
)


def test_the_device_decides_the_language(dz, cupy):
    """A group runs where its results are. In a backward plan, they follow the placeholders gy."""
    for xp, kernels in [(np, 0), (cupy, 1)]:
        trace = dz.jit(chain).trace(dz.Variable(xp.ones(3)))
        for name, plan in [("forward", trace.forward), ("backward", trace.backward)]:
            given = f"CUDA kernels in the {name} code for the {'GPU' if kernels else 'CPU'}"
            expect(given, plan.source.count("__global__"), kernels)


def test_each_device_has_its_own_trace(dz, cupy):
    """The device is part of the key that a trace is kept under."""
    calls = []
    f = dz.jit(lambda x: calls.append(1) or chain(x))
    traces = [f.trace(dz.Variable(xp.ones(3))) for xp in (np, cupy, np)]
    shared = {1: "The CPU's trace was used again: its key leaves out the device."}
    expect("the traces for the CPU, the GPU and the CPU again", len(calls), 2, wrong=shared)
    for name in ("forward", "backward"):
        kernels = [getattr(trace, name).source.count("__global__") for trace in traces]
        expect(f"CUDA kernels in the {name} code for the CPU, the GPU, the CPU", kernels, [0, 1, 0])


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


@pytest.mark.extra
def test_a_fused_update_is_one_launch(dz, cupy):
    """An update's loop runs where its parameter is. C cannot reach the device's memory."""
    layer = dz.Layer()
    layer.p = dz.Parameter(cupy.ones(3))
    optimizer = dz.fuse_updates(dz.optimizers.SGD().setup(layer))
    for _ in range(2):  # the first update may only set things up
        launches.clear()
        layer.p.grad = dz.Variable(cupy.ones(3))
        optimizer.update()
    expect("the launches for the second update of one parameter", len(launches), 1)


part(
    "floats",
    """
    A float argument is on the host, and so is arithmetic on floats alone. Where such a number meets
    an array on the GPU, put a node into the trace that uploads it. Its result is not on its input's
    device, so make that lazy variable yourself, and do not call the function. Like the number, it
    needs no gradient.
    """,
    covers="Upload upload settle_numbers Tracer.intercept",
    where={
        "compiler/arguments.py": "Add `upload`, and use it on a number that meets an array.",
        "compiler/tracing.py": "Note the upload's node before that of the call.",
    },
    optional=True,
)


def test_a_float_argument_is_uploaded(dz, cupy):
    """A kernel on the device cannot read an address on the host."""
    cupy.ascontiguousarray = lambda array: array.copy()  # it puts in order, and does not upload
    dz.jit(lambda x, c: x * c + 67)(cupy.ones(3), 0.5)
    ((_, _, arrays),) = launches
    expect("the types that x * c + 67 was launched on", set(map(type, arrays)), {OnDevice})


def test_backward_passes_an_uploaded_float(dz, cupy):
    """The uploaded number needs no gradient, and backward's kernels too must find it there."""
    x = dz.Variable(cupy.ones(3))
    dz.jit(lambda x, c: (x * (1 - c) + 67) * x)(x, 0.5).backward()
    types = {type(array) for _, _, arrays in launches for array in arrays}
    expect("the types that forward and backward were launched on", types, {OnDevice})
    expect("the type of x.grad.data", type(x.grad.data), OnDevice)
