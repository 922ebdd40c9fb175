"""On text that may be malformed, the parsers give TensorFlow's result, and refuse what it refuses."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import opwright as ow
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")


def compare(name, **arguments):
    try:
        expected = [each.numpy() for each in tf.nest.flatten(getattr(tf.raw_ops, name)(**arguments))]
    except tf.errors.InvalidArgumentError:
        with pytest.raises(ow.OpError):
            getattr(raw, name)(**arguments)
    else:
        np.testing.assert_equal(tf.nest.flatten(getattr(raw, name)(**arguments)), expected)


@settings(max_examples=400)
@given(st.lists(st.text("AQ-_==+\n", max_size=8), min_size=1, max_size=2))
def test_base64(codes):
    compare("DecodeBase64", input=codes)


@settings(max_examples=1000)
@given(st.text('a,,""\n ', max_size=7), st.integers(1, 3), st.booleans())
@example('"a""",', 2, True)
def test_csv_fields(record, count, quotes):
    if not record.endswith("\n"):  # TensorFlow drops a last field that is only line breaks.
        compare(
            "DecodeCSV", records=[record], record_defaults=[np.array([b"?"], object)] * count, use_quote_delim=quotes
        )


@settings(max_examples=300)
@given(
    st.lists(
        st.lists(st.sampled_from(["", "a", '""', '"a,"', '"""a"""', '"', 'a"']), min_size=2, max_size=3), min_size=2
    )
)
def test_csv_batches(rows):
    for columns in ([], [0, 1]):
        defaults = [np.array([b"?"], object)] * 2
        compare("DecodeCSV", records=list(map(",".join, rows)), record_defaults=defaults, select_cols=columns)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_csv_numbers(dtype):
    texts = "1_0|0x10| 7 |+7|-0|1e3|1.5|inf|-Infinity|nan|1e39|1e999|2147483648|9223372036854775808|x| |007|"
    for text in [*texts.split("|"), "1.00000005960464477539062500001", "\ufeff1"]:
        compare("DecodeCSV", records=["1,1", f"{text},1"], record_defaults=[np.zeros(0, dtype)] * 2)


def test_raw_bytes_of_the_wrong_length():
    for items in (["ab", "abcd"], ["abc"], ["", ""]):
        compare("DecodeRaw", bytes=items, out_type="int16")


def test_tensors_that_are_malformed_or_of_another_dtype():
    listed = tf.make_tensor_proto([1.5], tf.float32, [2, 2]).SerializeToString()
    for serialized in (listed, listed[:-1], b"", b"\xff"):
        for dtype in ("float32", "int32"):
            compare("ParseTensor", serialized=serialized, out_type=dtype)


@pytest.mark.parametrize("steps", [None, [], [[1, 2]], [[1, 2], [3]], [[1, 2], []], [[1, 2], None], [[1.5, 2.5]]])
def test_feature_lists_that_are_missing_or_do_not_fit(steps):
    record = tf.train.SequenceExample()
    for step in steps or ():
        feature = record.feature_lists.feature_list["x"].feature.add()
        if step is not None:
            (feature.float_list if 1.5 in step else feature.int64_list).value.extend(step)
    if steps == []:
        record.feature_lists.feature_list.get_or_create("x")
    common = {"serialized": [record.SerializeToString()], "debug_name": ["a"], "context_dense_defaults": []}
    keys = ("context_sparse_keys", "context_dense_keys", "feature_list_sparse_keys", "feature_list_dense_keys")
    common |= dict.fromkeys([*keys, "feature_list_dense_missing_assumed_empty"], ())
    dense = {"feature_list_dense_keys": ["x"], "feature_list_dense_types": ["int64"], "Nfeature_list_dense": 1}
    sparse = {"feature_list_sparse_keys": ["x"], "feature_list_sparse_types": ["int64"], "Nfeature_list_sparse": 1}
    compare("ParseSequenceExample", **common | dense, feature_list_dense_shapes=[[2]])
    compare("ParseSequenceExample", **common | sparse)
