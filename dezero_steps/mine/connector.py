"""Code that the course supplies: catalogues and plumbing, which run on your own engine.

`connect()` gives each name its place in your package, unless you have your own of that name. In
your own modules, write `from dezero.supplied import name`. A file here is imported when one of its
names is first used, so it may build on something that you have yet to write.

You may edit these files. `dezero-steps next` renews only those that you have left as they were.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

STEP = 0
# Each name, with its file in this folder, and the modules of your package that get it.
NAMES: list[tuple[str, str, list[str]]] = []


def __getattr__(name: str) -> Any:
    for known, file, _ in NAMES:
        if known == name:
            return _given(name, file)
    if find_spec(f"{__name__}.{name}"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _given(name: str, file: str) -> Any:
    return getattr(import_module(f"{__name__}.{file}"), name)


def connect() -> None:
    """Call this at the end of the package's `__init__.py`."""
    _register_aliases()
    for home in sorted({home for _, _, homes in NAMES for home in homes}):
        _fall_back(home)
    for name, file, homes in NAMES:
        owner, _, method = name.partition(".")
        own = _own(owner, homes)
        if method and own and method not in vars(own):
            setattr(own, method, vars(_given(owner, file))[method])


def _register_aliases() -> None:
    """After `from . import ops as functions`, let `dezero.functions` be imported by that name."""
    package = __name__.rpartition(".")[0]
    for alias, value in vars(sys.modules[package]).items():
        if isinstance(value, ModuleType) and value.__name__.startswith(f"{package}."):
            sys.modules.setdefault(f"{package}.{alias}", value)


def _module(name: str) -> ModuleType:
    """One of your modules, or an empty one if you have none of that name."""
    if name not in sys.modules and not find_spec(name):
        package, _, last = name.rpartition(".")
        sys.modules[name] = ModuleType(name)
        setattr(sys.modules[package], last, sys.modules[name])
    return import_module(name)


def _own(name: str, homes: list[str]) -> Any:
    """Your own definition of a name, if you have one."""
    spaces = (vars(sys.modules[home]) for home in homes if home in sys.modules)
    return next((space[name] for space in spaces if name in space), None)


def _fall_back(home: str) -> None:
    """Python calls a module's `__getattr__` only for the names that the module lacks."""
    module = _module(home)
    before = vars(module).get("__getattr__")

    def find(name: str) -> Any:
        for known, file, homes in NAMES:
            if known == name and home in homes:
                return _own(name, homes) or _given(name, file)
        if before:
            return before(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = find
