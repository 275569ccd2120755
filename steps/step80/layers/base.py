"""What all layers share: finding their parameters."""

import inspect
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from .. import weights
from ..config import Config
from ..core import Array, Parameter
from ..utils.files import FilePath
from .printing import outline


class Layer:
    """A computation with parameters. A subclass assigns them in `__init__`, and defines `forward`.

    It may hold other layers too, directly or in lists, tuples and dicts.
    """

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        if Config.level.profile is None:
            return self.forward(*inputs, **options)
        with Config.level.profile.inside(self):
            return self.forward(*inputs, **options)

    def __str__(self) -> str:
        return outline(self)

    def forward(self, *inputs: Any, **options: Any) -> Any:
        """Compute the layer's output."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward")

    def named_params(self) -> Iterator[tuple[str, Parameter]]:
        """Yield each path that leads to a parameter, such as "l0/W", with that parameter."""
        return ((path, x) for path, x in _search(self, "", ()) if isinstance(x, Parameter))

    def named_layers(self) -> Iterator[tuple[str, "Layer"]]:
        """Yield each path that leads to a layer inside this one, with that layer, outer first."""
        return ((path, x) for path, x in _search(self, "", ()) if isinstance(x, Layer))

    def params(self) -> Iterator[Parameter]:
        """Yield each parameter once, in the order of definition."""
        return iter(dict.fromkeys(param for _, param in self.named_params()))

    def cleargrads(self) -> None:
        """Forget the gradient of every parameter."""
        for param in self.params():
            param.cleargrad()

    @property
    def _params(self) -> Any:
        """The names of the attributes that are parameters or layers. The book's programs ask."""
        names = {name for name, x in vars(self).items() if isinstance(x, (Parameter, Layer))}
        return vars(self).get("_params", names)

    @_params.setter
    def _params(self, value: Any) -> None:
        vars(self)["_params"] = value  # a subclass may have its own use for the name

    def freeze(self) -> Self:
        """Hold every parameter still, and batch norm's statistics too. Return the layer."""
        for param in self.params():
            param.requires_grad = False
            param.cleargrad()
        return self

    def unfreeze(self) -> Self:
        """Let every parameter be trained again. Return the layer."""
        for param in self.params():
            param.requires_grad = True
        return self

    def to_cpu(self) -> None:
        """Move every parameter to main memory."""
        for param in self.params():
            param.to_cpu()

    def to_gpu(self) -> None:
        """Move every parameter to the GPU."""
        for param in self.params():
            param.to_gpu()

    def save_weights(self, path: FilePath) -> None:
        """Write every parameter to exactly this path, in NumPy's .npz format."""
        weights.save(dict(self.named_params()), path)

    def load_weights(self, path: FilePath) -> None:
        """Set every parameter from a saved file. If anything in it is amiss, nothing changes."""
        weights.assign(dict(self.named_params()), weights.read(path), str(path))


class Group(Layer):
    """Several layers taken as one, such as an encoder and a decoder. Paths begin 0/, 1/, ..."""

    def __init__(self, layers: Iterable[Layer | Parameter]) -> None:
        for i, layer in enumerate(layers):
            if not isinstance(inspect.unwrap(layer), (Layer, Parameter)):  # type: ignore[arg-type]
                raise TypeError(f"expected layers or parameters, not {type(layer).__name__}")
            setattr(self, str(i), layer)
        if not hasattr(self, "0"):
            raise ValueError("there are no layers or parameters: was a generator already used up?")


def as_layer(target: Any) -> Layer:
    """Return a layer as it is, and make a `Group` of several."""
    return target if hasattr(target, "params") else Group(target)


def _search(holder: Any, prefix: str, parents: tuple[int, ...]) -> Iterator[tuple[str, Any]]:
    """Look for parameters and layers among a layer's attributes, or the items of a collection."""
    parents = (*parents, id(holder))
    members = vars(holder) if isinstance(holder, Layer) else holder
    pairs = members.items() if isinstance(members, dict) else enumerate(members)
    for key, member in pairs:
        if callable(member):
            member = inspect.unwrap(member)  # finds the layer inside jit(layer)
        if id(member) in parents:  # a layer may point back at the one that holds it
            continue
        if isinstance(member, (Parameter, Layer)):
            yield f"{prefix}{key}", member
        if isinstance(member, (Layer, list, tuple, dict)):
            yield from _search(member, f"{prefix}{key}/", parents)


def random_weights(shape: tuple[int, ...], fan_in: int, dtype: DTypeLike) -> Array:
    """Draw weights such that a sum of `fan_in` weighted inputs is about as large as one input."""
    if min(shape) < 1:
        raise ValueError(f"a layer's sizes must be at least 1, but its weights would be {shape}")
    return (np.random.standard_normal(shape) * np.sqrt(1 / fan_in)).astype(dtype)
