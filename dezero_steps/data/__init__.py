"""The small data that lets the lessons run offline. README.md gives each source and licence."""

import os
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..errors import CourseError, suggestion

_HERE = Path(__file__).resolve().parent
FASHION_SLICE = _HERE / "fashion-mnist"  # 5,000 training and 1,000 test images, as IDX files
PHOTO = _HERE / "cat.jpg"

# The class that reads each named source, and its folder. With no folder, the class downloads.
_SOURCES = {
    "slice": ("FashionMNIST", FASHION_SLICE),
    "fashion": ("FashionMNIST", None),
    "mnist": ("MNIST", None),
}


def text() -> str:
    """Half a megabyte of ASCII narrative from the King James Bible, one verse to a line."""
    return (_HERE / "kjv.txt").read_text(encoding="ascii")


def pytorch_port() -> dict[str, np.ndarray]:
    """The inputs, weights and results of the PyTorch program in `pytorch_program.py`."""
    with np.load(_HERE / "pytorch_port.npz") as arrays:
        return dict(arrays)


def images(
    step: ModuleType, source: str | os.PathLike[str] = "slice", **options: Any
) -> tuple[Any, Any]:
    """Return a training set and a test set of 28×28 images, as data sets of the snapshot `step`.

    source: "slice" is the bundled part of Fashion-MNIST. "fashion" and "mnist" download the whole
        of Fashion-MNIST or MNIST. Anything else names a folder with the four IDX files of either.
    Other keywords, such as `transform`, go to both data sets.
    """
    name, folder = _locate(source)
    dataset = getattr(getattr(step, "datasets", None), name, None)
    if dataset is None:
        given = getattr(step, "__name__", step)
        raise CourseError(f"images needs a snapshot from step51 on: {given} has no {name}.")
    train, test = (dataset(train=train, folder=folder, **options) for train in (True, False))
    return train, test


def _locate(source: str | os.PathLike[str]) -> tuple[str, Path | None]:
    if isinstance(source, str) and source in _SOURCES:
        return _SOURCES[source]
    if isinstance(source, str | os.PathLike) and os.path.isdir(os.path.expanduser(source)):
        return "FashionMNIST", Path(source).expanduser()
    raise CourseError(
        f"The source {str(source)!r} is not {', '.join(map(repr, _SOURCES))} or a folder."
        + suggestion(str(source), _SOURCES)
    )
