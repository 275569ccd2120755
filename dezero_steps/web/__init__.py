"""Put a script and its data into a notebook or a page, over what a reader sees without scripts.

JupyterLab strips the scripts from an untrusted notebook, and GitHub from any. So a widget is plain
HTML that reads well alone, and that its script hides behind a shadow tree once it has started.
"""

import base64
import json
import os
import re
import zlib
from collections.abc import Callable
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from pygments.lexers.python import PythonLexer
from pygments.token import Token

from ..errors import CourseError
from ..files import write_atomically

PARTS = {
    "explorer": ["widget", "stage", "chart", "search", "explorer"],
    "player": ["widget", "stage", "stepper", "code", "player"],
    "lineage": ["widget", "stepper", "code", "lineage"],
}
TOKENS = {
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Comment: "comment",
    Token.String: "literal",
    Token.Number: "literal",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
}
PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><title>{title}</title>
<body style="font-family:system-ui,sans-serif;max-width:1200px;margin:0 auto;padding:12px;
--dz-height:calc(100vh - 150px)">
{body}</body></html>
"""


def widget(name: str, data: Any, still: str) -> str:
    """Give the HTML that shows `data` with the script `name`, and `still` where that cannot run."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    packed = base64.b64encode(zlib.compress(text.encode(), 9)).decode()
    return (
        f'<div class="dz-{name} tex2jax_ignore mathjax_ignore" data-packed="{packed}">{still}</div>'
        f"<script>{_script(name)}</script>"
    )


def notice(text: str) -> str:
    """A line for the reader of a widget that has not started."""
    return f'<div style="margin:4px 0"><i>{escape(text)}</i></div>'


def tokens(lines: list[str]) -> list[list[list[str]]]:
    """Cut each line of some Python into pairs of a class of code.css and a text."""
    rows: list[list[list[str]]] = [[]]
    for token, text in PythonLexer(stripnl=False).get_tokens("\n".join(lines) + "\n"):
        kind = next((name for family, name in TOKENS.items() if token in family), "")
        for i, part in enumerate(text.split("\n")):
            rows += [[]] if i else []
            if rows[-1] and rows[-1][-1][0] == kind:
                rows[-1][-1][1] += part
            elif part:
                rows[-1].append([kind, part])
    return rows[: len(lines)]


def save_page(path: str | os.PathLike[str], title: str, body: Callable[[], str]) -> None:
    if Path(path).suffix.lower() != ".html":  # a slip here must not replace a notebook or a script
        raise CourseError(f"Cannot save {path}: the name must end in .html.")
    write_atomically(path, PAGE.format(title=escape(title), body=body()))


@cache
def _script(name: str) -> str:
    """Join a widget's files into one function, without comments, as every output holds it."""

    def joined(suffix: str) -> str:
        paths = [Path(__file__).with_name(part + suffix) for part in PARTS[name]]
        text = "".join(path.read_text(encoding="utf-8") for path in paths if path.exists())
        text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
        return "".join(filter(None, (f"{line.strip()} " for line in text.splitlines()))).strip()

    start = f"mount({json.dumps(name)}, {json.dumps(joined('.css'))}, {name});"
    return f'(() => {{ "use strict"; {joined(".js")} {start} }})();'
