"""Free a long graph in a loop.

Python frees a chain of objects by recursion, and pauses when its stack runs low. In a browser it
cannot see the stack that runs out, so dropping a graph of some hundred functions would crash it.
"""

import sys
from typing import Any

from .. import catalog

_waiting: list[dict[str, Any]] = []


def _release(function: Any) -> None:
    """Take a dying function's attributes. The outermost call lets them go, one lot at a time."""
    _waiting.append(vars(function).copy())
    vars(function).clear()
    if len(_waiting) == 1:
        for attributes in _waiting:  # which grows meanwhile
            attributes.clear()
        _waiting.clear()


def guard_snapshots() -> None:
    """Apply this to each snapshot that has been imported."""
    for step in catalog.steps():
        cls = getattr(sys.modules.get(f"dezero_steps.{step.module_name}"), "Function", None)
        if cls and not hasattr(cls, "__del__"):
            cls.__del__ = _release
