"""Python runs this as it starts, once `dezero-steps run` has put this folder on PYTHONPATH.

The script is thus run by Python itself, and the processes that it starts get the same `dezero`.
"""

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec

STEP = os.environ.get("DEZERO_STEPS_STEP")


class FirstImport:
    """Loads nothing until `import dezero`, since a script may configure NumPy before that."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "dezero":
            return None
        from dezero_steps import use

        use(STEP)  # puts its own hook ahead of this one
        return importlib.util.find_spec(name)


sys.meta_path.insert(0, FirstImport())

# This file hides any sitecustomize that the system has, so step aside and run that one too.
sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
this_module = sys.modules.pop(__name__)
if importlib.util.find_spec(__name__):
    importlib.import_module(__name__)
else:
    sys.modules[__name__] = this_module
