"""What `print(model)` shows."""

from typing import Any

from ..core import Parameter
from ..utils.tables import table


def outline(model: Any) -> str:
    """A line for each layer: its class, its own parameters' shapes, and all the numbers in it."""
    rows, parents = [_row("", model)], [""]
    for path, layer in model.named_layers():
        while not path.startswith(parents[-1]):
            parents.pop()
        rows.append(_row("  " * len(parents) + path.removeprefix(parents[-1]) + ": ", layer))
        parents.append(path + "/")
    text = table(["layer", "shapes", "parameters"], rows, text_columns=2)
    if any(param.data is None for param in model.params()):
        text += "\n? is not counted: it gets its size from the first call"
    return text


def _row(label: str, layer: Any) -> list[str]:
    own = {name: x for name, x in vars(layer).items() if isinstance(x, Parameter)}
    shapes = [f"{name} {'?' if x.data is None else x.shape}" for name, x in own.items()]
    count = sum(param.size for param in layer.params() if param.data is not None)
    return [label + type(layer).__name__, ", ".join(shapes), f"{count:,}"]
