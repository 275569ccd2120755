"""Stopping a run, and going on with it later as if it had never stopped."""

from .files import load_state, save_state
from .packing import pack, unpack
