"""Let variables, layers and loaders move to a GPU through CuPy, and keep working without one.

The core tests need no GPU, so they check only the half that runs without one. The others put a
pretend `cupy` into `sys.modules`, and so need code that looks for CuPy each time that it is called.
"""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from dezero_steps.pretend_gpu import DeviceArray, pretend_gpu
from dezero_steps.testing import expect, part, supply


@pytest.fixture
def no_gpu(dz, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)  # makes `import cupy` fail
    if dz.cuda.gpu_enable:
        pytest.skip("this framework has already found a GPU")


@pytest.fixture
def cupy():
    with pretend_gpu() as module:
        yield module


def expect_on_gpu(given, got, right):
    array = got.data if hasattr(got, "creator") else got
    expect(f"the type of {given}", type(array), DeviceArray)
    expect(given, array.get(), right)


def refused(move):
    with pytest.raises(RuntimeError, match="(?i)cupy"):
        move()


def on_gpu(dz, values):
    return dz.Variable(DeviceArray(values, float))


part(
    "cuda",
    """
    Make a module `cuda`, and export it from the package. It must import without CuPy. Each x may be
    an array or a variable.

    - `gpu_enable` says whether there is a GPU that we can use.
    - `get_array_module(x)` is the module cupy if x is a `cupy.ndarray`, and otherwise numpy.
    - `as_numpy(x)` returns a NumPy array, by `.get()` if x is on the GPU.
    - `as_cupy(x)` returns `cupy.asarray` of the data. Without a GPU it raises a RuntimeError that
      mentions CuPy. The supplied `load_cupy()` either returns cupy or raises such an error:
      `from dezero.supplied import load_cupy`.
    """,
    covers="cuda.py",
    where={"cuda.py": "Make the file, with those four names."},
    extra="""
    All four work on the pretend GPU, which arrives after your package has been imported. So
    `gpu_enable` cannot be a plain variable: work it out in a `__getattr__(name)` of the module.
    """,
    hint="""
    An array has a `.data` too, which is its raw memory, so know a variable by its `creator`.
    `sys.modules.get("cupy")` finds CuPy without importing it. If that is None, x is on the host.
    """,
)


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


def test_no_upload_without_a_gpu(dz, no_gpu):
    """Carrying on quietly on the CPU would hide the problem: raise, and say that CuPy is needed."""
    refused(lambda: dz.cuda.as_cupy(np.ones(2)))


@pytest.mark.extra
def test_there_and_back(dz, cupy):
    """Look for CuPy when a function is called, and not once when the module is imported."""
    expect("gpu_enable, with the pretend GPU", dz.cuda.gpu_enable, True)
    x = dz.cuda.as_cupy(dz.Variable(np.array([1.0, 2])))
    expect_on_gpu("as_cupy([1, 2])", x, [1, 2])
    expect("get_array_module of that", dz.cuda.get_array_module(x).__name__, "cupy")
    expect("the type of as_numpy of that", type(dz.cuda.as_numpy(x)), np.ndarray)


part(
    "moving",
    """
    - Let a Variable hold a CuPy array too.
    - Give `Variable` the methods `to_cpu(self)` and `to_gpu(self)`, which replace its data by
      `as_numpy` or `as_cupy` of it. Data that is None stays None.
    - Give `Layer` the same two methods, for all its parameters.

    Without a GPU, `to_gpu` raises the RuntimeError of `as_cupy`, and changes nothing.
    """,
    covers="""
    Variable.__init__ Variable.to_cpu Variable.to_gpu Variable.move Layer.to_cpu Layer.to_gpu
    """,
    where={
        "core.py": "Widen the type check of `Variable`, and add its two methods.",
        "layers/base.py": "Add the two methods of `Layer`.",
    },
    extra="They work on the pretend GPU, and a variable's gradient moves with its data.",
)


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


def test_no_move_without_a_gpu(dz, no_gpu):
    """A move that fails must leave the data where it was."""
    x = dz.Variable(np.ones(2))
    refused(x.to_gpu)
    refused(dz.layers.Linear(2).to_gpu)
    expect("[1, 1] after a failed to_gpu", x, [1, 1])


@pytest.mark.extra
def test_a_gradient_moves_with_its_parameter(dz, cupy):
    """An update adds the two, so they must be on the same device."""
    layer = dz.layers.Linear(2)
    layer(np.ones((3, 1))).backward()
    layer.to_gpu()
    expect_on_gpu("b after to_gpu", layer.b, [0, 0])
    expect_on_gpu("b.grad after to_gpu", layer.b.grad, [3, 3])
    layer.to_cpu()
    expect("the type of b.grad.data after to_cpu", type(layer.b.grad.data), np.ndarray)


part(
    "loader",
    """
    `DataLoader(dataset, batch_size, shuffle=True, gpu=False)` gains its last argument. While that
    is true, x and t of each batch go through `as_cupy`, except for a t that is None. The methods
    `to_gpu(self)` and `to_cpu(self)` switch it on and off.
    """,
    covers="dataloaders.py",
    where={"dataloaders.py": "Add the argument and the two methods, and upload each batch."},
    extra="""
    - It works on the pretend GPU.
    - Without a GPU, `to_gpu` raises a RuntimeError that mentions CuPy at once, and changes nothing.
    """,
)


def test_a_loader_comes_back_to_the_cpu(dz):
    """`to_cpu` switches a loader's uploads off."""
    loader = dz.DataLoader([(np.ones(2), 1)] * 3, 3, gpu=True)
    loader.to_cpu()
    x, t = next(iter(loader))
    expect("the type of a batch after to_cpu", type(x), np.ndarray)
    expect("its labels", t, [1, 1, 1])


@pytest.mark.extra
def test_a_loader_uploads_each_batch(dz, cupy):
    """The data set stays on the host, and both arrays of a batch go up."""
    loader = dz.DataLoader([(np.ones(2), 7)], 1)
    loader.to_gpu()
    x, t = next(iter(loader))
    expect_on_gpu("a batch's samples after to_gpu", x, [[1, 1]])
    expect_on_gpu("its labels", t, [7])


@pytest.mark.extra
def test_missing_labels_are_not_uploaded(dz, cupy):
    """A data set without labels gives None for t, and None is no array."""
    x, t = next(iter(dz.DataLoader([(np.ones(2), None)], 1, gpu=True)))
    expect_on_gpu("a batch without labels", x, [[1, 1]])
    expect("the type of its t", type(t), type(None))


@pytest.mark.extra
def test_a_loader_refuses_a_missing_gpu(dz, no_gpu):
    """Look for the GPU before setting the flag."""
    loader = dz.DataLoader([(np.ones(2), 1)], 1)
    refused(loader.to_gpu)
    expect("a batch after a failed to_gpu", next(iter(loader))[0], [[1, 1]])


part(
    "training",
    """
    You need this part to train on a GPU. Wherever your code makes an array from nothing, make it
    with `xp = get_array_module(x)`, or upload it with `xp.asarray`:

    - the first gradient of `backward`, a Python number beside a variable, and the zeros for an
      output that got no gradient;
    - the weights that `Linear` draws on its first call;
    - the `arange` or `eye` of `softmax_cross_entropy`, and the zeros in the backward of `get_item`.

    The arrays of `Optimizer.memory` follow a parameter that has moved since the last update.
    """,
    covers="""
    as_constant Function.output_grads layers/dense.py SoftmaxCrossEntropy GetItemGrad
    Optimizer.memory
    """,
    where={
        "core.py": "Make numbers and missing gradients on the device of the other inputs.",
        "layers/dense.py": "Upload the new weights if x is on the GPU.",
        "functions/classification.py": "Use `xp` in both passes of the cross-entropy.",
        "functions/indexing.py": "Use `xp` in the backward pass.",
        "optimizers/base.py": "Move the arrays of `memory` after their parameter.",
    },
    optional=True,
)


def test_numbers_and_picks_stay_on_the_device(dz, cupy):
    """`np.asarray(2)` and `np.zeros(shape)` have no array to follow, and build on the host."""
    x = on_gpu(dz, [1, 2, 3])
    (2 * x[1:]).backward()
    expect_on_gpu("the gradient of 2 * x[1:]", x.grad, [0, 2, 2])


def test_an_unused_output_gets_zeros_on_the_device(dz, cupy):
    """`backward` adds the zeros to a gradient that is on the GPU."""

    class Twice(dz.Function):
        def forward(self, x):
            return x + 1, x + 2

        def backward(self, gy0, gy1):
            return gy0 + gy1

    x = on_gpu(dz, [1])
    Twice()(x)[0].backward()
    expect_on_gpu("the gradient through one of two outputs", x.grad, [1])


def test_a_classifier_has_its_gradient_on_the_device(dz, cupy):
    """The layer moves before it has weights, so they must be drawn in the right place."""
    layer = dz.layers.Linear(2)
    layer.to_gpu()
    dz.functions.softmax_cross_entropy(layer(on_gpu(dz, [[0]])), cupy.asarray([1])).backward()
    expect_on_gpu("b.grad for the scores [0, 0] and the label 1", layer.b.grad, [0.5, -0.5])


def test_momentum_follows_its_parameter(dz, cupy):
    """The optimiser made its arrays on the host, before the move."""
    layer = dz.Layer()
    layer.p = dz.Parameter(np.zeros(1))
    optimizer = dz.optimizers.MomentumSGD(1, 0.5).setup(layer)
    layer.p.grad = dz.Variable(np.ones(1))
    optimizer.update()
    layer.to_gpu()
    layer.p.grad = on_gpu(dz, [1])
    optimizer.update()
    expect_on_gpu("0 after a step on the host and one on the GPU", layer.p, [-2.5])


part(
    "checks",
    """
    - If a function fails because only some of its inputs are on the GPU, raise a TypeError that
      mentions `to_gpu`. Do the same for labels on the host beside scores on the GPU, and for an
      index on the GPU into a variable on the host.
    - Let `numerical_diff`, `gradient_check`, `array_equal` and `array_allclose` in `utils` take
      variables that are on the GPU.
    """,
    covers="check_same_device Function.__call__ check_labels GetItem.forward utils/checks.py",
    where={
        "cuda.py": "Add a function that raises the error.",
        "core.py": "Call it when a `forward` has failed.",
        "functions/classification.py": "Call it on the scores and the labels.",
        "functions/indexing.py": "Call it on x and the parts of the index that are on the GPU.",
        "utils/checks.py": "Use `xp` to compute, and `as_numpy` to compare.",
    },
    optional=True,
)


def test_mixed_devices_are_explained(dz, cupy):
    """CuPy's own error names a type, and not the cure."""
    there, here = on_gpu(dz, [[1, 2]]), dz.Variable(np.ones((1, 2)))
    for mixed in [
        lambda: there + here,
        lambda: dz.functions.softmax_cross_entropy(there, np.array([1])),
        lambda: here[cupy.asarray([0])],
    ]:
        with pytest.raises(TypeError, match="to_gpu"):
            mixed()


def test_gradients_can_be_checked_on_the_device(dz, cupy):
    """`np.asarray` refuses an array that is on the GPU."""
    x, utils = on_gpu(dz, [1, 3]), dz.utils
    expect_on_gpu(
        "numerical_diff of x² at [1, 3]", utils.numerical_diff(lambda x: x * x, x), [2, 6]
    )
    expect("gradient_check of x² there", utils.gradient_check(lambda x: x * x, x), True)
    for compare in (utils.array_equal, utils.array_allclose):
        expect(f"{compare.__name__} of x and a host copy", compare(x, np.array([1.0, 3])), True)


supply(
    "load_cupy",
    """
    `cuda.load_cupy()` imports CuPy, makes sure that it has a GPU, and returns it. Otherwise it
    raises a RuntimeError that says what is lacking.
    """,
)


def test_a_missing_cupy_is_named(dz, no_gpu):
    """The error says what to install."""
    refused(dz.cuda.load_cupy)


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
