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


def has_loop(node: Node) -> bool:
    """Could a kernel do this step alone? NumPy is as fast, but not into an array that we choose."""
    can_loop = can_fuse(node) or can_fold(node)
    return is_pure(node.f) and can_loop and not node.f.declares("is_view")


def make_steps(program: Program, write_numbers: bool = True, planned: bool = False) -> list[Node]:
    """Fuse what can be fused. The rest keep their own forward: for a matrix product, BLAS."""
    groups = group_nodes(program.nodes, folding=planned)
    needed_outside = set(program.outputs)
    for group in groups:
        needed_outside.update(x for node in group for x in node.inputs if node_of(x) not in group)

    def step_for(group: list[Node]) -> Node:
        if len(group) > 1 or (planned and has_loop(group[0])):
            return _fused(group, needed_outside, write_numbers, planned)
        return with_kernel(group[0]) if planned else group[0]

    return [step_for(group) for group in groups]
