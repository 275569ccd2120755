"""Switches that change how the framework behaves, and safe ways to flip them."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from .levels import Level


class Settings(threading.local):
    """The framework's switches. Each thread sees its own, starting from these defaults."""

    enable_backprop = True  # do functions record the graph?
    train = True  # are dropout and batch norm in training mode?
    level: Any = Level()  # the innermost transformation at work


Config = Settings()


@contextlib.contextmanager
def using_config(name: str, value: Any) -> Iterator[None]:
    """Set a switch for the length of a `with` block, and put it back even after an error."""
    previous = getattr(Config, name)
    setattr(Config, name, value)
    try:
        yield
    finally:
        setattr(Config, name, previous)


def no_grad() -> contextlib.AbstractContextManager[None]:
    """Compute without recording a graph: `with no_grad(): ...`."""
    return using_config("enable_backprop", False)


def test_mode() -> contextlib.AbstractContextManager[None]:
    """Use a model instead of training it: `with test_mode(): ...`."""
    return using_config("train", False)
