"""The memory that an array and its views share. Elements are addressed by position: their number in C order."""

from __future__ import annotations

import bisect
import math
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.errors import TracerError
from opwright.core.tracers import Trace, Tracer, reopen_traces, staging_trace, thread_state
from opwright.dispatch.conversion import as_operand
from opwright.rules import formulas
from opwright_ops import raw

_ELEMENTS_PER_OP = 256
"""Roughly how many elements can be copied in the time that it takes to call an op."""

_LARGE_SHARE = 8
"""An access to at least an eighth of an array may cost as much as all of it, and the total stays linear."""

_COPIES_PER_LARGE_WRITE = 4
"""How many small writes may each copy the array after a large one, as the edges of a grid do after each step."""


class Storage:
    """The latest value of an array.

    An op that updates a value copies all of it, so filling an array one element at a time would take quadratic time.
    Small writes are therefore kept in a log, where small reads find them, until a large read applies them all at once.

    While nothing traced has entered, the value is an ordinary array, and is written in place.
    """

    def __init__(self, value: Any, level: int, is_c_ordered: bool) -> None:
        self._value = value
        self.level = level
        """When the array was made, on the scale of traces' levels."""
        self.is_c_ordered = is_c_ordered
        """Whether NumPy's array is known to be C-contiguous, which decides whether a reshape of it is a view."""
        self.version = 0
        self.refusal: str | None = None
        """If its value is no longer known, the message of the error that a read or a write then raises."""
        self._log: _WriteLog | None = None
        self._spare_copies = 0
        self._positions: Any = None
        self._traces: tuple[Trace, ...] = ()
        self._possible_aliases: tuple[weakref.WeakSet[Storage], str] | None = None
        self._exported: list[weakref.ref[Any]] = []

    @property
    def is_plain(self) -> bool:
        return type(self._value) is np.ndarray and self._log is None

    @property
    def reads_from_log(self) -> bool:
        """Whether small reads look in the log. In a branch or checkpoint they do not, as those capture whole values."""
        return self._log is not None and ((stager := staging_trace()) is None or stager.level < self.level)

    def positions(self) -> Any:
        """The position of each element, in the shape of the array."""
        if self._positions is None:
            shape = self._value.shape
            if not shapes.is_known(shape):
                size = formulas.size(self._value)
                return raw.Reshape(raw.Range(np.int64(0), size, np.int64(1)), formulas.shape(self._value))
            self._positions = np.arange(math.prod(shape)).reshape(shape)
        return self._positions

    def is_small(self, positions: Any) -> bool:
        """Whether these positions are known, and so few that an access should not pay for the whole array."""
        if not isinstance(positions, (np.ndarray, np.generic)) or self._positions is None:
            return False
        return bool(_LARGE_SHARE * positions.size + _ELEMENTS_PER_OP < self._positions.size)

    def allow_copy(self, positions: Any) -> bool:
        """Whether a write may copy the whole array. That is many times quicker than starting a log and applying it."""
        self._spare_copies = self._spare_copies - 1 if self.is_small(positions) else _COPIES_PER_LARGE_WRITE
        return self._spare_copies >= 0 and (self._log is None or not self.is_small(positions))

    def as_of_last_write(self, compute: Callable[[], Any]) -> Any:
        """Run the ops that a write left for later, under the traces that were open at the write.

        Otherwise they would go into whichever branch first reads the array, or be missed by a tape that has closed.
        """
        if self.refusal:
            raise TracerError(self.refusal)
        if not self.version or thread_state.traces == self._traces:
            return compute()
        with reopen_traces(self._traces):
            return compute()

    def read(self) -> Any:
        if self._log is not None:
            self._value, self._log = self.as_of_last_write(self._log.apply), None
        return self._value

    def gather(self, positions: Any) -> Any:
        if self.reads_from_log and self.is_small(positions):
            found = self.as_of_last_write(lambda: self._log and self._log.gather(positions))
            if found is not None:
                return found
        return raw.GatherV2(_flatten(self.read()), positions, 0)

    def replace(self, value: Any) -> None:
        """Make `value`, which nobody else may write to, the whole array."""
        is_plain = isinstance(value, (np.ndarray, np.generic))
        if self.is_plain and is_plain:
            self._value[...] = value
        else:
            self._stop_being_plain()
            self._value, self._log = np.array(value, order="C") if is_plain else value, None
        self.record_write()

    def scatter(self, positions: Any, values: Any) -> None:
        """Write `values`, which have the shape of `positions`. Where a position is repeated, the last value stays."""
        if not self.is_small(positions):
            self.replace(_scatter(self.read(), positions, values))
        elif self.is_plain and isinstance(values, (np.ndarray, np.generic)):
            self._value.flat[positions] = values
            self.record_write()
        else:
            self._stop_being_plain()
            self._log = self._log or _WriteLog(self._value)
            self._log.append(positions, values)
            self.record_write()
            if self._log.length > self._positions.size:  # Otherwise overwritten values would pile up.
                self.read()

    def record_write(self) -> None:
        self.version, self._traces = self.version + 1, thread_state.traces
        thread_state.write_count += 1
        if self._possible_aliases:
            others, refusal = self._possible_aliases
            for other in others:
                other._possible_aliases = None
                if other is not self:  # It may have missed this write, so it can no longer be read or written.
                    other.version, other.refusal = other.version + 1, refusal

    def may_alias(self, copy: Storage, refusal: str) -> None:
        """Note that NumPy might share memory with `copy`. After a write to one, reading the other is refused."""
        self._possible_aliases = self._possible_aliases or (weakref.WeakSet([self]), refusal)
        self._possible_aliases[0].add(copy)
        copy._possible_aliases = self._possible_aliases

    def forget_aliases(self) -> None:
        if self._possible_aliases:
            self._possible_aliases[0].discard(self)
            self._possible_aliases = None

    def release_from_tape(self) -> None:
        """Become a plain array, if the tape that followed the value has closed."""
        has_ended = isinstance(self._value, Tracer) and not self._value.owner.active
        if has_ended and type(value := as_operand(self.read())) is np.ndarray:
            self.replace(value)

    def export(self, array: Any) -> Any:
        """Hand out `array`, a part of the plain value. While the caller holds it, nothing traced can be written."""
        # Views of the result refer to it, and not to our array, since its memory comes through another object.
        exported = np.lib.stride_tricks.as_strided(array)
        self._exported = [reference for reference in self._exported if reference() is not None]
        self._exported.append(weakref.ref(exported))
        return exported

    def _stop_being_plain(self) -> None:
        if self.is_plain and any(reference() is not None for reference in self._exported):
            raise TracerError(
                "a traced value cannot be written into an array that a plain one shares memory with; "
                "write np.array(a), which copies, in place of np.asarray(a)"
            )


class _WriteLog:
    """Writes that have not been applied to `base` yet. Their values are numbered from 1, as if they were joined."""

    def __init__(self, base: Any) -> None:
        self._base = base.copy() if type(base) is np.ndarray else base
        self._values: list[Any] = []
        self._starts: list[int] = []
        self._flattened: dict[int, Any] = {}
        self._latest = np.zeros(math.prod(base.shape), np.int64)
        """By position, the number of the element that was last written there; 0 if there is none."""
        self.length = 0

    def append(self, positions: Any, values: Any) -> None:
        start, self.length = self.length + 1, self.length + positions.size
        self._latest[positions.ravel()] = np.arange(start, self.length + 1)
        self._values.append(values)
        self._starts.append(start)

    def apply(self) -> Any:
        positions = np.flatnonzero(self._latest > 0)
        if len({value.shape for value in self._values}) == 1:
            joined = _flatten(raw.Pack(self._values))
        else:
            joined = raw.ConcatV2(list(map(_flatten, self._values)), 0)
        return _scatter(self._base, positions, raw.GatherV2(joined, self._latest[positions] - 1, 0))

    def gather(self, positions: Any) -> Any:
        """The elements at `positions`, or `None` if they come from so many writes that `apply` is quicker."""
        numbers = self._latest[positions]
        if not numbers.size:
            return np.empty(numbers.shape, self._base.dtype)
        if first := int(numbers.flat[0]):
            write = bisect.bisect(self._starts, first) - 1
            is_whole = self._starts[write] == first and self._values[write].shape == numbers.shape
            if is_whole and (not numbers.ndim or (np.diff(numbers.ravel()) == 1).all()):
                return self._values[write]
        numbers, positions = np.ravel(numbers), np.asarray(positions)
        writes = np.searchsorted(self._starts, numbers, "right") - 1  # The base is write -1.
        sources = np.unique(writes).tolist()
        if len(sources) > 1 and len(sources) * _ELEMENTS_PER_OP > self._latest.size:
            return None
        parts = []
        for write in sources:
            places = positions.ravel() if write < 0 else numbers - self._starts[write]
            parts.append(raw.GatherV2(self._flat_source(write), places[writes == write], 0))
        if len(parts) == 1:
            return raw.Reshape(parts[0], positions.shape)
        order = np.argsort(np.argsort(writes, kind="stable"))
        return raw.GatherV2(raw.ConcatV2(parts, 0), order.reshape(positions.shape), 0)

    def _flat_source(self, write: int) -> Any:
        """Each source is reshaped once, because the gradient of a reshape costs as much as the whole source."""
        if write not in self._flattened:
            self._flattened[write] = _flatten(self._base if write < 0 else self._values[write])
        return self._flattened[write]


def _flatten(value: Any) -> Any:
    return value if value.shape is not None and len(value.shape) == 1 else raw.Reshape(value, [-1])


def _scatter(array: Any, positions: Any, values: Any) -> Any:
    updated = raw.TensorScatterUpdate(_flatten(array), raw.ExpandDims(_flatten(positions), 1), _flatten(values))
    return updated if updated.shape == array.shape and array.ndim == 1 else raw.Reshape(updated, formulas.shape(array))
