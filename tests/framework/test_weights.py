"""Weights files that were saved once load on every later step, as docs/weights.md promises."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from dezero_steps import catalog

FIXTURES = Path(__file__).parent / "fixtures"
MODELS = runpy.run_path(str(FIXTURES / "make.py"))
FIRST_STEP = {"version1_nested": 53, "book_mlp": 53, "book_conv": 57, "book_lstm": 60}


@pytest.fixture(params=catalog.steps()[52:], ids=lambda step: step.module_name)
def dz(request):
    return request.param.load()


@pytest.mark.parametrize("sized", [False, True], ids=["new", "called"])
@pytest.mark.parametrize(
    "name, step",
    [
        pytest.param(name, step, id=f"{name}-{step.module_name}")
        for name, first in FIRST_STEP.items()
        for step in catalog.steps()[first - 1 :]
    ],
)
def test_an_old_file_gives_its_recorded_output(name, step, sized):
    dz = step.load()
    record = json.loads((FIXTURES / f"{name}.json").read_text())
    x = np.array(record["x"], np.float32)
    model = MODELS[name.split("_")[1]](dz)
    if sized:
        model(x)
    model.load_weights(FIXTURES / f"{name}.npz")
    with dz.test_mode() if name == "book_conv" else dz.no_grad():
        np.testing.assert_allclose(model(x).data, record["y"], rtol=1e-5, atol=1e-6)


def test_saving_still_writes_version_1(dz, tmp_path):
    model = MODELS["nested"](dz)
    model.load_weights(FIXTURES / "version1_nested.npz")
    model.save_weights(tmp_path / "again.npz")
    with np.load(FIXTURES / "version1_nested.npz") as old, np.load(tmp_path / "again.npz") as new:
        assert sorted(new.files) == sorted(old.files)
        for name in old.files:
            np.testing.assert_array_equal(new[name], old[name], strict=True)


def test_a_changed_bit_in_an_array_is_noticed(dz, tmp_path):
    content = bytearray((FIXTURES / "version1_nested.npz").read_bytes())
    with np.load(FIXTURES / "version1_nested.npz") as archive:
        content[content.index(archive["again/W"].tobytes())] ^= 1
    (tmp_path / "flipped.npz").write_bytes(content)
    with pytest.raises(ValueError, match="flipped.npz is damaged"):
        MODELS["nested"](dz).load_weights(tmp_path / "flipped.npz")


def test_a_file_sent_as_text_is_refused(dz, tmp_path):
    content = (FIXTURES / "version1_nested.npz").read_bytes()
    (tmp_path / "crlf.npz").write_bytes(content.replace(b"\n", b"\r\n"))
    with pytest.raises(ValueError, match="crlf.npz is damaged"):
        MODELS["nested"](dz).load_weights(tmp_path / "crlf.npz")


def test_the_limit_counts_unpacked_bytes(dz, tmp_path, monkeypatch):
    monkeypatch.setattr(dz.weights, "MAX_BYTES", 10_000)
    np.savez_compressed(tmp_path / "big.npz", W=np.zeros((100, 100)))
    assert (tmp_path / "big.npz").stat().st_size < 10_000
    with pytest.raises(ValueError, match="limit of 10000 bytes"):
        dz.layers.Linear(100, nobias=True).load_weights(tmp_path / "big.npz")


def test_every_fault_is_listed(dz, tmp_path):
    np.savez(tmp_path / "m.npz", W=np.array([["a"]]), extra=np.ones(1))
    with pytest.raises(ValueError, match="extra is not in the model; W holds .*; b is missing"):
        dz.layers.Linear(1).load_weights(tmp_path / "m.npz")


@pytest.mark.parametrize("name", ["file", "allow_pickle"])
def test_any_name_and_a_scalar_make_the_round_trip(dz, tmp_path, name):
    layer, param = dz.Layer(), dz.Parameter(np.array(3.0))
    setattr(layer, name, param)
    layer.save_weights(tmp_path / "m.npz")
    param.data = param.data - 1  # now a NumPy scalar, which cannot be assigned into
    layer.load_weights(tmp_path / "m.npz")
    assert param.data == 3


@pytest.mark.parametrize("offset", [8, 10], ids=["flags", "compression"])
def test_a_damaged_table_of_contents_is_named(dz, tmp_path, offset):
    content = bytearray((FIXTURES / "version1_nested.npz").read_bytes())
    content[content.index(b"PK\x01\x02") + offset] ^= 1
    (tmp_path / "flipped.npz").write_bytes(content)
    with pytest.raises(ValueError, match="flipped.npz is damaged"):
        MODELS["nested"](dz).load_weights(tmp_path / "flipped.npz")
