"""Running a case of the table, and its derivatives, on a snapshot."""

import contextlib
from dataclasses import dataclass

import numpy as np
import pytest

from dezero_steps import catalog
from tests.framework.table import TABLE, is_float_array

LAST = catalog.steps()[-1].number


def on_steps(*numbers):
    """Run a test on these steps and on the last, through the `dz` fixture."""
    steps = sorted({*numbers, LAST})
    return pytest.mark.parametrize("dz", steps, ids=lambda n: f"step{n}", indirect=True)


# Runs a test on each row: on the step that completes its function, and on the last.
on_table = pytest.mark.parametrize(
    ("dz", "row"),
    [
        pytest.param(number, row, id=f"step{number}-{row.name}")
        for row in TABLE
        for number in sorted({row.since, LAST})
    ],
    indirect=["dz"],
)


@contextlib.contextmanager
def about(row, case):
    """Name the case in whatever goes wrong with it."""
    try:
        yield
    except Exception as error:
        error.add_note(f"in {row.name}{case}")
        raise


def assert_close(got, right, tolerance=1e-9):
    """Compare in shape and value. Rounding errors are in proportion to the largest element."""
    got, right = np.asarray(got), np.asarray(right)
    assert got.shape == right.shape
    scale = np.abs(right).max(initial=1)
    np.testing.assert_allclose(got, right, rtol=0, atol=tolerance * scale, equal_nan=False)


def converter(dtype, place=np.asarray):
    """Make a function that copies an array, with floats as `dtype`, and gives it to `place`."""
    return lambda x: place(np.array(x, dtype if is_float_array(x) else None))


def arguments(case, inputs, convert):
    """Put `inputs` in their places among the case's arguments, and convert every other array."""

    def fixed(arg):
        if isinstance(arg, tuple):
            return tuple(map(fixed, arg))
        return convert(arg) if isinstance(arg, np.ndarray) else arg

    given = dict(zip(case.places, inputs))
    args = [given[i] if i in given else fixed(arg) for i, arg in enumerate(case.args)]
    return args, {name: fixed(arg) for name, arg in case.kwargs.items()}


def apply(dz, row, case, inputs, convert=np.array):
    """Call the row's function, with `inputs` (variables or arrays) as the case's inputs."""
    args, kwargs = arguments(case, inputs, convert)
    np.random.seed(0)  # so that dropout is one function, however often it is called
    with contextlib.nullcontext() if case.train else dz.test_mode():
        y = getattr(dz.functions, row.name)(*args, **kwargs)
    if isinstance(y, list):  # several results count as one, laid end to end
        return dz.functions.concat([piece.reshape(-1) for piece in y])
    return y


def weights(shape, *seed):
    return np.random.default_rng(seed).uniform(-1, 1, shape)


def first_objective(y, convert):
    """A random cubic of y, so that even a linear function's backward gets differentiated."""
    a, b, c = (convert(weights(tuple(y.shape), 0, power)) for power in range(3))
    return [y * (a + y * (b + y * c))]


def next_objective(grads, order, convert):
    """A random mixture of the gradients. Its own gradient is a derivative one order higher."""
    return [
        g * convert(weights(tuple(g.shape), order, i)) for i, g in enumerate(grads) if g is not None
    ]


@dataclass
class Result:
    value: object
    objectives: list  # for each order, the arrays whose total was differentiated
    grads: list  # for each order, an array for each input


def differentiate(dz, row, case, inputs=None, *, order=None, convert=np.array, constants=()):
    """Find the value, and derivatives up to `order`. Inputs numbered in `constants` stay arrays."""
    arrays = [convert(x) for x in case.inputs] if inputs is None else inputs
    xs = [dz.Variable(array) for array in arrays]
    operands = [x.data if i in constants else x for i, x in enumerate(xs)]
    y = apply(dz, row, case, operands, convert)

    result = Result(y.data, [], [])
    terms = first_objective(y, convert)
    for n in range(1, (order or row.order) + 1):
        for term in terms:
            term.backward(create_graph=True)
        grads = [x.grad for x in xs]
        result.objectives.append([term.data for term in terms])
        result.grads.append(
            [np.zeros_like(x.data) if x.grad is None else x.grad.data for x in xs],
        )
        for x in xs:
            x.cleargrad()
        terms = next_objective(grads, n, convert)
    return result


def arrays_of(result):
    """The value, and then every derivative."""
    return [result.value, *(g for grads in result.grads for g in grads)]
