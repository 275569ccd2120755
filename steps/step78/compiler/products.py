"""Passes that turn many small matrix products into a few large ones."""

import functools
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from itertools import accumulate

from .. import functions as F
from ..core import Variable
from ..lazy.nodes import Node, node_of
from ..lazy.passes import Program
from .patching import building, count_uses, patch, stretches

SMALL = 2**22  # multiplications. A larger product keeps BLAS busy as it is
THIN = 64  # and yet a product with so few rows, or terms in each sum, gains by having more


def is_matmul(node: Node) -> bool:
    """Is this x @ W, with no bias?"""
    return type(node.f) in (F.MatMul, F.Linear) and len(node.inputs) == 2


def is_product(node: Node) -> bool:
    """Is this a product of two matrices of one dtype?"""
    dtype = node.outputs[0].dtype
    return is_matmul(node) and all(x.ndim == 2 and x.dtype == dtype for x in node.inputs)


def is_small(node: Node) -> bool:
    return node.inputs[0].size * node.inputs[1].shape[1] <= SMALL


def joiners(program: Program) -> dict[Node, Callable[[tuple[Variable, ...], int], Variable]]:
    """Give each node a `concat` that joins the same variables only once in its stretch."""
    stretch = stretches(program)
    joins = {number: functools.cache(F.concat) for number in set(stretch.values())}
    return {node: joins[number] for node, number in stretch.items()}


def cut_up(whole: Variable, nodes: Sequence[Node], axis: int) -> dict[Variable, Variable]:
    """Give each product its own part of the merged one."""
    ys = [node.outputs[0] for node in nodes]
    return dict(zip(ys, F.split(whole, list(accumulate(y.shape[axis] for y in ys[:-1])), axis)))


def spread_outer_products(program: Program) -> Program:
    """A column times a row sums nothing. As a broadcast `*` it can join a loop."""
    outer = [node for node in program.nodes if is_product(node) and node.inputs[0].shape[1] == 1]
    with building():
        better = {node.outputs[0]: F.mul(*node.inputs) for node in outer}
    return patch(program, better)


def merge_columns(program: Program) -> Program:
    """x @ A and x @ B are the two halves of x @ [A B]. So an LSTM's gates share one product."""
    stretch, groups = stretches(program), defaultdict(list)
    computed: set[Variable] = set()
    for node in program.nodes:
        if is_product(node) and is_small(node) and node.inputs[1] not in computed:
            groups[node.inputs[0], stretch[node]].append(node)
        if not node.f.declares("is_view") or node.inputs[0] in computed:
            computed.update(node.outputs)  # what is left is ready from the start, as weights are
    better: dict[Variable, Variable] = {}
    joins = joiners(program)
    with building():
        for (x, _), nodes in groups.items():
            if len(nodes) > 1:
                weights = joins[nodes[0]](tuple(node.inputs[1] for node in nodes), 1)
                better |= cut_up(x @ weights, nodes, 1)
    return patch(program, better)


def merge_rows(program: Program) -> Program:
    """a @ W and b @ W are one product, with a above b, unless b is computed from a @ W."""
    uses = count_uses(program)
    for W in dict.fromkeys(node.inputs[1] for node in program.nodes if is_product(node)):
        if uses[W] > 1:
            program = _merge_rows_of(program, W)
    return program


def _merge_rows_of(program: Program, W: Variable) -> Program:
    """Products with equally many products of W behind them cannot depend on each other."""
    stretch, groups = stretches(program), defaultdict(list)
    behind: dict[Variable, int] = {}
    for node in program.nodes:
        count = max(behind.get(x, 0) for x in node.inputs)
        uses_W = is_product(node) and node.inputs[1] is W
        if uses_W and (is_small(node) or len(node.inputs[0]) <= THIN):
            groups[count, stretch[node]].append(node)
            count += 1
        behind.update(dict.fromkeys(node.outputs, count))
    better: dict[Variable, Variable] = {}
    with building():
        for nodes in groups.values():
            if len(nodes) > 1:
                better |= cut_up(F.concat([node.inputs[0] for node in nodes]) @ W, nodes, 0)
    return patch(program, better)


def private_makers(program: Program) -> dict[Variable, Node]:
    """Find the values that one node alone reads, with no effect in between, and what makes each."""
    uses, stretch = count_uses(program), stretches(program)
    return {
        x: maker
        for node in program.nodes
        for x in node.inputs
        if uses[x] == 1 and (maker := node_of(x)) and stretch.get(maker) == stretch[node]
    }


def long_sums(program: Program, private: Container[Variable]) -> dict[Variable, list[Variable]]:
    """Read (a + b) + c as one sum. List the terms of each sum that is not itself a term."""
    sums: dict[Variable, list[Variable]] = {}
    for node in program.nodes:
        y = node.outputs[0]
        is_alike = all((x.shape, x.dtype) == (y.shape, y.dtype) for x in node.inputs)
        if type(node.f) is F.Add and is_alike:
            first, second = (sums.pop(x, [x]) if x in private else [x] for x in node.inputs)
            first += second  # in place, or a long sum would be copied again for each term
            sums[y] = first
    return sums


def merge_sums(program: Program) -> Program:
    """a @ A + b @ B is [a b] times A above B. So a weight's gradient takes one product in all."""
    makers = private_makers(program)
    products = {
        x: node.inputs
        for x, node in makers.items()
        if is_product(node) and (is_small(node) or len(node.inputs[1]) <= THIN)
    }
    better, joins = {}, joiners(program)
    with building():
        for y, terms in long_sums(program, makers).items():
            if len(pairs := [products[x] for x in terms if x in products]) > 1:
                (left, right), join = zip(*pairs), joins[node_of(y)]
                others = [x for x in terms if x not in products]
                better[y] = sum(others, start=join(left, 1) @ join(right, 0))
    return patch(program, better)
