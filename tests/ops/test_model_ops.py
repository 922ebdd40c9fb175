"""What `verify` cannot see of the speech, text and lookup ops."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opwright as ow
import opwright_ops as ops

WAV = ops.encode_wav(np.zeros((4, 1), np.float32), 8000)
WAV = np.asarray(WAV, object).item()


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "cut short"),
        (WAV[:-3], "promises 4 samples"),
        (b"OggS" + WAV[4:], "RIFF"),
        (WAV[:34] + b"\x08" + WAV[35:], "16 bits"),
    ],
)
def test_a_bad_wav_file_is_refused_with_the_cause(contents, cause):
    with pytest.raises(ow.OpError, match=cause):
        ops.decode_wav(contents)


def test_a_pattern_that_makes_backtracking_explode_is_harmless():
    assert not ops.static_regex_full_match("a" * 5000, "(a+)+b")


def test_bad_patterns_and_numerals_are_refused():
    with pytest.raises(ow.OpError, match="not a regular expression"):
        ops.static_regex_full_match("a", "(")
    with pytest.raises(ow.OpError, match="group from 0 to 0"):
        ops.static_regex_replace("a", "a", r"\1")
    for text in ("1_0", "1.5", "2147483648", ""):
        with pytest.raises(ow.OpError, match="not a number of dtype int32"):
            ops.string_to_number(text, "int32")


def test_a_table_is_filled_once():
    table = ops.hash_table_v2("string", "int64")
    with pytest.raises(ow.OpError, match="not been filled"):
        ops.lookup_table_find_v2(table, "a", 0)
    with pytest.raises(ow.OpError, match="two values"):
        ops.lookup_table_import_v2(table, ["a", "a"], [1, 2])
    for _ in range(2):
        ops.lookup_table_import_v2(table, ["a"], [1])
    with pytest.raises(ow.OpError, match="already been filled"):
        ops.lookup_table_import_v2(table, ["a"], [2])
    with pytest.raises(ow.OpError, match="cannot be changed"):
        ops.lookup_table_insert_v2(table, ["b"], [2])


@pytest.mark.parametrize("content", [b"cat,5\ndog,7", b"\xef\xbb\xbfcat,5\r\ndog,7\r\n\r\n"])
def test_a_vocabulary_is_read_as_editors_save_it(content, tmp_path):
    (path := tmp_path / "words.txt").write_bytes(content)
    table = ops.hash_table_v2("string", "int64")
    ops.initialize_table_from_text_file_v2(table, str(path), 0, 1, delimiter=",")
    assert_array_equal(ops.lookup_table_find_v2(table, ["cat", "dog"], 0), [5, 7])


@pytest.mark.parametrize(
    ("content", "cause"), [(b"a\t1\n\nb\t2", "line 2 .* empty"), (b"a\t1\nb", "line 2 .* no column 1")]
)
def test_a_bad_line_of_a_vocabulary_is_named(content, cause, tmp_path):
    (path := tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(ow.OpError, match=cause):
        ops.initialize_table_from_text_file_v2(ops.hash_table_v2("string", "int64"), str(path), 0, 1)


def test_print_writes_on_every_compiled_call(capsys):
    function = ow.jit(lambda x: ops.raw.Print(x, [x], "x is "))
    for value in (1, 2):
        assert_array_equal(function(np.int32([value])), [value])
    assert capsys.readouterr().err == "x is [1]\nx is [2]\n"


def test_a_loop_returns_its_state_and_not_what_it_captured():
    def count(limit):
        return ops.raw.While([np.int32(0)], lambda i: i < limit, lambda i: [i + 1])

    assert ow.jit(count)(np.int32(3)) == [3]


def test_a_cell_clip_beyond_float16_clips_nothing():
    one, unused, w = np.ones((1, 1), np.float16), [np.zeros(1, np.float16)] * 3, np.ones((2, 4), np.float16)

    def state(previous, clip):
        return ops.lstm_block_cell(one, previous, one, w, *unused, w[0], cell_clip=clip).cs[0, 0]

    assert ow.value_and_grad(state)(one * 100, 1e6) == ow.value_and_grad(state)(one * 100, -1.0)


def test_the_state_of_a_cell_does_not_broadcast():
    x, w = np.ones((2, 1)), np.ones((2, 4))
    rest = x[:1], x, w, *[np.zeros(1)] * 3, w[0]
    for call in lambda: ops.lstm_block_cell(x, *rest), lambda: ops.block_lstm(1, x[None], *rest):
        with pytest.raises(ow.OpValueError, match="one shape"):
            call()


def test_tables_with_one_shared_name_are_one_table():
    def make(container, value_dtype="int64"):
        return ops.mutable_hash_table_v2("int64", value_dtype, container=container, shared_name="one table")

    ops.lookup_table_insert_v2(make("a"), [7], [8])
    assert [int(ops.lookup_table_find_v2(make(container), 7, -1)) for container in "ab"] == [8, -1]
    with pytest.raises(ow.OpValueError, match="'one table' belongs to a mutable <table from int64 to int64>"):
        make("a", "float32")


def test_floats_are_formatted_with_tensorflows_digits():
    assert ops.string_format([np.float32([0.1, 1234567, -2.6902351, np.nan])], "%s") == b"[0.1 1234567 -2.69023514 nan]"
