"""The simplest models: one layer after another."""

from collections.abc import Callable, Sequence
from typing import Any

from .. import functions as F
from ..core import Variable
from ..layers import Layer, Linear
from ..utils.dot import plot_dot_graph
from ..utils.files import FilePath


class Model(Layer):
    """A layer that stands for a whole network, and can draw itself."""

    def plot(self, *inputs: Any, to_file: FilePath = "model.png") -> None:
        """Run the model on these inputs, and draw the graph into a file."""
        plot_dot_graph(self(*inputs), to_file=to_file)


class Sequential(Model):
    """Applies layers, or plain functions, in order. They are named l0, l1, and so on."""

    def __init__(self, *layers: Callable[..., Variable]) -> None:
        self.depth = len(layers)
        for i, layer in enumerate(layers):
            setattr(self, f"l{i}", layer)

    @property
    def layers(self) -> list[Callable[..., Variable]]:
        """The layers, in order."""
        return [getattr(self, f"l{i}") for i in range(self.depth)]

    def forward(self, x: Any) -> Variable:
        for layer in self.layers:
            x = layer(x)
        return x


class MLP(Sequential):
    """A multi-layer perceptron: linear layers of these sizes, with an activation between them."""

    def __init__(
        self, fc_output_sizes: Sequence[int], activation: Callable[..., Variable] = F.sigmoid
    ) -> None:
        if len(fc_output_sizes) == 0:
            raise ValueError("fc_output_sizes must give the size of at least one layer")
        super().__init__(*[Linear(size) for size in fc_output_sizes])
        self.activation = activation

    def forward(self, x: Any) -> Variable:
        for layer in self.layers[:-1]:
            x = self.activation(layer(x))
        return self.layers[-1](x)
