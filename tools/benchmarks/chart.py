#!/usr/bin/env python3
"""Draws the chart of docs/benchmarks.md from what `tools/benchmark --save` wrote. Needs Matplotlib.

usage: PYTHONPATH=tools tools/benchmarks/chart.py ROWS.jsonl CHART.svg
"""

import sys
from pathlib import Path

from matplotlib import pyplot

from dev import ratios

PANELS = {
    "Launch of a four-argument kernel, as a ratio to cuLaunchKernel from C": (
        "C: launch",
        "Python: launch",
        "Ruby: launch",
    ),
    "The same on the default stream": ("Python: launch on the default stream",),
    "Allocating and copying, as a ratio to CuPy": (
        "Python: allocate and drop 1 MB",
        "Python: 256 MB from NumPy to a new device array",
        "Python: 256 MB to a new NumPy array",
    ),
    "Python process to its first kernel, as a ratio to creating a context": (
        "Python: process to first kernel",
    ),
}
# The routes with these words differ little from another that is shown.
VARIANTS = ("grid a", "changing", "each time", "not named")


def label(row: ratios.Row) -> str:
    language, _, work = row.work.partition(": ")
    return f"{work if row.baseline == 'CuPy' else language}: {row.route}"


def main(saved: str, chart: str) -> None:
    rows = ratios.from_lines(Path(saved).read_text())
    compared = (row for row in rows if row.route != row.baseline)
    shown = [row for row in compared if not any(words in row.route for words in VARIANTS)]
    panels = [[row for row in shown if row.work in works] for works in PANELS.values()]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cuhitch"})
    figure, all_axes = pyplot.subplots(
        len(panels), figsize=(10, 9), height_ratios=list(map(len, panels)), layout="constrained"
    )
    for axes, title, panel in zip(all_axes, PANELS, panels, strict=True):
        bars = axes.barh(
            list(map(label, panel)),
            [ratios.ratio(row, rows) for row in panel],
            color=["#1f6fb2" if "cuhitch" in row.route else "#a9a9a9" for row in panel],
        )
        axes.bar_label(bars, fmt="%.2f", padding=3)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_title(title, loc="left", fontsize=10)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(chart, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
