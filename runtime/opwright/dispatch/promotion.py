"""Choosing the dtype that the inputs of an op with the trait `promotes` are converted to."""

from __future__ import annotations

import functools

import numpy as np

from opwright.core import dtype_names
from opwright.core.dtypes import DType, as_dtype, kind_of, name_of

_KINDS = ("bool", "integer", "floating", "complex")


@functools.lru_cache(maxsize=1024)
def choose_promoted_dtype(allowed: tuple[str, ...], dtypes: tuple[DType, ...], numbers: tuple[DType, ...]) -> DType:
    """The nearest allowed dtype that holds NumPy's promotion of arrays of `dtypes` and Python numbers.

    `numbers` has the natural dtype of each Python number. As in NumPy, only its kind counts beside an array.
    """
    given = (*dtypes, *numbers)
    if all(kind_of(dtype) in _KINDS for dtype in given):
        highest = max((_rank(dtype) for dtype in dtypes), default=-1)
        higher = [dtype for dtype in numbers if _rank(dtype) > highest]
        try:
            sources = [np.result_type(*dtypes, *(np.zeros((), dtype).item() for dtype in higher))]
        except TypeError:  # NumPy has no rule for some pairs, such as bfloat16 and float16.
            sources = [*dtypes, *higher]
        names = dtype_names.expand(allowed or dtype_names.NAMES)
        if name_of(sources[0]) in names and len(sources) == 1:
            return sources[0]
        # Nothing is promoted to the rarer dtypes, whose module is slow to import.
        candidates = [as_dtype(name) for name in names if name not in dtype_names.FROM_ML_DTYPES]
        lossless = [dtype for dtype in candidates if kind_of(dtype) in _KINDS and _holds_all(dtype, sources)]
        if lossless:
            return min(lossless, key=lambda dtype: (_rank(dtype), dtype.itemsize))
    elif len(set(given)) == 1:
        return given[0]
    found, accepted = " and ".join(dict.fromkeys(map(name_of, given))), ", ".join(allowed) or "any one dtype"
    raise TypeError(f"{found} cannot be promoted without loss; it accepts {accepted}, so convert with `cast`")


def _rank(dtype: DType) -> int:
    return _KINDS.index(kind_of(dtype))


def _holds_all(dtype: DType, sources: list[DType]) -> bool:
    return all(np.can_cast(source, dtype) for source in sources)
