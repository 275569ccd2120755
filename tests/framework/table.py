"""Every public function, with arguments to try it on and its equivalent in PyTorch.

To add a function, add a `Row` to `TABLE`. This file imports only NumPy: a PyTorch equivalent is
handed the `torch` module as its first argument.
"""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np


@dataclass
class Case:
    """One call. The float arrays among `args` are its inputs, and all the rest stays fixed."""

    args: tuple
    kwargs: dict = field(default_factory=dict)
    train: bool = True  # if not, the call is made in test mode
    smooth: bool = True  # if not, it sits on a kink or at an extreme, where nudging misleads
    random: bool = False  # if so, it draws numbers, which differ between libraries

    @property
    def places(self):
        """The positions of the inputs among `args`."""
        return [i for i, arg in enumerate(self.args) if is_float_array(arg)]

    @property
    def inputs(self):
        return [self.args[i] for i in self.places]

    def __str__(self):
        def brief(arg):
            return f"{arg.dtype}{list(arg.shape)}" if isinstance(arg, np.ndarray) else repr(arg)

        words = [*map(brief, self.args), *(f"{k}={brief(v)}" for k, v in self.kwargs.items())]
        return f"({', '.join(words)})" + ("" if self.train else " in test mode")


@dataclass(frozen=True)
class Row:
    name: str
    since: int  # the first step on which all of its cases hold, to every order
    draw: Callable[[np.random.Generator], Iterable[Case]]
    in_torch: Callable
    order: int = 2  # the highest derivative to compare
    keeps_dtype: bool = True  # do float32 inputs give a float32 value?

    def cases(self):
        """The same cases on every run, in new arrays."""
        return list(self.draw(np.random.default_rng(zlib.crc32(self.name.encode()))))


def is_float_array(x):
    return isinstance(x, np.ndarray) and x.dtype.kind == "f"


def call(*args, **kwargs):
    return Case(args, kwargs)


def edge(*args, **kwargs):
    return Case(args, kwargs, smooth=False)


# How values are drawn.


def normal(rng, shape):
    return rng.standard_normal(shape)


def positive(rng, shape):
    return rng.uniform(0.5, 2, shape)


def nonzero(rng, shape):
    return np.asarray(positive(rng, shape) * rng.choice([-1, 1], shape))


def probability(rng, shape):
    return rng.uniform(0.1, 0.9, shape)


# How arguments are drawn.

SHAPES = [(), (1,), (0,), (5,), (1, 1), (2, 0), (3, 4), (2, 1, 3)]
BROADCASTS = [  # the first of each pair stretches to the second
    ((), (3,)),
    ((1,), (2, 3)),
    ((3,), (2, 3)),
    ((3,), (3, 3)),
    ((2, 1), (2, 3)),
    ((1, 3, 1), (2, 3, 4)),
    ((), (1, 1)),
    ((1, 3), (0, 3)),
]
AXES = [
    ((), None),
    ((1,), 0),
    ((4,), -1),
    ((3, 3), 0),
    ((3, 3), 1),
    ((2, 1), 1),
    ((0, 3), 1),
    ((2, 3, 4), None),
    ((2, 3, 4), -2),
    ((3, 3, 3), (0, 2)),
    ((2, 3, 4), (-1, 0)),
    ((2, 3), (0, 1)),
]
WINDOWS = [  # images, kernel_size, stride, pad
    ((1, 1, 1, 1), 1, 1, 0),
    ((2, 3, 4, 4), 2, 2, 0),
    ((2, 2, 5, 4), 3, 1, 1),
    ((1, 2, 6, 7), (2, 3), (2, 1), (0, 1)),
    ((2, 1, 7, 6), (3, 2), (3, 2), (1, 0)),
    ((1, 2, 7, 8), 2, 3, 0),  # some pixels are skipped, and some left over
    ((1, 1, 2, 2), 4, 1, 1),  # the kernel fits only thanks to the padding
    ((0, 2, 4, 4), 2, 1, 0),
]


def pair(size):
    return (size, size) if isinstance(size, int) else size


def places(shape, kernel, stride, pad):
    sizes = zip(shape[2:], pair(kernel), pair(stride), pair(pad))
    return tuple((n + 2 * p - k) // s + 1 for n, k, s, p in sizes)


def unary(values=normal, settings=({},), edges=()):
    def draw(rng):
        for kwargs in settings:
            yield from (call(values(rng, shape), **kwargs) for shape in SHAPES)
            yield from (edge(np.array(x), **kwargs) for x in edges)

    return draw


def binary(first=normal, second=normal):
    def draw(rng):
        unequal = [*BROADCASTS, ((2, 1), (1, 3)), ((2, 1, 3), (4, 1))]
        for a, b in [*zip(SHAPES, SHAPES), *unequal, *(shapes[::-1] for shapes in unequal)]:
            yield call(first(rng, a), second(rng, b))
        for shape in [(), (2, 3)]:
            for number in [2, 1.5, np.float64(1.5)]:
                yield call(first(rng, shape), number)
                yield call(number, second(rng, shape))

    return draw


def powers(rng):
    yield from binary(positive, normal)(rng)
    for c in [0, 1, 2, 3, -1, -2]:
        yield call(nonzero(rng, (2, 3)), c)
    for c in [0, 1, 2, 3]:
        yield call(np.zeros(2), c)


def reductions(rng):
    yield call(normal(rng, (2, 3)))
    for shape, axis in AXES:
        for keepdims in [False, True]:
            yield call(normal(rng, shape), axis=axis, keepdims=keepdims)


def sums(rng):
    yield from reductions(rng)
    yield call(normal(rng, (0, 3)))
    yield call(normal(rng, (0, 3)), axis=0)


def extremes(rng):
    yield from reductions(rng)
    for axis in [None, 0, -1]:
        yield edge(np.array([[1.0, 1, 1], [1, 0, 0]]), axis=axis)


def scores(rng):
    yield call(normal(rng, (2, 3, 4)))
    yield from (call(normal(rng, shape), axis=axis) for shape, axis in AXES)


def large_scores(rng):
    yield from scores(rng)
    yield edge(np.array([[1000.0, 1001, 990], [-1000, -1000, -1002]]))


def reshapes(rng):
    for old, new in [
        ((), (1, 1)),
        ((1,), ()),
        ((2, 3), (2, 3)),
        ((2, 3), 6),
        ((2, 3), [3, 2]),
        ((2, 3, 4), (4, -1)),
        ((0, 3), (3, 0)),
    ]:
        yield call(normal(rng, old), new)


def transposes(rng):
    yield from unary()(rng)
    for axes in [(0, 1, 2), (1, 2, 0), (2, 0, 1), (-1, 0, -2), [0, 2, 1]]:
        yield call(normal(rng, (2, 3, 4)), axes)
        yield call(normal(rng, (3, 3, 3)), axes)


def new_axes(rng):
    for shape in [(), (0,), (2, 3)]:
        yield from (call(normal(rng, shape), axis) for axis in [0, -1, (0, 1), (-1, 0)])
    yield call(normal(rng, (2, 3)), -2)


def batches(rng):
    return [call(normal(rng, shape)) for shape in SHAPES if shape]


def stretches(rng):
    return [call(normal(rng, small), large) for small, large in [*BROADCASTS, ((2,), (2,))]]


def shrinks(rng):
    return [call(normal(rng, large), small) for small, large in [*BROADCASTS, ((2,), (2,))]]


def indices(rng):
    for index in [
        1,
        np.int64(-1),
        (1, -2, 0),
        np.s_[1:],
        np.s_[2:2],
        np.s_[:, ::2, 1],
        np.s_[..., None, 0],
        [0, 0, 2],
        [],
        np.array(1),
        rng.integers(-3, 3, (2, 4)),
        (np.array([0, 0, 1]), np.array([3, 3, 1])),
        (np.array([2, 2]), slice(None), [1, 1]),
        (slice(None), np.array([1, 1], np.int32)),
        np.array([True, False, True]),
        rng.random((3, 4, 2)) < 0.5,
    ]:
        yield call(normal(rng, (3, 4, 2)), index)
    yield from (call(normal(rng, ()), index) for index in [(), ..., None])


def lookups(rng):
    for shape in [(), (1,), (0,), (7,), (2, 5)]:
        yield call(rng.integers(0, 4, shape), normal(rng, (4, 3)))
    yield call(np.array([1, 1], np.uint8), normal(rng, (4, 3)))
    yield call([0, 1], normal(rng, (4, 3)))
    yield call((0, 1), normal(rng, (4, 3)))


def products(rng):
    for a, b in [
        ((2, 3), (3, 4)),
        ((3, 3), (3, 3)),
        ((1, 1), (1, 1)),
        ((0, 3), (3, 2)),
        ((2, 0), (0, 3)),
        ((3,), (3,)),
        ((3, 2), (2,)),
        ((3,), (3, 2)),
        ((5, 2, 3), (5, 3, 4)),
        ((5, 2, 3), (3, 4)),
        ((2, 3), (5, 3, 4)),
        ((2, 1, 2, 3), (4, 3, 2)),
        ((3,), (2, 3, 4)),
        ((2, 4, 3), (3,)),
    ]:
        yield call(normal(rng, a), normal(rng, b))


def affine_maps(rng):
    for case in products(rng):
        x, W = case.args
        yield case
        yield call(x, W, normal(rng, (x @ W).shape[-1:]))


def regressions(rng):
    same = [(shape, shape) for shape in [(), (1,), (5,), (4, 1), (3, 4), (2, 3, 2)]]
    for a, b in [*same, ((1, 1), (1,)), ((1,), (1, 1))]:
        yield call(normal(rng, a), normal(rng, b))


def labelled(rng):
    for N, C in [(1, 1), (1, 4), (3, 3), (8, 2)]:
        for dtype in [np.int64, np.int32, np.uint8]:
            yield call(normal(rng, (N, C)), rng.integers(0, C, N).astype(dtype))
        yield call(normal(rng, (N, C)), rng.integers(0, C, (N, 1)))


def labelled_large(rng):
    yield from labelled(rng)
    yield edge(np.array([[1000.0, -1000], [0, 500]]), np.array([1, 1]))


def yes_or_no(values, edges):
    def draw(rng):
        for a, b in [((), ()), ((1,), (1,)), ((5,), (5,)), ((4, 1), (4,)), ((3, 2), (3, 2))]:
            yield call(values(rng, a), rng.integers(0, 2, b))
            yield call(values(rng, a), probability(rng, b))
        yield edge(np.array(edges), np.array([0, 1]))

    return draw


def dropouts(rng):
    for shape in SHAPES:
        yield Case((normal(rng, shape), 0.4), random=True)
        yield Case((normal(rng, shape),), train=False)
        yield call(normal(rng, shape), 0)
        yield call(normal(rng, shape), 1.0)


def normalisations(rng):
    for shape in [(5, 3), (3, 3), (4, 1), (3, 2, 4), (2, 3, 2, 4), (1, 2, 3, 3)]:
        for train, settings in [(True, {}), (True, {"decay": 0.5, "eps": 0.1}), (False, {})]:
            args = normal(rng, shape), normal(rng, shape[1]), normal(rng, shape[1])
            statistics = {"mean": normal(rng, shape[1]), "var": positive(rng, shape[1])}
            yield Case(args, statistics | settings, train=train)


def windows(rng):
    yield call(normal(rng, (1, 2, 3, 3)), 2)
    yield from (call(normal(rng, shape), *window) for shape, *window in WINDOWS)
    yield call(-positive(rng, (1, 1, 2, 2)), 2, 2, 1)  # where zeros as padding would win


def tied_windows(rng):
    yield from windows(rng)
    yield edge(np.ones((1, 2, 4, 4)), 2, 2)
    yield edge(rng.integers(0, 2, (2, 2, 5, 5)).astype(float), 3, 2, 1)


def images_to_cut(rng):
    for case in windows(rng):
        yield case
        yield call(*case.args, to_matrix=False)


def patches_to_add(rng):
    for shape, kernel, stride, pad in WINDOWS:
        (N, C), (KH, KW), (OH, OW) = shape[:2], pair(kernel), places(shape, kernel, stride, pad)
        yield call(normal(rng, (N * OH * OW, C * KH * KW)), shape, kernel, stride, pad)
        yield call(normal(rng, (N, C, KH, KW, OH, OW)), shape, kernel, stride, pad, False)


def convolutions(rng):
    yield call(normal(rng, (1, 2, 3, 3)), normal(rng, (2, 2, 2, 2)))
    for shape, kernel, stride, pad in [*WINDOWS, ((1, 1, 2, 2), 1, 2, 2)]:
        for b in [None, normal(rng, 3)]:
            yield call(
                normal(rng, shape), normal(rng, (3, shape[1], *pair(kernel))), b, stride, pad
            )


def deconvolutions(rng):
    yield call(normal(rng, (1, 2, 3, 3)), normal(rng, (2, 2, 2, 2)))
    for shape, kernel, stride, pad in WINDOWS:
        x = normal(rng, (shape[0], 3, *places(shape, kernel, stride, pad)))
        W = normal(rng, (3, shape[1], *pair(kernel)))
        yield call(x, W, None, stride, pad)
        yield call(x, W, normal(rng, shape[1]), stride, pad, outsize=shape[2:])


def held(rng):
    """Nudging sees the slope that `stop_gradient` hides, unless there is nothing to nudge."""
    return [Case((normal(rng, shape),), smooth=0 in shape) for shape in SHAPES]


def comparisons(rng):
    yield from binary()(rng)
    yield edge(np.array([1.0, 2.0]), np.array([1.0, 1.0]))


def winners(rng):
    yield from (case for case in reductions(rng) if not isinstance(case.kwargs.get("axis"), tuple))
    yield edge(np.array([[0.0, 1, 1], [2, 2, 2]]), axis=1)


def choices(rng):
    for case in binary()(rng):
        shape = np.broadcast_shapes(*map(np.shape, case.args))
        yield call(np.asarray(rng.random(shape) < 0.5), *case.args)
    yield call(rng.random((4, 1, 3)) < 0.5, normal(rng, (2, 1)), normal(rng, 3))
    yield call(np.array(True), normal(rng, 3), normal(rng, 3))


def maskings(rng):
    for case in choices(rng):
        if is_float_array(case.args[1]):
            yield call(case.args[1], case.args[0])


def picks(rng):
    for axis in [0, 1, -1]:
        for shape in [(), (0,), (7,), (2, 3)]:
            yield call(normal(rng, (3, 4, 3)), np.asarray(rng.integers(-3, 3, shape)), axis)
    yield from (call(normal(rng, 3), index) for index in [1, [2, 2], np.array([1, 1], np.uint8)])


def stacks(rng):
    """A case's inputs are arrays, so the pieces to join are the rows of one."""
    for shape, axis in [((1, 3), 0), ((3, 2), -1), ((3, 2, 4), 0), ((3, 2, 4), 1), ((2, 0, 3), -2)]:
        yield call(normal(rng, shape), axis)


def cuts(rng):
    for sections in [1, 2, [], [1], [1, 1, 3], [3, 1], [9]]:
        yield from (call(normal(rng, (4, 2, 4)), sections, axis) for axis in [0, -1])


def contractions(rng):
    yield call(normal(rng, (2, 3, 4)), normal(rng, (3, 4, 2)))
    for a, b, axes in [
        ((), (), 0),
        ((2,), (3, 2), 0),
        ((3,), (3,), 1),
        ((2, 3), (3, 4), 1),
        ((2, 0), (0, 3), 1),
        ((0, 2), (2, 3), 1),
        ((2, 3, 4), (4, 5, 2), ([0, 2], [2, 0])),
        ((3, 3, 3), (3, 3, 3), ([2, 0], [0, 1])),
        ((2, 3, 4), (5, 3), ([-2], [-1])),
    ]:
        yield call(normal(rng, a), normal(rng, b), axes)


def vectors_to_standardise(rng):
    for shape in [(4,), (3, 3), (2, 3, 5), (0, 3)]:
        for settings in [{}, {"eps": 0.1}]:
            size = shape[-1]
            yield call(normal(rng, shape), normal(rng, size), normal(rng, size), **settings)


def queries_and_keys(rng):
    for q, k in [
        ((1, 1), (1, 1)),
        ((3, 3), (3, 3)),
        ((2, 4), (5, 4)),
        ((2, 2, 3, 4), (2, 2, 3, 4)),
        ((2, 1, 3), (4, 3)),
    ]:
        for causal in [False, True]:
            yield call(normal(rng, q), normal(rng, k), causal=causal)


def queries_keys_and_values(rng):
    for case in queries_and_keys(rng):
        q, k = case.args
        yield call(q, k, normal(rng, (*k.shape[:-1], 2)), **case.kwargs)


def piles(rng):
    for shape, axis in [((1,), 0), ((3, 2), -1), ((3, 2, 4), 0), ((3, 2, 4), 1), ((2, 0, 3), -3)]:
        yield call(normal(rng, shape), axis)


def squeezes(rng):
    yield from unary()(rng)
    yield from (call(normal(rng, (1, 3, 1)), axis) for axis in [0, -1, (0, 2)])


def spreads(rng):
    for case in reductions(rng):
        x, axis = case.args[0], case.kwargs.get("axis")
        if x.size and x.size > np.size(x.sum(axis)):  # one value alone has no spread
            yield from (call(x, ddof=ddof, **case.kwargs) for ddof in [0, 1])
    yield edge(np.ones((2, 3)), axis=1)


def running_totals(rng):
    yield from (
        call(normal(rng, shape), axis) for shape, axis in AXES if not isinstance(axis, tuple)
    )


def large_sums(rng):
    yield from reductions(rng)
    yield edge(np.array([[1000.0, 1001, 990], [-1000, -1000, -1002]]), axis=1)


def borders(rng):
    for shape, widths in [((3,), 2), ((0,), (1, 0)), ((2, 3), (0, 1)), ((2, 3), [[1, 0], [2, 3]])]:
        yield from (call(normal(rng, shape), widths, value) for value in [0, -1.5])


def enlargements(rng):
    for shape, scale in [((1, 1, 1, 1), 2), ((2, 3, 2, 4), 2), ((1, 2, 3, 2), (1, 3))]:
        yield from (call(normal(rng, shape), scale, mode) for mode in ["nearest", "bilinear"])


def notations(rng):
    for subscripts, *shapes in [
        ("ij,jk->ik", (2, 3), (3, 4)),
        ("kj, ij", (2, 3), (4, 3)),
        ("i,j->ji", (2,), (3,)),
        ("i,i", (3,), (3,)),
        (",ij->j", (), (2, 3)),
        ("ii", (3, 3)),
        ("iji->ji", (3, 2, 3)),
        ("bhqd,bhkd->bhqk", (2, 2, 3, 4), (2, 2, 5, 4)),
        ("...ij,...jk->...ik", (2, 1, 2, 3), (4, 3, 2)),
        ("i...,i->...", (3, 2, 2), (3,)),
        ("bi,ijk,bj->kb", (2, 3), (3, 4, 2), (2, 4)),
        ("ij,jk->ik", (0, 2), (2, 3)),
    ]:
        yield call(subscripts, *[normal(rng, shape) for shape in shapes])


def robust_regressions(rng):
    for case in regressions(rng):
        yield from (call(*case.args, delta) for delta in [1.0, 0.3])


def sequences(rng):
    for shape, size, stride, pad in [
        ((1, 1, 1), 1, 1, 0),
        ((2, 3, 7), 3, 2, 1),
        ((1, 2, 5), 2, 1, 0),
    ]:
        for b in [None, normal(rng, 4)]:
            yield call(normal(rng, shape), normal(rng, (4, shape[1], size)), b, stride, pad)


def groups(rng):
    for shape, count in [((2, 6), 2), ((1, 4, 3), 4), ((2, 6, 2, 3), 3), ((2, 2, 2, 2), 1)]:
        yield call(normal(rng, shape), count, normal(rng, shape[1]), normal(rng, shape[1]))


# The PyTorch equivalents that take more than a line.


def named(name):
    """The function of that name in `torch`."""
    return lambda torch, *args: getattr(torch, name)(*args)


def reduced(name):
    def reduce(torch, x, axis=None, keepdims=False):
        return getattr(torch, name)(x, tuple(range(x.ndim)) if axis is None else axis, keepdims)

    return reduce


def torch_log_softmax(torch, x, axis=1):
    if isinstance(axis, int):
        return x.log_softmax(axis)
    return x - reduced("logsumexp")(torch, x, axis, True) if x.ndim else x.log_softmax(0)


def torch_softmax(torch, x, axis=1):
    return x.softmax(axis) if isinstance(axis, int) else torch_log_softmax(torch, x, axis).exp()


def torch_transpose(torch, x, axes=None):
    return x.permute(tuple(reversed(range(x.ndim))) if axes is None else axes)


def torch_expand_dims(torch, x, axis):
    axes = np.atleast_1d(axis)
    for position in sorted(axes % (x.ndim + len(axes))):
        x = x.unsqueeze(position)
    return x


def torch_linear(torch, x, W, b=None):
    return x @ W if b is None else x @ W + b


def per_sample(total, x):
    return total / (len(x) if x.ndim else 1)


def torch_squared_error(torch, x0, x1):
    x0, x1 = torch.broadcast_tensors(x0, x1)
    return per_sample(torch.nn.functional.mse_loss(x0, x1, reduction="sum"), x0)


def torch_cross_entropy(torch, x, t):
    return torch.nn.functional.cross_entropy(x, t.long().ravel())


def torch_sigmoid_cross_entropy(torch, x, t):
    loss = torch.nn.functional.binary_cross_entropy_with_logits
    return per_sample(loss(x, t.to(x.dtype).reshape(x.shape), reduction="sum"), x)


def torch_binary_cross_entropy(torch, p, t):
    # PyTorch's binary_cross_entropy has no second derivative in t, so we go through the logits.
    return torch_sigmoid_cross_entropy(torch, p.logit(), t)


def torch_dropout(torch, x, dropout_ratio=0.5, training=True):
    return torch.nn.functional.dropout(x, dropout_ratio, training)


def torch_batch_norm(torch, x, gamma, beta, mean, var, decay=0.9, eps=2e-5, training=True):
    return torch.nn.functional.batch_norm(x, mean, var, gamma, beta, training, 1 - decay, eps)


def torch_im2col(torch, x, kernel_size, stride=1, pad=0, to_matrix=True):
    columns = torch.nn.functional.unfold(x, kernel_size, 1, pad, stride)
    if to_matrix:
        return columns.transpose(1, 2).flatten(0, 1)
    out_size = places(x.shape, kernel_size, stride, pad)
    return columns.reshape(*x.shape[:2], *pair(kernel_size), *out_size)


def torch_col2im(torch, x, input_shape, kernel_size, stride=1, pad=0, to_matrix=True):
    if to_matrix:
        OH, OW = places(input_shape, kernel_size, stride, pad)
        columns = x.reshape(input_shape[0], OH * OW, x.shape[1]).transpose(1, 2)
    else:
        columns = x.flatten(4, 5).flatten(1, 3)
    return torch.nn.functional.fold(columns, input_shape[2:], kernel_size, 1, pad, stride)


def pooled(name):
    def pool(torch, x, kernel_size, stride=1, pad=0):
        return getattr(torch.nn.functional, name)(x, kernel_size, stride, pad)

    return pool


def torch_deconv2d(torch, x, W, b=None, stride=1, pad=0, outsize=None):
    least = (np.array(x.shape[2:]) - 1) * stride + W.shape[2:] - 2 * np.array(pad)
    extra = 0 if outsize is None else (outsize - least).tolist()
    return torch.nn.functional.conv_transpose2d(x, W, b, stride, pad, extra)


def torch_gather(torch, x, indices, axis=0):
    indices, axis = torch.as_tensor(indices).long(), axis % x.ndim
    picked = x.index_select(axis, indices.ravel() % x.shape[axis])
    return picked.reshape((*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))


def torch_split(torch, x, sections, axis):
    return torch.cat([piece.ravel() for piece in x.tensor_split(sections, axis)])


def torch_layer_norm(torch, x, gamma, beta, eps=1e-5):
    return torch.nn.functional.layer_norm(x, x.shape[-1:], eps=eps) * gamma + beta


def torch_attention(torch, q, k, v, causal=False):
    Tq, Tk = q.shape[-2], k.shape[-2]
    seen = torch.ones(Tq, Tk, dtype=torch.bool).tril(Tk - Tq) if causal else None
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):  # it has every order
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, seen)


def torch_attention_weights(torch, q, k, causal=False):
    return torch_attention(torch, q, k, torch.eye(k.shape[-2], dtype=k.dtype), causal)


def torch_spread(name):
    return lambda torch, x, axis=None, keepdims=False, ddof=0: getattr(torch, name)(
        x, axis, correction=ddof, keepdim=keepdims
    )


def torch_extreme(name):
    def pick(torch, *xs):
        dtype = next(x.dtype for x in xs if torch.is_tensor(x))
        return getattr(torch, name)(*[torch.as_tensor(x, dtype=dtype) for x in xs])

    return pick


def torch_pad(torch, x, pad_width, value=0):
    last_first = np.broadcast_to(pad_width, (x.ndim, 2))[::-1]
    return torch.nn.functional.pad(x, last_first.ravel().tolist(), value=value)


def torch_upsample(torch, x, scale, mode):
    size = [n * k for n, k in zip(x.shape[2:], pair(scale))]
    return torch.nn.functional.interpolate(x, size, mode=mode)


def torch_loss(name):
    def loss(torch, x0, x1, *delta):
        settings = {"delta": delta[0]} if delta else {}
        return getattr(torch.nn.functional, name)(*torch.broadcast_tensors(x0, x1), **settings)

    return loss


CLIPS = [
    {"x_min": low, "x_max": high}
    for low, high in [(-0.5, 0.5), (0, None), (None, 0.3), (np.float64(-1), np.float64(1))]
]

TABLE = [
    Row("square", 32, unary(), named("square")),
    Row("exp", 32, unary(), named("exp")),
    Row("log", 32, unary(positive), named("log")),
    Row("sin", 32, unary(), named("sin")),
    Row("cos", 32, unary(), named("cos")),
    Row("neg", 32, unary(), named("neg")),
    Row("copy", 32, unary(), named("clone")),
    Row(
        "astype",
        32,
        unary(settings=[{"dtype": "float64"}, {"dtype": "int32"}]),
        lambda torch, x, dtype: x.to(getattr(torch, dtype)),
        keeps_dtype=False,
    ),
    Row("tanh", 35, unary(edges=[[-500.0, 500.0]]), named("tanh")),
    Row("reshape", 38, reshapes, lambda torch, x, shape: x.reshape(shape)),
    Row("transpose", 38, transposes, torch_transpose),
    Row("expand_dims", 38, new_axes, torch_expand_dims),
    Row("flatten", 38, batches, lambda torch, x: x.unsqueeze(-1).flatten(1)),
    Row("sum", 39, sums, reduced("sum")),
    Row("mean", 39, reductions, reduced("mean")),
    Row("average", 39, reductions, reduced("mean")),
    Row("broadcast_to", 39, stretches, named("broadcast_to")),
    Row("sum_to", 39, shrinks, lambda torch, x, shape: x.sum_to_size(shape)),
    Row("add", 40, binary(), lambda torch, x0, x1: x0 + x1),
    Row("sub", 40, binary(), lambda torch, x0, x1: x0 - x1),
    Row("rsub", 40, binary(), lambda torch, x0, x1: x1 - x0),
    Row("mul", 40, binary(), lambda torch, x0, x1: x0 * x1),
    Row("div", 40, binary(normal, nonzero), lambda torch, x0, x1: x0 / x1),
    Row("rdiv", 40, binary(nonzero, normal), lambda torch, x0, x1: x1 / x0),
    Row("pow", 40, powers, named("pow"), order=3),
    Row("matmul", 41, products, named("matmul")),
    Row("mean_squared_error", 42, regressions, torch_squared_error),
    Row("mean_squared_error_simple", 42, regressions, torch_squared_error),
    Row("linear", 43, affine_maps, torch_linear),
    Row("linear_simple", 43, affine_maps, torch_linear),
    Row("sigmoid", 43, unary(edges=[[-1000.0, -20.0, 1000.0]]), named("sigmoid")),
    Row("sigmoid_simple", 43, unary(), named("sigmoid")),
    Row("get_item", 47, indices, lambda torch, x, slices: x[slices]),
    Row("max", 47, extremes, reduced("amax")),
    Row("min", 47, extremes, reduced("amin")),
    Row("clip", 47, unary(settings=CLIPS), lambda torch, x, x_min, x_max: x.clamp(x_min, x_max)),
    Row("keep", 47, maskings, lambda torch, x, mask: torch.where(mask, x, 0)),
    Row("softmax", 47, large_scores, torch_softmax),
    Row("softmax_simple", 47, scores, torch_softmax),
    Row("log_softmax", 47, large_scores, torch_log_softmax),
    Row("softmax_cross_entropy", 47, labelled_large, torch_cross_entropy),
    Row("softmax_cross_entropy_simple", 47, labelled, torch_cross_entropy),
    Row("sigmoid_cross_entropy", 47, yes_or_no(normal, [800.0, -50]), torch_sigmoid_cross_entropy),
    Row(
        "binary_cross_entropy",
        47,
        yes_or_no(probability, [1 - 2**-13, 2**-13]),
        torch_binary_cross_entropy,
    ),
    Row(
        "accuracy",
        50,
        labelled,
        lambda torch, y, t: (y.argmax(1) == t.ravel()).double().mean(),
        keeps_dtype=False,
    ),
    Row("relu", 51, unary(edges=[0.0]), named("relu")),
    Row(
        "leaky_relu",
        51,
        unary(settings=[{}, {"slope": np.float64(1.5)}], edges=[0.0]),
        lambda torch, x, slope=0.2: torch.nn.functional.leaky_relu(x, slope),
    ),
    Row("dropout", 54, dropouts, torch_dropout),
    Row("batch_norm", 54, normalisations, torch_batch_norm),
    Row("batch_nrom", 54, normalisations, torch_batch_norm),
    Row("im2col", 55, images_to_cut, torch_im2col),
    Row("col2im", 55, patches_to_add, torch_col2im),
    Row("pooling", 56, tied_windows, pooled("max_pool2d"), order=3),
    Row("pooling_simple", 56, windows, pooled("max_pool2d"), order=3),
    Row("average_pooling", 56, windows, pooled("avg_pool2d"), order=3),
    Row("conv2d", 57, convolutions, named("conv2d")),
    Row("conv2d_simple", 57, convolutions, named("conv2d")),
    Row("deconv2d", 57, deconvolutions, torch_deconv2d),
    Row("embed_id", 59, lookups, lambda torch, x, W: W[torch.as_tensor(x).long()]),
    Row("sqrt", 61, unary(positive), named("sqrt"), order=3),
    Row("abs", 61, unary(edges=[0.0]), named("abs")),
    Row("stop_gradient", 61, held, named("detach")),
    Row("greater", 61, comparisons, lambda torch, x0, x1: x0 > x1, keeps_dtype=False),
    Row("greater_equal", 61, comparisons, lambda torch, x0, x1: x0 >= x1, keeps_dtype=False),
    Row("equal", 61, comparisons, lambda torch, x0, x1: x0 == x1, keeps_dtype=False),
    Row("not_equal", 61, comparisons, lambda torch, x0, x1: x0 != x1, keeps_dtype=False),
    Row(
        "argmax",
        61,
        winners,
        lambda torch, x, axis=None, keepdims=False: x.argmax(axis, keepdims),
        keeps_dtype=False,
    ),
    Row("where", 61, choices, named("where")),
    Row("gather", 61, picks, torch_gather, order=3),
    Row("concat", 61, stacks, lambda torch, xs, axis: torch.cat(list(xs), axis)),
    Row("split", 61, cuts, torch_split),
    Row("tensordot", 61, contractions, named("tensordot")),
    Row("gelu", 68, unary(), lambda torch, x: torch.nn.functional.gelu(x, approximate="tanh")),
    Row("layer_norm", 68, vectors_to_standardise, torch_layer_norm),
    Row("attention_weights", 68, queries_and_keys, torch_attention_weights),
    Row("attention", 68, queries_keys_and_values, torch_attention),
    Row("stack", 72, piles, lambda torch, xs, axis: torch.stack(list(xs), axis)),
    Row("squeeze", 72, squeezes, named("squeeze")),
    Row("maximum", 72, comparisons, torch_extreme("maximum")),
    Row("minimum", 72, comparisons, torch_extreme("minimum")),
    Row("var", 72, spreads, torch_spread("var")),
    Row("std", 72, spreads, torch_spread("std")),
    Row(
        "cumsum",
        72,
        running_totals,
        lambda torch, x, axis: x.flatten().cumsum(0) if axis is None else x.cumsum(axis),
    ),
    Row("logsumexp", 72, large_sums, reduced("logsumexp")),
    Row(
        "softplus",
        72,
        unary(edges=[[-1000.0, 0.0, 1000.0]]),
        lambda torch, x: torch.nn.functional.softplus(x),
    ),
    Row(
        "silu",
        72,
        unary(edges=[[-1000.0, 0.0, 1000.0]]),
        lambda torch, x: torch.nn.functional.silu(x),
    ),
    Row("pad", 72, borders, torch_pad),
    Row("upsample", 72, enlargements, torch_upsample),
    Row("einsum", 72, notations, named("einsum")),
    Row("l1_loss", 72, regressions, torch_loss("l1_loss")),
    Row("huber_loss", 72, robust_regressions, torch_loss("huber_loss")),
    Row("conv1d", 72, sequences, named("conv1d")),
    Row("group_norm", 72, groups, named("group_norm")),
    Row(
        "unstack", 77, piles, lambda torch, x, axis: torch.cat([y.ravel() for y in x.unbind(axis)])
    ),
]
