"""Parsing, text and sparse ops, on a batch of 1,000.

One eager call against `tf.raw_ops`. A string to encode or decode has 64 bytes, a CSV record five fields, and a
sequence record two feature lists of ten steps. A text has eight words, and a sparse row has five values. Each op is
also timed on a batch of 10,000, and the last row has the one whose time grows most. `OPWRIGHT_OPS` may name the ops to
measure.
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
"""Arguments by the name of their op. A comma and a note may follow the name, to tell two calls of one op apart."""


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


def make_sequence_record(random: np.random.Generator) -> bytes:
    record = tf.train.SequenceExample()
    record.context.feature["label"].int64_list.value.append(3)
    for _ in range(10):
        record.feature_lists.feature_list["frames"].feature.add().float_list.value.extend(random.random(4))
        record.feature_lists.feature_list["tokens"].feature.add().int64_list.value.extend(random.integers(999, size=2))
    return record.SerializeToString()


def list_record_calls(batch: int) -> Calls:
    random, no_keys = np.random.default_rng(0), _WORDS[:0]
    record = tf.train.Example()
    record.features.feature["x"].float_list.value.extend(range(8))
    record.features.feature["s"].bytes_list.value.extend(_WORDS[:5])
    unused = ("debug_name", "context_sparse_keys", "context_ragged_keys", "feature_list_ragged_keys")
    return {
        "ParseExampleV2": {
            "serialized": np.array([record.SerializeToString()] * batch, object),
            "names": no_keys,
            "sparse_keys": np.array([b"s"], object),
            "sparse_types": ("string",),
            "num_sparse": 1,
            "dense_keys": np.array([b"x"], object),
            "dense_defaults": [np.zeros(8, np.float32)],
            "dense_shapes": ((8,),),
            "ragged_keys": no_keys,
            "ragged_value_types": (),
            "ragged_split_types": (),
        },
        "ParseSequenceExampleV2": {
            **dict.fromkeys(unused, no_keys),
            "serialized": np.array([make_sequence_record(random) for _ in range(batch)], object),
            "context_dense_keys": np.array([b"label"], object),
            "context_dense_defaults": [np.int64([])],
            "context_dense_shapes": [[]],
            "feature_list_sparse_keys": np.array([b"tokens"], object),
            "feature_list_sparse_types": ["int64"],
            "Nfeature_list_sparse": 1,
            "feature_list_dense_keys": np.array([b"frames"], object),
            "feature_list_dense_types": ["float32"],
            "feature_list_dense_shapes": [[4]],
            "feature_list_dense_missing_assumed_empty": np.array([False]),
            "Nfeature_list_dense": 1,
        },
        "ParseTensor": {"serialized": raw.SerializeTensor(random.random((batch, 16))), "out_type": "float64"},
    }


def list_decoding_calls(batch: int) -> Calls:
    random = np.random.default_rng(0)
    strings = np.array([random.bytes(64) for _ in range(batch)], object)
    defaults = [np.float32([0]), np.float32([0]), np.int32([0]), np.int64([0]), _WORDS[:1]]

    def make_csv_arguments(last_field: bytes) -> dict[str, Any]:
        records = [b"%f,%f,%d,%d,%s" % (*random.random(2), row, 7 * row, last_field) for row in range(batch)]
        return {"records": np.array(records, object), "record_defaults": defaults}

    return {
        "DecodeCSV": make_csv_arguments(b"word"),
        "DecodeCSV, with quotes": make_csv_arguments(b'"two, words"'),
        "DecodeBase64": {"input": np.array(list(map(base64.urlsafe_b64encode, strings)), object)},
        "EncodeBase64": {"input": strings},
        "DecodeRaw": {"bytes": strings, "out_type": "float32"},
        "DecodePaddedRaw": {"input_bytes": strings, "fixed_length": 80, "out_type": "float32"},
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


def list_calls(batch: int) -> Calls:
    return list_record_calls(batch) | list_decoding_calls(batch) | list_text_calls(batch) | list_sparse_calls(batch)


def run() -> Iterator[Result]:
    wanted, larger = os.environ.get("OPWRIGHT_OPS", "").split(), list_calls(10 * _BATCH)
    growth = []
    for key, arguments in list_calls(_BATCH).items():
        name, comma, note = key.partition(",")
        if wanted and name not in wanted:
            continue
        case = f"`{name}`{comma}{note}"
        timed = [bind(raw, name, arguments), bind(tf.raw_ops, name, arguments), bind(raw, name, larger[key])]
        ours, theirs, tenfold = best_times(timed, rounds=15, seconds=0.002)
        growth.append((tenfold / ours, case, tenfold, ours))
        yield Result(case, ours, "TensorFlow", theirs, 1 / 3)
    _, case, tenfold, ours = max(growth)
    yield Result(f"{case}, which grows fastest, on 10,000", tenfold, "ten batches of 1,000", 10 * ours)
