"""Define, then run: graphs that are built first, and given their data later."""

from .evaluation import evaluate
from .graph import Lazy, Placeholder, placeholder
from .passes import (
    Program,
    drop_identities,
    fold_constants,
    remove_dead_code,
    share_subexpressions,
    simplify,
)
from .unknown import NotYetKnown
