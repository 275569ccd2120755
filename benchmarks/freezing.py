"""The peak memory of training ResNet-18's head, beside that of inference.

python -m benchmarks.freezing --batch-size 16
"""

import tracemalloc

import click
import numpy as np

from dezero_steps import catalog

dz = catalog.steps()[-1].load()
WAYS = ("inference", "`freeze()`, and a new head", "the `FreezeParam` hook", "training every layer")


def peak_megabytes(way: str, batch_size: int, size: int) -> float:
    """The most that two steps allocate at once, beyond the weights and the batch."""
    np.random.seed(0)
    x = np.random.standard_normal((batch_size, 3, size, size)).astype(np.float32)
    t = np.arange(batch_size) % 10
    model = dz.models.ResNet18()
    if "freeze()" in way:
        model.freeze()
    model.fc = dz.layers.Linear(10)
    optimizer = dz.optimizers.Adam().setup(model)
    if "FreezeParam" in way:
        blocks = [block for stage in model.stages for block in stage]
        optimizer.add_hook(dz.optimizers.FreezeParam(model.stem, *blocks))

    def infer(x: np.ndarray) -> None:
        with dz.test_mode(), dz.no_grad():
            model(x)

    def train(x: np.ndarray) -> None:
        model.cleargrads()
        dz.functions.softmax_cross_entropy(model(x), t).backward()
        optimizer.update()

    infer(x[:1])  # draws the weights
    tracemalloc.start()
    for _ in range(2):
        (infer if way == "inference" else train)(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


@click.command(context_settings={"show_default": True})
@click.option("--batch-size", type=click.IntRange(1), default=16)
@click.option("--size", type=click.IntRange(32), default=224, help="The side of a picture.")
def main(batch_size: int, size: int) -> None:
    """Print a table of peaks, as tracemalloc counts them."""
    peaks = [peak_megabytes(way, batch_size, size) for way in WAYS]
    click.echo("| ResNet-18 | Peak, MB | Times inference |\n| --- | ---: | ---: |")
    for way, peak in zip(WAYS, peaks):
        click.echo(f"| {way} | {peak:,.0f} | {peak / peaks[0]:.2f} |")


if __name__ == "__main__":
    main()
