"""Numbers as text, and tables from text files, beside TensorFlow's."""

import itertools

import numpy as np
import pytest

from opwright import OpError
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")

NUMERALS = [
    "0x1p3", "0X1.8P-1", "-0x10", "+0x10", "0x", "0x.8", "0x1p", "0x1e", "0xg", " 0x1p3 ", "0x-1", "0xinf", "0b1",
    "0x1p99999", "-0x1p99999", "0x1p-99999", "1e999", "1e-999", "+inf", "-Infinity", "infinit", "-nan", "nan(a_1)",
    "nan(", "+1", "+-1", "- 1", "1.", ".5", ".", "1e", "1f", "1_0", "1\0", "\v1\f", "", "-0", "007", "0" * 5000 + "1",
    # Each of these rounds to a float64 that is halfway between two float32 numbers.
    "16777217", "16777217.0000000001", "16777218.9999999999", "0x1.000001000000001p0", "3.4028235677973366e38",
    "7.0064923216240854e-46", "-1.00000005960464477539062500001",
]  # fmt: skip


def outcome(function, **arguments):
    try:
        return repr(np.asarray(function(**arguments)).tolist())
    except (OpError, tf.errors.OpError):
        return "refused"


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64", "uint64"])
def test_reading_numbers(dtype):
    ours, theirs = (
        {text: outcome(ops.StringToNumber, string_tensor=text, out_type=dtype) for text in NUMERALS}
        for ops in (raw, tf.raw_ops)
    )
    assert ours == theirs


@pytest.mark.parametrize(
    "values",
    [
        *(np.array([np.inf, -np.inf, np.nan, -np.nan, -0.0, 1.5], dtype) for dtype in ("float16", "float64")),
        np.complex64([complex(np.inf, 1), complex(-1, np.nan)]),
        np.int32([-3, 4]),
        np.uint8([3]),
    ],
)
def test_writing_numbers(values):
    styles = [{}, {"precision": 0}, {"shortest": True}, {"scientific": True}]
    for fill, width, style in itertools.product(["", *" 0+-#"], [-1, 6], styles):
        arguments = {"input": values, "fill": fill, "width": width, **style}
        assert outcome(raw.AsString, **arguments) == outcome(tf.raw_ops.AsString, **arguments), arguments


@pytest.mark.parametrize(
    ("text", "dtypes", "indices"),
    [
        *((b"a\t1\nb\t2\n", ("string", dtype), (0, 1)) for dtype in ("int32", "int64", "float32", "string")),
        (b"a\t2147483647\n", ("string", "int32"), (0, 1)),
        (b"a\t0x10\n", ("string", "float64"), (0, 1)),
        (b"1\n2\n", ("int32", "int32"), (-2, 0)),
        *(
            (text, ("string", "int64"), (-2, -1))
            for text in (b"a\rb\nc\n", b"a\r\nb\r\n", b"a\r\r\nb", b"a\nb\r", b"\ra\n", b"a\rb\rc\r")
        ),
    ],
)
def test_a_table_from_a_file(tmp_path, text, dtypes, indices):
    (path := tmp_path / "table.txt").write_bytes(text)

    def read_table(ops):
        table = ops.HashTableV2(key_dtype=dtypes[0], value_dtype=dtypes[1], shared_name=str(path))
        ops.InitializeTableFromTextFileV2(
            table_handle=table, filename=str(path), key_index=indices[0], value_index=indices[1], offset=5
        )
        keys, values = ops.LookupTableExportV2(table_handle=table, Tkeys=dtypes[0], Tvalues=dtypes[1])
        return dict(zip(np.asarray(keys).tolist(), np.asarray(values).tolist(), strict=True))

    assert read_table(raw) == read_table(tf.raw_ops)
