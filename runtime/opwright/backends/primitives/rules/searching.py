"""Finding places in sorted rows."""

from __future__ import annotations

from typing import Any

from opwright.backends.primitives import routines
from opwright.backends.primitives.program import Value
from opwright.backends.primitives.reduction import reduces
from opwright_ops import raw


@reduces(raw.LowerBound)
def _lower_bound(result: Any, sorted_inputs: Value, values: Value, **_: Any) -> Value:
    return routines.search(sorted_inputs, values, counts_equal=False)


@reduces(raw.UpperBound)
def _upper_bound(result: Any, sorted_inputs: Value, values: Value, **_: Any) -> Value:
    return routines.search(sorted_inputs, values, counts_equal=True)
