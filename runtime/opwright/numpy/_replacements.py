"""The names at the top of `opwright.numpy` that need more than the usual adapter."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.numpy._index_tricks import ArrayBuilder, Concatenator

REPLACEMENTS: dict[str, Any] = {
    "r_": Concatenator(np.r_),
    "c_": Concatenator(np.c_),
    "mgrid": ArrayBuilder(np.mgrid),
    "ogrid": ArrayBuilder(np.ogrid),
    "bmat": np.bmat,  # It looks up names in its caller's frame, which an adapter would hide.
}
