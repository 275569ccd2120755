"""One submission's marks as the `results.json` of a Gradescope autograder."""

import json
from typing import Any

from .feedback import notices, shown
from .marks import Item, Marks, rounded
from .material import PRIVATE


def _test(item: Item) -> dict[str, Any]:
    return {
        "name": item.name,
        "score": rounded(item.points),
        "max_score": rounded(item.worth),
        "status": "passed" if item.share == 1 else "failed",
        "output": "\n\n".join(map(shown, [item.status, *item.explanations])),
        "visibility": "after_published" if item.name.startswith(PRIVATE) else "visible",
    }


def results(marks: Marks) -> str:
    """Work that was not checked has no score, so that it is never taken for a zero."""
    report: dict[str, Any] = {
        "output": "\n\n".join("\n".join(filter(None, notice)) for notice in notices(marks)),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
    }
    if marks.items:
        tests = list(map(_test, marks.items))
        if marks.flags:
            flags = shown("\n".join(marks.flags))
            tests.append({"name": "flags", "output": flags, "visibility": "hidden"})
        report = {"score": marks.points, **report, "tests": tests}
    return json.dumps(report, indent=1) + "\n"
