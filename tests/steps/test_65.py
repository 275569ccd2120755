"""Rewrite a lazy graph so that it does less work, and gives the same values.

Define `simplify(ys)` at the top level. It takes a list of lazy variables and returns such a list,
to be fed through the same placeholders. The old graph stays as it is. In the new one:

- a single number that comes from written numbers alone is already worked out;
- `x * 1`, `1 * x`, `x / 1`, `x ** 1`, `-(-x)` and `copy(x)` are just `x`;
- a function with the same settings and inputs as an earlier one is not run again.

Parameters and arrays may change later, so they are not constants. Functions whose `repeatable` is
False, such as dropout's mask, are never merged. Gradients of the new graph must stay the same too.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect


def size(*ys):
    """Count the functions behind these variables."""
    seen, waiting = set(), list(ys)
    while waiting:
        f = waiting.pop().creator
        if f is not None and f not in seen:
            seen.add(f)
            waiting.extend(f.inputs)
    return len(seen)


def test_constants_are_folded(dz):
    """A result that was folded is a constant in its turn, so a whole chain folds."""
    x = dz.placeholder(())
    (y,) = dz.simplify([x * (dz.functions.add(1.0, 2.0) * 4)])
    expect("the number of functions in x * ((1 + 2) * 4)", size(y), 1)
    expect("its value at 2", y.eval({x: 2.0}), 24)


def test_a_graph_that_folds_away_can_still_be_evaluated(dz):
    """`simplify` must return lazy variables, even where only a number is left."""
    x = dz.placeholder(())
    (ggx,) = dz.simplify(dz.grad(dz.grad([2 * x**2], [x]), [x]))
    expect("the second derivative of 2x²", ggx.eval(), 4)


def test_parameters_and_arrays_are_not_folded(dz):
    """A parameter that holds 1 today is not the number 1, and nor is an array."""
    x, w, a = dz.placeholder(()), dz.Parameter(np.array(1.0)), np.array(1.0)
    (y,) = dz.simplify([x * (w * 2) * w * a])
    w.data, a[...] = np.array(3.0), 5
    expect("2 x w² a at x = 1, once w is 3 and a is 5", y.eval({x: 1.0}), 90)


def test_identities_are_dropped(dz):
    """Each identity must be judged on the inputs that earlier rewrites have left."""
    x = dz.placeholder((None,))
    (y,) = dz.simplify([dz.functions.sin(-dz.functions.copy(-(((1 * x * 1) / 1) ** 1)))])
    expect("the number of functions left in sin(x), padded with identities", size(y), 1)
    expect("its value at [1]", y.eval({x: [1.0]}), [np.sin(1)])


def test_lookalikes_of_identities_stay(dz):
    """1 / x is not x, and x * 0 is not 0 when x is nan."""
    x = dz.placeholder((2,))
    nodes = dz.simplify([1 / x, x * 0, x - x])
    right = [[0.5, np.nan], [0, np.nan], [0, np.nan]]
    expect("1 / x, x * 0 and x - x at [2, nan]", dz.evaluate(nodes, {x: [2.0, np.nan]}), right)


def test_an_identity_that_changes_the_dtype_stays(dz):
    """Dividing integers by 1 gives floats."""
    t = dz.placeholder((), dtype=np.int64)
    expect("the dtype of t / 1", dz.simplify([t / 1])[0].eval({t: 3}).dtype, np.float64)


def test_repeated_work_is_shared(dz):
    """Once two inputs are merged, their users become equal too, across all of the outputs."""
    x, y, sin = dz.placeholder(()), dz.placeholder(()), dz.functions.sin
    old = [sin(x * y + 2), sin(2 + y * x) * 3]
    new = dz.simplify(old)
    expect("the number of functions in sin(xy + 2) and 3 sin(2 + yx)", size(*new), 4)
    expect("the number in the old graph, afterwards", size(*old), 7)
    expect("their values at 1, -1", dz.evaluate(new, {x: 1, y: -1}), np.sin(1) * np.array([1, 3]))


def test_order_and_settings_tell_functions_apart(dz):
    """Two calls are equal only if their settings are, and x - y is not y - x."""
    x, y = dz.placeholder(()), dz.placeholder(())
    nodes = dz.simplify([x - y, y - x, x**2, x**3, x + 1, x + 2])
    got = dz.evaluate(nodes, {x: 2.0, y: 5.0})
    expect("x - y, y - x, x², x³, x + 1 and x + 2 at 2, 5", got, [-3, 3, 4, 8, 3, 4])


def test_two_dropouts_keep_two_masks(dz):
    """A random function gives a new result each time, even on the same input."""
    x = dz.placeholder((64,))
    (y,) = dz.simplify([dz.functions.dropout(x) - dz.functions.dropout(x)])
    assert y.eval({x: np.ones(64)}).any()


def test_stop_gradient_is_no_identity(dz):
    """It keeps the value and changes the gradient, so it must stay."""
    x = dz.placeholder(())
    (gx,) = dz.grad(dz.simplify([x * dz.functions.stop_gradient(x)]), [x])
    expect("the slope of x * stop_gradient(x) at 3", gx.eval({x: 3.0}), 3, wrong={6: "It went."})


def test_derivatives_of_tanh_shrink(dz):
    """Every backward pass builds 1 - y * y afresh, and one copy is enough."""
    x = dz.placeholder(())
    node = dz.functions.tanh(x)
    for _ in range(3):
        (node,) = dz.grad([node], [x])
    (small,) = dz.simplify([node])
    y = np.tanh(1)
    expect("the third derivative of tanh at 1", small.eval({x: 1.0}), -2 + 8 * y**2 - 6 * y**4)
    assert size(small) < 0.7 * size(node)


@pytest.mark.snapshot_only
def test_a_pass_leaves_dead_code_for_the_last_to_remove(dz):
    x = dz.placeholder(())
    program = dz.lazy.drop_identities(dz.lazy.Program.of([dz.functions.neg(-x) + 1]))
    assert [type(f).__name__ for f in program.functions] == ["Neg", "Add"]
    assert [type(f).__name__ for f in dz.lazy.remove_dead_code(program).functions] == ["Add"]


@pytest.mark.snapshot_only
def test_simplify_asks_for_a_list(dz):
    with pytest.raises(TypeError, match="list"):
        dz.simplify(dz.placeholder(()))
