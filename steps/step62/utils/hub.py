"""Files that others have published on the Hugging Face Hub."""

import json
from pathlib import Path
from typing import Any

from ..core import Array
from .files import FilePath


def hub_file(source: FilePath, name: str) -> Path:
    """Find one file of a model. `source` is a folder on this computer, or a name on the Hub."""
    folder = Path(source).expanduser()
    if isinstance(source, Path) or folder.is_absolute() or folder.is_dir():
        if not (folder / name).is_file():
            raise FileNotFoundError(f"there is no {name} in {source}")
        return folder / name
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(str(source), name))


def read_settings(source: FilePath, *keys: str) -> list[Any]:
    """Look these keys up in a model's settings."""
    path = hub_file(source, "config.json")
    try:
        settings = json.loads(path.read_bytes())
        return [settings[key] for key in keys]
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError(f"{path} is damaged, or lacks a setting: {error}") from error


def read_tensors(source: FilePath) -> dict[str, Array]:
    """Read a model's weights, under the names that its authors gave them."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    path = hub_file(source, "model.safetensors")
    try:
        return load_file(path)
    except SafetensorError as error:
        raise ValueError(f"{path} is damaged, or is no safetensors file: {error}") from error
