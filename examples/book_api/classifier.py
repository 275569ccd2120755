"""Classify the spiral, save the weights, and score a second model that loads them.

dezero-steps run examples/book_api/classifier.py --step 60
"""

import os
import tempfile

import dezero
import dezero.functions as F
import dezero.layers as L
import numpy as np
from dezero import DataLoader, Model, Variable, optimizers


class Classifier(Model):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.norm = L.Linear(32), L.BatchNorm()
        self.second, self.head = L.Linear(32), L.Linear(3)

    def forward(self, x: np.ndarray) -> Variable:
        h = F.relu(self.norm(self.first(x)))
        return self.head(F.dropout(F.relu(self.second(h)), 0.1))


def score(model: Model) -> float:
    """The share of unseen points that the model gets right."""
    points = dezero.datasets.Spiral(train=False)
    right = 0.0
    with dezero.no_grad(), dezero.test_mode():
        for x, t in DataLoader(points, 64, shuffle=False):
            right += float(F.accuracy(model(x), t).data) * len(t)
    return right / len(points)


def main() -> None:
    loader = DataLoader(dezero.datasets.Spiral(), batch_size=50)
    np.random.seed(0)
    model = Classifier()
    optimizer = optimizers.Adam(alpha=0.01).setup(model)
    optimizer.add_hook(optimizers.WeightDecay(1e-4))
    print(f"untrained: {score(model):.3f}")

    for _ in range(40):
        for x, t in loader:
            loss = F.softmax_cross_entropy(model(x), t)
            model.cleargrads()
            loss.backward()
            optimizer.update()
    print(f"trained: {score(model):.3f}")

    twin = Classifier()
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "spiral.npz")
        model.save_weights(path)
        twin.load_weights(path)
    print(f"loaded: {score(twin):.3f}")


if __name__ == "__main__":
    main()
