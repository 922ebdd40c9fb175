"""The graph of each unary elementwise op and of its derivative, as coordinates for an SVG template."""

from __future__ import annotations

import contextlib
import importlib
import itertools
import math
import sys
import tempfile
import uuid
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

import opwright
from opwright.core.dtypes import Array
from opwright_gen import progress
from opwright_gen.library import Library
from opwright_gen.model import NO_DEFAULT, Op
from opwright_gen.rendering import render_package
from opwright_gen.resources import STANDARD_PACKAGE
from opwright_gen.settings import Settings
from opwright_gen.views.package import PackageView

_POINTS = 481
_REACH = 4.0
_TALLEST = 8.0
"""Curves are cut off at this height, unless most of one lies beyond it."""


class Tick(NamedTuple):
    label: str
    at: float


class Plot(NamedTuple):
    """Coordinates are in a box of `width` by `height`, with y downwards."""

    function: str
    derivative: str
    """Both are SVG path data; this one is empty if the op has no derivative."""
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    width: int = 560
    height: int = 260


def draw_plots(library: Library, settings: Settings, warn: Callable[[str], None]) -> dict[str, Plot]:
    """By op name. This runs kernels and gradient rules, so it imports the modules that definitions name."""
    dtypes = {op: dtype for op in library.ops.values() if (dtype := _dtype_to_plot(op))}
    plots: dict[str, Plot] = {}
    with _raw_ops(library, settings) as raw, warnings.catch_warnings(action="ignore"):
        for op, dtype in progress.counted("Plotting ops", dtypes.items()):
            try:
                plot = _plot(getattr(raw, op.name), dtype)
            except Exception as error:  # noqa: BLE001 (a kernel may raise anything, and its page is still of use)
                warn(f"{op.location}: no plot of {op.name}: {type(error).__name__}: {error}")
            else:
                plots |= {op.name: plot} if plot else {}
    return plots


def _dtype_to_plot(op: Op) -> str | None:
    required = [parameter for parameter in op.parameters if parameter.default is NO_DEFAULT]
    is_unary = len(op.visible_outputs) == 1 and op.inputs and required == [op.inputs[0]] and not op.inputs[0].length
    if not (is_unary and "elementwise" in op.traits and (op.kernel or op.decomposition)) or op.python.hidden:
        return None
    return next((dtype for dtype in ("float64", "float32") if dtype in op.dtypes_of(op.inputs[0])), None)


@contextlib.contextmanager
def _raw_ops(library: Library, settings: Settings) -> Iterator[ModuleType]:
    """A package generated afresh, so that a plot shows today's definition even if `generate` has not been run."""
    if library.is_standard:
        yield importlib.import_module(f"{STANDARD_PACKAGE}.raw")
        return
    name, earlier_path = f"plotted_{uuid.uuid4().hex}", sys.path.copy()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).mkdir()
        for file, text in render_package(PackageView(library, list(library.ops.values()), name)).items():
            if file.endswith(".py"):
                Path(folder, name, file).write_text(text, "utf-8")
        sys.path += [folder, str(Path.cwd()), str(settings.source_dir.resolve().parent)]
        try:
            yield importlib.import_module(f"{name}.raw")
        finally:
            sys.path[:] = earlier_path


def _plot(function: Callable[..., Any], dtype: str) -> Plot | None:
    x = np.linspace(-_REACH, _REACH, _POINTS, dtype=dtype)
    inside = _find_inside_domain(function, x)
    y = function(x[inside])
    if y.dtype.kind not in "biuf" or not np.isfinite(y).any():
        return None
    curves = [np.full(x.shape, np.nan)]
    curves[0][inside] = y
    if y.dtype.kind == "f":
        with contextlib.suppress(opwright.MissingGradientError):
            slope = opwright.vjp(function, x[inside])[1](np.ones_like(y))[0]
            curves.append(np.full(x.shape, np.nan))
            curves[1][inside] = np.where(np.isfinite(y), slope, np.nan)
    low, high = _vertical_range(curves)
    blank = Plot("", "", [], [])

    def across(value: Any) -> Any:
        return (value + _REACH) / (2 * _REACH) * blank.width

    def down(value: Any) -> Any:
        return (high - value) / (high - low) * blank.height

    paths = [_path(across(x), down(curve), blank.height) for curve in curves]
    return Plot(paths[0], "".join(paths[1:]), _ticks(-_REACH, _REACH, across), _ticks(low, high, down))


def _find_inside_domain(function: Callable[..., Any], x: Array) -> Array:
    """A mask of the points that the op takes. One point outside its `domain` would fail the call for all of them."""
    inside = np.ones(x.shape, bool)
    if opwright.op_of(function).domain:
        for index, point in enumerate(x):
            try:
                function(point)
            except opwright.OpValueError:
                inside[index] = False
    return inside


def _vertical_range(curves: list[Array]) -> tuple[float, float]:
    """One that takes in zero and both curves, but is not stretched by a pole."""
    finite = [curve[np.isfinite(curve)] for curve in curves]
    limit = max(_TALLEST, 3 * float(np.median(np.abs(finite[0]))))
    values = np.clip(np.concatenate([*finite, [0.0]]), -limit, limit)
    margin = 0.06 * float(np.ptp(values)) or 1.0
    return float(values.min()) - margin, float(values.max()) + margin


def _ticks(low: float, high: float, position: Callable[[float], float]) -> list[Tick]:
    rough = (high - low) / 8
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    values = (step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [Tick(f"{value:g}", round(position(value), 1)) for value in values]


def _path(x: Array, y: Array, height: int) -> str:
    """A line through the points, broken where there is no value and at each jump or pole."""
    rise = np.diff(y, prepend=y[:1])
    around = np.stack([np.roll(rise, 1), np.roll(rise, -1)])
    stands_out = np.abs(rise) > 3 * np.abs(around).max(axis=0)
    turns_back = (around * rise < 0).all(axis=0)
    starts = ~np.isfinite(rise) | ((np.abs(rise) > height / 50) & (stands_out | turns_back))
    points = zip(x, np.clip(y, -10 * height, 10 * height), itertools.chain([True], starts[1:]), strict=True)
    return "".join(f"{'M' if start else 'L'}{a:.1f} {b:.1f}" for a, b, start in points if math.isfinite(b))
