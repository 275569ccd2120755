"""Move the update rule into an object, in `optimizers`.

- `Optimizer` has `setup(target)`, which returns self, `add_hook(hook)` and `update()`. That calls
  each hook with the list of parameters that have a gradient, and then `update_one(param)` on each
  that still has one.
- The rules: `SGD(lr=0.01)`, `MomentumSGD(lr=0.01, momentum=0.9)`, `AdaGrad(lr=0.001, eps=1e-8)`,
  `AdaDelta(rho=0.95, eps=1e-6)` and `Adam(alpha=0.001, beta1=0.9, beta2=0.999, eps=1e-8)`.
  AdaGrad and Adam add eps outside the root, and AdaDelta inside both of its roots. Adam counts
  steps for each parameter, and its `lr` is another name for `alpha`.
- The hooks: `WeightDecay(rate)`, `ClipGrad(max_norm)`, and `FreezeParam(*layers)`, which takes
  parameters too.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect

RULES = ["SGD", "MomentumSGD", "AdaGrad", "AdaDelta", "Adam"]


def holding(dz, **values):
    layer = dz.Layer()
    for name, value in values.items():
        setattr(layer, name, dz.Parameter(np.array(value, dtype=float)))
    return layer


def step(dz, optimizer, layer, **gradients):
    layer.cleargrads()
    for name, gradient in gradients.items():
        param = getattr(layer, name)
        param.grad = dz.Variable(np.array(gradient, param.dtype))
    optimizer.update()


@pytest.mark.parametrize(
    "name, options, first, second",
    [
        ("SGD", {}, -0.03, 0.01),
        ("MomentumSGD", {}, -0.03, -0.017),
        ("MomentumSGD", {"lr": 1, "momentum": 0.5}, -3, -0.5),
        ("AdaGrad", {}, -0.001, -0.0002),
        ("AdaDelta", {}, -0.004472131, 0.00063367),
        ("Adam", {}, -0.001, -0.00080649),
    ],
)
def test_two_steps_of_each_rule(dz, name, options, first, second):
    """If only the second step is wrong, the rule's memory was lost between updates."""
    layer = holding(dz, p=[0])
    optimizer = getattr(dz.optimizers, name)(**options).setup(layer)
    step(dz, optimizer, layer, p=[3])
    expect(f"{name} from 0, after gradient 3", layer.p, [first], rtol=1e-4)
    step(dz, optimizer, layer, p=[-4])
    expect(f"{name} from 0, after gradients 3 and -4", layer.p, [second], rtol=1e-4)


@pytest.mark.parametrize("name", RULES)
def test_an_update_changes_nothing_but_the_values(dz, name):
    """Work on `.data`, keep its dtype even when it is 0-d, and leave the gradient alone."""
    layer = holding(dz, unused=[5])
    layer.p = dz.Parameter(np.array(1, np.float32))
    step(dz, getattr(dz.optimizers, name)().setup(layer), layer, p=2)
    expect("whether p went downhill", float(layer.p.data) < 1, True)
    expect("the dtype of a float32 parameter", layer.p.dtype, np.dtype(np.float32))
    expect("its gradient", layer.p.grad, 2)
    expect("a parameter that had no gradient", layer.unused, [5])


def test_a_shared_parameter_moves_once(dz):
    """Visit `params()`, which yields a parameter with two names once."""
    layer = holding(dz, p=[1])
    layer.again = layer.p
    step(dz, dz.optimizers.SGD(0.1).setup(layer), layer, p=[1])
    expect("1 after a step of 0.1", layer.p, [0.9])


def test_adam_adds_eps_after_the_correction(dz):
    """The step is alpha m̂ / (√v̂ + eps). Folding the corrections into alpha changes eps."""
    layer = holding(dz, p=[0, 0, 0])
    step(dz, dz.optimizers.Adam().setup(layer), layer, p=[1e-8, 0, 50])
    expect("Adam's first step on gradients [1e-8, 0, 50]", layer.p, [-0.0005, 0, -0.001])


def test_adam_counts_steps_for_each_parameter(dz):
    """A parameter that gets its first gradient late is still on its first step."""
    layer = holding(dz, early=[0], late=[0])
    optimizer = dz.optimizers.Adam().setup(layer)
    for _ in range(3):
        step(dz, optimizer, layer, early=[1])
    step(dz, optimizer, layer, early=[1], late=[1])
    expect("a parameter after four steps", layer.early, [-0.004])
    expect("a parameter after its first", layer.late, [-0.001])


def test_adams_learning_rate_can_be_read_and_set(dz):
    """`lr` stands for `alpha`, with no correction in it."""
    layer = holding(dz, p=[0])
    optimizer = dz.optimizers.Adam().setup(layer)
    expect("Adam().lr", optimizer.lr, 0.001)
    optimizer.lr = 0.5
    step(dz, optimizer, layer, p=[2])
    expect("the first step after lr = 0.5", layer.p, [-0.5])


def test_a_new_parameter_inherits_no_momentum(dz):
    """Python reuses the id of a freed object, so memory cannot be keyed by id alone."""
    layer = dz.Layer()
    optimizer = dz.optimizers.MomentumSGD(lr=1).setup(layer)
    for _ in range(10):
        layer.p = None
        layer.p = dz.Parameter(np.zeros(1))
        step(dz, optimizer, layer, p=[1])
        expect("a new parameter after one step", layer.p, [-1])


def test_hooks_run_in_order_before_the_update(dz):
    """A hook gets the parameters that have a gradient, and the update uses what it leaves."""
    layer = holding(dz, p=[0], unused=[0])
    optimizer = dz.optimizers.SGD(1).setup(layer)
    for change in (lambda g: g + 1, lambda g: g * 10):

        def hook(params, change=change):
            (param,) = params
            param.grad.data = change(param.grad.data)

        optimizer.add_hook(hook)
    step(dz, optimizer, layer, p=[2])
    expect("gradient 2, with hooks that add 1 and multiply by 10", layer.p, [-30])


def test_weight_decay_changes_each_gradient_alone(dz):
    """A leaf's gradient must be a writable array of its own, even after a sum or an addition."""
    layer = holding(dz, p=[1, 2], q=[10, 20])
    (layer.p + layer.q).sum().backward()
    dz.optimizers.WeightDecay(0.1)([layer.p, layer.q])
    expect("p.grad of ones, with decay 0.1 on [1, 2]", layer.p.grad, [1.1, 1.2])
    expect("q.grad of ones, with decay 0.1 on [10, 20]", layer.q.grad, [2, 3])


@pytest.mark.parametrize("max_norm, scale", [(1, 0.2), (10, 1)])
def test_clipping_measures_all_gradients_together(dz, max_norm, scale):
    """One factor serves all the gradients, and it is never above 1."""
    layer = holding(dz, p=[0], q=[0])
    optimizer = dz.optimizers.SGD(1).setup(layer)
    optimizer.add_hook(dz.optimizers.ClipGrad(max_norm))
    step(dz, optimizer, layer, p=[3], q=[4])
    got = [layer.p.data[0], layer.q.data[0]]
    expect(f"the step for gradients 3 and 4, clipped to {max_norm}", got, [-3 * scale, -4 * scale])


@pytest.mark.snapshot_only
@pytest.mark.parametrize("gradient, right", [([3e30, 4e30], [0.6, 0.8]), ([0, 0], [0, 0])])
def test_clipping_extreme_gradients(dz, gradient, right):
    param = dz.Parameter(np.zeros(2, np.float32))
    param.grad = dz.Variable(np.array(gradient, np.float32))
    dz.optimizers.ClipGrad(1)([param])
    expect(f"float32 {gradient} clipped to 1", param.grad, right)


@pytest.mark.parametrize("whole", [False, True])
def test_frozen_parameters_stay(dz, whole):
    """After the hooks, `update` must look again at which parameters have a gradient."""
    layer = holding(dz, W=[1], b=[1])
    optimizer = dz.optimizers.SGD(1).setup(layer)
    optimizer.add_hook(dz.optimizers.FreezeParam(layer if whole else layer.W))
    step(dz, optimizer, layer, W=[1], b=[1])
    expect("a frozen W", layer.W, [1])
    expect(f"b, with {'the layer' if whole else 'only W'} frozen", layer.b, [1 if whole else 0])


@pytest.mark.snapshot_only
def test_mistakes_are_named(dz):
    with pytest.raises(RuntimeError, match="setup"):
        dz.optimizers.SGD().update()
    with pytest.raises(ValueError, match="max_norm"):
        dz.optimizers.ClipGrad(0)
