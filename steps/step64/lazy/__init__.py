"""Define, then run: graphs that are built first, and given their data later."""

from .evaluation import evaluate
from .graph import Lazy, Placeholder, placeholder
from .unknown import NotYetKnown
