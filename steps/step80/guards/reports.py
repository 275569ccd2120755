"""Telling users of a mistake, at the line of their own that made it."""

import contextlib
import functools
import linecache
import os
import sys
import warnings
from collections.abc import Sequence
from types import FrameType
from typing import Any, NamedTuple

# The files whose lines are of no interest to a user: ours, and two of Python's.
NOT_THEIRS = (
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    contextlib.__file__,
    functools.__file__,
)


class GradientWarning(UserWarning):
    """The program runs, but its gradients, or what it trains, are probably not what was meant."""


class Line(NamedTuple):
    """A line of a program. It prints with its text."""

    file: str
    number: int

    def __str__(self) -> str:
        text = linecache.getline(self.file, self.number).strip()
        # A notebook's cell has a made-up file name, which would tell the user nothing.
        home = f" of {os.path.basename(self.file)}" if os.path.isfile(self.file) else ""
        return f"line {self.number}{home}" + (f" (`{text}`)" if text else "")


def user_frame() -> tuple[FrameType, int]:
    """Climb the stack of calls until we leave the framework. Return the frame, and the height."""
    frame, height = sys._getframe(1), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(NOT_THEIRS):
        frame, height = frame.f_back, height + 1
    return frame, height


def user_line() -> Line:
    """The line of the user's program that is running."""
    frame, _ = user_frame()
    return Line(frame.f_code.co_filename, frame.f_lineno)


def warn(message: str) -> None:
    """Give a `GradientWarning` that points at the user's line, and not at ours."""
    warnings.warn(message, GradientWarning, stacklevel=user_frame()[1])


def check_has_graph(ys: Sequence[Any], xs: Sequence[Any] = ()) -> None:
    """Warn of a backward pass that starts only from values which were computed with no graph."""
    if ys and all(getattr(y, "is_result", False) and not y.creator and y not in xs for y in ys):
        warn(
            "this was computed with no graph, so no gradient can flow back from it. Compute it "
            "outside no_grad or, if it is itself a gradient, with create_graph=True"
        )
