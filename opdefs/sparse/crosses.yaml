category: sparse
imports:
  crosses: opwright.kernels.sparse.crosses
shared:
  - &feature_types {type: "list[dtype]", allowed: [int64, string], minimum: 0}
  - &feature_type {type: dtype, allowed: [int64, string]}
  - &features
    indices: &indices {type: N * int64, description: "For each sparse feature, the row and the column of each value, ordered by row, `[values, 2]`."}
    values: &values {type: sparse_types, description: "For each sparse feature, its values, `[values]`."}
    shapes: &shapes {type: N * int64, description: "For each sparse feature, its numbers of rows and of columns, `[2]`."}
    dense_inputs: &dense_inputs {type: dense_types, description: "The dense features, each `[rows, columns]`."}
  - &feature_attrs {N: {type: int, minimum: 0}, sparse_types: *feature_types, dense_types: *feature_types}
  - &hashing
    hashed_output: {type: bool, description: "Whether a cross is a hash, instead of its values joined by `_X_`."}
    num_buckets: {type: int, minimum: 0, description: "What a hash is reduced modulo, unless it is 0."}
    hash_key: {type: int, description: The number that each hash starts from.}
  - &crosses
    output_indices: {type: int64, description: "The row and the column of each cross, `[crosses, 2]`."}
    output_values: &crossed {type: out_type, description: "The crosses, `[crosses]`."}
    output_shape: {type: int64, description: "The number of rows, and the most crosses in one of them, `[2]`."}
  - &cross_shapes {output_indices: "(None, 2)", output_values: "(None,)", output_shape: "(2,)"}
  - &counted
    len(values) == N: each sparse feature needs its indices, values and shape
  - &two_features {indices: [[[0, 0], [0, 1]]], values: [[a, b]], shapes: [[1, 2]], dense_inputs: [[[c]]]}
  - &numbered {<<: *two_features, values: [[4, 5]], dense_inputs: [[[6]]]}
ops:
  SparseCross:
    summary: Lists, for each row, every way to take one value from each of several features.
    description: The sparse features come before the dense ones. Hashing strings needs `pip install pyfarmhash`.
    inputs: *features
    outputs: *crosses
    attrs:
      <<: [*feature_attrs, *hashing]
      out_type: {<<: *feature_type, description: "`int64` with `hashed_output`, and otherwise `string`."}
      internal_type: {<<: *feature_type, description: It has no effect.}
    requires:
      <<: *counted
      (out_type == int64) == hashed_output: "`out_type` must be int64 for hashes, and string otherwise"
    shape: *cross_shapes
    kernel: crosses.cross(crosses.read_columns(indices, values, shapes, dense_inputs), hashed_output, hash_key, num_buckets)
    examples:
      - args: &as_text {<<: *two_features, hashed_output: false, num_buckets: 0, hash_key: 0, out_type: string, internal_type: string}
        returns: {output_indices: [[0, 0], [0, 1]], output_values: [a_X_c, b_X_c], output_shape: [1, 2]}
    samples:
      - *as_text
      - {<<: [*numbered, *as_text], hashed_output: true, out_type: int64}

  SparseCrossV2:
    summary: Crosses features as `SparseCross` does, and joins the values of each cross with a separator.
    inputs:
      <<: *features
      sep: {type: string, description: "The separator, a scalar."}
    outputs: {<<: *crosses, output_values: {<<: *crossed, type: string}}
    attrs: *feature_attrs
    requires:
      <<: *counted
      rank(sep) == 0: the separator must be a scalar
    shape: *cross_shapes
    kernel: crosses.cross_texts(crosses.read_columns(indices, values, shapes, dense_inputs), sep.item())
    examples:
      - args: &joined {<<: *two_features, sep: +}
        returns: {output_indices: [[0, 0], [0, 1]], output_values: [a+c, b+c], output_shape: [1, 2]}
    samples: [*joined, {<<: *numbered, sep: +}]

  SparseCrossHashed:
    summary: Crosses features as `SparseCross` does, and hashes each cross, perhaps with a key.
    description: Without `strong_hash` it needs `pip install pyfarmhash`.
    inputs:
      <<: *features
      num_buckets: {type: int64, description: "What a hash is reduced modulo, unless it is 0; a scalar."}
      strong_hash: {type: bool, description: "Whether to use SipHash with `salt` as its key, a scalar."}
      salt: {type: int64, description: "The two halves of the key, `[2]`."}
    outputs: {<<: *crosses, output_values: {<<: *crossed, type: int64}}
    attrs: *feature_attrs
    requires:
      <<: *counted
      rank(num_buckets) == 0 and rank(strong_hash) == 0 and shape(salt) == (2,): "`num_buckets` and `strong_hash` must be scalars, and the salt two numbers"
    shape: *cross_shapes
    kernel: crosses.cross_salted(crosses.read_columns(indices, values, shapes, dense_inputs), int(num_buckets), salt, bool(strong_hash))
    examples:
      - args: &salted {<<: *two_features, num_buckets: 100, strong_hash: true, salt: [1, 2]}
        returns: {output_indices: [[0, 0], [0, 1]], output_values: [38, 22], output_shape: [1, 2]}
    samples: [*salted, {<<: [*numbered, *salted]}]

  RaggedCross:
    summary: Crosses ragged, sparse and dense features as `SparseCross` does, giving a ragged array.
    inputs:
      ragged_values: {type: ragged_values_types, description: "For each ragged feature, its values, `[values]`."}
      ragged_row_splits: {type: ragged_splits_types, description: "For each ragged feature, where each row starts, and then the end, `[rows + 1]`."}
      sparse_indices: {<<: *indices, type: Nsparse * int64}
      sparse_values: {<<: *values, type: sparse_values_types}
      sparse_shape: {<<: *shapes, type: Nsparse * int64}
      dense_inputs: *dense_inputs
    outputs:
      output_values: {<<: *crossed, type: out_values_type}
      output_row_splits: {type: out_row_splits_type, description: "Where each row starts in `output_values`, and then the end, `[rows + 1]`."}
    attrs:
      Nsparse: {type: int, minimum: 0}
      input_order: {type: string, description: "The order of the features in a cross: an `R`, `S` or `D` for the next one of each kind."}
      <<: *hashing
      ragged_values_types: *feature_types
      ragged_splits_types: {type: "list[dtype]", allowed: [int32, int64], minimum: 0}
      sparse_values_types: *feature_types
      dense_types: *feature_types
      out_values_type: {<<: *feature_type, description: "`int64` with `hashed_output`, and otherwise `string`."}
      out_row_splits_type: {type: dtype, allowed: [int32, int64]}
    requires:
      len(ragged_values) == len(ragged_row_splits) and len(sparse_values) == Nsparse: each feature needs all its parts
      (out_values_type == int64) == hashed_output: "`out_values_type` must be int64 for hashes, and string otherwise"
    shape: {output_values: "(None,)", output_row_splits: "(None,)"}
    kernel: |
      others = crosses.read_columns(sparse_indices, sparse_values, sparse_shape, dense_inputs)
      crosses.cross_ragged((ragged_values, ragged_row_splits), others, input_order, hashed_output, hash_key, num_buckets)
    examples:
      - args: &ragged
          ragged_values: [[a, b]]
          ragged_row_splits: [[0, 2]]
          sparse_indices: []
          sparse_values: []
          sparse_shape: []
          dense_inputs: [[[c]]]
          input_order: DR
          hashed_output: false
          num_buckets: 0
          hash_key: 0
          out_values_type: string
          out_row_splits_type: int64
        returns: {output_values: [c_X_a, c_X_b], output_row_splits: [0, 2]}
    samples:
      - *ragged
      - {<<: *ragged, ragged_values: [[4, 5]], dense_inputs: [[[6]]], hashed_output: true, out_values_type: int64}
