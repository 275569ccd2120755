"""Write the API reference, docs/api.md, from the docstrings of the last snapshot."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from .. import catalog

HEAD = """# API reference

<!-- Written by `python -m dezero_steps.authoring api`. Edit the docstrings, not this page. -->

The finished framework is `dezero_steps.{name}`, which [`run`, `use` and `export`](command.md#run)
call `dezero`. This page holds its docstrings, and `dezero-steps show {number} NAME` prints the
code. A class has the members of its parent too. See also the
[limits](book.md#limits-of-the-framework).

| Module | Also at the top level |
| --- | --- |
"""


class Entry(NamedTuple):
    name: str
    arguments: str  # in brackets, or empty for what is not called
    text: str


def path() -> Path:
    return catalog.ROOT / "docs" / "api.md"


def _modules(package: ModuleType) -> dict[str, ModuleType]:
    names = sorted(found.name for found in pkgutil.iter_modules(package.__path__))
    return {name: import_module(f"{package.__name__}.{name}") for name in names}


def _offered(module: ModuleType) -> dict[str, Any]:
    """A module's public functions, classes and objects, without those that it only borrows."""
    return {
        name: value
        for name, value in sorted(vars(module).items())
        if not name.startswith("_")
        and f"{getattr(value, '__module__', '')}.".startswith(f"{module.__name__}.")
    }


def _default(value: Any, names: dict[str, Any]) -> str:
    """Spell a function or a transform by its name, since its repr holds an address."""
    if not callable(value):
        return repr(value)
    return getattr(value, "__name__", None) or next(key for key in names if names[key] is value)


def _arguments(function: Any) -> str:
    """The parameters and their defaults, without annotations or `self`."""
    if not inspect.isfunction(function):  # the __init__ of object, for one
        return "()"
    words: list[str] = []
    for p in inspect.signature(function).parameters.values():
        if p.kind is p.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        word = str(p.replace(annotation=p.empty, default=p.empty))
        if p.default is not p.empty:
            word += f"={_default(p.default, inspect.unwrap(function).__globals__)}"
        if word not in ("self", "cls"):
            words.append(word)
    return f"({', '.join(words)})"


def _entry(name: str, value: Any) -> Entry:
    if isinstance(value, property):
        return Entry(name, "", value.__doc__ or "")
    if not hasattr(value, "__name__"):
        return Entry(name, "", f"An object of the class `{type(value).__name__}`.")
    if value.__name__ != name:
        more = value.__doc__ if value.__name__.startswith("_") else None  # not described elsewhere
        return Entry(name, "", f"Another name for `{value.__name__}`. {more or ''}")
    called = value.__init__ if inspect.isclass(value) else value
    return Entry(name, _arguments(called), value.__doc__ or "")


def _members(cls: type) -> Iterator[Entry]:
    """A class's settings that have a comment, and the members that it adds or describes anew."""
    settings = r"^    ([a-z]\w*)(?:: \w+)? = (.+?)  # (.+)$"
    for name, default, comment in re.findall(settings, inspect.getsource(cls), re.MULTILINE):
        yield Entry(name, f" = {default}", comment[0].upper() + comment[1:])
    for name, value in vars(cls).items():
        value = getattr(value, "__func__", value)  # looks inside a static method
        if not name.startswith("_") and (inspect.isfunction(value) or isinstance(value, property)):
            if value.__doc__ or not any(hasattr(base, name) for base in cls.__bases__):
                yield _entry(name, value)


def _prose(docstring: str) -> str:
    """A docstring as one line of Markdown. Outside backticks, every character stays text."""
    parts = re.split("(`[^`]*`)", " ".join(docstring.split()))
    parts[::2] = [re.sub(r"[\\*_<>\[\]$&#]", r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)


def _table(entries: list[Entry]) -> str:
    rows = [(f"`{entry.name}{entry.arguments}`", _prose(entry.text)) for entry in entries]
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows]
    return "\n".join(f"| {line} |" for line in ["Name | Description", "--- | ---", *lines])


def _quoted(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _class(title: str, cls: type) -> Iterator[str]:
    entry = _entry(cls.__name__, cls)
    parents = [base.__name__ for base in cls.__bases__ if base.__module__.startswith("dezero")]
    yield f"### {title}"
    yield f"`{entry.name}{entry.arguments}`" + "".join(
        f", a subclass of `{parent}`" for parent in parents
    )
    yield _prose(entry.text)
    if members := list(_members(cls)):
        yield _table(members)
    # From the source, as the methods that Python adds to a dataclass depend on its version.
    written = re.findall(r"(?:def |= |^ {4})(__[a-z]+__)", inspect.getsource(cls), re.MULTILINE)
    if special := [name for name in dict.fromkeys(written) if name != "__init__"]:
        yield f"Special methods: {_quoted(special)}."


def _sorted_out(module: ModuleType, base: type) -> tuple[list[Entry], dict[str, type], list[str]]:
    """Split a module's names into plain entries, classes, and the subclasses of `Function`."""
    entries, classes, operations = [], {}, []
    for name, value in _offered(module).items():
        if not inspect.isclass(value) or value.__name__ != name:
            entries.append(_entry(name, value))
        elif issubclass(value, base) and value is not base:
            operations.append(name)
        else:
            classes[name] = value
    return entries, classes, operations


def page() -> str:
    """The text of the reference."""
    step = catalog.steps()[-1]
    package = step.load()
    index, blocks = HEAD.format(name=step.module_name, number=step.number), []
    for name, module in _modules(package).items():
        on_top = [key for key, value in _offered(module).items() if vars(package).get(key) is value]
        index += f"| [`{name}`](#{name}) | {_quoted(on_top)} |\n"
        entries, classes, operations = _sorted_out(module, package.Function)
        blocks += [f"## {name}", _prose(module.__doc__ or ""), _table(entries) if entries else ""]
        if operations:
            blocks.append(f"The subclasses of `Function` that do the work: {_quoted(operations)}.")
        for key, cls in classes.items():
            blocks += _class(f"{name}.{key}", cls)
    return "\n\n".join([index.rstrip(), *filter(None, blocks)]) + "\n"


def undocumented() -> list[str]:
    """The names that the reference lists with no description."""
    package, found = catalog.steps()[-1].load(), []
    for name, module in _modules(package).items():
        entries, classes, _ = _sorted_out(module, package.Function)
        for key, cls in classes.items():
            entries.append(_entry(key, cls))
            entries += [member._replace(name=f"{key}.{member.name}") for member in _members(cls)]
        found += [f"{name}.{entry.name}" for entry in entries if not entry.text]
    return found
