"""A switch as a decorator. A generator's body runs later than its call, a piece at a time."""

import functools
import inspect
import types
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from typing import Any

from .reports import warn

Switching = Callable[[], AbstractContextManager]


@types.coroutine
def piece_by_piece(body: Any, switching: Switching) -> Generator:
    """Run each piece of a generator or coroutine with the switch set, and put it back between."""
    resume, value = body.send, None
    while True:
        try:
            with switching():
                item = resume(value)
        except StopIteration as stop:
            return stop.value
        try:
            resume, value = body.send, (yield item)
        except BaseException as error:  # such as GeneratorExit, when the caller stops early
            resume, value = body.throw, error


def decorate(f: Callable[..., Any], switching: Switching) -> Callable[..., Any]:
    """Return a function that does what f does, with the switch set whenever f's body runs."""

    def plain(*args: Any, **named: Any) -> Any:
        with switching():
            return f(*args, **named)

    def generator(*args: Any, **named: Any) -> Generator:
        return (yield from piece_by_piece(f(*args, **named), switching))

    async def coroutine(*args: Any, **named: Any) -> Any:
        return await piece_by_piece(f(*args, **named), switching)

    if inspect.isasyncgenfunction(f):
        warn("this decorator has no effect on an asynchronous generator: use `with` inside it")
    if inspect.iscoroutinefunction(f):
        return functools.wraps(f)(coroutine)
    return functools.wraps(f)(generator if inspect.isgeneratorfunction(f) else plain)
