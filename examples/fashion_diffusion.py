"""Train lesson 80's diffusion model on the whole of Fashion-MNIST, draw with it, and score that.

    dezero-steps run examples/fashion_diffusion.py --folder /usr/share/datasets/fashion-mnist

Without --folder, the four files (31 MB) are downloaded once and kept. It needs a C compiler. Stop
the run whenever you like, and give the same command again: it goes on from its last save.
"""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dezero
import dezero.functions as F
import numpy as np
from dezero.diffusion import add_noise, denoise
from dezero.utils.files import atomic_file
from fashion_cnn import CNN
from PIL import Image

BATCH_SIZE = 50
SAVE_EVERY = 200  # updates


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Train a diffusion model on Fashion-MNIST.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--folder", help="a folder with the four IDX files, instead of a download")
    add("--state", type=Path, default="diffusion.npz", help="where the run is saved")
    add("--picture", type=Path, default="samples.png", help="where the samples go")
    add("--updates", type=int, default=5000, help="in all; the rate falls to 0 over them")
    add("--channels", type=int, default=24, help="of the U-Net's first layer")
    add("--samples", type=int, default=100, help="of each class, to score")
    add("--guidance", type=float, default=2.0, help="1 for none")
    options = parser.parse_args()
    if min(options.updates, options.channels, options.samples) < 1:
        parser.error("--updates, --channels and --samples must be at least 1")
    return options


def update(optimizer: Any, loss: dezero.Variable) -> None:
    optimizer.target.cleargrads()
    loss.backward()
    optimizer.update()


def train(options: argparse.Namespace, train_set: Any) -> dezero.Model:
    model = dezero.models.UNet(options.channels)
    optimizer = dezero.optimizers.Adam().setup(model)
    dezero.fuse_updates(optimizer)
    loader = dezero.DataLoader(train_set, BATCH_SIZE)
    loss_of = dezero.jit(lambda *batch: ((model(*batch[:3]) - batch[3]) ** 2).mean())

    run = {"updates": options.updates, "losses": []}
    if options.state.exists():
        run = dezero.load_state(options.state, model, optimizer, loader)
        if not isinstance(run, dict) or run.get("updates") != options.updates:
            raise ValueError(f"{options.state} is from another run: name a new file with --state")
        print(f"resuming after {len(run['losses'])} updates")

    losses = run["losses"]
    while len(losses) < options.updates:
        for x, t in loader:
            warmth = min((len(losses) + 1) / 50, 1)
            optimizer.lr = 0.005 * warmth * (1 - len(losses) / options.updates)
            loss = loss_of(*add_noise(2 * x.reshape(-1, 1, 28, 28) - 1, t))
            update(optimizer, loss)
            losses.append(loss.item())
            if len(losses) % SAVE_EVERY == 0 or len(losses) == options.updates:
                dezero.save_state(options.state, model, optimizer, loader, run)
                print(f"update {len(losses)}: loss {np.mean(losses[-SAVE_EVERY:]):.4f}", flush=True)
            if len(losses) == options.updates:
                break
    return model


def draw(model: dezero.Model, samples: int, guidance: float) -> np.ndarray:
    """Return pictures from 0 to 1, shaped (samples, class, 784)."""
    fast, rng, rows = dezero.jit(model), np.random.default_rng(0), []
    for _ in range(samples):
        noise = rng.standard_normal((10, 1, 28, 28), np.float32)
        *_, pictures = denoise(fast, noise, np.arange(10), guidance=guidance)
        rows.append((pictures.reshape(10, -1) + 1) / 2)
    return np.array(rows)


def train_judge(train_set: Any) -> Callable[[np.ndarray], np.ndarray]:
    """Train lesson 57's classifier for three epochs, and return what names pictures with it."""
    np.random.seed(0)
    model = CNN()
    model(train_set[0][0])  # gives each layer its size
    optimizer = dezero.optimizers.Adam().setup(model)
    loss_of = dezero.jit(lambda x, t: F.softmax_cross_entropy(model(x), t))
    for optimizer.lr in (0.003, 0.003, 0.0003):
        for x, t in dezero.DataLoader(train_set, BATCH_SIZE):
            update(optimizer, loss_of(x, t))

    def name(x: np.ndarray) -> np.ndarray:
        with dezero.no_grad():
            batches = np.array_split(x, math.ceil(len(x) / 100))
            return np.concatenate([model(batch).data.argmax(axis=1) for batch in batches])

    return name


def save_picture(path: Path, pictures: np.ndarray) -> None:
    """A column for each class, from the first four samples of each."""
    grid = pictures[:4].reshape(-1, 10, 28, 28).swapaxes(1, 2).reshape(-1, 280)
    with atomic_file(path) as file:
        Image.fromarray(np.uint8(255 * (1 - grid)).repeat(3, 0).repeat(3, 1)).save(file, "PNG")


def main() -> None:
    options = parse_arguments()
    try:
        train_set = dezero.datasets.FashionMNIST(train=True, folder=options.folder)
        test_set = dezero.datasets.FashionMNIST(train=False, folder=options.folder)
        np.random.seed(0)
        pictures = draw(train(options, train_set), options.samples, options.guidance)
        save_picture(options.picture, pictures)
    except (OSError, ValueError) as error:
        raise SystemExit(f"Cannot go on: {error}") from error
    except KeyboardInterrupt:  # no save here, since an update may be half done
        raise SystemExit("Stopped. The same command goes on from the last save.") from None

    name = train_judge(train_set)
    x, t = next(dezero.DataLoader(test_set, len(test_set), shuffle=False))
    named = name(pictures.reshape(-1, 784)).reshape(-1, 10)
    print(f"the classifier names {np.mean(name(x) == t):.1%} of the real test pictures correctly,")
    print(f"and {np.mean(named == np.arange(10)):.1%} of the {named.size} drawn ones as was asked")


if __name__ == "__main__":
    main()
