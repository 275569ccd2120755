"""Move the update rule into an object, in a new module `optimizers`."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply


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


def two_steps(dz, name, first, second, **options):
    """Try a rule on two gradients, and see that it changes nothing but the values."""
    layer = holding(dz, p=[0], unused=[5])
    optimizer = getattr(dz.optimizers, name)(**options).setup(layer)
    step(dz, optimizer, layer, p=[3])
    expect(f"{name} from 0, after gradient 3", layer.p, [first], rtol=1e-4)
    step(dz, optimizer, layer, p=[-4])
    expect(f"{name} from 0, after gradients 3 and -4", layer.p, [second], rtol=1e-4)
    expect("the gradient after that update", layer.p.grad, [-4])
    expect("a parameter that had no gradient", layer.unused, [5])

    layer = holding(dz)
    layer.p = dz.Parameter(np.array(1, np.float32))
    step(dz, getattr(dz.optimizers, name)(**options).setup(layer), layer, p=3)
    expect(f"{name} from a 0-d float32 1, after gradient 3", layer.p, 1 + first, rtol=1e-5)
    expect("its dtype", layer.p.dtype, np.dtype(np.float32))


part(
    "sgd",
    """
    - Define `Optimizer`. `setup(target)` keeps a layer and returns self. `update()` calls
      `update_one(param)` on each of the layer's `params()` that has a gradient.
    - `add_hook(hook)` adds a function. `update` first calls each, in order, with the list of the
      parameters that have a gradient. A hook may clear a gradient, as the supplied `FreezeParam`
      does, so list them afresh for each hook, and for the step itself.
    - Define `SGD(lr=0.01)`, a subclass whose `update_one` takes lr times the gradient off
      `param.data`. Every rule keeps the parameter's dtype, and leaves its gradient as it was.
    """,
    covers="optimizers/base.py",
    where={"optimizers/base.py": "Make the file, with `Optimizer` and `SGD`."},
    extra="A parameter that the layer holds under two names moves once.",
)


def test_two_steps_of_sgd(dz):
    """Work on `.data` in place, and pass over a parameter whose gradient is None."""
    two_steps(dz, "SGD", -0.03, 0.01)


@pytest.mark.extra
def test_a_shared_parameter_moves_once(dz):
    """Visit `params()`, which yields a parameter with two names once."""
    layer = holding(dz, p=[1])
    layer.again = layer.p
    step(dz, dz.optimizers.SGD(0.1).setup(layer), layer, p=[1])
    expect("1 after a step of 0.1", layer.p, [0.9])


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


def test_a_hook_may_clear_a_gradient(dz):
    """After each hook, `update` must look again at which parameters have a gradient."""
    layer = holding(dz, p=[1], q=[1])
    optimizer = dz.optimizers.SGD(1).setup(layer)
    optimizer.add_hook(lambda params: layer.p.cleargrad())
    counts = []
    optimizer.add_hook(lambda params: counts.append(len(params)))
    step(dz, optimizer, layer, p=[1], q=[1])
    expect(
        "how many of p and q the next hook gets, after one that cleared p's gradient", counts[0], 1
    )
    expect(
        "p and q from 1, where a hook cleared p's gradient",
        [layer.p.data, layer.q.data],
        [[1], [0]],
    )


part(
    "momentum",
    """
    - Give `Optimizer` a method `memory(param, count)`. It returns a list of `count` arrays like
      `param.data`, which start as zeros and are the same arrays at each later call for that
      parameter. The supplied rules keep their state in it.
    - Define `MomentumSGD(lr=0.01, momentum=0.9)`. With g the gradient and v starting at 0, a step
      is v = momentum v - lr g, and then p = p + v.
    """,
    covers="Optimizer.memory MomentumSGD",
    where={
        "optimizers/base.py": "Add `Optimizer.memory`.",
        "optimizers/rules.py": "Make the file, with `MomentumSGD`.",
    },
    extra="A new parameter never inherits the memory of one that has been freed.",
    hint="""
    Keep a dict from each parameter to its arrays, and change them in place: `v *= ...`.
    """,
)


def test_two_steps_with_momentum(dz):
    """The second step still feels the first gradient, through the velocity."""
    two_steps(dz, "MomentumSGD", -0.03, -0.017)
    two_steps(dz, "MomentumSGD", -3, -0.5, lr=1, momentum=0.5)


def test_the_supplied_rules_find_their_memory(dz):
    """AdaDelta asks `memory` for two arrays, and needs the same two at the next update."""
    two_steps(dz, "AdaDelta", -0.004472131, 0.00063367)


@pytest.mark.extra
def test_a_new_parameter_inherits_no_momentum(dz):
    """Python reuses the id of a freed object, so memory cannot be keyed by id alone."""
    layer = dz.Layer()
    optimizer = dz.optimizers.MomentumSGD(lr=1).setup(layer)
    for _ in range(10):
        layer.p = None
        layer.p = dz.Parameter(np.zeros(1))
        step(dz, optimizer, layer, p=[1])
        expect("a new parameter after one step", layer.p, [-1])


part(
    "adam",
    """
    Define `Adam(alpha=0.001, beta1=0.9, beta2=0.999, eps=1e-8)`. With m and v starting at 0, step
    number t, counted from 1, is:

        m = beta1 m + (1 - beta1) g
        v = beta2 v + (1 - beta2) g²
        p = p - alpha m̂ / (√v̂ + eps), where m̂ = m / (1 - beta1 ** t) and v̂ = v / (1 - beta2 ** t)
    """,
    covers="Adam",
    where={"optimizers/rules.py": "Add `Adam`."},
    extra="""
    - eps stands exactly where the formula has it, which matters for tiny gradients.
    - t is counted for each parameter by itself.
    - `lr` can be read and set, as another name for `alpha`.
    """,
)


def test_two_steps_of_adam(dz):
    """Both means start from 0, and the corrections make up for that."""
    two_steps(dz, "Adam", -0.001, -0.00080649)


@pytest.mark.extra
def test_adam_adds_eps_after_the_correction(dz):
    """The step is alpha m̂ / (√v̂ + eps). Folding the corrections into alpha changes eps."""
    layer = holding(dz, p=[0, 0, 0])
    step(dz, dz.optimizers.Adam().setup(layer), layer, p=[1e-8, 0, 50])
    expect("Adam's first step on gradients [1e-8, 0, 50]", layer.p, [-0.0005, 0, -0.001])


@pytest.mark.extra
def test_adam_counts_steps_for_each_parameter(dz):
    """A parameter that gets its first gradient late is still on its first step."""
    layer = holding(dz, early=[0], late=[0])
    optimizer = dz.optimizers.Adam().setup(layer)
    for _ in range(3):
        step(dz, optimizer, layer, early=[1])
    step(dz, optimizer, layer, early=[1], late=[1])
    expect("a parameter after four steps", layer.early, [-0.004])
    expect("a parameter after its first", layer.late, [-0.001])


@pytest.mark.extra
def test_adams_learning_rate_can_be_read_and_set(dz):
    """`lr` stands for `alpha`, with no correction in it."""
    layer = holding(dz, p=[0])
    optimizer = dz.optimizers.Adam().setup(layer)
    expect("Adam().lr", optimizer.lr, 0.001)
    optimizer.lr = 0.5
    step(dz, optimizer, layer, p=[2])
    expect("the first step after lr = 0.5", layer.p, [-0.5])


part(
    "weight-decay",
    """
    Define the hook `WeightDecay(rate)`. Called with a list of parameters, it adds rate times each
    one's data to its gradient. Assign the sum to `param.grad`, as a new variable: `+=` is safe
    only if each leaf's gradient has an array of its own, which was an extra of step 32.
    """,
    covers="WeightDecay",
    where={"optimizers/hooks.py": "Make the file, with `WeightDecay`."},
    extra="""
    It works on gradients that came from a sum or an addition, and changes each by itself.
    """,
)


def test_weight_decay_pulls_toward_zero(dz):
    """The hook changes the gradient, and leaves the step to the rule."""
    layer = holding(dz, p=[10, -20])
    optimizer = dz.optimizers.SGD(1).setup(layer)
    optimizer.add_hook(dz.optimizers.WeightDecay(0.1))
    step(dz, optimizer, layer, p=[1, 1])
    expect("[10, -20] after a step on gradients of 1, with decay 0.1", layer.p, [8, -19])


@pytest.mark.extra
def test_weight_decay_changes_each_gradient_alone(dz):
    """A leaf's gradient must be a writable array of its own, even after a sum or an addition."""
    layer = holding(dz, p=[1, 2], q=[10, 20])
    (layer.p + layer.q).sum().backward()
    dz.optimizers.WeightDecay(0.1)([layer.p, layer.q])
    expect("p.grad of ones, with decay 0.1 on [1, 2]", layer.p.grad, [1.1, 1.2])
    expect("q.grad of ones, with decay 0.1 on [10, 20]", layer.q.grad, [2, 3])


supply(
    "AdaGrad AdaDelta ClipGrad FreezeParam",
    """
    Two more rules in `optimizers`, `AdaGrad(lr=0.001, eps=1e-8)` and
    `AdaDelta(rho=0.95, eps=1e-6)`, and two more hooks, `ClipGrad(max_norm)` and
    `FreezeParam(*layers)`.
    """,
)


def test_two_steps_of_adagrad(dz):
    """Each step is divided by the root of the sum of the squared gradients so far."""
    two_steps(dz, "AdaGrad", -0.001, -0.0002)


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
