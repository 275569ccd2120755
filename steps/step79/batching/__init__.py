"""`vmap`: write a function for one example, and run it on many at once."""

from .mapping import vmap
