"""Writing into a strided slice of a variable."""

from __future__ import annotations

import operator
from typing import Any

from opwright.core.dtypes import Array, DType
from opwright.kernels.array.slicing import make_strided_index


def assign_slice(variable: Any, dtype: DType, value: Array, *slice_arguments: Any) -> None:
    variable.update(dtype, operator.setitem, make_strided_index(*slice_arguments), value)
