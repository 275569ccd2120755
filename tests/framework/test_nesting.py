"""`jvp`, `grad` and `jit`, inside one another in every order."""

from itertools import product

import numpy as np
import pytest

from tests.framework.harness import assert_close, on_steps
from tests.framework.test_jit import needs_compiler, shared_cache  # noqa: F401

POINT = np.array([0.5, 2.0])
ONES = np.ones(2)


def transformations(dz):
    """Each takes an elementwise function. The first two give its derivative."""

    def grad(f):
        def slope(x):
            return dz.grad([f(x)], [x], create_graph=True)[0]

        return slope

    return {"jvp": lambda f: lambda x: dz.jvp(f, [x], [ONES])[1], "grad": grad, "jit": dz.jit}


def own_exp(dz):
    class Exp(dz.Function):
        def forward(self, x):
            return np.exp(x)

        def backward(self, gy):
            return gy * self.outputs[0]()

    return lambda x: Exp()(x)


@needs_compiler
@pytest.mark.parametrize("own", [False, True], ids=["built-in", "own"])
@pytest.mark.parametrize("order", list(product(["jvp", "grad", "jit"], repeat=3)), ids="-".join)
def test_every_order(dz, order, own):
    """The nth derivative of x exp(x) is (x + n) exp(x)."""
    exp = own_exp(dz) if own else dz.exp

    def f(x):
        return x * exp(x)

    for name in order[::-1]:
        f = transformations(dz)[name](f)
    right = (POINT + 3 - order.count("jit")) * np.exp(POINT)
    for x in [dz.Variable(POINT)] + [POINT] * (order[0] == "jvp"):
        assert_close(f(x).data, right)
        assert_close(f(x).data, right)


@on_steps(63)
@pytest.mark.parametrize("wrap", ["array", "variable"])
@pytest.mark.parametrize(
    ("inner", "right"),
    [
        (lambda dz, x: x * dz.jvp(lambda y: x + y, [1.0], [1.0])[1], 1),
        (lambda dz, x: dz.jvp(lambda y: x * y * y, [x], [x])[1], 54),
        (lambda dz, x: dz.jvp(lambda y: x, [1.0], [1.0])[0], 1),
        (lambda dz, x: dz.grad([x**3], [x])[0], 18),
        (lambda dz, x: dz.hvp(lambda y: y**4, x, 1.0), 72),
        (lambda dz, x: dz.jacobian(lambda y: y**4, x), 108),
    ],
    ids=["confusion", "all moving", "passing through", "grad", "hvp", "jacobian"],
)
def test_differentiating_inside_jvp(dz, inner, right, wrap):
    x = dz.Variable(np.array(3.0)) if wrap == "variable" else 3.0
    assert_close(dz.jvp(lambda x: inner(dz, x), [x], [1.0])[1].data, right)
    with dz.no_grad():
        slope = dz.jvp(lambda x: inner(dz, x), [x], [1.0])[1]
    assert_close(slope.data, right)
    assert slope.creator is None


@on_steps(63)
def test_backward_inside_jvp_carries_tangents(dz):
    def slope(x):
        (x * x * x).backward()
        return x.grad

    assert_close(dz.jvp(slope, [2.0], [1.0])[1].data, 12)


@on_steps(63)
def test_a_tangent_has_a_gradient_in_whatever_it_came_from(dz):
    x, w, t = (dz.Variable(np.array(value)) for value in (2.0, 3.0, 5.0))
    slope = dz.jvp(lambda y: w * y * y + x * y, [x], [t])[1]  # (2 w x + x) t
    assert [float(g) for g in dz.grad([slope], [x, w, t])] == [35, 20, 14]
    dz.jvp(lambda y: w * dz.functions.sum(y + y) * y, [2.0], [1.0])[1].backward()
    assert float(w.grad) == 8


@on_steps(64)
def test_a_second_start_never_repeats_an_effect(dz):
    x, norm, rnn = np.eye(2), dz.layers.BatchNorm(), dz.layers.RNN(2)
    for layer in (norm, rnn):
        with pytest.raises(ValueError, match="primals as Variables"):
            dz.jvp(lambda x, layer=layer: dz.grad([layer(x)], [x])[0], [x], [x])


@on_steps(64)
def test_jvp_of_a_gradient_on_a_lazy_graph(dz):
    p, w = dz.placeholder((None,)), dz.Parameter(np.array(0.5))
    slope = dz.jvp(lambda w: dz.grad([p * dz.functions.sin(w)], [w])[0], [w], [1.0])[1]
    assert_close(dz.evaluate([slope], {p: [1.0, 2.0]})[0], -3 * np.sin(0.5))


@needs_compiler
def test_a_backward_that_unwraps_gy_is_named_under_jit_too(dz):
    class Double(dz.Function):
        def forward(self, x):
            return 2 * x

        def backward(self, gy):
            return 2 * gy.data

    with pytest.raises(TypeError, match=r"Double\.backward .*gy\.data"):
        dz.jit(lambda x: dz.jvp(Double(), [x], [ONES])[1])(POINT)
