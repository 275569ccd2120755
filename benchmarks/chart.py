"""Draw the comparison."""

import io
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from dezero_steps.files import write_atomically

from .comparison import Row

COLOURS = {"step 60": "#0072b2", "jit": "#009e73"}  # ours; the peers are grey


def draw_chart(rows: Sequence[Row], path: Path) -> None:
    """Write a PNG with a panel for each workload, and a labelled bar for each engine."""
    rows = [row for row in rows if row.ratios]
    workloads = list(dict.fromkeys(row.workload for row in rows))
    lines = (len(workloads) + 1) // 2
    figure = Figure(figsize=(9, 0.4 + 1.9 * lines), layout="constrained")
    figure.supxlabel("time for one step, as a multiple of PyTorch eager (shorter is faster)")
    for place, workload in enumerate(workloads, start=1):
        own = [row for row in rows if row.workload == workload]
        axes = figure.add_subplot(lines, 2, place, title=workload)
        colours = [COLOURS.get(row.engine, "#bbbbbb") for row in own]
        bars = axes.barh([row.engine for row in own], [row.ratio for row in own], color=colours)
        axes.bar_label(bars, fmt="%.2f", padding=3)
        axes.invert_yaxis()
        axes.margins(x=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    write_atomically(path, picture.getvalue())
