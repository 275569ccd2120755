"""Find where the time and the memory go: `with profile() as p:`, and `print(model)`."""

import os
import shutil
import time
import weakref
from collections import Counter

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply

NAP = 0.003  # seconds. A busy machine may sleep longer, so the tests set only lower bounds
CC = os.environ.get("CC", "").strip() or "cc"
HAS_COMPILER = shutil.which(CC) or shutil.which(CC.split()[0])


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path_factory.getbasetemp() / "kernels"))


def ones(dz, *shape):
    return dz.Variable(np.ones(shape))


def noted(p, is_backward=False):
    """The names of the calls in one direction."""
    return [call.function for call in p.calls if call.is_backward == is_backward]


def sleeper(dz):
    class Sleeper(dz.Function):
        def forward(self, x):
            time.sleep(NAP)
            return x * 2

        def backward(self, gy):
            time.sleep(NAP)
            return dz.functions.cos(gy * 0) * gy * 2

    return Sleeper()


def network(dz):
    class Net(dz.Model):
        def __init__(self):
            super().__init__()
            self.body = dz.models.MLP([4, 3], activation=dz.functions.tanh)
            self.heads = [dz.layers.Linear(2, in_size=3)]

        def forward(self, x):
            return dz.functions.sin(self.heads[0](self.body(x)))

    return Net()


part(
    "stopwatch",
    """
    Define the context manager `profile()`, and export it from the package. It gives a new
    `Profile`, p, which is supplied. For the length of the block it puts in a level, which does this
    for each call of a function f:

    1. Read `time.perf_counter()`, make the call under the outer level, and read the clock again.
    2. Append `Call(name, layer, is_backward, seconds, bytes)` to `p.calls`. The name is that of f's
       class. For now the layer is `OUTSIDE`, is_backward is False, and bytes is 0.
    3. Add that call to f's own cost: `p.nodes.setdefault(f, Cost()).add(call)`.

    After the block, `p.seconds` is the time that it took, with or without your own bookkeeping.
    The level is taken out even if the block raises an error. If you use a GPU, call the supplied
    `synchronize()` before each reading of the clock.
    """,
    covers="profiling/profiler.py profiling/__init__.py Settings.in_backward",
    where={"profiling/profiler.py": "Make the package and the file, with the level and `profile`."},
    extra="""
    - `p.seconds` is kept up to date at each call, so that p can be printed inside the block.
    - p keeps no graph alive.
    """,
)


def test_each_call_is_noted_in_order(dz):
    """The level must step aside while it makes a call, and hear nothing after its block."""
    x = ones(dz, 3)
    with dz.profile() as p:
        y = dz.functions.sin(x * x) * x
    dz.functions.cos(x)
    expect("sin(x * x) * x at 1, under profile", y, [np.sin(1)] * 3)
    expect("the names in p.calls", " ".join(noted(p)), "Mul Sin Mul")
    expect("the calls in p.nodes[y.creator]", p.nodes[y.creator].calls, 1)


def test_a_call_is_timed_and_so_is_the_block(dz):
    """What happens between the calls belongs to the block, and to no function."""
    with dz.profile() as p:
        sleeper(dz)(ones(dz, 1))
        time.sleep(NAP)
    inside = p.totals()["Sleeper"].forward
    expect("whether a forward that sleeps took that long", inside >= 0.9 * NAP, True)
    expect("whether the block took a sleep longer", p.seconds - inside >= 0.9 * NAP, True)


def test_the_level_goes_after_an_error(dz):
    """`using_config` puts a setting back, whatever happens."""
    level = dz.Config.level
    with pytest.raises(ValueError), dz.profile():
        ones(dz, 2) + ones(dz, 3)
    expect("whether the level was put back", dz.Config.level is level, True)


@pytest.mark.extra
def test_the_total_is_right_inside_the_block(dz):
    """Add to the total as you go."""
    with dz.profile() as p:
        sleeper(dz)(ones(dz, 1))
        expect("whether p.seconds includes the call", p.seconds >= p.calls[0].seconds, True)


@pytest.mark.extra
def test_a_profile_keeps_no_graph_alive(dz):
    """A block may hold many rounds of training. Refer to functions only weakly."""
    with dz.profile():
        node = weakref.ref(dz.functions.sin(ones(dz, 1)).creator)
        expect("whether a function that nobody holds is freed", node() is None, True)


part(
    "backward",
    """
    - Give the level a `run_backward(f, gys)`, which times f's backward and notes it as one call:
      under f's name, with is_backward True, and in `p.nodes[f]` too. The calls that this backward
      makes are part of it, and are not noted.
    - Add the setting `Config.in_backward`. It is False, except while `Variable.backward` or `grad`
      runs its pass.
    - A call that is made in a pass, but outside any function's backward, is the engine's own, such
      as the sum of two gradients. Note it as "(collecting gradients)", with is_backward True.
    """,
    covers="Profiler.run_backward Variable.backward grad",
    takes={"Settings.in_backward": 1, "Profiler.run": 3},
    where={
        "profiling/profiler.py": "Add `run_backward`, and a flag for when the stopwatch runs.",
        "config.py": "Add the setting.",
        "core.py": "Turn it on in `Variable.backward`.",
        "gradients.py": "Turn it on in `grad`.",
    },
)


@pytest.mark.parametrize("way", ["backward", "grad"])
def test_a_backward_is_one_call(dz, way):
    """This backward calls Cos and Mul. To note those as well would count their time twice."""
    x = ones(dz, 2)
    with dz.profile() as p:
        y = sleeper(dz)(x)
        y.backward() if way == "backward" else dz.grad([y], [x])
        dz.functions.sin(x)
    names = [name for name in noted(p, is_backward=True) if name != "(collecting gradients)"]
    expect(f"the functions noted during {way}", " ".join(names), "Sleeper")
    expect("those noted before and after it", " ".join(noted(p)), "Sleeper Sin")
    expect("whether the node has its time", p.nodes[y.creator].backward >= 0.9 * NAP, True)


def test_the_engines_own_sums_are_no_forward_calls(dz):
    """x is used twice, so the engine adds two gradients, though the program has no Add."""
    x = ones(dz, 2)
    with dz.profile() as p:
        (x * x).backward(create_graph=True)
    expect("x.grad", x.grad, [2, 2])
    expect("the names", " ".join(sorted(p.totals())), "(collecting gradients) Mul")
    expect("the forward calls", " ".join(noted(p)), "Mul")


def test_timing_goes_on_after_a_backward_that_fails(dz):
    """Put back both the setting and the level's own flag, whatever happens."""

    class Broken(dz.Function):
        def forward(self, x):
            return x * 2

        def backward(self, gy):
            raise ZeroDivisionError

    with dz.profile() as p:
        with pytest.raises(ZeroDivisionError):
            Broken()(ones(dz, 1)).backward()
        expect("Config.in_backward after the error", dz.Config.in_backward, False)
        dz.functions.sin(ones(dz, 1))
    expect("the forward calls", " ".join(noted(p)), "Broken Sin")


part(
    "memory",
    """
    Fill in each call's bytes: the size of the new memory in its results.

    1. Follow each result's array to its owner, with step 71's `owner_of`. A result may be a
       variable, a bare array or None.
    2. Leave out the owners of what the call was given: f's inputs, and for a backward also the gys.
    3. Add up the `nbytes` of the others, each once.
    """,
    takes={"memory_of": 3, "Profiler.run": 2},
    where={"profiling/profiler.py": "Add a helper that finds the owners, and use it."},
)


def test_only_new_memory_counts(dz):
    """A reshape gives a view, and the backward of a sum of equal shapes hands on gy itself."""
    x = ones(dz, 10, 10)
    with dz.profile() as p:
        dz.functions.sin(x.reshape(100) + np.ones(100)).backward()
    for name, right in [("Reshape", [0, 0]), ("Add", [800, 0]), ("Sin", [800, 800])]:
        cost = p.totals()[name]
        got = np.array([cost.forward_bytes, cost.backward_bytes])
        expect(f"the bytes of {name}, forward and backward, on 100 float64", got, right)


def test_a_view_of_new_memory_counts_it_whole_and_once(dz):
    """Two views keep one owner alive."""

    class Ends(dz.Function):
        def forward(self, x):
            y = x * 2
            return y[:1], y[-1:]

    with dz.profile() as p:
        Ends()(ones(dz, 100))
    expect("the bytes of two slices of one new array of 800 bytes", p.calls[0].bytes, 800)


part(
    "outline",
    """
    - Define `Layer.named_layers()`. It searches as `named_params` does, but yields a pair
      (path, layer) for each layer inside this one, at any depth. A layer comes before those that
      it holds. A layer that points back at one of its holders does not list that holder.
    - Make `str(layer)` return `outline(layer)`, which is supplied.
    """,
    covers="Layer.named_layers Layer.named_params Layer.__str__ _search",
    where={"layers/base.py": "Add both methods. One search can find parameters and layers alike."},
)


def test_layers_are_listed_by_path_outer_first(dz):
    """The search goes through lists, and must not follow a loop."""
    model = network(dz)
    model.body.owner = model
    found = dict(model.named_layers())
    expect("the paths", " ".join(found), "body body/l0 body/l1 heads/0")
    expect("whether body/l1 is that very layer", found["body/l1"] is model.body.l1, True)
    expect("the number of named parameters", len(list(model.named_params())), 6)


def test_a_model_prints_its_outline(dz):
    """`print` calls `__str__`."""
    model = network(dz)
    model(np.ones((1, 5)))
    rows = [" ".join(line.split()) for line in str(model).splitlines()]
    expect("the row of the whole model", rows[1], "Net 47")
    expect("the last row", rows[-1], "heads/0: Linear W (3, 2), b (2,) 8")


part(
    "layers",
    """
    Charge each call to a layer.

    1. Give every `Level` an attribute `profile`: its outer's, or None on the ground. The timing
       level sets it to itself. If `Config.level.profile` is not None, `Layer.__call__` tells it
       when `forward` begins and ends.
    2. A layer that it meets with no name yet is named after its class, "Net". Those inside are
       then named by their paths, "Net/body/l0". A second such Net is "Net #2".
    3. A call's layer is the name of the innermost layer at work, or else `OUTSIDE`.
    4. A backward is charged to the layer in which its function's forward ran.

    Also note the whole of an optimiser's `update()` as one forward call, named as in "SGD.update".
    """,
    covers="""
    Profiler.inside Profiler.learn_names Level.__init__ Layer.__call__ Optimizer.update
    Optimizer.update_all
    """,
    takes={"Profiler.__init__": 4},
    where={
        "levels.py": "Add `profile` to `Level`.",
        "layers/base.py": "Report each call of a layer.",
        "profiling/profiler.py": "Keep the name of the layer at work, and of each function's home.",
        "optimizers/base.py": "Have `update` timed.",
    },
)


def test_a_call_belongs_to_the_innermost_layer_in_both_directions(dz):
    """No layer is at work during the backward pass, so remember each function's."""
    model = network(dz)
    with dz.profile() as p:
        dz.functions.exp(model(np.ones((1, 5)))).backward()
    for name, right in [("Tanh", "Net/body"), ("Sin", "Net"), ("Exp", "(no layer)")]:
        layers = " and ".join(call.layer for call in p.calls if call.function == name)
        expect(f"the layers of {name}'s forward and backward", layers, f"{right} and {right}")
    right = "(no layer) Net Net/body Net/body/l0 Net/body/l1 Net/heads/0"
    expect("all the layers", " ".join(sorted(p.totals("layer"))), right)


def test_two_models_of_one_class_are_told_apart(dz):
    """A layer keeps its name from call to call, and under a level inside the profile's."""
    first, second, x = network(dz), network(dz), np.ones((1, 5))
    with dz.profile() as p:
        first(x), second(x)
        with dz.detect_anomaly():
            first(x)
    layers = ", ".join(call.layer for call in p.calls if call.function == "Sin")
    expect("the layers of the three calls", layers, "Net, Net #2, Net")


def test_a_layer_that_fails_is_no_longer_at_work(dz):
    """The name of the layer outside it comes back in a `finally` clause."""
    with dz.profile() as p:
        with pytest.raises(ValueError):
            dz.layers.Linear(1, in_size=2)(np.ones((1, 3)))
        dz.functions.sin(ones(dz, 1))
    expect("the layer of the next call", p.calls[-1].layer, "(no layer)")


def test_an_update_is_one_call(dz):
    """An optimiser works on bare arrays, which no level hears of."""
    layer = dz.layers.Linear(1, in_size=1)
    optimizer = dz.optimizers.SGD(lr=0.5).setup(layer)
    layer(np.ones((1, 1))).backward()
    with dz.profile() as p:
        optimizer.update()
    expect("the calls", " ".join(noted(p)), "SGD.update")
    expect("the bias afterwards", layer.b, [-0.5])


part(
    "compiled",
    """
    A jitted function runs uncompiled under a level that intercepts. Make an exception for ours.

    1. Give `Level` a property `needs_each_call`: true if its `intercept` is not None. The timing
       level gives its outer's answer. Ask this wherever `jit` decides whether to run compiled code,
       forward or backward.
    2. If `Config.level.profile` is not None, a `Plan` has it time each step as one call. The name
       is that of the class of the step's function, or for a kernel any that you like. is_backward
       is `Config.in_backward`. A step takes and gives bare arrays, and its bytes count as a call's.
    3. Do not time the backward of a compiled piece as a whole, since its plan reports the steps.
    """,
    covers="""
    Level.needs_each_call Profiler.needs_each_call Jitted.__call__ Compiled.backward Plan.__call__
    """,
    takes={"Profiler.run_backward": 2},
    where={
        "levels.py": "Add `needs_each_call`.",
        "profiling/profiler.py": "Override it, and let a compiled backward through.",
        "compiler/jitted.py": "Ask it, in place of looking at the level's `intercept`.",
        "compiler/pieces.py": "The same, in `Compiled.backward`.",
        "lazy/executor.py": "Have each step timed.",
    },
)


@pytest.mark.skipif(not HAS_COMPILER, reason="there is no C compiler")
def test_compiled_code_is_timed_as_it_is(dz):
    """Three sines of one x are one step of the plan, so a profile shows which code ran."""
    F, x, runs = dz.functions, ones(dz, 2, 2), []

    def f(x):
        runs.append(1)
        return F.sin(x) @ F.sin(x) @ F.sin(x)

    fast = dz.jit(f)
    fast(x).backward()
    slope, before = x.grad.data.copy(), len(runs)
    x.cleargrad()
    with dz.profile() as p:
        fast(x).backward()
    expect("how often the Python of f ran under profile", len(runs) - before, 0)
    expect("the gradient", x.grad, slope)
    expect("the products noted going forward", Counter(noted(p))["MatMul"], 2)
    expect("and going backward", Counter(noted(p, is_backward=True))["MatMul"], 4)


def test_jit_still_unfolds_for_a_level_outside_the_profile(dz):
    """`jvp` must see each function, whoever stands between."""
    fast = dz.jit(lambda x: x * x)

    def f(x):
        with dz.profile():
            return fast(x)

    expect("the tangent of x * x at 3", dz.jvp(f, [np.array([3.0])], [np.ones(1)])[1], [6])


supply(
    "utils/tables.py layers/printing.py profiling/results.py synchronize",
    """
    Import these from `dezero.supplied`.

    - `outline(layer)` gives a table of a layer and those inside it. It calls your `named_layers`.
    - `Call(function, layer, is_backward, seconds, bytes)` is the note of one call, and `OUTSIDE` is
      "(no layer)". A `Cost` is a sum of calls: `add(call)` updates its `calls`, `forward`,
      `backward`, `forward_bytes` and `backward_bytes`.
    - A `Profile` has a list `calls`, a number `seconds` and a weak dict `nodes`. `totals(by)` gives
      a `Cost` for each "function" or "layer", and `table(by)` or `print` shows those.
    - `synchronize()` waits for the GPU, if one is in use. `table(header, rows)` lines up text.
    """,
)


def test_the_table_adds_up_the_rows_that_it_leaves_out(dz):
    """Mul made 8 MB, however the rows are divided."""
    x = ones(dz, 500_000)
    with dz.profile() as p:
        x * x * x
    assert p.table(rows=0).splitlines()[1].split()[:3] == ["(1", "more)", "2"]
    assert p.table(rows=0).split()[-6:-4] == ["8.00", "0.00"]
