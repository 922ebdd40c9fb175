"""Counts and sums by bin. They are differentiable in their weights, and in edges that follow from the data."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from opwright.arrays.numpy.functions.arrangement import reshape
from opwright.arrays.numpy.functions.searching import searchsorted
from opwright.arrays.numpy.promotion import as_inexact, as_known, as_type, rank_of
from opwright.arrays.numpy.table import implements
from opwright.core import shapes
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand
from opwright_ops import raw


def _add_by_bin(bins: Any, weights: Any, count: Any) -> Any:
    """The sum of the weights in each bin, or the number of samples. Samples in a negative bin are left out."""
    weights = np.ones_like(bins, np.intp) if weights is None else weights
    if not shapes.compatible(weights.shape, bins.shape):
        raise OpValueError(f"there must be a weight for each sample, got shapes {weights.shape} and {bins.shape}")
    return raw.UnsortedSegmentSum(weights, bins, count)


@implements("bincount")
def bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    x = as_operand(x)
    if rank_of(x) != 1 or minlength < 0:
        raise OpValueError(f"np.bincount takes a vector and a length that is not negative, got {x.shape}, {minlength}")
    if x.dtype.kind not in "biu" or (weights is not None and np.iscomplexobj(weights)):
        raise OpTypeError("np.bincount counts integers, with weights that are real")
    x = as_type(x, np.intp)
    x = raw.RaiseIf(x, x < 0, "ValueError", "np.bincount cannot count a negative number")
    count = np.max(x, initial=minlength - 1) + 1
    return _add_by_bin(x, None if weights is None else as_type(weights, float), count)


@implements("histogram_bin_edges")
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Any:
    a = as_operand(a)
    if isinstance(bins, str):
        bins = len(np.histogram_bin_edges(*as_known((a, bins, range, weights), "histogram"))) - 1
    if np.ndim(bins):
        if rank_of(edges := as_operand(bins)) != 1:
            raise OpValueError(f"the edges of bins must be a vector, got shape {edges.shape}")
        return raw.RaiseIf(edges, np.any(edges[:-1] > edges[1:]), "ValueError", "the edges of bins must increase")
    if operator.index(bins) < 1:
        raise OpValueError(f"there must be at least one bin, got {bins}")
    a = as_inexact(a)
    ends = range if range is not None else (0, 1) if a.size == 0 else (np.min(a), np.max(a))
    low, high = (as_type(end, a.dtype if range is None else float) for end in ends)
    is_wrong = ~np.isfinite(low) | ~np.isfinite(high) | (low > high)
    low = raw.RaiseIf(low, is_wrong, "ValueError", "the range of a histogram must be finite, and must not fall")
    margin = as_type(low == high, low.dtype) / 2
    return np.linspace(low - margin, high + margin, bins + 1, dtype=a.dtype)


def _count_in_boxes(columns: list[Any], edges: list[Any], density: bool, weights: Any) -> Any:
    sizes = [len(each) - 1 for each in edges]
    box: Any = 0
    is_inside: Any = True
    for column, each, size in zip(columns, edges, sizes, strict=True):
        place = searchsorted(each, column, "right") - 1
        place = np.where(column == each[-1], size - 1, place)  # The last bin includes its upper edge.
        box, is_inside = box * size + place, is_inside & (place >= 0) & (place < size)
    counts = reshape(_add_by_bin(np.where(is_inside, box, -1), weights, math.prod(sizes)), sizes)
    if not density:
        return counts
    widths = np.meshgrid(*(as_type(np.diff(each), float) for each in edges), indexing="ij", sparse=True)
    return counts / math.prod(widths) / np.sum(counts)


@implements("histogram")
def histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> tuple[Any, Any]:
    if weights is not None and np.shape(weights) != np.shape(a):
        raise OpValueError(f"the weights must have the samples' shape, {np.shape(a)}, got {np.shape(weights)}")
    edges = histogram_bin_edges(a, bins, range, weights)
    flat_weights = None if weights is None else np.ravel(as_operand(weights))
    return _count_in_boxes([np.ravel(as_operand(a))], [edges], density, flat_weights), edges


@implements("histogramdd")
def histogramdd(sample: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    is_table = isinstance(sample, (np.ndarray, Tracer)) and rank_of(sample) == 2
    columns = list(sample.T if is_table else np.atleast_2d(as_operand(sample)))
    all_bins = [bins] * len(columns) if isinstance(bins, (int, np.integer)) else bins
    ranges = [None] * len(columns) if range is None else range
    edges = [histogram_bin_edges(*each) for each in zip(columns, all_bins, ranges, strict=True)]
    weights = None if weights is None else as_type(weights, float)
    return as_type(_count_in_boxes(columns, edges, density, weights), float), edges


@implements("histogram2d")
def histogram2d(x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    is_shared = not isinstance(bins, (int, np.integer)) and len(bins) > 2
    counts, edges = histogramdd([x, y], [bins, bins] if is_shared else bins, range, density, weights)
    return counts, *edges
