"""A page with the history of each definition that more than one step changes."""

import re
from collections import Counter
from pathlib import Path

from ... import catalog
from ...reading import changes, lineage, source
from .lessons import reworded

PAGE = """# History of `{symbol}`

```{{raw}} html
:file: {stem}.html
```
"""


def write(sources: Path) -> dict[str, list[int]]:
    """Write the pages, and give the steps at which each page's symbol changes."""
    changed: Counter[str] = Counter()
    for step in catalog.steps():
        text = changes.diff_path(step).read_text(encoding="utf-8")
        changed.update(set(re.findall(r"^@@ (?:\S+: )?([\w.]+) @@$", text, re.MULTILINE)))
    written = {}
    for symbol in sorted((s for s in changed if changed[s] > 1), key=lambda s: (s.lower(), s)):
        try:
            history = lineage.history(symbol)
        except source.Ambiguous:
            continue
        path = sources / page(symbol)
        path.with_suffix(".html").write_text(reworded(history.html("../notebooks")), "utf-8")
        path.write_text(PAGE.format(symbol=symbol, stem=path.stem), "utf-8")
        written[symbol] = [change.step.number for change in history.changes]
    return written


def page(symbol: str) -> str:
    """Name a symbol's page so that `Add` and `add` differ even where file names ignore case."""
    return f"changes/{'class' if symbol[0].isupper() else 'def'}-{symbol.replace('.', '-')}.md"


def links(written: dict[str, list[int]], number: int) -> str:
    """A line for a step's diff that leads to the histories that it is part of."""
    found = [f"[`{s}`](../{page(s)})" for s, numbers in written.items() if number in numbers]
    return f"Histories: {', '.join(found)}" if found else ""
