"""There is nothing new to define. These tests confirm the chain rule with what you have."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

pytestmark = pytest.mark.paused_on(11, why="functions take and return lists")


def local_derivatives(dz, start):
    """The slope of each link at its own input, first link first."""
    v, slopes = dz.Variable(np.array([start])), []
    for link in (dz.Square, dz.Exp, dz.Square):
        slopes.append(dz.numerical_diff(link(), v).item())
        v = link()(v)
    return slopes


part(
    "chain-rule",
    """
    For a = x², b = exp(a), y = b², the slopes that `numerical_diff` finds for the separate links
    must multiply to the slope of the whole chain.
    """,
)


def test_each_link_has_its_own_slope(dz):
    """`numerical_diff` must also work at a variable that came out of another function."""
    expect("da/dx, db/da and dy/db at 0.5", local_derivatives(dz, 0.5), [1, 1.284025, 2.568051])


@pytest.mark.parametrize("start, right", [(0.5, 3.297443), (-0.8, -11.509247)])
def test_the_local_slopes_multiply_to_the_whole(dz, start, right):
    """A link or `numerical_diff` that changes its input moves the point for the later links."""
    expect(f"the product of the slopes at {start}", np.prod(local_derivatives(dz, start)), right)
    whole = dz.numerical_diff(
        lambda x: dz.Square()(dz.Exp()(dz.Square()(x))), dz.Variable(np.array([start]))
    )
    expect(f"the slope of the whole chain at {start}", whole, [right])


def test_the_reverse_sweep_passes_through_every_variable(dz):
    """From the output end, each running product is the slope of the rest of the chain."""
    sweep = np.cumprod(local_derivatives(dz, 0.5)[::-1])
    expect("dy/db, dy/da and dy/dx at 0.5", sweep, [2.568051, 3.297443, 3.297443])
    rest = dz.numerical_diff(lambda a: dz.Square()(dz.Exp()(a)), dz.Variable(np.array([0.25])))
    expect("the slope from a to y, measured directly", rest, [sweep[1]])
