"""Predict one column of a CSV file from its other columns of numbers.

    dezero-steps run examples/csv_regression.py houses.csv price --ignore id street

The file is UTF-8, with the columns' names in its first row. A number looks like -1234.5.
"""

import argparse
import csv
import math
from pathlib import Path

import dezero
import dezero.functions as F
import numpy as np

MAX_BYTES, MIN_ROWS = 100 * 10**6, 10


def number(cell: str, name: str, line: int) -> float:
    try:
        if math.isfinite(value := float(cell)):
            return value
    except ValueError:
        pass
    raise ValueError(
        f"line {line} has {cell!r} under {name!r}, and that is no number like -1234.5. "
        "Mend the cell, or leave the column out with --ignore"
    )


def read_table(path: Path, target: str, ignore: list[str], delimiter: str) -> np.ndarray:
    """Return the numbers, with the target as the last column."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES // 10**6} MB")
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise ValueError(
                f"line {reader.line_num}: {error}. Check its quotes, and --delimiter"
            ) from error
    names = [name.strip() for name in rows.pop(0)[1]] if rows else []
    for name in (target, *ignore):
        if name not in names:
            raise ValueError(
                f"its first row has no column {name!r}, only {names}. "
                "If those are not divided rightly, give --delimiter"
            )
    if names.count(target) > 1:
        raise ValueError(f"more than one column is called {target!r}")
    inputs = [i for i, name in enumerate(names) if name not in (target, *ignore)]
    if not inputs or len(rows) < MIN_ROWS:
        raise ValueError(f"it needs at least {MIN_ROWS} rows, and a column to predict from")
    columns, table = [*inputs, names.index(target)], []
    for line, row in rows:
        if len(row) != len(names):
            raise ValueError(f"line {line} has {len(row)} cells, and the first has {len(names)}")
        table.append([number(row[i], names[i], line) for i in columns])
    return np.array(table)


def fit(table: np.ndarray, steps: int) -> tuple[float, float]:
    """Train on four fifths. Return the rest's mean error, and that of always guessing the mean."""
    train_set, test_set = dezero.datasets.split(dezero.datasets.ArrayDataset(table), 0.8)
    seen, held_out = table[train_set.indices], table[test_set.indices]
    mean, spread = seen.mean(axis=0), seen.std(axis=0)  # the held-out rows must have no say
    spread[np.ptp(seen, axis=0) == 0] = 1
    seen, held_out = (((rows - mean) / spread).astype(np.float32) for rows in (seen, held_out))

    np.random.seed(0)
    model = dezero.models.MLP((32, 1), activation=F.tanh)
    optimizer = dezero.optimizers.Adam(lr=0.01).setup(model)
    loader = dezero.DataLoader(dezero.datasets.ArrayDataset(seen[:, :-1], seen[:, -1:]), 32)
    for _ in range(math.ceil(steps / len(loader))):
        for x, t in loader:
            loss = F.mean_squared_error(model(x), t)
            model.cleargrads()
            loss.backward()
            optimizer.update()

    with dezero.no_grad():
        errors = model(held_out[:, :-1]).data - held_out[:, -1:]
    return spread[-1] * abs(errors).mean(), spread[-1] * abs(held_out[:, -1]).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description="Predict one column of a CSV file.")
    parser.add_argument("file", type=Path)
    parser.add_argument("target", help="the name of the column to predict")
    parser.add_argument("--ignore", nargs="+", default=[], help="columns to leave out")
    parser.add_argument("--delimiter", choices=[",", ";", "|", "tab"], default=",")
    parser.add_argument("--steps", type=int, default=1000, help="rounded up to whole epochs")
    options = parser.parse_args()
    delimiter = options.delimiter.replace("tab", "\t")
    try:
        table = read_table(options.file, options.target, options.ignore, delimiter)
    except UnicodeDecodeError as error:
        raise SystemExit(f"{options.file} is not UTF-8: save it as 'CSV UTF-8'.") from error
    except (OSError, ValueError) as error:
        raise SystemExit(f"Cannot use {options.file}: {error}") from error

    print(f"{len(table)} rows, {table.shape[1] - 1} input(s)")
    ours, baseline = fit(table, options.steps)
    print(f"mean error on held-out rows: {ours:.4g}, against {baseline:.4g} for guessing the mean")


if __name__ == "__main__":
    main()
