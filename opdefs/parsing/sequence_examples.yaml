category: parsing
imports:
  sequences: opwright.kernels.parsing.sequence_examples
shared:
  - &dtypes {type: "list[dtype]", allowed: [float32, int64, string], default: [], description: The dtype of each such feature.}
  - &split_dtypes {type: "list[dtype]", allowed: [int32, int64], default: [], description: The dtype of each such feature's splits.}
  - &count {type: int, minimum: 0, default: 0, description: How many such features there are.}
  - &keys {type: string, description: "The name of each such feature, `[features]`."}
  - &key_list {type: "list[string]", description: The name of each such feature.}
  - &debug_name {type: string, description: "Labels for the records, in their shape or empty; they have no effect."}
  - &defaults {type: Tcontext_dense, description: "For each dense context feature, its value in a record that lacks it, in the feature's shape; empty if it is required."}
  - &context_shapes {type: "list[shape]", default: [], description: The shape of each dense context feature.}
  - &step_shapes {type: "list[shape]", default: [], description: The shape of one step of each dense feature list.}
  - &context_sparse_indices {type: Ncontext_sparse * int64, description: "For each sparse context feature, the coordinates of its values, `[values, rank(serialized) + 1]`."}
  - &context_sparse_values {type: context_sparse_types, description: "For each sparse context feature, its values, `[values]`."}
  - &context_sparse_shapes {type: Ncontext_sparse * int64, description: "For each sparse context feature, the numbers `[*batch, most values]`."}
  - &context_dense_values {type: Tcontext_dense, description: "For each dense context feature, its values, `[*batch, *shape]`."}
  - &feature_list_sparse_indices {type: Nfeature_list_sparse * int64, description: "For each sparse feature list, the coordinates of its values, `[values, rank(serialized) + 2]`."}
  - &feature_list_sparse_values {type: feature_list_sparse_types, description: "For each sparse feature list, its values, `[values]`."}
  - &feature_list_sparse_shapes {type: Nfeature_list_sparse * int64, description: "For each sparse feature list, the numbers `[*batch, most steps, most values]`."}
  - &feature_list_dense_values {type: feature_list_dense_types, description: "For each dense feature list, its values, `[*batch, most steps, *shape]`, padded with zeros or empty strings."}
  - &lengths {type: Nfeature_list_dense * int64, description: "For each dense feature list, the number of steps in each record, `[*batch]`."}
  - &shapes
    context_sparse_indices: (None, rank(serialized) + 1)
    context_sparse_values: (None,)
    context_sparse_shapes: (rank(serialized) + 1,)
    context_dense_values: "[(*shape(serialized), *sizes) for sizes in context_dense_shapes]"
    feature_list_sparse_indices: (None, rank(serialized) + 2)
    feature_list_sparse_values: (None,)
    feature_list_sparse_shapes: (rank(serialized) + 2,)
    feature_list_dense_values: "[(*shape(serialized), None, *sizes) for sizes in feature_list_dense_shapes]"
  - &older_attrs
    Ncontext_sparse: *count
    Ncontext_dense: *count
    Nfeature_list_sparse: *count
    Nfeature_list_dense: *count
    context_sparse_types: *dtypes
    Tcontext_dense: *dtypes
    feature_list_dense_types: *dtypes
    context_dense_shapes: *context_shapes
    feature_list_sparse_types: *dtypes
    feature_list_dense_shapes: *step_shapes
  - &older_conditions
    len(context_sparse_keys) == len(context_sparse_types): each sparse context feature needs a key and a dtype
    len(context_dense_keys) == len(context_dense_defaults) == len(context_dense_shapes): each dense context feature needs a key, a default and a shape
    len(feature_list_sparse_keys) == len(feature_list_sparse_types): each sparse feature list needs a key and a dtype
    ? len(feature_list_dense_keys) == len(feature_list_dense_types) == len(feature_list_dense_shapes)
    : each dense feature list needs a key, a dtype and a shape
  - &record "\x12\x15\n\x13\n\x01x\x12\x0e\n\x05\x1a\x03\n\x01\x01\n\x05\x1a\x03\n\x01\x02"
  - &sample
    debug_name: a
    context_sparse_keys: [z]
    context_dense_keys: [y]
    feature_list_sparse_keys: [w]
    feature_list_dense_keys: [w]
    context_dense_defaults: [{shape: [2]}]
    context_sparse_types: [int64]
    context_dense_shapes: [[2]]
    feature_list_dense_types: [int64]
    feature_list_sparse_types: [int64]
    feature_list_dense_shapes: [[1]]
  - &counts {Ncontext_sparse: 1, Nfeature_list_sparse: 1, Nfeature_list_dense: 1}
ops:
  ParseSequenceExampleV2:
    summary: Reads features out of serialized `tf.train.SequenceExample` records.
    description: The context is read as `ParseExampleV2` reads a record. A feature list has a further axis, of steps.
    inputs:
      serialized: {type: string, description: "The records, `[batch]`, or one record as a scalar."}
      debug_name: *debug_name
      context_sparse_keys: *keys
      context_dense_keys: *keys
      context_ragged_keys: *keys
      feature_list_sparse_keys: *keys
      feature_list_dense_keys: *keys
      feature_list_ragged_keys: *keys
      feature_list_dense_missing_assumed_empty: {type: bool, description: "Whether a record may lack each dense feature list, `[features]`."}
      context_dense_defaults: *defaults
    outputs:
      context_sparse_indices: *context_sparse_indices
      context_sparse_values: *context_sparse_values
      context_sparse_shapes: *context_sparse_shapes
      context_dense_values: *context_dense_values
      context_ragged_values: {type: context_ragged_value_types, description: "For each ragged context feature, its values, `[values]`."}
      context_ragged_row_splits: {type: context_ragged_split_types, description: "For each ragged context feature, where each record's values start and the last end, `[records + 1]`."}
      feature_list_sparse_indices: *feature_list_sparse_indices
      feature_list_sparse_values: *feature_list_sparse_values
      feature_list_sparse_shapes: *feature_list_sparse_shapes
      feature_list_dense_values: *feature_list_dense_values
      feature_list_dense_lengths: *lengths
      feature_list_ragged_values: {type: feature_list_ragged_value_types, description: "For each ragged feature list, its values, `[values]`."}
      feature_list_ragged_outer_splits: {type: feature_list_ragged_split_types, description: "For each ragged feature list, where each record's steps start and the last end, `[records + 1]`."}
      feature_list_ragged_inner_splits: {type: feature_list_ragged_split_types, description: "For each ragged feature list, where each step's values start and the last end, `[steps + 1]`."}
    attrs:
      Ncontext_sparse: *count
      Tcontext_dense: *dtypes
      context_sparse_types: *dtypes
      context_ragged_value_types: *dtypes
      context_ragged_split_types: *split_dtypes
      context_dense_shapes: *context_shapes
      Nfeature_list_sparse: *count
      Nfeature_list_dense: *count
      feature_list_dense_types: *dtypes
      feature_list_sparse_types: *dtypes
      feature_list_ragged_value_types: *dtypes
      feature_list_ragged_split_types: *split_dtypes
      feature_list_dense_shapes: *step_shapes
    requires:
      rank(serialized) <= 1: the records must be a scalar or a vector
      size(context_sparse_keys) == Ncontext_sparse == len(context_sparse_types): each sparse context feature needs a key and a dtype
      size(context_dense_keys) == len(context_dense_defaults) == len(context_dense_shapes): each dense context feature needs a key, a default and a shape
      size(context_ragged_keys) == len(context_ragged_value_types) == len(context_ragged_split_types): each ragged context feature needs a key and two dtypes
      size(feature_list_sparse_keys) == Nfeature_list_sparse == len(feature_list_sparse_types): each sparse feature list needs a key and a dtype
      ? size(feature_list_dense_keys) == Nfeature_list_dense == len(feature_list_dense_types) == len(feature_list_dense_shapes)
      : each dense feature list needs a key, a dtype and a shape
      size(feature_list_dense_missing_assumed_empty) == Nfeature_list_dense: each dense feature list must say whether it may be missing
      size(feature_list_ragged_keys) == len(feature_list_ragged_value_types) == len(feature_list_ragged_split_types): each ragged feature list needs a key and two dtypes
    shape:
      <<: *shapes
      context_ragged_values: (None,)
      context_ragged_row_splits: (None,)
      feature_list_dense_lengths: shape(serialized)
      feature_list_ragged_values: (None,)
      feature_list_ragged_outer_splits: (None,)
      feature_list_ragged_inner_splits: (None,)
    kernel: |
      context = (
          (context_sparse_keys.ravel(), context_sparse_types),
          (context_dense_keys.ravel(), context_dense_defaults, context_dense_shapes),
          (context_ragged_keys.ravel(), context_ragged_value_types),
      )
      sparse = feature_list_sparse_keys.ravel(), feature_list_sparse_types
      dense = feature_list_dense_keys.ravel(), feature_list_dense_types, feature_list_dense_shapes, feature_list_dense_missing_assumed_empty.ravel()
      ragged = feature_list_ragged_keys.ravel(), feature_list_ragged_value_types
      sequences.parse_sequences(serialized, context, sparse, dense, ragged)
    examples:
      - doctest: |
          >>> record = bytes.fromhex("12150a130a0178120e0a051a030a01010a051a030a0102")  # {"x": [[1], [2]]}
          >>> dense = {"Nfeature_list_dense": 1, "feature_list_dense_types": ["int64"], "feature_list_dense_shapes": [[]]}
          >>> result = parse_sequence_example_v2([record], [], [], [], [], [], ["x"], [], [False], [], **dense)
          >>> result.feature_list_dense_values
          [array([[1, 2]])]
    samples:
      - <<: [*sample, *counts]
        serialized: [*record, ""]
        context_ragged_keys: [z]
        feature_list_ragged_keys: [w]
        feature_list_dense_missing_assumed_empty: [true]
        context_ragged_value_types: [int64]
        context_ragged_split_types: [int32]
        feature_list_ragged_value_types: [int64]
        feature_list_ragged_split_types: [int64]

  ParseSequenceExample:
    summary: Reads dense and sparse features out of serialized `tf.train.SequenceExample` records.
    description: It is the older form of `ParseSequenceExampleV2`, which takes its keys as attrs.
    inputs:
      serialized: {type: string, description: "The records, `[batch]`."}
      debug_name: *debug_name
      context_dense_defaults: *defaults
    outputs:
      context_sparse_indices: *context_sparse_indices
      context_sparse_values: *context_sparse_values
      context_sparse_shapes: *context_sparse_shapes
      context_dense_values: *context_dense_values
      feature_list_sparse_indices: *feature_list_sparse_indices
      feature_list_sparse_values: *feature_list_sparse_values
      feature_list_sparse_shapes: *feature_list_sparse_shapes
      feature_list_dense_values: *feature_list_dense_values
      feature_list_dense_lengths: *lengths
    attrs:
      feature_list_dense_missing_assumed_empty: {type: "list[string]", description: The dense feature lists that a record may lack.}
      context_sparse_keys: *key_list
      context_dense_keys: *key_list
      feature_list_sparse_keys: *key_list
      feature_list_dense_keys: *key_list
      Ncontext_sparse: *count
      Ncontext_dense: *count
      Nfeature_list_sparse: *count
      Nfeature_list_dense: *count
      context_sparse_types: *dtypes
      Tcontext_dense: *dtypes
      feature_list_dense_types: *dtypes
      context_dense_shapes: *context_shapes
      feature_list_sparse_types: *dtypes
      feature_list_dense_shapes: *step_shapes
    requires:
      <<: *older_conditions
      rank(serialized) == 1: the records must be a vector
      (Ncontext_sparse, Ncontext_dense) == (len(context_sparse_keys), len(context_dense_keys)): the counts must be those of the context's keys
      (Nfeature_list_sparse, Nfeature_list_dense) == (len(feature_list_sparse_keys), len(feature_list_dense_keys)): the counts must be those of the feature lists' keys
    shape: {<<: *shapes, feature_list_dense_lengths: shape(serialized)}
    kernel: |
      context = (context_sparse_keys, context_sparse_types), (context_dense_keys, context_dense_defaults, context_dense_shapes), ()
      may_lack = [key in feature_list_dense_missing_assumed_empty for key in feature_list_dense_keys]
      dense = feature_list_dense_keys, feature_list_dense_types, feature_list_dense_shapes, may_lack
      outputs = sequences.parse_sequences(serialized, context, (feature_list_sparse_keys, feature_list_sparse_types), dense, ())
      outputs[:4] + outputs[6:11]
    examples:
      - doctest: |
          >>> record = bytes.fromhex("12150a130a0178120e0a051a030a01010a051a030a0102")  # {"x": [[1], [2]]}
          >>> sparse = {"Nfeature_list_sparse": 1, "feature_list_sparse_types": ["int64"]}
          >>> parse_sequence_example([record], [], [], [], [], [], ["x"], [], **sparse).feature_list_sparse_values
          [array([1, 2])]
    samples:
      - {<<: [*sample, *counts], serialized: [*record, ""], feature_list_dense_missing_assumed_empty: [w], Ncontext_dense: 1}

  ParseSingleSequenceExample:
    summary: Reads dense and sparse features out of one serialized `tf.train.SequenceExample` record.
    description: It is the oldest form of `ParseSequenceExampleV2`, which takes each key as an input of its own.
    inputs:
      serialized: {type: string, description: "The record, as a scalar."}
      feature_list_dense_missing_assumed_empty: {type: string, description: "The dense feature lists that the record may lack, as a vector."}
      context_sparse_keys: &key {type: Ncontext_sparse * string, description: "The name of each such feature, as a scalar."}
      context_dense_keys: {<<: *key, type: Ncontext_dense * string}
      feature_list_sparse_keys: {<<: *key, type: Nfeature_list_sparse * string}
      feature_list_dense_keys: {<<: *key, type: Nfeature_list_dense * string}
      context_dense_defaults: *defaults
      debug_name: *debug_name
    outputs:
      context_sparse_indices: *context_sparse_indices
      context_sparse_values: *context_sparse_values
      context_sparse_shapes: *context_sparse_shapes
      context_dense_values: *context_dense_values
      feature_list_sparse_indices: *feature_list_sparse_indices
      feature_list_sparse_values: *feature_list_sparse_values
      feature_list_sparse_shapes: *feature_list_sparse_shapes
      feature_list_dense_values: *feature_list_dense_values
    attrs: *older_attrs
    requires:
      <<: *older_conditions
      rank(serialized) == 0: the record must be a scalar
    shape: *shapes
    kernel: |
      context = (context_sparse_keys, context_sparse_types), (context_dense_keys, context_dense_defaults, context_dense_shapes), ()
      may_lack = [key.item() in feature_list_dense_missing_assumed_empty.ravel().tolist() for key in feature_list_dense_keys]
      dense = feature_list_dense_keys, feature_list_dense_types, feature_list_dense_shapes, may_lack
      outputs = sequences.parse_sequences(serialized, context, (feature_list_sparse_keys, feature_list_sparse_types), dense, ())
      outputs[:4] + outputs[6:10]
    examples:
      - doctest: |
          >>> record = bytes.fromhex("12150a130a0178120e0a051a030a01010a051a030a0102")  # {"x": [[1], [2]]}
          >>> dense = {"feature_list_dense_types": ["int64"], "feature_list_dense_shapes": [[]]}
          >>> parse_single_sequence_example(record, [], [], [], [], ["x"], [], "", **dense).feature_list_dense_values
          [array([1, 2])]
    samples:
      - {<<: *sample, serialized: *record, feature_list_dense_missing_assumed_empty: [w]}
