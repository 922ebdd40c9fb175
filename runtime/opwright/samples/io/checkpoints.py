"""Sample calls of the ops in `opdefs/io/checkpoints.yaml`."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import DType
from opwright.samples.shared.tabulation import array, in_turn
from opwright_ops import raw

_NAMED = {"tensor_names": ["w"], "shape_and_slices": ([""], ["4 3 1,2:-"])}


def _save_checkpoint(random: np.random.Generator, dtype: DType) -> str:
    prefix = f"saved{random.integers(2**32)}"
    raw.SaveV2(prefix, ["w"], [""], [array(4, 3)(random, dtype)])
    return prefix


save = in_turn(**_NAMED, prefix="model", tensors=lambda *draw: [array(2, 3)(*draw)])
restore = in_turn(**_NAMED, prefix=_save_checkpoint, dtypes=lambda _, dtype: [dtype])
merge = in_turn(
    checkpoint_prefixes=lambda *draw: [_save_checkpoint(*draw)],
    destination_prefix="model",
    delete_old_dirs=(False, True),
    allow_missing_files=(False, True),
)
