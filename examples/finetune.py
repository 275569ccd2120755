"""Teach a pretrained ResNet-18 your own classes, from a folder with one subfolder for each.

    dezero-steps run examples/finetune.py my-pictures

The weights (47 MB) are downloaded once and kept. Stop the run whenever you like, and give the same
command again: it goes on from its last save, to the result that it would have had anyway.
"""

import argparse
import hashlib
import time
from pathlib import Path
from typing import Any

import dezero
import dezero.functions as F
import dezero.transforms as T
import numpy as np

NORMALIZE = T.Normalize(  # as ImageNet's pictures were, from pixels of 0 to 255
    mean=255 * np.array([0.485, 0.456, 0.406]), std=255 * np.array([0.229, 0.224, 0.225])
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Fine-tune ResNet-18 on a folder of pictures.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("folder", type=Path, help="holds a folder of pictures for each class")
    add(
        "--state",
        type=Path,
        default="finetune.npz",
        help="where the run is saved, and resumed from",
    )
    add("--epochs", type=int, default=5, help="in all; raise it to train a finished run further")
    add("--batch-size", type=int, default=16, help="pictures in each update")
    add("--lr", type=float, default=0.003, help="Adam's learning rate")
    add("--size", type=int, default=224, help="the side of a picture, in pixels; less is faster")
    add("--weights", type=Path, help="a folder with model.safetensors, instead of a download")
    add("--save-every", type=float, default=10, help="seconds between saves within an epoch")
    options = parser.parse_args()
    if options.size < 32 or not 0 < options.lr < np.inf:
        parser.error("--size must be at least 32, and --lr above 0")
    return options


def split_pictures(folder: Path, size: int) -> tuple[Any, Any, Any]:
    """Return all the pictures, four fifths that vary at random, and a fifth that is held out."""
    pictures = dezero.datasets.ImageFolder(folder, transform=None)
    if len(pictures.classes) < 2:
        raise ValueError(
            f"{folder} has only the class {pictures.classes[0]}, and needs two or more"
        )
    for path in pictures.data:  # better to hear of a damaged one now than in mid-epoch
        dezero.datasets.read_picture(path)
    train_set, test_set = dezero.datasets.split(pictures, 0.8)
    vary = [T.Fit(size + size // 8), T.RandomCrop(size), T.RandomHorizontalFlip()]
    train_set.transform = T.Compose([*vary, T.ToArray(), NORMALIZE])
    test_set.transform = T.Compose([T.Fit(size), T.ToArray(), NORMALIZE])
    return pictures, train_set, test_set


def build_model(weights: Path | None, classes: int) -> Any:
    """Freeze first, so that the new head is the one layer that learns."""
    model = dezero.models.ResNet18(pretrained=weights or True).freeze()
    model.fc = dezero.layers.Linear(classes, in_size=512)
    return model


def count_right(model: Any, dataset: Any, batch_size: int) -> int:
    with dezero.test_mode(), dezero.no_grad():
        batches = dezero.DataLoader(dataset, batch_size, shuffle=False)
        return sum(int((model(x).data.argmax(axis=1) == t).sum()) for x, t in batches)


def resume(path: Path, recipe: dict[str, Any], *run: Any) -> list[float]:
    """Load a run that followed the same recipe, and return the losses of its unfinished epoch."""
    extra = dezero.load_state(path)
    saved = extra.get("recipe", {}) if isinstance(extra, dict) else {}
    if changed := [name for name in recipe if saved.get(name) != recipe[name]]:
        raise ValueError(
            f"{path} is from a run that differs in: {', '.join(changed)}. "
            "Name another file with --state to begin a new run"
        )
    return dezero.load_state(path, *run)["losses"]


def finetune(options: argparse.Namespace) -> None:
    np.random.seed(0)
    pictures, train_set, test_set = split_pictures(options.folder, options.size)
    for name, count in zip(pictures.classes, np.bincount(pictures.label)):
        print(f"{count:6} {name}")
    model = build_model(options.weights, len(pictures.classes))
    optimizer = dezero.optimizers.Adam(lr=options.lr).setup(model)
    loader = dezero.DataLoader(train_set, options.batch_size)

    files = [path.relative_to(pictures.root).as_posix() for path in pictures.data]
    recipe = {"classes": pictures.classes, "files": files, "--size": options.size}
    recipe |= {"--lr": options.lr, "--batch-size": options.batch_size}
    losses: list[float] = []

    def save() -> float:
        extra = {"recipe": recipe, "losses": losses}
        dezero.save_state(options.state, model, optimizer, loader, extra)
        return time.monotonic()

    if options.state.exists():
        losses = resume(options.state, recipe, model, optimizer, loader)
        print(f"resuming after {loader.epochs_done} epoch(s) and {len(losses)} batch(es)")
    saved_at = save()  # so that a file which cannot be written is noticed before any training

    while loader.epochs_done < options.epochs:
        for x, t in loader:
            loss = F.softmax_cross_entropy(model(x), t)
            model.cleargrads()
            loss.backward()
            optimizer.update()
            losses.append(loss.item())
            if time.monotonic() - saved_at >= options.save_every:
                saved_at = save()
        print(f"epoch {loader.epochs_done}: training loss {np.mean(losses):.4f}", flush=True)
        losses.clear()
        saved_at = save()

    right = count_right(model, test_set, options.batch_size)
    print(f"held out: {right} of {len(test_set)} right")
    digest = hashlib.sha256(b"".join(param.data.tobytes() for param in model.params()))
    print(f"weights {digest.hexdigest()[:12]}, saved in {options.state}")


def main() -> None:
    options = parse_arguments()
    try:
        finetune(options)
    except (OSError, ValueError) as error:
        raise SystemExit(f"Cannot fine-tune: {error}") from error
    except KeyboardInterrupt:  # no save here, since an update may be half done
        raise SystemExit("Stopped. The same command goes on from the last save.") from None


if __name__ == "__main__":
    main()
