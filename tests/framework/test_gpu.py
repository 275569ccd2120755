"""The framework on a device, against the CPU. Each test runs on the stand-in and on a real GPU."""

import numpy as np
import pytest

from tests.framework.harness import (
    about,
    apply,
    arrays_of,
    assert_close,
    converter,
    differentiate,
    on_steps,
    weights,
)
from tests.framework.jit_cases import (
    FORMULAS,
    LAYOUTS,
    SPECIAL,
    TRACEABLE,
    assert_alike,
    halved,
    train_briefly,
    value_and_grads,
)
from tests.framework.table import TABLE

pytestmark = on_steps()

every_row = pytest.mark.parametrize("row", TABLE, ids=lambda row: row.name)
TOLERANCES = {np.float32: 1e-3, np.float64: 1e-9}


def assert_same(cupy, got, right, tolerance=1e-4):
    """`got` is on the device, and has the dtype, shape and values of the host array `right`."""
    assert isinstance(got, cupy.ndarray)
    assert got.dtype == right.dtype
    assert_close(got.get(), right, tolerance)


def floats(*shape):
    return weights(shape, 0).astype(np.float32)


# Functions


@every_row
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_functions_match_the_cpu(dz, cupy, row, dtype):
    for case in row.cases():
        with about(row, case):
            got = differentiate(dz, row, case, convert=converter(dtype, cupy.asarray))
            right = differentiate(dz, row, case, convert=converter(dtype))
            for a, b in zip(arrays_of(got), arrays_of(right), strict=True):
                assert isinstance(a, cupy.ndarray) and (a.shape, a.dtype) == (b.shape, b.dtype)
                if not case.random:
                    assert_close(a.get(), b, TOLERANCES[dtype])


@every_row
def test_functions_copy_nothing_to_the_host(dz, fake_cupy, row):
    for case in row.cases():
        with about(row, case):
            differentiate(dz, row, case, convert=fake_cupy.asarray)
            has_mask = any(getattr(arg, "dtype", None) == np.bool_ for arg in case.args)
            assert set(fake_cupy.host_copies) <= ({"mask"} if has_mask else set())
            fake_cupy.host_copies.clear()


def test_dropout_scales_what_it_keeps(dz, cupy):
    x = dz.Variable(cupy.ones(10_000, np.float32))
    y = dz.functions.dropout(x, 0.75)
    y.backward()
    assert set(y.data.get()) == {0, 4}
    assert y.data.get().mean() == pytest.approx(1, abs=0.1)
    assert_same(cupy, x.grad.data, y.data.get())


def test_an_unused_output_gets_zeros_on_the_device(dz, cupy):
    class Twice(dz.Function):
        def forward(self, x):
            return x * 2, x * 3

        def backward(self, gy0, gy1):
            return gy0 * 2 + gy1 * 3

    x = dz.Variable(cupy.ones(2))
    Twice()(x)[0].backward()
    assert_same(cupy, x.grad.data, np.full(2, 2.0))


def test_gradient_check_works_on_the_device(dz, cupy):
    assert dz.utils.gradient_check(dz.functions.softmax, cupy.asarray(floats(2, 3))) is True


@pytest.mark.parametrize("label", [-1, 3])
def test_a_stray_label_gives_a_nan_loss(dz, cupy, label):
    x, t = cupy.asarray(floats(2, 3)), cupy.asarray([0, label])
    assert np.isnan(float(dz.functions.softmax_cross_entropy(x, t)))


def test_an_id_out_of_range_wraps_round(dz, cupy):
    W = floats(3, 2)
    assert_same(cupy, dz.functions.embed_id(cupy.asarray([4]), cupy.asarray(W)).data, W[[1]])


# Moving things, and forgetting to


def test_a_variable_moves_with_its_gradient(dz, cupy):
    x = dz.Variable(np.array([1.0, 2.0]))
    (x * x).backward()
    x.to_gpu()
    assert dz.cuda.gpu_enable is True and dz.cuda.get_array_module(x) is cupy
    assert repr(x) == "variable([1. 2.])"
    (x * x).backward()
    assert_same(cupy, x.grad.data, np.array([4.0, 8.0]))
    x.to_cpu()
    assert dz.cuda.get_array_module(x) is np
    assert_close([x.data, x.grad.data], [[1, 2], [4, 8]])


def array_count(case):
    return sum(isinstance(arg, np.ndarray) for arg in [*case.args, *case.kwargs.values()])


@pytest.mark.parametrize(
    "row",
    [row for row in TABLE if max(map(array_count, row.cases())) > 1],
    ids=lambda row: row.name,
)
def test_mixing_devices_says_what_to_move(dz, cupy, row):
    """Leave each array behind in turn. That must work, as an index does, or be explained."""
    for case in row.cases():
        arrays = [x for x in [*case.args, *case.kwargs.values()] if isinstance(x, np.ndarray)]
        for behind in arrays if len(arrays) > 1 else []:

            def place(x, behind=behind):
                return x.copy() if x is behind else cupy.asarray(x)

            with about(row, case):
                try:
                    y = apply(dz, row, case, [dz.Variable(place(x)) for x in case.inputs], place)
                except TypeError as error:
                    assert "to_gpu()" in str(error)
                else:
                    assert behind.dtype.kind != "f" or behind.ndim == 0
                    right = apply(dz, row, case, case.inputs)
                    assert_close(dz.cuda.as_numpy(y), right.data)


def test_the_error_names_the_input_left_behind(dz, cupy):
    layer = dz.layers.Linear(2, in_size=3)
    with pytest.raises(TypeError, match=r"Linear .* Move input 1 \(W\) and input 2 \(b\) to"):
        layer(cupy.asarray(floats(4, 3)))


# Layers

LAYERS = {  # how to make it, and its input
    "Linear": (lambda L: L.Linear(4), floats(5, 3)),
    "Conv2d": (lambda L: L.Conv2d(4, 3, 2, 1), floats(2, 3, 5, 5)),
    "Deconv2d": (lambda L: L.Deconv2d(4, 3, 2, 1), floats(2, 3, 3, 3)),
    "BatchNorm": (lambda L: L.BatchNorm(), floats(4, 3, 2, 2)),
    "RNN": (lambda L: L.RNN(4), floats(2, 3)),
    "LSTM": (lambda L: L.LSTM(4), floats(2, 3)),
    "GRU": (lambda L: L.GRU(4), floats(2, 3)),
    "Conv1d": (lambda L: L.Conv1d(4, 3, 2, 1), floats(2, 3, 5)),
    "GroupNorm": (lambda L: L.GroupNorm(2), floats(2, 4, 3)),
    "EmbedID": (lambda L: L.EmbedID(5, 3), np.array([[0, 4, 4]])),
    "LayerNorm": (lambda L: L.LayerNorm(3), floats(2, 3)),
    "CausalSelfAttention": (lambda L: L.CausalSelfAttention(4, 2), floats(2, 3, 4)),
}


def subclasses(module, base):
    members = vars(module).items()
    return {name for name, x in members if isinstance(x, type) and base in x.__mro__[1:]}


def test_every_layer_and_optimiser_is_listed(dz):
    assert subclasses(dz.layers, dz.Layer) == {*LAYERS, "Group"}  # which has no forward
    assert subclasses(dz.optimizers, dz.optimizers.Optimizer) == set(OPTIMISERS)


def sized_layer(dz, name):
    make, x = LAYERS[name]
    layer = make(dz.layers)
    layer(x)
    if hasattr(layer, "reset_state"):
        layer.reset_state()
    return layer


@pytest.mark.parametrize("sized", [False, True], ids=["moved_at_once", "moved_after_a_call"])
@pytest.mark.parametrize("name", LAYERS)
def test_layers_match_the_cpu(dz, cupy, name, sized):
    def run(on_gpu):
        np.random.seed(0)
        make, x = LAYERS[name]
        layer = sized_layer(dz, name) if sized else make(dz.layers)
        if on_gpu:
            layer.to_gpu()
            x = cupy.asarray(x)
        y = layer(x) + layer(x) ** 3  # the second call uses any state from the first
        y.backward()
        with dz.test_mode():
            found = [y, layer(x), *layer.params()]
        return [v.data for v in found + [p.grad for p in layer.params() if p.grad is not None]]

    for got, right in zip(run(True), run(False), strict=True):
        assert_same(cupy, got, right)


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_left_on_the_cpu_says_so(dz, cupy, name):
    with pytest.raises(TypeError, match=r"to_gpu\(\)"):
        sized_layer(dz, name)(cupy.asarray(LAYERS[name][1]))


@pytest.mark.parametrize("name", LAYERS)
def test_weights_files_cross_between_devices(dz, cupy, name, tmp_path):
    original, moved, back = (sized_layer(dz, name) for _ in range(3))
    original.save_weights(tmp_path / "cpu.npz")
    moved.to_gpu()
    moved.load_weights(tmp_path / "cpu.npz")
    moved.save_weights(tmp_path / "gpu.npz")
    back.load_weights(tmp_path / "gpu.npz")
    for a, b, c in zip(original.params(), moved.params(), back.params(), strict=True):
        assert_same(cupy, b.data, a.data, 0)
        assert_close(c.data, a.data, 0)


@pytest.mark.parametrize("name", LAYERS)
def test_weights_load_into_a_new_layer_that_then_moves(dz, cupy, name, tmp_path):
    make, x = LAYERS[name]
    original, new = sized_layer(dz, name), make(dz.layers)
    original.save_weights(tmp_path / "cpu.npz")
    new.load_weights(tmp_path / "cpu.npz")
    new.to_gpu()
    assert_same(cupy, new(cupy.asarray(x)).data, original(x).data)


# Optimisers and hooks

OPTIMISERS = ["SGD", "MomentumSGD", "AdaGrad", "AdaDelta", "Adam", "AdamW", "RMSprop"]
HOOKS = {
    "none": lambda optimizers, layer: lambda params: None,
    "WeightDecay": lambda optimizers, layer: optimizers.WeightDecay(0.5),
    "ClipGrad": lambda optimizers, layer: optimizers.ClipGrad(0.1),
    "FreezeParam": lambda optimizers, layer: optimizers.FreezeParam(layer.W),
}


def optimise(dz, name, hook, devices):
    """Take one step on each device in turn, and return the parameters."""
    np.random.seed(0)
    layer = dz.layers.Linear(2, in_size=3)
    layer.scale = dz.Parameter(np.array(1.5, np.float32))
    optimizer = getattr(dz.optimizers, name)().setup(layer)
    optimizer.add_hook(HOOKS[hook](dz.optimizers, layer))
    for device in devices:
        x = dz.Variable(floats(4, 3))
        for thing in (x, layer):
            getattr(thing, f"to_{device}")()
        layer.cleargrads()
        ((layer(x) * layer.scale - 1) ** 2).backward()
        optimizer.update()
    return [param.data for param in layer.params()]


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize("name", OPTIMISERS)
def test_optimisers_match_the_cpu_even_if_the_model_moves_midway(dz, cupy, name, hook):
    right = optimise(dz, name, hook, ["cpu"] * 4)
    for devices in [["gpu"] * 4, ["cpu", "gpu", "cpu", "gpu"]]:
        for a, b in zip(optimise(dz, name, hook, devices), right, strict=True):
            assert_same(cupy, a, b, 1e-5)


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize("name", OPTIMISERS)
def test_optimisers_copy_nothing_to_the_host(dz, fake_cupy, name, hook):
    optimise(dz, name, hook, ["gpu"] * 2)
    assert fake_cupy.host_copies == []


# Loaders


@pytest.mark.parametrize("name", ["DataLoader", "SeqDataLoader"])
def test_loaders_serve_the_same_batches(dz, cupy, name):
    def epoch():
        np.random.seed(0)
        return [array for batch in loader for array in batch]

    loader = getattr(dz, name)(dz.datasets.Spiral(), 70, gpu=True)
    at_first = epoch()
    loader.to_cpu()
    right = epoch()
    assert len(right) == 2 * len(loader) and all(type(x) is np.ndarray for x in right)
    loader.to_gpu()
    for got, array in zip(at_first + epoch(), right * 2, strict=True):
        assert_same(cupy, got, array, 0)


def test_a_loader_serves_samples_without_labels(dz, cupy):
    dataset = dz.Dataset()
    dataset.data = floats(3, 2)
    x, t = next(dz.DataLoader(dataset, 3, shuffle=False, gpu=True))
    assert_same(cupy, x, dataset.data, 0)
    assert t is None


# A short training run for each family of models. Each gives a model, a loader and a loss.


def mlp(dz):
    model = dz.models.MLP((16, 3), activation=dz.functions.tanh)
    return model, dz.DataLoader(dz.datasets.Spiral(), 60), dz.functions.softmax_cross_entropy


def cnn(dz):
    F, L = dz.functions, dz.layers
    bars = dz.Dataset()  # which of three rows of a noisy image is bright?
    bars.label = np.arange(48) % 3
    bars.data = floats(48, 1, 6, 6)
    bars.data[np.arange(48), 0, 2 * bars.label] += 2
    model = dz.models.Sequential(
        L.Conv2d(4, 3, pad=1, nobias=True),
        L.BatchNorm(),
        F.relu,
        lambda x: F.pooling(x, 2, 2),
        F.flatten,
        lambda x: F.dropout(x, 0.25),
        L.Linear(3),
    )
    return model, dz.DataLoader(bars, 12), F.softmax_cross_entropy


def lstm(dz):
    text = dz.Dataset()  # a cycle of five symbols
    text.data, text.label = np.arange(24) % 5, np.arange(1, 25) % 5
    model = dz.models.Sequential(dz.layers.EmbedID(5, 4), dz.layers.LSTM(8), dz.layers.Linear(5))
    return model, dz.SeqDataLoader(text, 3), dz.functions.softmax_cross_entropy


def train(dz, family, on_gpu):
    """Return each epoch's loss, and the parameters, all still on their device."""
    np.random.seed(0)
    model, loader, loss_of = family(dz)
    if on_gpu:
        model.to_gpu()
        loader.to_gpu()
    optimizer = dz.optimizers.Adam(0.03).setup(model)
    optimizer.add_hook(dz.optimizers.ClipGrad(1.0))
    losses = []
    for _ in range(6):
        if family is lstm:
            model.l1.reset_state()
        total = loss = 0
        for i, (x, t) in enumerate(loader, 1):
            loss += loss_of(model(x), t)
            if family is not lstm or i % 4 == 0:  # four time steps to each update
                model.cleargrads()
                loss.backward()
                loss.unchain_backward()
                optimizer.update()
                total, loss = total + loss.data, 0
        losses.append(total)
    return losses, [param.data for param in model.params()]


@pytest.mark.parametrize("family", [mlp, cnn, lstm])
def test_training_matches_the_cpu(dz, cupy, family, monkeypatch):
    right_losses, right_params = train(dz, family, on_gpu=False)
    # Dropout must drop the same elements, so the device borrows the host's random numbers.
    monkeypatch.setattr(cupy.random, "random", lambda size: cupy.asarray(np.random.random(size)))
    losses, params = train(dz, family, on_gpu=True)
    assert float(losses[-1]) < 0.8 * float(losses[0])
    for got, right in zip(losses + params, right_losses + right_params, strict=True):
        assert_same(cupy, got, right, 2e-3)


@pytest.mark.parametrize("family", [mlp, cnn, lstm])
def test_training_copies_nothing_to_the_host(dz, fake_cupy, family):
    losses, _ = train(dz, family, on_gpu=True)
    assert fake_cupy.host_copies == []
    assert float(losses[-1]) < 0.8 * float(losses[0])


def diffuse(dz, convert, on_gpu):
    """Make two updates of a small U-Net, and return its losses and each step of its drawing."""
    np.random.seed(0)
    model = dz.models.UNet(2, classes=3)
    if on_gpu:
        model.to_gpu()
    optimizer = dz.optimizers.SGD(0.1).setup(model)
    x, labels, losses = convert(np.tanh(floats(3, 1, 8, 8))), convert(np.arange(3)), []
    for _ in range(2):
        *inputs, velocity = dz.diffusion.add_noise(x, labels, unlabelled=0.5)
        loss = ((model(*inputs) - velocity) ** 2).mean()
        model.cleargrads()
        loss.backward()
        optimizer.update()
        losses.append(loss.data)
    noise = convert(floats(3, 1, 8, 8))
    return [*losses, *dz.diffusion.denoise(model, noise, labels, steps=3, guidance=2.0)]


def test_diffusion_matches_the_cpu(dz, cupy):
    got, right = diffuse(dz, cupy.asarray, on_gpu=True), diffuse(dz, np.asarray, on_gpu=False)
    for a, b in zip(got, right, strict=True):
        assert_same(cupy, a, b, 2e-3)


def test_diffusion_copies_nothing_to_the_host(dz, fake_cupy):
    diffuse(dz, fake_cupy.asarray, on_gpu=True)
    assert fake_cupy.host_copies == []


# The compiler, against eager mode on the same device


@pytest.fixture
def no_kernels(dz):
    """A kernel keeps the CuPy that it first met, so none may pass from the stand-in to a GPU."""
    dz.compiler.plan.kernel_for.cache_clear()


compiled = pytest.mark.usefixtures("no_kernels")


def assert_jit_is_eager(dz, cupy, f, *arrays):
    got, right = (value_and_grads(dz, function, arrays) for function in (dz.jit(f), f))
    assert all(isinstance(array, cupy.ndarray) for array in got)
    assert_alike([array.get() for array in got], [array.get() for array in right])


@compiled
@pytest.mark.parametrize("row", TRACEABLE, ids=lambda row: row.name)
def test_jit_functions_match_eager_mode(dz, cupy, row):
    """Every fourth case, as each new kernel takes a build."""
    convert = converter(np.float64, cupy.asarray)
    for case in row.cases()[1::4]:
        if not case.random:
            with about(row, case):
                f = halved(dz, row, case, convert)
                assert_jit_is_eager(dz, cupy, f, *map(convert, case.inputs))


@compiled
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("name", FORMULAS)
def test_jit_on_nan_infinity_and_extremes(dz, cupy, name, dtype):
    xs = ys = SPECIAL.astype(dtype)
    if name == "pow 0.5, -1":  # (-inf) ** 0.5 is nan in a kernel, as in NumPy, but inf in CuPy
        xs = xs[xs != -np.inf]
    x, y = (cupy.asarray(grid.ravel()) for grid in np.meshgrid(xs, ys))
    assert_jit_is_eager(dz, cupy, lambda x, y: FORMULAS[name](dz.functions, x, y), x, y)


@compiled
@pytest.mark.parametrize("name", LAYOUTS)
def test_jit_layouts(dz, cupy, name):
    x, y = LAYOUTS[name](lambda *shape: cupy.asarray(weights(shape, len(shape), *shape)))
    assert_jit_is_eager(dz, cupy, lambda x, y: dz.functions.tanh(x * y) - x, x, y)


@compiled
def test_jit_dropout_draws_anew_and_backward_uses_the_same_mask(dz, cupy):
    f = dz.jit(lambda x: dz.functions.dropout(x * 2, 0.75) * 0.5)
    x = dz.Variable(cupy.ones(1000))
    y, other = f(x), f(x)
    y.backward()
    assert set(y.data.get()) == {0, 4} and not np.array_equal(y.data.get(), other.data.get())
    assert_same(cupy, x.grad.data, y.data.get())


@compiled
@pytest.mark.parametrize("family", ["mlp", "cnn", "lstm"])
def test_jit_training_matches_eager_mode(dz, cupy, family):
    got, right = (list(train_briefly(dz, family, jit, on_gpu=True)) for jit in (True, False))
    for a, b in zip(got, right, strict=True):
        assert_same(cupy, a, b.get())


@compiled
@pytest.mark.parametrize("name", OPTIMISERS)
def test_fused_optimisers_match_the_cpu(dz, cupy, name, monkeypatch):
    right = optimise(dz, name, "ClipGrad", ["cpu"] * 4)
    make = getattr(dz.optimizers, name)
    monkeypatch.setattr(dz.optimizers, name, lambda: dz.fuse_updates(make()))
    for a, b in zip(optimise(dz, name, "ClipGrad", ["cpu"] + ["gpu"] * 3), right, strict=True):
        assert_same(cupy, a, b, 1e-5)
