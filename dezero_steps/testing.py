"""Assertions for the step tests, worded for a learner who runs them on their own code."""

from typing import Any

import numpy as np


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

    `wrong` maps known wrong results to the misconception behind each. For any other failure,
    the test's docstring serves as the likely cause.
    """
    __tracebackhide__ = True
    got, right = _plain(got), _plain(right)
    if not _agree(got, right, rtol, atol):
        causes = (why for value, why in (wrong or {}).items() if _agree(got, value, rtol, atol))
        raise Mismatch(given, str(got), str(right), next(causes, None))
