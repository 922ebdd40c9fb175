"""Cases for encodings, delimited text, records and files. ../test_parsing.py has malformed input."""

import base64
from pathlib import Path

import numpy as np
import tensorflow as tf

from tests.against_tensorflow.every_op.judging import case
from tests.against_tensorflow.every_op.text_cases import WORDS, draw_record

NO_KEYS = WORDS[:0]


def draw_bytes(draw, length=None):
    items = [draw.random.bytes(length or draw.indices(12)) for _ in range(draw.rows * 2)]
    return np.array(items, object).reshape(-1, 2)


@case("EncodeBase64", dtypes="string")
def encode_base64(op, draw):
    for pads in (False, True):
        op(draw_bytes(draw), pads)


@case("DecodeBase64", dtypes="string")
def decode_base64(op, draw):
    codes = [base64.urlsafe_b64encode(item) for item in draw_bytes(draw).ravel()]
    op(np.array(codes, object))
    op(np.array([code.rstrip(b"=") for code in codes], object))


@case("DecodeRaw", dtypes="float32 float64 float16 bfloat16 int64 int16 uint8 complex64 bool")
def decode_raw(op, draw):
    rows = draw(draw.rows, 3)
    op(np.array([row.tobytes() for row in rows], object), draw.dtype.name)
    swapped = rows.view(f"u{rows.real.itemsize}").byteswap()
    op(np.array([row.tobytes() for row in swapped], object), draw.dtype.name, False)


@case("DecodePaddedRaw", dtypes="int32 int64 uint8 uint16")
def decode_padded_raw(op, draw):
    for little_endian in (True, False):
        op(draw_bytes(draw), 8, draw.dtype.name, little_endian)


@case("DecodeCSV", dtypes="float32 float64 int32 int64")
def decode_csv(op, draw):
    numbers = draw(draw.rows, low=-999, high=999).astype(bytes).tolist()
    defaults = [draw.scalar(0).reshape(1)[:0], draw.scalar(7).reshape(1), np.array([b"none"], object)]
    for options in ([b"", b"NA", b" 12 "], [b"", b'"3"', b'""']):
        for words in ([b"a b", b""], [b'"a,""b"""', b'"x\ny"', b""]):
            fields = ([n, options[draw.indices(3)], words[draw.indices(len(words))]] for n in numbers)
            records = np.array(list(map(b",".join, fields)), object)
            op(records, defaults, na_value="NA")
            op(records, defaults[::2], select_cols=(0, 2))
    op(np.array([number + b'|"|5' for number in numbers], object), [defaults[0], defaults[2], defaults[1]], "|", False)


@case("SerializeTensor ParseTensor")
def serialize_and_parse(op, draw):
    for array in (draw(), draw.scalar(1)):
        op.ParseTensor(op.SerializeTensor(array), tf.as_dtype(draw.dtype).name)


@case("ParseSingleExample", dtypes="string")
def parse_single_example(op, draw):
    for _ in range(4):
        defaults = [np.float32([7, 8]), np.array(-1)]
        op(draw_record(draw), defaults, 2, ["s", "absent"], ["x", "n"], ["string", "int64"], [[2], [None]])


def draw_sequence_record(draw):
    record = tf.train.SequenceExample(context=tf.train.Example.FromString(draw_record(draw)).features)
    lists = record.feature_lists.feature_list
    for _ in range(draw.indices(4)):
        lists["pairs"].feature.add().float_list.value.extend(draw.floats(2))
        lists["word"].feature.add().bytes_list.value.append(WORDS[draw.indices(3)])
    for _ in range(draw.indices(3)):
        for key in ("ids", "rows"):
            lists[key].feature.add().int64_list.value.extend(draw.indices(999, draw.indices(4)))
    return record.SerializeToString()


@case("ParseSequenceExampleV2 ParseSequenceExample ParseSingleSequenceExample", dtypes="string")
def parse_sequences(op, draw):
    records = np.array([draw_sequence_record(draw) for _ in range(draw.rows)], object)
    features = {
        "context_sparse_keys": ["s"],
        "context_sparse_types": ["string"],
        "context_dense_keys": ["x"],
        "context_dense_defaults": [np.float32([7, 8])],
        "context_dense_shapes": [[2]],
        "feature_list_sparse_keys": ["ids"],
        "feature_list_sparse_types": ["int64"],
        "feature_list_dense_keys": ["pairs", "word"],
        "feature_list_dense_types": ["float32", "string"],
        "feature_list_dense_shapes": [[2], []],
        "feature_list_dense_missing_assumed_empty": ["pairs", "word"],
    }
    if op.takes("Ncontext_sparse"):
        features |= {"Ncontext_sparse": 1, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 2}
    if op.takes("Ncontext_dense"):
        features |= {"Ncontext_dense": 1}
    if op.takes("context_ragged_keys"):
        features["feature_list_dense_missing_assumed_empty"] = [True, True]
        for kind, key in [("context", "n"), ("feature_list", "rows")]:
            features |= {f"{kind}_ragged_keys": [key], f"{kind}_ragged_value_types": ["int64"]}
            features |= {f"{kind}_ragged_split_types": ["int32"]}
    if op.name != "ParseSingleSequenceExample":
        op(records, debug_name=NO_KEYS, **features)
    if op.name != "ParseSequenceExample":
        for record in records[:5]:
            # For a single record TensorFlow leaves outputs 5 and 14, the splits between records, uninitialised.
            op(record, debug_name="", **features, view=lambda *outputs: outputs[:5] + outputs[6:14] + outputs[15:])


@case("ReadFile WriteFile", dtypes="string")
def write_and_read(op, draw):
    contents = draw.random.bytes(draw.rows)
    op.WriteFile("folder/file", contents)
    assert Path("folder/file").read_bytes() == contents
    op.ReadFile("folder/file")
