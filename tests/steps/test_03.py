"""Functions must chain, as in `Square()(Exp()(Square()(x)))`."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

pytestmark = pytest.mark.paused_on(11, why="functions take and return lists")


part(
    "exp",
    """
    Define `Exp`, a subclass of `Function` whose `forward(self, x)` returns e to the power of each
    element of x.
    """,
    covers="Exp",
)


def test_exp_is_elementwise(dz):
    """Use `np.exp`: `math.exp` takes only one number, and 2.718 is not close enough to e."""
    y = dz.Exp()(dz.Variable(np.array([-1.0, 0.0, 2.0])))
    expect("Exp of [-1, 0, 2]", y.data, [0.36787944, 1, 7.3890561])


def test_a_chain_keeps_every_value(dz):
    """Each call returns a new Variable, which the next function can take as its input."""
    x = dz.Variable(np.array(0.5))
    a = dz.Square()(x)
    b = dz.Exp()(a)
    y = dz.Square()(b)
    expect("square(exp(square(0.5)))", y.data, 1.648721)
    expect("x, a and b along that chain", [x.data, a.data, b.data], [0.5, 0.25, 1.284025])


def test_order_matters(dz):
    """A function's result depends only on the variable that it was given."""
    x = dz.Variable(np.array(0.5))
    expect("exp(square(0.5))", dz.Exp()(dz.Square()(x)).data, 1.284025)
    expect("square(exp(0.5))", dz.Square()(dz.Exp()(x)).data, 2.718282)
