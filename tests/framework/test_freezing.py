"""Freezing takes gradients away from the frozen parameters, and changes no other gradient."""

import shutil

import numpy as np
import pytest

X = np.random.default_rng(0).standard_normal((5, 3))


def network(dz):
    np.random.seed(0)
    F, L = dz.functions, dz.layers

    class Net(dz.Model):
        def __init__(self):
            self.layers = [L.Linear(3, dtype=float), L.BatchNorm(), L.Linear(3, dtype=float)]
            self.head = L.Linear(1, dtype=float)

        def forward(self, x):
            first, norm, second = self.layers
            h = F.tanh(norm(first(x)))
            return F.sum(self.head(h * F.tanh(second(h)) + first(h)) ** 2)

    model = Net()
    model(X)
    return model


@pytest.mark.parametrize("how", ["plain", "checkpoint", "jit"])
def test_the_other_gradients_are_unchanged(dz, how, tmp_path, monkeypatch):
    if how == "jit" and not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path))
    model, whole = network(dz), network(dz)
    with dz.test_mode():
        whole(X).backward()
    model.layers[1].freeze()
    ways = {"plain": model, "checkpoint": lambda x: dz.checkpoint(model, x), "jit": dz.jit(model)}
    layers = [model.layers[0], model.layers[2], model.head]
    for chosen in [0, 3, 0] if how == "jit" else range(7):  # every set but that of all three
        for i, layer in enumerate(layers):
            (layer.freeze if chosen >> i & 1 else layer.unfreeze)()
        model.cleargrads()
        ways[how](X).backward()
        for param, twin in zip(model.params(), whole.params()):
            if param.requires_grad:
                np.testing.assert_allclose(param.grad.data, twin.grad.data, atol=1e-10)
            else:
                assert param.grad is None
                np.testing.assert_array_equal(param.data, twin.data)


@pytest.mark.parametrize("name", ["jvp", "jacobian", "hvp"])
def test_derivatives_in_the_input_pass_through(dz, name):
    derivative = {
        "jvp": lambda f: dz.jvp(f, [X], [X])[1],
        "jacobian": lambda f: dz.jacobian(f, X),
        "hvp": lambda f: dz.hvp(f, X, X),
    }[name]
    frozen, whole = network(dz).freeze(), network(dz)
    with dz.test_mode():
        right = derivative(whole)
    np.testing.assert_allclose(derivative(frozen).data, right.data, atol=1e-10)


def test_no_decay_or_momentum_moves_a_frozen_layer(dz):
    model = network(dz)
    optimizer = dz.optimizers.AdamW(0.1).setup(model)
    optimizer.add_hook(dz.optimizers.WeightDecay(0.1))
    model(X).backward()
    optimizer.update()
    before = model.layers[0].freeze().W.data.copy()
    model(X).backward()
    optimizer.update()
    np.testing.assert_array_equal(model.layers[0].W.data, before)


def test_the_stated_limits(dz):
    F, layer = dz.functions, dz.layers.Linear(50).freeze()
    assert layer(X).creator is None
    assert layer(dz.Variable(X)).creator is not None and layer(F.tanh(X)).creator is not None
    assert (dz.models.Sequential(layer, F.dropout).freeze()(X).data == 0).any()


def test_a_frozen_trunk_on_the_gpu(dz, cupy):
    model, whole = network(dz), network(dz)
    for layer in model.layers:
        layer.freeze()
    model.to_gpu()
    model(cupy.asarray(X)).backward()
    with dz.test_mode():
        whole(X).backward()
    np.testing.assert_allclose(dz.cuda.as_numpy(model.head.W.grad), whole.head.W.grad.data)
    assert model.layers[0].W.grad is None
