"""Make `import dezero` give a snapshot: in this process, or in a script."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, spec_from_loader
from types import ModuleType
from typing import Any, NoReturn

from . import catalog
from .catalog import Step
from .errors import CourseError

NAME = "dezero"
SIMPLE_CORE = range(catalog.FIRST_PACKAGE, 32)  # the packages whose gradients are plain arrays
STARTUP = catalog.PACKAGE / "startup"


def step_or_last(step: int | str | None) -> Step:
    return catalog.steps()[-1] if step is None else catalog.get_step(step)


class Hook:
    """An import hook that decides what `dezero` is. There is one at a time."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        raise NotImplementedError

    def install(self) -> None:
        """Forget the `dezero` that was imported before, and answer for the next."""
        uninstall_hook()
        for name in [name for name in sys.modules if is_within(name, NAME)]:
            del sys.modules[name]
        sys.meta_path.insert(0, self)

    def uninstall(self) -> None:
        sys.meta_path.remove(self)


def uninstall_hook() -> None:
    """Stop answering for `dezero`, and leave its snapshot as it was."""
    for hook in [hook for hook in sys.meta_path if isinstance(hook, Hook)]:
        hook.uninstall()


class SimpleCore(ModuleType):
    is_simple_core = True


class FullCore(ModuleType):
    is_simple_core = False


class Alias(Hook):
    """An import hook that answers `dezero.x` with the very module `dezero_steps.stepNN.x`.

    Putting only the package in `sys.modules` would not do: `import dezero.core` would then run
    core.py a second time, and make a second, unrelated `Variable`.

    The book's `is_simple_core` is no part of a snapshot. So the module gets it from a class, which
    it has only for as long as this hook is installed.
    """

    def __init__(self, step: Step) -> None:
        self.step = step
        self.package = f"dezero_steps.{step.module_name}"

    def install(self) -> None:
        super().install()
        self._lend_flag()  # for a `dezero` of this same step that was imported before

    def uninstall(self) -> None:
        super().uninstall()
        self._set_class(ModuleType)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if is_within(name, NAME) and find_spec(self._real(name)):
            return spec_from_loader(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python make a blank module, which `exec_module` replaces."""

    def exec_module(self, blank: ModuleType) -> None:
        import_module(self._real(blank.__name__))
        # Enter all that is loaded. Importing a submodule later would set it on its package again,
        # and so hide a function of the same name.
        for name, module in list(sys.modules.items()):
            if is_within(name, self.package):
                sys.modules[NAME + name.removeprefix(self.package)] = module
        self._lend_flag()

    def _lend_flag(self) -> None:
        self._set_class(SimpleCore if self.step.number in SIMPLE_CORE else FullCore)

    def _set_class(self, cls: type[ModuleType]) -> None:
        if module := sys.modules.get(self.package):
            module.__class__ = cls

    def _real(self, name: str) -> str:
        return self.package + name.removeprefix(NAME)


def use(step: int | str | None = None) -> None:
    """From now on, `import dezero` gives this step's snapshot (by default the last).

    It may be called again with another step. Names imported before keep their old meaning.
    """
    Alias(step_or_last(step)).install()


def run_script(script: str, arguments: Sequence[str], step: Step) -> NoReturn:
    """Become `python script arguments`, with startup/sitecustomize.py supplying `dezero`."""
    if not os.path.exists(script):
        raise CourseError(f"Cannot run {script}: there is no such file.")
    command = [sys.executable, "--", script, *arguments]
    paths = os.pathsep.join(filter(None, [str(STARTUP), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": paths, "DEZERO_STEPS_STEP": str(step.number)}
    if os.name == "posix":
        os.execve(sys.executable, command, environment)

    import subprocess  # on Windows, exec would return to the prompt while the script still runs

    sys.exit(subprocess.call(command, env=environment))


def is_within(name: str, package: str) -> bool:
    return name == package or name.startswith(f"{package}.")
