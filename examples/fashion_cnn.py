"""Train lesson 57's convolutional network on the whole of Fashion-MNIST.

    dezero-steps run examples/fashion_cnn.py --folder /usr/share/datasets/fashion-mnist

Without --folder, the four files (31 MB) are downloaded once and kept.
"""

import argparse
from typing import Any

import dezero
import dezero.functions as F
import dezero.layers as L
import numpy as np

EPOCHS = 6
SLOW_EPOCHS = 1  # the last one takes steps a tenth as long, so that the weights settle


class CNN(dezero.Model):
    def __init__(self) -> None:
        self.conv1 = L.Conv2d(16, 5, pad=2)
        self.conv2 = L.Conv2d(32, 3, pad=1)
        self.fc = L.Linear(10)

    def forward(self, x: Any) -> dezero.Variable:
        x = x.reshape(-1, 1, 28, 28)
        x = F.relu(F.pooling(self.conv1(x), 2, stride=2))  # (N, 16, 14, 14)
        x = F.relu(F.pooling(self.conv2(x), 2, stride=2))  # (N, 32, 7, 7)
        return self.fc(F.flatten(x))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a CNN on Fashion-MNIST.")
    parser.add_argument("--folder", help="a folder with the four IDX files, instead of a download")
    folder = parser.parse_args().folder
    try:
        train_set = dezero.datasets.FashionMNIST(train=True, folder=folder)
        test_set = dezero.datasets.FashionMNIST(train=False, folder=folder)
    except (OSError, ValueError) as error:
        raise SystemExit(f"Cannot load Fashion-MNIST: {error}") from error

    np.random.seed(0)
    model = CNN()
    optimizer = dezero.optimizers.Adam().setup(model)

    for epoch in range(1, EPOCHS + 1):
        optimizer.lr = 0.003 if epoch <= EPOCHS - SLOW_EPOCHS else 0.0003
        total_loss = 0.0
        for x, t in dezero.DataLoader(train_set, batch_size=50):
            loss = F.softmax_cross_entropy(model(x), t)
            model.cleargrads()
            loss.backward()
            optimizer.update()
            total_loss += float(loss) * len(t)

        correct = 0.0
        with dezero.no_grad():  # in batches, since the patches of all 10,000 images take 780 MB
            for x, t in dezero.DataLoader(test_set, batch_size=100, shuffle=False):
                correct += float(F.accuracy(model(x), t)) * len(t)
        mean_loss, accuracy = total_loss / len(train_set), correct / len(test_set)
        print(f"epoch {epoch}: training loss {mean_loss:.3f}, test accuracy {accuracy:.2%}")


if __name__ == "__main__":
    main()
