"""Exercises of lesson 45."""

from typing import Any

import numpy as np

from dezero_steps.step45 import Variable
from dezero_steps.step45 import layers as L

from .comparing import expect
from .registry import Wrong, exercise


@exercise(
    "45.mlp_size",
    hints=(
        "A layer from n columns to m has n × m weights and m biases. What is the next layer's n?",
        "Loop over `sizes`. Add `in_size * size + size` to a total, and then set `in_size = size`.",
    ),
    solution="""
        def mlp_size(in_size, sizes):
            total = 0
            for size in sizes:
                total += in_size * size + size
                in_size = size
            return total
    """,
    reason="Each layer's output is the next one's input, so the count grows with width squared.",
    mistakes={
        """
        def mlp_size(in_size, sizes):
            return sum(n * m for n, m in zip([in_size, *sizes], sizes))
        """: "biases",
        """
        def mlp_size(in_size, sizes):
            return sum(in_size * size + size for size in sizes)
        """: "Only the first layer",
    },
)
def mlp_size(answer: Any) -> None:
    cases: list[tuple[int, tuple[int, ...], int, dict[int, str]]] = [
        (
            1,
            (10, 5, 1),
            81,
            {
                65: " That is the weights alone: each layer has biases too.",
                32: " Only the first layer sees `in_size` columns. The others see the one before.",
            },
        ),
        (784, (100, 10), 79_510, {}),
        (3, (2,), 8, {}),
    ]
    for in_size, sizes, right, causes in cases:
        if (got := answer(in_size, sizes)) != right:
            raise Wrong(
                f"mlp_size({in_size}, {sizes}) gave {got}, not {right}.{causes.get(got, '')}"
            )


_RESIDUAL = """
    from dezero_steps.step45 import Model

    class Residual(Model):
        def __init__(self, *blocks):
            self.blocks = blocks

        def forward(self, x):
            for block in self.blocks:
                x = x + block(x)
            return x
"""


@exercise(
    "45.residual",
    hints=(
        "A layer finds parameters inside a tuple or a list, if that is one of its attributes.",
        "Store `self.blocks = blocks`. In `forward`, loop over them with `x = x + block(x)`.",
    ),
    solution=_RESIDUAL,
    reason="Each block multiplies the gradient by 1 plus its slope, so small slopes do no harm.",
    mistakes={
        _RESIDUAL.replace("x + block(x)", "block(x)"): "plain chain",
        _RESIDUAL.replace("x + block(x)", "x + block(x.data)"): "cut the graph",
        """
        from dezero_steps.step45 import Model

        class Residual(Model):
            def __init__(self, *blocks):
                self.blocks = blocks

            def forward(self, x):
                return x + sum(block(x) for block in self.blocks)
        """: "the original x",
    },
)
def residual(answer: Any) -> None:
    blocks = [L.Linear(1, nobias=True), L.Linear(1, nobias=True)]
    for block, weight in zip(blocks, (2.0, 4.0)):
        block.W.data = np.array([[weight]])
    model = answer(*blocks)
    x = Variable(np.ones((1, 1)))
    y = model(x)
    if not isinstance(y, Variable):
        raise Wrong(f"`forward` must return a Variable, but returned {type(y).__name__}.")
    given = "With blocks that multiply by 2 and by 4, x = 1"
    if (got := y.data.item()) != 15:
        cause = {
            8: " That is a plain chain: nothing was added.",
            7: " Each block got the original x, and not the result so far.",
            9: " x was added once, around both blocks, and not around each.",
            3: " Only the first block ran.",
        }.get(got, "")
        raise Wrong(f"{given} gave {got:g}, not 3 + 4 × 3 = 15.{cause}")
    y.backward()
    slope = None if x.grad is None else x.grad.data.item()
    if slope != 15:
        raise Wrong(f"{given} got the gradient {slope}, not 15. Did a `.data` cut the graph?")
    if (count := len(list(model.params()))) != 2:
        raise Wrong(f"The model lists {count} parameters, not 2: keep the blocks in an attribute.")

    expect(
        "The same blocks on the rows [0.5] and [-2]",
        model(Variable(np.array([[0.5], [-2]]))),
        [[7.5], [-30]],
    )
