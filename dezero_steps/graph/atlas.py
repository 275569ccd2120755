"""Everything that the explorer's script shows, as data: the types are in web/explorer.js."""

import math
from typing import Any

from .capture import Node, is_lazy
from .dot import LARGE, SMALL, look_of
from .layout import Arrow, Shape, best_layout, layout, text_width
from .levels import Item, level_of, result_shape
from .measuring import Gradients, Measure, measure
from .outline import FEW, Box, Outline
from .timing import WIDEST, Timing
from .words import MAX_ELEMENTS, byte_count, count, describe, rough, shape_of

STAGE = (620, 500)  # the room for a level in a notebook, in pixels
LISTED = 4  # variables in each part of a box's description
STEEP = 1000  # a gradient that changes by this factor along a stack is remarked on


class Atlas:
    """Measures an outline's variables, and lays out each of its levels."""

    def __init__(self, outline: Outline, gradients: Gradients, timing: Timing) -> None:
        self.outline, self.gradients, self.timing = outline, gradients, timing
        variables = [node for node in outline.graph.nodes if node.kind != "function"]
        self.values = {n: measure(n.source.data) for n in variables if not is_lazy(n.source)}
        self.variables = {node: i for i, node in enumerate(variables)}
        self.descriptions = [self._variable(node) for node in variables]
        self.results = {box: outline.results(box) for box in outline.root.walk()}

    def data(self, direction: str | None) -> dict[str, Any]:
        boxes = list(self.results)
        levels = {box: level_of(self.outline, box) for box in boxes if not box.node}
        ids: dict[Item, int] = {box: i for i, box in enumerate(boxes)}
        parents: dict[Item, Box] = {child: box for box in boxes for child in box.children}
        for box, level in levels.items():
            for item in level.items:
                ids.setdefault(item, len(ids))
                parents.setdefault(item, box)
        entries = [self._entry(item) for item in ids]
        for item, parent in parents.items():
            entries[ids[item]]["parent"] = ids[parent]
        for box in levels:
            entries[ids[box]]["series"] = [ids[member] for member in self._series(box)]

        layouts: dict[int, tuple[int, Any]] = {}  # repeats share one
        for box, level in levels.items():
            places = {item: i for i, item in enumerate(level.items)}
            shapes = [_shape(entries[ids[item]]) for item in level.items]
            arrows = [Arrow(places[a], places[b]) for a, b in level.arrows]
            if direction:
                found = layout(shapes, arrows, direction)
            else:
                found = best_layout(shapes, arrows, *STAGE)
            entries[ids[box]]["level"] = {
                "items": [ids[item] for item in level.items],
                "entering": [ids[port] for port in level.entering],
                "leaving": [ids[port] for port in level.leaving],
                "layout": layouts.setdefault(id(found), (len(layouts), found))[0],
            }
        return {
            "items": entries,
            "variables": self.descriptions,
            "layouts": [found for _, found in layouts.values()],
            "findings": [*self._nan(ids), *self._steep(ids), *self._slowest(ids)],
            "footnote": self._footnote(),
        }

    def _variable(self, node: Node) -> dict[str, Any]:
        data = node.source if is_lazy(node.source) else node.source.data
        facts = [["shape", shape_of(node.source) or "()"]]
        facts += [["dtype", str(data.dtype)]] if hasattr(data, "dtype") else []
        if not is_lazy(node.source) and hasattr(data, "nbytes"):
            facts.append(["bytes", byte_count(data.nbytes)])
            if data.ndim < 2 and data.size <= MAX_ELEMENTS:
                facts.append(["value", describe(data)])
            else:
                facts += _facts("value", self.values[node])
        grad = self.gradients.measures.get(node)
        if grad and not shape_of(node.source) and math.isfinite(grad.low):
            facts.append(["gradient", f"{grad.low + 0:.6g}"])
        else:
            facts += _facts("gradient", grad)
        return {"name": node.name, "facts": facts}

    def _size(self, item: Item) -> float | None:
        """The size of the gradient that comes back into a box: of several, the greatest."""
        variables = [item] if isinstance(item, Node) else self.results[item]
        measures = [self.gradients.measures.get(node) for node in variables]
        return max((m.size for m in measures if m and math.isfinite(m.size)), default=None)

    def _series(self, box: Box) -> list[Box]:
        """The boxes whose gradients are charted: of a stack, those that repeat."""
        members = [member for child in box.children for member in _uncut(child)]
        if box.kind == "stack" and any(member.path for member in members):
            members = [member for member in members if member.path]
        members = [m for b in members for m in (self._series(b) if b.kind == "stack" else [b])]
        return [member for member in members if self._size(member) is not None]

    def _entry(self, item: Item) -> dict[str, Any]:
        node = item if isinstance(item, Node) else item.node
        entry: dict[str, Any] = {"size": self._size(item), "sections": []}
        if node and node.kind != "function":
            title = node.name or {"constant": "data"}.get(node.kind, node.kind)
            if not node.name and node.inputs:
                title = "output" if node in self.outline.graph.outputs else "variable"
            if node.inputs:
                entry["totals"] = [["made by", node.inputs[0].name]]
            entry |= {"kind": node.kind, "title": title, "remark": getattr(item, "remark", "")}
            shape, parts = shape_of(node.source), {"": [node]}
            if not shape and not is_lazy(node.source):
                shape = describe(node.source.data)
        else:
            assert isinstance(item, Box)
            shape = result_shape(self.outline, item)
            entry |= {"kind": item.kind, "title": item.title, "remark": item.remark}
            parts = {"Result": self.results[item][-LISTED:]}
            if node:
                named = [y.name for y in self.results[item] if y.name]
                entry |= {"kind": "function", "title": look_of(node).title}
                entry["remark"] = item.remark or (f"→ {named[0]}" if named else "")
                parts["Input"] = node.inputs[:LISTED]
            else:
                entry["totals"] = self._totals(item)
            if (seconds := self.timing.seconds(item.nodes)) is not None:
                entry |= {"seconds": seconds, "time": self.timing.words(seconds)}
                entry["totals"] = self.timing.facts(item.nodes) + entry.get("totals", [])
        for heading, variables in parts.items():
            entry["sections"] += [[heading, self.variables[v]] for v in variables]

        sizes = [entry["size"]]
        if isinstance(item, Box) and item.kind == "stack" and (series := self._series(item)):
            sizes = [self._size(series[0]), self._size(series[-1])]
            every = [self._size(member) or 0.0 for member in series]
            factor = 1 if item.rounds else 10  # blocks that hardly differ are not worth the room
            entry["charted"] = len(every) > 2 and max(every) > factor * min(every)
        grad = " … ".join(rough(size) for size in sizes if size is not None)
        entry["detail"] = " · ".join(filter(None, [shape, grad and f"grad {grad}"]))
        return entry

    def _totals(self, box: Box) -> list[list[str]]:
        functions = [node for node in box.nodes if node.kind == "function"]
        params = {x for f in functions for x in f.inputs if x.kind == "parameter"}
        made = [y for f in functions for y in self.outline.users[f] if not is_lazy(y.source)]
        totals = [["functions", f"{len(functions):,}"]]
        if params:
            numbers = sum(getattr(x.source.data, "size", 0) for x in params)
            totals.append(["parameters", f"{numbers:,} in {count(len(params), 'array')}"])
        if made:
            size = sum(getattr(y.source.data, "nbytes", 0) for y in made)
            totals.append(["results' bytes", byte_count(size)])
        return totals

    def _nan(self, ids: dict[Item, int]) -> list[dict[str, Any]]:
        """Find the first value with a nan, or else the first function that sends one back."""
        spoilt = [node for node, found in self.values.items() if found and found.nans]
        if spoilt:
            first = min(spoilt, key=self.outline.place.__getitem__)
            culprit = first.inputs[0] if first.inputs else first
            text = "comes out of" if first.inputs else "is already in"
        elif self.gradients.first_nan:
            culprit, text = self.gradients.first_nan, "is a gradient sent back by"
        else:
            return []
        homes = {node: i for item, i in ids.items() for node in _stands_for(item)}
        home = homes.get(culprit, 0)
        if culprit not in homes:  # a plain number has no box
            home, text = homes[self.outline.users[culprit][0]], "is a number given to"
        return [{"kind": "nan", "item": home, "text": f"The first nan {text}"}]

    def _steep(self, ids: dict[Item, int]) -> list[dict[str, Any]]:
        """Find the first stack, of layers if there is one, along which the gradient runs away."""
        stacks = [box for box in self.results if box.kind == "stack"]
        for stack in sorted(stacks, key=lambda box: not any(b.path for b in box.walk())):
            series = self._series(stack)
            sizes = [self._size(member) or 0.0 for member in series]
            if len(series) <= FEW or not sizes[-1]:
                continue
            names = [
                f"call {i}" if stack.rounds else member.title for i, member in enumerate(series, 1)
            ]
            last = f"It is {rough(sizes[-1])} at {names[-1]}"
            if sizes[0] < sizes[-1] / STEEP:
                alive = next(i for i, size in enumerate(sizes) if size >= sizes[-1] / STEEP)
                verb, rest = "vanishes", f"under a thousandth of that from {names[alive - 1]} back"
            elif sizes[0] > sizes[-1] * STEEP:
                verb, rest = "explodes", f"{rough(sizes[0])} at {names[0]}"
            else:
                continue
            text, after = f"The gradient {verb} in", f"{last}, and {rest}."
            return [{"kind": "gradient", "item": ids[stack], "text": text, "after": after}]
        return []

    def _slowest(self, ids: dict[Item, int]) -> list[dict[str, Any]]:
        """Find the function that took longest, forward and backward together."""
        costs = self.timing.costs
        homes = {node: i for item, i in ids.items() for node in _stands_for(item) if node in costs}
        if not homes:
            return []
        slowest = max(homes, key=lambda node: costs[node].seconds)
        text, after = "The slowest call is", f"It took {self.timing.words(costs[slowest].seconds)}."
        return [{"kind": "time", "item": homes[slowest], "text": text, "after": after}]

    def _footnote(self) -> str:
        if not self.gradients.measures:
            return "A size is the root of the mean square."
        output = self.outline.graph.outputs[0].source
        is_sum = shape_of(output) and getattr(output, "grad", None) is None
        of = "the sum of the output" if is_sum else "the output"
        return f"A size is the root of the mean square. Gradients are those of {of}."


def _stands_for(item: Item) -> list[Node]:
    return [item] if isinstance(item, Node) else item.nodes if item.node else []


def _uncut(box: Box) -> list[Box]:
    return [m for child in box.children for m in _uncut(child)] if box.kind == "stretch" else [box]


def _facts(what: str, found: Measure | None) -> list[list[str]]:
    if found is None:
        return []
    facts = []
    if math.isfinite(found.size):
        facts.append([f"{what} range", f"{found.low + 0:.3g} to {found.high + 0:.3g}"])
        facts.append([f"{what} size", f"{found.size:.3g}"])
    odd = [f"{n:,} {name}" for n, name in [(found.nans, "nan"), (found.infinities, "inf")] if n]
    return facts + ([[f"{what} holds", ", ".join(odd)]] if odd else [])


def _shape(entry: dict[str, Any]) -> Shape:
    """Leave room for any gradient's digits, so that repeats come out equal and share a layout."""
    head = text_width(entry["title"], LARGE) * 1.05 + text_width(f"  {entry['remark']}", SMALL)
    shape, grad, sizes = entry["detail"].partition("grad ")
    detail = shape + (grad and "grad " + " … ".join("0.0e-00" for _ in sizes.split(" … ")))
    width = 22 + max(head + 14 * ("series" in entry), text_width(detail, SMALL - 1))
    if "time" in entry:
        width = max(width, 22 + text_width(WIDEST, SMALL - 1))
    height = 36 if entry["detail"] or "time" in entry else 26
    if entry.get("charted"):
        width, height = max(width, 240), height + 44
    return Shape(math.ceil(width / 12) * 12, height)
