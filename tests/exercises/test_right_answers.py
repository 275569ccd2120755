"""A check accepts right answers that are written differently from its solution."""

from textwrap import dedent

import pytest

from dezero_steps.exercises.checker import judge
from dezero_steps.exercises.registry import find
from tests.exercises.answers import answer_in

# Each may use `np`, and `dz`, which is its lesson's step.
RIGHT = {
    "4.numerical_gradient": """
        def f(f, x, eps=1e-4):
            slopes = []
            for i, before in enumerate(x.data.copy()):
                x.data[i] = before + eps
                above = float(f(x).data)
                x.data[i] = before - eps
                slopes.append((above - float(f(x).data)) / (2 * eps))
                x.data[i] = before
            return np.array(slopes)
    """,
    "4.second_diff": """
        def f(f, x, eps):
            a, b, c = (f(dz.Variable(x.data + h)).data for h in (-eps, 0, eps))
            return ((c - b) / eps - (b - a) / eps) / eps
    """,
    "7.history": """
        def f(y):
            names = []
            while y.creator:
                names.insert(0, y.creator.__class__.__name__)
                y = y.creator.input
            return names
    """,
    "12.average": """
        class Mean(dz.Function):
            def forward(self, first, *rest):
                total = first.copy()
                for x in rest:
                    total += x
                return total / (1 + len(rest))
    """,
    "13.divide": """
        class Divide(dz.Function):
            def forward(self, x0, x1):
                self.y = x0 / x1
                return self.y

            def backward(self, gy):
                gx0 = gy / self.inputs[1].data
                return gx0, -gx0 * self.y
    """,
    "14.accumulate": "f = lambda old, new: new.copy() if old is None else np.add(new, old)",
    "18.checkpoint": """
        def f(blocks, data):
            inputs, gy = [data], None
            for block in blocks:
                with dz.no_grad():
                    inputs.append(block(dz.Variable(inputs[-1])).data)
            for block, value in list(zip(blocks, inputs))[::-1]:
                x = dz.Variable(value)
                y = block(x)
                y.grad = np.ones_like(y.data) if gy is None else gy
                y.backward()
                gy = x.grad
            return gy
    """,
    "20.polynomial": "def f(cs, x):\n    return cs[0] + x * f(cs[1:], x) if cs[1:] else cs[0]",
    "21.multiply": """
        def f(a, b):
            for ask in (lambda: type(a).__mul__(a, b), lambda: type(b).__rmul__(b, a)):
                if (result := ask()) is not NotImplemented:
                    return result
            raise TypeError("unsupported operand type(s) for *")
    """,
    "22.logistic": "def f(x):\n    e = dz.exp(x)\n    return e / (e + 1)",
    "32.slope": """
        def f(y, x):
            before, x.grad = x.grad, None
            y.backward(create_graph=True)
            gx, x.grad = x.grad, before
            return gx if gx is not None else dz.Variable(np.zeros_like(x.data))
    """,
    "35.sigmoid": """
        class Sigmoid(dz.Function):
            def forward(self, x):
                return np.tanh(x / 2) / 2 + 0.5

            def backward(self, gy):
                y = Sigmoid()(self.inputs[0])
                return (y - y**2) * gy
    """,
    "37.differences": """
        class Differences(dz.Function):
            def forward(self, x):
                return np.diff(x)

            def backward(self, gy):
                return dz.Variable(-np.diff(gy.data, prepend=0, append=0))
    """,
    "46.rmsprop": """
        class RMSProp(dz.optimizers.SGD):
            def update_one(self, param):
                squares = vars(self).setdefault("squares", {})
                g = param.grad.data
                squares[param] = 0.9 * squares.get(param, 0) + 0.1 * g**2
                param.data = param.data - self.lr * g / (squares[param] ** 0.5 + 1e-8)
    """,
    "54.drop_rows": """
        def f(x, p):
            return x * dz.functions.dropout(dz.Variable(np.ones((len(x), 1))), p)
    """,
    "63.pair": """
        from dataclasses import dataclass

        @dataclass
        class Pair:
            value: float
            tangent: float

            def __add__(a, b):
                return Pair(a.value + b.value, a.tangent + b.tangent)

            def __mul__(a, b):
                return Pair(a.value * b.value, a.value * b.tangent + b.value * a.tangent)

            def __truediv__(a, b):
                return a * Pair(1 / b.value, -b.tangent / b.value**2)
    """,
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_different_right_answer_passes(name):
    step = f"step{int(name.partition('.')[0]):02}"
    code = f"import numpy as np\nfrom dezero_steps import {step} as dz\n{dedent(RIGHT[name])}"
    verdict = judge(find(name), answer_in(code))
    assert verdict.outcome == "correct", verdict.explanation
