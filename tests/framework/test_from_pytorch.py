"""The everyday names, the stored run of PyTorch that lesson 72 uses, and docs/pytorch.md."""

import functools
import re

import numpy as np
import pytest

from dezero_steps import catalog, data
from tests.framework.harness import assert_close, weights
from tests.framework.test_torch_training import compare, share, whole

PAGE = (catalog.ROOT / "docs" / "pytorch.md").read_text(encoding="utf-8")

METHODS = {  # each line means the same to a variable and to a tensor
    "mean": lambda x: x.mean() + x.mean(-1).sum() + x.mean((0, 2), True),
    "flatten": lambda x: x.flatten(1)[1] * x.flatten()[:3] + x.flatten(-1).sum(),
    "squeeze": lambda x: x.squeeze() * x.squeeze(-2),
    "abs": lambda x: abs(x) * (x - 0.5).abs(),
    "detach": lambda x: x * (x * x).detach(),
    "argmax": lambda x: x * x.argmax(2, True) + x.argmax(),
}
LAYERS = {
    "Conv1d": lambda L: L.Conv1d(3, 2, stride=2, pad=1),
    "GroupNorm": lambda L: L.GroupNorm(2),
    "GRU": lambda L: L.GRU(3),
}


def value_and_gradient(dz, f, array):
    x = dz.Variable(array)
    y = f(x)
    (y * y).sum().backward()
    return [dz.cuda.as_numpy(v.data) for v in (y, x.grad)]


def test_the_stored_run_is_pytorchs(torch):
    from dezero_steps.data import pytorch_program

    stored, fresh = data.pytorch_port(), pytorch_program.record()
    assert list(stored) == list(fresh)
    for name, array in stored.items():  # rounding grows in the course of training
        assert_close(array, fresh[name], 5e-3 if name.startswith(("trained", "loss")) else 1e-5)


@pytest.mark.parametrize("sitting", ["72_from_pytorch", "72c_same_training"])
def test_the_lessons_quote_the_program_that_was_run(sitting):
    program = (catalog.ROOT / "dezero_steps/data/pytorch_program.py").read_text(encoding="utf-8")
    program = re.sub(r": Any| -> \w+", "", program).replace("_ in range(STEPS // len(loader))", "")
    lesson = (catalog.ROOT / "notebooks/src" / f"{sitting}.md").read_text(encoding="utf-8")
    (quoted,) = re.findall(r"```text\n(.*?)```", lesson, re.DOTALL)
    lines = [line.partition("#")[0].strip() for line in quoted.splitlines()]
    assert [line for line in lines if line not in program and "epoch" not in line] == []


def test_the_pages_example_learns_and_each_of_our_names_exists(dz):
    (example,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    names = {}
    exec(example, names)
    assert names["accuracy"] > 0.6
    names["x"] = names["dz"].Variable(np.ones(2))
    rows = [line.split(" | ", 1)[-1] for line in PAGE.splitlines() if line.startswith("| ")]
    prose = [line for line in PAGE.replace(example, "").splitlines() if not line.startswith("|")]
    code = " ".join(re.findall(r"`(.*?)`", "\n".join(rows + prose)))
    paths = {p for p in re.findall(r"(?<![\w.])[A-Za-z]\w*(?:\.\w+)+", code) if "torch." not in p}
    assert len(paths) > 100
    for first, *rest in (path.split(".") for path in paths):
        functools.reduce(getattr, rest, names[first])


def test_the_pages_traps_are_real(dz, torch):
    F, T = dz.functions, torch.nn.functional
    a, b = weights((2, 3, 4, 4), 0), weights((2, 3, 4, 4), 1)
    x, y, labels = torch.tensor(a), torch.tensor(b), 1.0 * (b > 0)
    for ours, theirs in [
        (F.std(a, ddof=1), x.std()),
        (F.mean_squared_error(a, b) / 48, T.mse_loss(x, y)),
        (
            F.sigmoid_cross_entropy(a, labels) / 48,
            T.binary_cross_entropy_with_logits(x, torch.tensor(labels)),
        ),
        (F.pad(a, ((0, 0), (0, 0), (3, 4), (1, 2))), T.pad(x, (1, 2, 3, 4))),
        (F.pooling(a, 2, 2), T.max_pool2d(x, 2)),
        (F.leaky_relu(a, 0.01), T.leaky_relu(x)),
        (F.gelu(a), T.gelu(x, approximate="tanh")),
        (F.split(a, 2, 2)[1], x.chunk(2, 2)[1]),
        (F.gather(a, np.array([2, 0]), 1), x.index_select(1, torch.tensor([2, 0]))),
        (
            F.attention(a[:, :, 2:], b, b, causal=True),
            T.scaled_dot_product_attention(x, y, y, is_causal=True)[:, :, 2:],
        ),
    ]:
        assert_close(ours.data, theirs.numpy())
    line = torch.linspace(-6, 6, 241, dtype=torch.float64)
    assert 4e-4 < np.abs(F.gelu(line.numpy()).data - T.gelu(line).numpy()).max() < 5e-4


@pytest.mark.parametrize("name", METHODS)
def test_methods_against_pytorch(dz, torch, name):
    compare(dz, torch, METHODS[name], METHODS[name], [], [weights((2, 1, 3), 0)])


@pytest.mark.parametrize("name", METHODS)
def test_methods_under_jit_and_on_the_gpu(dz, fake_cupy, name):
    f, compiled = METHODS[name], dz.jit(METHODS[name])
    for seed in range(2):  # the second input would show a value that was frozen into the trace
        array = weights((2, 1, 3), seed)
        right = value_and_gradient(dz, f, array)
        for g, place in [(compiled, np.array), (f, fake_cupy.asarray)]:
            for got, expected in zip(value_and_gradient(dz, g, place(array)), right):
                assert_close(got, expected)


def test_flatten_and_squeeze_agree_with_numpy_on_random_shapes(dz):
    rng = np.random.default_rng(0)
    for _ in range(100):
        array = rng.random(rng.integers(0, 3, rng.integers(1, 5)))
        x, start = dz.Variable(array), int(rng.integers(-array.ndim, array.ndim))
        assert x.flatten(start).shape == (*array.shape[:start], np.prod(array.shape[start:]))
        assert np.array_equal(x.squeeze().data, array.squeeze())


def test_a_number_cannot_be_frozen_into_a_trace(dz):
    with pytest.raises((TypeError, ValueError, RuntimeError)):
        dz.jit(lambda x: x * x.sum().item())(dz.Variable(np.ones(2)))


@pytest.mark.parametrize("window", [(3, 1, 0), (2, 2, 1), (1, 1, 2)], ids=str)
@pytest.mark.parametrize("bias", [True, False])
def test_conv1d(dz, torch, window, bias):
    ours = dz.layers.Conv1d(4, *window, nobias=not bias, in_channels=3)
    theirs = torch.nn.Conv1d(3, 4, *window, bias=bias).double()
    links = [(a, b, whole) for a, b in zip(ours.params(), theirs.parameters(), strict=True)]
    share(torch, links)
    compare(dz, torch, ours, theirs, links, [weights((2, 3, 7), 0), weights((1, 3, 3), 1)])


@pytest.mark.parametrize("groups", [1, 2, 3])
def test_group_norm(dz, torch, groups):
    ours, theirs = dz.layers.GroupNorm(groups, 6), torch.nn.GroupNorm(groups, 6).double()
    links = [(ours.gamma, theirs.weight, whole), (ours.beta, theirs.bias, whole)]
    share(torch, links)
    arrays = [weights(shape, 0) for shape in [(3, 6), (1, 6, 5), (2, 6, 3, 2)]]
    compare(dz, torch, ours, theirs, links, arrays)


def test_gru_has_each_of_pytorchs_parameters(dz, torch):
    ours, cell, links = dz.layers.GRU(4, in_size=3), torch.nn.GRUCell(3, 4).double(), []
    for i, gate in enumerate("rzn"):
        rows = slice(4 * i, 4 * i + 4)
        for source, W, b in [
            ("x", cell.weight_ih, cell.bias_ih),
            ("h", cell.weight_hh, cell.bias_hh),
        ]:
            layer = getattr(ours, f"{source}2{gate}")
            links += [(layer.W, W, lambda t, r=rows: t[r].T), (layer.b, b, lambda t, r=rows: t[r])]
    assert len(links) == len(list(ours.params()))
    share(torch, links)

    def theirs(x):
        nonlocal state
        state = cell(x, state)
        return state

    for sequence in range(2):
        state = None
        ours.reset_state()
        compare(dz, torch, ours, theirs, links, [weights((2, 3), sequence, t) for t in range(4)])


@pytest.mark.parametrize("way", ["jit", "gpu"])
@pytest.mark.parametrize("name", LAYERS)
def test_layers_under_jit_and_on_the_gpu(dz, fake_cupy, name, way):
    def run(wrap, place):
        np.random.seed(0)
        layer = LAYERS[name](dz.layers)

        def sequence(x):
            layer.reset_state()
            return dz.functions.stack([layer(x[:, :, t]) for t in range(2)], 1)

        f = sequence if name == "GRU" else layer
        array = weights((2, 4, 5), 0).astype(np.float32)
        f(array)
        if place is not np.array:
            layer.to_gpu()
        found = value_and_gradient(dz, wrap(f), place(array))
        return found + [dz.cuda.as_numpy(param.grad.data) for param in layer.params()]

    got = run(dz.jit, np.array) if way == "jit" else run(lambda f: f, fake_cupy.asarray)
    for array, right in zip(got, run(lambda f: f, np.array), strict=True):
        assert array.dtype == np.float32
        assert_close(array, right, 1e-4)


@pytest.mark.parametrize(
    "make, shape, words",
    [
        (lambda L: L.Conv1d(2, 3), (4, 5), "length"),
        (lambda L: L.Conv1d(2, 3, in_channels=2), (1, 3, 5), "do not fit"),
        (lambda L: L.GroupNorm(4), (2, 6, 3), "equal groups"),
        (lambda L: L.GroupNorm(2, 4), (2, 6, 3), "channels"),
    ],
)
def test_layers_refuse_the_wrong_shape(dz, make, shape, words):
    with pytest.raises(ValueError, match=words):
        make(dz.layers)(np.ones(shape))


def test_pytorchs_habits_are_pointed_out(dz):
    with pytest.warns(dz.GradientWarning, match="one time step"):
        dz.layers.GRU(3)(np.ones((2, 5, 4)))
    with pytest.warns(dz.GradientWarning, match="kernel_size=16"):
        dz.layers.Conv1d(2, 16, 3)


@pytest.mark.parametrize("name", ["AdamW", "RMSprop"])
@pytest.mark.parametrize("way", ["fused", "gpu"])
def test_a_list_of_models_takes_the_same_steps_fused_and_on_the_gpu(dz, fake_cupy, name, way):
    def run(wrap, place):
        models = [dz.Layer(), dz.Layer()]
        for i, model in enumerate(models):
            model.W = dz.Parameter(place(weights((3, 2), i)))
        models[1].shared = models[0].W
        optimizer = wrap(getattr(dz.optimizers, name)().setup(models))
        for step in range(5):
            optimizer.lr = 0.1 / (step + 1)
            optimizer.target.cleargrads()
            (models[0].W * models[1].W).backward()
            optimizer.update()
        return [dz.cuda.as_numpy(model.W.data) for model in models]

    got = run(dz.fuse_updates, np.array) if way == "fused" else run(lambda x: x, fake_cupy.asarray)
    assert_close(got, run(lambda x: x, np.array))
    assert np.abs(got[0] - weights((3, 2), 0)).max() > 0.05


def test_a_group_finds_a_compiled_layer_and_weights_that_have_no_size_yet(dz):
    first, second = dz.layers.Linear(2), dz.layers.Linear(1)
    optimizer = dz.optimizers.SGD().setup((dz.jit(first), second))
    assert list(dict(optimizer.target.named_params())) == ["0/W", "0/b", "1/W", "1/b"]


def test_every_field_stays_with_its_sample_through_a_shuffle(dz):
    rng = np.random.default_rng(0)
    for fields in range(1, 6):
        shapes = [tuple(rng.integers(1, 4, rng.integers(3))) for _ in range(fields)]
        tuples = [tuple(np.full(shape, i, np.float32) for shape in shapes) for i in range(7)]
        for samples in (tuples, [dict(enumerate(sample)) for sample in tuples]):
            served = []
            for batch in dz.DataLoader(samples, 3):
                ids = batch[0].reshape(len(batch[0]), -1)[:, 0]
                served += ids.tolist()
                assert len(batch) == fields
                for k, shape in enumerate(shapes):
                    assert (batch[k].shape, batch[k].dtype) == ((len(ids), *shape), np.float32)
                    assert (batch[k].T == ids).all()
            assert sorted(served) == list(range(7))


def test_a_dict_goes_to_the_gpu_without_its_text(dz, fake_cupy):
    (batch,) = dz.DataLoader([{"x": 1.5, "file": "猫.png", "t": None}], 1, gpu=True)
    assert dz.cuda.is_on_gpu(batch["x"])
    assert batch["file"].tolist() == ["猫.png"] and batch["t"] is None
