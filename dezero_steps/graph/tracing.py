"""Follow an engine's `backward` line by line, as a debugger does, whoever wrote it."""

import ast
import inspect
import sys
import textwrap
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

import numpy as np

from ..errors import CourseError
from .capture import Node
from .words import describe_gradient, one_line

MAX_LINES = 20_000
MAX_ITEMS = 12  # of one collection
COLLECTIONS = (list, tuple, deque, set, frozenset, dict)

Value = str | list[str]  # a variable as text, or a collection item by item


@dataclass
class Moment:
    """The state just after one line has run."""

    code: CodeType
    line: int
    stack: tuple[CodeType, ...] = ()  # the engine's calls in progress, outermost first
    runs: int = 0  # how many functions have run
    scopes: list[dict[str, Value]] = field(default_factory=list)  # the locals of each call
    in_hand: set[Node] = field(default_factory=set)  # the nodes that a local of the loop holds
    gradients: Mapping[Node, str] = field(default_factory=dict)


@dataclass
class Source:
    """A function's code, without its docstring."""

    title: str
    file: str
    lines: dict[int, str]  # by their numbers in the file


class Tracer:
    """Records the lines of `backward`, and of whatever lies between it and a function's own."""

    def __init__(self, output: Any, names: Mapping[Node, str]) -> None:
        code = getattr(inspect.unwrap(output.backward), "__code__", None)
        if code is None or _source(code) is None:
            raise CourseError(
                f"code=True shows the source of {type(output).__name__}.backward, but there is "
                "none to read. Define it in a file or in a notebook's cell."
            )
        self.engine: dict[CodeType, None] = {code: None}  # in the order of their calls
        self.moments: list[Moment] = []
        self._start: CodeType = code
        self._nodes = {id(node.source): node for node in names}
        self._names = names
        self._order = {name: i for i, name in enumerate(names.values())}
        self._stack: list[FrameType] = []
        self._runs, self._paused = 0, False
        self._gradients: Callable[[], Mapping[Node, str]] = dict

    @contextmanager
    def tracing(self, gradients: Callable[[], Mapping[Node, str]]) -> Iterator[None]:
        self._gradients, before = gradients, sys.gettrace()
        sys.settrace(self._called)
        try:
            yield
        finally:
            sys.settrace(before)
        self.moments = self._of_engine()

    def step_over(self, run: Callable[[], Any]) -> Any:
        """Run a function's `backward` as part of the current line."""
        for code in (frame.f_code for frame in self._stack):
            if not any(code in _with_inner(known) for known in self.engine) and _source(code):
                self.engine[code] = None
        self._runs += 1
        self._paused = True
        try:
            return run()
        finally:
            self._paused = False

    def sources(self) -> list[Source]:
        return [source for code in self.engine if (source := _source(code))]

    def queues(self) -> list[str]:
        """Name the collections that work waits in: those that are seen to shrink."""
        lengths: dict[str, int] = {}
        found: dict[str, None] = {}
        for moment in self.moments:
            for name, value in self.locals_at(moment).items():
                if isinstance(value, list):
                    found |= {name: None} if len(value) < lengths.get(name, 0) else {}
                    lengths[name] = len(value)
        return list(found)

    def locals_at(self, moment: Moment) -> dict[str, Value]:
        """Give the locals of the engine's calls. An inner call's hide those of the same name."""
        found: dict[str, Value] = {}
        for code, scope in zip(moment.stack, moment.scopes):
            found = dict(scope) if code is self._start else found | scope
        if (depth := moment.stack.count(self._start)) > 1:
            found["calls in progress"] = [
                f"{scope.get(code.co_varnames[0])}.{code.co_name}()"
                for code, scope in zip(moment.stack, moment.scopes)
                if code is self._start
            ][max(0, depth - MAX_ITEMS) :]
        return found

    def _of_engine(self) -> list[Moment]:
        """Drop the lines of helpers, whose effects then count towards the line that called them."""
        shown = {inner for code in self.engine for inner in _with_inner(code)}
        kept: list[Moment] = []
        for moment in self.moments:
            depth = max(i + 1 for i, code in enumerate(moment.stack) if code in shown)
            moment.stack, moment.scopes = moment.stack[:depth], moment.scopes[:depth]
            if moment.code not in shown:
                caller = kept.pop()
                moment.code, moment.line = caller.code, caller.line
            kept.append(moment)
        return kept

    def _called(self, frame: FrameType, event: str, argument: Any) -> Any:
        """Trace the functions of the engine's own package, but no comprehension or generator."""
        code = frame.f_code
        package = frame.f_globals.get("__name__", "").rpartition(".")[0]
        is_own = code is self._start or (
            self._stack
            and frame.f_back is self._stack[-1]
            and package == self._stack[0].f_globals.get("__name__", "").rpartition(".")[0]
            and not code.co_flags & inspect.CO_GENERATOR
            and not code.co_name.startswith("<")
        )
        if self._paused or not is_own:
            return None
        self._stack.append(frame)
        return self._traced

    def _traced(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self.moments and event in ("line", "return"):  # the line before has had its effect
            last, stack = self.moments[-1], self._stack
            last.stack = tuple(f.f_code for f in stack)
            last.runs, last.gradients = self._runs, self._gradients()
            last.scopes = [self._scope(f, f in stack[-MAX_ITEMS:]) for f in stack]
            loop = next(f for f in reversed(stack) if f.f_code in self.engine)
            last.in_hand = {n for v in loop.f_locals.values() if (n := self._nodes.get(id(v)))}
        if event == "return":
            self._stack.pop()
        elif event == "line":
            if len(self.moments) == MAX_LINES:
                raise CourseError(f"code=True shows at most {MAX_LINES:,} lines; this runs more.")
            self.moments.append(Moment(frame.f_code, frame.f_lineno))
        return self._traced

    def _scope(self, frame: FrameType, is_recent: bool) -> dict[str, Value]:
        scope: dict[str, Value] = {}
        for name, value in frame.f_locals.items() if is_recent else ():
            items = getattr(value, "queue", value)  # inside one of the `queue` module's
            if isinstance(items, COLLECTIONS) and not isinstance(items, tuple):
                scope[name] = self._items(items)
            elif name != "_" and (text := self._text(value)):
                scope[name] = text
        return scope

    def _items(self, items: Any) -> list[str]:
        if isinstance(items, dict):
            texts = [f"{self._text(key)}: {self._text(value)}" for key, value in items.items()]
        else:
            texts = [self._text(item) or "…" for item in items]
        if isinstance(items, set | frozenset):  # whose own order depends on addresses
            texts.sort(key=lambda text: (-self._order.get(text, 0), text))
        if len(texts) > MAX_ITEMS:
            texts[MAX_ITEMS - 1 :] = [f"{len(texts) - MAX_ITEMS + 1:,} more"]
        return texts

    def _text(self, value: Any, depth: int = 0) -> str:
        """Name a node, and give a number or an array. Anything else is of no interest here."""
        if node := self._nodes.get(id(value) if type(value) is not int else value):
            return self._names[node]
        if isinstance(value, tuple | list) and depth < 2:
            inner = ", ".join(self._text(item, depth + 1) or "…" for item in value[:MAX_ITEMS])
            return f"({inner}{',' * (len(value) == 1)})" if type(value) is tuple else f"[{inner}]"
        if value is None or isinstance(value, int | float | np.ndarray | np.generic):
            return describe_gradient(value)
        if hasattr(value, "creator") and not isinstance(value, type):
            return describe_gradient(value)
        return one_line(repr(value)) if isinstance(value, str) else ""


def _with_inner(code: CodeType) -> list[CodeType]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [code, *(found for child in inner for found in _with_inner(child))]


def _source(code: CodeType) -> Source | None:
    try:
        lines, first = inspect.getsourcelines(code)
        text = textwrap.dedent("".join(lines))
        function = ast.parse(text).body[0]
    except (OSError, SyntaxError):
        return None
    numbered = dict(enumerate(text.splitlines(), first))
    if isinstance(function, ast.FunctionDef) and ast.get_docstring(function):
        docstring = function.body[0]
        for number in range(docstring.lineno, (docstring.end_lineno or 0) + 1):
            del numbered[number + first - 1]
    return Source(code.co_qualname, code.co_filename, numbered)
