"""Fold the stored output of a cell whose result the learner is asked to predict.

The outputs become one HTML `<details>`, which needs no script, style or trust, and which running
the cell replaces. Their text is kept in that output's metadata, for the tests to compare.
"""

from base64 import b64encode
from html import escape

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_output

TAG = "predict"
KEY = "folded_outputs"
INVITATION = "Make your guess. Then run the cell, or click here for the answer."
PICTURES = ("text/html", "image/svg+xml", "image/png", "image/jpeg")  # in Jupyter's preference


def _html(output: NotebookNode) -> str:
    data = output.get("data", {})
    kind = next((kind for kind in PICTURES if kind in data), None)
    if kind is None:
        return f"<pre>{escape(output.get('text') or data.get('text/plain', ''))}</pre>"
    if kind == "text/html":
        return str(data[kind])
    encoded = b64encode(data[kind].encode()).decode() if "svg" in kind else data[kind].strip()
    return (
        f'<div><img alt="The picture that the cell draws" src="data:{kind};base64,{encoded}"></div>'
    )


def _without_pictures(output: NotebookNode) -> NotebookNode:
    if "data" not in output:
        return output
    data = {kind: value for kind, value in output.data.items() if kind not in PICTURES}
    return from_dict({**output, "data": data})


def fold(cell: NotebookNode) -> None:
    """Put a cell's outputs behind a line that invites a guess."""
    body = "".join(map(_html, cell.outputs))
    data = {
        "text/html": f"<details><summary><i>{INVITATION}</i></summary>{body}</details>",
        "text/plain": "Make your guess, and then run the cell.",
    }
    metadata = {KEY: [_without_pictures(output) for output in cell.outputs]}
    cell.outputs = [new_output("display_data", data, metadata=metadata)]


def outputs(cell: NotebookNode) -> list[NotebookNode]:
    """A stored cell's outputs as the kernel gave them, except that folded ones lack pictures."""
    return [
        original
        for output in cell.get("outputs", [])
        for original in output.get("metadata", {}).get(KEY, [output])
    ]
