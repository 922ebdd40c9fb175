import copy
import pickle

import pytest
from numpy.testing import assert_array_equal

import opwright as ow
import opwright_ops as ops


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


def test_tables_with_one_shared_name_are_one_table():
    def make(container, value_dtype="int64"):
        return ops.mutable_hash_table_v2("int64", value_dtype, container=container, shared_name="one table")

    ops.lookup_table_insert_v2(make("a"), [7], [8])
    assert [int(ops.lookup_table_find_v2(make(container), 7, -1)) for container in "ab"] == [8, -1]
    with pytest.raises(ow.OpValueError, match="'one table' belongs to a mutable <table from int64 to int64>"):
        make("a", "float32")


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda table: pickle.loads(pickle.dumps(table))])
def test_a_copy_of_a_dense_table_has_its_reserved_keys_and_items_of_its_own(duplicate):
    table = ops.mutable_dense_hash_table_v2(0, -1, "float64", initial_num_buckets=4)
    ops.lookup_table_insert_v2(table, [1], [0.5])
    twin = duplicate(table)
    ops.lookup_table_insert_v2(twin, [2], [1.5])
    assert ops.lookup_table_find_v2(twin, [1, 2], 9.0).tolist() == [0.5, 1.5]
    assert ops.lookup_table_find_v2(table, [1, 2], 9.0).tolist() == [0.5, 9.0]
    with pytest.raises(ow.OpError, match="cannot be used as keys"):
        ops.lookup_table_insert_v2(twin, [-1], [1.0])
