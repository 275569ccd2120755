"""Let variables, layers and loaders move to a GPU through CuPy, and keep working without one.

- Add a module `cuda`, with `gpu_enable` (is there a usable GPU?), `get_array_module(x)` (numpy or
  cupy), `as_numpy(x)` and `as_cupy(x)`. Each `x` may be an array or a variable.
- Give `Variable`, `Layer` and `DataLoader` the methods `to_cpu(self)` and `to_gpu(self)`.
- `DataLoader(dataset, batch_size, shuffle=True, gpu=False)` gains its last argument.
- Without a GPU, `to_gpu` and `as_cupy` raise a RuntimeError that mentions CuPy, and change nothing.

These tests need no GPU, so they check only the half that runs without one.
"""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from dezero_steps.testing import expect


@pytest.fixture
def no_gpu(dz, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)  # makes `import cupy` fail
    if dz.cuda.gpu_enable:
        pytest.skip("this framework has already found a GPU")


def test_host_data_belongs_to_numpy(dz):
    """`get_array_module` must look inside a variable, and answer numpy for data on the host."""
    for x in [np.ones(2), dz.Variable(np.ones(2))]:
        module = dz.cuda.get_array_module(x)
        expect(f"get_array_module of a {type(x).__name__}", module.__name__, "numpy")


def test_as_numpy_gives_a_plain_array(dz):
    """`as_numpy` takes the array out of a variable, and keeps its dtype."""
    data = np.array([1, 2], np.float32)
    for x in [data, dz.Variable(data)]:
        got = dz.cuda.as_numpy(x)
        expect(f"the type of as_numpy of a {type(x).__name__}", type(got), np.ndarray)
        expect("its values", got, [1, 2])
        expect("its dtype", got.dtype, data.dtype)


def test_to_cpu_is_harmless_on_the_cpu(dz):
    """Data that is on the host already stays as it is, and so does its gradient."""
    a = dz.Variable(np.array([[1.0, 2], [3, 4]]))
    a.to_cpu()
    y = dz.functions.matmul(a, np.array([[3.0, 2], [1, 4]]))
    y.backward()
    a.to_cpu()
    expect("[[1, 2], [3, 4]] @ [[3, 2], [1, 4]]", y, [[5, 10], [13, 22]])
    expect("the first matrix's gradient after to_cpu", a.grad, [[5, 5], [5, 5]])


def test_a_layer_moves_before_it_has_a_size(dz):
    """A parameter whose data is None has nothing to move, and must stay None."""
    layer = dz.layers.Linear(2)
    layer.to_cpu()
    expect("Linear(2).W.data after to_cpu", layer.W.data, None)
    expect("its output's shape for an input of (4, 3)", layer(np.ones((4, 3))).shape, (4, 2))


def test_a_loader_comes_back_to_the_cpu(dz):
    """`to_cpu` switches a loader's uploads off."""
    loader = dz.DataLoader([(np.ones(2), 1)] * 3, 3, gpu=True)
    loader.to_cpu()
    x, t = next(iter(loader))
    expect("the type of a batch after to_cpu", type(x), np.ndarray)
    expect("its labels", t, [1, 1, 1])


def test_asking_for_a_missing_gpu_is_an_error(dz, no_gpu):
    """Carrying on quietly on the CPU would hide the problem: raise, and say that CuPy is needed."""
    x, layer = dz.Variable(np.ones(2)), dz.layers.Linear(2)
    loader = dz.DataLoader([(np.ones(2), 1)], 1)
    for move in [x.to_gpu, layer.to_gpu, loader.to_gpu, lambda: dz.cuda.as_cupy(np.ones(2))]:
        with pytest.raises(RuntimeError, match="(?i)cupy"):
            move()
    expect("x after a failed to_gpu", x, [1, 1])
    expect("a batch after a failed to_gpu", next(iter(loader))[0], [[1, 1]])


@pytest.mark.snapshot_only
def test_cupy_without_a_driver_is_no_gpu(dz, monkeypatch):
    def count():
        raise RuntimeError("cudaErrorInsufficientDriver")

    runtime = SimpleNamespace(getDeviceCount=count)
    cupy = SimpleNamespace(ndarray=type("ndarray", (), {}), cuda=SimpleNamespace(runtime=runtime))
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    expect("gpu_enable", dz.cuda.gpu_enable, False)
    with pytest.raises(RuntimeError, match="no NVIDIA GPU.*cudaErrorInsufficientDriver"):
        dz.Variable(np.ones(2)).to_gpu()
