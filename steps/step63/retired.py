"""Names that programs may rely on, and that the framework itself has no use for. Skip this file."""

from typing import Any, NoReturn

from . import forward_mode
from .config import no_grad
from .core import Array, Function, Variable
from .pushing import depends_on


class Dual(Variable):
    """A value that carries its tangent, as an array, through the functions called on it."""

    def __init__(self, data: Array, tangent: Array, call: object) -> None:
        super().__init__(data)
        self.tangent, self.call = tangent, call

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        if any(isinstance(x, Dual) and x.call is not self.call for x in inputs):
            raise ValueError("values from two calls have met: use jvp, which nests")
        duals: dict = {x: x.tangent for x in inputs if isinstance(x, Dual) and x.needs_grad}

        def call(*moving: Variable) -> list[Variable]:
            values = dict(zip(duals, moving))
            result = f(*[values.get(x, x.data) for x in inputs])
            return result if isinstance(result, list) else [result]

        with no_grad():
            ys, ts = forward_mode.jvp(call, [x.data for x in duals], list(duals.values()))
        outputs = [Dual(y.data, t.data, self.call) for y, t in zip(ys, ts)]
        return outputs[0] if len(outputs) == 1 else outputs

    def backward(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("a Dual has no graph to go back through: use jvp")

    intercept_grad = backward


vars(forward_mode).update(Dual=Dual, depends_on=depends_on)
