"""What a built-in function says of itself must be what it does."""

import re

import numpy as np
import pytest

from dezero_steps import catalog
from dezero_steps.reading import source
from tests.framework.harness import about, assert_close, on_steps
from tests.framework.table import TABLE, is_float_array

DTYPES = ["bool", "uint8", "int32", "float16", "float32"]


@on_steps(64)
def test_every_built_in_function_is_declared(dz):
    classes = [kind for kind in vars(dz.functions).values() if isinstance(kind, type)]
    working = [kind for kind in classes if "forward" in vars(kind)]
    assert [kind for kind in working if not kind.declares("describe")] == [dz.retired.ToWinners]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("row", TABLE, ids=lambda row: row.name)
def test_descriptions_hold_for_every_dtype(dz, row):
    tried = 0
    for case, dtype in zip(row.cases() * len(DTYPES), DTYPES * 8):
        if dtype == "bool" and row.name in ("square", "pow"):  # which NumPy's versions differ on
            continue
        args = [np.array(abs(a), dtype) if is_float_array(a) else a for a in case.args]
        try:
            result = getattr(dz.functions, row.name)(*args, **case.kwargs)
        except (TypeError, ValueError):  # NumPy will not negate booleans, for one
            continue
        tried += 1
        for f in dz.gradients.ancestors(result if isinstance(result, list) else [result]):
            with about(row, case):
                specs = dz.as_tuple(f.describe(*f.inputs))
                assert [(spec.shape, spec.dtype) for spec in specs] == f.output_types, (
                    type(f),
                    dtype,
                )
    assert tried


OPEN = {
    "a row": lambda p: p[7],
    "the last rows": lambda p: p[-20:, 1:],
    "listed rows": lambda p: p[[31, 0], None],
    "four parts": lambda p: p.reshape(4, -1),
    "pairs": lambda p: p.T.reshape(3, -1, 16).sum(axis=1),
    "with fixed rows": lambda p: p * np.ones((32, 1)),
    "a product over the batch": lambda p: np.ones((2, 32)) @ p,
}


@on_steps(64)
@pytest.mark.parametrize("name", OPEN)
def test_an_open_size_is_settled_when_the_graph_runs(dz, name):
    def outputs(x):
        y = OPEN[name](x)
        return [y, *dz.grad([y * y], [x])]

    p, array = dz.placeholder((None, 3)), np.arange(96.0).reshape(32, 3)
    for got, right in zip(dz.evaluate(outputs(p), {p: array}), outputs(dz.Variable(array))):
        assert_close(got, right.data)


@on_steps(64)
def test_a_function_that_describes_itself_is_never_tried_out(dz):
    class Cholesky(dz.Function):
        keeps_notes = True

        def describe(self, a):
            return dz.Spec(a.shape, a.dtype)

        def forward(self, a):
            return np.linalg.cholesky(a)

    p = dz.placeholder((2, 2))
    assert_close(Cholesky()(p).eval({p: 4 * np.eye(2)}), 2 * np.eye(2))


def test_nothing_is_learnt_by_catching_every_error():
    files = source.files(catalog.steps()[-1])
    libraries = ("utils/hub.py", "cuda.py")  # these say why a download or a GPU does not work
    code = "".join(text for name, text in files.items() if name not in libraries)
    assert re.findall(r"except Exception|except:|pickle\.dumps|suppress\(Exception", code) == []
