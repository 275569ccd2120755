"""The steps of a compiled plan: each group of elementwise nodes becomes a single kernel."""

import functools
from typing import Any

from ..core import Variable
from ..lazy.derivatives import Backward
from ..lazy.nodes import Node, node_of
from ..lazy.opaque import is_opaque
from ..lazy.passes import Program, is_pure
from .c_kernel import CKernel
from .cuda_kernel import CudaKernel
from .fusion import group_nodes
from .loops import Loop, can_fold, can_fuse, describe_loop
from .lowering import add_bias_last, spell_out
from .nests import Nest
from .products import merge_columns, merge_rows, merge_sums, spread_outer_products
from .toolchain import has_compiler
from .windows import with_kernel


@functools.lru_cache(maxsize=1024)
def kernel_for(loop: Loop, on_gpu: bool) -> CKernel:
    """Equal loops, such as those of an RNN's time steps, share one kernel."""
    return CudaKernel(loop) if on_gpu else CKernel(loop)


nest_for = functools.lru_cache(maxsize=1024)(Nest)


def can_schedule(program: Program) -> bool:
    """Can we plan its memory? Not on the GPU, nor with opaque functions, which may keep arrays."""
    values = [x for node in program.nodes for x in (*node.inputs, *node.outputs)]
    is_open = not any(is_opaque(f) or isinstance(f, Backward) for f in program.functions)
    return is_open and has_compiler() and all(x.size and not x.on_gpu for x in values)


def speed_up(program: Program, is_backward: bool) -> Program:
    """Apply the passes that serve only speed."""
    program = spread_outer_products(add_bias_last(spell_out(program)))
    if is_backward:  # forward must keep each product, or backward would compute it again
        program = merge_sums(program)
    return merge_rows(merge_columns(program))


def _fused(
    group: list[Node], needed_outside: set[Variable], write_numbers: bool, planned: bool
) -> Node:
    """Only what is needed outside the group is ever written to memory."""
    outputs = [y for node in group for y in node.outputs if y in needed_outside]
    loop, inputs = describe_loop(group, outputs, write_numbers)
    name = f"kernel[{' '.join(node.name for node in group)}]"
    run: Any = nest_for(loop) if planned else kernel_for(loop, outputs[0].on_gpu)
    return Node(name, run, tuple(inputs), tuple(outputs))


def make_steps(program: Program, write_numbers: bool = True, planned: bool = False) -> list[Node]:
    """Fuse what can be fused. The rest keep their own forward: for a matrix product, BLAS."""
    groups = group_nodes(program.nodes, folding=planned)
    needed_outside = set(program.outputs)
    for group in groups:
        needed_outside.update(x for node in group for x in node.inputs if node_of(x) not in group)

    def needs_kernel(group: list[Node]) -> bool:
        """NumPy does a lone step as fast, but not into an array of our choosing."""
        first = group[0]
        has_loop = can_fold(first) or (can_fuse(first) and not first.f.declares("is_view"))
        is_lone_loop = planned and is_pure(first.f) and has_loop
        return len(group) > 1 or is_lone_loop

    return [
        _fused(g, needed_outside, write_numbers, planned)
        if needs_kernel(g)
        else with_kernel(g[0])
        if planned
        else g[0]
        for g in groups
    ]
