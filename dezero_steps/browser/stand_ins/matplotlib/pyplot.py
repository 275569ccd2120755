"""Accept plotting commands and draw nothing, so that the rest of a plot's cell still runs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dezero_steps.browser import page


class Blank:
    """A figure, a pair of axes, or anything that their methods return."""

    def __getattr__(self, name: str) -> "Blank":
        if name.startswith("_"):  # or NumPy would take it for an array
            raise AttributeError(name)
        return self

    def __call__(self, *args: Any, **options: Any) -> "Blank":
        return self

    def __getitem__(self, key: Any) -> "Blank":
        return self

    def __iter__(self) -> Iterator["Blank"]:
        yield self  # as in `(line,) = ax.plot(...)`

    def __repr__(self) -> str:
        return "<part of a plot>"

    def subplots(self, nrows: int = 1, ncols: int = 1, squeeze: bool = True, **options: Any) -> Any:
        grid = np.empty((nrows, ncols), object)
        grid.fill(self)
        return grid.squeeze()[()] if squeeze else grid

    subfigures = subplots


def subplots(*args: Any, **options: Any) -> tuple[Blank, Any]:
    return Blank(), Blank().subplots(*args, **options)


def show() -> None:
    page.plot()


def __getattr__(name: str) -> Blank:
    return getattr(Blank(), name)
