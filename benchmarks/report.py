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
    for method, results in suites:
        title, _, how = method.strip().partition("\n\n")
        rows = [
            ["Case", "Opwright", "Peer", "Theirs", "Ratio", "Goal"],
            ["---", "--:"] * 2 + ["--:", "---"],
            *map(cells, results),
        ]
        parts += [f"## {title.rstrip('.')}", how, "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    page.write_text("\n\n".join(parts) + "\n", "utf-8")
    draw([result for suite in suites for result in suite.results if result.goal], docs / "performance.svg")


def draw(results: list[Result], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 0.9 + 0.2 * len(results)), layout="constrained")
    axes, rows = figure.subplots(), range(len(results))
    colours = ["#2a7f62" if result.ratio >= (result.goal or 0) else "#c8553d" for result in results]
    axes.barh(rows, [result.ratio - 1 for result in results], left=1, color=colours)
    axes.scatter([result.goal for result in results], rows, marker="|", color="black", label="goal", zorder=3)
    axes.set_yticks(rows, [f"{result.case}, against {result.peer}" for result in results], fontsize=8)
    axes.set(xscale="log", xlabel="times better than the peer", ylim=(len(results), -1))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.legend()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "opwright"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
