"""What judges share: comparing numbers, and explaining an error on good evidence."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .registry import Wrong


def shown(value: Any) -> str:
    """A value on one line, with an array rounded, and shortened if it is long."""
    if not isinstance(value, np.ndarray | np.generic) or value.dtype.kind not in "fiu":
        return repr(sorted(value) if isinstance(value, set) else value)
    text = np.array2string(
        np.asarray(value), threshold=12, separator=", ", formatter={"all": "{:g}".format}
    )
    return " ".join(text.split())


def expect(given: str, got: Any, right: Any, advice: str = "") -> None:
    """Require a number, an array or a variable to have the shape and the values of `right`."""
    array = np.asarray(
        got if isinstance(got, np.ndarray | np.generic) else getattr(got, "data", got)
    )
    right = np.asarray(right)
    if array.dtype.kind not in "fiu":
        raise Wrong(f"{given} gave {got!r}, not {shown(right)}.")
    if array.shape != right.shape or not np.allclose(array, right):
        raise Wrong(f"{given} gave {shown(array)}, not {shown(right)}. {advice}".strip())


@contextmanager
def explained(kind: type[Exception], evidence: str, cause: str) -> Iterator[None]:
    """Name the cause of an error whose message contains `evidence`. Any other passes through."""
    try:
        yield
    except kind as error:
        if evidence not in str(error):
            raise
        raise Wrong(cause) from None
