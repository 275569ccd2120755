"""Build a deep learning framework from NumPy, one step at a time.

from dezero_steps import step13, step14  # any snapshots, side by side
from dezero_steps import check, diff, draw, explore, hint, history, play, show, solution
from dezero_steps import load_mine  # the framework that you write yourself
"""

from importlib import import_module
from typing import Any

from . import catalog

# The snapshots live in their own folder. Searching it makes each one a submodule of this package.
__path__.append(str(catalog.SNAPSHOTS))

# Helpers load on first use, so that the command starts without NumPy, Graphviz or IPython.
_HOMES = {
    "draw": "graph",
    "explore": "graph",
    "play": "graph",
    "plot_profile": "profile_chart",
    "diff": "reading.quoting",
    "show": "reading.quoting",
    "history": "reading.lineage",
    "check": "exercises",
    "hint": "exercises",
    "solution": "exercises",
    "use": "import_alias",
    "load_mine": "mine.loading",
    "track": "progress_bar",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    for step in catalog.steps():
        if step.module_name == name:
            return step.load()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *(step.module_name for step in catalog.steps())]
