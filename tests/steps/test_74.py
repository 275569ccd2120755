"""Define `checkpoint(f, *xs)`: forget the values inside f, and compute them again when needed.

The first three parts are a way to `checkpoint`, in a new module `checkpointing`. If you have a
`checkpoint` that does without them, their tests are skipped.
"""

import gc
import weakref
from operator import attrgetter

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def V(dz, values):
    return dz.Variable(np.array(values, float))


def on_the_way(dz, name):
    """Look up a name that only a learner who has no `checkpoint` yet must have."""
    try:
        return attrgetter(f"checkpointing.{name}")(dz)
    except AttributeError:
        if hasattr(dz, "checkpoint"):
            pytest.skip(f"your `checkpoint` does without `{name}`")
        raise


def witnessed(dz, f, *xs):
    witness = on_the_way(dz, "Witness")()
    with dz.using_config("level", witness):
        return f(*xs), witness


def freed(refs):
    if any(ref() is not None for ref in refs):
        gc.collect()
    return all(ref() is None for ref in refs)


def noisy(dz, runs):
    """A function that declares nothing, and multiplies by 2 in its first run, 3 in the next, ..."""

    class Noisy(dz.Function):
        def forward(self, x):
            runs.append(1)
            self.factor = len(runs) + 1.0
            return x * self.factor

        def backward(self, gy):
            return gy * self.factor

    return Noisy()


part(
    "witness",
    """
    In a new module `checkpointing`, define the level `Witness()`, whose outer is the present level.
    It hands each call outwards, and adds the function to its set `called`.

    `x in witness` says whether the variable x comes from *outside* the stretch that was witnessed,
    which is so unless its creator is in `called`.
    """,
    covers="Witness",
    where={
        "checkpointing.py": "Make the file, with `Witness`.",
        "__init__.py": "Import the module, if nothing else does yet.",
    },
    hint="`x in witness` calls `witness.__contains__(x)`.",
)


def test_a_witness_tells_inside_from_outside(dz):
    """What f merely uses is outside, whether it is a leaf or was computed earlier."""
    x = V(dz, [2])
    a = x * x
    y, witness = witnessed(dz, lambda: dz.functions.sin(a) * x)
    expect("the number of functions called", len(witness.called), 2)
    for name, variable, right in [("x", x, True), ("a", a, True), ("the result", y, False)]:
        expect(f"whether {name} is outside", variable in witness, right)


def test_a_witness_hands_each_call_outwards(dz):
    """Another level may be listening, so the call goes to the outer one and not to the ground."""
    (_, inner), outer = witnessed(dz, lambda: witnessed(dz, dz.functions.sin, V(dz, [2])))
    expect("the number of calls that each saw", [len(inner.called), len(outer.called)], [1, 1])


part(
    "tape",
    """
    A tape is a list of entries, one for each call. It works on a list of values: first the inputs,
    and then each call's outputs in turn.

    `entry_for(f, positions)` writes down the call of f, which is in a graph. `positions` maps each
    variable to its place in that list. An entry may have any form, but holds no variable. It has:

    - a copy of f with its settings and notes, but none of its links;
    - the positions of f's inputs, and the `needs_grad` of each output;
    - the arrays of f's outputs, but only if f is not *pure*, as step 65 defined that (the course's
      test is `lazy.passes.is_pure`). Zeros stand in for an output that has been freed.

    `replay(tape, inputs)` starts from a list of variables, and returns the whole list of values.
    For each entry it takes a fresh copy of the function, and calls it. But if arrays were kept, it
    runs no forward: it wraps them in variables, and links the copy into the graph as their creator.
    Each output gets its `needs_grad` back.
    """,
    covers="Entry entry_for replay Function.encore",
    where={"checkpointing.py": "Add `entry_for` and `replay`."},
    hint="An output that nobody used has been freed. It still takes a place in the list.",
)


def test_a_tape_makes_the_calls_again_on_other_inputs(dz):
    """An entry holds positions, so the first run's values can go."""
    entry_for, replay = on_the_way(dz, "entry_for"), on_the_way(dz, "replay")
    x = V(dz, [2])
    a = x**3
    y = a - x
    tape = [entry_for(v.creator, {x: 0, a: 1, y: 2}) for v in (a, y)]
    ref = weakref.ref(a.data)
    del a, y
    expect("whether the tape lets the array of x ** 3 go", freed([ref]), True)
    for value in (3, 5):
        values = replay(tape, [other := V(dz, [value])])
        values[2].backward()
        expect(f"x ** 3 - x, replayed at {value}", values[2], [value**3 - value])
        expect("its gradient", other.grad, [3 * value**2 - 1])


def test_a_replay_neither_holds_its_values_nor_loses_a_flag(dz):
    """To call the tape's own function would link it to the new values, and keep them alive."""
    entry_for, replay = on_the_way(dz, "entry_for"), on_the_way(dz, "replay")
    x = V(dz, [2])
    a = x**3
    a.needs_grad = False
    y = a * x
    tape = [entry_for(v.creator, {x: 0, a: 1, y: 2}) for v in (a, y)]
    values = replay(tape, [x])
    values[2].backward()
    expect("the slope of a * x, where a is 8 and needs no gradient", x.grad, [8])
    ref = weakref.ref(values[1].data)
    del values
    expect("whether the replay's array for a was freed", freed([ref]), True)


def test_a_function_that_declares_nothing_is_not_run_again(dz):
    """It may be random, or have effects. Keep its outputs, and the notes for its backward."""
    entry_for, replay = on_the_way(dz, "entry_for"), on_the_way(dz, "replay")
    x, runs = V(dz, [5]), []
    y = noisy(dz, runs)(x)
    _, again = replay([entry_for(y.creator, {x: 0, y: 1})], [x])
    again.backward()
    expect("the number of times that its forward ran", len(runs), 1)
    expect("its output on replay", again, [10])
    expect("the gradient through it", x.grad, [2])


part(
    "stand-in",
    """
    `condense(ys, witness)` takes a list of variables that were computed under that witness. It
    returns a dict that gives each y a twin: a new variable with the same array and `needs_grad`.

    1. List the functions behind the ys in order of generation, going no further back than the
       variables that are outside. Those outside variables, each once, are the *inputs*.
    2. Number the inputs and then each function's outputs, and write the tape.
    3. Link one new function, a `Checkpoint` that holds the tape, between the inputs and the twins.

    Its backward replays the tape on its inputs, with recording on. Then, with recording as it was,
    it carries each gy from that y's new value to the inputs, and no further, even if one input was
    computed from another. It writes no `.grad`. Its forward replays the tape with recording off.
    """,
    covers="Checkpoint condense Unused Function.output_grads pull_back",
    where={
        "checkpointing.py": "Add `Checkpoint` and `condense`.",
        "core.py": "For the extra, give the zeros for an unused output a class of their own.",
        "gradients.py": "For the extra, use that class here too.",
    },
    extra="""
    No gradient starts from an output that none has reached, not even zeros. So an input that leads
    only there keeps a `grad` of None, and an infinite slope there makes no nan.
    """,
    hint="The course's `ancestors` and `backpropagate` both stop at the variables in `given`.",
)


def test_one_function_stands_for_the_stretch(dz):
    """a came from x, and both are inputs. To go on past a would count that path twice."""
    x = V(dz, [2])
    a = x * x
    y, witness = witnessed(dz, lambda: a * x * x)
    twin = on_the_way(dz, "condense")([y], witness)[y]
    expect("whether the twin has y's own array", twin.data is y.data, True)
    expect("the number of its creator's inputs", len(twin.creator.inputs), 2)
    twin.backward()
    expect("the slope of x⁴ at 2", x.grad, [32])


def test_the_stand_in_can_run_forward(dz):
    """It is a complete function, which takes arrays for its inputs."""
    x = V(dz, [2])
    y, witness = witnessed(dz, lambda: x * x * x)
    twin = on_the_way(dz, "condense")([y], witness)[y]
    expect("a copy of the stand-in for x³, called on 3", twin.creator.unlinked()(V(dz, [3])), [27])


def test_the_stand_in_has_a_second_derivative(dz):
    """Replay on the inputs themselves, so that the gradient's graph leads back to them."""
    x = V(dz, [2])
    y, witness = witnessed(dz, lambda: x * x * x)
    twin = on_the_way(dz, "condense")([y], witness)[y]
    (gx,) = dz.grad([twin], [x], create_graph=True)
    expect("the second derivative of x³ at 2", dz.grad([gx], [x])[0], [12])
    expect("whether x.grad is still None", x.grad is None, True)


@pytest.mark.extra
def test_an_unused_output_sends_nothing_back(dz):
    """The slope of the root at 0 is infinite, and 0 times that is nan."""
    x, w = V(dz, [0]), V(dz, [1])
    ys, witness = witnessed(dz, lambda: [x * 3, x**0.5 * w])
    twin = on_the_way(dz, "condense")(ys, witness)[ys[0]]
    twin.backward()
    expect("the gradient of the first output", x.grad, [3])
    expect("whether w.grad is None", w.grad is None, True)
    expect("the same from grad", dz.grad([twin], [x])[0], [3])


part(
    "checkpoint",
    """
    Define `checkpoint(f, *xs, **named)`, and export it from the package. It calls f once with those
    arguments, under a witness. f returns a variable, or a list or tuple. Return the same, with a
    twin in place of each variable that was computed inside.

    So the values in between are freed, and the gradients are as without `checkpoint`, to second
    order, also for parameters that f uses without being given them. A function that is not pure
    never runs twice.

    It is a plain call of f if recording is off, or if the level `needs_each_call`. If a result is
    lazy, or none was computed inside, return the results as they are.
    """,
    covers="checkpoint was_disturbed",
    where={"checkpointing.py": "Add `checkpoint`."},
    extra="""
    If f changes the `data` of a variable that one of its functions has taken or given, a replay
    would differ. Return the results as they are then, too.
    """,
)


def test_the_values_inside_are_freed_and_the_gradients_are_right(dz):
    """w is no argument, but it is an input of the stretch."""
    x, w, refs = V(dz, [0.5, 2]), V(dz, [3, -1]), []

    def f(x, power):
        h = dz.functions.sin(x * w)
        refs.append(weakref.ref(h.data))
        return h**power

    y = dz.checkpoint(f, x, power=2)
    expect("whether the array of sin(x * w) was freed", freed(refs), True)
    y.backward()
    slope = np.sin(2 * x.data * w.data)
    expect("sin(x * w) ** 2", y, np.sin(x.data * w.data) ** 2)
    expect("x.grad", x.grad, slope * w.data)
    expect("w.grad", w.grad, slope * x.data)
    expect("the number of times that f ran", len(refs), 1)


@pytest.mark.parametrize("kind", [list, tuple])
def test_several_results_keep_their_places(dz, kind):
    """What was not computed inside comes back as it is."""
    x = V(dz, [2])
    result = dz.checkpoint(lambda x: kind([x * x, x, "label", x**3]), x)
    expect("whether the result has the type that f gave", type(result) is kind, True)
    expect("whether x and the text came back", result[1] is x and result[2] == "label", True)
    (gx,) = dz.grad([result[0] + result[3]], [x], create_graph=True)
    expect("the slope of x² + x³ at 2", gx, [16])
    expect("its second derivative", dz.grad([gx], [x])[0], [14])
    expect("whether a lone x comes back", dz.checkpoint(lambda x: x, x) is x, True)


def test_dropout_and_batch_norm_act_once(dz):
    """The gradient must go through the mask that the result did, and the averages move one step."""
    x, norm = V(dz, np.ones((2, 50))), dz.layers.BatchNorm()
    y = dz.checkpoint(dz.functions.dropout, x)
    y.backward()
    expect("the gradient of dropout at ones, which is its result", x.grad, y.data)
    dz.checkpoint(norm, V(dz, [[1], [3]])).backward()
    expect("avg_mean after one batch whose mean is 2", norm.avg_mean, [0.2])


def test_a_network_has_the_same_gradients_to_second_order(dz):
    """Two stretches share their weights, and each has a batch norm and a dropout."""
    F, L = dz.functions, dz.layers

    def derivatives(call):
        np.random.seed(0)
        x, w, norm = V(dz, np.random.randn(6, 3)), V(dz, np.random.randn(3, 3)), L.BatchNorm()

        def block(h):
            return F.dropout(F.tanh(norm(F.matmul(h, w))), 0.25)

        gx, gw = dz.grad([call(block, call(block, x)) ** 2], [x, w], create_graph=True)
        return gx, gw, *dz.grad([gx * gx], [x, w]), norm.avg_var

    names = ["x's gradient", "w's gradient", "x's second order", "w's second order", "avg_var"]
    for name, got, right in zip(names, derivatives(dz.checkpoint), derivatives(lambda f, h: f(h))):
        expect(f"{name}, against a plain call", got, right.data)


def test_it_is_a_plain_call_where_no_tape_could_serve(dz):
    """Forward mode keeps no graph, and neither does no_grad. A lazy graph holds no values."""

    def cube(x):
        return dz.checkpoint(lambda x: x * x * x, x)

    with dz.no_grad():
        expect("whether there is no creator under no_grad", cube(V(dz, [2])).creator is None, True)
    expect("the tangent of x³ at 2", dz.jvp(cube, [V(dz, [2])], [np.ones(1)])[1], [12])
    x = dz.placeholder((1,), np.float64)
    expect("a lazy x³ at 2", cube(x).eval({x: np.array([2.0])}), [8])
    dz.checkpoint(cube, x := V(dz, [2])).backward()
    expect("the slope through one checkpoint inside another", x.grad, [12])


@pytest.mark.extra
def test_a_change_inside_the_stretch_is_not_lost(dz):
    """The tape knows nothing of the rounding, so a replay would square 1.7."""

    def f(x):
        h = x + 0.2
        h.data = np.round(h.data)
        return h * h

    dz.checkpoint(f, x := V(dz, [1.5])).backward()
    expect("the gradient, which is twice the rounded h", x.grad, [4])


part(
    "encore",
    """
    To keep the outputs of dropout's mask and of batch norm costs memory. Give `Function` one more
    declaration, `encore = None`. If f declares it, then `f.encore(*arrays)` is called with the
    arrays of f's outputs. The function that it returns takes f's place on the tape, and no arrays
    are kept.

    - `DropoutMask` gives a function that makes the same mask again, from an array of booleans.
    - The function that moves batch norm's statistics gives an `Identity`, which lets x through.
    """,
    covers="functions/regularization.py",
    takes={"Function.encore": 1, "entry_for": 2},
    where={
        "core.py": "Add the declaration.",
        "checkpointing.py": "Use it in `entry_for`.",
        "functions/regularization.py": "Add both methods, and the function that repeats a mask.",
    },
)


def test_an_encore_takes_the_functions_place(dz):
    """It is given the first run's outputs, so it can note what it needs of them."""
    given, runs = [], []

    class Counting(dz.Function):
        repeatable = False

        def forward(self, x):
            runs.append(1)
            return x + 0

        def encore(self, y):
            given.append(y.copy())
            return dz.functions.Identity()

    dz.checkpoint(lambda x: Counting()(x) ** 2, x := V(dz, [3])).backward()
    expect("what encore was given", np.array(given), [[3]])
    expect("the number of times that its forward ran", len(runs), 1)
    expect("the gradient", x.grad, [6])


@pytest.mark.parametrize("name", ["dropout", "batch_norm"])
def test_no_array_of_floats_is_kept_for_them(dz, name):
    """A mask needs one byte for each element, and batch norm needs nothing."""
    x, refs = V(dz, np.arange(12).reshape(4, 3)), []
    layer = dz.functions.dropout if name == "dropout" else dz.layers.BatchNorm()

    def f(x):
        y = layer(x * 2)
        waiting = [y]
        while waiting:
            for v in waiting.pop().creator.inputs:
                if v.creator is not None:
                    waiting.append(v)
                    refs.extend([weakref.ref(v.data)] if v.dtype.kind == "f" else [])
        return y * 3

    y = dz.checkpoint(f, x)
    expect(f"whether every array of floats inside {name} was freed", freed(refs), True)
    y.backward()
    if name == "dropout":
        expect("the gradient times x, which is the result", x.grad.data * x.data, y.data)


@pytest.mark.snapshot_only
def test_averages_that_move_before_the_replay_are_noticed(dz):
    """Test mode reads batch norm's averages, and a replay would read the new ones."""
    norm, x = dz.layers.BatchNorm(), dz.Variable(np.array([[0.0], [2.0]]))

    def tested_and_trained(x):
        with dz.test_mode():
            y = norm(x)
        norm(x * 10)
        return y

    norm(x)
    slope = (norm.avg_var.item() + norm.eps) ** -0.5
    expect("the slope", dz.grad([dz.checkpoint(tested_and_trained, x)], [x])[0], [[slope]] * 2)
    with dz.test_mode():
        y = dz.checkpoint(norm, x)
    norm(x)
    with pytest.warns(dz.GradientWarning, match="avg_"):
        y.backward()
