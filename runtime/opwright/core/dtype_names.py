"""The dtypes that a definition can name. Free of NumPy, since the generator reads it too."""

from collections.abc import Iterable

SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
FLOATING = ("bfloat16", "float16", "float32", "float64")
COMPLEX = ("complex64", "complex128")
FLOAT8 = ("float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2fnuz")
SMALL_FLOATS = (*FLOAT8, "float4_e2m1fn")
SMALL_INTEGERS = ("int4", "uint4", "int2", "uint2")
HANDLES = ("resource", "variant")

# A quantized dtype is held in its storage type.
STORAGE = {"qint8": "int8", "quint8": "uint8", "qint16": "int16", "quint16": "uint16", "qint32": "int32"}

GROUPS = {
    "floating": FLOATING,
    "complex": COMPLEX,
    "integer": SIGNED + UNSIGNED,
    "signed": SIGNED,
    "unsigned": UNSIGNED,
    "number": FLOATING + COMPLEX + SIGNED + UNSIGNED,
    "quantized": tuple(STORAGE),
}

NAMES = ("bool", *GROUPS["number"], "string", *SMALL_FLOATS, *SMALL_INTEGERS, *STORAGE, *HANDLES)
FROM_ML_DTYPES = frozenset({"bfloat16", *SMALL_FLOATS, *SMALL_INTEGERS})
FLOATS = frozenset(FLOATING + SMALL_FLOATS)
DIFFERENTIABLE = FLOATS.union(COMPLEX, HANDLES)


def expand(names: Iterable[str]) -> tuple[str, ...]:
    """Replace each group by its members, keeping order and dropping repeats."""
    return tuple(dict.fromkeys(member for name in names for member in GROUPS.get(name, (name,))))
