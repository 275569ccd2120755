"""Listings and diffs: snapshot code, highlighted for a notebook, a terminal or a web page.

JupyterLab strips style sheets from an untrusted notebook, but keeps classes and simple inline
styles, and its themes colour Pygments' classes. So the HTML names token classes instead of colours,
and tints changed lines with translucent backgrounds that suit light and dark alike.
"""

from functools import lru_cache
from html import escape
from itertools import groupby, zip_longest

import pygments
from pygments.formatters import HtmlFormatter, TerminalFormatter
from pygments.lexers.python import PythonLexer

from .. import catalog
from ..catalog import Step
from ..errors import CourseError
from . import changes, source
from .changes import Hunk, Row
from .source import Block, Line

GREY = "rgba(128,128,128,0.14)"
TINTS = {"+": "rgba(46,160,67,0.13)", "-": "rgba(248,81,73,0.13)", " ": "transparent"}
# A listing scrolls sideways if a line is too long, since a wrapped line hides the indentation.
LINE = "padding:0 10px;white-space:pre;word-break:normal"
SHEET = "display:inline-block;min-width:100%;margin:0;padding:5px 0;line-height:1.45"
COMMENT = '<span style="font-style:italic;opacity:0.8">'  # a dark theme's own colour is too faint
ANSI = {"+": "\x1b[32m", "-": "\x1b[31m", "@": "\x1b[36m"}
PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root {{ color-scheme: light dark; font-family: system-ui, sans-serif }}
body {{ margin: 1.5em }}
table {{ width: 100%; table-layout: fixed; border-collapse: collapse }}
th {{ text-align: left; padding: 0.4em; background: {grey} }}
td {{ font: 13px/1.5 monospace; white-space: pre-wrap; overflow-wrap: anywhere;
      padding: 0 0.4em 0 calc(var(--in, 0ch) + 0.4em); text-indent: calc(-1 * var(--in, 0ch));
      vertical-align: top; border: solid {grey}; border-width: 0 1px }}
@media (prefers-color-scheme: light) {{ {light} }}
@media (prefers-color-scheme: dark) {{ {dark} }}
</style>
<h1>{title}</h1>
{notes}
<table>{rows}</table>
</html>
"""


@lru_cache(maxsize=64)
def _highlighted(block: Block) -> list[str]:
    """Lex a block as a whole, so that a hunk may begin in the middle of a docstring."""
    code = "\n".join(block.texts) + "\n"
    lexer, formatter = PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)
    html = pygments.highlight(code, lexer, formatter)
    return html.replace('<span class="c1">', COMMENT).split("\n")


def _html(line: Line) -> str:
    return _highlighted(line.block)[line.number - line.block.start]


def _bar(html: str) -> str:
    return f'<div style="padding:3px 10px;background-color:{GREY}">{html}</div>'


def code_html(rows: list[Row], signs: bool) -> str:
    lines = "".join(
        f'<div style="{LINE};background-color:{TINTS[sign]}">'
        f"{f'{sign} ' if signs else ''}{_html(line) or ' '}</div>"
        for sign, line in rows
    )
    return (
        '<div class="highlight" style="background-color:transparent;overflow-x:auto">'
        f'<pre style="{SHEET}">{lines}</pre></div>'
    )


def _frame(title: str, body: str) -> str:
    # The classes keep MathJax away from any dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="border:1px solid rgba(128,128,128,0.4)">'
        f"{_bar(f'<b>{escape(title)}</b>')}{body}</div>"
    )


def coloured(text: str) -> str:
    """Colour the lines of a diff for a terminal."""
    return "".join(
        f"{ANSI[line[0]]}{line}\x1b[0m\n" if line[:1] in ANSI else f"{line}\n"
        for line in text.split("\n")
    )


class Listing:
    """Code from one step. It displays itself in a notebook, and prints as plain text."""

    def __init__(self, step: Step, symbols: tuple[str, ...]) -> None:
        self.step = step
        if symbols:
            self.parts = [(symbol, source.find(step, symbol)) for symbol in symbols]
        else:
            by_file = groupby(source.blocks(source.files(step)), lambda block: block.file)
            self.parts = [(file, list(blocks)) for file, blocks in by_file]

    def plain(self) -> str:
        """The code alone. Where there are several files, a comment names each."""
        several = len({blocks[0].file for _, blocks in self.parts}) > 1
        return "\n\n".join(
            (f"# {blocks[0].file}\n" if several else "") + source.text(blocks)
            for _, blocks in self.parts
        )

    def ansi(self) -> str:
        """The code, coloured for a terminal."""
        return pygments.highlight(self.plain(), PythonLexer(stripnl=False), TerminalFormatter())

    def __repr__(self) -> str:
        return self.plain().rstrip("\n")

    def _repr_html_(self) -> str:
        frames = []
        for file, group in groupby(self.parts, lambda part: part[1][0].file):
            parts = list(group)
            names = ", ".join(name for name, _ in parts)
            where = f"{file}: " if self.step.path.is_dir() and not names.endswith(".py") else ""
            body = "".join(
                code_html(
                    changes.trimmed([Row(" ", x) for b in blocks for x in b.lines]), signs=False
                )
                for _, blocks in parts
            )
            frames.append(_frame(f"Step {self.step.number} · {where}{names}", body))
        return "".join(frames)


class Diff:
    """The changes between two steps. It displays itself in a notebook, and prints as plain text."""

    def __init__(self, old: Step | None, new: Step, symbols: tuple[str, ...]) -> None:
        self.old, self.new = old, new
        self.changes = changes.between(old, new, symbols)
        self.title = f"Step {old.number} → step {new.number}" if old else f"Step {new.number}"

    def plain(self) -> str:
        """A unified diff. Between a file and a package no patch applies, so it follows the move."""
        if self.old and self.old.path.is_dir() != self.new.path.is_dir():
            return self.changes.labelled()
        return self.changes.unified(self.old.path.name if self.old else "", self.new.path.name)

    def ansi(self) -> str:
        """The changes by symbol, coloured for a terminal."""
        return coloured(repr(self))

    def side_by_side(self) -> str:
        """A standalone HTML page, with the old code on the left and the new on the right."""
        hunks = self.changes.hunks()
        old = f"Step {self.old.number}" if self.old else "Before"
        heads = f"<tr><th>{old}</th><th>Step {self.new.number}</th></tr>"
        light, dark = (
            "\n".join(HtmlFormatter(style=style).get_token_style_defs("td"))
            for style in ("default", "github-dark")
        )
        return PAGE.format(
            title=self.title,
            notes="".join(f"<p>{escape(note)}</p>" for note in self._notes(hunks)),
            rows=heads + "".join(map(_table_rows, hunks)),
            grey=GREY,
            light=light,
            dark=dark,
        )

    def _notes(self, hunks: list[Hunk]) -> list[str]:
        return self.changes.moves() or ([] if hunks else [changes.NOTHING])

    def __repr__(self) -> str:
        return f"{self.title}\n{self.changes.labelled()}".rstrip("\n")

    def _repr_html_(self) -> str:
        hunks = self.changes.hunks()
        body = [f'<div style="padding:3px 10px">{escape(n)}</div>' for n in self._notes(hunks)]
        if len(hunks) == 1 and not body:
            return _frame(f"{self.title} · {hunks[0].label}", code_html(hunks[0].rows, signs=True))
        body += [_bar(escape(label)) + code_html(rows, signs=True) for label, rows in hunks]
        return _frame(self.title, "".join(body))


def _table_rows(hunk: Hunk) -> str:
    def cell(row: Row | None) -> str:
        if row is None:
            return "<td></td>"
        indent = (
            len(row.line.text) - len(row.line.text.lstrip()) + 6
        )  # where a long line carries on
        style = f"background:{TINTS[row.sign]};--in:min({indent}ch, 20vw)"
        return f'<td style="{style}">{row.sign} {_html(row.line)}</td>'

    html = [f'<tr><th colspan="2">{escape(hunk.label)}</th></tr>']
    for _, group in groupby(hunk.rows, lambda row: row.sign == " "):
        rows = list(group)
        left, right = ([row for row in rows if row.sign != other] for other in "+-")
        html += [f"<tr>{cell(a)}{cell(b)}</tr>\n" for a, b in zip_longest(left, right)]
    return "".join(html)


def _names(symbols: tuple[object, ...]) -> tuple[str, ...]:
    for symbol in symbols:
        if not isinstance(symbol, str) or not symbol:
            raise CourseError(
                f'Name a symbol in quotes, as in "Variable.backward", not {symbol!r}.'
            )
    return tuple(map(str, symbols))


def show(step: int | str, *symbols: str) -> Listing:
    """A step's code. Unlike the `show` of quoting.py, it raises for every symbol that is gone."""
    return Listing(catalog.get_step(step), _names(symbols))


def diff_arguments(step: int | str, *more: int | str) -> tuple[Step | None, Step, tuple[str, ...]]:
    """The old step, the new step and the symbols that a call of `diff` names."""
    first = catalog.get_step(step)
    if more and str(more[0]).removeprefix("step").lstrip("-").isdigit():
        return first, catalog.get_step(more[0]), _names(more[1:])
    return changes.previous(first), first, _names(more)


def diff(step: int | str, *more: int | str) -> Diff:
    """The changes of one step or between two. It is as strict as `show`."""
    return Diff(*diff_arguments(step, *more))
