"""Rewrite a lazy graph so that it does less work, and gives the same values.

The parts lead up to `simplify`. If you have that without the names on the way to it, their tests
use it instead, or are skipped.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def size(*ys):
    """Count the functions behind these variables."""
    seen, waiting = set(), list(ys)
    while waiting:
        f = waiting.pop().creator
        if f is not None and f not in seen:
            seen.add(f)
            waiting.extend(f.inputs)
    return len(seen)


def passes(dz, name):
    """The module of passes, unless `simplify` has been written without this name in it."""
    module = getattr(getattr(dz, "lazy", None), "passes", None)
    if hasattr(dz, "simplify") and not hasattr(module, name):
        pytest.skip(f"your `simplify` does without `{name}`")
    return dz.lazy.passes


def after(dz, name, ys):
    """The variables that one pass puts in the place of `ys`."""
    module = getattr(getattr(dz, "lazy", None), "passes", None)
    if hasattr(dz, "simplify") and not hasattr(module, name):
        return dz.simplify(ys)
    return getattr(dz.lazy.passes, name)(module.Program.of(ys)).outputs


def names(functions):
    return [type(f).__name__ for f in functions]


part(
    "program",
    """
    In a new module `lazy.passes`, define `Program(functions, outputs)`, which keeps two lists: the
    functions of a lazy graph in an order in which they can run, and the variables that are wanted.

    - The class method `Program.of(outputs)` lifts the outputs, and lists the functions behind them.
    - `remove_dead_code(program)` returns a program without the functions that no output depends
      on. Go from the last to the first, with a set of needed variables that starts as the outputs.
      Keep a function if one of its node's outputs is needed, and add its node's inputs to the set.
    """,
    covers="Program remove_dead_code",
    where={"lazy/passes.py": "Make the file, and import it in `lazy/__init__.py`."},
)


def test_dead_code_is_removed(dz):
    """A function whose only user is dead is dead too."""
    P, F = passes(dz, "remove_dead_code"), dz.functions
    x = dz.placeholder(())
    a = F.sin(x)
    y, unused = F.exp(a), F.tanh(F.cos(a))
    functions = P.Program.of([y, unused]).functions
    expect("the number of functions behind exp(a) and tanh(cos(a))", len(functions), 4)
    assert P.remove_dead_code(P.Program(functions, [y])).functions == [a.creator, y.creator]


part(
    "rewrite",
    """
    Define `rewrite(program, rule)`, which returns a new program and leaves the old graph as it is.
    Keep a dict from each old variable to its stand-in. For each node, in order:

    1. Add a node with a copy of its function, the stand-ins of its inputs, and new lazy outputs.
       An output that had no creator, or needed no gradient, stays so.
    2. If the function is *pure*, which is `repeatable` and not opaque, call `rule` on the copy.
    3. If that gives a list of variables, they stand in for the old outputs. If it gives None, or
       was not called, the copy joins the new program, and its outputs are the stand-ins.

    Use the outputs of the *node*. An opaque one has one more than its function, and a `Backward`
    that reads it needs its stand-in too.
    """,
    covers="Rule is_pure passes_gradient _copy rewrite",
    where={"lazy/passes.py": "Add `rewrite`."},
    extra="A rule's answer is ignored if it would let a gradient through where none went before.",
)


def test_a_rule_sees_what_earlier_rewrites_left(dz):
    """This rule is bad mathematics: it takes sin(x) to be x."""
    P, F = passes(dz, "rewrite"), dz.functions
    x = dz.placeholder(())
    y = F.exp(F.sin(F.sin(x)))
    sine = type(F.sin(x).creator)
    new = P.rewrite(P.Program.of([y]), lambda f: [f.inputs[0]] if type(f) is sine else None)
    expect("the number of functions in exp(sin(sin(x))), less the sines", len(new.functions), 1)
    expect("its value at 1", new.outputs[0].eval({x: 1.0}), np.e)
    expect("the old graph's value", y.eval({x: 1.0}), np.exp(np.sin(np.sin(1))))


def test_a_rule_is_not_offered_a_random_function(dz):
    """No rule should have to check that for itself."""
    P, offered = passes(dz, "rewrite"), []
    P.rewrite(P.Program.of([dz.functions.dropout(dz.placeholder((4,)))]), offered.append)
    assert offered and all(f.repeatable for f in offered)


def test_an_opaque_function_still_reaches_its_backward(dz):
    """The copy that ran is an output of the node, and needs a stand-in like any other."""
    P, seen = passes(dz, "rewrite"), []

    class Square(dz.Function):
        def forward(self, x):
            seen.append(float(x))
            self.twice = 2 * x
            return x * x

        def backward(self, gy):
            return gy * self.twice

    x = dz.placeholder(())
    y = Square()(x)
    new = P.rewrite(P.Program.of([y, *dz.grad([y], [x])]), lambda f: None)
    seen.clear()
    expect("x² and its slope at 3, once rewritten", dz.evaluate(new.outputs, {x: 3.0}), [9, 6])
    cause = "The old node ran too, so something in the new graph still reads one of its outputs."
    expect("the number of times that `forward` ran", len(seen), 1, wrong={2: cause})


@pytest.mark.extra
def test_a_rewrite_opens_no_path_for_a_gradient(dz):
    """A result that was made under `no_grad` has the value of x, and not its gradient."""
    P, x = passes(dz, "rewrite"), dz.placeholder(())
    with dz.no_grad():
        y = dz.functions.copy(x)
    new = P.rewrite(P.Program.of([y]), lambda f: [f.inputs[0]])
    expect("the slope of a copy made under no_grad", dz.grad(new.outputs, [x])[0].eval({x: 1}), 0)


part(
    "fold",
    """
    - Define `Literal`, a kind of variable that needs no gradient. A Python number that is passed to
      a function is wrapped in one, and so is the number from which a lazy gradient starts. Arrays
      and parameters may change later, so they never are.
    - Define the pass `fold_constants(program)`. If all the inputs of a function are literals, and
      its outputs have shape (), run it now, and put literals in their place.
    """,
    covers="core.py fold_constants",
    where={
        "core.py": "Add `Literal`, and use it where a number is wrapped.",
        "lazy/passes.py": "Add `fold_constants`.",
    },
)


def test_constants_are_folded(dz):
    """A result that was folded is a constant in its turn, so a whole chain folds."""
    x = dz.placeholder(())
    (gx,) = dz.grad([x * x * 3 * 4], [x])
    (y,) = after(dz, "fold_constants", [gx])
    expect("whether the slope of x * x * 3 * 4 lost two products", size(y) <= size(gx) - 2, True)
    expect("its value at 2", y.eval({x: 2.0}), 48)


def test_parameters_and_arrays_are_not_folded(dz):
    """A parameter that holds 1 today is not the number 1, and nor is an array."""
    x, w, a = dz.placeholder(()), dz.Parameter(np.array(1.0)), np.array(1.0)
    (y,) = after(dz, "fold_constants", [x * (w * 2) * w * a])
    w.data, a[...] = np.array(3.0), 5
    expect("2 x w² a at x = 1, once w is 3 and a is 5", y.eval({x: 1.0}), 90)


part(
    "identities",
    """
    Define the pass `drop_identities(program)`. It puts x in the place of `x * 1`, `1 * x`, `x / 1`,
    `x ** 1`, `-(-x)` and `copy(x)`, where the 1 is a literal or the exponent. It does so only if
    the result has the shape and the dtype of x. Nothing else is an identity.
    """,
    covers="_is_number drop_identities",
    where={"lazy/passes.py": "Add `drop_identities`."},
)


def test_identities_are_dropped(dz):
    """Each identity must be judged on the inputs that earlier rewrites have left."""
    x = dz.placeholder((None,))
    padded = dz.functions.sin(-dz.functions.copy(-(((1 * x * 1) / 1) ** 1)))
    (y,) = after(dz, "drop_identities", [padded])
    expect("the number of functions left in sin(x), padded with identities", size(y), 1)
    expect("its value at [1]", y.eval({x: [1.0]}), [np.sin(1)])


def test_lookalikes_of_identities_stay(dz):
    """1 / x is not x, and x * 0 is not 0 when x is nan."""
    x = dz.placeholder((2,))
    nodes = after(dz, "drop_identities", [1 / x, x * 0, x - x])
    right = [[0.5, np.nan], [0, np.nan], [0, np.nan]]
    expect("1 / x, x * 0 and x - x at [2, nan]", dz.evaluate(nodes, {x: [2.0, np.nan]}), right)


def test_an_identity_that_changes_the_dtype_stays(dz):
    """Dividing integers by 1 gives floats."""
    t = dz.placeholder((), dtype=np.int64)
    (y,) = after(dz, "drop_identities", [t / 1])
    expect("the dtype of t / 1", y.eval({t: 3}).dtype, np.float64)


part(
    "share",
    """
    Define the pass `share_subexpressions(program)`. Look each function up in a dict, and if an
    earlier one has the same key, use its outputs. The key has:

    - the class;
    - the settings, which are the attributes that are not links to the graph;
    - the inputs, in either order for `+` and `*`.

    Compare literals and plain settings by value, and variables and arrays by identity.
    """,
    covers="_key share_subexpressions",
    where={"lazy/passes.py": "Add `share_subexpressions`."},
    extra="""
    - Nothing is shared across a function that is not pure, since that may change a parameter.
    - A result that passes no gradient on, as under `no_grad`, is not merged with one that does.
    """,
)


def test_repeated_work_is_shared(dz):
    """Once two inputs are merged, their users become equal too, across all of the outputs."""
    x, y, sin = dz.placeholder(()), dz.placeholder(()), dz.functions.sin
    old = [sin(x * y + 2), sin(2 + y * x) * 3]
    new = after(dz, "share_subexpressions", old)
    expect("the number of functions in sin(xy + 2) and 3 sin(2 + yx)", size(*new), 4)
    expect("the number in the old graph, afterwards", size(*old), 7)
    expect("their values at 1, -1", dz.evaluate(new, {x: 1, y: -1}), np.sin(1) * np.array([1, 3]))


def test_order_and_settings_tell_functions_apart(dz):
    """Two calls are equal only if their settings are, and x - y is not y - x."""
    x, y = dz.placeholder(()), dz.placeholder(())
    nodes = after(dz, "share_subexpressions", [x - y, y - x, x**2, x**3, x + 1, x + 2])
    got = dz.evaluate(nodes, {x: 2.0, y: 5.0})
    expect("x - y, y - x, x², x³, x + 1 and x + 2 at 2, 5", got, [-3, 3, 4, 8, 3, 4])


@pytest.mark.extra
def test_nothing_is_shared_across_an_effect(dz):
    """x * w is another number once w has changed."""
    x, w = dz.placeholder(()), dz.Parameter(np.array(1.0))

    class Bump(dz.Function):
        def forward(self, x):
            w.data += 1
            return x

    old = [x * w, Bump()(x), Bump()(x), x * w]
    new = after(dz, "share_subexpressions", old)
    w.data = np.array(1.0)
    expect("x w at 5, around two calls that add 1 to w", dz.evaluate(new, {x: 5.0}), [5, 5, 5, 15])


@pytest.mark.extra
def test_sharing_closes_no_path_for_a_gradient(dz):
    """Two results with one value are not the same if only one of them has a gradient."""
    x = dz.placeholder(())
    with dz.no_grad():
        a = x * x
    (gx,) = dz.grad(after(dz, "share_subexpressions", [a + x * x]), [x])
    expect("the slope of a + x² at 3, where a = x² was made under no_grad", gx.eval({x: 3.0}), 6)


part(
    "simplify",
    """
    At the top level, define `simplify(ys)`, which takes a list of lazy variables. It folds, drops
    identities, shares and removes dead code, in that order. It returns a list of lazy variables,
    even where only a number is left, with the same values and the same gradients as `ys`. For a
    graph that uses `no_grad`, or changes a parameter as it runs, that takes the extras above.
    """,
    covers="run_passes simplify",
    where={"lazy/passes.py": "Add `simplify`."},
)


def test_a_graph_that_folds_away_can_still_be_evaluated(dz):
    """`simplify` must return lazy variables, even where only a number is left."""
    x = dz.placeholder(())
    (ggx,) = dz.simplify(dz.grad(dz.grad([2 * x**2], [x]), [x]))
    expect("the second derivative of 2x²", ggx.eval(), 4)


def test_a_parameter_that_holds_one_is_no_identity(dz):
    """Only a literal is sure to stay 1."""
    x, w, a = dz.placeholder(()), dz.Parameter(np.array(1.0)), np.array(1.0)
    (y,) = dz.simplify([x * w * a])
    w.data, a[...] = np.array(3.0), 5
    expect("x w a at x = 1, once w is 3 and a is 5", y.eval({x: 1.0}), 15)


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
    assert names(program.functions) == ["Neg", "Add"]
    assert names(dz.lazy.remove_dead_code(program).functions) == ["Add"]


@pytest.mark.snapshot_only
def test_simplify_asks_for_a_list(dz):
    with pytest.raises(TypeError, match="list"):
        dz.simplify(dz.placeholder(()))
