"""Telling values that Python can branch on from those that only a graph can."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from opwright.arrays.state import read
from opwright.autodiff.batching.vmap import BatchTracer
from opwright.core.tracers import TracedNumber, Tracer, get_open_traces
from opwright.graph.ir import Function, Tensor


def _nested_tracers(value: Any) -> Iterator[Any]:
    value = read(value)
    while isinstance(value, (Tracer, TracedNumber)):
        yield value
        value = getattr(value, "value", None)


def is_concrete(value: Any) -> bool:
    """Whether `value` has a single value right now, perhaps wrapped in the tracers of derivatives."""
    return not any(isinstance(layer, (Tensor, TracedNumber, BatchTracer)) for layer in _nested_tracers(value))


def is_building(values: Iterable[Any]) -> bool:
    """Whether ops on these values end up in a graph."""
    is_staging = any(isinstance(trace, Function) for trace in get_open_traces())
    return is_staging or any(isinstance(layer, Tensor) for v in values for layer in _nested_tracers(v))
