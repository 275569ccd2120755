"""A compiler: trace a function, simplify its graph, and fuse elementwise work into loops."""

from .jitted import Jitted, jit
from .toolchain import NoCompiler
from .updates import fuse_updates
