"""Scenarios for the tables that hold vectors."""

import numpy as np
import tensorflow as tf

from tests.against_tensorflow.every_op.judging import case
from tests.against_tensorflow.every_op.state_cases import draw_keys, make_shared_name


def sort_by_key(keys, values):
    return np.sort(keys), values[keys.argsort()]


@case("MutableHashTableOfTensorsV2", dtypes="int64 string")
def use_table_of_vectors(op, draw):
    table, keys = op(draw.dtype, "float32", shared_name=make_shared_name(), value_shape=[3]), draw_keys(draw)
    op.LookupTableInsertV2(table, keys, draw.floats(len(keys), 3))
    for default in (draw.floats(3), draw.floats(len(keys) // 2, 2, 3)):
        op.LookupTableFindV2(table, draw_keys(draw).reshape(-1, 2), default)
    op.LookupTableExportV2(table, draw.dtype, "float32", view=sort_by_key)


@case("MutableDenseHashTableV2", dtypes="int64 string int32")
def use_dense_table(op, draw):
    for key_shape, value_shape in (((), ()), ((2,), (3,))):
        empty, deleted = (np.full(key_shape, b"%d" % n if draw.dtype == object else n, draw.dtype) for n in (-1, -2))
        table, twin = (
            op(empty, deleted, "float32", "", make_shared_name(), value_shape=value_shape, initial_num_buckets=4)
            for _ in range(2)
        )
        keys = draw_keys(draw).reshape(-1, *key_shape)
        op.LookupTableInsertV2(table, keys, draw.floats(len(keys), *value_shape))
        op.LookupTableExportV2(table, draw.dtype, "float32")
        op.LookupTableRemoveV2(table, keys[::3])
        buckets = tf.raw_ops.LookupTableExportV2(table_handle=table.theirs, Tkeys=draw.dtype, Tvalues="float32")
        op.LookupTableImportV2(twin, *(each.numpy() for each in buckets))
        for each in (table, twin):
            op.LookupTableSizeV2(each)
            op.LookupTableFindV2(each, keys, np.full(value_shape, 9, np.float32))
