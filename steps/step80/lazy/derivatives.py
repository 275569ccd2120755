"""A backward that needs values, put off until the graph runs."""

from collections.abc import Sequence

from .. import functions as F
from ..config import no_grad, using_config
from ..core import Array, Function, Variable, as_tuple, float_type
from ..gradients import as_gradient, backpropagate, filled_like
from ..pushing import attach, check_computed_from
from ..specs import Spec


class Backward(Function):
    """Another function's backward, as one node. It gives the gradients of the inputs that need one.

    It takes f's inputs, its outputs, their gradients and, if f is opaque, the copy of f that ran.
    """

    def __init__(self, f: Function) -> None:
        self.f = f.unlinked()
        self.needed = [x.needs_grad for x in f.inputs]
        self.ys = slice(len(f.inputs), len(f.inputs) + len(f.outputs))
        self.gys = slice(self.ys.stop, self.ys.stop + len(f.outputs))

    def describe(self, *variables: Variable) -> tuple[Spec, ...]:
        xs = [x for x, needed in zip(variables, self.needed) if needed]
        return tuple(Spec(x.shape, float_type(x.dtype)) for x in xs)

    def compute(self, variables: Sequence[Variable]) -> list[Variable]:
        """Run the ordinary backward, on variables that have values and are all distinct."""
        xs, ran = variables[: len(self.needed)], variables[self.gys.stop :]
        for x, needed in zip(xs, self.needed):
            x.needs_grad = needed
        f = ran[0].data.item() if ran else self.f.unlinked()
        attach(f, xs, variables[self.ys])
        gxs = dict(f.pair_with_inputs(as_tuple(f.backward(*variables[self.gys]))))
        wanted = [x for x in xs if x.needs_grad]
        return [as_gradient(gxs[x], x) if x in gxs else filled_like(x, 0) for x in wanted]

    def forward(self, *arrays: Array) -> tuple[Array, ...]:
        with no_grad():
            return tuple(gx.data for gx in self.compute([Variable(array) for array in arrays]))

    def backward(self, *ggxs: Variable) -> tuple[Variable | None, ...]:
        with using_config("enable_backprop", True):
            variables = [F.Identity()(x) for x in self.inputs]
            gxs = self.compute(variables)
        given = set(variables)
        check_computed_from(variables[self.gys], gxs, self.f, given)
        grads = backpropagate(zip(gxs, ggxs), variables, given=given)
        return tuple(grads.get(x) for x in variables)


def put_off(
    f: Function, outputs: Sequence[Variable], gys: Sequence[Variable]
) -> tuple[Variable | None, ...]:
    """Return the gradients of f's inputs as the outputs of one `Backward` node."""
    if not any(x.needs_grad for x in f.inputs):
        return (None,) * len(f.inputs)
    result = Backward(f)(*f.inputs, *outputs[: len(gys)], *gys, *outputs[len(gys) :])
    gxs = iter(result if isinstance(result, list) else [result])
    return tuple(next(gxs) if x.needs_grad else None for x in f.inputs)
