"""Parsing, text and sparse ops, on a batch of 1,000.

One eager call against `tf.raw_ops`. A text has eight words, and a sparse row has five values. Each op is also timed on
a batch of 10,000, and the last row has the one whose time grows most. `OPWRIGHT_OPS` may name the ops to measure.
"""

import base64
import functools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from benchmarks.measuring import Result, best_times
from opwright_ops import raw

_BATCH = 1000
_WORDS = np.array("the quick brown fox naïve Über jumps over lazy dogs".encode().split(), object)

Calls = dict[str, dict[str, Any]]


def list_text_calls(batch: int) -> Calls:
    random = np.random.default_rng(0)
    rows = random.choice(_WORDS, (batch, 8))
    texts, words = np.array([b" ".join(row) for row in rows], object), rows[:, 0].copy()
    splits, codes = raw.UnicodeDecode(texts, "UTF-8")
    decoding, buckets = {"input": texts, "input_encoding": "UTF-8"}, {"num_buckets": 1000}
    grams = {"separator": " ", "ngram_widths": (2,), "left_pad": "", "right_pad": "", "pad_width": 0}
    return {
        "UnicodeDecode": decoding,
        "UnicodeDecodeWithOffsets": decoding,
        "UnicodeTranscode": {**decoding, "output_encoding": "UTF-8"},
        "UnicodeEncode": {"input_values": codes, "input_splits": splits, "output_encoding": "UTF-8"},
        "Substr": {"input": texts, "pos": np.int32(4), "len": np.int32(30)},
        "RegexReplace": {"input": texts, "pattern": "o[a-z]", "rewrite": "_"},
        "RegexFullMatch": {"input": texts, "pattern": ".*fox.*"},
        "StringToHashBucket": {"string_tensor": words, **buckets},
        "StringToHashBucketFast": {"input": words, **buckets},
        "StringToHashBucketStrong": {"input": words, "key": (1, 2), **buckets},
        "UnsortedSegmentJoin": {"inputs": words, "segment_ids": np.arange(batch) // 8, "num_segments": batch // 8 + 1},
        "StringLower": {"input": texts},
        "StringSplitV2": {"input": texts, "sep": " "},
        "StringNGrams": {
            "data": rows.ravel(),
            "data_splits": np.arange(batch + 1) * 8,
            **grams,
            "preserve_short_sequences": False,
        },
        "AsString": {"input": np.arange(batch)},
        "StringToNumber": {"string_tensor": np.array([b"%f" % x for x in random.random(batch)], object)},
    }


def list_parsing_calls(batch: int) -> Calls:
    record = tf.train.Example()
    record.features.feature["x"].float_list.value.extend(range(8))
    record.features.feature["s"].bytes_list.value.extend(_WORDS[:5])
    features = {"names": _WORDS[:0], "sparse_keys": np.array([b"s"], object), "dense_keys": np.array([b"x"], object)}
    features |= {"ragged_keys": _WORDS[:0], "dense_defaults": [np.zeros(8, np.float32)]}
    layout = {"num_sparse": 1, "sparse_types": ("string",), "dense_shapes": ((8,),)}
    ragged = {"ragged_value_types": (), "ragged_split_types": ()}

    def repeat(text: bytes) -> Any:
        return np.array([text] * batch, object)

    return {
        "ParseExampleV2": {"serialized": repeat(record.SerializeToString()), **features, **layout, **ragged},
        "DecodeCSV": {"records": repeat(b"1.5,7,cat"), "record_defaults": [np.float32([0]), np.int32([0]), _WORDS[:1]]},
        "DecodeBase64": {"input": repeat(base64.urlsafe_b64encode(bytes(range(60))))},
        "EncodeBase64": {"input": repeat(bytes(range(60)))},
        "DecodeRaw": {"bytes": repeat(bytes(range(64))), "out_type": "float32"},
    }


def list_sparse_calls(batch: int) -> Calls:
    random = np.random.default_rng(0)
    indices = np.stack(
        [np.arange(batch).repeat(5), np.tile(np.arange(5) * 20, batch) + random.integers(0, 20, batch * 5)], 1
    )
    values, shape, splits = random.random(batch * 5, np.float32), np.array([batch, 100]), np.arange(batch + 1) * 5
    ids, none = indices[:, 1].copy(), values[:0]

    def name_parts(prefix: str, rows: Any = indices) -> dict[str, Any]:
        return {f"{prefix}indices": rows, f"{prefix}values": values, f"{prefix}shape": shape}

    features = {
        "indices": [indices] * 2,
        "values": [random.choice(_WORDS, batch * 5), ids],
        "shapes": [shape] * 2,
        "dense_inputs": [],
    }
    hashing = {"hashed_output": True, "num_buckets": 1000, "hash_key": 1, "out_type": "int64", "internal_type": "int64"}
    ragged = {"rt_nested_splits": [splits], "rt_dense_values": values}
    return {
        "SparseReorder": name_parts("input_", random.permutation(indices)),
        "SparseConcat": {"indices": [indices] * 2, "values": [values] * 2, "shapes": [shape] * 2, "concat_dim": 1},
        "SparseSlice": {**name_parts(""), "start": np.array([0, 10]), "size": np.array([batch, 50])},
        "SparseAdd": {**name_parts("a_"), **name_parts("b_", indices // [1, 2] * [1, 2]), "thresh": np.float32(0)},
        "SparseReduceSum": {**name_parts("input_"), "reduction_axes": np.int32(1)},
        "SparseSoftmax": name_parts("sp_"),
        "SparseDenseCwiseMul": {**name_parts("sp_"), "dense": values[:100]},
        "SparseTensorDenseMatMul": {**name_parts("a_"), "b": random.random((100, 16), np.float32)},
        "SparseBincount": {
            "indices": indices,
            "values": ids,
            "dense_shape": shape,
            "size": np.int64(100),
            "weights": none,
        },
        "SparseCross": features | hashing,
        "SparseCrossV2": {**features, "sep": "_X_"},
        "SparseCrossHashed": {**features, "num_buckets": np.int64(1000), "strong_hash": True, "salt": np.array([1, 2])},
        "RaggedGather": {
            "params_nested_splits": [splits],
            "params_dense_values": values,
            "indices": random.permutation(batch),
            "OUTPUT_RAGGED_RANK": 1,
        },
        "RaggedTensorToSparse": ragged,
        "RaggedTensorToVariant": {**ragged, "batched_input": True},
        "RaggedTensorFromVariant": {
            "encoded_ragged": ragged,
            "input_ragged_rank": 0,
            "output_ragged_rank": 1,
            "Tvalues": "float32",
        },
    }


def bind(library: Any, name: str, arguments: dict[str, Any]) -> Any:
    def convert(value: Any) -> Any:
        if isinstance(value, dict):  # It stands for the variants of a ragged array.
            return bind(library, "RaggedTensorToVariant", {**value, "batched_input": True})()
        if isinstance(value, list):
            return list(map(convert, value))
        return tf.constant(value, tf.as_dtype(value.dtype)) if library is not raw and hasattr(value, "dtype") else value

    return functools.partial(getattr(library, name), **{key: convert(value) for key, value in arguments.items()})


def run() -> Iterator[Result]:
    calls, larger = (list_parsing_calls(n) | list_text_calls(n) | list_sparse_calls(n) for n in (_BATCH, 10 * _BATCH))
    growth = []
    for name in os.environ.get("OPWRIGHT_OPS", "").split() or calls:
        timed = [bind(raw, name, calls[name]), bind(tf.raw_ops, name, calls[name]), bind(raw, name, larger[name])]
        ours, theirs, tenfold = best_times(timed, rounds=15, seconds=0.002)
        growth.append((tenfold / ours, name, tenfold, ours))
        yield Result(f"`{name}`", ours, "TensorFlow", theirs, 1 / 3)
    _, name, tenfold, ours = max(growth)
    yield Result(f"`{name}`, which grows fastest, on 10,000", tenfold, "ten batches of 1,000", 10 * ours)
