"""A training run with every kind of state, for test_state.py.

python -m tests.framework.runs train FILE [MOMENT]   # resumes FILE, and is killed at MOMENT
python -m tests.framework.runs fixture FILE          # wrote fixtures/state1.npz: do not refresh
"""

import os
import random
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from dezero_steps import catalog

RULES = ["SGD", "MomentumSGD", "AdaGrad", "AdaDelta", "Adam", "AdamW", "RMSprop"]


def by_id(dz):
    """An optimiser as the book's readers write them."""

    class ById(dz.optimizers.Optimizer):
        def __init__(self):
            super().__init__()
            self.vs, self.t, self.rates = {}, 0, {0: 0.01, 1: 0.02}

        def update(self):
            self.t += 1
            super().update()

        def update_one(self, param):
            v = self.vs.setdefault(id(param), np.zeros_like(param.data))
            v[...] = 0.5 * v - self.rates[self.t % 2] * param.grad.data
            param.data += v

    return ById()


def build(dz, optimizers, seed=0, size=11):
    """An LSTM on a sequence and a classifier on shuffled noise, for each pair of optimisers."""
    np.random.seed(seed)
    random.seed(seed)
    F, L = dz.functions, dz.layers
    samples = dz.Dataset(transform=lambda x: x + np.float32(random.random()))
    samples.data = np.sin(np.arange(2 * size, dtype=np.float32)).reshape(size, 2)
    samples.label = np.arange(size) % 2
    starts = [lambda: L.LSTM(3), lambda: L.Linear(3)]
    models = [
        dz.models.Sequential(starts[i % 2](), L.BatchNorm(), F.dropout, L.Linear(2))
        for i in range(len(optimizers))
    ]
    optimizers = [optimizer.setup(model) for optimizer, model in zip(optimizers, models)]
    loaders = [dz.DataLoader(samples, 3), dz.SeqDataLoader(samples, 3)]
    return SimpleNamespace(parts=(models, optimizers, loaders), losses=[])


def updates(dz, run):
    """Train for three epochs of the first loader, and pause after each update."""
    models, optimizers, (shuffled, sequence) = run.parts
    while shuffled.epochs_done < 3:
        for batch in shuffled:
            batches = [next(sequence, None) or next(sequence), batch]
            for i, (model, optimizer) in enumerate(zip(models, optimizers)):
                x, t = batches[i % 2]
                loss = dz.functions.softmax_cross_entropy(model(x), t)
                model.cleargrads()
                loss.backward()
                loss.unchain_backward()
                optimizer.update()
                run.losses.append(loss.item())
            yield
        for optimizer in optimizers:
            if hasattr(optimizer, "lr"):
                optimizer.lr *= 0.5


def outcome(run):
    weights = [param.data.tobytes() for model in run.parts[0] for param in model.params()]
    return run.losses, weights


def every_optimizer(dz):
    return [*(getattr(dz.optimizers, rule)() for rule in RULES), by_id(dz)]


def fixture_run(dz, seed=0):
    return build(dz, [dz.optimizers.Adam(0.1), by_id(dz)], seed)


def die_at(owner, name, count):
    """Have this process killed outright at that call of a function."""
    original, calls = getattr(owner, name), iter(range(1, 10**6))

    def doomed(*args, **options):
        if next(calls) == count:
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*args, **options)

    setattr(owner, name, doomed)


def main(command, path, moment=None):
    dz = catalog.steps()[-1].load()
    if command == "fixture":
        run = fixture_run(dz)
        for done, _ in enumerate(updates(dz, run), 1):
            if done == 6:
                dz.save_state(path, *run.parts, extra={"猫": (1, None), 2: np.float32(0.5)})
        Path(path).with_suffix(".json").write_text(f"{run.losses[12:]}\n")
        return

    if moment:
        name, count = moment.split(":")
        owners = {"update_one": dz.optimizers.Adam, "save": np, "replace": Path, "unlink": Path}
        die_at(owners[name], name, int(count))
    run = build(dz, every_optimizer(dz))
    if os.path.exists(path):
        run.losses = dz.load_state(path, *run.parts)
    for _ in updates(dz, run):
        dz.save_state(path, *run.parts, extra=run.losses)


if __name__ == "__main__":
    main(*sys.argv[1:])
