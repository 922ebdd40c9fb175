category: sparse
imports:
  sets: opwright.kernels.sparse.sets
shared:
  - &dense {type: T, description: "A set along the last axis for each place on the others, `[..., members]`."}
  - &indices {type: int64, description: "A row of coordinates for each member, `[members, rank]`. All but the last say which set it is in."}
  - &values {type: T, description: "The members of all sets, `[members]`."}
  - &shape {type: int64, description: "The sparse array's shape, `[rank]`."}
  - &set_attrs
    validate_indices: {type: bool, default: true, description: Whether to refuse sparse indices that are repeated or out of order.}
    T: {type: dtype, allowed: [signed, uint8, uint16, string]}
  - &operation
    description: The inputs have one shape, apart from the last axis. Each set of the result is sorted.
    outputs: {result_indices: *indices, result_values: *values, result_shape: *shape}
    attrs:
      set_operation: {type: string, allowed: [a-b, b-a, intersection, union], description: "What to do with each pair, of which `a` is the first."}
      <<: *set_attrs
    shape: {result_indices: "(None, None)", result_values: "(None,)", result_shape: "(None,)"}
  - &first {set1_indices: [[0, 0], [0, 1]], set1_values: [3, 1], set1_shape: [1, 2]}
  - &second {set2_indices: [[0, 0], [0, 1]], set2_values: [1, 2], set2_shape: [1, 2]}
  - &union {result_indices: [[0, 0], [0, 1], [0, 2]], result_values: [1, 2, 3], result_shape: [1, 3]}
ops:
  DenseToDenseSetOperation:
    <<: *operation
    summary: Takes the difference, intersection or union of the matching sets of two dense arrays.
    inputs: {set1: *dense, set2: *dense}
    kernel: sets.combine(sets.read_dense(set1), sets.read_dense(set2), set_operation)
    examples:
      - {args: {set1: [[3, 1]], set2: [[1, 2]], set_operation: union}, returns: *union}
    samples:
      - {set1: {shape: [2, 3]}, set2: {shape: [2, 4]}}

  DenseToSparseSetOperation:
    <<: *operation
    summary: Takes the difference, intersection or union of the matching sets of a dense and a sparse array.
    inputs: {set1: *dense, set2_indices: *indices, set2_values: *values, set2_shape: *shape}
    kernel: sets.combine(sets.read_dense(set1), sets.read_sparse(set2_indices, set2_values, set2_shape, validate_indices), set_operation)
    examples:
      - {args: {set1: [[3, 1]], <<: *second, set_operation: union}, returns: *union}
    samples:
      - {<<: *second, set1: {shape: [1, 3]}, set2_values: {shape: [2]}}

  SparseToSparseSetOperation:
    <<: *operation
    summary: Takes the difference, intersection or union of the matching sets of two sparse arrays.
    inputs: {set1_indices: *indices, set1_values: *values, set1_shape: *shape, set2_indices: *indices, set2_values: *values, set2_shape: *shape}
    kernel: |
      first = sets.read_sparse(set1_indices, set1_values, set1_shape, validate_indices)
      sets.combine(first, sets.read_sparse(set2_indices, set2_values, set2_shape, validate_indices), set_operation)
    examples:
      - {args: {<<: [*first, *second], set_operation: union}, returns: *union}
    samples:
      - {<<: [*first, *second], set1_values: {shape: [2]}, set2_values: {shape: [2]}}

  SetSize:
    summary: Counts the distinct members of each set of a sparse array.
    inputs: {set_indices: *indices, set_values: *values, set_shape: *shape}
    outputs:
      size: {type: int32, description: "The size of each set, in `set_shape` without its last axis."}
    attrs: *set_attrs
    kernel: sets.count_members(sets.read_sparse(set_indices, set_values, set_shape, validate_indices))
    examples:
      - {args: &twice {set_indices: [[0, 0], [0, 1]], set_values: [7, 7], set_shape: [2, 2]}, returns: [1, 0]}
    samples:
      - {<<: *twice, set_values: {shape: [2]}}
