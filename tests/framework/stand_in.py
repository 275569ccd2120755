"""A strict imitation of the `cupy` module, which computes on the CPU. It is no GPU.

It follows the source of CuPy 14.2 in what it accepts, refuses and gets subtly different, and it
notes each copy to the host in `host_copies`. It has only what the snapshots use. Before adding a
function, read CuPy's version and keep to its signature.
"""

import sys
from types import SimpleNamespace

import numpy as np

from tests.framework import emulator

host_copies = []  # the cause of each
launches = []  # the grid and block of each call of a RawKernel
waits = []  # for each time that the host waits for the device, the launches so far


def _wrap(result, source=None):
    """CuPy has no scalars: a full reduction gives a 0-d array. A view knows its source's owner."""
    array = ndarray(np.asarray(result))
    if source is not None and np.may_share_memory(array._values, source._values):
        array.base = source if source.base is None else source.base
    return array


def _values(x):
    """Unwrap something that must be a device array."""
    if not isinstance(x, ndarray):
        raise TypeError(f"Argument has incorrect type (expected cupy.ndarray, got {type(x)})")
    return x._values


def _is_scalar(x):
    return type(x) in (bool, int, float, complex) or isinstance(x, (np.number, np.bool_))


def _operand(x):
    """Unwrap a kernel's argument: a device array or a number. Not even a 0-d host array will do."""
    if not isinstance(x, ndarray) and not _is_scalar(x):
        raise TypeError(f"Unsupported type {type(x)}")
    return x if _is_scalar(x) else x._values


def _index(slices, shape):
    """Unwrap an index, which may hold host arrays. Arrays of integers wrap round, unchecked."""
    parts = []
    for part in slices if isinstance(slices, tuple) else (slices,):
        if isinstance(part, (list, tuple)):
            part = np.array(part, None if len(part) else np.int32)
        part = part._values if isinstance(part, ndarray) else part
        if isinstance(part, np.ndarray) and part.dtype.kind not in "biu":
            raise IndexError("arrays used as indices must be of integer or boolean type")
        parts.append(part)

    def is_mask(part):
        return isinstance(part, np.ndarray) and part.dtype == bool

    widths = [p.ndim if is_mask(p) else int(p is not None and p is not ...) for p in parts]
    axis = 0
    for i, part in enumerate(parts):
        if is_mask(part):
            host_copies.append("mask")  # the host must learn how many elements it picks
        elif isinstance(part, np.ndarray) and axis < len(shape) and shape[axis]:
            parts[i] = part.astype(np.int64) % shape[axis]
        axis += len(shape) - sum(widths) if part is ... else widths[i]
    return (*parts,) if any(part is ... for part in parts) else (*parts, ...)


class ufunc:
    def __init__(self, name):
        self._function = getattr(np, name)

    def __call__(self, *args, out=None, dtype=None, casting="same_kind"):
        unwrap = _values if self._function is np.matmul else _operand
        target = None if out is None else _values(out)
        with np.errstate(all="ignore"):  # kernels do not warn
            result = self._function(*map(unwrap, args), out=target, dtype=dtype, casting=casting)
        return _wrap(result) if out is None else out

    def at(self, a, indices, b=None):
        if a.dtype.kind not in "f" and a.dtype.itemsize < 4:
            raise TypeError(f"ufunc.at does not support {a.dtype}")
        self._function.at(_values(a), _index(indices, a.shape), _operand(b))


_COMPARISONS = "equal not_equal less less_equal greater greater_equal".split()
_UFUNCS = """add subtract multiply divide power matmul negative absolute square sqrt exp log log1p
    sin cos tanh maximum minimum isfinite isnan bitwise_and bitwise_or bitwise_xor invert""".split()
globals().update({name: ufunc(name) for name in _UFUNCS + _COMPARISONS})


def _operator(function, reflected=False):
    def method(self, other):
        if getattr(other, "__array_ufunc__", True) is None:
            return NotImplemented
        return function(other, self) if reflected else function(self, other)

    return method


def _operators(function):
    """Make the plain, reflected and in-place forms of an operator."""

    def in_place(self, other):
        return ufunc(function.__name__)(self, other, out=self)

    return _operator(function), _operator(function, reflected=True), in_place


class ndarray:
    __array_priority__ = 100
    __hash__ = None
    base = None

    def __init__(self, values):
        self._values = values

    shape = property(lambda self: self._values.shape)
    ndim = property(lambda self: self._values.ndim)
    size = property(lambda self: self._values.size)
    nbytes = property(lambda self: self._values.nbytes)
    dtype = property(lambda self: self._values.dtype)
    flags = property(lambda self: SimpleNamespace(c_contiguous=self._values.flags.c_contiguous))
    T = property(lambda self: self.transpose())

    def __len__(self):
        return len(self._values)

    def __iter__(self):
        return (self[i] for i in range(len(self)))

    # The ways to the host.

    def _to_host(self, cause):
        host_copies.append(cause)
        return self._values.copy()

    def get(self):
        return self._to_host("get")

    def item(self):
        return self._to_host("item").item()

    def tolist(self):
        return self._to_host("tolist").tolist()

    def __float__(self):
        return float(self._to_host("float"))

    def __int__(self):
        return int(self._to_host("int"))

    def __bool__(self):
        return bool(self._to_host("bool"))

    def __str__(self):
        return str(self._to_host("str"))

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Please use `.get()`")

    # What NumPy's own functions do when they are handed one of these.

    def __array_ufunc__(self, function, method, *inputs, **kwargs):
        ours = getattr(sys.modules[__name__], function.__name__, None)
        # Every input is checked, so `np.add.at(x, (i, j), y)` is refused for its tuple.
        for x in inputs + kwargs.get("out", ()):
            if not _is_scalar(x) and not isinstance(x, (ndarray, np.ndarray)):
                return NotImplemented
        if not hasattr(ours, method):
            return NotImplemented
        if "out" in kwargs:
            (kwargs["out"],) = kwargs["out"]
        if function.__name__ in _COMPARISONS:
            inputs = [x.item() if isinstance(x, np.ndarray) and not x.ndim else x for x in inputs]
        return getattr(ours, method)(*inputs, **kwargs)

    def __array_function__(self, function, types, args, kwargs):
        ours = getattr(sys.modules[__name__], function.__name__, None)
        return NotImplemented if ours is None else ours(*args, **kwargs)

    __add__, __radd__, __iadd__ = _operators(np.add)
    __sub__, __rsub__, __isub__ = _operators(np.subtract)
    __mul__, __rmul__, __imul__ = _operators(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(np.divide)
    __pow__, __rpow__, __ipow__ = _operators(np.power)
    __and__, __rand__, __iand__ = _operators(np.bitwise_and)
    __or__, __ror__, __ior__ = _operators(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(np.bitwise_xor)
    __matmul__, __rmatmul__ = _operators(np.matmul)[:2]
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)

    def __neg__(self):
        return np.negative(self)

    def __abs__(self):
        return np.absolute(self)

    def __invert__(self):
        return np.invert(self)

    def __getitem__(self, slices):
        return _wrap(self._values[_index(slices, self.shape)], self)

    def __setitem__(self, slices, value):
        if isinstance(value, np.ndarray) and value.ndim:
            raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        value = value._values if isinstance(value, ndarray) else value
        self._values[_index(slices, self.shape)] = value

    def astype(self, dtype, order="K", copy=True):
        return _wrap(self._values.astype(dtype, order, copy=copy))

    def copy(self, order="C"):
        return _wrap(self._values.copy(order))

    def reshape(self, *shape):
        return _wrap(self._values.reshape(*shape), self)

    def transpose(self, *axes):
        return _wrap(self._values.transpose(*axes), self)

    def view(self, dtype):
        return _wrap(self._values.view(dtype), self)

    def ravel(self):
        return _wrap(self._values.ravel(), self)

    def clip(self, min=None, max=None):
        bounds = [None if bound is None else _operand(bound) for bound in (min, max)]
        return _wrap(self._values.clip(*bounds))

    def _reduce(self, name, axis, **kwargs):
        if axis is not None:  # NumPy lets a 0-d array have an axis 0, and CuPy does not
            np.lib.array_utils.normalize_axis_tuple(axis, self.ndim)
        return _wrap(getattr(self._values, name)(axis=axis, **kwargs))

    def sum(self, axis=None, dtype=None, *, keepdims=False):
        return self._reduce("sum", axis, dtype=dtype, keepdims=keepdims)

    def mean(self, axis=None, dtype=None, *, keepdims=False):
        return self._reduce("mean", axis, dtype=dtype, keepdims=keepdims)

    def var(self, axis=None, dtype=None, *, ddof=0, keepdims=False):
        return self._reduce("var", axis, dtype=dtype, ddof=ddof, keepdims=keepdims)

    def max(self, axis=None, *, keepdims=False):
        return self._reduce("max", axis, keepdims=keepdims)

    def min(self, axis=None, *, keepdims=False):
        return self._reduce("min", axis, keepdims=keepdims)

    def argmax(self, axis=None, *, keepdims=False):
        return self._reduce("argmax", axis, keepdims=keepdims)

    def any(self, axis=None, *, keepdims=False):
        return self._reduce("any", axis, keepdims=keepdims)

    def all(self, axis=None, *, keepdims=False):
        return self._reduce("all", axis, keepdims=keepdims)


def array(obj, dtype=None, *, order="K"):
    values = np.array(obj._values if isinstance(obj, ndarray) else obj, dtype, order=order)
    if values.dtype.kind not in "biufc":
        raise ValueError(f"Unsupported dtype {values.dtype}")
    return ndarray(values)


def asarray(a, dtype=None):
    return a if isinstance(a, ndarray) and (dtype is None or dtype == a.dtype) else array(a, dtype)


def arange(start, stop=None, step=1, dtype=None):
    return ndarray(np.arange(start, stop, step, dtype))


def full(shape, fill_value, dtype=None, order="C"):
    return ndarray(np.full(shape, _operand(fill_value), dtype, order))


def zeros(shape, dtype=float, order="C"):
    return full(shape, 0, dtype, order)


def ones(shape, dtype=float, order="C"):
    return full(shape, 1, dtype, order)


def empty(shape, dtype=float, order="C"):
    return empty_like(zeros(shape, dtype, order))


def full_like(a, fill_value, dtype=None, order="K", *, shape=None):
    shape = shape if shape else a.shape  # as in CuPy, shape=() is taken for no shape at all
    return ndarray(np.full_like(_values(a), _operand(fill_value), dtype, order, shape=shape))


def zeros_like(a, dtype=None, order="K", *, shape=None):
    return full_like(a, 0, dtype, order, shape=shape)


def ones_like(a, dtype=None, order="K", *, shape=None):
    return full_like(a, 1, dtype, order, shape=shape)


def empty_like(prototype, dtype=None, order="K", *, shape=None):
    rubbish = np.nan if np.dtype(dtype or prototype.dtype).kind == "f" else 1
    return full_like(prototype, rubbish, dtype, order, shape=shape)


def where(condition, x, y):
    return _wrap(np.where(_values(condition), _operand(x), _operand(y)))


def clip(a, a_min, a_max):
    return a.clip(a_min, a_max)


def broadcast_to(array, shape):
    return _wrap(np.broadcast_to(_values(array), shape), array)


def expand_dims(a, axis):
    return _wrap(np.expand_dims(_values(a), axis), a)


def stack(tup, axis=0):
    return _wrap(np.stack([_values(x) for x in tup], axis))


def concatenate(tup, axis=0):
    return _wrap(np.concatenate([_values(x) for x in tup], axis))


def cumsum(a, axis=None):
    return _wrap(np.cumsum(_values(a), axis))


def may_share_memory(a, b):
    return np.may_share_memory(_values(a), _values(b))


def get_default_memory_pool():
    return SimpleNamespace(total_bytes=lambda: 512)


def result_type(*arrays_and_dtypes):
    return np.result_type(*[x.dtype if isinstance(x, ndarray) else x for x in arrays_and_dtypes])


class RawKernel:
    """Runs CUDA source on the CPU, and refuses a launch that would go wrong silently on a GPU."""

    def __init__(self, code, name, options=()):
        if not isinstance(options, tuple):
            raise TypeError("Argument 'options' has incorrect type (expected tuple)")
        self.code, self.name, self.options = code, name, options

    def __call__(self, grid, block, args):
        if not isinstance(grid, tuple) or not isinstance(block, tuple):
            raise TypeError("Arguments 'grid' and 'block' must be tuples")
        emulator.launch(self.code, self.name, *grid, *block, [_values(x) for x in args])
        launches.append((grid, block))


class _Random:
    """A generator of its own: `np.random.seed` does not reach it."""

    def seed(self, seed=None):
        self._generator = np.random.default_rng(seed)

    def random(self, size=None, dtype=float):
        return _wrap(self._generator.random(size, dtype))


class CUDARuntimeError(RuntimeError):
    pass


random = _Random()
cuda = SimpleNamespace(
    runtime=SimpleNamespace(
        getDeviceCount=lambda: 1,
        deviceSynchronize=lambda: waits.append(len(launches)),
        CUDARuntimeError=CUDARuntimeError,
    )
)
