"""While a student's framework is imported, the snapshots that hold the answer are hollow.

So importing one does no harm, and relying on one earns nothing. It is no defence against a cheat
who knows of it.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

from ..errors import CourseError

PACKAGE = "dezero_steps"


def _hollow(module: str, name: str) -> type:
    """Stands for a class or a function. It can be subclassed, but not called."""
    if name.startswith("__"):
        raise AttributeError(name)

    def refuse(*args: Any, **options: Any) -> NoReturn:
        raise CourseError(
            f"no result: `{name}` comes from `{module}`, which is the course's answer. "
            "Only your own code is marked."
        )

    return type(name, (), {"__new__": refuse})


class _Hook:
    def __init__(self, first: int) -> None:
        self.first = first

    def covers(self, name: str) -> bool:
        found = re.fullmatch(rf"{PACKAGE}\.step(\d+)(\..*)?", name)
        return found is not None and int(found[1]) >= self.first

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if self.covers(name) else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: _hollow(module.__name__, name)
        vars(module)["__all__"] = ["Variable", "Function"]

    def remove_modules(self) -> dict[str, ModuleType]:
        removed = {name: sys.modules.pop(name) for name in list(sys.modules) if self.covers(name)}
        for name in removed:
            vars(sys.modules[PACKAGE]).pop(name.split(".")[1], None)
        return removed


@contextmanager
def withheld(first: int) -> Iterator[None]:
    """Hollow out the snapshots from step `first` on. The tests keep the real ones."""
    hook = _Hook(first)
    real = hook.remove_modules()
    sys.meta_path.insert(0, hook)
    try:
        yield
    finally:
        sys.meta_path.remove(hook)
        hook.remove_modules()
        sys.modules.update(real)
