"""Files that others have published on the Hugging Face Hub."""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..core import Array
from .files import FilePath

# NumPy's dtype for each that a safetensors file may name. It has no bfloat16, so we take the bits.
THEIR_DTYPES = "BOOL U8 U16 U32 U64 I8 I16 I32 I64 F16 F32 F64 C64 BF16".split()
DTYPES = dict(zip(THEIR_DTYPES, "? u1 u2 u4 u8 i1 i2 i4 i8 f2 f4 f8 c8 u2".split()))


def hub_file(source: FilePath, name: str) -> Path:
    """Find one file of a model. `source` is a folder on this computer, or a name on the Hub."""
    folder = Path(source).expanduser()
    if isinstance(source, Path) or folder.is_absolute() or folder.is_dir():
        if not (folder / name).is_file():
            raise FileNotFoundError(f"there is no {name} in {source}")
        return folder / name
    return _download(str(source), name)


def _download(source: str, name: str) -> Path:
    with warnings.catch_warnings(action="ignore"):  # that a notebook has no widgets to draw bars
        from huggingface_hub import hf_hub_download, utils
    from tqdm import tqdm

    bar = None if utils.are_progress_bars_disabled() else tqdm  # the Hub's own needs a terminal
    try:
        return Path(hf_hub_download(source, name, tqdm_class=bar))
    except (OSError, utils.HFValidationError):
        raise
    except Exception as error:  # each library that may carry the bytes has errors of its own
        raise OSError(f"could not download {name} of {source}: {error!r}") from error


def read_settings(source: FilePath, *keys: str, **optional: Any) -> list[Any]:
    """Look these keys up in a model's settings. An optional key comes with its default."""
    path = hub_file(source, "config.json")
    try:
        settings = optional | json.loads(path.read_bytes())
        return [settings[key] for key in (*keys, *optional)]
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError(f"{path} is damaged, or lacks a setting: {error}") from error


def _to_array(dtype: str, shape: list[int], data: bytes) -> Array:
    array = np.frombuffer(data, DTYPES[dtype])
    if dtype == "BF16":  # the upper half of a float32
        array = (array.astype(np.uint32) << 16).view(np.float32)
    return array.reshape(shape)


def read_tensors(source: FilePath) -> dict[str, Array]:
    """Read a model's weights, under its authors' names for them. bfloat16 becomes float32."""
    from safetensors import SafetensorError, deserialize

    path = hub_file(source, "model.safetensors")
    try:
        tensors = deserialize(path.read_bytes())
    except SafetensorError as error:
        raise ValueError(f"{path} is damaged, or is no safetensors file: {error}") from error
    for name, tensor in tensors:
        if tensor["dtype"] not in DTYPES:
            raise ValueError(f"{name} in {path} has the dtype {tensor['dtype']}, which NumPy lacks")
    return {name: _to_array(**tensor) for name, tensor in sorted(tensors)}
