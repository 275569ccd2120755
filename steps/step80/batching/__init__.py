"""`vmap`: write a function for one example, and run it on many at once."""

from .examples import Example
from .mapping import Batching, vmap
