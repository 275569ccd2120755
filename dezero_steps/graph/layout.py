"""Ask Graphviz where boxes and arrows go, for a script to draw them."""

import json
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from . import engine

MAX_SPAN = 600  # rows that the arrows may cross in all. Graphviz's time depends mostly on this
LARGE = 300  # from so many boxes on, Graphviz is told to settle for less


class Shape(NamedTuple):
    width: int
    height: int
    group: tuple[str, ...] = ()  # the frames that it lies in, outermost first


class Arrow(NamedTuple):
    source: int
    target: int
    label: str = ""


def text_width(text: str, size: int) -> float:
    """Estimate in pixels, erring on the wide side, since the reader's fonts are not known."""
    wide = sum(c in "→…MWmw" or unicodedata.east_asian_width(c) in "WF" for c in text)
    narrow = sum(c in " .,·!()[]fijlrt" for c in text)
    return size * (0.6 * len(text) + 0.4 * wide - 0.28 * narrow)


def layout(shapes: Sequence[Shape], arrows: Sequence[Arrow], direction: str) -> dict[str, Any]:
    """Return a `Layout` of web/scene.js. Equal requests give the same object."""
    return _layout(tuple(shapes), tuple(arrows), direction)


def best_layout(
    shapes: Sequence[Shape], arrows: Sequence[Arrow], width: int, height: int
) -> dict[str, Any]:
    """Go left to right if that fits the space about as well as top to bottom does."""
    if len(shapes) > LARGE:
        return layout(shapes, arrows, "TB")

    def scale(found: dict[str, Any]) -> float:
        return min(1.0, width / found["width"], height / found["height"])

    across = layout(shapes, arrows, "LR")
    if scale(across) >= 0.9:
        return across
    down = layout(shapes, arrows, "TB")
    return across if scale(across) > max(scale(down), 0.6) else down


@lru_cache(maxsize=256)
def _layout(shapes: tuple[Shape, ...], arrows: tuple[Arrow, ...], direction: str) -> dict[str, Any]:
    shows, short = _shortened(len(shapes), arrows)
    groups = [shape.group for shape in shapes]
    groups += [shapes[arrow.target].group for arrow in short if arrow.source >= len(shapes)]
    titles: list[str] = []
    is_large = len(shows) > LARGE  # room for labels would then take ten times as long to find

    def lines(members: list[int], depth: int) -> list[str]:
        """No text of the user's goes into DOT: a title is stood in for by as many letters."""
        inner: dict[str, list[int]] = {}
        written = []
        for i in members:
            if len(groups[i]) > depth:
                inner.setdefault(groups[i][depth], []).append(i)
            else:
                width, height, _ = shapes[shows[i]]
                written.append(f"{i} [width={width / 72:.3f} height={height / 72:.3f}]")
        for title, inside in inner.items():
            titles.append(title)
            head = f'subgraph cluster{len(titles) - 1} {{ label="{"n" * (len(title) + 1)}"'
            written += [head, *lines(inside, depth + 1), "}"]
        return written

    dot = [
        f"digraph {{ rankdir={direction} ranksep=0.26 nodesep=0.22 fontsize=12 labeljust=l",
        "nslimit=2 nslimit1=2 mclimit=0.3" if is_large else "",
        "newrank=true" if any(groups) else "",
        'node [shape=box fixedsize=true label=""] edge [arrowsize=0.7 fontsize=11]',
        *lines(list(range(len(shows))), 0),
        *(
            f"{a} -> {b} [id={i}"
            + (f' label="{"n" * len(label)}n"]' if label and not is_large else "]")
            for i, (a, b, label) in enumerate(short)
        ),
        "}",
    ]
    found = json.loads(engine.run("\n".join(dot), "json0"))
    _, _, width, height = (round(float(n)) for n in found["bb"].split(","))

    def point(text: str) -> list[int]:
        x, y = text.split(",")[-2:]
        return [round(float(x)), height - round(float(y))]

    result: dict[str, Any] = {"width": max(width, 1), "height": max(height, 1)}
    result |= {
        "across": direction == "LR",
        "boxes": [None] * len(shows),
        "arrows": [],
        "frames": [],
    }
    for thing in found.get("objects", []):
        if thing["name"].startswith("cluster"):
            if "bb" in thing:
                left, low, right, high = (round(float(n)) for n in thing["bb"].split(","))
                title = titles[int(thing["name"].removeprefix("cluster"))]
                result["frames"].append([left, height - high, right - left, high - low, title])
        else:
            i = int(thing["name"])
            result["boxes"][i] = [shows[i], *point(thing["pos"]), *shapes[shows[i]][:2]]
    for edge in found.get("edges", []):
        source, target, label = short[int(edge["id"])]
        tip, *curve = map(point, edge["pos"].split())
        points = [number for xy in [*curve, tip] for number in xy]
        x, y = curve[len(curve) // 2]
        text = [label, *(point(edge["lp"]) if "lp" in edge else [x + 14, y])] if label else []
        result["arrows"].append([shows[source], target, points, *text])
    return result


def _shortened(size: int, arrows: Sequence[Arrow]) -> tuple[list[int], list[Arrow]]:
    """Let the longest arrows start from a copy of their source. Say which box each place shows."""
    row = [0] * size
    for source, target, _ in sorted(arrows, key=lambda arrow: -arrow.target):
        if source < target:
            row[source] = max(row[source], row[target] + 1)
    spans = [abs(row[source] - row[target]) - 1 for source, target, _ in arrows]
    excess, cut = sum(spans) - MAX_SPAN, set()
    for i in sorted(range(len(arrows)), key=lambda i: -spans[i]):
        if excess > 0:
            excess -= spans[i]
            cut.add(i)
    shows, short = list(range(size)), list(arrows)
    for i in sorted(cut):
        short[i] = arrows[i]._replace(source=len(shows))
        shows.append(arrows[i].source)
    return shows, short
