"""Import the learner's framework as `dezero`, as it is on disk at this moment."""

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from .. import workspace as workspaces
from ..errors import CourseError
from ..import_alias import NAME, Hook, is_within
from . import code

SUPPLIED = f"{NAME}.{code.SUPPLIED}"


class FreshLoader(SourceFileLoader):
    """Always compiles. Cached bytecode misses an edit of the same length in the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(code.decoded(Path(self.path)), self.path, "exec", dont_inherit=True)


class Own(Hook):
    """Finds `dezero` in `mine/`, even if another is installed."""

    def __init__(self, mine: Path, spare: Path | None = None) -> None:
        self.mine, self.spare = mine, spare

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not is_within(name, NAME):
            return None
        if self.spare and name == SUPPLIED:
            path = [str(self.spare)]
        spec = PathFinder.find_spec(name, path or [str(self.mine)])
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = FreshLoader(name, spec.loader.path)
        return spec


def load(workspace: Path, spare: Path | None = None) -> ModuleType:
    """Import the framework afresh, with any modules of the learner's that lie beside it.

    If a `spare` folder is given, the supplied code comes from there.
    """
    mine = code.find(workspace).parent
    for name, module in list(sys.modules.items()):
        if getattr(getattr(module, "__spec__", None), "origin", None) == str(mine / f"{name}.py"):
            del sys.modules[name]
    if str(mine) not in sys.path:
        sys.path.append(str(mine))  # last, so that a script called copy.py hides nothing
    importlib.invalidate_caches()
    Own(mine, spare).install()
    framework = importlib.import_module(NAME)
    if spare or (mine / NAME / code.SUPPLIED / "__init__.py").is_file():
        # The learner may not have added the line that does this.
        getattr(importlib.import_module(SUPPLIED), "connect", lambda: None)()
    return framework


def load_mine(workspace: str | os.PathLike[str] | None = None) -> ModuleType:
    """Import your own framework from the workspace's `mine/`, and return it: `dz = load_mine()`.

    Call it again after an edit. Variables made before that keep their old classes.
    """
    try:
        return load(workspaces.locate(workspace))
    except SyntaxError as error:
        where = f"{error.filename}, line {error.lineno}"
        raise CourseError(f"Cannot read {where}: {error.msg}.") from error
