"""`show` and `diff` as notebooks call them, including learners' copies of released lessons.

Such a copy may quote code that has since been removed or that is now in two places, and must still
run to its end. released.json lists, by step, the symbols that those lessons quote.
"""

import json
from pathlib import Path

from .. import catalog
from ..catalog import Step
from . import changes, listings, source
from .listings import Diff, Listing

RELEASED = Path(__file__).with_name("released.json")
NOTICE = "This lesson has a newer version"


class Nothing:
    """What is left of a listing whose code is all gone."""

    def plain(self) -> str:
        return ""

    ansi = __repr__ = plain

    def _ipython_display_(self) -> None:
        """Display no output, not even an empty one."""


def _places(symbol: str, steps: list[Step]) -> list[str]:
    """The names under which the first of `steps` that has the symbol now has it."""
    for step in steps:
        try:
            if source.matching(source.blocks(changes.version(step)), symbol):
                return [symbol]
        except source.Ambiguous as error:
            longer = (choice for choice in error.choices if choice != symbol)
            return [name for choice in longer for name in _places(choice, [step])]
    return []


def _updated(symbols: tuple[str, ...], steps: list[Step]) -> tuple[str, ...]:
    """Replace each outdated symbol of a released lesson with what is left of it, and say so."""
    released = json.loads(RELEASED.read_bytes()).get(str(steps[0].number), [])
    now = {symbol: _places(symbol, steps) if symbol in released else [symbol] for symbol in symbols}
    if outdated := [symbol for symbol in now if now[symbol] != [symbol]]:
        print(
            f"{NOTICE}: step {steps[0].number} no longer has {', '.join(outdated)} as described "
            "here.\nTo get it, rename this notebook and run `dezero-steps lab` again."
        )
    return tuple(name for names in now.values() for name in names)


def show(step: int | str, *symbols: str) -> Listing | Nothing:
    """Show a step's code: `show(14)`, `show(14, "Variable.backward")`, `show(14, "Add", "add")`.

    From step 23 on, a file is a symbol too: `show(23, "core.py")`.
    """
    try:
        return listings.show(step, *symbols)
    except source.BadSymbol:
        new = catalog.get_step(step)
        left = _updated(symbols, [new])
    return Listing(new, left) if left else Nothing()


def diff(step: int | str, *more: int | str) -> Diff | Nothing:
    """Show what a step changed, `diff(14)`, or how two steps differ, `diff(13, 16)`.

    Symbols after the steps narrow it down: `diff(14, "Variable.backward")`, `diff(13, 16, "add")`.
    """
    old, new, symbols = listings.diff_arguments(step, *more)
    try:
        return Diff(old, new, symbols)
    except source.BadSymbol:
        left = _updated(symbols, [new, old] if old else [new])
    return Diff(old, new, left) if left else Nothing()
