category: parsing
imports:
  examples: opwright.kernels.parsing.examples
shared:
  - &sparse_values {type: sparse_types, description: "For each sparse feature, its values as a vector."}
  - &dense_values {type: Tdense, description: "For each dense feature, an array with the axes of `serialized` and then those in `dense_shapes`."}
  - &dtypes {type: "list[dtype]", allowed: [float32, int64, string]}
  - &names {type: string, description: "Labels for the records, in their shape or empty; they have no effect."}
  - &defaults {type: Tdense, description: "For each dense feature, the value of a record that lacks it, in the feature's shape; empty if it is required. A padded feature takes the scalar to pad with."}
  - &shapes
    type: list[shape]
    description: The shape of each dense feature. If the first size is `None`, records are padded with the default to the longest.
  - &shape
    sparse_indices: (None, rank(serialized) + 1)
    sparse_values: (None,)
    sparse_shapes: (rank(serialized) + 1,)
    dense_values: "[(*shape(serialized), *sizes) for sizes in dense_shapes]"
  - &record "\n\x0e\n\x0c\n\x01x\x12\x07\x1a\x05\n\x03\x01\x02\x03"
ops:
  ParseExampleV2:
    summary: Reads features out of serialized `tf.train.Example` records.
    description: A feature comes as a dense array, as the three parts of a sparse one, or as the two parts of a ragged one.
    inputs:
      serialized: {type: string, description: "The records, `[batch]`, or one record as a scalar."}
      names: *names
      sparse_keys: {type: string, description: "The name of each feature to read as a sparse array, `[features]`."}
      dense_keys: {type: string, description: "The name of each feature to read as a dense array, `[features]`."}
      ragged_keys: {type: string, description: "The name of each feature to read as a ragged array, `[features]`."}
      dense_defaults: *defaults
    outputs:
      sparse_indices: {type: num_sparse * int64, description: "For each sparse feature, the coordinates of its values, `[values, rank(serialized) + 1]`."}
      sparse_values: *sparse_values
      sparse_shapes: {type: num_sparse * int64, description: "For each sparse feature, the shape of `serialized` and then the most values in a record."}
      dense_values: *dense_values
      ragged_values: {type: ragged_value_types, description: "For each ragged feature, the values of all records as a vector."}
      ragged_row_splits: {type: ragged_split_types, description: "For each ragged feature, where each record's values start, and then the end. Empty for a scalar record."}
    attrs:
      Tdense: *dtypes
      num_sparse: {type: int, minimum: 0}
      sparse_types: *dtypes
      ragged_value_types: *dtypes
      ragged_split_types: {type: "list[dtype]", allowed: [int32, int64]}
      dense_shapes: *shapes
    requires:
      rank(serialized) <= 1: the records must be a scalar or a vector
      size(sparse_keys) == num_sparse == len(sparse_types): each sparse feature needs a key and a dtype
      size(dense_keys) == len(dense_defaults) == len(dense_shapes): each dense feature needs a key, a default and a shape
      size(ragged_keys) == len(ragged_value_types) == len(ragged_split_types): each ragged feature needs a key and two dtypes
    shape:
      <<: *shape
      ragged_values: (None,)
      ragged_row_splits: (size(serialized) + 1 if rank(serialized) else 0,)
    kernel: examples.parse(serialized, (sparse_keys.ravel(), sparse_types), (dense_keys.ravel(), dense_defaults, dense_shapes), (ragged_keys.ravel(), ragged_value_types))
    examples:
      - doctest: |
          >>> record = b"\n\x0e\n\x0c\n\x01x\x12\x07\x1a\x05\n\x03\x01\x02\x03"  # {"x": [1, 2, 3]}
          >>> parse_example_v2([record], [], [], ["x"], [], [np.int64([])], 0, [], [], [], [[3]]).dense_values
          [array([[1, 2, 3]])]
    samples:
      - serialized: [*record, ""]
        names: [a, b]
        sparse_keys: [z]
        dense_keys: [y]
        ragged_keys: [z]
        dense_defaults: [{shape: [2]}]
        num_sparse: 1
        sparse_types: [int64]
        ragged_value_types: [int64]
        ragged_split_types: [int32]
        dense_shapes: [[2]]

  ParseExample:
    summary: Reads dense and sparse features out of serialized `tf.train.Example` records.
    description: It is the older form of `ParseExampleV2`, which takes each key as an input of its own.
    inputs:
      serialized: {type: string, description: "The records, `[batch]`."}
      names: *names
      sparse_keys: {type: Nsparse * string, description: "The name of each feature to read as a sparse array, as a scalar."}
      dense_keys: {type: Ndense * string, description: "The name of each feature to read as a dense array, as a scalar."}
      dense_defaults: *defaults
    outputs:
      sparse_indices: {type: Nsparse * int64, description: "For each sparse feature, the coordinates of its values, `[values, rank(serialized) + 1]`."}
      sparse_values: *sparse_values
      sparse_shapes: {type: Nsparse * int64, description: "For each sparse feature, the shape of `serialized` and then the most values in a record."}
      dense_values: *dense_values
    attrs:
      Nsparse: {type: int, minimum: 0}
      Ndense: {type: int, minimum: 0}
      sparse_types: *dtypes
      Tdense: *dtypes
      dense_shapes: *shapes
    requires:
      rank(serialized) == 1: the records must be a vector
      Nsparse == len(sparse_types): each sparse feature needs a key and a dtype
      Ndense == len(dense_defaults) == len(dense_shapes): each dense feature needs a key, a default and a shape
    shape: *shape
    kernel: examples.parse(serialized, (sparse_keys, sparse_types), (dense_keys, dense_defaults, dense_shapes), ())[:4]
    examples:
      - doctest: |
          >>> record = b"\n\x0e\n\x0c\n\x01x\x12\x07\x1a\x05\n\x03\x01\x02\x03"  # {"x": [1, 2, 3]}
          >>> parse_example([record], [], ["x"], [], [], ["int64"], []).sparse_values
          [array([1, 2, 3])]
    samples:
      - {serialized: [*record, ""], names: [a, b], sparse_keys: [z], dense_keys: [y], dense_defaults: [{shape: [2]}], sparse_types: [int64], dense_shapes: [[2]]}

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
    kernel: examples.parse(serialized, (sparse_keys, sparse_types), (dense_keys, dense_defaults, dense_shapes), ())[:4]
    examples:
      - doctest: |
          >>> record = b"\n\x0e\n\x0c\n\x01x\x12\x07\x1a\x05\n\x03\x01\x02\x03"  # {"x": [1, 2, 3]}
          >>> parse_single_example(record, [np.int64([])], 0, [], ["x"], [], [[3]]).dense_values
          [array([1, 2, 3])]
    samples:
      - serialized: *record
        dense_defaults: [{shape: [2]}]
        num_sparse: 1
        sparse_keys: [z]
        dense_keys: [y]
        sparse_types: [int64]
        dense_shapes: [[2]]
