"""Models: layers that make up a whole network."""

from .base import MLP, Model, Sequential
