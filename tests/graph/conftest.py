import base64
import json
import re
import zlib

import numpy as np
import pytest

from dezero_steps import step70


@pytest.fixture
def diamond():
    """Build a = x², y = a² + a² at 2 on a given step, and return y with everything's names."""

    def build(step):
        x = step.Variable(np.array(2.0))
        a = step.square(x)
        b, c = step.square(a), step.square(a)
        y = step.add(b, c)
        return y, {"x": x, "a": a, "b": b, "c": c, "y": y}

    return build


@pytest.fixture
def gpt():
    """The loss of the course's GPT, with two blocks, and the model."""
    np.random.seed(0)
    model, ids = step70.models.GPT(65, 16, 32, 2, 2), np.random.randint(65, size=(4, 16))
    return step70.functions.softmax_cross_entropy(model(ids).reshape(-1, 65), ids.ravel()), model


@pytest.fixture
def rnn():
    """A loss at the end of 30 time steps, and the model."""
    np.random.seed(0)
    model = step70.models.Sequential(step70.layers.RNN(16), step70.layers.Linear(1))
    for x in np.random.standard_normal((30, 4, 3)).astype(np.float32):
        y = model(2 * x)
    return step70.functions.sum(y * y), model


@pytest.fixture
def unpack():
    """Read the data out of a widget's HTML, as its script does."""
    return lambda html: json.loads(
        zlib.decompress(base64.b64decode(re.search(r'data-packed="([^"]*)', html)[1]))
    )
