"""Without CuPy, or without a driver, the framework says what is lacking."""

import sys

import numpy as np
import pytest

from tests.framework.harness import on_steps


@pytest.fixture(params=["CuPy", "driver"])
def lacking(request, fake_cupy, monkeypatch):
    """Take one of them away, and give the words that the error must have."""

    def no_driver():
        raise fake_cupy.CUDARuntimeError("cudaErrorInsufficientDriver")

    if request.param == "CuPy":
        monkeypatch.setitem(sys.modules, "cupy", None)
        return "needs CuPy.*install"
    monkeypatch.setattr(fake_cupy.cuda.runtime, "getDeviceCount", no_driver)
    return "no NVIDIA GPU with a working driver: cudaErrorInsufficientDriver"


@on_steps(52)
def test_moving_fails_with_the_cause_and_the_cpu_still_works(dz, lacking, capfd):
    assert dz.cuda.gpu_enable is False
    model, loader = dz.models.MLP((3,)), dz.DataLoader(dz.datasets.Spiral(), 10)
    for thing in [dz.Variable(np.ones(2)), dz.Variable(None), model, loader]:
        with pytest.raises(RuntimeError, match=lacking):
            thing.to_gpu()
    x, t = next(loader)
    dz.functions.softmax_cross_entropy(model(x), t).backward()
    assert isinstance(model.l0.W.grad.data, np.ndarray)
    assert capfd.readouterr() == ("", "")


@on_steps(52)
def test_a_card_without_the_cuda_libraries_is_no_gpu(dz, fake_cupy, monkeypatch):
    def no_compiler(x):
        raise OSError("libnvrtc.so.12: cannot open shared object file")

    assert dz.cuda.gpu_enable is True and fake_cupy.host_copies == []
    monkeypatch.setattr(fake_cupy, "square", no_compiler)
    assert dz.cuda.gpu_enable is False
    with pytest.raises(RuntimeError, match=r"cannot run a kernel.*\[ctk\].*libnvrtc"):
        dz.cuda.load_cupy(trial=True)
