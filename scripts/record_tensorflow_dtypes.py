"""Record where TensorFlow's CPU kernels take fewer dtypes than the standard library's ops, for `opwright.save`.

Run it with TensorFlow installed, after a change to the dtypes that an op allows.
"""

from __future__ import annotations

import itertools
import json
import math
from typing import Any

from tensorflow.python.framework import kernels, op_def_registry

from opwright.core import dtype_names
from opwright.core.op import Op
from opwright.formats.messages import DATA_TYPES
from opwright.tensorflow.exporting.support import DTYPES_FILE
from opwright.testing import ops_in

BROKEN = {
    "ArgMax.Tidx": ("int16",),
    "Round.T": dtype_names.GROUPS["integer"],
    "Tile.T": ("uint16",),
    "Where.T": ("float16",),
}
"""Kernels that are registered, but fail or give wrong values."""


def _names(allowed: Any) -> set[str]:
    """An attr with no constraint takes any dtype."""
    return {DATA_TYPES[number][1] for number in allowed.list.type or DATA_TYPES if number in DATA_TYPES}


def limits(op: Op) -> dict[str, str]:
    definition = op_def_registry.get(op.name)
    declared = {attr.name: _names(attr.allowed_values) for attr in definition.attr}
    ours = {
        attr.name: dtype_names.expand(attr.allowed or dtype_names.NAMES) for attr in op.attrs if attr.type == "dtype"
    }
    combinations: set[tuple[str, ...]] = set()
    for kernel in kernels.get_registered_kernels_for_op(op.name).kernel:
        if kernel.device_type in ("CPU", "DEFAULT") and not kernel.label and not definition.deprecation.version:
            theirs = declared | {
                each.name: declared[each.name] & _names(each.allowed_values) for each in kernel.constraint
            }
            working = (theirs[a].intersection(ours[a]).difference(BROKEN.get(f"{op.name}.{a}", ())) for a in ours)
            combinations.update(itertools.product(*working))
    taken = {attr: {combination[place] for combination in combinations} for place, attr in enumerate(ours)}
    found = {
        f"{op.name}.{attr}": " ".join(name for name in names if name in taken[attr])
        for attr, names in ours.items()
        if len(taken[attr]) < len(names)
    }
    if len(combinations) < math.prod(map(len, taken.values())):
        found[op.name] = " ".join(sorted(map(",".join, combinations)))
    return found


def recorded() -> str:
    ops = (op for op in ops_in("opwright_ops").values() if "extension" not in op.traits)
    return json.dumps({key: names for op in ops for key, names in limits(op).items()}, indent=0, sort_keys=True) + "\n"


if __name__ == "__main__":
    DTYPES_FILE.write_text(recorded(), "utf-8")
