"""Train a network on Fashion-MNIST in several processes, each on its share of every batch.

    mpiexec -n 2 dezero-steps run examples/data_parallel.py

Any number of processes gives the same model, up to rounding. This needs the `mpi` extra. Set
OMP_NUM_THREADS=1 when the processes share a machine, or their threads will fight over its cores.
"""

import argparse
from time import perf_counter

import dezero
import dezero.functions as F
import numpy as np

from dezero_steps import data
from dezero_steps.errors import CourseError


def train_epoch(
    team: dezero.DataParallel, optimizer: dezero.optimizers.Optimizer, loader: dezero.DataLoader
) -> tuple[float, float]:
    """Return the mean of the batches' losses, and the seconds spent on averaging."""
    losses, averaging = [], 0.0
    for x, t in team.batches(loader):
        loss = F.softmax_cross_entropy(team.model(x), t)
        team.model.cleargrads()
        loss.backward()

        start = perf_counter()
        team.average_gradients()
        losses.append(team.average(loss))  # on every rank, though only one will print it
        averaging += perf_counter() - start
        optimizer.update()
    return float(np.mean(losses)), averaging


def main() -> None:
    parser = argparse.ArgumentParser(description="Train an MLP in many processes.")
    parser.add_argument("--data", default="slice", help="a folder of IDX files (the bundled slice)")
    parser.add_argument("--epochs", type=int, default=10, help="passes over the images (10)")
    parser.add_argument("--batch", type=int, default=256, help="rows for all ranks together (256)")
    options = parser.parse_args()
    if options.epochs < 1 or options.batch < 1:
        parser.error("--epochs and --batch must be at least 1")

    np.random.seed(0)
    model = dezero.models.MLP((256, 10), activation=F.relu)
    try:  # the data comes first: until MPI starts, a rank that exits ends the job by itself
        train_set, test_set = data.images(dezero, options.data)
        test_x, test_t = next(dezero.DataLoader(test_set, len(test_set), shuffle=False))
        model(test_x[:1])  # so that the layers have their sizes
        team = dezero.DataParallel(model)
    except (CourseError, OSError, RuntimeError, ValueError) as error:
        raise SystemExit(f"Error: {error}") from error

    with team:
        optimizer = dezero.optimizers.MomentumSGD(0.05).setup(model)
        loader = dezero.DataLoader(train_set, options.batch)
        for epoch in range(1, options.epochs + 1):
            start = perf_counter()
            loss, averaging = train_epoch(team, optimizer, loader)
            seconds = perf_counter() - start
            if team.rank == 0:
                with dezero.no_grad():
                    accuracy = float(F.accuracy(model(test_x), test_t))
                print(
                    f"epoch {epoch:2}: loss {loss:.4f}, test accuracy {accuracy:.1%}, "
                    f"{seconds:.2f} s, of which {averaging:.2f} s averaging",
                    flush=True,
                )


if __name__ == "__main__":
    main()
