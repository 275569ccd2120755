"""The framework becomes a package: a folder with an `__init__.py`, and relative imports inside.

Importing it makes three modules its attributes. `core` has `Variable`, `Function`, `Config`,
`using_config`, `no_grad`, `as_array` and `as_variable`. `functions` has `square`, `exp`, `add`,
`mul`, `neg`, `sub`, `rsub`, `div` and `pow`. `utils` has `numerical_diff` and `gradient_check`.
All of these stay available at the top level too, as the same objects, and so do the classes.

`start` and `next` leave the whole framework in `core.py`, where it still works. Move one family at
a time out of it, and import each new module, and its names, in `__init__.py`. A module may be one
file, or a folder with an `__init__.py` that gathers the names of its files: the course makes
folders of `functions` and `utils`, as they will grow. The functions need `core`, and Variable's
operators need the functions, so end `core.py` with `from . import functions`.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect

HOMES = {
    "core": "Variable Function Config using_config no_grad as_array as_variable",
    "functions": "square exp add mul neg sub rsub div pow",
    "utils": "numerical_diff gradient_check",
}


@pytest.mark.parametrize("home", HOMES)
def test_each_name_is_one_object_by_either_route(dz, home):
    """Define each name once, and import it into `__init__.py`: a second copy is another object."""
    wrong = {False: f"Make the module, and add `from . import {home}` to `__init__.py`."}
    expect(f"whether the package has a module `{home}`", hasattr(dz, home), True, wrong=wrong)
    for name in HOMES[home].split():
        same = getattr(getattr(dz, home), name) is getattr(dz, name)
        expect(f"{home}.{name} is the top-level {name}", same, True)


def test_operators_reach_the_functions(dz):
    """Variable's methods need the functions, so `core` imports them after defining its classes."""
    x = dz.core.Variable(np.array(1.0))
    y = dz.functions.square(x + 3)
    y.backward()
    expect("(x + 3)² at 1", y, 16)
    expect("x.grad for (x + 3)² at 1", x.grad, 8)


def test_one_switch_serves_every_module(dz):
    """There must be one Config object. A module that copies a setting never sees it change."""
    x = dz.Variable(np.array(1.0))
    with dz.no_grad():
        expect("the creator of exp(x) under no_grad", dz.functions.exp(x).creator, None)
    expect("exp(x) has a creator afterwards", dz.functions.exp(x).creator is not None, True)
