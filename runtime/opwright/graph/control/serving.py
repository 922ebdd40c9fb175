"""Tracing `BatchFunction` as a plain call, so that every transform and pass sees the function inside."""

from __future__ import annotations

from typing import Any

from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import Trace
from opwright_ops import raw


def trace_batch_function(
    trace: Trace, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None
) -> Any:
    batched, captured = inputs
    return raw.StatefulPartitionedCall([*batched, *captured], attrs["Tout"], attrs["f"], name=name, device=device)
