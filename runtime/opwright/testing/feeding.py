"""Checking an op whose results are not computed, but fed when its graph runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright.backends.numpy.compiler import compile_function
from opwright.core import shapes
from opwright.core.errors import OpError
from opwright.core.tracers import flatten
from opwright.graph.named_graph import NamedGraph
from opwright.testing.calls import Call
from opwright.testing.comparing import require_same
from opwright.testing.reports import Mismatch


class Fed(NamedTuple):
    """What a `samples` function yields for an op whose results are fed, as those of `Placeholder` are."""

    arguments: Mapping[str, Any]
    results: Sequence[Any]
    """An array that may be fed for each result."""
    misfits: Sequence[Sequence[Any]] = ()
    """Other `results`, which have to be refused."""


def check_fed(call: Call, sample: Fed) -> None:
    graph = NamedGraph(compile_function)
    tensors = flatten(call.op.split(graph.apply(call.op, call.inputs, call.attrs, None, None)))
    names = [tensor.name for tensor in tensors]
    for tensor, value in zip(tensors, map(np.asarray, sample.results), strict=True):
        if tensor.dtype != value.dtype or not shapes.compatible(tensor.shape, value.shape):
            raise Mismatch(f"output {tensor.index} is inferred to be {tensor.spec}, which its feed does not fit")
    found = graph.run(names, dict(zip(names, sample.results, strict=True)))
    require_same(found, sample.results, ("its graph", "the feed"), [])
    for results in (*sample.misfits, ()):
        try:
            graph.run(names, dict(zip(names, results, strict=False)))
        except OpError:
            continue
        raise Mismatch(f"its graph runs with feeds of shapes {[np.shape(value) for value in results]}")
