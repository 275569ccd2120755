"""Differentiate in forward mode: work out each value's tangent along with the value.

The first four parts are a way to `jvp`. If you have a `jvp` that does without them, their tests
are skipped.
"""

import weakref
from operator import attrgetter

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply


def arrays(*values):
    return [np.array(value, float) for value in values]


def variables(dz, *values):
    return [dz.Variable(array) for array in arrays(*values)]


def on_the_way(dz, path):
    """Look up a name that only a learner who has no `jvp` yet must have."""
    try:
        return attrgetter(path)(dz)
    except AttributeError:
        if hasattr(dz, "jvp"):
            pytest.skip(f"your `jvp` does without `{path}`")
        raise


def sum_and_product(dz):
    class SumAndProduct(dz.Function):
        def forward(self, a, b):
            return a + b, a * b

        def backward(self, gs, gp):
            a, b = self.inputs
            return gs + gp * b, gs + gp * a

    return SumAndProduct()


def slope_of(dz, f):
    """The derivative of f, as a function that uses `jvp`."""
    return lambda x: dz.jvp(f, [x], arrays(1))[1]


def confusable(dz):
    return lambda x: x * dz.jvp(lambda y: x + y, arrays(1), arrays(1))[1]


part(
    "levels",
    """
    - In a new module `levels`, define `Level(outer=None)`, which keeps `outer`. Its class attribute
      `intercept` is None, and a subclass may make that a method, `intercept(f, inputs)`.
    - Add the setting `Config.level`, which starts as a plain `Level()`.
    - Give `Variable` a class attribute `intercept = None` too.
    - In `Function.__call__`, once the arguments are wrapped, look at `Config.level` and then at
      each input. If one has an `intercept` that is not None, call it with the function and the list
      of inputs, and return its result as it is. Nothing else is computed or recorded.
    """,
    covers="""
    levels.py config.py Variable.intercept Function.__call__ Function.record Function.unlinked
    """,
    where={
        "levels.py": "Make the file, with `Level`. It imports nothing of the framework.",
        "config.py": "Add the setting `level`.",
        "core.py": """
        Add `Variable.intercept`, and the new move of `Function.__call__`. The course also moves
        the recording into a method, `record(inputs, outputs)`, which step 64 reuses.
        """,
    },
)


def test_the_innermost_level_sees_a_call_first(dz):
    """A level hands a call on by making it while `Config.level` is its `outer`."""
    seen = []

    class Watching(on_the_way(dz, "levels.Level")):
        def intercept(self, f, inputs):
            seen.append(("inner" if self is inner else "outer", type(inputs[0]) is np.ndarray))
            with dz.using_config("level", self.outer):
                return f(*inputs)

    inner = Watching(Watching(dz.Config.level))
    with dz.using_config("level", inner):
        y = dz.functions.square(np.array(3.0))
    expect("the square of 3, under two levels that hand it on", y, 9)
    expect("the order in which they saw it", " ".join(name for name, _ in seen), "inner outer")
    expect("whether a level got a bare array", any(bare for _, bare in seen), False)


def test_a_variable_may_take_over_a_call(dz):
    """Any of the inputs may have an `intercept`, and `forward` then does not run."""
    on_the_way(dz, "levels.Level")

    class Taker(dz.Variable):
        def intercept(self, f, inputs):
            return "taken"

    (x,) = variables(dz, 2)
    expect('x * a variable whose intercept returns "taken"', x * Taker(np.array(3.0)), "taken")


part(
    "double-backward",
    """
    In a new module `pushing`, define `by_double_backward(f, outputs, tangents)`. f has been called
    and recorded, and `outputs` lists its results. `tangents` has a variable for each input, or None
    for one that is still. Return a list with the tangent of each output, or None if it gets none.

    1. For each output, make a variable v of ones, of the same shape.
    2. With recording on, even under `no_grad`, run f's `backward` on the vs.
    3. Pair the gradient of each moving input, unless it is None, with that input's tangent.
       Backpropagate from these pairs to the vs: what arrives at a v is its output's tangent.

    One variable may be two of the inputs, as in x * x.
    """,
    covers="pushing.py",
    where={
        "pushing.py": "Make the file, with `by_double_backward`.",
        "__init__.py": "Import the module: `from . import pushing`.",
    },
    extra="A `backward` that computes with `gy.data` has no path to v: raise TypeError.",
)


def test_the_product_rule_comes_out_of_backward(dz):
    """Only the moving inputs give seeds, and both places of a repeated input do."""
    push = on_the_way(dz, "pushing.by_double_backward")
    x, y, tx, ty = variables(dz, 3, 5, 1, 10)
    for what, z, tangents, right in [
        ("xy along (1, 10)", x * y, [tx, ty], 35),
        ("xy, where only y moves, at 10", x * y, [None, ty], 30),
        ("x * x along 1", x * x, [tx, tx], 6),
    ]:
        with dz.no_grad():
            (got,) = push(z.creator, [z], tangents)
        expect(f"at x = 3 and y = 5, the tangent of {what}", got, right)


def test_each_output_gets_a_tangent(dz):
    """There is one v for each output."""
    push, f = on_the_way(dz, "pushing.by_double_backward"), sum_and_product(dz)
    total, product = push(f, f(*variables(dz, 2, 3)), variables(dz, 1, 10))
    expect("the tangent of a + b at (2, 3) along (1, 10)", total, 11)
    expect("the tangent of ab", product, 23)


@pytest.mark.extra
def test_a_backward_that_leaves_the_graph_is_refused(dz):
    """Its tangent would be a silent zero."""

    class Double(dz.Function):
        def forward(self, x):
            return x * 2

        def backward(self, gy):
            return dz.Variable(gy.data * 2)

    push, y = on_the_way(dz, "pushing.by_double_backward"), Double()(*variables(dz, [3, 4]))
    with pytest.raises(TypeError):
        push(y.creator, [y], variables(dz, [1, 1]))


part(
    "declarations",
    """
    - Give `Function` the class attributes `elementwise = False`, `is_linear = False` and
      `push = None`, and a class method `declares(name)`, which says whether that attribute is set
      to something true. The supplied `Elementwise` sets the first.
    - Define `pushing.push_forward(f, outputs, tangents)`, with the arguments and result of
      `by_double_backward`. At least one input moves. It takes the first rule that applies:

      1. If f declares `push`, add up `f.push(i, t)` over each moving input i, with tangent t.
      2. If f declares `elementwise` and has one input, the tangent is `f.backward(t)`, maybe None.
      3. If f declares `is_linear`, call a copy of f on its one tangent.
      4. Otherwise, use `by_double_backward`.

      Rules 1 to 3 are for functions with one output. Broadcast the tangent to its shape.
    """,
    covers="Function.elementwise Function.is_linear Function.push Function.declares push_forward",
    where={
        "core.py": "Add the three attributes and `declares` to `Function`.",
        "pushing.py": "Add `push_forward`.",
    },
    extra="""
    A subclass that replaces an inherited `forward` or `backward` no longer declares what it
    inherited with it.
    """,
)


def test_a_declared_push_is_used(dz):
    """This function has no `backward` to fall back on."""
    push = on_the_way(dz, "pushing.push_forward")

    class Mix(dz.Function):
        def forward(self, a, b):
            return a + 10 * b

        def push(self, i, t):
            return t * (1, 10)[i]

    expect("declares('push'), with a push", Mix.declares("push"), True)
    expect("declares('elementwise'), with none", Mix.declares("elementwise"), False)
    y, (ta, tb) = Mix()(*variables(dz, [1, 2], 3)), variables(dz, [1, 2], 5)
    expect("a + 10b along ([1, 2], 5)", push(y.creator, [y], [ta, tb])[0], [51, 52])
    expect("the same, with a still", push(y.creator, [y], [None, tb])[0], [50, 50])


def test_a_linear_function_is_its_own_rule(dz):
    """The original must stay linked to its own input."""
    push = on_the_way(dz, "pushing.push_forward")

    class Roll(dz.Function):
        is_linear = True

        def forward(self, x):
            return np.roll(x, 1)

    x, t = variables(dz, [1, 2, 3], [1, 10, 100])
    y = Roll()(x)
    expect("the tangent of a roll along [1, 10, 100]", push(y.creator, [y], [t])[0], [100, 1, 10])
    expect("the roll's input afterwards", y.creator.inputs[0], [1, 2, 3])


def test_only_an_elementwise_backward_is_handed_the_tangent(dz):
    """A diagonal Jacobian is its own transpose, and others are not."""
    push, handed = on_the_way(dz, "pushing.push_forward"), []

    class Triple(dz.Elementwise):
        def forward(self, x):
            return x * 3

        def backward(self, gy):
            handed.append(gy.data)
            return gy * 3

    x, t = variables(dz, [1, 2], [1, 10])
    y = Triple()(x)
    expect("the tangent of 3x along [1, 10]", push(y.creator, [y], [t])[0], [3, 30])
    expect("what its backward was handed", handed, [[1, 10]])
    y = x[1:]
    expect("the tangent of x[1:] along [1, 10]", push(y.creator, [y], [t])[0], [10])


@pytest.mark.extra
def test_a_replaced_rule_ends_a_declaration(dz):
    """The parent made its promise about its own `forward`."""
    on_the_way(dz, "pushing.push_forward")

    class Renamed(dz.functions.Identity):
        pass

    class Reversed(dz.functions.Identity):
        def forward(self, x):
            return x[::-1]

    expect("elementwise, for a plain subclass", Renamed.declares("elementwise"), True)
    expect("elementwise, with a new forward", Reversed.declares("elementwise"), False)


part(
    "sweep",
    """
    In a new module `forward_mode`, define a level, `Forward(keeps_graph)`. Its `outer` is the level
    at the time that it is made. Its `tangents` is a `WeakKeyDictionary` from variable to tangent,
    so that it keeps no value alive. Until the part on nesting, `keeps_graph` is False, and
    `intercept(f, inputs)` can be this:

    1. Look up each input's tangent, or None.
    2. Under the outer level, and with recording on, call f.
    3. If an input moves, call `push_forward`, under the outer level and `no_grad`. Store each
       tangent that is not None. You may skip this for `stop_gradient`, `greater` and `argmax`.
    4. Set each output's `creator` to None, which frees f and its inputs. Return what f returned.
    """,
    covers="Forward",
    where={
        "forward_mode.py": "Make the file, with `Forward`.",
        "__init__.py": "Import the module: `from . import forward_mode`.",
    },
)


def test_the_table_fills_as_the_program_runs(dz):
    """The work on the tangents goes to the outer level too, or it would be intercepted for ever."""
    level = on_the_way(dz, "forward_mode.Forward")(keeps_graph=False)
    x, y, t = variables(dz, 3, 5, 1)
    level.tangents[x] = t
    with dz.no_grad(), dz.using_config("level", level):
        a, still = x * y, y * y
        z = a + x**2
    expect("xy + x² at (3, 5)", z, 24)
    expect("the tangent of xy, as x moves at 1", level.tangents.get(a), 5)
    expect("the tangent of xy + x²", level.tangents.get(z), 11)
    expect("the tangent of y * y", level.tangents.get(still), None)
    expect("the creator of a result", z.creator, None)


part(
    "jvp",
    """
    At the top level, define `jvp(f, primals, tangents)`. It takes two lists of arrays or variables,
    and returns two variables: `f(*primals)`, and its tangent as the primals move at those rates.
    If f returns a list, both results are lists.

    1. Make a `Forward`. Put each primal's data in a new variable, and its tangent in the table.
    2. Call f once on the new variables, under that level.
    3. Look up the tangent of each result. One that is not in the table is zeros.

    No `.grad` may change. On arrays, no value may be kept once f has finished with it.

    This much cannot nest: a `jvp` or `grad` inside f would give a wrong number. So unless you build
    the next part, make both raise ValueError when `Config.level` is a `Forward`. Without that part
    the results have no graph either, and `grad` of them gives zeros.
    """,
    covers="jvp relay Forward.run NeedsGraph",
    where={
        "forward_mode.py": "Add `jvp`.",
        "gradients.py": "Make `grad` refuse to run inside `jvp`, unless you build the next part.",
    },
    extra="A tangent has its value's dtype, or is float64 if the value is an integer.",
)


def test_value_and_tangent(dz):
    """Every input's tangent counts, and the paths from one input add up."""
    for direction, right in [((1, 0), 11), ((0, 1), 3), ((2, -1), 19)]:
        value, slope = dz.jvp(lambda x, y: x * y + x**2, arrays(3, 5), arrays(*direction))
        expect("xy + x² at (3, 5)", value, 24)
        expect(f"its slope along {direction}", slope, right)


def test_the_product_is_with_the_jacobian_and_not_its_transpose(dz):
    """`backward` multiplies by the transposed Jacobian, so it cannot be handed the tangent."""
    W = np.array([[1.0, 2.0], [3.0, 4.0]])
    _, slope = dz.jvp(lambda x: W @ x, arrays([0, 0]), arrays([1, 10]))
    expect("the slope of [[1, 2], [3, 4]] @ x along [1, 10]", slope, [21, 43])


def test_a_tangent_has_the_shape_of_its_value(dz):
    """A tangent is broadcast along with its value."""
    _, slope = dz.jvp(lambda x: x + np.ones(3), arrays(2), arrays(5))
    expect("the slope of x + [1, 1, 1] along 5", slope, [5, 5, 5])


def test_several_outputs(dz):
    """An output that does not depend on the primals has a tangent of zeros."""
    fixed = dz.Variable(np.ones(2))
    values, slopes = dz.jvp(lambda x: [x, x**3, fixed * 2], arrays(2), arrays(1))
    for got, right in zip([*values, *slopes], [2, 8, [2, 2], 1, 12, [0, 0]], strict=True):
        expect("a value or slope of [x, x³, [2, 2]] at 2", got, right)


def test_a_users_own_function(dz):
    """A function needs only `forward` and `backward`."""
    _, (total, product) = dz.jvp(sum_and_product(dz), arrays(2, 3), arrays(1, 10))
    expect("the slope of a + b at (2, 3) along (1, 10)", total, 11)
    expect("the slope of ab", product, 23)


def test_stop_gradient_and_branches(dz):
    """What passes no gradient back passes no tangent on, and Python's `if` sees the value."""
    _, slope = dz.jvp(lambda x: x * dz.stop_gradient(x), arrays(3), arrays(1))
    expect("the slope of x * stop_gradient(x) at 3", slope, 3)
    _, slope = dz.jvp(lambda x: x if (x > 0).data else -x, arrays(-2), arrays(1))
    expect("the slope of `x if x > 0 else -x` at -2", slope, -1)


def test_it_works_under_no_grad_and_touches_no_grad(dz):
    """Turn recording on for the one function at hand, and never call `Variable.backward`."""
    x, w = dz.Variable(np.array(3.0)), dz.Parameter(np.array(2.0))
    with dz.no_grad():
        _, slope = dz.jvp(lambda x: w * x * x, [x], arrays(1))
        expect("Config.enable_backprop afterwards", dz.Config.enable_backprop, False)
    expect("the slope of 2x² at 3", slope, 12)
    expect("x.grad", x.grad, None)
    expect("w.grad", w.grad, None)


def test_values_are_freed_while_f_is_still_running(dz):
    """Recording all of f and differentiating afterwards gives the number, but keeps every value."""
    alive = []

    def chain(x):
        refs = []
        for _ in range(10):
            x = dz.functions.sin(x)
            refs.append(weakref.ref(x.data))
        alive.append(sum(ref() is not None for ref in refs[:-2]))
        return x

    dz.jvp(chain, arrays([1, 2]), arrays([1, 1]))
    expect("early values still alive at the end of each call of f", alive, [0])


def test_nesting_gives_no_wrong_number(dz):
    """A nested call is refused, or is right."""
    for what, f, right in [
        ("x · d(x + y)/dy, by an inner jvp", confusable(dz), 1),
        ("the derivative of x³, by an inner jvp", slope_of(dz, lambda x: x**3), 12),
        ("the derivative of x³, by grad", lambda x: dz.grad([x**3], [x], create_graph=True)[0], 12),
    ]:
        try:
            _, slope = dz.jvp(f, arrays(2), arrays(1))
        except (TypeError, ValueError, NotImplementedError):
            continue
        expect(f"at 2, the slope of {what}", slope, right)


@pytest.mark.extra
def test_a_tangent_has_the_dtype_of_its_value(dz):
    """A rate is a float, even if the value is an integer."""
    x = np.array(2, np.float32)
    _, slope = dz.jvp(lambda x: x + np.ones(3, np.float32), [x], arrays(5))
    expect("the dtype of the tangent, for a float32 x", slope.dtype, np.float32)
    _, slope = dz.jvp(lambda x: x * x, [np.array(3)], arrays(0.25))
    expect("the slope of x² at the integer 3 along 0.25", slope, 1.5)


@pytest.mark.snapshot_only
def test_bad_arguments_are_explained(dz):
    with pytest.raises(TypeError, match="lists"):
        dz.jvp(dz.square, np.ones(2), np.ones(2))
    with pytest.raises(ValueError, match=r"\(3,\).*\(2,\)"):
        dz.jvp(dz.square, [np.ones(2)], [np.ones(3)])
    with pytest.raises(ValueError, match="tangents"):
        dz.jvp(dz.add, arrays(1, 2), arrays(1))


part(
    "nesting",
    """
    Let `jvp` and `grad` work inside each other, in place of the refusals.

    - `jvp` of `jvp`: an inner call makes its new primals, and all its tangents, by calling
      functions, such as the supplied `functions.Identity`, so that the outer level follows them.
    - `grad` of `jvp`: if recording is on and a variable that needs a gradient is involved, values
      and tangents keep their graph. Otherwise f is not recorded, but is still shown its inputs and
      outputs, for its `backward` to read.
    - `jvp` of `grad`, `hvp` or `jacobian`: every backward pass tells `Config.level` that it is
      beginning. A `Forward` that keeps no graph raises, and its `jvp` starts again with one.
    - A variable that is unchained loses its tangent, unless it is a primal.
    """,
    covers="""
    Level.before_backward Level.on_unchain Forward.before_backward Forward.on_unchain gradients.py
    Variable.backward Variable.unchain Variable.unchain_backward add_grads
    """,
    where={
        "levels.py": "Add `before_backward()` and `on_unchain(x)`, which tell the outer level.",
        "forward_mode.py": "Answer both in `Forward`, and keep a graph when one is wanted.",
        "core.py": "Tell the level in `backward` and `unchain`. Under a level, add with `Add`.",
        "gradients.py": """
        Tell the level in `grad`. Make the new x of `hvp` and `jacobian` with `Identity`.
        """,
    },
    optional=True,
)


def test_jvp_of_jvp(dz):
    """Each call has a table of its own, and the outer one sees the inner one's work."""
    third = slope_of(dz, slope_of(dz, slope_of(dz, lambda x: x**4 + x * x)))
    expect("the third derivative of x⁴ + x² at 2", third(np.array(2.0)), 48)
    slope = slope_of(dz, confusable(dz))(np.array(1.0))
    expect("the slope in x of x · d(x + y)/dy", slope, 1, wrong={2: "The tangents were mixed."})


def test_grad_of_jvp(dz):
    """A weight that f uses, and a tangent, count as much as a primal."""
    x, w, t = variables(dz, 2, 5, 10)
    _, slope = dz.jvp(lambda x: w * x**3, [x], [t])
    for name, got, right in zip("xwt", dz.grad([slope], [x, w, t]), [600, 120, 60]):
        expect(f"the gradient in {name} of 3wx²t at x = 2, w = 5, t = 10", got, right)
    _, slope = dz.jvp(lambda x: w * x**3, arrays(2), arrays(10))
    expect("the gradient in w, when x and t are arrays", dz.grad([slope], [w])[0], 120)


def test_jvp_of_a_backward_pass(dz):
    """A backward pass is made of calls, which the level sees whether or not they are recorded."""
    for name, f, right in [
        ("grad", lambda x: dz.grad([x**3], [x])[0], 12),
        ("jacobian", lambda x: dz.jacobian(lambda x: x**3, x), 12),
        ("hvp", lambda x: dz.hvp(lambda x: x**3, x, np.array(1.0)), 6),
    ]:
        for x in (*arrays(2), *variables(dz, 2)):
            expect(f"at {x}, the slope of what {name} gives for x³", slope_of(dz, f)(x), right)


def test_unchain_cuts_a_tangent_too(dz):
    """Both modes give one answer."""

    def f(x):
        a = x * x
        a.unchain()
        return a * x

    expect("the slope of ax at 3, where a = x² is unchained", slope_of(dz, f)(np.array(3.0)), 9)


part(
    "shortcuts",
    """
    Spare the common functions the double backward.

    - Make each function that works element by element a subclass of `Elementwise`. The test tries
      `exp`, `sin`, `tanh`, `sqrt`, `relu` and `**`.
    - Set `is_linear` on sums, means, reshapes, transposes, indexing and `Im2col`.
    - Give `+`, `-`, `*`, `/`, `matmul` and `linear` a method `push(i, t)`: how fast the output
      changes when input i alone moves, at the rate t.
    """,
    covers="""
    functions/activations.py functions/arithmetic.py functions/elementary.py
    functions/extremes.py functions/indexing.py functions/linalg.py functions/masks.py
    functions/patches.py functions/reductions.py functions/shapes.py
    """,
    where={
        "functions/activations.py": "Change the base class of each activation.",
        "functions/arithmetic.py": "Change each base class, and add the four `push` methods.",
        "functions/elementary.py": "Change each base class.",
        "functions/extremes.py": "Change the base class of `Clip`.",
        "functions/linalg.py": "Add `push` to `MatMul` and `Linear`.",
        "functions/masks.py": "Change the base class of `Keep` and `Where`.",
        "functions/indexing.py": "Declare `GetItem` linear.",
        "functions/patches.py": "Declare `Im2col` linear.",
        "functions/reductions.py": "Declare `Sum` and `Mean` linear.",
        "functions/shapes.py": "Declare `Reshape` and `Transpose` linear.",
    },
    optional=True,
)


def test_functions_of_one_element_say_so(dz):
    """A sum mixes its elements, and must not."""
    F, (x,) = dz.functions, variables(dz, [1, 2])
    for name in ("exp", "sin", "tanh", "sqrt", "relu", "sum"):
        declared = getattr(F, name)(x).creator.declares("elementwise")
        expect(f"whether {name} declares elementwise", declared, name != "sum")
    expect("whether x ** 3 does", (x**3).creator.declares("elementwise"), True)


def test_linear_functions_say_so(dz):
    """A maximum picks by the values, so it is no fixed matrix."""
    (x,) = variables(dz, [[1, 2], [3, 4]])
    for name, y in [("sum", x.sum()), ("reshape", x.reshape(4)), ("T", x.T), ("[0]", x[0])]:
        expect(f"whether {name} declares is_linear", y.creator.declares("is_linear"), True)
    expect("whether max does", x.max().creator.declares("is_linear"), False)


def test_products_have_a_push(dz):
    """In a matrix product, the tangent takes the place of its input."""
    a, b, c, t = np.random.default_rng(0).uniform(1, 2, (4, 2, 2))
    x, w, bias, tangent = variables(dz, a, b, c, t)
    for name, y, rights in [
        ("a + b", x + w, [t, t]),
        ("a - b", x - w, [t, -t]),
        ("a * b", x * w, [t * b, a * t]),
        ("a / b", x / w, [t / b, -a * t / b**2]),
        ("a @ b", x @ w, [t @ b, a @ t]),
        ("linear(a, b, c)", dz.functions.linear(x, w, bias), [t @ b, a @ t, t]),
    ]:
        expect(f"whether {name} declares push", y.creator.declares("push"), True)
        for i, right in enumerate(rights):
            expect(f"push({i}, t) of {name}", y.creator.push(i, tangent), right)


supply(
    "functions/elementwise.py",
    """
    `Elementwise`, a base class that sets `elementwise = True`, and `functions.Identity`, a function
    that puts the same array in a new variable.
    """,
)


def test_identity(dz):
    """It passes the value on, and the gradient back."""
    (x,) = variables(dz, 3)
    y = dz.functions.Identity()(x)
    expect("Identity of 3", y, 3)
    expect("the slope of its square", dz.grad([y * y], [x])[0], 6)
