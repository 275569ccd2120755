"""A compiler: trace a function, simplify its graph, and fuse elementwise work into loops."""

from .tracing import Jitted, jit
from .updates import fuse_updates
