"""Exercises of lesson 14."""

from typing import Any

import numpy as np

from .registry import Wrong, exercise


@exercise(
    "14.accumulate",
    hints=(
        "There are two cases: nothing is stored yet, or something is.",
        "If `stored is None`, return `arriving`. Otherwise return a new array, made with `+`.",
    ),
    solution="""
        def accumulate(stored, arriving):
            if stored is None:
                return arriving
            return stored + arriving
    """,
    reason="A plain + makes a new array, so any variable that shares the old one keeps its value.",
    mistakes={
        """
        def accumulate(stored, arriving):
            return arriving
        """: "the earlier path was overwritten",
        """
        def accumulate(stored, arriving):
            if stored is None:
                return arriving
            stored += arriving
            return stored
        """: "`stored` changed from 2 to 5",
        """
        def accumulate(stored, arriving):
            return stored + arriving
        """: "nothing stored yet",
    },
)
def accumulate(answer: Any) -> None:
    try:
        first = answer(None, np.array(3.0))
    except TypeError:
        raise Wrong("The first arrival finds nothing stored yet: `stored` is None.") from None
    if first != 3:
        raise Wrong(f"Nothing stored and arriving 3 gave {first}, not 3.")

    stored, arriving = np.array(2.0), np.array(3.0)
    total = answer(stored, arriving)
    if total != 5:
        cause = ": the earlier path was overwritten" if total == 3 else ""
        raise Wrong(f"Stored 2 and arriving 3 gave {total}, not 5{cause}.")
    for name, array, before in (("stored", stored, 2), ("arriving", arriving, 3)):
        if array != before:
            raise Wrong(
                f"The sum is right, but `{name}` changed from {before} to {array:g}, "
                "and other variables may share that array."
            )
