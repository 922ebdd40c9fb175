category: parsing
imports:
  kernels: opwright.kernels.parsing.single_example
shared:
  - &dtypes {type: "list[dtype]", allowed: [float32, int64, string]}
ops:
  ParseSingleExample:
    summary: Reads dense and sparse features out of one serialized `tf.train.Example` record.
    description: It is an older form of `ParseExampleV2`, which takes its keys as attrs.
    inputs:
      serialized: {type: string, description: "The record, as a scalar."}
      dense_defaults: {type: Tdense, description: "For each dense feature, its value if the record lacks it, in the feature's shape; empty if it is required."}
    outputs:
      sparse_indices: {type: num_sparse * int64, description: "For each sparse feature, the positions of its values, `[values, 1]`."}
      sparse_values: {type: sparse_types, description: "For each sparse feature, its values, `[values]`."}
      sparse_shapes: {type: num_sparse * int64, description: "For each sparse feature, the number of its values, `[1]`."}
      dense_values: {type: Tdense, description: "For each dense feature, its values in the shape from `dense_shapes`."}
    attrs:
      num_sparse: {type: int, minimum: 0, description: How many sparse features there are.}
      sparse_keys: {type: "list[string]", description: The name of each feature to read as a sparse array.}
      dense_keys: {type: "list[string]", description: The name of each feature to read as a dense array.}
      sparse_types: {<<: *dtypes, description: The dtype of each sparse feature.}
      Tdense: *dtypes
      dense_shapes: {type: "list[shape]", description: The shape of each dense feature. Its first size may be `None`.}
    requires:
      rank(serialized) == 0: the record must be a scalar
      len(sparse_keys) == num_sparse == len(sparse_types): each sparse feature needs a key and a dtype
      len(dense_keys) == len(dense_defaults) == len(dense_shapes): each dense feature needs a key, a default and a shape
    shape: {sparse_indices: "(None, 1)", sparse_values: "(None,)", sparse_shapes: "(1,)", dense_values: list(dense_shapes)}
    kernel: kernels.parse(serialized, (sparse_keys, sparse_types), (dense_keys, dense_defaults, dense_shapes))
    examples:
      - doctest: |
          >>> record = b"\n\x0e\n\x0c\n\x01x\x12\x07\x1a\x05\n\x03\x01\x02\x03"  # {"x": [1, 2, 3]}
          >>> parse_single_example(record, [np.int64([])], 0, [], ["x"], [], [[3]]).dense_values
          [array([1, 2, 3])]
    samples:
      - serialized: "\n\x0e\n\x0c\n\x01x\x12\x07\x1a\x05\n\x03\x01\x02\x03"
        dense_defaults: [{shape: [2]}]
        num_sparse: 1
        sparse_keys: [z]
        dense_keys: [y]
        sparse_types: [int64]
        dense_shapes: [[2]]
