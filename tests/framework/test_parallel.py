"""Real MPI jobs of one and of two processes, on this machine."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from dezero_steps import catalog, programs
from tests.framework.harness import assert_close

MPIEXEC = shutil.which("mpiexec", path=programs.search_path())
EXAMPLE = catalog.ROOT / "examples" / "data_parallel.py"

pytestmark = pytest.mark.skipif(
    not (MPIEXEC and find_spec("mpi4py")), reason="needs mpiexec and mpi4py: install the mpi extra"
)


def launch(ranks, script, *arguments):
    """Run a job. If it hangs, the time limit fails the test."""
    run = [sys.executable, "-m", "dezero_steps", "run", script, *arguments]
    return subprocess.run(
        [MPIEXEC, "-n", str(ranks), *run],
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        cwd=catalog.ROOT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )


# Each rank also trains a twin in the ordinary way, from the same seed and on whole batches.
TRAINING = """
import sys
import dezero, numpy as np
from mpi4py import MPI

rank = MPI.COMM_WORLD.rank

def start(rows, dtype):
    np.random.seed(rank)  # so the ranks disagree about the weights, and about the shuffle
    model = dezero.models.MLP((5, 3))
    dataset = dezero.datasets.Spiral()
    dataset.data, dataset.label = dataset.data[:rows].astype(dtype), dataset.label[:rows]
    model(dataset.data)
    for param in model.params():
        param.data = param.data.astype(dtype)
    optimizer = dezero.optimizers.Adam(0.01).setup(model)
    optimizer.add_hook(dezero.optimizers.ClipGrad(0.5))
    return model, optimizer, dezero.DataLoader(dataset, 8)

def backward(model, x, t):
    model.cleargrads()
    loss = dezero.functions.softmax_cross_entropy(model(x), t)
    loss.backward()
    return loss

def flat(model):
    return np.concatenate([param.data.ravel() for param in model.params()])

results = {}
for rows in (16, 19, 17, 1):
    for dtype in ("float32", "float64"):
        model, optimizer, loader = start(rows, dtype)
        losses = []
        with dezero.DataParallel(model) as team:
            for _ in range(3):
                for x, t in team.batches(loader):
                    losses.append(team.average(backward(model, x, t)))
                    team.average_gradients()
                    optimizer.update()
        results |= {f"{rows} {dtype} weights": flat(model), f"{rows} {dtype} losses": losses}

        model, optimizer, loader = start(rows, dtype)
        losses = []
        for _ in range(3):
            for x, t in loader:
                losses.append(backward(model, x, t).data)
                optimizer.update()
        results |= {f"{rows} {dtype} weights alone": flat(model)}
        results |= {f"{rows} {dtype} losses alone": losses}
np.savez(f"{sys.argv[1]}/rank{rank}.npz", **results)
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two ranks")
    (folder / "train.py").write_text(TRAINING)
    job = launch(2, folder / "train.py", folder)
    assert job.returncode == 0, job.stderr
    return [dict(np.load(folder / f"rank{rank}.npz")) for rank in range(2)]


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-12)])
@pytest.mark.parametrize("rows", [16, 19, 17, 1], ids=["even", "last-3", "last-1", "one-row"])
@pytest.mark.parametrize("what", ["weights", "losses"])
def test_two_ranks_equal_one_process(trained, rows, dtype, tolerance, what):
    (first, second), key = trained, f"{rows} {dtype} {what}"
    assert first[key].dtype == dtype
    assert_close(first[key], first[f"{key} alone"], tolerance)
    np.testing.assert_array_equal(second[key], first[key])
    assert not np.allclose(second[f"{key} alone"], first[key]), "left alone, rank 1 must differ"


ACCIDENT = """
import sys
import dezero
from mpi4py import MPI

rank = MPI.COMM_WORLD.rank
with dezero.DataParallel(dezero.layers.Linear(1, in_size={in_size})) as team:
    if rank == {rank}:
        {accident}
    team.average_gradients()
"""


@pytest.mark.parametrize(
    ("rank", "in_size", "accident", "words"),
    [
        (0, "2", "raise KeyError('planted')", "KeyError: 'planted'"),
        (1, "2", "raise KeyError('planted')", "KeyError: 'planted'"),
        (1, "2", "sys.exit('no file')", "SystemExit: no file"),
        (1, "2 + rank", "pass", "W has shape (2, 1), not (3, 1)"),
    ],
    ids=["error-on-0", "error-on-1", "exit", "different-models"],
)
def test_an_error_on_one_rank_ends_the_job(tmp_path, rank, in_size, accident, words):
    script = tmp_path / "accident.py"
    script.write_text(ACCIDENT.format(rank=rank, in_size=in_size, accident=accident))
    job = launch(2, script)
    assert job.returncode != 0
    assert f"rank {rank} failed" in job.stderr and words in job.stderr


def test_the_example_learns_the_same_on_one_rank_and_on_two():
    figures = []
    for ranks in (1, 2):
        job = launch(ranks, EXAMPLE, "--epochs", "1", "--batch", "333")  # the last batch has 5 rows
        assert job.returncode == 0, job.stderr
        ((loss, accuracy),) = re.findall(r"loss (\S+), test accuracy (\S+)%", job.stdout)
        figures.append((float(loss), float(accuracy)))
    assert figures[1] == pytest.approx(figures[0], rel=0.01)
    assert figures[1][1] > 30  # guessing gets 10


def test_the_example_names_missing_data(tmp_path):
    job = launch(2, EXAMPLE, "--data", tmp_path / "nowhere")
    assert job.returncode != 0
    assert "nowhere" in job.stderr and "Traceback" not in job.stderr
