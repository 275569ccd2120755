"""Save a layer's parameters to a file, and load them again, without ever losing either copy.

- `Layer.save_weights(self, path)` writes an .npz archive to exactly that path. Each array is stored
  under its path of attributes, such as "l0/W". If the save fails, an older file stays whole and no
  other file is left. A parameter that has no data yet is a ValueError.
- `Layer.load_weights(self, path)` sets every parameter, also one that has no data yet. One that has
  data keeps its dtype.
- A missing array, an extra one or a wrong shape is a ValueError that names the array. A damaged
  file is a ValueError that names the file. Either way the model is unchanged. Never unpickle.
"""

import errno
import pickle
import zipfile

import numpy as np
import pytest

from dezero_steps.testing import expect

X = np.array([[1, -2, 3]], np.float32)


def called(dz):
    model = dz.models.MLP((4, 2))
    model(X)
    return model


def fitting_arrays():
    shapes = {"l0/W": (3, 4), "l0/b": (4,), "l1/W": (4, 2), "l1/b": (2,)}
    return {name: np.full(shape, 0.5) for name, shape in shapes.items()}


def test_a_new_model_gives_the_saved_answers(dz, tmp_path):
    """Loading must fill parameters that have no size yet, and the first call must keep them."""
    model, twin = called(dz), dz.models.MLP((4, 2))
    model.l1.b.data += 1
    model.save_weights(tmp_path / "m.npz")
    twin.load_weights(tmp_path / "m.npz")
    expect("the loaded model's output", twin(X), model(X), rtol=0, atol=0)


def test_arrays_are_stored_under_their_paths(dz, tmp_path):
    """Every Linear calls its weights W, so a key needs the whole path, joined with slashes."""
    called(dz).save_weights(tmp_path / "m.npz")
    with np.load(tmp_path / "m.npz") as archive:
        expect("the keys of an MLP", " ".join(sorted(archive.files)), "l0/W l0/b l1/W l1/b")


@pytest.mark.parametrize("name", ["m.bin", "重み 1"])
def test_the_file_has_exactly_the_given_name(dz, tmp_path, name):
    """Given a name, np.savez adds ".npz" to it. Give it an open file."""
    called(dz).save_weights(str(tmp_path / name))
    expect(f"the files after saving to {name}", " ".join(f.name for f in tmp_path.iterdir()), name)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "disk full")])
def test_a_failed_save_leaves_the_old_file(dz, tmp_path, monkeypatch, error):
    """Opening the target empties it. Write a draft, and rename that once it is complete."""
    path = tmp_path / "m.npz"
    path.write_bytes(b"the old weights")
    original = zipfile.ZipFile.open

    def fail_on_the_second_array(archive, *args, **options):
        if archive.namelist():
            raise error
        return original(archive, *args, **options)

    monkeypatch.setattr(zipfile.ZipFile, "open", fail_on_the_second_array)
    with pytest.raises(type(error)):
        called(dz).save_weights(path)
    expect("the old file is whole", path.read_bytes() == b"the old weights", True)
    expect("the number of files", len(list(tmp_path.iterdir())), 1)


def test_saving_before_the_first_call_is_refused(dz, tmp_path):
    """A file without the weights would fail only at loading, when it is too late."""
    with pytest.raises(ValueError):
        dz.models.MLP((4, 2)).save_weights(tmp_path / "m.npz")
    expect("the number of files", len(list(tmp_path.iterdir())), 0)


def test_loading_keeps_the_parameter_and_its_dtype(dz, tmp_path):
    """Set the data of the existing parameter, converted to the dtype that it had."""
    np.savez(tmp_path / "m.npz", **fitting_arrays())
    model = called(dz)
    W = model.l0.W
    model.load_weights(tmp_path / "m.npz")
    expect("l0/W after loading", W, np.full((3, 4), 0.5))
    expect("its dtype after loading float64", W.dtype, np.dtype(np.float32))


@pytest.mark.parametrize(
    "name, array",
    [("l1/b", None), ("l2/W", np.ones(2)), ("l1/W", np.ones((2, 4))), ("l1/b", np.ones(1))],
    ids=["missing", "extra", "transposed", "broadcastable"],
)
def test_a_misfit_is_named_and_changes_nothing(dz, tmp_path, name, array):
    """Check every key and shape before assigning anything."""
    arrays = fitting_arrays() | {name: array}
    np.savez(tmp_path / "m.npz", **{key: a for key, a in arrays.items() if a is not None})
    model = called(dz)
    before = model(X)
    with pytest.raises(ValueError, match=name):
        model.load_weights(tmp_path / "m.npz")
    expect("the output after a refused load", model(X), before)


@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_cut_off_file_is_named_and_changes_nothing(dz, tmp_path, kept):
    """Turn the zip library's error into a ValueError that says which file is damaged."""
    path = tmp_path / "cut.npz"
    np.savez(path, **fitting_arrays())
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    model = called(dz)
    before = model(X)
    with pytest.raises(ValueError, match="cut.npz"):
        model.load_weights(path)
    expect("the output after a refused load", model(X), before)


class Announces:
    """Prints when it is unpickled."""

    def __reduce__(self):
        return print, ("unpickled",)


def test_nothing_is_unpickled(dz, tmp_path, capsys):
    """Reading a pickle can run code, so load with allow_pickle=False."""
    np.savez(tmp_path / "inside.npz", **fitting_arrays() | {"l1/b": np.array([Announces()] * 2)})
    (tmp_path / "whole.npz").write_bytes(pickle.dumps(Announces()))
    for name in ["inside.npz", "whole.npz"]:
        with pytest.raises(ValueError):
            called(dz).load_weights(tmp_path / name)
    expect("code in the file ran", "unpickled" in capsys.readouterr().out, False)
