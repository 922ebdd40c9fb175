"""Tables that are imported and exported as the buckets of TensorFlow's open-addressing hash table."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import STRING, Array, DType
from opwright.core.shapes import check_size
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.lookup.tables import Table
from opwright.kernels.shared import hashes


class DenseTable(Table):
    """A mutable table whose keys may be vectors. Two keys are reserved, to mark empty and deleted buckets."""

    def __init__(
        self, reserved: tuple[Array, Array], value_dtype: DType, value_shape: Any, bucket_count: int, max_load: float
    ) -> None:
        self.empty_key, self.deleted_key = (key.copy() for key in reserved)
        self.bucket_count, self.max_load = bucket_count, max_load
        super().__init__(self.empty_key.dtype, value_dtype, True, value_shape, self.empty_key.shape)

    @property
    def contents(self) -> None:
        """Shape rules would take the keys for scalars, and an export for a list of them, so they are told nothing."""

    def fill(self, keys: Array, values: Array) -> None:
        self._check_dtypes(keys.dtype, values.dtype)
        keys, values = keys.reshape(-1, *self.key_shape), values.reshape(-1, *self.value_shape)
        if len(keys) != len(values):
            raise ValueError(f"there must be one value for each key, got {len(values)} for {len(keys)}")
        is_used = ~self._find_reserved(keys)
        super().fill(keys[is_used], values[is_used])
        self.bucket_count = 1 << max(len(keys) - 1, 3).bit_length()

    def export(self, key_dtype: DType, value_dtype: DType) -> tuple[Array, Array]:
        keys, values = super().export(key_dtype, value_dtype)
        keys, values = keys.reshape(-1, self.empty_key.size), values.reshape(-1, *self.value_shape or (1,))
        count = self.bucket_count
        while len(keys) > count * self.max_load:
            count *= 2
        check_size((count, keys.shape[1] + values.shape[1]), key_dtype)
        places = _place_in_buckets(_hash_keys(keys), count)
        bucket_keys = np.tile(self.empty_key.ravel(), (count, 1))
        bucket_values = allocate_zeros((count, values.shape[1]), value_dtype)
        bucket_keys[places], bucket_values[places] = keys, values
        return bucket_keys, bucket_values

    def _list_keys(self, keys: Array) -> list[Any]:
        listed = super()._list_keys(keys)
        if self._find_reserved(keys).any():
            raise ValueError("the table's `empty_key` and `deleted_key` cannot be used as keys")
        return listed

    def _find_reserved(self, keys: Array) -> Array:
        rows = keys.reshape(-1, self.empty_key.size)
        return np.asarray((rows == self.empty_key.ravel()).all(1) | (rows == self.deleted_key.ravel()).all(1))


def _hash_keys(keys: Array) -> Array:
    columns = [hashes.murmur(each.tolist()) if keys.dtype == STRING else each.astype(np.uint64) for each in keys.T]
    if len(columns) == 1:
        return columns[0]
    combined = np.zeros(len(keys), np.uint64)
    for column in columns:
        combined ^= column + np.uint64(0x9E3779B97F4A7800) + (combined << 10) + (combined >> 4)
    return combined


def _place_in_buckets(key_hashes: Array, count: int) -> list[int]:
    """Probe as TensorFlow does, since it imports buckets as they are and would not find a key anywhere else."""
    taken: dict[int, None] = {}
    for place in (key_hashes % np.uint64(count)).tolist():
        step = 0
        while place in taken:
            step += 1
            place = (place + step) % count
        taken[place] = None
    return list(taken)
