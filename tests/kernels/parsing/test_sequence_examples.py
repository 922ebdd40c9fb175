"""The steps of a feature list are parsed as one message, with a marker between them."""

import numpy as np
import pytest

import opwright as ow
from opwright.formats.examples import MergedFeatures, SequenceExample
from opwright.kernels.parsing import sequence_examples
from opwright_ops import raw


def parse_steps(*steps):
    record = SequenceExample(feature_lists={"feature_list": {"x": {"feature": steps}}}).SerializeToString()
    result = raw.ParseSingleSequenceExample(record, [], [], [], ["x"], [], [], "", feature_list_sparse_types=["int64"])
    return result.feature_list_sparse_indices[0].tolist(), result.feature_list_sparse_values[0].tolist()


def serialize(*values):
    return MergedFeatures(int64_list={"value": values}).SerializeToString()


def test_data_that_holds_the_marker(monkeypatch):
    markers = iter([7, 8, 9])
    monkeypatch.setattr(sequence_examples, "_draw_marker", lambda _: next(markers))
    assert parse_steps(serialize(7, 8), b"", serialize(1)) == ([[0, 0], [0, 1], [2, 0]], [7, 8, 1])


def test_values_that_are_not_packed():
    assert parse_steps(b"\x1a\x04\x08\x05\x08\x06") == ([[0, 0], [0, 1]], [5, 6])


@pytest.mark.parametrize("length", range(1, 6))
def test_a_step_that_is_cut_short_is_refused(length):
    with pytest.raises(ow.OpError, match="not a serialized Feature"):
        parse_steps(serialize(1, 2)[:length], serialize(*np.arange(20).tolist()))
