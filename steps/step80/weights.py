"""Weights files: an .npz archive with one array for each parameter, under its path ("l0/W")."""

import zipfile
import zlib
from collections.abc import Mapping

import numpy as np

from . import cuda
from .core import Array, Parameter
from .utils.files import FilePath, atomic_file

MAX_BYTES = 16 * 2**30  # unpacked; some thirty times VGG16
# What reading a broken archive may raise, depending on which bytes are broken.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, MemoryError, OSError, RuntimeError, ValueError)


def _names_of(params: Mapping[str, Parameter]) -> dict[Parameter, list[str]]:
    """List each parameter's names, the most direct first. A shared one has several."""
    names: dict[Parameter, list[str]] = {param: [] for param in params.values()}
    for name in sorted(params, key=lambda name: name.count("/")):
        names[params[name]].append(name)
    return names


def arrays_of(params: Mapping[str, Parameter]) -> dict[str, Array]:
    """Name the array of each parameter, once."""
    unique = {names[0]: param for param, names in _names_of(params).items()}
    if unsized := [name for name, param in unique.items() if param.data is None]:
        raise ValueError(f"{', '.join(unsized)}: no size yet. Call the model once before saving")
    return {name: param.data for name, param in unique.items()}


def save(params: Mapping[str, Parameter], path: FilePath) -> None:
    """Write each parameter once."""
    write(arrays_of(params), path)


def write(arrays: Mapping[str, Array], path: FilePath) -> None:
    """Write an archive. If this fails or is interrupted, an older file stays whole."""
    with atomic_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, cuda.as_numpy(array), allow_pickle=False)


def read(path: FilePath) -> dict[str, Array]:
    """Read every array of a weights file. Pickled objects, which could run code, are refused."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES} bytes")
                if broken := archive.zip.testzip():  # NumPy alone may stop short of the checksum
                    raise ValueError(f"{broken} fails its checksum")
                return {name: np.asarray(archive[name]) for name in archive.files}
        except DAMAGE as error:
            raise ValueError(f"{path} is damaged, or is no weights file: {error}") from error


def assign(params: Mapping[str, Parameter], arrays: Mapping[str, Array], source: str) -> None:
    """Put the arrays into the parameters, but only after checking that all of them fit."""
    faults = [f"{name} is not in the model" for name in arrays if name not in params]
    found = {}
    for param, names in _names_of(params).items():
        name = next((name for name in names if name in arrays), None)
        if name is None:
            faults.append(f"{names[0]} is missing")
        elif arrays[name].dtype.kind not in "fiub":
            faults.append(f"{name} holds {arrays[name].dtype}, not numbers")
        elif param.data is not None and param.shape != arrays[name].shape:
            faults.append(f"{name} has shape {arrays[name].shape}, not {param.shape}")
        else:
            found[param] = arrays[name]
    if faults:
        raise ValueError(f"{source} does not fit this model: {'; '.join(faults)}")

    xp = cuda.get_array_module(*found)
    for param, array in found.items():
        if param.data is None:
            param.data = xp.array(array, order="C")
        elif cuda.is_on_gpu(param) or param.data.flags.writeable:
            param.data[...] = cuda.get_array_module(param).asarray(array)  # same dtype, same device
            param.mark_changed()
        else:  # a NumPy scalar, or a read-only view
            param.data = array.astype(param.dtype)
