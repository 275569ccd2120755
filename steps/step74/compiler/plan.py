"""The steps of a compiled plan: each group of elementwise nodes becomes a single kernel."""

import functools

from ..core import Variable
from ..lazy.nodes import Node, node_of
from ..lazy.passes import Program
from .c_kernel import CKernel
from .cuda_kernel import CudaKernel
from .fusion import group_nodes
from .loops import Loop, describe_loop


@functools.lru_cache(maxsize=1024)
def kernel_for(loop: Loop, on_gpu: bool) -> CKernel:
    """Equal loops, such as those of an RNN's time steps, share one kernel."""
    return CudaKernel(loop) if on_gpu else CKernel(loop)


def _fused(group: list[Node], needed_outside: set[Variable], write_numbers: bool) -> Node:
    """Only what is needed outside the group is ever written to memory."""
    outputs = [y for node in group for y in node.outputs if y in needed_outside]
    loop, inputs = describe_loop(group, outputs, write_numbers)
    name = f"kernel[{' '.join(node.name for node in group)}]"
    return Node(name, kernel_for(loop, outputs[0].on_gpu), tuple(inputs), tuple(outputs))


def make_steps(program: Program, write_numbers: bool = True) -> list[Node]:
    """Fuse what can be fused. The rest keep their own forward: for a matrix product, BLAS."""
    groups = group_nodes(program.nodes)
    needed_outside = set(program.outputs)
    for group in groups:
        needed_outside.update(x for node in group for x in node.inputs if node_of(x) not in group)
    return [_fused(g, needed_outside, write_numbers) if len(g) > 1 else g[0] for g in groups]
