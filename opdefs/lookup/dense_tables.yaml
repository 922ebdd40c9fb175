category: lookup
imports:
  dense_tables: opwright.kernels.lookup.dense_tables
shared:
  - &empty_key {type: key_dtype, description: "The key that marks an empty bucket: a scalar, or a vector if the keys are vectors."}
  - &dense_table
    outputs:
      table_handle: {type: resource, description: "The handle by which other ops use the table, a scalar."}
    attrs:
      container: {type: string, default: "", description: The namespace of `shared_name`.}
      shared_name: {type: string, default: "", description: "Calls with one name give one table; without a name, each makes a new one."}
      use_node_name_sharing: {type: bool, default: false, description: It has no effect.}
      key_dtype: {type: dtype, allowed: [int32, int64, string]}
      value_dtype: {type: dtype, allowed: [bool, int32, int64, float32, float64, string]}
      value_shape: {type: shape, default: [], description: "The shape of one value, a scalar or a vector."}
      initial_num_buckets: {type: int, default: 131072, minimum: 4, description: "The least number of buckets in an export, a power of two."}
      max_load_factor: {type: float, default: 0.8, description: The greatest share of an export's buckets that are used.}
    traits: [stateful]
    shape: ()
ops:
  MutableDenseHashTableV2:
    <<: *dense_table
    summary: Makes an empty table that can be changed, and whose keys and values may be vectors.
    description: |
      `LookupTableExportV2` and `LookupTableImportV2` give and take all its buckets, as two matrices with a row for each.
      The two reserved keys cannot be used.
    inputs:
      empty_key: *empty_key
      deleted_key: {type: key_dtype, description: "The key that marks a deleted bucket, in the shape of `empty_key`."}
    requires:
      rank(empty_key) <= 1 and size(empty_key) > 0 and shape(deleted_key) == shape(empty_key): the reserved keys must be scalars, or vectors of one length
      <<: &buckets
        0 < max_load_factor < 1: the load factor must be between 0 and 1
        initial_num_buckets & (initial_num_buckets - 1) == 0: the number of buckets must be a power of two
    kernel: dense_tables.DenseTable((empty_key, deleted_key), value_dtype, value_shape, initial_num_buckets, max_load_factor).share(container, shared_name)
    examples:
      - doctest: |
          >>> table = mutable_dense_hash_table_v2([0, 0], [-1, -1], "float64")
          >>> lookup_table_insert_v2(table, [[1, 2]], [0.5])
          >>> lookup_table_find_v2(table, [[1, 2], [2, 1]], 9.0)
          array([0.5, 9. ])
    samples:
      - {empty_key: 0, deleted_key: -1, value_shape: {value: [2]}, shared_name: "", initial_num_buckets: 8, max_load_factor: 0.5}
      - {empty_key: [a, b], deleted_key: [c, d], value_shape: {value: []}, shared_name: "", initial_num_buckets: 8, max_load_factor: 0.5}

  MutableDenseHashTable:
    <<: *dense_table
    summary: Makes a table as `MutableDenseHashTableV2` does, but with one reserved key.
    inputs: {empty_key: *empty_key}
    requires:
      rank(empty_key) <= 1 and size(empty_key) > 0: the empty key must be a scalar or a vector
      <<: *buckets
    kernel: dense_tables.DenseTable((empty_key, empty_key), value_dtype, value_shape, initial_num_buckets, max_load_factor).share(container, shared_name)
    examples:
      - doctest: |
          >>> int(lookup_table_size(mutable_dense_hash_table(0, "float64")))
          0
    samples:
      - {empty_key: {shape: []}, value_shape: {value: []}, shared_name: "", initial_num_buckets: 8, max_load_factor: 0.5}
