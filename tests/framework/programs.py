"""Random programs, with the moves that a transformation is likeliest to get wrong."""

import numpy as np

from tests.framework.harness import weights

COLUMNS = 3


def own_functions(dz):
    """Functions as users write them: none says anything about itself."""

    class NotesInADict(dz.Function):
        def __init__(self):
            self.notes = {}

        def forward(self, x):
            self.notes["slope"] = np.cos(x)
            return np.sin(x)

        def backward(self, gy):
            return gy * self.notes["slope"]

    class NotesInAList(dz.Function):
        def __init__(self):
            self.saved = []

        def forward(self, x):
            self.saved.append(x > 0)
            return np.abs(x)

        def backward(self, gy):
            (positive,) = self.saved
            return gy * (2.0 * positive - 1)

    class Noisy(dz.Function):
        def __init__(self, rng, log):
            self.rng, self.log = rng, log

        def forward(self, x):
            self.noise = self.rng.uniform(0.5, 1.5, x.shape)
            self.log.append(x.shape)
            return x * self.noise

        def backward(self, gy):
            return gy * self.noise

    class SumAndProduct(dz.Function):
        def forward(self, a, b):
            return a + b, a * b

        def backward(self, gs, gp):
            a, b = self.inputs
            return gs + gp * b, gs + gp * a.data

    return NotesInADict, NotesInAList, Noisy, SumAndProduct


class Program:
    """A function of two matrices, an array of labels and a float, and the state that it keeps.

    Two programs of one seed are alike, down to their random numbers, and share nothing.
    """

    def __init__(self, dz, seed, without=(), length=12):
        self.dz, self.log, self.rng = dz, [], np.random.default_rng(seed)
        self.own = own_functions(dz)
        self.W = dz.Parameter(weights((COLUMNS, COLUMNS), seed))
        self.norm = dz.layers.BatchNorm()
        with dz.test_mode():
            self.norm(np.ones((1, COLUMNS)))
        self.params = [self.W, self.norm.gamma]
        names = [name for name in self.vocabulary() if name.startswith("move_")]
        names = [name for name in names if name.removeprefix("move_") not in without]
        choices = np.random.default_rng([seed, 1]).integers(0, 1000, (length, 3))
        self.moves = [(names[k % len(names)], i, j) for k, i, j in choices]

    @classmethod
    def vocabulary(cls):
        return list(vars(cls))

    def __call__(self, x, y, labels, rate):
        self.x, self.labels, self.rate = x, labels, rate
        values = [x * 1, y + 0.5]
        for name, i, j in self.moves:
            a, b = values[-1 - i % min(3, len(values))], values[j % len(values)]
            values += self.dz.as_tuple(getattr(self, name)(self.dz.functions, a, b))
        return [values[-1] + values[-2], values[-2], values[len(values) // 2]]

    def state(self):
        return [self.norm.avg_mean.data.copy(), self.norm.avg_var.data.copy(), len(self.log)]

    def move_product(self, F, a, b):
        return F.tanh(a * b)

    def move_twice(self, F, a, b):
        return F.sin(a), F.sin(a)

    def move_identities(self, F, a, b):
        return F.neg(-a) * 1

    def move_copy(self, F, a, b):
        return F.copy(a.T).T

    def move_layer(self, F, a, b):
        return F.tanh(a @ (self.W * 2).T)

    def move_pick(self, F, a, b):
        return a + self.W[:, F.argmax(self.W[0])] * (self.W[1] > 0)

    def move_choose(self, F, a, b):
        return F.where(a >= 0.1, F.relu(b), F.clip(b, -0.3, 0.4))

    def move_reduce(self, F, a, b):
        return a - F.mean(b, axis=0) * F.max(a * a + b, axis=1, keepdims=True)

    def move_labels(self, F, a, b):
        return a * (self.labels != 0).reshape(-1, 1) + F.softmax_cross_entropy(b, self.labels)

    def move_rate(self, F, a, b):
        return a / (2 - self.rate)

    def move_stop(self, F, a, b):
        return a * F.stop_gradient(b)

    def move_no_grad(self, F, a, b):
        with self.dz.no_grad():
            scale = F.cos(b @ (self.W * 1))
        return a * scale, scale

    def move_unchain(self, F, a, b):
        cut = F.sin(a)
        cut.unchain()
        return cut * b

    def move_unchain_later(self, F, a, b):
        result = a * b
        a.unchain()
        return result

    def move_unchain_sibling(self, F, a, b):
        total, product = self.own[3]()(a, F.cos(b))
        total.unchain()
        return total + product

    def move_grad(self, F, a, b):
        return self.dz.grad([F.sin(a) * b], [a], create_graph=True)[0]

    def move_plain_grad(self, F, a, b):
        return b * self.dz.grad([F.sin(a)], [a])[0]

    def move_jvp(self, F, a, b):
        return self.dz.jvp(lambda z: F.tanh(self.own[0]()(z) * a), [a], [b])[1]

    def move_dropout(self, F, a, b):
        return F.dropout(a, 0.3)

    def move_train_norm(self, F, a, b):
        return self.norm(a) * 0.1

    def move_statistics(self, F, a, b):
        return a + F.copy(F.stop_gradient(self.norm.avg_mean)) * 1

    def move_dict(self, F, a, b):
        return self.own[0]()(a)

    def move_list(self, F, a, b):
        return self.own[1]()(a)

    def move_noise(self, F, a, b):
        return self.own[2](self.rng, self.log)(a)

    def move_pair(self, F, a, b):
        return tuple(self.own[3]()(a, F.cos(b)))


class Network(Program):
    """Declared functions alone, so that its memory is planned, with work for each faster pass."""

    @classmethod
    def vocabulary(cls):
        own = {"dict", "list", "noise", "pair", "jvp", "unchain_sibling"}
        plain = [name for name in vars(Program) if name.removeprefix("move_") not in own]
        return plain + list(vars(cls)) * 2

    def move_gates(self, F, a, b):
        return F.sigmoid(a @ self.W) * F.tanh(F.linear(a, self.W.T, self.W[0]))

    def move_recurrence(self, F, a, b):
        first = F.tanh(a @ self.W)
        return F.tanh(first @ self.W + b @ self.W), first

    def move_outer(self, F, a, b):
        return F.sin(a[:, :1] @ self.W[1:2] + b[::-1])

    def move_attend(self, F, a, b):
        return F.attention(a, b, F.layer_norm(a, self.W[0], self.W[1], 0.1), causal=True)

    def move_columns(self, F, a, b):
        return F.log_softmax(a.T * b.T, axis=(0, 1)).T * 0.1 + F.mean_squared_error(a, b) * 0.1

    def move_lookup(self, F, a, b):
        return a * F.embed_id(self.labels, self.W)

    def move_convolve(self, F, a, b):
        images = F.stack([a, b]).reshape(1, 2, -1, COLUMNS)
        filters = F.stack([self.W, self.W.T] * 3).reshape(3, 2, COLUMNS, COLUMNS)
        maps = F.tanh(F.conv2d(images, filters, self.W[2], pad=1))
        return F.pooling(maps, 3, 1, 1).mean(axis=(0, 1))


def arguments(dz, seed, rows=4):
    """New arguments for a program."""
    x, y = (dz.Variable(weights((rows, COLUMNS), seed, i)) for i in range(2))
    return x, y, np.random.default_rng(seed).integers(0, COLUMNS, rows), 0.1 * (seed % 7)
