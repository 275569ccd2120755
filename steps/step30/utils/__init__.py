"""Tools that work on the framework from outside: none of them is part of a graph."""

from .checks import gradient_check, numerical_diff
from .dot import get_dot_graph, plot_dot_graph
from .files import atomic_file
