"""Sample calls of the ops in `opdefs/sparse/variants.yaml`."""

from __future__ import annotations

from opwright.samples.shared.tabulation import Maker, array, in_turn, the_dtype
from opwright_ops import raw

_SPLITS = [0, 1, 3]


def _encoded(is_batched: bool) -> Maker:
    return lambda *draw: raw.RaggedTensorToVariant([_SPLITS], array(3, 2)(*draw), is_batched)


_ENCODED = (_encoded(False), _encoded(True))

decode = in_turn(encoded_ragged=_ENCODED, input_ragged_rank=(1, 0), output_ragged_rank=1, Tvalues=the_dtype)
join_cotangents = in_turn(
    encoded_ragged_grad=_ENCODED, row_splits=_SPLITS, dense_values_shape=[3, 2], Tvalues=the_dtype
)
