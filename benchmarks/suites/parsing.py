"""Parsing a batch.

Each call parses 1,000 items: strings of 64 bytes, CSV records of five fields, or sequence records with two feature
lists of ten steps. TensorFlow is given tensors, and its results are left as tensors.
"""

import base64
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from benchmarks.measuring import Result, compare
from opwright_ops import raw

BATCH = 1000


def as_strings(items: Any) -> np.ndarray:
    return np.array(items, object)


def make_sequence_record(random: np.random.Generator) -> bytes:
    record = tf.train.SequenceExample()
    record.context.feature["label"].int64_list.value.append(3)
    for _ in range(10):
        record.feature_lists.feature_list["frames"].feature.add().float_list.value.extend(random.random(4))
        record.feature_lists.feature_list["tokens"].feature.add().int64_list.value.extend(random.integers(999, size=2))
    return record.SerializeToString()


def list_calls() -> Iterator[tuple[str, str, dict[str, Any]]]:
    random = np.random.default_rng(0)
    strings = as_strings([random.bytes(64) for _ in range(BATCH)])
    yield "EncodeBase64", "", {"input": strings}
    yield "DecodeBase64", "", {"input": as_strings(list(map(base64.urlsafe_b64encode, strings)))}
    yield "DecodeRaw", "", {"bytes": strings, "out_type": "float32"}
    yield "DecodePaddedRaw", "", {"input_bytes": strings, "fixed_length": 80, "out_type": "float32"}
    defaults = [np.float32([0]), np.float32([0]), np.int32([0]), np.int64([0]), as_strings([b""])]
    for note, form in [("", b"%f,%f,%d,%d,word"), (", with quotes", b'%f,%f,%d,%d,"two, words"')]:
        records = as_strings([form % (*random.random(2), number, 7 * number) for number in range(BATCH)])
        yield "DecodeCSV", note, {"records": records, "record_defaults": defaults}
    unused = ("debug_name", "context_sparse_keys", "context_ragged_keys", "feature_list_ragged_keys")
    sequences = dict.fromkeys(unused, as_strings([])) | {
        "serialized": as_strings([make_sequence_record(random) for _ in range(BATCH)]),
        "context_dense_keys": as_strings([b"label"]),
        "context_dense_defaults": [np.int64([])],
        "context_dense_shapes": [[]],
        "feature_list_sparse_keys": as_strings([b"tokens"]),
        "feature_list_sparse_types": ["int64"],
        "Nfeature_list_sparse": 1,
        "feature_list_dense_keys": as_strings([b"frames"]),
        "feature_list_dense_types": ["float32"],
        "feature_list_dense_shapes": [[4]],
        "feature_list_dense_missing_assumed_empty": np.array([False]),
        "Nfeature_list_dense": 1,
    }
    yield "ParseSequenceExampleV2", "", sequences
    serialized = raw.SerializeTensor(random.random((BATCH, 16)))
    yield "ParseTensor", "", {"serialized": serialized, "out_type": "float64"}


def to_tensor(value: Any) -> Any:
    return tf.constant(value, tf.as_dtype(value.dtype)) if isinstance(value, np.ndarray) else value


def run() -> Iterator[Result]:
    for name, note, arguments in list_calls():
        ours = functools.partial(getattr(raw, name), **arguments)
        theirs = functools.partial(getattr(tf.raw_ops, name), **tf.nest.map_structure(to_tensor, arguments))
        yield from compare(f"`{name}`{note}", ours, {"tf.raw_ops": theirs}, {"tf.raw_ops": 1 / 3}, rounds=5)
