"""Arrays of variants. A scalar variant is a handle, and an array of them has one in each element."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import VARIANT, Array
from opwright.core.tracers import Handle


def pack_variants(handles: Sequence[Any]) -> Array:
    array = np.empty(len(handles), VARIANT)
    array["variant"] = np.fromiter(handles, object, len(handles))
    return array


def unpack_variants(variants: Array | Handle) -> list[Any]:
    """Return the handles of a scalar or an array, in row-major order."""
    return [variants] if isinstance(variants, Handle) else np.ravel(variants)["variant"].tolist()
