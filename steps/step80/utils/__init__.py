"""Tools that work on the framework from outside: none of them is part of a graph."""

from .arrays import logsumexp, sum_to
from .checks import array_allclose, array_equal, gradient_check, numerical_diff, numerical_grad
from .dot import get_dot_graph, plot_dot_graph
from .download import cache_folder, get_file, locate
from .files import atomic_file
from .hub import hub_file, read_settings, read_tensors
from .sampling import sample
from .tables import table
from .windows import Window, get_conv_outsize, get_deconv_outsize, pair
