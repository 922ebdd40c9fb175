"""The rectangular parts in which a checkpoint may hold a tensor."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from opwright.formats import messages

_WHOLE_AXIS = (0, -1)
_SPECIFICATION = re.compile(r"((?:\d{1,18} +)+)((?:-|\d{1,18},\d{1,18})(?::(?:-|\d{1,18},\d{1,18}))*)", re.ASCII)


class Part(NamedTuple):
    whole: tuple[int, ...]
    """The shape of the tensor that it is a part of."""
    extents: tuple[tuple[int, int], ...]
    """Per axis, a start and a length. A length of -1 is the whole axis."""

    @staticmethod
    def all_of(shape: tuple[int, ...]) -> Part:
        return Part(shape, (_WHOLE_AXIS,) * len(shape))

    @staticmethod
    def parse(text: str) -> Part:
        """The part that TensorFlow spells as, say, `4 6 0,2:-`: the first two rows of a 4 by 6 matrix."""
        found = _SPECIFICATION.fullmatch(text.strip())
        if found is None:
            raise ValueError(f"{text!r} is not a shape and a slice, such as '4 6 0,2:-'")
        bounds = [extent.partition(",") for extent in found[2].split(":")]
        extents = [(int(start), int(length)) if length else _WHOLE_AXIS for start, _, length in bounds]
        return Part(tuple(map(int, found[1].split())), tuple(extents))._check_bounds()

    @staticmethod
    def from_proto(whole: tuple[int, ...], proto: Any) -> Part:
        extents = [(extent.start, extent.length if extent.HasField("length") else -1) for extent in proto.extent]
        return Part(whole, tuple(extents))._check_bounds()

    def _check_bounds(self) -> Part:
        if len(self.extents) != len(self.whole) or not all(
            0 <= span.start <= span.stop <= size for span, size in zip(self.spans, self.whole, strict=True)
        ):
            raise ValueError(f"the slice {list(self.extents)} does not fit the shape {self.whole}")
        return self

    def to_proto(self) -> Any:
        extents = [{} if length == -1 else {"start": start, "length": length} for start, length in self.extents]
        return messages.TensorSliceProto(extent=extents)

    @property
    def spans(self) -> list[range]:
        pairs = zip(self.extents, self.whole, strict=True)
        return [range(start, start + (size if length == -1 else length)) for (start, length), size in pairs]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.spans))

    def overlap(self, other: Part) -> Part:
        pairs = zip(self.spans, other.spans, strict=True)
        spans = [range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in pairs]
        return Part(self.whole, tuple([(span.start, len(span)) for span in spans]))

    def within(self, outer: Part) -> tuple[Any, ...]:
        """The NumPy index of this part in an array that holds `outer`."""
        pairs = zip(self.spans, outer.spans, strict=True)
        return (*(slice(span.start - base.start, span.stop - base.start) for span, base in pairs), ...)

    def key(self, name: bytes) -> bytes:
        """What its entry is filed under: TensorFlow's ordered code of zero, the name, the rank and the extents."""
        escaped = b"\xff\x00".join(piece.replace(b"\x00", b"\x00\xff") for piece in name.split(b"\xff"))
        rank = bytes([1, len(self.extents)]) if self.extents else b"\x00"
        numbers = [_encode_ordered(number) for extent in self.extents for number in extent]
        return b"".join([b"\x00", escaped, b"\x00\x01", rank, *numbers])


def _encode_ordered(number: int) -> bytes:
    """A signed number in as few bytes as hold it after a one bit for each of them."""
    size = (~number if number < 0 else number).bit_length() // 7 + 1
    return (number % (1 << 8 * size) ^ ((1 << size) - 1) << 7 * size).to_bytes(size, "big")
