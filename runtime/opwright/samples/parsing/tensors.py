"""Sample calls of the ops in `opdefs/parsing/tensors.yaml`."""

from __future__ import annotations

from opwright.samples.shared.tabulation import array, in_turn, the_dtype
from opwright_ops import raw

tensor = in_turn(serialized=lambda *draw: raw.SerializeTensor(array(2, 3)(*draw)), out_type=the_dtype)
