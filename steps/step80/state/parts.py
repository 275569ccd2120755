"""What each part of a run remembers.

`x_state` reads it. `check_x` compares a saved state with today's object, changes nothing, and
returns a function that puts the state in place, and cannot fail.
"""

import copy
import functools
import random
from collections.abc import Callable, Container
from typing import Any

import numpy as np

from .. import cuda
from ..core import Parameter, Variable, as_result
from ..dataloaders import DataLoader
from ..guards.versions import is_array
from ..layers import Layer
from ..optimizers import Optimizer

State = dict[str, Any]
Restore = Callable[[], None]


def random_state() -> State:
    return {"numpy": np.random.get_state(legacy=False), "python": random.getstate()}


def check_random(saved: State) -> Restore:
    spare = copy.deepcopy(np.random.get_bit_generator())  # type: ignore[attr-defined]
    np.random.RandomState(spare).set_state(saved["numpy"])  # trials, on generators that nobody uses
    random.Random().setstate(saved["python"])

    def restore() -> None:
        np.random.set_state(saved["numpy"])
        random.setstate(saved["python"])

    return restore


def _settings_of(loader: DataLoader) -> State:
    return {
        "samples": len(loader.dataset),
        "batch_size": int(loader.batch_size),
        "shuffle": bool(loader.shuffle),
    }


def loader_state(loader: DataLoader) -> State:
    rest = loader.resumed if loader.current is None else loader.current.remaining()
    place: State = {"epochs_done": loader.epochs_done, "sizes": None, "indices": None}
    if rest is not None:  # two arrays, and not one for each batch
        place["sizes"] = np.array([len(indices) for indices in rest], int)
        place["indices"] = np.concatenate([np.empty(0, int), *rest])
    return _settings_of(loader) | place


def check_loader(loader: DataLoader, saved: State) -> Restore:
    for name, value in _settings_of(loader).items():
        if saved[name] != value:
            raise ValueError(f"its loader had {name}={saved[name]}, and this one has {value}")
    epochs_done, rest = int(saved["epochs_done"]), None
    if saved["sizes"] is not None:
        rest = np.split(saved["indices"], np.cumsum(saved["sizes"]))[:-1]

    def restore() -> None:
        loader.reset()
        loader.epochs_done, loader.current, loader.resumed = epochs_done, None, rest

    return restore


def _params_of(optimizer: Optimizer) -> dict[str, Parameter]:
    if optimizer.target is None:
        raise ValueError("the optimiser has nothing to train: call setup(model) first")
    return dict(optimizer.target.named_params())


def _is_table(value: Any, known: Container[Any]) -> bool:
    """Is this a dict by parameter, or by id? One by other numbers, such as epochs, is not."""
    if not isinstance(value, dict) or not all(isinstance(key, (Parameter, int)) for key in value):
        return False
    return not value or any(key in known or isinstance(key, Parameter) for key in value)


def optimizer_state(optimizer: Optimizer) -> State:
    """Its attributes. In a dict by parameter, or by a parameter's id, each key becomes a path."""
    params = _params_of(optimizer)
    keys: dict[Any, tuple[str, str]] = {param: ("param", path) for path, param in params.items()}
    keys |= {id(param): ("id", path) for path, param in params.items()}
    state: State = {
        "class": type(optimizer).__name__,
        "params": sorted(params),
        "settings": {},
        "tables": {},
    }
    for name, value in vars(optimizer).items():
        if _is_table(value, keys):
            # A parameter that is no longer the model's, such as a replaced head, is dropped.
            state["tables"][name] = {keys[key]: item for key, item in value.items() if key in keys}
        elif name not in ("target", "hooks") and not callable(value):
            state["settings"][name] = value
    return state


def check_optimizer(optimizer: Optimizer, saved: State) -> Restore:
    params = _params_of(optimizer)
    if saved["class"] != type(optimizer).__name__:
        raise ValueError(f"its optimiser is {saved['class']}, not {type(optimizer).__name__}")
    if differing := sorted(set(saved["params"]) ^ set(params)):
        raise ValueError(f"only one of the two optimisers trains {', '.join(differing)}")
    for (_, path), arrays in saved["tables"].get("memories", {}).items():
        if params[path].data is not None and any(a.shape != params[path].shape for a in arrays):
            raise ValueError(
                f"its optimiser's memory of {path} does not have shape {params[path].shape}"
            )

    settings, tables = dict(saved["settings"]), {}
    for name, table in saved["tables"].items():
        old = vars(optimizer).get(name)
        tables[name] = copy.copy(old) if isinstance(old, dict) else {}  # a Counter stays one
        tables[name].clear()
        for (kind, path), item in table.items():
            xp = cuda.get_array_module(params[path])
            key = params[path] if kind == "param" else id(params[path])
            tables[name][key] = xp.asarray(item) if is_array(item) else item
    return functools.partial(vars(optimizer).update, settings | tables)


def _recurrent_layers(model: Layer) -> dict[str, Any]:
    layers = [("", model), *model.named_layers()]
    return {path: layer for path, layer in layers if hasattr(layer, "reset_state")}


def recurrent_state(model: Layer) -> State:
    """What recurrent layers carry from one batch to the next, such as an LSTM's h and c."""
    return {
        path: {name: x.data for name, x in vars(layer).items() if _is_carried(x)}
        for path, layer in _recurrent_layers(model).items()
    }


def _is_carried(x: Any) -> bool:
    return isinstance(x, Variable) and not isinstance(x, Parameter) and is_array(x.data)


def check_recurrent(model: Layer, saved: State) -> Restore:
    layers, xp = _recurrent_layers(model), cuda.get_array_module(*model.params())
    if differing := sorted(set(saved) ^ set(layers)):
        raise ValueError(f"only one of the two models has a recurrent layer at {differing[0]!r}")
    carried = {
        path: {name: as_result(xp.asarray(array)) for name, array in arrays.items()}
        for path, arrays in saved.items()
    }

    def restore() -> None:
        for layer in layers.values():
            layer.reset_state()
        for path, layer in layers.items():
            vars(layer).update(carried[path])

    return restore
