"""The entries of a sparse matrix while it is being assigned into."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.arrays.traced_array import TracedArray


class EntryTable:
    """Finds an entry by its position in C order. Each access costs as much as the entries that it touches."""

    def __init__(self, positions: Any, values: Any) -> None:
        self._slots = {position: slot for slot, position in enumerate(positions.tolist(), 1)}
        self._values = self._allocate(np.concatenate([np.zeros(1, values.dtype), values]))
        """Slot 0 holds the zero that every absent entry has."""

    @staticmethod
    def _allocate(values: Any) -> Any:
        array = TracedArray.array_of(np.zeros(2 * len(values), values.dtype), True)
        array[: len(values)] = values
        return array

    def find(self, positions: Any) -> Any:
        """The slot of each position, which is 0 where there is no entry."""
        slots = [self._slots.get(position, 0) for position in positions.ravel().tolist()]
        return np.array(slots, np.int64).reshape(positions.shape)

    def read(self, positions: Any) -> Any:
        return self._values[self.find(positions)[()]]

    def write(self, positions: Any, values: Any) -> None:
        for position in positions.ravel().tolist():
            self._slots.setdefault(position, len(self._slots) + 1)
        while len(self._slots) >= len(self._values):
            self._values = self._allocate(self._values)
        self._values[self.find(positions)[()]] = values

    def list_all(self) -> tuple[Any, Any]:
        """The positions in increasing order, and their values."""
        positions = np.sort(np.fromiter(self._slots, np.int64))
        return positions, self.read(positions)
