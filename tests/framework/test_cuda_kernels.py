"""The generated CUDA, with no GPU: NVRTC compiles it, and the stand-in watches its launches.

Its results are compared with eager mode in test_gpu.py.
"""

import ctypes
import importlib.metadata
import re

import numpy as np
import pytest

from tests.framework import stand_in
from tests.framework.harness import assert_close, on_steps, weights
from tests.framework.jit_cases import FORMULAS, LAYOUTS, train_briefly

steps = on_steps(67)
last_step = on_steps()
FAMILIES = pytest.mark.parametrize("family", ["mlp", "cnn", "lstm"])


@pytest.fixture
def device(dz, fake_cupy, tmp_path, monkeypatch):
    """The stand-in, with no kernel made and none launched so far."""
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path))
    dz.compiler.plan.kernel_for.cache_clear()
    fake_cupy.launches.clear()
    return fake_cupy


# NVIDIA's compiler


@pytest.fixture(scope="module")
def nvrtc():
    """A function that compiles CUDA for NVRTC's default GPU, and returns the PTX."""
    try:
        files = importlib.metadata.files("nvidia-cuda-nvrtc")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("compiling CUDA needs NVRTC: pip install nvidia-cuda-nvrtc")
    builtins, main = (
        next(file.locate() for file in files if re.match(pattern, file.name))
        for pattern in [r"(lib)?nvrtc-builtins[\d_]*\.(so|dll)", r"(lib)?nvrtc[\d_]*\.(so|dll)"]
    )
    ctypes.CDLL(str(builtins))  # NVRTC opens it by name, and would not look in this folder
    library = ctypes.CDLL(str(main))

    def fetch(program, what):
        size = ctypes.c_size_t()
        getattr(library, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(library, f"nvrtcGet{what}")(program, text)
        return text.value.decode()

    def compile_cuda(source, options):
        program = ctypes.c_void_p()
        library.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"k.cu", 0, None, None)
        flags = [option.encode() for option in options]
        array = (ctypes.c_char_p * len(flags))(*flags)
        try:
            if library.nvrtcCompileProgram(program, len(flags), array) != 0:
                raise RuntimeError(f"{fetch(program, 'ProgramLog')}\n{source}")
            return fetch(program, "PTX")
        finally:
            library.nvrtcDestroyProgram(ctypes.byref(program))

    return compile_cuda


def ptx_of(nvrtc, kernels):
    """Compile RawKernels as CuPy would, and check that each can be found under its name."""
    found = {kernel.code: kernel for kernel in kernels}
    assert found
    results = [nvrtc(kernel.code, kernel.options) for kernel in found.values()]
    for kernel, ptx in zip(found.values(), results):
        assert f".entry {kernel.name}(" in ptx
    return "".join(results)


def kernels_of(dz, f, *arrays):
    """The RawKernels of a function's forward and backward. Nothing is run."""
    trace = dz.jit(f).trace(*map(dz.Variable, arrays))
    both = [*trace.forward.steps, *trace.backward.steps]
    return [step.run.function for step in both if step.name.startswith("kernel")]


def test_nvrtc_rejects_what_is_not_cuda(nvrtc):
    with pytest.raises(RuntimeError, match='"INFINITE" is undefined'):
        nvrtc("__global__ void kernel(float *x) { x[0] = INFINITE; }", ())


@last_step
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", FORMULAS)
def test_every_formula_compiles(dz, device, nvrtc, name, dtype):
    x = device.ones(300, dtype)
    ptx_of(nvrtc, kernels_of(dz, lambda x, y: FORMULAS[name](dz.functions, x, y), x, x))


@last_step
@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_compiles(dz, device, nvrtc, name):
    x, y = LAYOUTS[name](lambda *shape: device.ones(shape))
    ptx_of(nvrtc, kernels_of(dz, lambda x, y: x * y - x, x, y))


@steps
def test_nan_and_infinity_can_be_written(dz, device, nvrtc):
    def f(x):
        return [dz.functions.where(x > 0, x, c) for c in (np.inf, -np.inf, np.nan)]

    ptx = ptx_of(nvrtc, kernels_of(dz, f, device.ones(3, np.float32)))
    assert ptx.count("st.global") >= 3  # all three results are stored
    ys = dz.jit(f)(device.zeros(1, np.float32))
    np.testing.assert_array_equal([y.data.item() for y in ys], [np.inf, -np.inf, np.nan])


@steps
def test_float32_stays_float32_and_a_product_is_rounded_before_it_is_added(dz, device, nvrtc):
    x = device.ones(3, np.float32)
    ptx = ptx_of(nvrtc, kernels_of(dz, lambda x: (x * 0.1 + 1) * x - 0.3, x))
    assert "mul.rn.f32" in ptx and ".f64" not in ptx and "fma." not in ptx


@last_step
@FAMILIES
def test_the_kernels_of_a_training_step_compile(dz, device, nvrtc, family, monkeypatch):
    kernels = []
    call = stand_in.RawKernel.__call__
    monkeypatch.setattr(
        stand_in.RawKernel,
        "__call__",
        lambda self, *args: kernels.append(self) or call(self, *args),
    )
    list(train_briefly(dz, family, jit=True, on_gpu=True))
    ptx_of(nvrtc, kernels)


# Launches


def affine(x):
    return x * 2 + 1


@steps
@pytest.mark.parametrize(("size", "blocks"), [(0, 0), (1, 1), (256, 1), (257, 2), (1000, 4)])
def test_a_group_is_one_launch_of_just_enough_blocks(dz, device, size, blocks):
    y = dz.jit(affine)(device.arange(size, dtype=np.float32))
    assert device.launches == [((blocks,), (256,))] * bool(blocks)
    assert_close(y.data.get(), affine(np.arange(size)))


@steps
def test_products_are_left_to_the_library(dz, device):
    f = dz.jit(lambda x, W: affine(x @ W))
    x = device.ones((2, 2))
    assert repr(f.trace(x, x).forward) == "MatMul\nkernel[Mul Add]"
    assert f(x, x).data.tolist() == [[5, 5], [5, 5]] and len(device.launches) == 1


@steps
@FAMILIES
def test_once_traced_training_copies_nothing_to_the_host(dz, device, family):
    losses = train_briefly(dz, family, jit=True, on_gpu=True)
    first = next(losses)
    assert set(device.host_copies) <= {"float"}  # the numbers that get written into the code
    device.host_copies.clear()
    *_, last = losses
    assert device.host_copies == [] and device.launches
    assert float(last) < float(first)


@steps
def test_a_float_argument_goes_to_the_device_and_is_not_read_back(dz, device):
    f, x = dz.jit(lambda x, c: x * c - x), device.ones(2, np.float32)
    ys = [f(x, c).data for c in (2.0, 5.0)]
    assert device.host_copies == [] and len(f.traces) == 1
    assert [y.tolist() for y in ys] == [[1, 1], [4, 4]] and ys[0].dtype == np.float32


@steps
def test_second_derivatives_stay_on_the_device(dz, device):
    x = device.asarray([1.0, 2.0])
    assert dz.hvp(dz.jit(lambda x: x * x * x), x, x).data.tolist() == [6, 24]


@steps
def test_one_function_follows_its_model_between_devices(dz, device):
    """The device goes first, so that this skips if there is no C compiler."""
    model, x = dz.models.MLP((4, 2), activation=affine), weights((3, 2), 0)
    right, f = model(x).data, dz.jit(model)
    for _ in range(2):
        model.to_gpu()
        assert_close(f(device.asarray(x)).data.get(), right)
        model.to_cpu()
        assert_close(f(x).data, right)
    assert len(device.launches) == 2


@steps
def test_a_host_array_never_reaches_a_kernel(dz, device):
    w = dz.Parameter(device.ones(2), name="w")
    f = dz.jit(lambda x: x * w + 1)
    with pytest.raises(TypeError, match=r"Move input 0 .* to the GPU"):
        f(np.ones(2))
    f(device.ones(2))
    w.to_cpu()
    with pytest.raises(TypeError, match=r"Move input 1 \(w\) to the GPU"):
        f(device.ones(2))
    assert len(device.launches) == 1


@steps
def test_a_lazy_graph_runs_on_the_device(dz, device):
    x = dz.placeholder((None,), name="x", gpu=True)
    (gx,) = dz.grad([x * x], [x])
    slope = gx.eval({x: np.array([1.0, 2.0])})
    assert isinstance(slope, device.ndarray) and device.host_copies == []
    assert slope.tolist() == [2, 4]


# The stand-in notices what a GPU would let pass.

FILL = 'extern "C" __global__ void fill(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 2; }'
BAD_LAUNCHES = {
    "too many threads": lambda x: ((3,), (2,), (x,)),
    "no blocks": lambda x: ((0,), (2,), (x,)),
    "too large a block": lambda x: ((1,), (2048,), (x,)),
    "a fraction of a block": lambda x: ((1.5,), (2,), (x,)),
    "a grid that is no tuple": lambda x: (2, (2,), (x,)),
    "a host array": lambda x: ((2,), (2,), (x.get(),)),
    "another dtype": lambda x: ((2,), (2,), (x.astype(np.float64),)),
    "a strided array": lambda x: ((1,), (2,), (x[::2],)),
    "an extra array": lambda x: ((2,), (2,), (x, x)),
}


@pytest.mark.parametrize("name", BAD_LAUNCHES)
def test_the_stand_in_refuses_a_bad_launch(fake_cupy, name):
    kernel, x = fake_cupy.RawKernel(FILL, "fill"), fake_cupy.ones(4, np.float32)
    kernel((2,), (2,), (x,))
    assert x.tolist() == [2] * 4
    with pytest.raises((TypeError, ValueError, IndexError)):
        kernel(*BAD_LAUNCHES[name](x))
