"""Save a layer's parameters to a file, and load them again."""

import errno
import pickle
import zipfile

import numpy as np
import pytest

from dezero_steps.testing import expect, part

X = np.array([[1, -2, 3]], np.float32)


def called(dz):
    model = dz.models.MLP((4, 2))
    model(X)
    return model


def fitting_arrays():
    shapes = {"l0/W": (3, 4), "l0/b": (4,), "l1/W": (4, 2), "l1/b": (2,)}
    return {name: np.full(shape, 0.5) for name, shape in shapes.items()}


class Announces:
    """Prints when it is unpickled."""

    def __reduce__(self):
        return print, ("unpickled",)


part(
    "save",
    """
    Define `Layer.save_weights(self, path)`. It writes an .npz archive, as `np.savez` does, with the
    data of each parameter. An array's key is the attributes that lead to it, joined with slashes,
    such as "l0/W". Step 44's `named_params` yields those paths.
    """,
    covers="Layer.save_weights _names_of save",
    where={
        "layers/base.py": "Add `Layer.save_weights`.",
        "weights.py": "The course makes this file for the code that writes the archive.",
    },
    extra="""
    - The file has exactly the given name, with no ".npz" added.
    - If the save fails or is interrupted, an older file stays whole, and no other file is left.
    - A parameter that has no data yet is a ValueError, and nothing is written.
    """,
)


def test_arrays_are_stored_under_their_paths(dz, tmp_path):
    """Every Linear calls its weights W, so a key needs the whole path, joined with slashes."""
    model = called(dz)
    model.save_weights(str(tmp_path / "m.npz"))
    with np.load(tmp_path / "m.npz") as archive:
        expect("the keys of an MLP", " ".join(sorted(archive.files)), "l0/W l0/b l1/W l1/b")
        expect("the array under l1/W", archive["l1/W"], model.l1.W, rtol=0, atol=0)


@pytest.mark.extra
@pytest.mark.parametrize("name", ["m.bin", "重み 1"])
def test_the_file_has_exactly_the_given_name(dz, tmp_path, name):
    """Given a name, np.savez adds ".npz" to it. Give it an open file."""
    called(dz).save_weights(str(tmp_path / name))
    expect(f"the files after saving to {name}", " ".join(f.name for f in tmp_path.iterdir()), name)


@pytest.mark.extra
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


@pytest.mark.extra
def test_saving_before_the_first_call_is_refused(dz, tmp_path):
    """A file without the weights would fail only at loading, when it is too late."""
    with pytest.raises(ValueError):
        dz.models.MLP((4, 2)).save_weights(tmp_path / "m.npz")
    expect("the number of files", len(list(tmp_path.iterdir())), 0)


part(
    "load",
    """
    Define `Layer.load_weights(self, path)`. It reads such an archive, and sets the data of each of
    the layer's parameters from the array under its path, also if it has no data yet. The Parameter
    objects stay the same.
    """,
    covers="Layer.load_weights weights.py",
    where={
        "layers/base.py": "Add `Layer.load_weights`.",
        "weights.py": "The course adds the code that reads and checks the archive here.",
    },
    extra="""
    - A parameter that has data keeps its dtype.
    - A missing array, an extra one or a wrong shape is a ValueError that names the key. A damaged
      file is a ValueError that names the file. Either way the model is unchanged.
    - A pickle, as the file or inside it, is a ValueError, and is never unpickled.
    """,
)


def test_a_new_model_gives_the_saved_answers(dz, tmp_path):
    """Loading must fill parameters that have no size yet, and the first call must keep them."""
    model, twin = called(dz), dz.models.MLP((4, 2))
    model.l1.b.data += 1
    model.save_weights(str(tmp_path / "m.npz"))
    twin.load_weights(str(tmp_path / "m.npz"))
    expect("the loaded model's output", twin(X), model(X), rtol=0, atol=0)


def test_loading_sets_the_existing_parameters(dz, tmp_path):
    """Set each parameter's data. Other code may hold the Parameter itself, so that must stay."""
    np.savez(tmp_path / "m.npz", **fitting_arrays())
    model = called(dz)
    W = model.l0.W
    model.load_weights(str(tmp_path / "m.npz"))
    expect("the Parameter that was l0/W, after loading halves", W, np.full((3, 4), 0.5))


@pytest.mark.extra
def test_loading_keeps_the_dtype(dz, tmp_path):
    """Convert each array to the dtype that its parameter had."""
    np.savez(tmp_path / "m.npz", **fitting_arrays())
    model = called(dz)
    dtype = model.l0.W.dtype
    model.load_weights(tmp_path / "m.npz")
    expect(f"the dtype of a {dtype} l0/W after loading float64", model.l0.W.dtype, dtype)


@pytest.mark.extra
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


@pytest.mark.extra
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


@pytest.mark.extra
def test_nothing_is_unpickled(dz, tmp_path, capsys):
    """Reading a pickle can run code, so load with allow_pickle=False."""
    np.savez(tmp_path / "inside.npz", **fitting_arrays() | {"l1/b": np.array([Announces()] * 2)})
    (tmp_path / "whole.npz").write_bytes(pickle.dumps(Announces()))
    for name in ["inside.npz", "whole.npz"]:
        with pytest.raises(ValueError):
            called(dz).load_weights(tmp_path / name)
    expect("code in the file ran", "unpickled" in capsys.readouterr().out, False)
