"""Pictures of computational graphs, and of the backward passes that run over them."""

from .drawing import draw
from .explorer import Explorer, explore
from .picture import Picture, render
from .player import Player, play

__all__ = ["Explorer", "Picture", "Player", "draw", "explore", "play", "render"]
