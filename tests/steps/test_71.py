"""Notice mistakes that give a wrong gradient and no error, in a new subpackage `guards`.

To "warn" is to call the supplied `warn(message)`, which finds the user's line. The words are yours.
"""

import copy
import linecache
import warnings
from contextlib import contextmanager

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply


def V(dz, values):
    return dz.Variable(np.array(values, float))


@contextmanager
def heard(dz):
    """Collect the block's GradientWarnings, in a list that is filled when the block ends."""
    found = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield found
    found += [w for w in caught if w.category.__name__ == dz.GradientWarning.__name__]


@contextmanager
def warning_at(dz, code):
    """The block must warn, and point at its line that holds `code`."""
    with heard(dz) as found:
        yield found
    expect(f"whether `{code}` gave a GradientWarning", bool(found), True)
    line = linecache.getline(found[0].filename, found[0].lineno).strip()
    expect("the line that the warning points at", code if code in line else line, code)


@contextmanager
def silence(dz, what):
    with heard(dz) as found:
        yield
    expect(f"the warning for {what}", str(found[0].message) if found else None, None)


def warned_of(dz, code, **names):
    """Run one line as a program of its own, since this file may lie among the libraries."""
    with heard(dz) as found:
        exec(compile(code, "program.py", "exec"), {"np": np, **names})
    return [w.filename for w in found[:1]] == ["program.py"]


def verdict(dz, program, values):
    """The message of the AnomalyError that a program raises, or None."""
    try:
        with np.errstate(all="ignore"), dz.detect_anomaly():
            program(V(dz, values))
    except dz.AnomalyError as error:
        return str(error)


def blames(dz, program, values, name, code):
    message = verdict(dz, program, values)
    expect(f"whether the program raised an AnomalyError at {values}", message is not None, True)
    for word in (name, code):
        expect(f"whether {message!r} names `{word}`", word in message, True)


def root(dz):
    class Root(dz.Function):
        def forward(self, x):
            return np.sqrt(x)

        def backward(self, gy):
            return gy / (self.outputs[0]() * 2)

    return Root()


part(
    "counter",
    """
    - Keep one counter for the whole program, which goes up by 1 with each change to a variable.
    - Make `Variable.data` a property, and keep the array in `_data`. Setting `data` is a change,
      unless it was None. Python sets it for `x.data += 1` too. Making a variable is no change.
    - `Variable.mark_changed()` counts as a change, for writes that the property cannot see.
    - For each variable, note the counter's reading just after its last change, and `user_line()`,
      which is supplied. The part "alarm" needs both.
    - A function that joins the graph notes the counter's reading, as `recorded_at`. Until then
      that is `math.inf`, since `jvp` runs the backward of functions that are in no graph.
    """,
    covers="""
    versions.Counter Change counter _of_variable _of_memory note_change Variable.data
    Variable._data Variable.alarm Variable.__init__ Variable.mark_changed Function.recorded_at
    Function.record Function.unlinked
    """,
    where={
        "guards/versions.py": "Make the file, with the counter and a function that notes a change.",
        "core.py": "Add `data`, `mark_changed` and `recorded_at`.",
    },
    hint="A `weakref.WeakKeyDictionary` holds a note for each variable without keeping it alive.",
)


@pytest.mark.parametrize("change", ["x.data += 1", "x.data = x.data + 1", "x.mark_changed()"])
def test_a_change_moves_the_counter(dz, change):
    """A function's `recorded_at` is the number of changes that came before it."""
    x = V(dz, [2])
    before = x * x
    exec(change, {"x": x})
    moved = (x * x).creator.recorded_at - before.creator.recorded_at
    expect(f"the rise in `recorded_at` across `{change}`", moved, 1)
    expect("x.data afterwards", x.data, [2 if "mark" in change else 3])


def test_reading_and_filling_are_no_changes(dz):
    """A layer fills an empty parameter in the middle of its first forward pass."""
    x, empty = V(dz, [2]), dz.Variable(None)
    before = x * x
    empty.data = x.data + 1
    moved = (x * V(dz, [3])).creator.recorded_at - before.creator.recorded_at
    expect("the rise in `recorded_at` with no change", moved, 0)


part(
    "run-backward",
    """
    Give levels a say in the backward pass. If you did without step 63's `Level`, add it now.

    - `Level.run_backward(f, gys)` hands the same call to the `outer` level. The ground, which has
      none, returns `f.backward(*gys)`.
    - `Variable.backward` and `grad` call `Config.level.run_backward(f, gys)` in place of
      `f.backward(*gys)`.
    """,
    covers="Level.run_backward Variable.backward pull_back",
    where={
        "levels.py": "Add `Level.run_backward`.",
        "core.py": "Call it in `Variable.backward`.",
        "gradients.py": "Call it where `grad` runs a function's backward.",
    },
)


@pytest.mark.parametrize("way", ["backward", "grad"])
def test_each_level_hears_each_backward(dz, way):
    """A level that does not define `run_backward` passes the call outwards."""

    class Doubling(dz.levels.Level):
        def run_backward(self, f, gys):
            return super().run_backward(f, [gy * 2 for gy in gys])

    x = V(dz, [3])
    y = x * x
    with dz.using_config("level", dz.levels.Level(Doubling(dz.Config.level))):
        if way == "backward":
            y.backward()
        slope = x.grad if way == "backward" else dz.grad([y], [x])[0]
    expect(f"{way} of x * x at 3, under a level that doubles each gy", slope, [12])


part(
    "alarm",
    """
    Warn when a backward reads the `data` of an input or an output that was changed after its
    function was recorded. The message holds `str` of the `user_line()` that made the change.

    1. In the ground's `run_backward`, find f's inputs and living outputs whose last change is
       later than `f.recorded_at`. Give each an `alarm`: a function that warns.
    2. The getter of `data` calls the alarm, if there is one.
    3. Take the alarms off once f's backward is over, even if it raised an error.
    """,
    covers="watching first_after change_since versions.report changes_to check_arrays",
    takes={"Level.run_backward": 5},
    where={
        "guards/versions.py": "Add what sets the alarms, and what they say.",
        "levels.py": "Run the backward with the alarms set.",
    },
    hint="If `f.recorded_at` is the counter's reading now, nothing has changed: skip the search.",
)


def test_a_backward_that_reads_a_changed_input_warns(dz):
    """The warning points at the backward pass, and its message names the change."""
    x = V(dz, [2])
    y = x * x
    x.data += 1
    with warning_at(dz, "y.backward()") as found:
        y.backward()
    expect("whether it quotes `x.data += 1`", "x.data += 1" in str(found[0].message), True)


def test_a_changed_output_counts_too(dz):
    """The slope of a root is computed from its result."""
    y = root(dz)(V(dz, [4]))
    y.data = y.data * 2
    with warning_at(dz, "self.outputs[0]()"):  # this backward is itself the user's code
        y.backward()


def test_an_update_between_the_passes_warns(dz):
    """An optimiser writes `param.data -= ...`, so it needs no change."""
    layer = dz.layers.Linear(1)
    optimizer = dz.optimizers.SGD().setup(layer)
    y = layer(V(dz, [[1, 2]]))
    y.backward()
    optimizer.update()
    with warning_at(dz, "y.backward()"):
        y.backward()


def test_a_change_before_the_forward_pass_is_fine(dz):
    """Only a change with a reading above `recorded_at` came after the function."""
    x, other = V(dz, [2]), V(dz, [0])
    with silence(dz, "x.data += 1, then a forward pass, then a change to another variable"):
        x.data += 1
        y = x * x
        other.data += 1
        y.backward()
    expect("x.grad", x.grad, [6])


def test_no_alarm_outlasts_the_backward(dz):
    """Take the alarms off in a `finally`."""

    class Failing(dz.Function):
        def forward(self, x):
            return x + 1

        def backward(self, gy):
            raise KeyError("on purpose")

    x = V(dz, [2])
    y = Failing()(x)
    x.data += 1
    with silence(dz, "reading x.data after a backward that never read it, and failed"):
        with pytest.raises(KeyError):
            y.backward()
        expect("x.data", x.data, [3])


part(
    "shapes-are-free",
    """
    A backward that needs only a changed variable's shape is still right, and must not warn. So
    `shape`, `ndim`, `size`, `dtype` and `len` read `_data`. So must the backward of `+`, `-`,
    `sum` and `reshape`, and the backward pass itself, wherever they want a shape or a dtype.
    """,
    covers="""
    Variable.shape Variable.ndim Variable.size Variable.dtype Variable.on_gpu Variable.__len__
    Function.pair_with_inputs as_constant undo_broadcasting kind_of Lazy.__init__ Lazy.on_gpu
    passes._copy
    """,
    where={
        "core.py": "Read `_data` where no value is needed.",
        "functions/arithmetic.py": "Compare the inputs' shapes without reading `data`.",
        "compiler/compiled.py": "The course reads `_data` here too, which spares a call.",
        "lazy/graph.py": "Likewise.",
        "lazy/passes.py": "Likewise.",
    },
)


def test_a_backward_that_reads_no_value_is_silent(dz):
    """The slope of a sum is 1, whatever its terms have become."""
    x, b = V(dz, [[1, 2], [3, 4]]), V(dz, [5, 6])
    y = (x + b).sum() + (x - b).sum() + x.reshape(4).sum() + x.sum()
    x.data += 1
    b.data += 1
    with silence(dz, "a change to the terms of a sum"):
        y.backward()
    expect("x.grad", x.grad, np.full((2, 2), 4))


def test_asking_for_the_shape_sets_off_no_alarm(dz):
    """These five must not go through the getter of `data`."""

    class Asking(dz.Function):
        def forward(self, x):
            return x + 1

        def backward(self, gy):
            (x,) = self.inputs
            self.answers = x.shape, x.ndim, x.size, x.dtype, len(x)
            return gy

    x = V(dz, [2])
    y = Asking()(x)
    x.data += 1
    with silence(dz, "a backward that asks for shape, ndim, size, dtype and len"):
        y.backward()


part(
    "views",
    """
    `W.T` is another variable, but the same memory. A change is in place if it comes from
    `mark_changed`, or if the setter is given the very array that it already holds.

    - Note such a change for the memory too, under the `id` of the supplied `owner_of(array)`.
      Forget the note when that owner is freed, since its id may be used again.
    - A variable has changed if it has, or if the memory of its array has.
    - Ask the supplied `is_array` before `owner_of`. While a fused update is traced, a parameter's
      `data` is a stand-in, which has no memory.
    """,
    covers="Compiled.backward _update_in_one_loop weights.assign",
    takes={"note_change": 5, "changes_to": 5, "check_arrays": 5},
    where={
        "guards/versions.py": "Note changes to memory, and look them up.",
        "compiler/pieces.py": "For the extras: check the saved arrays that a backward reads.",
        "compiler/updates.py": "A kernel writes past the setter, so call `mark_changed` after it.",
        "weights.py": "So does loading weights into an array that is already there.",
    },
    extra="""
    - A change to one part of an array does not count for another: ask `np.may_share_memory`.
    - A bare array has no alarm. If one that a function keeps as an attribute has changed, or one
      that a compiled backward is about to read, warn at once.
    """,
    hint="`weakref.finalize(owner, notes.pop, id(owner), None)` forgets a note in time.",
)


def test_a_change_reaches_a_view(dz):
    """Mul's input is the view, and nobody set the view's `data`."""
    W, x = V(dz, [[1, 2]]), V(dz, [[3], [4]])
    y = x * dz.Variable(W.data.T)
    W.data += 1
    with warning_at(dz, "y.backward()"):
        y.backward()


def test_a_new_array_leaves_the_view_alone(dz):
    """`W.data = W.data + 1` writes nothing into the old memory."""
    W, x = V(dz, [[1, 2]]), V(dz, [[3], [4]])
    y = x * dz.Variable(W.data.T)
    W.data = W.data + 1
    with silence(dz, "a view of an array that was replaced"):
        y.backward()
    expect("x.grad", x.grad, [[1], [2]])


@pytest.mark.extra
def test_another_part_of_the_memory_may_change(dz):
    """Two batches are often slices of one array."""
    whole = np.ones(4)
    first, second = dz.Variable(whole[:2]), dz.Variable(whole[2:])
    y = first * first
    second.data += 1
    with silence(dz, "a change to the other half of an array"):
        y.backward()


@pytest.mark.extra
def test_an_array_that_a_function_kept_is_checked(dz):
    """Look through `vars(f)` before the backward runs."""

    class Keeping(dz.Function):
        def forward(self, x):
            self.x = x
            return x * x

        def backward(self, gy):
            return gy * (2 * self.x)

    x = V(dz, [2])
    y = Keeping()(x)
    x.data += 1
    with warning_at(dz, "y.backward()"):
        y.backward()


@pytest.mark.extra
def test_a_compiled_backward_is_checked(dz):
    """It reads the arrays that the forward pass saved, and no variable."""
    x = V(dz, [[2]])
    y = dz.jit(lambda x: x @ x)(x)
    x.data += 1
    with warning_at(dz, "y.backward()"):
        y.backward()


part(
    "blame-forward",
    """
    Define `AnomalyError`, a RuntimeError, and `detect_anomaly()` for a `with` block. Export both.
    It installs a level that hands each call outwards, and looks at the results. A variable is
    bad if it holds floats, and one of them is a nan or an infinity.

    1. Note `user_line()` for each function.
    2. A bad result inherits the blame of the first input that has one. If none has, the blame is
       a text with this function's class name, and `str` of its line.
    3. Raise nothing yet, for a later function may drop the bad elements. When the block ends, raise
       an `AnomalyError` with the blame of the last result, if that was bad.
    """,
    covers="guards/anomalies.py",
    where={"guards/anomalies.py": "Make the file, with the level and `detect_anomaly`."},
    hint="Keep the notes in `WeakKeyDictionary`s, so that the level keeps no graph alive.",
)


def test_a_bad_result_is_traced_to_its_first_cause(dz):
    """The sum and the product only pass the nan on."""

    def program(x):
        h = root(dz)(x)
        return (h * 2).sum()

    blames(dz, program, [-1, 4], "Root", "h = root(dz)(x)")


def test_an_infinity_is_bad_too(dz):
    """Ask `np.isfinite`, and not `np.isnan`."""
    message = verdict(dz, lambda x: x / (x - 1), [1])
    expect("whether 1 / 0 raised an AnomalyError", message is not None, True)


def test_a_bad_value_that_is_dropped_does_no_harm(dz):
    """Judge the last result only, and put the old level back."""
    level = dz.Config.level
    expect("the error for sqrt([-1, 4])[1]", verdict(dz, lambda x: root(dz)(x)[1], [-1, 4]), None)
    expect("whether the level was put back", dz.Config.level is level, True)


part(
    "blame-backward",
    """
    Give that level a `run_backward(f, gys)`, which does three things.

    1. If an output of f has a blame, and its gy is not 0 at a bad element, raise that blame.
    2. Run the backward. A bad gx inherits the blame of an output whose gy was bad. If there is
       none, blame f, by its class name and the line of its forward call. Keep the blames of
       gradients apart from those of values, each under the variable whose gradient it is.
    3. If a bad gx is for a variable that has no creator and `needs_grad`, raise its blame.

    Once a backward pass has run, the end of the block raises nothing.
    """,
    covers="""
    Detective.before_backward Detective.run_backward Detective.accuse Detective.compare_with_copies
    """,
    where={"guards/anomalies.py": "Add `run_backward` to the level."},
    extra="""
    - Copy each function's inputs as it is called. Before its backward, count any input that differs
      from its copy as changed, so that even `x.data[0] = 5` sets off the alarm.
    - A bad gradient for one of the `xs` of `grad` raises too, even if that variable has a creator.
    """,
)


def test_an_infinite_slope_is_traced_to_its_forward_line(dz):
    """Every value is finite here. The product's backward only passes the infinity on."""

    def program(x):
        squares = x * x
        length = root(dz)(squares.sum())
        length.backward()

    blames(dz, program, [0, 0], "Root", "length = root(dz)(squares.sum())")


def test_the_branch_not_taken_is_blamed(dz):
    """It gets a gradient of 0, and 0 / nan is nan."""

    def program(x):
        branch = root(dz)(x)
        dz.functions.where(x.data > 0, branch, x).backward()

    blames(dz, program, [-1, 4], "Root", "branch = root(dz)(x)")


def test_a_bad_loss_is_reported_as_its_backward_begins(dz):
    """This gradient would be 1, so only the value shows that something is wrong."""

    def program(x):
        bias = root(dz)(np.array([-1.0]))
        (x + bias).backward()

    blames(dz, program, [2], "Root", "bias = root(dz)")


def test_a_bad_gradient_that_is_dropped_does_no_harm(dz):
    """`where` selects, so the infinite slope at 0 never reaches x."""
    x = V(dz, [-4, 9])
    with np.errstate(all="ignore"), dz.detect_anomaly():
        root(dz)(dz.functions.where(x.data > 0, x, np.zeros(2))).backward()
    expect("the gradient of sqrt(where(x > 0, x, 0)) at [-4, 9]", x.grad, [0, 1 / 6])


@pytest.mark.extra
def test_grad_may_stop_short_of_a_leaf(dz):
    """A level hears of `xs` in `before_backward`."""

    def program(x):
        h = x * 2
        dz.grad([root(dz)(h)], [h])

    blames(dz, program, [0], "Root", "root(dz)(h)")


@pytest.mark.extra
def test_a_write_through_an_index_is_found(dz):
    """It calls only the getter of `data`, so no counter moves."""
    with dz.detect_anomaly():
        x = V(dz, [2])
        y = x * x
        x.data[0] = 5
        with warning_at(dz, "y.backward()"):
            y.backward()


part(
    "requires-grad",
    """
    Tell the variables that a gradient may come to from those that are only values.

    - `Variable.is_result` is False, except on an output that was computed with recording off, and
      so on a gradient. Where you wrap a computed array yourself, as for the sum of two gradients,
      use the supplied `as_result`.
    - The property `requires_grad` is true if `needs_grad` is, and the variable has a creator or
      is no result. Setting it sets `needs_grad`, and clears `is_result`.
    - A backward pass gives no gradient to a variable whose `needs_grad` is false.
    - The property `is_tracked` is true if recording is on, and the variable `requires_grad` and
      holds floats.
    """,
    covers="""
    Variable.is_result Variable.requires_grad Variable.is_tracked Function.__call__ add_grads
    Variable.move Trace.call DataParallel.average_gradients
    """,
    where={
        "core.py": "Add the three names. Mark results in `Function.__call__` and `add_grads`.",
        "compiler/compiled.py": "What compiled code returns is a result too.",
        "parallel.py": "So is an averaged gradient.",
    },
)


def test_a_parameter_can_be_held_still(dz):
    """It gets no gradient, so the optimiser passes over it."""
    layer = dz.layers.Linear(1, in_size=2)
    layer.W.requires_grad = False
    layer(np.ones((3, 2))).backward()
    expect("W.grad with requires_grad = False", layer.W.grad, None)
    expect("b.grad", layer.b.grad, [3])
    layer.W.requires_grad = True
    layer(np.ones((3, 2))).backward()
    expect("W.grad once it is True again", layer.W.grad, [[3], [3]])


def test_which_variables_are_tracked(dz):
    """A result with no creator looks like a leaf, so it must be marked as it is made."""
    x = V(dz, [2])
    (x * x).backward()
    (x * x).backward()
    with dz.no_grad():
        result = x * x
        expect("x.is_tracked under no_grad", x.is_tracked, False)
    expect("is_tracked of a leaf", x.is_tracked, True)
    expect("is_tracked of x * x", (x * x).is_tracked, True)
    expect("is_tracked of a result from no_grad", result.is_tracked, False)
    expect("is_tracked of a gradient that was added to", x.grad.is_tracked, False)
    expect("is_tracked of integers", dz.Variable(np.arange(2)).is_tracked, False)
    result.requires_grad = True
    expect("is_tracked of that result, after requires_grad = True", result.is_tracked, True)


part(
    "numpy",
    """
    - Give `Variable` a method `__array__(dtype=None, copy=None)`, if it has none, which returns
      `np.array(self.data, dtype=dtype, copy=copy)`.
    - Add `__array_function__(func, types, args, kwargs)`, which NumPy calls for `np.mean(x)` and
      the like. Return `func.__wrapped__(*args, **kwargs)`. Warn if an argument `is_tracked`, and
      the result holds a NumPy array or scalar of floats. The supplied `leaves` opens lists.
    - Set `__array_ufunc__` to the supplied `call_ufunc`, in place of None. `array * x` works as
      before, and `x.data -= lr * x.grad` now works too, with a warning.
    """,
    covers="""
    call_function LIBRARIES Variable.__array_ufunc__ Variable.__array_function__
    Variable.__array_priority__
    """,
    where={
        "guards/numpy_calls.py": "Make the file, with the body of `__array_function__`.",
        "core.py": "Add the methods that NumPy asks for.",
    },
    extra="""
    - Functions whose names end in "_like" take only a shape, and do not warn.
    - If the setter of `data` is given a Variable, it stores the supplied `unwrapped` of it.
    """,
)


@pytest.mark.parametrize("code", ["np.mean(x)", "np.stack([x * 2, x])", "np.dot(np.ones(2), x)"])
def test_numpy_cuts_the_graph_with_a_warning(dz, code):
    """A variable may be any argument, or lie in a list."""
    expect(f"whether `{code}` warned, at its line", warned_of(dz, code, x=V(dz, [1, 2])), True)


def test_numpy_is_silent_where_no_gradient_is_lost(dz):
    """Whole numbers have no gradient, and nor has anything under `no_grad`."""
    x = V(dz, [1, 2])
    expect("whether np.argmax(x) warned", warned_of(dz, "np.argmax(x)", x=x), False)
    with dz.no_grad():
        expect("whether np.mean(x) warned under no_grad", warned_of(dz, "np.mean(x)", x=x), False)
        expect("np.mean of [1, 2]", np.mean(x), 1.5)
    (np.array([3.0, 4.0]) * x).backward()
    expect("x.grad of [3, 4] * x", x.grad, [3, 4])
    expect("whether np.mean(x.grad) warned", warned_of(dz, "np.mean(x.grad)", x=x), False)


def test_a_gradient_that_is_subtracted_from_an_array(dz):
    """NumPy turns `array -= variable` into a call of `__array_ufunc__`."""
    x = V(dz, [1])
    (x * x).backward()
    with warning_at(dz, "x.data -= x.grad * 0.1"):
        x.data -= x.grad * 0.1
    expect("x.data", x.data, [0.8])


@pytest.mark.extra
def test_a_pattern_is_no_cut(dz):
    """`np.zeros_like(x)` does not depend on the values of x."""
    expect("whether it warned", warned_of(dz, "np.zeros_like(x)", x=V(dz, [1])), False)


@pytest.mark.extra
def test_data_never_becomes_a_variable(dz):
    """An array minus a variable is a variable."""
    x = V(dz, [1])
    with warning_at(dz, "x.data = x.data - x"):
        x.data = x.data - x
    expect("the type of x.data", type(x.data), np.ndarray)


part(
    "deep-copy",
    """
    Define `Variable.__deepcopy__(memo)`, so that `copy.deepcopy` gives a graph of its own, however
    long. `memo` maps the `id` of each object that has been copied to its copy.

    1. In a loop, visit all that is linked to the variable: gradients, creators, and their inputs
       and living outputs. Skip what is in `memo`, and put a `copy.copy` of the rest there.
    2. For each living weak reference to an output, put there a weak reference to the output's twin.
    3. Fill in each twin: `vars(twin).update(copy.deepcopy(vars(original), memo))`.
    """,
    covers="guards/copying.py Variable.__deepcopy__",
    where={
        "guards/copying.py": "Make the file, with the walk.",
        "core.py": "Add `Variable.__deepcopy__`.",
    },
)


def test_a_copied_graph_sends_its_gradient_to_the_copy(dz):
    """Left to itself, `deepcopy` keeps a weak reference pointing at the original."""
    x = V(dz, [3])
    y = x * x
    x2, y2 = copy.deepcopy((x, y))
    y2.backward()
    expect("the copy's gradient", x2.grad, [6], wrong={(0,): "Its creator asks the original y."})
    expect("the original's gradient", x.grad, None)
    expect("whether they share an array", np.shares_memory(x.data, x2.data), False)


def test_a_long_graph_can_be_copied(dz):
    """Make all the twins before filling in any, and `deepcopy` never goes deep."""
    y = x = V(dz, [0])
    for _ in range(300):
        y = -y
    y2, x2 = copy.deepcopy((y, x))
    y2.backward()
    expect("the slope of a copy of 300 negations", x2.grad, [1])


part(
    "generators",
    """
    `@no_grad()` and `@test_mode()` must work on a generator, whose body runs after its call is
    over. Let `using_config(name, value)` return an object of a class of your own.

    - Its `__enter__` sets the switch, and its `__exit__` puts the old value back.
    - Its `__call__(f)` returns the supplied `decorate(f, switching)`. `switching` is a function of
      no arguments that makes a new such object.
    """,
    covers="config.py",
    where={"config.py": "Add the class, and return it from `using_config`."},
    extra="One such object may be entered again, inside its own `with` block.",
)


@pytest.mark.parametrize("name, switch", [("no_grad", "enable_backprop"), ("test_mode", "train")])
def test_a_switch_holds_inside_a_generator_and_not_between(dz, name, switch):
    """Set it for each piece of the body, and put it back at each `yield`."""

    @getattr(dz, name)()
    def pieces():
        for _ in range(2):
            yield getattr(dz.Config, switch)

    seen = [(inside, getattr(dz.Config, switch)) for inside in pieces()]
    expect(f"{switch}, inside and outside, for two items", str(seen), str([(False, True)] * 2))


def test_a_switch_still_decorates_a_plain_function(dz):
    """A function that calls itself enters the switch twice, so each call needs its own."""

    @dz.no_grad()
    def recording(depth):
        return recording(depth - 1) if depth else dz.Config.enable_backprop

    expect("enable_backprop inside", recording(2), False)
    expect("enable_backprop afterwards", dz.Config.enable_backprop, True)


@pytest.mark.extra
def test_one_switch_may_be_entered_twice(dz):
    """Keep the old values in a list."""
    off = dz.no_grad()
    with dz.using_config("enable_backprop", True):
        with off, off:
            pass
        expect("enable_backprop afterwards", dz.Config.enable_backprop, True)


part(
    "strays",
    """
    Warn of four inputs that cannot be what was meant. The first three messages are supplied.

    - `sigmoid_cross_entropy` and `binary_cross_entropy` pass their targets through
      `Checked(0, 1, STRAY_TARGET)`.
    - `embed_id`, and so the layer `EmbedID`, checks its ids with
      `Checked(0, math.inf, NEGATIVE_ID)`. Call that on a variable, or its `forward` on an array.
    - Batch norm warns `ONE_SAMPLE` if it trains on one value for each channel. But while its
      running mean is all 0 and its variance all 1, the call may only be sizing the layers: then
      warn only if that call's backward runs.
    - `grad` warns if one of `xs` has a creator and was not used to compute `ys`, although a
      variable that it came from was, and that one `needs_grad`.
    """,
    covers="_targets_like embed_id TrackStatistics _once_used _check_used gradients.grad",
    where={
        "functions/classification.py": "Check the targets.",
        "functions/indexing.py": "Check the ids.",
        "functions/regularization.py": "Warn where the running averages are updated.",
        "gradients.py": "Look at `xs` before the pass begins.",
    },
    extra="""
    - A higher derivative may rightly be zero. So `grad` does not warn of a variable that an earlier
      call found to be used.
    - `Variable.backward` and `grad` call the supplied `check_has_graph(ys, xs=())` as they begin.
    - Batch norm writes into its running averages, so it calls `mark_changed` on both.
    """,
)


@pytest.mark.parametrize("name", ["binary_cross_entropy", "sigmoid_cross_entropy"])
def test_a_target_outside_0_to_1_warns(dz, name):
    """Targets between 0 and 1 are fine."""
    loss, p = getattr(dz.functions, name), V(dz, [0.2, 0.7])
    with warning_at(dz, "loss(p, np.array([-1, 1]))"):
        loss(p, np.array([-1, 1]))
    with silence(dz, "the targets [0, 1]"):
        loss(p, np.array([0, 1]))


def test_a_negative_id_warns(dz):
    """NumPy reads -1 as the last row."""
    embed = dz.layers.EmbedID(3, 2)
    with warning_at(dz, "embed(np.array([1, -1]))"):
        embed(np.array([1, -1]))
    with silence(dz, "the ids [0, 2]"):
        embed(np.array([0, 2]))


def test_batch_norm_warns_of_training_on_one_sample(dz):
    """Its first call is forgiven, until a gradient goes back through it."""
    norm, x = dz.layers.BatchNorm(), V(dz, [[1, 2]])
    with silence(dz, "a first call of BatchNorm, on one sample"):
        y = norm(x)
    with warning_at(dz, "y.backward()"):
        y.backward()
    with warning_at(dz, "norm(x)"):
        norm(x)
    with silence(dz, "one sample in test mode"), dz.test_mode():
        norm(x)


def test_grad_warns_of_a_slice_that_was_not_used(dz):
    """Each `x[:, 0]` makes a new variable."""
    x = V(dz, [[1, 2]])
    column = x[:, 0]
    u = column * column
    with warning_at(dz, "dz.grad([u], [x[:, 0]])"):
        dz.grad([u], [x[:, 0]])
    with silence(dz, "a slice that was used, and a variable that has nothing to do with u"):
        dz.grad([u], [column, V(dz, [1]) * 2])


@pytest.mark.extra
def test_a_second_derivative_may_be_zero(dz):
    """The slope of h * x in h is x, which does not depend on h."""
    x = V(dz, [2])
    h = x * 3
    (slope,) = dz.grad([h * x], [h], create_graph=True)
    with silence(dz, "a second derivative that is zero"):
        expect("the second derivative", dz.grad([slope], [h])[0], [0])


@pytest.mark.extra
def test_a_backward_pass_with_no_graph_warns(dz):
    """Neither a result from `no_grad` nor a plain gradient knows where it came from."""
    x = V(dz, [2])
    with dz.no_grad():
        y = x * x
    with warning_at(dz, "y.backward()"):
        y.backward()
    (slope,) = dz.grad([x * x], [x])
    with warning_at(dz, "dz.grad([slope], [x])"):
        dz.grad([slope], [x])
    with silence(dz, "a leaf, a result's slope in itself, and a constant slope that has a graph"):
        x.backward()
        dz.grad([y], [y])
        dz.grad(dz.grad([x + 1], [x], create_graph=True), [x])


@pytest.mark.extra
def test_moving_a_running_average_is_a_change(dz):
    """The product's backward reads the variance, which training has moved since."""
    norm, x = dz.layers.BatchNorm(), V(dz, [[0], [2]])
    norm(x)
    y = x * norm.avg_var
    norm(x)
    with warning_at(dz, "y.backward()"):
        y.backward()


part(
    "habits",
    """
    Call the supplied checks for PyTorch's habits, each at the top of a method.

    - `Linear.__init__`: `check_nobias(out_size, nobias)`.
    - `Conv2d.__init__`: `check_kernel("Conv2d", out_channels, kernel_size, stride)`.
    - `BatchNorm.__init__`: `check_eps(eps)`. Give it the argument `eps=2e-5`, if it has none.
    - `RNN.forward` and `LSTM.forward`: `check_one_step(name, x)`, with the layer's name.
    """,
    covers="Linear.__init__ Conv2d.__init__ BatchNorm.__init__ RNN.forward LSTM.forward",
    where={
        "layers/dense.py": "Check `nobias`.",
        "layers/convolution.py": "Check the kernel.",
        "layers/normalization.py": "Check `eps`.",
        "layers/recurrent.py": "Check each input.",
    },
)


def test_pytorchs_arguments_warn(dz):
    """PyTorch's layers take the size of the input first, and ours do not."""
    L = dz.layers
    with warning_at(dz, "L.Linear(784, 128)"):
        L.Linear(784, 128)
    with warning_at(dz, "L.Conv2d(3, 16, 3)"):
        L.Conv2d(3, 16, 3)
    with warning_at(dz, "L.BatchNorm(64)"):
        L.BatchNorm(64)
    with silence(dz, "Linear(8, True), Conv2d(16, 3, 1) and BatchNorm()"):
        L.Linear(8, True), L.Conv2d(16, 3, 1), L.BatchNorm()


@pytest.mark.parametrize("name", ["RNN", "LSTM"])
def test_a_whole_sequence_warns(dz, name):
    """Our recurrent layers take one time step in each call."""
    make = getattr(dz.layers, name)
    with warning_at(dz, "make(4)(np.ones((2, 5, 3)))"):
        make(4)(np.ones((2, 5, 3)))
    with silence(dz, "one step, of shape (2, 3)"):
        make(4)(np.ones((2, 3)))


supply(
    """
    guards/reports.py guards/switches.py functions/ranges.py layers/habits.py is_array owner_of
    as_result leaves REFLECTED call_ufunc unwrapped STRAY_TARGET NEGATIVE_ID ONE_SAMPLE
    """,
    """
    Import these from `dezero.supplied`.

    - `warn(message)` gives a `GradientWarning` at the user's line. `user_line()` returns that line,
      which prints with its number and its text.
    - `is_array(x)` knows arrays of either device, and `owner_of(array)` follows a view to the array
      that owns its memory. `leaves(value)` yields what is inside any lists and tuples.
    - `as_result(array)` makes a variable whose `is_result` is true.
    - `Checked(low, high, message)`, a function that lets x through, and warns of a value out of
      range. `{}` in the message stands for that value.
    - `call_ufunc`, `unwrapped`, `decorate`, the messages and the checks that the parts name.
    """,
)


def test_a_checked_range(dz):
    """The values and the gradient pass as they are."""
    x = V(dz, [0.5, 7])
    with warning_at(dz, "dz.functions.Checked") as found:
        y = dz.functions.Checked(0, 1, "{} is out of range")(x)
    y.backward()
    expect("the message", str(found[0].message), "7.0 is out of range")
    expect("the result", y, [0.5, 7])
    expect("x.grad", x.grad, [1, 1])
