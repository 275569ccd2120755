"""The stand-in is as strict as CuPy. Where there is a GPU, the same claims are tried on CuPy."""

import numpy as np
import pytest

HOST = np.ones(3)
REFUSED = {
    "asarray": lambda x: np.asarray(x),
    "device + host": lambda x: x + HOST,
    "host + device": lambda x: HOST + x,
    "device + 0-d host": lambda x: x + np.array(1.0),
    "device + list": lambda x: x + [1, 2, 3],
    "device @ host": lambda x: x @ HOST,
    "device == host": lambda x: x == HOST,
    "host condition": lambda x: np.where(HOST > 0, x, 0),
    "host out": lambda x: np.exp(x, out=HOST.copy()),
    "host[device]": lambda x: HOST[x.astype(int)],
    "host[...] = device": lambda x: HOST.copy().__setitem__(..., x),
    "device[...] = host": lambda x: x.__setitem__(..., HOST),
    "stack with host": lambda x: np.stack([x, HOST]),
    "np.add.at with a tuple": lambda x: np.add.at(x, (x.astype(int),), x),
    "max with initial": lambda x: x.max(initial=0),
    "axis of a 0-d array": lambda x: x.sum().sum(axis=0),
}


@pytest.mark.parametrize("name", REFUSED)
def test_it_refuses(cupy, name):
    with pytest.raises((TypeError, ValueError)):
        REFUSED[name](cupy.ones(3))


def test_it_has_cupys_quirks(cupy):
    x = cupy.arange(3, dtype=np.float32)
    assert isinstance(x.sum(), cupy.ndarray) and isinstance(x[0], cupy.ndarray)
    assert x[np.array([4])].tolist() == [1]
    x *= cupy.asarray(2.0)
    assert x.dtype == (x * 0.5).dtype == np.float32
    cupy.add.at(x, (cupy.asarray([0, 0]),), 1)
    assert x.tolist() == [2, 2, 4]


def test_it_notes_each_copy_to_the_host(fake_cupy):
    x = fake_cupy.ones(3)
    y = (x * 2).sum()
    assert fake_cupy.host_copies == []
    assert [y.get(), y.item(), y.tolist(), float(y), int(y)] == [6] * 5
    assert (bool(y), str(y), len(x[x > 0])) == (True, "6.0", 3)
    assert fake_cupy.host_copies == "get item tolist float int bool str mask".split()
