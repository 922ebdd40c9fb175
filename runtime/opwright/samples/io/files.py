"""Sample calls of the ops in `opdefs/io/files.yaml`."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import DType
from opwright.samples.shared.tabulation import in_turn
from opwright_ops import raw


def _write_file(random: np.random.Generator, _: DType) -> str:
    name = f"written{random.integers(2**32)}"
    raw.WriteFile(name, "contents")
    return name


file = in_turn(filename=_write_file)
new_file = in_turn(filename="folder/greeting.txt", contents="hello")
