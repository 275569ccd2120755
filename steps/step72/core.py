"""Variables, functions, and the backward pass over the graph that they form."""

from __future__ import annotations

import copy
import heapq
import math
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from . import cuda
from .config import Config as Config
from .config import no_grad as no_grad
from .config import test_mode as test_mode
from .config import using_config as using_config
from .guards import copying, numpy_calls, versions
from .guards.reports import check_has_graph

Array = np.ndarray
Axes = int | tuple[int, ...] | None  # one axis, several, or all of them


class Variable:
    """A box for an array, its gradient, and the function that created it."""

    needs_grad = True
    intercept: Any = None  # a subclass may define this method, to take over calls on its objects
    is_result = False  # did a function compute it, with no graph kept?
    alarm: Callable[[], None] | None = None  # set while a backward must not read `data`
    _data: Any = None

    # NumPy asks these what to do when it is given a variable, as in `array * x` or `np.mean(x)`.
    __array_ufunc__ = numpy_calls.call_ufunc
    __array_function__ = numpy_calls.call_function
    __array_priority__ = 200  # what masked arrays and sparse matrices ask instead
    __deepcopy__ = copying.copy_graph

    def __init__(self, data: Array | None, name: str | None = None) -> None:
        if not isinstance(data, np.ndarray) and data is not None and not cuda.is_on_gpu(data):
            raise TypeError(f"a Variable holds an array, not {type(data).__name__}: use np.array")
        self._data = data
        self.name = name
        self.grad: Variable | None = None
        self.creator: Function | None = None
        self.generation = 0

    @property
    def data(self) -> Array:
        """The array. Setting it, as `x.data += 1` also does, counts as a change."""
        if self.alarm is not None:
            self.alarm()
        return self._data

    @data.setter
    def data(self, array: Any) -> None:
        old = self._data
        self._data = numpy_calls.unwrapped(array) if isinstance(array, Variable) else array
        if old is not None:  # or else a layer is only now learning its size
            versions.note_change(self, in_place=self._data is old)

    def mark_changed(self) -> None:
        """Say that the array was written to in a way that we cannot see, as in `x.data[0] = 1`."""
        versions.note_change(self, in_place=True)

    @property
    def requires_grad(self) -> bool:
        """Can a gradient come to it? Set this to False to hold a parameter still, as in PyTorch."""
        return self.needs_grad and (self.creator is not None or not self.is_result)

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        self.needs_grad, self.is_result = bool(value), False

    @property
    def is_tracked(self) -> bool:
        """Would a function that is called on it now pass a gradient back to it?"""
        return Config.enable_backprop and self.requires_grad and self.dtype.kind == "f"

    def set_creator(self, f: Function) -> None:
        """Record that this variable came out of `f`."""
        self.creator = f
        self.generation = f.generation + 1

    def unchain(self) -> None:
        """Forget the creator, so that a backward pass stops here."""
        Config.level.on_unchain(self)
        self.creator = None

    def unchain_backward(self) -> None:
        """Unchain this variable, and every one that it was computed from."""
        variables = [self]
        while variables:
            x = variables.pop()
            if x.creator is not None:
                variables.extend(x.creator.inputs)
            x.unchain()

    def cleargrad(self) -> None:
        """Forget the gradient, so that the next backward pass does not add to it."""
        self.grad = None

    def backward(self, retain_grad: bool = False, create_graph: bool = False) -> None:
        """Find the gradient of this variable with respect to all that it was computed from.

        Only variables without a creator keep their gradient, unless `retain_grad` is true.
        With `create_graph` the pass is itself recorded, so its results can be differentiated.
        """
        level = Config.level
        level.before_backward()
        check_has_graph([self])
        if self.grad is None:
            self.grad = Constant(np.ones_like(self.data, dtype=float_type(self.data.dtype)))

        funcs: list[tuple[int, int, Function]] = []
        seen: set[Function] = set()

        def schedule(f: Function | None) -> None:
            if f is not None and f not in seen:
                seen.add(f)
                # A heap pops its smallest entry: the latest generation, then the first to arrive.
                heapq.heappush(funcs, (-f.generation, len(seen), f))
                f.clear_output_grads(keep=self)  # whatever they hold is from an earlier pass

        schedule(self.creator)
        with using_config("enable_backprop", create_graph):
            while funcs:
                _, _, f = heapq.heappop(funcs)
                gys = f.output_grads()
                gxs = as_tuple(level.run_backward(f, gys))
                for x, gx in f.pair_with_inputs(gxs):
                    schedule(x.creator)
                    if x.grad is not None:
                        x.grad = add_grads(x.grad, gx)
                    elif x.creator is not None:
                        x.grad = gx
                    else:  # users change a leaf's gradient in place, so it gets its own array
                        x.grad = functions.copy(gx)
                if not retain_grad:
                    f.clear_output_grads()

    def to_cpu(self) -> None:
        """Move the data, and any gradient, to the computer's main memory."""
        self.move(cuda.as_numpy)

    def to_gpu(self) -> None:
        """Move the data, and any gradient, to the GPU's memory."""
        cuda.load_cupy()  # complain now if there is no GPU, even if there is no data yet
        self.move(cuda.as_cupy)

    def move(self, convert: Callable[[Array], Array]) -> None:
        """Replace the data and the gradient with converted ones. The gradient loses its graph."""
        if self.data is not None:
            self._data = convert(self.data)  # the same values, so this is no change
        if self.grad is not None:
            self.grad = as_result(convert(self.grad.data))

    @property
    def shape(self) -> tuple[int, ...]:
        return self._data.shape

    @property
    def ndim(self) -> int:
        return self._data.ndim

    @property
    def size(self) -> int:
        return self._data.size

    @property
    def dtype(self) -> np.dtype:
        return self._data.dtype

    @property
    def on_gpu(self) -> bool:
        """Is the value on the GPU?"""
        return cuda.is_on_gpu(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def __bool__(self) -> bool:
        return bool(self.data)  # without this, Python would judge by __len__

    def __float__(self) -> float:
        return float(self.data)

    def __int__(self) -> int:
        return int(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def item(self) -> Any:
        """The only element, as a Python number."""
        if self.size != 1:
            raise ValueError(f"a variable of shape {self.shape} is not a single number")
        return self.data.item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.data, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        lines = str(self.data).replace("\n", "\n" + " " * len("variable("))
        return f"variable({lines})"

    def __add__(self, other: Operand) -> Variable:
        return functions.add(self, other)

    def __radd__(self, other: Operand) -> Variable:
        return functions.add(other, self)

    def __mul__(self, other: Operand) -> Variable:
        return functions.mul(self, other)

    def __rmul__(self, other: Operand) -> Variable:
        return functions.mul(other, self)

    def __neg__(self) -> Variable:
        return functions.neg(self)

    def __sub__(self, other: Operand) -> Variable:
        return functions.sub(self, other)

    def __rsub__(self, other: Operand) -> Variable:
        return functions.rsub(self, other)

    def __truediv__(self, other: Operand) -> Variable:
        return functions.div(self, other)

    def __rtruediv__(self, other: Operand) -> Variable:
        return functions.rdiv(self, other)

    def __pow__(self, other: Operand) -> Variable:
        return functions.pow(self, other)

    def __rpow__(self, other: Operand) -> Variable:
        return functions.pow(other, self)

    def reshape(self, *shape: Any) -> Variable:
        """As in NumPy, `x.reshape(2, 3)` and `x.reshape((2, 3))` mean the same."""
        return functions.reshape(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Variable:
        """Put the axes in the order given, or reverse them if none is."""
        return functions.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    @property
    def T(self) -> Variable:
        """The variable with its axes reversed."""
        return functions.transpose(self)

    def sum(self, axis: Axes = None, keepdims: bool = False) -> Variable:
        """Add up the elements along some axes, or all of them."""
        return functions.sum(self, axis, keepdims)

    def __matmul__(self, other: Operand) -> Variable:
        return functions.matmul(self, other)

    def __rmatmul__(self, other: Operand) -> Variable:
        return functions.matmul(other, self)

    matmul = dot = __matmul__

    def max(self, axis: Axes = None, keepdims: bool = False) -> Variable:
        """Take the largest element along some axes, or all of them."""
        return functions.max(self, axis, keepdims)

    def min(self, axis: Axes = None, keepdims: bool = False) -> Variable:
        """Take the smallest element along some axes, or all of them."""
        return functions.min(self, axis, keepdims)

    def mean(self, axis: Axes = None, keepdims: bool = False) -> Variable:
        """Average the elements along some axes, or all of them."""
        return functions.mean(self, axis, keepdims)

    def argmax(self, axis: int | None = None, keepdims: bool = False) -> Variable:
        """Find where the largest element is, along one axis or in the flattened array."""
        return functions.argmax(self, axis, keepdims)

    def flatten(self, start: int = 0) -> Variable:
        """Merge the axes from `start` on into one. `F.flatten(x)` is `x.flatten(1)`."""
        start = normalize_axis_index(start, self.ndim or 1)
        rest = self.shape[start:]
        sizes = [*self.shape[:start], None if None in rest else math.prod(rest)]
        return self.reshape([-1 if size is None else size for size in sizes])

    def squeeze(self, axis: Axes = None) -> Variable:
        """Drop these axes, which must have size 1, or else every axis that has."""
        return functions.squeeze(self, axis)

    def astype(self, dtype: DTypeLike) -> Variable:
        """Convert to another dtype."""
        return functions.astype(self, dtype)

    def detach(self) -> Variable:
        """The same array in a variable with no past, which needs no gradient."""
        with no_grad():
            return functions.stop_gradient(self)

    def __abs__(self) -> Variable:
        return functions.abs(self)

    abs = __abs__

    def __getitem__(self, slices: Any) -> Variable:
        return functions.get_item(self, slices)

    def __gt__(self, other: Any) -> Variable:
        return functions.greater(self, other)

    def __lt__(self, other: Any) -> Variable:
        return functions.greater(other, self)

    def __ge__(self, other: Any) -> Variable:
        return functions.greater_equal(self, other)

    def __le__(self, other: Any) -> Variable:
        return functions.greater_equal(other, self)

    def __eq__(self, other: Any) -> Any:
        """Compare with a number or an array. Two variables are equal only if they are one."""
        return functions.equal(self, other) if is_numeric(other) else NotImplemented

    def __ne__(self, other: Any) -> Any:
        return functions.not_equal(self, other) if is_numeric(other) else NotImplemented

    __hash__ = object.__hash__  # Python drops the hash of a class that defines ==


class Constant(Variable):
    """An array or number passed straight to a function. Nobody can ask for its gradient."""

    needs_grad = False


class Literal(Constant):
    """A constant that was written as a number. Unlike an array, it can never change."""


class Parameter(Variable):
    """A variable that training may change. Its class is how a layer tells it from the others."""


Operand = Variable | Array | float


class Function:
    """A computation on variables. A subclass supplies `forward` and its derivative, `backward`.

    Calling the object makes it a node of the graph, linked to what went in and what came out.
    """

    inputs: Sequence[Variable] = ()
    node: Any = None
    recorded_at = math.inf  # the version counter's reading, once this has joined a graph

    # What a subclass may declare about itself. Transformations read these through `declares`.
    elementwise = False
    is_linear = False  # in its one input, as a sum or a transpose is
    push: Any = None  # a method that gives input i's part of the tangent, for a faster `jvp`
    describe: Any = None  # a method that gives each output's `Spec`. Without it, f is opaque
    repeatable = True  # may forward be run again, or skipped? Not if it is random or has effects
    keeps_notes = False  # does backward read arrays, or attributes that forward set?
    formula: Any = None  # what it does to one element, in C, with {0} and {1} for the inputs

    def __call__(self, *args: Operand) -> Any:
        if self.inputs:  # one node stands for one call, so a second call gets a twin
            return self.unlinked()(*args)

        # Wrap
        inputs, xs = [], []
        for arg in args:
            x = arg if isinstance(arg, Variable) else as_constant(arg, args)
            inputs.append(x)
            xs.append(x.data)

        # Intercept
        for taker in (Config.level, *inputs):
            if taker.intercept is not None:
                return taker.intercept(self, inputs)

        # Forward
        try:
            ys = self.forward(*xs)
        except (TypeError, ValueError):
            cuda.check_same_device(type(self).__name__, inputs)  # a common cause, put clearly
            raise
        outputs = []
        for y in as_tuple(ys):
            outputs.append(Variable(as_array(y)))

        # Record
        if Config.enable_backprop:
            self.record(inputs, outputs)
        else:
            for y in outputs:
                y.is_result = True
        return outputs[0] if len(outputs) == 1 else outputs

    def record(self, inputs: Sequence[Variable], outputs: Sequence[Variable]) -> None:
        """Join the graph, between these inputs and outputs."""
        self.generation = 0
        for x in inputs:
            if x.generation > self.generation:
                self.generation = x.generation
        self.inputs, self.recorded_at = inputs, versions.counter.version
        self.outputs, self.output_types = [], []
        for output in outputs:
            output.set_creator(self)
            self.outputs.append(weakref.ref(output))  # weak, since the output points back here
            self.output_types.append((output._data.shape, output._data.dtype))

    def unlinked(self) -> Self:
        """Return a copy that is in no graph."""
        twin = copy.copy(self)
        for name in ("generation", "inputs", "outputs", "output_types", "node", "recorded_at"):
            vars(twin).pop(name, None)
        return twin

    @classmethod
    def declares(cls, name: str) -> bool:
        """Has this class made such a declaration, or inherited one that still holds?

        A subclass that replaces a `forward` or a `backward` may compute something else.
        """
        home = next(i for i, base in enumerate(cls.__mro__) if name in vars(base))
        family = [vars(base) for base in cls.__mro__[: home + 1]]
        replaced = any(
            sum(rule in names for names in family) > 1 for rule in ("forward", "backward")
        )
        return bool(getattr(cls, name)) and not replaced

    def forward(self, *xs: Array) -> Any:
        """Compute the output, or a tuple of outputs, from the inputs."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward")

    def backward(self, *gys: Variable) -> Any:
        """Turn the gradients of the outputs into one gradient, or None, for each input."""
        raise NotImplementedError(f"{type(self).__name__} does not define backward")

    def output_grads(self) -> list[Variable]:
        """Collect the gradient of each output: zero, if it was never used or has been unchained."""
        gys: list[Variable] = []
        for ref, (shape, dtype) in zip(self.outputs, self.output_types):
            y = ref()  # None if the output has been freed
            if y is None or y.grad is None or y.creator is None:
                gys.append(Constant(cuda.get_array_module(*self.inputs).zeros(shape, dtype)))
            else:
                gys.append(as_variable(y.grad))  # a starting gradient may be set as an array
        return gys

    def clear_output_grads(self, keep: Variable | None = None) -> None:
        """Forget the gradient of every output but `keep`."""
        for ref in self.outputs:
            y = ref()
            if y is not None and y is not keep and y.creator is not None:
                y.grad = None

    def pair_with_inputs(self, gxs: tuple) -> Iterator[tuple[Variable, Variable]]:
        """Yield each input with its gradient, having checked that the gradient fits it."""
        if len(gxs) != len(self.inputs):
            raise ValueError(
                f"{type(self).__name__}.backward returned {len(gxs)} gradient(s) "
                f"for {len(self.inputs)} input(s)"
            )
        for x, gx in zip(self.inputs, gxs):
            if gx is None or not x.needs_grad:
                continue
            gx = as_variable(gx)
            if gx._data.shape != x._data.shape:
                raise ValueError(
                    f"{type(self).__name__}.backward returned a gradient of shape {gx.shape} "
                    f"for an input of shape {x.shape}"
                )
            if gx._data.dtype != x._data.dtype and x._data.dtype.kind == "f":
                gx = functions.astype(gx, x.dtype)  # a float32 variable gets a float32 gradient
            yield x, gx


def add_grads(stored: Variable, arriving: Variable) -> Variable:
    """Add two gradients. Not with +=, for other variables may hold the same array."""
    if Config.enable_backprop or Config.level.intercept:
        return stored + arriving
    return as_result(as_array(as_variable(stored)._data + arriving._data))  # spares us an `Add`


def float_type(*dtypes: np.dtype) -> np.dtype:
    """The dtype for a slope or an average of such values: a float, even if they are integers."""
    return np.result_type(*dtypes, 1.0)


def is_numeric(x: Any) -> bool:
    """Is this a number or an array, outside any variable? A list counts, so that it is refused."""
    return not isinstance(x, Variable) and (
        isinstance(x, (float, int, list, np.generic, np.ndarray)) or cuda.is_on_gpu(x)
    )


def as_array(x: Any) -> Array:
    """Turn a scalar into a 0-d array. Arithmetic on 0-d arrays gives scalars, so we need this."""
    return np.asarray(x) if isinstance(x, (np.generic, float, int)) else x


def as_tuple(x: Any) -> tuple:
    """Wrap a lone result in a tuple, so that one result and many can be handled alike."""
    return x if isinstance(x, tuple) else (x,)


def as_variable(x: Operand) -> Variable:
    """Wrap an array or a number in a variable. A variable is returned as it is."""
    return x if isinstance(x, Variable) else Variable(as_array(x))


def as_result(array: Array) -> Variable:
    """Wrap an array that was computed with no graph, such as a gradient."""
    y = Variable(array)
    y.is_result = True
    return y


def as_input(x: Operand) -> Variable:
    """Wrap an array or a number as a constant. A variable is returned as it is."""
    return x if isinstance(x, Variable) else Constant(as_array(x))


def as_constant(x: Any, operands: Sequence[Any]) -> Constant:
    """Wrap an array or a number that stands among a function's `operands`.

    A number takes the dtype of a float array beside it. Left to itself it would become float64,
    and drag a float32 computation up with it.
    """
    if isinstance(x, (float, int, np.number)):
        for other in operands:
            array = other._data if isinstance(other, Variable) else other
            if array is not x and hasattr(array, "dtype") and array.dtype.kind == "f":
                return Literal(cuda.get_array_module(other).asarray(x, array.dtype))
        return Literal(cuda.get_array_module(*operands).asarray(x))
    return Constant(as_array(x))


# Last, because the functions need the classes above, and Variable's methods need the functions.
from . import functions  # noqa: E402
