"""Switches that change how the framework behaves, and safe ways to flip them."""

import threading
from collections.abc import Callable
from typing import Any

from .guards.switches import decorate
from .levels import Level


class Settings(threading.local):
    """The framework's switches. Each thread sees its own, starting from these defaults."""

    enable_backprop = True  # do functions record the graph?
    train = True  # are dropout and batch norm in training mode?
    in_backward = False  # is a backward pass under way?
    level: Any = Level()  # the innermost transformation at work


Config = Settings()


class Switch:
    """One setting of a switch, for a `with` block or for a function that it decorates."""

    def __init__(self, name: str, value: Any) -> None:
        self.name, self.value = name, value
        self.previous: list[Any] = []  # a list, since one switch may be entered twice

    def __enter__(self) -> None:
        self.previous.append(getattr(Config, self.name))
        setattr(Config, self.name, self.value)

    def __exit__(self, *error: Any) -> None:
        setattr(Config, self.name, self.previous.pop())

    def __call__(self, f: Callable[..., Any]) -> Callable[..., Any]:
        return decorate(f, lambda: Switch(self.name, self.value))


def using_config(name: str, value: Any) -> Switch:
    """Set a switch for the length of a `with` block, and put it back even after an error."""
    return Switch(name, value)


def no_grad() -> Switch:
    """Compute without recording a graph: `with no_grad(): ...`."""
    return using_config("enable_backprop", False)


def test_mode() -> Switch:
    """Use a model instead of training it: `with test_mode(): ...`."""
    return using_config("train", False)
