"""Gradients of the ops that partition and stitch, each of which undoes the other."""

from __future__ import annotations

from typing import Any

from opwright.rules import formulas
from opwright.rules.array.scattering import keep_marked_slices
from opwright.rules.shared import index_arrays
from opwright_ops import raw


def stitch_gradient(grad: Any, indices: list[Any]) -> list[Any]:
    turns, start = [], index_arrays.as_int64(0)
    for item in indices:
        turns.append(raw.AddV2(index_arrays.number_elements(formulas.shape(item)), start))
        start = raw.AddV2(start, formulas.size(item))
    latest = raw.DynamicStitch(indices, turns)
    return [
        keep_marked_slices(raw.Equal(raw.Gather(latest, item), turn), raw.Gather(grad, item))
        for item, turn in zip(indices, turns, strict=True)
    ]


def partition_gradient(grad: list[Any], data: Any, partitions: Any) -> Any:
    origins = index_arrays.as_int32(index_arrays.number_elements(formulas.shape(partitions)))
    merged = raw.DynamicStitch(raw.DynamicPartition(origins, partitions, len(grad)), grad)
    return raw.Reshape(merged, index_arrays.shape_of(data))
