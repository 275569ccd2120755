"""Tools that work on the framework from outside: none of them is part of a graph."""

from .checks import gradient_check, numerical_diff
