"""Calls of the ops that read what another op has written."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import DType
from opwright.samples.tabulation import array, in_turn, the_dtype
from opwright_ops import raw


def _write_file(random: np.random.Generator, _: DType) -> str:
    name = f"written{random.integers(2**32)}"
    raw.WriteFile(name, "contents")
    return name


file = in_turn(filename=_write_file)
tensor = in_turn(serialized=lambda *draw: raw.SerializeTensor(array(2, 3)(*draw)), out_type=the_dtype)
