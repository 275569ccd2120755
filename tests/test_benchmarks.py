"""The benchmark must give each engine the same work. Nothing here judges a time."""

import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import comparison, problems, with_dezero
from benchmarks.__main__ import main
from dezero_steps import step60, step79


def torch_layout(workload, model):
    """Our parameters, as the arrays of the PyTorch model."""
    if workload != "lstm":
        tables = {model.tokens.W, model.positions.W} if workload == "gpt" else ()
        return [p.data.T if p.ndim == 2 and p not in tables else p.data for p in model.params()]
    from_x = [getattr(model.cell, f"x2{gate}") for gate in "ifuo"]
    from_h = [getattr(model.cell, f"h2{gate}") for gate in "ifuo"]
    Wx, Wh = (np.vstack([layer.W.data.T for layer in layers]) for layers in (from_x, from_h))
    b = np.hstack([layer.b.data for layer in from_x])
    return [Wx, Wh, b, 0 * b, model.head.W.data.T, model.head.b.data]


@pytest.mark.parametrize("workload", problems.WORKLOADS)
def test_pytorch_does_the_same_work(workload):
    torch = pytest.importorskip("torch")
    from benchmarks import with_torch

    np.random.seed(0)
    ours, theirs = (
        with_dezero.Workloads(step79 if workload == "gpt" else step60),
        with_torch.Workloads(),
    )
    our_step, their_step = getattr(ours, workload)(), getattr(theirs, workload)()
    if hasattr(ours, "model"):
        arrays = torch_layout(workload, ours.model)
        for param, array in zip(theirs.model.parameters(), arrays, strict=True):
            assert param.shape == array.shape
            param.data = torch.tensor(array)
    assert float(our_step()) == pytest.approx(float(their_step()), rel=1e-4)
    if workload != "lstm":  # where PyTorch has two biases for each gate, and moves both
        assert float(our_step()) == pytest.approx(float(their_step()), rel=1e-2)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("workload", ["scalar", "cnn_strided", "gru", "elementwise"])
def test_compiled_steps_do_the_same_work(workload, tmp_path, monkeypatch):
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path))
    results = []
    for compiled in (False, True):
        np.random.seed(0)
        step = getattr(with_dezero.Workloads(step79, compiled), workload)()
        results.append([float(step()) for _ in range(3)])
    assert results[1] == pytest.approx(results[0], rel=1e-3)


def test_rounds_alternate_and_a_failing_engine_is_reported(tmp_path, monkeypatch):
    calls = []

    def run_worker(engine, workload, seconds, gpu, cache):
        calls.append(engine)
        if engine == "book":
            raise RuntimeError("No module named 'dezero'")
        return {"seconds": 0.002 if engine == "PyTorch" else 0.003, "bytes": 5e6, "first": 1.0}

    monkeypatch.setattr(comparison, "run_worker", run_worker)
    chart = tmp_path / "chart.png"
    result = CliRunner().invoke(main, ["--workload=wide", "--rounds=2", f"--chart={chart}"])
    assert calls == ["PyTorch", "step 60", "book", "step 60", "PyTorch"]
    assert "1.50 (1.50–1.50)" in result.stdout
    assert "book did not run wide: No module named 'dezero'" in result.stderr
    assert chart.read_bytes().startswith(b"\x89PNG")


def test_a_worker_reports_from_its_own_process(tmp_path):
    assert comparison.run_worker("step 60", "scalar", 0, False, tmp_path).keys() == {
        "seconds",
        "bytes",
        "first",
    }
