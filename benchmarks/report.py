"""Results as lines for the terminal, and as the tables and the chart of docs/performance.md."""

from __future__ import annotations

import importlib.metadata
import os
import platform
import re
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import Result

MARK = "<!-- Everything below is written by `benchmarks/run.sh --write-docs`. -->"
UNITS = {"s": (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)), "B": (("GB", 1e9), ("MB", 1e6), ("kB", 1e3))}


class Suite(NamedTuple):
    method: str
    """A title, a blank line, and how it is measured."""
    results: list[Result]

    @property
    def title(self) -> str:
        return self.method.strip().partition("\n\n")[0].rstrip(".")


def amount(value: float, unit: str) -> str:
    name, scale = next((pair for pair in UNITS[unit] if value >= pair[1]), UNITS[unit][-1])
    return f"{value / scale:.{0 if value / scale >= 100 else 1 if value / scale >= 10 else 2}f} {name}"


def verdict(result: Result) -> str:
    return "" if result.goal is None else f"{result.goal:.3g}x, {'met' if result.ratio >= result.goal else 'NOT met'}"


def cells(result: Result) -> list[str]:
    ours, theirs = amount(result.ours, result.unit), amount(result.theirs, result.unit)
    return [result.case, ours, result.peer, theirs, f"{result.ratio:.2f}x", verdict(result)]


def line(result: Result) -> str:
    return "{:<52} {:>9}   {:<22} {:>9} {:>8}   {}".format(*cells(result))


def machine() -> str:
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    versions = (
        f"{name} {importlib.metadata.version(name)}" for name in ("numpy", "torch", "tensorflow-cpu", "jax", "autograd")
    )
    processor = model[1] if model else platform.processor()
    software = ", ".join([f"Python {platform.python_version()}", *versions])
    return f"Measured on {os.cpu_count()} cores ({processor}), with {software}."


def write_page(suites: list[Suite], docs: Path) -> None:
    page = docs / "performance.md"
    parts = [
        page.read_text("utf-8").partition(MARK)[0] + MARK,
        machine(),
        "![The ratio of each case that has a goal](performance.svg)",
    ]
    for suite in suites:
        how = suite.method.strip().partition("\n\n")[2]
        rows = [
            ["Case", "Opwright", "Peer", "Theirs", "Ratio", "Goal"],
            ["---", "--:"] * 2 + ["--:", "---"],
            *map(cells, suite.results),
        ]
        parts += [f"## {suite.title}", how, "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    page.write_text("\n\n".join(parts) + "\n", "utf-8")
    draw(suites, docs / "performance.svg")


def draw(suites: list[Suite], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    panels = {suite.title: shown for suite in suites if (shown := [each for each in suite.results if each.goal])}
    heights = [len(results) + 0.5 for results in panels.values()]
    figure = Figure(figsize=(10, 0.5 + 0.35 * len(panels) + 0.2 * sum(heights)), layout="constrained")
    every_axes = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, results) in zip(every_axes, panels.items(), strict=True):
        rows = range(len(results))
        colours = ["#2a7f62" if result.ratio >= (result.goal or 0) else "#c8553d" for result in results]
        axes.barh(rows, [result.ratio - 1 for result in results], left=1, color=colours)
        axes.scatter([result.goal for result in results], rows, marker="|", color="black", zorder=3)
        axes.set_yticks(rows, [f"{each.case}, against {each.peer}".replace("`", "") for each in results], fontsize=8)
        axes.set_title(title, loc="left", fontsize=10)
        axes.set(xscale="log", ylim=(len(results) - 0.25, -0.75))
        axes.axvline(1, color="grey", linewidth=0.8)
    every_axes[-1].set_xlabel("times better than the peer; a tick marks the goal, and red misses it")
    every_axes[-1].xaxis.set_major_formatter("{x:g}x")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "opwright"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
