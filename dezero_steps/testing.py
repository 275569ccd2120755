"""What the step tests share: their declarations, markers, and assertions worded for a learner."""

from typing import Any

import numpy as np

from .mine.parts import Part, Supply

part, supply = Part, Supply  # docs/maintaining.md says how to declare them

MARKERS = (
    "extra: hardening, which a learner's framework may do without",
    "ends_at(step, why): the first step on which it is untrue",
    "paused_on(*steps, why): steps on which it cannot run",
    "snapshot_only: not asked of a learner's own framework",
)


def step_of(test: Any) -> int:
    """The step that a pytest item belongs to, from the name of its file."""
    return int(test.path.stem.removeprefix("test_"))


def holds_on(test: Any, step: int) -> bool:
    """Must the framework pass this pytest item at that step?"""
    if mark := test.get_closest_marker("ends_at"):
        end, _why = mark.args
        if step >= end:
            return False
    for mark in test.iter_markers("paused_on"):
        if not mark.kwargs.get("why"):
            raise TypeError(f"{test.name}: paused_on needs a reason, as why=...")
        if step in mark.args:
            return False
    return step >= step_of(test)


class Mismatch(AssertionError):
    """A result that differs from the right one."""

    def __init__(self, given: str, got: str, right: str, cause: str | None = None) -> None:
        super().__init__(f"{given}: got {got}, but the right result is {right}. {cause or ''}")
        self.given, self.got, self.right, self.cause = given, got, right, cause


def _plain(value: Any) -> Any:
    """Take the array out of a variable, so that one test suits gradients of either kind."""
    return value.data if hasattr(value, "creator") else value


def _agree(got: Any, right: Any, rtol: float, atol: float) -> bool:
    if right is None or got is None:
        return got is right
    if isinstance(right, (str, type, np.dtype)):
        return bool(got == right)
    try:
        if np.shape(got) != np.shape(right):
            return False
        return bool(np.allclose(got, right, rtol=rtol, atol=atol, equal_nan=True))
    except (TypeError, ValueError):  # not numbers
        return bool(got == right)


def expect(
    given: str,
    got: Any,
    right: Any,
    *,
    wrong: dict[Any, str] | None = None,
    rtol: float = 1e-6,
    atol: float = 1e-9,
) -> None:
    """Require `got` to equal `right`, in shape too. `given` says what was computed from what.

    `wrong` maps known wrong results to the misconception behind each. No other failure is
    given a cause.
    """
    __tracebackhide__ = True
    got, right = _plain(got), _plain(right)
    if not _agree(got, right, rtol, atol):
        causes = (why for value, why in (wrong or {}).items() if _agree(got, value, rtol, atol))
        texts = [str(got), str(right)]
        if isinstance(got, np.ndarray) and isinstance(right, (np.ndarray, list, int, float)):
            if got.shape != np.shape(right):
                texts = [f"{value}, of shape {np.shape(value)}" for value in (got, right)]
        raise Mismatch(given, texts[0], texts[1], next(causes, None))
