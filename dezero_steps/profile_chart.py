"""`plot_profile`: where the time and the memory went, as bars."""

import io
import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .errors import CourseError
from .files import write_atomically

BETWEEN = "(between calls)"
MAX_ROWS = 60
NAME_WIDTH = 30  # characters on each of a name's two lines
LOOKS: dict[str, dict[str, Any]] = {
    "forward": {"color": "#3b78b5"},
    "backward": {"color": "#f5b971", "hatch": "////"},
    "neither": {"color": "#d0d0d0", "hatch": ".."},
}


class Row(NamedTuple):
    """One bar in each panel: a size for each of the `LOOKS`."""

    name: str
    milliseconds: tuple[float, float, float]
    megabytes: tuple[float, float, float]


class ProfileChart:
    """A bar chart. It shows itself in a notebook, and `str` gives what no timing can change."""

    def __init__(self, figure: Figure, text: str) -> None:
        self.figure, self._text = figure, text

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .svg, .png or .pdf file, chosen by the suffix of `path`."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".svg", ".png", ".pdf"):
            raise CourseError(f"Cannot save {path}: the name must end in .svg, .png or .pdf.")
        write_atomically(path, self._render(suffix[1:]))

    def __repr__(self) -> str:
        return self._text

    def _repr_png_(self) -> bytes:
        return self._render("png")

    def _render(self, format: str) -> bytes:
        file = io.BytesIO()
        self.figure.savefig(file, format=format, dpi=100, facecolor="white")
        return file.getvalue()


def check_profile(profile: Any) -> None:
    """Refuse anything but what `with profile() as p` gives."""
    if not hasattr(profile, "totals"):
        raise CourseError(
            f"Expected the p of `with profile() as p:`, but got {type(profile).__name__}."
        )


def plot_profile(
    profiles: Any, by: str = "function", rows: int = 8, memory: bool = True
) -> ProfileChart:
    """Draw a profile's totals, slowest first, with forward and backward end to end.

    profiles: one profile, or several to draw on one scale, as in `{"before": p, "after": q}`.
    by: "function" or "layer".
    rows: how many get a bar of their own. The others share one.
    memory: also draw the bytes of the new arrays.
    """
    labelled = dict(profiles) if isinstance(profiles, Mapping) else {"": profiles}
    if not labelled:
        raise CourseError("Expected at least one profile, but got none.")
    if not isinstance(rows, int) or not 1 <= rows <= MAX_ROWS:
        raise CourseError(f"rows must be a whole number from 1 to {MAX_ROWS}, not {rows!r}.")
    for profile in labelled.values():
        check_profile(profile)
    tables = [_rows(profile, by, rows) for profile in labelled.values()]

    heights = [0.34 * len(table) for table in tables]
    figure = Figure(figsize=(8, sum(heights) + 0.4 * len(tables) + 0.8), layout="constrained")
    grid = figure.subplots(
        len(tables),
        2 if memory else 1,
        squeeze=False,
        sharex="col",
        sharey="row",
        height_ratios=heights,
        width_ratios=[2, 1] if memory else [1],
    )
    for label, table, panels in zip(labelled, tables, grid):
        names = [_fitted(row.name) for row in table]
        panels[0].set_yticks(range(len(table)), names, parse_math=False, fontsize=9, linespacing=1)
        panels[0].set_ylim(len(table) - 0.5, -0.5)
        _bars(panels[0], f"{label}: " if label else "", [row.milliseconds for row in table], "ms")
        if memory:
            _bars(panels[1], "", [row.megabytes for row in table], "MB")
    for axes, label in zip(grid[-1], ["time (ms)", "new arrays (MB)"]):
        axes.set_xlabel(label)
        axes.set_xlim(0, 1.18 * axes.get_xlim()[1])  # room for the longest bar's figure
    figure.legend(
        grid[0, 0].containers[:2], [*LOOKS][:2], loc="outside upper right", ncols=2, frameon=False
    )
    return ProfileChart(figure, "\n".join(_text(*pair, by) for pair in labelled.items()))


def _rows(profile: Any, by: str, most: int) -> list[Row]:
    def row(name: str, costs: list[Any]) -> Row:
        def total(field: str) -> float:
            return sum(getattr(cost, field) for cost in costs)

        times = (total("forward") * 1e3, total("backward") * 1e3, 0)
        return Row(name, times, (total("forward_bytes") / 1e6, total("backward_bytes") / 1e6, 0))

    totals = list(profile.totals(by).items())
    rows = [row(name, [cost]) for name, cost in totals[:most]]
    if others := [cost for _, cost in totals[most:]]:
        rows.append(row(f"({len(others)} more)", others))
    rest = profile.seconds * 1e3 - sum(sum(row.milliseconds) for row in rows)
    return [*rows, Row(BETWEEN, (0, 0, max(rest, 0)), (0, 0, 0))]


def _bars(axes: Axes, title: str, sizes: list[tuple[float, float, float]], unit: str) -> None:
    places = range(len(sizes))
    for i, look in enumerate(LOOKS.values()):
        starts = [sum(parts[:i]) for parts in sizes]
        widths = [parts[i] for parts in sizes]
        axes.barh(places, widths, 0.7, left=starts, edgecolor="#444444", linewidth=0, **look)
    totals = [sum(parts) for parts in sizes]
    for place, total in enumerate(totals):
        if total:
            axes.text(total, place, f" {_figure(total)}", va="center", fontsize=9)
    axes.set_title(
        f"{title}{_figure(sum(totals))} {unit} in all", loc="left", fontsize=10, parse_math=False
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(axis="y", length=0)


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}" if number >= 1 else f"{number:.2f}"


def _fitted(name: str) -> str:
    """Fit a name on two lines. A long kernel loses its middle, since the ends tell more."""
    lines = textwrap.wrap(name.replace("/", "/ "), NAME_WIDTH)
    if len(lines) > 2:
        lines = [f"{lines[0]} …", name[-NAME_WIDTH:].split(" ", 1)[-1]]
    return "\n".join(lines).replace("/ ", "/")


def _text(label: Any, profile: Any, by: str) -> str:
    """List every total in the order of the alphabet, without its times."""
    lines = [f"Profile by {by}" + (f": {label}" if label else "")]
    for name, cost in sorted(profile.totals(by).items()):
        lines.append(
            f"  {name}: {cost.calls:,} forward, making {cost.forward_bytes / 1e6:.2f} MB, "
            f"and {cost.backward_bytes / 1e6:.2f} MB backward"
        )
    return "\n".join(lines)
