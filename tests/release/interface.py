"""An interface as plain data, so that the release's can be stored and compared with today's."""

import inspect
import pkgutil
from importlib import import_module

MISSING = object()


def look_up(module, dotted):
    """What a name such as "core.Variable.backward" stands for, or MISSING."""
    value = module
    for name in dotted.split("."):
        if inspect.isclass(value) and name.startswith("__"):  # not those that every class has
            owners = [base for base in value.__mro__[:-1] if vars(base).get(name)]
            value = getattr(value, name) if owners else MISSING
        elif not hasattr(value, name) and name in _submodules(value):
            value = import_module(f"{value.__name__}.{name}")
        else:
            value = getattr(value, name, MISSING)
        if value is MISSING:
            break
    return value


def _submodules(value):
    return [found.name for found in pkgutil.iter_modules(getattr(value, "__path__", []))]


def _spelled(default):
    """A default without the address that the repr of a function or a transform holds."""
    if not callable(default):
        return repr(default)
    return getattr(default, "__name__", type(default).__name__)


def arguments(value):
    """A list such as ["x", "*axes", "*,keepdims=False"], or None for what is not called."""
    if inspect.isclass(value):
        value = value.__init__
        if not inspect.isfunction(value):
            return []
    elif not inspect.isfunction(value) and not inspect.ismethod(value):
        return None
    marks = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**", "KEYWORD_ONLY": "*,"}
    return [
        marks.get(p.kind.name, "/," if p.kind is p.POSITIONAL_ONLY else "")
        + p.name
        + ("" if p.default is p.empty else f"={_spelled(p.default)}")
        for p in inspect.signature(value).parameters.values()
        if p.name not in ("self", "cls")
    ]


def _is_catch_all(word):
    return word.startswith("*") and not word.startswith("*,")


def accepts(new, old):
    """Does every call that suited the `old` arguments mean the same with the `new`?"""
    if new is None:
        return False

    def keeps(now, was):
        if _is_catch_all(was):  # no caller can name it
            return _is_catch_all(now) and now.count("*") == was.count("*")
        now = now.removeprefix("*,") if was.startswith("*,") else now
        was = was.removeprefix("*,")
        return was in (now, now.partition("=")[0])

    def ordered(words):
        return [word for word in words if not word.startswith(("*,", "**"))]

    if len(ordered(new)) < len(ordered(old)) or not all(map(keeps, ordered(new), ordered(old))):
        return False
    added = [now for now in new if not any(keeps(now, was) for was in old)]
    return all(any(keeps(now, was) for now in new) for was in old) and all(
        "=" in word or _is_catch_all(word) for word in added
    )


def commands(group):
    """Each command's flags by name, and its arguments by position."""
    found = {}
    for name, command in group.commands.items():
        found[name], position = {}, 0
        for param in command.params:
            info = param.to_info_dict()
            facts = {key: info.get(key) for key in ("default", "is_flag", "multiple", "nargs")}
            if param.param_type_name == "argument":
                position += 1
                keys = [f"argument {position}"]
            else:
                keys = param.opts + param.secondary_opts
            found[name] |= dict.fromkeys(keys, facts | {"required": param.required})
    return found
