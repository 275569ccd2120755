"""The framework becomes a package: a folder with an `__init__.py`, and relative imports inside.

`start` and `next` leave the whole framework in `core.py`, where it still works. Move one family at
a time out of it. Every name stays available at the top level too, as the same object, and so do the
classes. A module may be one file, or a folder with an `__init__.py` that gathers the names of its
files: the course makes folders of `functions` and `utils`, as they will grow.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def by_either_route(dz, home, names):
    expect(f"whether the package has a module `{home}`", hasattr(dz, home), True)
    for name in names.split():
        same = getattr(getattr(dz, home), name) is getattr(dz, name)
        expect(f"{home}.{name} is the top-level {name}", same, True)


part(
    "core",
    """
    The module `core` keeps `Variable`, `Function`, `Config`, `using_config`, `no_grad`, `as_array`
    and `as_variable`. That holds already: `core.py` may stay as it is for now.
    """,
    covers="core.py config.py",
    where={
        "core.py": "Keep the engine here.",
        "config.py": "If you like, move the switches here, and import them into `core.py`.",
        "__init__.py": "It imports `core` and all of its names. Keep that.",
    },
)


def test_the_core_holds_the_engine(dz):
    """Define each name once, and import it into `__init__.py`: a second copy is another object."""
    by_either_route(
        dz, "core", "Variable Function Config using_config no_grad as_array as_variable"
    )


def test_one_switch_serves_every_module(dz):
    """There must be one Config object. A module that copies a setting never sees it change."""
    x = dz.Variable(np.array(1.0))
    with dz.no_grad():
        expect("the creator of exp(x) under no_grad", dz.exp(x).creator, None)
    expect("exp(x) has a creator afterwards", dz.exp(x).creator is not None, True)


part(
    "functions",
    """
    Move `square`, `exp`, `add`, `mul`, `neg`, `sub`, `rsub`, `div` and `pow`, with their classes,
    to a module `functions`. The functions need `core`, and Variable's operators need the functions,
    so end `core.py` with `from . import functions`, and write `functions.add(...)` in the methods.
    """,
    covers="Variable functions/arithmetic.py functions/elementary.py",
    where={
        "functions/arithmetic.py": "Move the arithmetic here.",
        "functions/elementary.py": "Move `square` and `exp` here.",
        "functions/__init__.py": "Import the names of those two files.",
        "core.py": "Import `functions` at the end, and use it in the operators.",
        "__init__.py": "Import `functions`, and the names that moved.",
    },
)


def test_the_functions_have_a_module(dz):
    """Make the module, and import it and its names in `__init__.py`."""
    by_either_route(dz, "functions", "square exp add mul neg sub rsub div pow")


def test_operators_reach_the_functions(dz):
    """Variable's methods need the functions, so `core` imports them after defining its classes."""
    x = dz.core.Variable(np.array(1.0))
    y = dz.functions.square(x + 3)
    y.backward()
    expect("(x + 3)² at 1", y, 16)
    expect("x.grad for (x + 3)² at 1", x.grad, 8)


part(
    "utils",
    "Move `numerical_diff` to a module `utils`.",
    covers="utils/checks.py",
    where={
        "utils/checks.py": "Move the code here.",
        "utils/__init__.py": "Import its names.",
        "__init__.py": "Import `utils`, and the names that moved.",
    },
    extra="If you have written `gradient_check`, it moves there too.",
)


def test_the_utils_have_a_module(dz):
    """Make the module, and import it and its names in `__init__.py`."""
    by_either_route(dz, "utils", "numerical_diff")


@pytest.mark.extra
def test_gradient_check_moves_too(dz):
    """It belongs beside `numerical_diff`."""
    by_either_route(dz, "utils", "gradient_check")
