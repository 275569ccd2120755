"""Read a model by attribute: which layers it holds, their parameters, and how their calls end."""

import ast
import copy
import inspect
import textwrap
from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import Any

from ..errors import CourseError

Path = tuple[str, ...]


class Model:
    """Any object with `params()`, and the layers in its attributes, lists, tuples and dicts."""

    def __init__(self, model: Any) -> None:
        named = dict(model.named_params()) if _has(model, "named_params") else None
        if named is None and not _has(model, "params"):
            given = f"the class {model.__name__}" if isinstance(model, type) else None
            raise CourseError(
                "model must be a Layer, or another object with a params() method, "
                f"but got {given or type(model).__name__}."
            )
        self.layers: dict[Path, Any] = {(): model}  # lists have a path too, but are not here
        self.paths: dict[int, list[Path]] = {}  # by a parameter's id: several if layers share it
        params = {id(param) for param in (model.params() if named is None else named.values())}
        seen = {id(model)}
        queue: deque[tuple[Path, Any]] = deque([((), model)])
        while queue:  # breadth first, so that a layer that is also in a list goes by its own name
            path, holder = queue.popleft()
            for key, member in _members(holder):
                if id(member) in params:
                    self.paths.setdefault(id(member), []).append((*path, str(key)))
                elif id(member) not in seen and (_is_layer(member) or _is_collection(member)):
                    seen.add(id(member))
                    queue.append(((*path, str(key)), member))
                    if _is_layer(member):
                        self.layers[*path, str(key)] = member
        for paths in self.paths.values():  # a list of a layer's parameters is no second owner
            paths[:] = [path for path in paths if path[:-1] in self.layers] or paths[:1]
        for name, param in (named or {}).items():  # those that no attribute leads to
            if id(param) not in self.paths:
                self.paths[id(param)] = [path := tuple(name.split("/"))]
                for depth in range(1, len(path)):
                    self.layers.setdefault(path[:depth], Layer())

    def as_seen_from_outside(self) -> "Model":
        """Put a lone recurrent layer in a model of its own, in which its time steps are calls."""
        if [path for path, layer in self.layers.items() if hasattr(layer, "reset_state")] != [()]:
            return self
        outer, name = copy.copy(self), self.class_name(())
        outer.layers = {(name, *path): layer for path, layer in self.layers.items()}
        outer.layers[()] = self.layers[()]
        outer.paths = {key: [(name, *p) for p in paths] for key, paths in self.paths.items()}
        return outer

    def class_name(self, path: Path) -> str:
        """Give the class of the layer at `path`, or "" for a list."""
        return type(self.layers[path]).__name__ if path in self.layers else ""

    def ends_with(self, path: Path, function: str) -> bool:
        """Tell whether a layer's `forward` returns this function's result: `return F.relu(…)`."""
        forward = self._forward(path)
        return forward is not None and function.lower() in _endings(forward)

    def may_add(self, path: Path) -> bool:
        """Tell whether a sum can be this layer's work: not for a list, or a `forward` with none."""
        if path not in self.layers:
            return False
        forward = self._forward(path)
        return forward is None or any(
            isinstance(node, ast.Add) or _last_name(node) == "add" for node in ast.walk(forward)
        )

    def _forward(self, path: Path) -> ast.AST | None:
        return _parsed(getattr(type(self.layers.get(path)), "forward", None))


class Layer:
    """Stands for a layer that is known only from the paths of its parameters."""


def _has(value: Any, method: str) -> bool:
    return not isinstance(value, type) and callable(getattr(value, method, None))


def _is_layer(value: Any) -> bool:
    return _has(value, "params") or _has(value, "named_params")


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | dict)


def _members(holder: Any) -> Iterator[tuple[Any, Any]]:
    members = getattr(holder, "__dict__", {}) if _is_layer(holder) else holder
    return iter(members.items()) if isinstance(members, dict) else enumerate(members)


@cache
def _parsed(function: Any) -> ast.AST | None:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, TypeError, SyntaxError):  # typed at a prompt, for example
        return None


@cache
def _endings(forward: ast.AST) -> set[str]:
    """Name the functions around what `forward` returns, down to the first call of a sublayer."""
    statements = [node for node in ast.walk(forward) if isinstance(node, ast.Assign | ast.Return)]
    statements.sort(key=lambda node: node.lineno)
    names, wanted = set(), None
    for statement in reversed(statements):
        targets = [ast.unparse(target) for target in getattr(statement, "targets", [])]
        if wanted in targets or (wanted is None and isinstance(statement, ast.Return)):
            value = statement.value
            while isinstance(value, ast.Call) and value.args:
                if ast.unparse(value.func).startswith("self."):
                    break
                names.add(_last_name(value.func).replace("_", "").lower())
                value = value.args[0]
            if not isinstance(value, ast.Name | ast.Attribute):
                break
            wanted = ast.unparse(value)
    return names


def _last_name(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")
