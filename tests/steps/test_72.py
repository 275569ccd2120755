"""Add the everyday names that a PyTorch program expects. You write a few, and most are supplied."""

import numpy as np
import pytest

from dezero_steps.pretend_gpu import pretend_gpu
from dezero_steps.testing import expect, part, supply

GRID = np.array([[1.0, 2, 6], [-3, 5, 1]])


def V(dz, values, dtype=float):
    return dz.Variable(np.array(values, dtype))


def holding(dz, *values):
    layer = dz.Layer()
    layer.p = dz.Parameter(np.array(values, float))
    return layer


def after_steps(dz, optimizer, start, gradients):
    layer = holding(dz, *start)
    optimizer.setup(layer)
    for gradient in gradients:
        layer.p.grad = V(dz, gradient)
        optimizer.update()
    return layer.p


def first_batch(dz, sample):
    class Samples(dz.Dataset):
        def __len__(self):
            return 3

        def __getitem__(self, i):
            return sample(i)

    return next(iter(dz.DataLoader(Samples(), 2, shuffle=False)))


part(
    "helpers",
    """
    This step's supplied code calls two small helpers. If you have them already, there is nothing
    to do.

    - `as_input(x)`, at the top level of the package, returns a variable as it is. It wraps an
      array or a number in a variable, which need not get a gradient.
    - `layers.random_weights(shape, fan_in, dtype)` returns an array of standard normal numbers
      from `np.random`, divided by √fan_in, in that dtype.
    """,
)


def test_the_helpers_of_the_supplied_code(dz):
    """`Linear` has drawn its weights like this since step 44."""
    x = V(dz, GRID)
    expect("whether as_input(x) is x", dz.as_input(x) is x, True)
    for value in (GRID, 2.5):
        wrapped = dz.as_input(value)
        expect("whether as_input gives a variable", isinstance(wrapped, dz.Variable), True)
        expect(f"as_input({value})", wrapped, value)
    W = dz.layers.random_weights((40, 50), 16, np.float32)
    expect("the shape of random_weights((40, 50), 16, np.float32)", W.shape, (40, 50))
    expect("their dtype", W.dtype, np.dtype(np.float32))
    expect("their standard deviation", W.std(), 0.25, atol=0.03)


part(
    "stack",
    """
    Define `functions.stack(xs, axis=0)`, which joins a list of variables or arrays of one shape
    along a new axis, as `np.stack` does. `axis` is its position in the result, and may be negative.
    Compose it from `expand_dims` and `concat`, and it needs no backward.
    """,
    covers="functions.stack",
    where={"functions/gathering.py": "Add `stack`."},
    extra="Shapes that differ raise a ValueError that gives them.",
)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_stack_makes_a_new_axis(dz, axis):
    """Each piece gets its own slice of the gradient, and one that is used twice gets two."""
    a, b = V(dz, GRID), V(dz, 10 * GRID)
    y = dz.functions.stack([a, b, a], axis)
    expect(f"stack([a, b, a], {axis})", y, np.stack([GRID, 10 * GRID, GRID], axis))
    (y * y).sum().backward()
    expect("a.grad, for the sum of the squares", a.grad, 4 * GRID)
    expect("b.grad", b.grad, 20 * GRID)


@pytest.mark.extra
def test_stack_names_shapes_that_differ(dz):
    """`concat` would complain of shapes with the new axis in them, which the user never made."""
    with pytest.raises(ValueError, match=r"\(2,\).*\(3,\)"):
        dz.functions.stack([np.ones(2), np.ones(3)])


part(
    "spread",
    """
    Compose two functions, with the arguments `(x, axis=None, keepdims=False, ddof=0)`. `axis` is
    None, a number or a tuple, and n counts the elements that go into each result.

    - `var` is the sum of (x - mean)² along the axes, divided by n - `ddof`.
    - `std` is its square root.
    """,
    covers="functions.var functions.std",
    where={"functions/statistics.py": "Make the file, with `var` and `std`."},
    extra="""
    - Where all the values are equal, `std` is 0 and so is its gradient, with no nan.
    - If n is not above a `ddof` of 1 or more, raise a ValueError that names `ddof`.
    """,
    hint="Take the inner mean with `keepdims=True`, so that it lines up with x.",
)


@pytest.mark.parametrize("name", ["var", "std"])
@pytest.mark.parametrize("axis, keepdims", [(None, False), (1, False), (0, True), ((0, 1), True)])
def test_the_spread_is_numpys(dz, name, axis, keepdims):
    """n counts only the elements along the chosen axes."""
    ours, theirs = getattr(dz.functions, name), getattr(np, name)
    for options in ({}, {"ddof": 1}):
        given = f"{name} of {GRID.tolist()} along {axis}, with {options}"
        right = theirs(GRID, axis, keepdims=keepdims, **options)
        expect(given, ours(V(dz, GRID), axis, keepdims, **options), right)


def test_the_gradient_of_the_spread(dz):
    """The slope of the variance in an element is 2 (x - mean) / (n - ddof)."""
    x, y = V(dz, [1, 2, 6]), V(dz, [1, 2, 6])
    dz.functions.var(x, ddof=1).backward()
    expect("the gradient of var([1, 2, 6], ddof=1)", x.grad, [-2, -1, 3])
    dz.functions.std(y, ddof=1).backward()
    expect("the same for std", y.grad, np.array([-2, -1, 3]) / (2 * np.sqrt(7)))


@pytest.mark.extra
def test_equal_values_give_no_nan(dz):
    """The root's slope at 0 is infinite. Put a 1 under the root there, and drop the result."""
    x = V(dz, [[4, 4], [1, 3]])
    y = dz.functions.std(x, 1)
    y.backward()
    expect("std of the rows [4, 4] and [1, 3]", y, [0, 1])
    expect("its gradient", x.grad, [[0, 0], [-0.5, 0.5]])


@pytest.mark.extra
def test_one_value_has_no_corrected_variance(dz):
    """n - ddof would be 0."""
    with pytest.raises(ValueError, match="ddof"):
        dz.functions.var(V(dz, [[1], [2]]), 1, ddof=1)


part(
    "numbers",
    """
    Let a variable with exactly one element, of any shape, pass for a number.

    - `x.item()` returns the element as a Python number. Any other size raises a ValueError.
    - `int(x)` is `int(x.item())`. Python calls `__int__` for it.
    - `f"{x:.3f}"` formats `x.item()`. Python calls `__format__(self, spec)`, here with ".3f". With
      an empty spec, as in `f"{x}"`, return `str(x)`, whatever the size.
    """,
    covers="Variable.item Variable.__int__ Variable.__format__",
    where={"core.py": "Add the three methods to `Variable`."},
)


def test_item_is_a_python_number(dz):
    """A Python number holds on to no graph, so a list of them costs nothing."""
    for x, right in [(V(dz, [[2.5]], np.float32), 2.5), (V(dz, 7, int), 7)]:
        expect(f"the item of {x.data!r}", x.item(), right)
        expect("its type", type(x.item()), type(right))
    expect("int of [2.75]", int(V(dz, [2.75])), 2)
    with pytest.raises(ValueError):
        V(dz, [1, 2]).item()


def test_a_variable_takes_a_format(dz):
    """An f-string with no spec calls `__format__` too, and must go on working for any shape."""
    expect("a variable of 2 / 3 formatted with .3f", f"{V(dz, 2 / 3):.3f}", "0.667")
    x = V(dz, [1, 2])
    expect("a vector formatted with no spec", f"{x}", str(x))


part(
    "methods",
    """
    - Define `functions.squeeze(x, axis=None)`, a reshape that drops the axes given (a number or a
      tuple), or else every axis of size 1. Naming an axis of another size raises a ValueError.
    - Give Variable the methods `mean(axis=None, keepdims=False)`, `argmax(axis=None,
      keepdims=False)`, `squeeze(axis=None)`, `astype(dtype)` and `abs()`. Each calls the function
      of its name. Python's `abs(x)` calls `__abs__`, so give `abs` that name too.
    - Add the method `flatten(start=0)`, a reshape that merges the axes from `start` on into one.
      So `x.flatten()` is a vector, and `x.flatten(1)` keeps the batch.

    An axis, and `start`, may be negative.

    `np.mean(x)`, `np.argmax(x)` and `np.squeeze(x)` would now call the method of that name, with
    arguments that it does not take. So in `__array_function__`, if `func` is one of these three
    and its first argument is the variable, pass `x.data` in its place. They warn as before.
    """,
    covers="""
    functions.squeeze Variable.mean Variable.argmax Variable.flatten Variable.squeeze
    Variable.astype Variable.__abs__ Variable.abs call_function
    """,
    where={
        "functions/shapes.py": "Add `squeeze`.",
        "core.py": "Add the methods to `Variable`.",
        "guards/numpy_calls.py": "Hand those three functions the array.",
    },
)


def test_methods_call_their_functions(dz):
    """Each is one line, which passes all its arguments on."""
    x = V(dz, GRID)
    expect("x.mean()", x.mean(), 2)
    expect("x.mean(1, keepdims=True)", x.mean(1, keepdims=True), [[3], [1]])
    expect("x.argmax()", x.argmax(), 2)
    expect("x.argmax(1, keepdims=True)", x.argmax(1, keepdims=True), [[2], [1]])
    expect("the dtype of x.astype(np.float32)", x.astype(np.float32).dtype, np.dtype(np.float32))
    expect("x.abs()", x.abs(), np.abs(GRID))
    abs(x).astype(np.float32).flatten().mean().backward()
    expect("the gradient of the mean of abs(x)", x.grad, np.sign(GRID) / 6)


def test_flatten_merges_the_last_axes(dz):
    """The method begins at axis 0, unlike `functions.flatten`."""
    x = V(dz, np.arange(24).reshape(2, 3, 4))
    expect("x.flatten() of shape (2, 3, 4)", x.flatten(), np.arange(24))
    for start, shape in [(1, (2, 12)), (-2, (2, 12)), (2, (2, 3, 4))]:
        expect(f"x.flatten({start})", x.flatten(start), x.data.reshape(shape))


def test_squeeze_drops_axes_of_size_one(dz):
    """It is a reshape, so the gradient gets its axes back for free."""
    x = V(dz, [[[1], [2]]])
    for axis in (None, 0, -1, (0, 2)):
        expect(f"shape (1, 2, 1), squeezed along {axis}", x.squeeze(axis), x.data.squeeze(axis))
    dz.functions.squeeze(x).backward()
    expect("x.grad", x.grad, np.ones((1, 2, 1)))
    with pytest.raises(ValueError):
        x.squeeze(1)


@pytest.mark.parametrize("f", [np.mean, np.argmax, np.squeeze], ids=lambda f: f.__name__)
def test_numpy_does_not_trip_over_the_new_methods(dz, f):
    """`np.mean(x)` tries `x.mean(axis=None, dtype=None, out=None)`."""
    with dz.no_grad():
        got = f(V(dz, [GRID]))
    expect(f"np.{f.__name__} of a variable", got, f(np.array([GRID])))
    expect("whether that is a variable", isinstance(got, dz.Variable), False)


part(
    "detach",
    """
    Add `Variable.detach()`. It returns a new variable with the same values and no creator, and
    leaves the old one as it was. No gradient passes through it. Call `stop_gradient` inside
    `no_grad`: the first alone would keep the old graph alive.
    """,
    covers="Variable.detach",
    where={"core.py": "Add `Variable.detach`."},
    extra="The result shares the array, has `requires_grad` False, and stops `jvp`'s tangent too.",
)


def test_detach_cuts_one_use_of_a_value(dz):
    """`unchain` would cut every use of y. With y = x², the slope of y c in x is 2 x c."""
    x = V(dz, 3)
    y = x * x
    c = y.detach()
    expect("the value of y.detach(), for y = x² at 3", c, 9)
    expect("its creator", c.creator, None)
    (y * c).backward()
    causes = {108: "The gradient passed through `detach`.", None: "y itself was unchained."}
    expect("the gradient of y * y.detach()", x.grad, 54, wrong=causes)


@pytest.mark.extra
def test_detach_is_a_constant_to_everyone(dz):
    """A level must see the cut, so it has to be a call of a function."""
    x = V(dz, [3])
    expect("whether x.detach() shares x's array", np.shares_memory(x.detach().data, x.data), True)
    expect("x.detach().requires_grad", x.detach().requires_grad, False)
    _, tangent = dz.jvp(lambda x: x * x.detach(), [x], [np.ones(1)])
    expect("the tangent of x * x.detach() at 3", tangent, [3])


part(
    "maximum",
    """
    In `functions`, define `maximum(x0, x1)` and `minimum(x0, x1)`, which take the larger or the
    smaller of each pair of elements. Each operand is a variable or an array, and the two may
    broadcast. The winner gets gy and the loser 0. In a tie, each gets half. Sum each gradient to
    its input's shape.
    """,
    covers="Maximum Minimum maximum minimum share_out",
    where={"functions/extremes.py": "Add both, with a class for each."},
    extra="""
    - An operand may be a number. The loser gets 0 even if gy is infinite.
    - A nan in either operand gives nan, under `jit` too.
    """,
    hint="`greater` and `equal` give the masks, and `where` or `keep` applies them to gy.",
)


@pytest.mark.parametrize(
    "name, right, share", [("maximum", [2, 2, 5], [0, 0.5, 1]), ("minimum", [1, 2, 2], [1, 0.5, 0])]
)
def test_the_winner_gets_the_gradient(dz, name, right, share):
    """The two shares must add up to gy, in a tie as well."""
    a, b, gy = V(dz, [1, 2, 5]), V(dz, [2]), np.array([10.0, 20, 40])
    y = getattr(dz.functions, name)(a, b)
    expect(f"{name}([1, 2, 5], [2])", y, right)
    (y * gy).sum().backward()
    expect("a.grad for gy = [10, 20, 40]", a.grad, gy * share)
    expect("b.grad", b.grad, [70 - gy @ share])


@pytest.mark.extra
def test_the_loser_gets_exactly_zero(dz):
    """The root's slope at 0 is inf, and inf times a mask of 0 is nan."""
    x = V(dz, [-4, 9])
    with np.errstate(all="ignore"):
        (dz.functions.maximum(x, 0) ** 0.5).backward()
    expect("the gradient of maximum([-4, 9], 0) ** 0.5", x.grad, [0, 1 / 6])


@pytest.mark.extra
@pytest.mark.parametrize("name", ["maximum", "minimum"])
def test_a_nan_is_not_hidden(dz, name):
    """Every comparison with nan is false, so `a > b ? a : b` would drop a nan in a."""
    a, b, f = V(dz, [np.nan, 1]), V(dz, [1, np.nan]), getattr(dz.functions, name)
    expect(f"{name}([nan, 1], [1, nan])", f(a, b), [np.nan, np.nan])
    expect("the same under jit", dz.jit(lambda a, b: -f(a, b))(a, b), [np.nan, np.nan])


part(
    "adamw",
    """
    - Let `Adam` take its rate by the keyword `lr` too. `Adam(0.01)` and `Adam(alpha=0.01)` go on
      working.
    - Define `AdamW(lr=0.001, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0.01)`, a subclass of
      `Adam`. Its `update_one` first multiplies `param.data` by 1 - lr * weight_decay, and then
      takes Adam's step. The gradient is left as it was.
    """,
    covers="Adam.__init__ AdamW",
    where={"optimizers/rules.py": "Change `Adam.__init__`, and add `AdamW`."},
    extra="""
    - Giving `Adam` two rates, `alpha` and `lr`, raises a TypeError.
    - Setting an `AdamW`'s `lr` changes its decay as well as its step.
    """,
)


def test_adam_takes_lr(dz):
    """Adam's first step is as long as its rate, whatever the gradient."""
    Adam = dz.optimizers.Adam
    for optimizer in (Adam(lr=0.25), Adam(0.25), Adam(alpha=0.25)):
        expect("1 after a step at rate 0.25", after_steps(dz, optimizer, [1], [[7]]), [0.75])


def test_adamw_shrinks_and_then_steps(dz):
    """The decay never enters the running means, so it does not depend on the gradient's size."""
    optimizer = dz.optimizers.AdamW(lr=0.1, weight_decay=0.5)
    p = after_steps(dz, optimizer, [2, 2, 2], [[100, -1, 0]] * 2)
    expect("[2, 2, 2] after two steps with gradient [100, -1, 0]", p, [1.61, 2, 1.805])
    expect("the gradient afterwards", p.grad, [100, -1, 0])
    p = after_steps(dz, dz.optimizers.AdamW(), [1000], [[1]])
    expect("1000 after a step with the defaults", p, [999.989], rtol=1e-9)


def test_adamw_passes_its_settings_to_adam(dz):
    """With no decay, it is Adam."""
    settings, gradients = (0.1, 0.5, 0.8, 0.01), [[1], [-3], [0.5]]
    right = after_steps(dz, dz.optimizers.Adam(*settings), [2], gradients)
    p = after_steps(dz, dz.optimizers.AdamW(*settings, weight_decay=0), [2], gradients)
    expect(f"2 after three steps of AdamW{settings} with no decay", p, right)


@pytest.mark.extra
def test_there_is_only_one_rate(dz):
    """Keep it in one attribute."""
    with pytest.raises(TypeError):
        dz.optimizers.Adam(alpha=0.1, lr=0.2)
    optimizer = dz.optimizers.AdamW(weight_decay=0.5)
    optimizer.lr = 0.1
    expect("2 after a step with lr set to 0.1", after_steps(dz, optimizer, [2], [[1]]), [1.8])


part(
    "groups",
    """
    - In `layers`, define `Group(layers)`, a Layer that holds each item of a list, or of any other
      iterable, as the attribute "0", "1" and so on. An item is a layer or a parameter.
    - Define `as_layer(target)` there too. It returns what has a `params` method as it is, and makes
      a `Group` of anything else.
    - Let an optimiser's `setup` take such a list, and keep the group as its `target`.
    """,
    covers="Group as_layer Optimizer.setup",
    where={
        "layers/base.py": "Add `Group` and `as_layer`.",
        "optimizers/base.py": "Make a group in `setup`.",
    },
    extra="""
    - A parameter that two of the layers share moves once.
    - An item of another kind raises a TypeError, and having no items a ValueError.
    """,
    hint="`setattr(self, str(i), item)` makes an attribute whose name is a number.",
)


def test_one_optimiser_trains_several_models(dz):
    """A group is a layer, so `update` needs no change."""
    a, b, c = holding(dz, 1), holding(dz, 2), dz.Parameter(np.array([3.0]))
    optimizer = dz.optimizers.SGD(0.5).setup([a, b, c])
    (a.p * b.p * c).backward()
    optimizer.update()
    expect(
        "1, 2 and 3 after a step on their product", [a.p.data, b.p.data, c.data], [[-2], [0.5], [2]]
    )
    optimizer.target.cleargrads()
    expect("c.grad after optimizer.target.cleargrads()", c.grad, None)


def test_a_group_reads_a_generator_once(dz):
    """PyTorch's habit is to hand over `model.parameters()`, which is empty the second time."""
    model = holding(dz, 1)
    optimizer = dz.optimizers.SGD(1.0).setup(model.params())
    model.p.grad = V(dz, [2])
    optimizer.update()
    optimizer.update()
    expect("1 after two steps of 2", model.p, [-3])


def test_as_layer_wraps_only_what_it_must(dz):
    """Code that takes a model can call it first, and then takes lists too."""
    model = holding(dz, 1)
    expect("whether as_layer(model) is the model", dz.layers.as_layer(model) is model, True)
    group = dz.layers.as_layer([holding(dz, 2), model])
    expect("the type of as_layer of a list", type(group), dz.layers.Group)
    expect('whether its attribute "1" is the second item', getattr(group, "1") is model, True)


@pytest.mark.extra
def test_a_shared_parameter_moves_once(dz):
    """`params` yields each parameter once."""
    model = holding(dz, 1)
    model.p.grad = V(dz, [2])
    dz.optimizers.SGD(1.0).setup([model, model.p]).update()
    expect("1 after a step of 2, when listed twice", model.p, [-1])


@pytest.mark.extra
def test_a_group_that_would_train_nothing_is_refused(dz):
    """A plain variable is no parameter, and a generator may have been used up."""
    with pytest.raises(TypeError):
        dz.optimizers.SGD().setup([V(dz, [1])])
    with pytest.raises(ValueError):
        dz.optimizers.SGD().setup(iter([]))


part(
    "fields",
    """
    Let `DataLoader` serve samples with any number of fields. If `dataset[i]` is a tuple, a batch
    is a tuple of the same length. If it is a dict, a batch is a dict with the same keys. Each
    field is stacked along a new axis 0. A field that is None in the first sample is None.
    """,
    covers="dataloaders.py",
    where={"dataloaders.py": "Stack field by field, and move each field to the GPU."},
    extra="""
    - Samples whose fields differ in number or in name raise a ValueError.
    - A sample that is a bare number raises a TypeError.
    - A loader on the GPU leaves a field of text in main memory.
    """,
    hint="`zip(*samples)` turns a list of samples into a list of fields.",
)


def test_a_sample_may_have_any_number_of_fields(dz):
    """A batch has the form of one sample, with an axis in front of each field."""
    x, t, nothing, w = first_batch(dz, lambda i: (GRID[i], i, None, i / 2))
    expect("the first field of two samples", x, GRID)
    expect("the second", t, [0, 1])
    expect("the third, which is None", nothing, None)
    expect("the fourth", w, [0, 0.5])
    expect("a batch of samples with one field", first_batch(dz, lambda i: (GRID[i],)), [GRID])


def test_a_sample_may_be_a_dict(dz):
    """Look each field up by its name, since two dicts may list theirs in different orders."""
    samples = [{"x": GRID[0], "file": "a.png"}, {"file": "b.png", "x": GRID[1]}]
    batch = first_batch(dz, samples.__getitem__)
    expect("the type of the batch", type(batch), dict)
    expect('its "x"', batch["x"], GRID)
    expect('its "file", joined', " ".join(batch["file"]), "a.png b.png")


@pytest.mark.extra
def test_samples_must_be_alike(dz):
    """Plain `zip` stops at the shortest, and would drop a field in silence."""
    for samples in ([(1, 2), (1, 2, 3)], [{"x": 1}, {"x": 1, "t": 2}], [{"x": 1}, {"t": 2}]):
        with pytest.raises(ValueError):
            first_batch(dz, samples.__getitem__)
    with pytest.raises(TypeError):
        first_batch(dz, float)


@pytest.mark.extra
def test_text_stays_in_main_memory(dz):
    """A GPU holds only numbers."""
    with pretend_gpu():
        ((x, names),) = dz.DataLoader([(GRID[0], "a.png")], 1, gpu=True)
        expect("whether the numbers are a NumPy array", type(x) is np.ndarray, False)
        expect("the type of the names", type(names), np.ndarray)


supply(
    """
    Softplus softplus silu conv1d functions/einstein.py l1_loss huber_loss _errors _stretches
    group_norm functions/resizing.py Cumsum cumsum statistics.logsumexp
    Conv1d GroupNorm GRU RMSprop
    """,
    """
    In `functions`: `softplus`, `silu`, `cumsum`, `logsumexp`, `einsum`, `pad`, `upsample`,
    `l1_loss`, `huber_loss`, `conv1d` and `group_norm`. In `layers`: `Conv1d(out_channels,
    kernel_size)`, `GroupNorm(groups)` and `GRU(hidden_size)`. In `optimizers`: `RMSprop(lr=0.01)`.
    """,
)


@pytest.mark.parametrize(
    "name, arguments, right",
    [
        ("softplus", (), np.log1p(np.exp(GRID))),
        ("silu", (), GRID / (1 + np.exp(-GRID))),
        ("cumsum", (1,), GRID.cumsum(1)),
        ("logsumexp", (1,), np.log(np.exp(GRID).sum(1))),
        ("pad", (((0, 1), (2, 0)),), np.pad(GRID, ((0, 1), (2, 0)))),
        ("l1_loss", (np.zeros((2, 3)),), 3),
        ("huber_loss", (np.zeros((2, 3)),), 2.5),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_supplied_function(dz, name, arguments, right):
    x = V(dz, GRID)
    y = getattr(dz.functions, name)(x, *arguments)
    expect(name, y, right)
    y.backward()
    nudged = getattr(dz.functions, name)(V(dz, GRID + 1e-7 * GRID**2), *arguments)
    change = (nudged.data - y.data).sum() / 1e-7
    expect("its slope along x²", (x.grad.data * GRID**2).sum(), change, rtol=1e-4)


def test_einsum_and_upsample(dz):
    expect("ij,kj->ik", dz.functions.einsum("ij,kj->ik", V(dz, GRID), GRID), GRID @ GRID.T)
    expect("the trace", dz.functions.einsum("ii", V(dz, GRID[:, :2])), 6)
    x = V(dz, [[[[0, 4]]]])
    expect("nearest", dz.functions.upsample(x), [[[[0, 0, 4, 4]] * 2]])
    expect("bilinear", dz.functions.upsample(x, 2, "bilinear"), [[[[0, 1, 3, 4]] * 2]])


def test_the_supplied_layers(dz):
    conv = dz.layers.Conv1d(1, 2, in_channels=2)
    conv.W.data = np.array([[[1.0, -1], [0, 2]]])
    expect("Conv1d", conv(V(dz, [GRID])), [[[9, -2]]])
    right = (GRID - GRID.mean(1, keepdims=True)) / GRID.std(1, keepdims=True)
    expect("GroupNorm", dz.layers.GroupNorm(2)(V(dz, [GRID])), [right], atol=1e-5)
    gru = dz.layers.GRU(1, in_size=3)
    for param in gru.params():
        param.data = np.zeros_like(param.data)
    gru.h2n.b.data = np.array([2.0])
    states = [gru(V(dz, GRID[:1])).data.item() for _ in range(2)]
    expect("a GRU with both gates half open", states, np.tanh(1) * np.array([0.5, 0.75]))


def test_a_step_of_rmsprop(dz):
    expect("1 after a step", after_steps(dz, dz.optimizers.RMSprop(), [1], [[3]]), [0.9])
