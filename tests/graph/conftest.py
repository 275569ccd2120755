import numpy as np
import pytest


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
