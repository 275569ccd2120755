"""Write the API reference, docs/api.md, from the docstrings of the last snapshot.

api.toml says which names it lists.
"""

import inspect
import pkgutil
import re
import tomllib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from .. import catalog

NAMES = Path(__file__).with_name("api.toml")
HEAD = """# API reference

<!-- Written by `python -m dezero_steps.authoring api`. Edit the docstrings, not this page. -->

The finished framework is `dezero_steps.{name}`, which [`run`, `use` and `export`](command.md#run)
call `dezero`. This page lists what a program should call, and
`dezero-steps show {number} NAME` prints the code. Names that are not here are the framework's own
workings. A class has the members of its parent too. See also the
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
    """A module's public functions, classes and objects, without those that it only borrows.

    They include what the top of the package imports from inside it.
    """
    package = import_module(module.__name__.rpartition(".")[0])
    return {
        name: value
        for name, value in sorted((vars(package) | vars(module)).items())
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
        if word not in ("self", "cls", "_cls"):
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
    called = value
    if inspect.isclass(value):  # a named tuple takes its fields in __new__
        called = value.__new__ if issubclass(value, tuple) else value.__init__
    return Entry(name, _arguments(called), value.__doc__ or "")


def _members(cls: type) -> Iterator[Entry]:
    """A class's settings that have a comment, and the members that it adds or describes anew."""
    settings = r"^    ([a-z]\w*)(?:: [^=\n]+)? = (.+?)  # (.+)$"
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


class Section(NamedTuple):
    """One module, with the names that api.toml has for it."""

    name: str
    module: ModuleType
    public: list[str]
    internal: list[str]
    function: type  # the framework's `Function`

    def is_public(self, name: str) -> bool | None:
        """Should a user call this name or member? None if api.toml does not say."""
        if name in self.public + self.internal:
            return name in self.public
        value = vars(self.module).get(name)
        if inspect.isclass(value) and self.function in value.__mro__[1:]:
            return False
        return "*" in self.public if "*" in self.public + self.internal else None

    def entries(self) -> Iterator[Entry]:
        """All that needs sorting: the module's names, and the members of its public classes."""
        for name, value in _offered(self.module).items():
            yield _entry(name, value)
            if _is_class(name, value) and self.is_public(name):
                yield from (m._replace(name=f"{name}.{m.name}") for m in _members(value))

    def listed(self) -> dict[str, Any]:
        return {name: x for name, x in _offered(self.module).items() if self.is_public(name)}


def _is_class(name: str, value: Any) -> bool:
    """Is this a class under its own name?"""
    return inspect.isclass(value) and value.__name__ == name


def _sections() -> list[Section]:
    package = catalog.steps()[-1].load()
    table = tomllib.loads(NAMES.read_text(encoding="utf-8-sig"))
    sections = []
    for name, module in _modules(package).items():
        public, internal = (table.get(name, {}).get(key, []) for key in ("public", "internal"))
        sections.append(Section(name, module, public, internal, package.Function))
    return sections


def _class(section: Section, cls: type, listed: list[Any]) -> Iterator[str]:
    entry = _entry(cls.__name__, cls)
    parent = next((base.__name__ for base in cls.__mro__[1:] if base in listed), None)
    yield f"### {section.name}.{entry.name}"
    yield f"`{entry.name}{entry.arguments}`" + (f", a subclass of `{parent}`" if parent else "")
    yield _prose(entry.text)
    if members := [m for m in _members(cls) if section.is_public(f"{entry.name}.{m.name}")]:
        yield _table(members)
    # From the source, as the methods that Python adds to a dataclass depend on its version.
    written = re.findall(r"(?:def |= |^ {4})(__[a-z]+__)", inspect.getsource(cls), re.MULTILINE)
    if special := [name for name in dict.fromkeys(written) if name != "__init__"]:
        yield f"Special methods: {_quoted(special)}."


def page() -> str:
    """The text of the reference."""
    step = catalog.steps()[-1]
    index, blocks = HEAD.format(name=step.module_name, number=step.number), []
    sections = [section for section in _sections() if section.listed()]
    everything = [value for section in sections for value in section.listed().values()]
    for section in sections:
        listed = section.listed()
        on_top = [name for name, value in listed.items() if vars(step.load()).get(name) is value]
        index += f"| [`{section.name}`](#{section.name}) | {_quoted(on_top)} |\n"
        blocks += [f"## {section.name}", _prose(section.module.__doc__ or "")]
        if plain := [_entry(*item) for item in listed.items() if not _is_class(*item)]:
            blocks.append(_table(plain))
        for name, value in listed.items():
            blocks += _class(section, value, everything) if _is_class(name, value) else []
    return "\n\n".join([index.rstrip(), *filter(None, blocks)]) + "\n"


def undocumented() -> list[str]:
    """The names that the reference lists with no description."""
    return [
        f"{section.name}.{entry.name}"
        for section in _sections()
        for entry in section.entries()
        if section.is_public(entry.name) and not entry.text
    ]


def unsorted() -> list[str]:
    """What api.toml needs: one line for each name that it lacks, has twice, or has in vain."""
    lines = []
    for section in _sections():
        names = [entry.name for entry in section.entries()]
        written = {*section.public, *section.internal} - {"*"}
        for advice, found in [
            ("Public or internal?", [name for name in names if section.is_public(name) is None]),
            ("Both public and internal:", set(section.public) & set(section.internal)),
            ("Needs no entry:", written - set(names)),
        ]:
            lines += [f"{advice} {section.name}.{name}" for name in sorted(found)]
    return lines
