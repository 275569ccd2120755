"""Write a notebook's stored pictures as PNG files, so that an author can look them over."""

import re
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode

from ..errors import CourseError
from ..files import write_atomically

EMBEDDED = re.compile(r"data:image/(png|svg)[\w+]*;base64,([\w+/=]+)|(<svg\b.*?</svg>)", re.DOTALL)


def _pictures(data: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    """The kind and content of each picture in one output, from the form that Jupyter would show."""
    if "text/html" in data:
        for kind, encoded, svg in dict.fromkeys(EMBEDDED.findall(data["text/html"])):
            yield (kind, b64decode(encoded)) if kind else ("svg", svg.encode())
    elif "image/svg+xml" in data:
        yield "svg", data["image/svg+xml"].encode()
    elif "image/png" in data:
        yield "png", b64decode(data["image/png"])


def save(notebook: NotebookNode, stem: Path) -> Iterator[Path]:
    """Write STEM_cell03_1.png and so on, numbered by code cell, and yield each path."""
    import resvg_py

    try:
        stem.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot make {stem.parent}: {error.strerror}.") from error
    for cell in notebook.cells:
        found = [p for output in cell.get("outputs", []) for p in _pictures(output.get("data", {}))]
        for index, (kind, content) in enumerate(found, 1):
            if kind == "svg":
                content = resvg_py.svg_to_bytes(
                    svg_string=content.decode(), background="white", dpi=96
                )
            path = stem.with_name(f"{stem.name}_cell{cell.execution_count:02}_{index}.png")
            write_atomically(path, content)
            yield path
