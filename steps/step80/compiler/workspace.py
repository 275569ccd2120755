"""The arrays of one run of a plan, and a ready-made call for each of its steps."""

import os
from collections.abc import Container, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..config import Config
from ..core import Array, Literal, Variable
from ..lazy.nodes import Node
from .buffers import Buffers, Spare
from .calls import as_view, order_for, prepare, refuse_kind
from .threads import Call, helpers

BIG = 2**17  # bytes. Copying a smaller array takes less time than preparing its calls again


class Workspace:
    """Most values have a fixed array. Small inputs are copied into theirs, and results out of them.

    Big inputs and results are `loose`: other arrays in each run, so their calls are made afresh.
    """

    def __init__(self, plan: Any, given: Sequence[Array], steady: Container[int]) -> None:
        self.plan, self.buffers = plan, Buffers()
        self.arrays: dict[Variable, Array] = {}
        self.handed = set(plan.handed)
        self.loose: set[Variable] = set()
        self.new: dict[Variable, Spare] = {}  # loose results, which each run makes for the caller
        self.followers: dict[Any, list[Workspace]] = {}  # for backward plans that read our arrays
        self.changing = []  # the positions of the inputs that each run must take in
        for i, (x, array) in enumerate(zip(plan.inputs, given)):
            self.arrays[x] = array
            if not isinstance(x, Literal) and id(array) not in steady:
                self.changing.append((i, x))
                self.arrays[x] = np.empty(x.shape, x.dtype)
                if array.nbytes > BIG or x in plan.volatile:
                    self.loose.add(x)
        work = [node for node, done in zip(plan.steps, plan.finished) if self.place(node, done)]
        calls = helpers(os.getpid()).map(self.make_call, work)  # kernels compile side by side
        self.calls = [(node.name, call) for node, call in zip(work, calls)]
        self.forget_loose()
        self.steady = {id(array) for array in self.arrays.values()}

    def place(self, node: Node, finished: Sequence[Variable]) -> bool:
        """Find arrays for the node's outputs. Return whether it has anything to do in a run."""
        xs = [self.arrays[x] for x in node.inputs]
        view = as_view(node, xs)
        for i, y in enumerate(node.outputs):
            if view is not None:
                self.arrays[y] = view
                self.buffers.share(y, node.inputs[0])
                self.loose.update([y] if node.inputs[0] in self.loose else [])
            elif y in self.handed and y.size * y.dtype.itemsize > BIG:
                self.new[y] = Spare(y)
                self.arrays[y] = self.new[y].take()
                self.loose.add(y)
            else:
                self.arrays[y] = self.buffers.take(y, order_for(node, xs, i))
        for x in finished:
            self.buffers.release(x)
        return view is None or node.outputs[0] in self.loose

    def make_call(self, node: Node) -> Call:
        if node.outputs[0] in self.loose and node.outputs[0] not in self.new:
            return partial(self.view_again, node)
        call = self.prepared(node)
        is_fixed = self.loose.isdisjoint((*node.inputs, *node.outputs))
        return call if is_fixed else partial(self.call_afresh, node)

    def prepared(self, node: Node) -> Call:
        xs, ys = [self.arrays[x] for x in node.inputs], [self.arrays[y] for y in node.outputs]
        return prepare(node, xs, ys)

    def view_again(self, node: Node) -> None:
        (self.arrays[node.outputs[0]],) = node.run(self.arrays[node.inputs[0]])

    def call_afresh(self, node: Node) -> None:
        for y in self.new.keys() & node.outputs:
            self.arrays[y] = self.new[y].take()
        self.prepared(node)()

    def forget_loose(self) -> None:
        """Hold on to nothing of the caller's."""
        for x in self.loose:
            del self.arrays[x]

    def run(self, given: Sequence[Array]) -> list[Array]:
        """Return the outputs: first those that are handed over, in new arrays, and then our own."""
        arrays, profile = self.arrays, Config.level.profile
        for i, x in self.changing:
            if given[i].shape != x._data.shape or given[i].dtype != x._data.dtype:
                refuse_kind("its caller", given[i], x)
            if x in self.loose:
                arrays[x] = np.require(given[i], requirements=["C", "ALIGNED"])
            else:
                arrays[x][...] = given[i]
        for name, call in self.calls:
            if profile is None:
                call()
            else:
                profile.run(name, call, ())
        results, unclaimed = [arrays[y] for y in self.plan.results], set(self.new)
        for i, y in enumerate(self.plan.handed):
            results[i] = results[i] if y in unclaimed else results[i].copy()
            unclaimed.discard(y)  # two results may be one value
        self.forget_loose()
        return results
