"""Parsing one `Example` that has no ragged features."""

from __future__ import annotations

from typing import Any

from opwright.core.dtypes import Array
from opwright.kernels.parsing import examples


def parse(serialized: Array, sparse: Any, dense: Any) -> Any:
    """Parse as `ParseExampleV2` does, and leave out the outputs for ragged features."""
    return examples.parse(serialized, sparse, dense, ())[:4]
