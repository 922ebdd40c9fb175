"""Which ops, and which of their dtypes, TensorFlow can run."""

from __future__ import annotations

import functools
import json
from pathlib import Path

import numpy as np

from opwright.core import dtype_names
from opwright.core.dtypes import DType, as_dtype, kind_of, name_of
from opwright.core.op import Attr, Op
from opwright.core.signature import all_attrs
from opwright.graph.ir import Node

DTYPES_FILE = Path(__file__).with_name("dtypes.json")
"""By `Op.attr`, the dtypes that TensorFlow has CPU kernels for, where they are fewer than ours; by `Op`, their
combinations, where it does not have all. `scripts/record_tensorflow_dtypes.py` writes it."""


@functools.cache
def _read_recorded_dtypes() -> dict[str, list[str]]:
    return {key: names.split() for key, names in json.loads(DTYPES_FILE.read_bytes()).items()}


def spelling(attr: Attr, dtype: DType) -> str:
    """Return TensorFlow's name for `dtype` as the value of `attr`: a quantized one if the attr takes only that."""
    name, allowed = name_of(dtype), dtype_names.expand(attr.allowed)
    return name if name in allowed else next((n for n in allowed if dtype_names.STORAGE.get(n) == name), name)


def unsupported_dtypes(node: Node) -> dict[Attr, DType]:
    """The dtype attrs of a call of one of TensorFlow's ops whose values it has no kernel for."""
    values = all_attrs(node.op, node.inputs, node.attrs)
    given = {attr: values[attr.name] for attr in node.op.attrs if attr.type == "dtype" and attr.name in values}
    names = {attr: spelling(attr, dtype) for attr, dtype in given.items()}
    lacking = {
        a: given[a]
        for a, name in names.items()
        if (taken := _supported_names(node.op, a)) is not None and name not in taken
    }
    combinations = _read_recorded_dtypes().get(node.op.tensorflow_name or node.op.name)
    return lacking or ({} if combinations is None or ",".join(names.values()) in combinations else given)


def wider_dtype(op: Op, attr: Attr, dtype: DType) -> DType | None:
    """The narrowest dtype that TensorFlow takes here and that holds every value of `dtype`, if it lacks that one."""
    taken = _supported_names(op, attr) or []
    if name_of(dtype) in taken:
        return None
    kind = "integer" if dtype.kind == "b" else kind_of(dtype)
    plain = (as_dtype(name) for name in taken if name in dtype_names.GROUPS["number"])
    wider = (d for d in plain if kind_of(d) == kind and d.itemsize > dtype.itemsize and np.can_cast(dtype, d))
    return min(wider, key=lambda each: each.itemsize, default=None)


def _supported_names(op: Op, attr: Attr) -> list[str] | None:
    return _read_recorded_dtypes().get(f"{op.tensorflow_name or op.name}.{attr.name}")
