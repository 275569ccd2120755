"""Exercises of lesson 76."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from dezero_steps.step76 import Config, Variable, datasets, layers, models
from dezero_steps.step76 import functions as F

from .comparing import expect
from .registry import Wrong, exercise

_UNREADABLE = """
from dezero_steps.step76 import datasets

def unreadable(pictures):
    damaged = []
    for path in pictures.data:
        try:
            datasets.read_picture(path)
        except ValueError:
            damaged.append(path)
    return damaged
"""


@exercise(
    "76.unreadable",
    hints=(
        "`pictures.data` has the paths. Which function opens one, and what does it raise?",
        "For each path, try `datasets.read_picture(path)`, and note the path on a `ValueError`.",
    ),
    solution=_UNREADABLE,
    reason="Only decoding a whole picture shows that all of it is there.",
    mistakes={
        _UNREADABLE.replace("damaged.append(path)", "return [path]"): "Go on after the first",
        _UNREADABLE.replace("datasets.read_picture(path)", "pictures[pictures.data.index(path)]"): (
            "the transform"
        ),
        """
        from PIL import Image

        def unreadable(pictures):
            damaged = []
            for path in pictures.data:
                try:
                    Image.open(path).close()
                except OSError:
                    damaged.append(path)
            return damaged
        """: "only the header",
    },
)
def unreadable(answer: Any) -> None:
    from PIL import Image  # not at the top, so that the other checks run in a browser

    def transform(photo: Any) -> None:
        raise Wrong("You ran the transform. Read each file of `pictures.data` yourself.")

    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (30, 30), np.uint8))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("a/empty.png", "a/good.png", "b/half.png")]
        for path in paths:
            path.parent.mkdir(exist_ok=True)
            noise.save(path)
        pictures = datasets.ImageFolder(folder, transform)
        if (got := answer(pictures)) != []:
            raise Wrong(f"For three good pictures you gave {got!r}, and not an empty list.")
        paths[0].write_bytes(b"")
        paths[2].write_bytes(paths[2].read_bytes()[:500])
        both = answer(pictures)
        if not isinstance(both, list) or not all(isinstance(p, Path | str) for p in both):
            raise Wrong(f"You gave {both!r}. Return a list of paths.")
        if list(map(Path, both)) != paths[::2]:
            cause = ""
            if both == paths[:1]:
                noise.save(paths[0])
                found = answer(pictures)
                cause = "Go on after the first." if found else "`Image.open` reads only the header."
            raise Wrong(
                f"Of empty.png, good.png and half.png, you named {[Path(p).name for p in both]}, "
                f"and not the paths of the first and the last. {cause}".strip()
            )


_STRATIFIED = """
import numpy as np

def stratified(labels, share, seed):
    rng, train, test = np.random.default_rng(seed), [], []
    for label in np.unique(labels):
        members = rng.permutation(np.flatnonzero(labels == label))
        cut = round(share * len(members))
        train.append(members[:cut])
        test.append(members[cut:])
    return np.concatenate(train), np.concatenate(test)
"""


@exercise(
    "76.stratified",
    hints=(
        "Split each class by itself. `np.flatnonzero(labels == k)` gives the indices of class k.",
        "With `rng = np.random.default_rng(seed)`, cut `rng.permutation` of each class's indices "
        "at `round(share * n)`. Concatenate the first pieces, and the second ones.",
    ),
    solution=_STRATIFIED,
    reason="Chance still picks the samples, but no longer how many each class gives.",
    mistakes={
        _STRATIFIED.replace("rng.permutation", "np.random.permutation"): "`np.random`",
        _STRATIFIED.replace("rng.permutation", "np.array"): "at random",
        _STRATIFIED.replace("round(", "int("): "by class",
        _STRATIFIED.replace("default_rng(seed)", "default_rng()"): "same seed",
    },
)
def stratified(answer: Any) -> None:
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1, 4], [21, 9, 4]))

    def deal(share: float, seed: int) -> list[int]:
        got = answer(labels, share, seed)
        if not isinstance(got, tuple | list) or len(got) != 2:
            raise Wrong("Return two arrays of indices: for training, and for testing.")
        train, test = map(np.asarray, got)
        if any(part.dtype.kind not in "iu" or part.ndim != 1 for part in (train, test)):
            raise Wrong("Indices must be whole numbers, in an array with one axis.")
        expect("Sorting both parts together", np.sort([*train, *test]), np.arange(len(labels)))
        expect(
            f"For classes of 21, 9 and 4, and a share of {share}, counting training by class",
            [(labels[train] == label).sum() for label in (0, 1, 4)],
            [round(share * n) for n in (21, 9, 4)],
        )
        return sorted(train)

    np.random.seed(3)
    first = deal(0.7, 1)
    if np.random.rand() != np.random.RandomState(3).rand():
        raise Wrong("`np.random` has moved. Draw from `np.random.default_rng(seed)`.")
    if deal(0.7, 1) != first:
        raise Wrong("The same seed gave two different deals.")
    if deal(0.7, 2) == first:
        raise Wrong("The seeds 1 and 2 gave one deal. Choose at random, by the seed.")
    deal(0.4, 0)


_ONLY = """
def train_only(model, paths):
    count = 0
    for path, param in model.named_params():
        param.requires_grad = any(f"{path}/".startswith(f"{start}/") for start in paths)
        if param.requires_grad:
            count += 1
        else:
            param.cleargrad()
    return count
"""


@exercise(
    "76.train_only",
    hints=(
        "Set `requires_grad` on each parameter. What follows l1 in a path that lies below it?",
        'A parameter is wanted if `path == start or path.startswith(start + "/")` for some start. '
        "Call `cleargrad` on the others.",
    ),
    solution=_ONLY,
    reason="With a slash at the end of both, only whole names can match.",
    mistakes={
        _ONLY.replace('f"{start}/"', "start"): "whole names",
        _ONLY.replace("param.cleargrad()", "pass"): "still has a gradient",
    },
    guard_inputs=False,
)
def train_only(answer: Any) -> None:
    inner = models.Sequential(layers.Linear(1), layers.Linear(1))
    model = models.Sequential(inner, *(layers.Linear(1) for _ in range(10)))
    model(np.ones((1, 1), np.float32)).backward()
    for paths, right in [
        (["l1"], ["l1/W", "l1/b"]),
        (["l0/l1", "l2/b"], ["l0/l1/W", "l0/l1/b", "l2/b"]),
        ([], []),
    ]:
        count = answer(model, list(paths))
        got = [path for path, param in model.named_params() if param.requires_grad]
        if got != right:
            cause = " Match whole names." if got == [*right, "l10/W", "l10/b"] else ""
            raise Wrong(f"After {paths}, these are trainable: {got}, and not {right}.{cause}")
        for path, param in model.named_params():
            if path not in right and param.grad is not None:
                raise Wrong(f"{path} is frozen but still has a gradient, so it would be moved.")
        expect(f"With {paths}, the count", count, len(right))


_REMEMBER = """
import numpy as np
from dezero_steps.step76 import DataLoader, datasets, no_grad, test_mode

def remember(trunk, dataset, batch_size):
    outputs, labels = [], []
    with test_mode(), no_grad():
        for x, t in DataLoader(dataset, batch_size, shuffle=False):
            outputs.append(trunk(x).data)
            labels.append(t)
    return datasets.ArrayDataset(np.concatenate(outputs), np.concatenate(labels))
"""


@exercise(
    "76.remember",
    hints=(
        "A loader shuffles unless told not to. Which two switches does inference set?",
        "Under `test_mode()` and `no_grad()`, collect `trunk(x).data` and `t` from "
        "`DataLoader(dataset, batch_size, shuffle=False)`. Concatenate each list.",
    ),
    solution=_REMEMBER,
    reason="A trunk that never changes is just a costly transform, so its results can be kept.",
    mistakes={
        _REMEMBER.replace("test_mode(), ", ""): "`test_mode`",
        _REMEMBER.replace(", no_grad()", ""): "`no_grad`",
        _REMEMBER.replace(", shuffle=False", ""): "original order",
    },
)
def remember(answer: Any) -> None:
    x, t, sizes = np.arange(14.0).reshape(7, 2) / 4, np.array([3, 1, 4, 0, 5, 9, 2]), []

    def trunk(batch: np.ndarray) -> Variable:
        if Config.train:
            raise Wrong("The trunk ran in training mode, with dropout on. Use `test_mode`.")
        if Config.enable_backprop:
            raise Wrong("The trunk ran with recording on, and may keep a graph. Use `no_grad`.")
        sizes.append(len(batch))
        return F.sin(batch)

    np.random.seed(0)
    got = answer(trunk, datasets.Subset(datasets.ArrayDataset(x, t), range(7)), 3)
    if not isinstance(got, datasets.ArrayDataset):
        raise Wrong(f"You returned a {type(got).__name__}, and not an `ArrayDataset`.")
    expect("For 7 samples in threes, the sizes of the trunk's batches", sizes, [3, 3, 1])
    shuffled = np.shape(got.label) == t.shape and sorted(got.label) == sorted(t)
    expect("Reading the labels", got.label, t, "Keep the original order." if shuffled else "")
    expect("With sin as the trunk, reading the samples", got.data, np.sin(x))
