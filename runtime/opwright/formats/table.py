"""The sorted table of byte strings, in LevelDB's layout, that a checkpoint's index is."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping, Sequence

from opwright.formats.encoding import checksum, read_varints, varint

_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_FOOTER_BYTES = 48
_TRAILER = struct.Struct("<BI")  # after each block: how it is compressed, and its checksum
_PLAIN, _SNAPPY = 0, 1
_ENTRIES_PER_BLOCK = 1024
# Snappy expands data at most 22 times, and shared prefixes expand keys at most 16 times as TensorFlow writes them.
_MOST_EXPANSION = 64


def read_table(data: bytes) -> dict[bytes, bytes]:
    if len(data) < _FOOTER_BYTES or not data.endswith(_MAGIC):
        raise ValueError("it is cut short, or is no checkpoint index")
    (_, _, *index), _ = read_varints(data, len(data) - _FOOTER_BYTES, 4)
    table: dict[bytes, bytes] = {}
    reached = 0
    for _, location in _read_entries(_read_block(data, *index)):
        (offset, size), _ = read_varints(location, 0, 2)
        if offset < reached:
            raise ValueError("its blocks overlap")
        table.update(_read_entries(_read_block(data, offset, size)))
        reached = offset + size
    return table


def _read_block(data: bytes, offset: int, size: int) -> bytes:
    if offset + size + _TRAILER.size > len(data):
        raise ValueError("a block lies past its end")
    block = data[offset : offset + size]
    compression, expected = _TRAILER.unpack_from(data, offset + size)
    if checksum(block, bytes([compression])) != expected:
        raise ValueError("a block does not match its checksum")
    if compression == _PLAIN:
        return block
    if compression != _SNAPPY or read_varints(block, 0, 1)[0][0] > _MOST_EXPANSION * size:
        raise ValueError("a block is compressed in an unknown way")
    import cramjam  # only older versions of TensorFlow compress

    try:
        return bytes(cramjam.snappy.decompress_raw(block))
    except cramjam.DecompressionError as error:
        raise ValueError(f"a block cannot be decompressed: {error}") from None


def _read_entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key starts with some bytes of the one before. The offsets of whole keys, and their count, end the block."""
    end = len(block) - 4 * (1 + int.from_bytes(block[-4:], "little"))
    if end < 0:
        raise ValueError("a block is cut short")
    key, position, allowance = b"", 0, _MOST_EXPANSION * len(block)
    while position < end:
        (shared, fresh, size), start = read_varints(block, position, 3)
        position, allowance = start + fresh + size, allowance - shared
        if shared > len(key) or position > end or allowance < 0:
            raise ValueError("an entry does not fit its block")
        key = key[:shared] + block[start : start + fresh]
        yield key, block[start + fresh : position]


def write_table(table: Mapping[bytes, bytes]) -> bytes:
    data = bytearray()

    def add_block(entries: Sequence[tuple[bytes, bytes]]) -> bytes:
        block, starts = bytearray(), []
        for key, value in entries:
            starts.append(len(block))
            block += b"".join([varint(0), varint(len(key)), varint(len(value)), key, value])
        starts = starts or [0]
        block += struct.pack(f"<{len(starts) + 1}I", *starts, len(starts))
        location = varint(len(data)) + varint(len(block))
        data.extend(block + _TRAILER.pack(_PLAIN, checksum(bytes(block), bytes([_PLAIN]))))
        return location

    entries = sorted(table.items())
    blocks = [entries[at : at + _ENTRIES_PER_BLOCK] for at in range(0, len(entries), _ENTRIES_PER_BLOCK)]
    index = [(block[-1][0], add_block(block)) for block in blocks]
    footer = add_block([]) + add_block(index)
    return bytes(data) + footer.ljust(_FOOTER_BYTES - len(_MAGIC), b"\0") + _MAGIC
