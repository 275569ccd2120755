"""State files: an .npz archive with the weights, other arrays, and JSON that says what they are."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import weights
from ..core import Array
from ..layers import Layer, as_layer
from ..utils.files import FilePath
from . import parts
from .packing import pack, unpack

VERSION = 1
INDEX = "dezero-state.json"  # the entry that holds the JSON, as bytes
MODEL = "model/"  # what the name of each weight begins with


def _listed(things: Any) -> list[Any]:
    return list(things) if isinstance(things, (list, tuple)) else [things]


def save_state(
    path: FilePath, model: Any = None, optimizer: Any = None, loader: Any = None, extra: Any = None
) -> None:
    """Write all that a run needs to go on from here, with the state of `np.random` and `random`.

    Each of `model`, `optimizer` and `loader` may be a list. `extra` is for values of your own,
    such as the losses so far. If this fails or is killed, an older file stays whole.
    """
    arrays: dict[str, Array] = {}
    state: dict[str, Any] = {"random": parts.random_state(), "extra": extra}
    if model is not None:
        state["model"] = parts.recurrent_state(model := as_layer(model))
        named = weights.arrays_of(dict(model.named_params()))
        arrays |= {MODEL + name: array for name, array in named.items()}
    if optimizer is not None:
        state["optimizer"] = [parts.optimizer_state(one) for one in _listed(optimizer)]
    if loader is not None:
        state["loader"] = [parts.loader_state(one) for one in _listed(loader)]
    index = {"version": VERSION} | {name: pack(part, arrays, name) for name, part in state.items()}
    arrays[INDEX] = np.frombuffer(json.dumps(index).encode(), np.uint8)
    weights.write(arrays, path)


def load_state(path: FilePath, model: Any = None, optimizer: Any = None, loader: Any = None) -> Any:
    """Put back what `save_state` wrote, and return its `extra`.

    If anything is amiss, nothing changes. The loader's next pass finishes the saved one.
    A weights file will do for a model alone.
    """
    arrays = weights.read(path)
    model = None if model is None else as_layer(model)
    if INDEX not in arrays:
        if model is None or optimizer is not None or loader is not None:
            raise ValueError(f"{path} holds only weights, so only a model can be loaded from it")
        weights.assign(dict(model.named_params()), arrays, str(path))
        return None

    try:
        state = _read_index(arrays)
        restores, extra = _check(state, model, optimizer, loader), state["extra"]
    except ValueError as error:
        raise ValueError(f"cannot resume from {path}: {error}") from error
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError) as error:
        raise ValueError(f"{path} is damaged, or is no state file: {error!r}") from error

    if model is not None:  # the last check, and the first change
        named = {
            name.removeprefix(MODEL): a for name, a in arrays.items() if name.startswith(MODEL)
        }
        weights.assign(dict(model.named_params()), named, str(path))
    for restore in restores:
        restore()
    return extra


def _read_index(arrays: Mapping[str, Array]) -> dict[str, Any]:
    index = json.loads(arrays[INDEX].tobytes())
    if (version := index.pop("version")) != VERSION:
        raise ValueError(f"its format is version {version}, and this code reads version {VERSION}")
    return {name: unpack(part, arrays) for name, part in index.items()}


def _check(
    state: dict[str, Any], model: Layer | None, optimizer: Any, loader: Any
) -> list[parts.Restore]:
    """Compare each part that is asked for with the file. Return the changes to make."""
    given = {"model": model, "optimizer": optimizer, "loader": loader}
    if missing := [name for name in given if given[name] is not None and name not in state]:
        raise ValueError(f"it was saved with no {' and no '.join(missing)}")
    restores = [] if model is None else [parts.check_recurrent(model, state["model"])]
    if optimizer is not None:
        restores += map(parts.check_optimizer, *_matched(optimizer, state, "optimizer"))
    if loader is not None:
        restores += map(parts.check_loader, *_matched(loader, state, "loader"))
    return [*restores, parts.check_random(state["random"])]


def _matched(things: Any, state: dict[str, Any], name: str) -> tuple[list[Any], list[Any]]:
    """List our optimisers, or loaders, and the saved ones. There must be as many of each."""
    ours, saved = _listed(things), state[name]
    if len(ours) != len(saved):
        raise ValueError(f"it was saved with {len(saved)} {name}(s), not {len(ours)}")
    return ours, saved
