"""Train lesson 51's network on the whole of Fashion-MNIST.

    dezero-steps run examples/fashion_mlp.py --step 51 --folder /usr/share/datasets/fashion-mnist

Without --folder, the four files (31 MB) are downloaded once and kept.
"""

import argparse

import dezero
import dezero.functions as F
import numpy as np

EPOCHS = 10
SLOW_EPOCHS = 2  # the last ones take steps a tenth as long, so that the weights settle


def main() -> None:
    parser = argparse.ArgumentParser(description="Train an MLP on Fashion-MNIST.")
    parser.add_argument("--folder", help="a folder with the four IDX files, instead of a download")
    folder = parser.parse_args().folder
    try:
        train_set = dezero.datasets.FashionMNIST(train=True, folder=folder)
        test_set = dezero.datasets.FashionMNIST(train=False, folder=folder)
    except (OSError, ValueError) as error:
        raise SystemExit(f"Cannot load Fashion-MNIST: {error}") from error
    test_x, test_t = next(dezero.DataLoader(test_set, len(test_set), shuffle=False))

    np.random.seed(0)
    model = dezero.models.MLP((256, 128, 10), activation=F.relu)
    optimizer = dezero.optimizers.Adam().setup(model)

    for epoch in range(1, EPOCHS + 1):
        optimizer.lr = 0.001 if epoch <= EPOCHS - SLOW_EPOCHS else 0.0001
        total_loss = 0.0
        for x, t in dezero.DataLoader(train_set, batch_size=100):
            loss = F.softmax_cross_entropy(model(x), t)
            model.cleargrads()
            loss.backward()
            optimizer.update()
            total_loss += float(loss) * len(t)

        with dezero.no_grad():
            accuracy = float(F.accuracy(model(test_x), test_t))
        mean_loss = total_loss / len(train_set)
        print(f"epoch {epoch:2}: training loss {mean_loss:.3f}, test accuracy {accuracy:.2%}")


if __name__ == "__main__":
    main()
