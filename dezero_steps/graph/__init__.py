"""Pictures of computational graphs, and of the backward passes that run over them."""

from .drawing import draw
from .picture import Picture, render
from .player import Player, play

__all__ = ["Picture", "Player", "draw", "play", "render"]
