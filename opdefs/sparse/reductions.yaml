category: sparse
imports:
  reductions: opwright.kernels.sparse.reductions
  rules: opwright.rules.sparse.reductions
shared:
  - &indices {type: int64, description: "A row of coordinates for each value, `[values, rank]`."}
  - &values {type: T, description: "The value at each index, `[values]`."}
  - &shape {type: int64, description: "The sparse array's shape, `[rank]`."}
  - &index {type: dtype, allowed: [int32, int64]}
  - &amount {type: dtype, allowed: [int32, int64, float32, float64]}
  - &fit the indices must have a row for each value and a column for each axis
  - &keep_dims {type: bool, default: false, description: "Whether the reduced axes stay, with size 1."}
  - &real_attrs {keep_dims: *keep_dims, T: {type: dtype, allowed: [floating, integer]}}
  - &reduce
    inputs:
      input_indices: *indices
      input_values: *values
      input_shape: *shape
      reduction_axes: {type: int32, description: "The axis to reduce, or a vector of axes. A negative one counts from the end."}
    outputs:
      output: {type: T, description: "The dense result, in `input_shape` without the reduced axes. It is zero where no value was listed."}
    attrs: {keep_dims: *keep_dims, T: {type: dtype, allowed: [number]}}
    traits: [quiet, widen]
    requires:
      rank(input_indices) == 2 and shape(input_indices) == shape(input_values) + shape(input_shape): *fit
      rank(reduction_axes) <= 1: the axes must be a scalar or a vector
    samples:
      - {input_indices: [[0, 1], [2, 0], [2, 1]], input_values: {shape: [3]}, input_shape: [3, 2], reduction_axes: {choices: [0, [-1], [0, 1]]}}
  - &reduce_to_sparse
    <<: *reduce
    outputs:
      output_indices: {type: int64, description: "The indices of the result, in row-major order, `[results, result's rank]`."}
      output_values: {type: T, description: "The result at each of those indices, `[results]`."}
      output_shape: {type: int64, description: "The shape of the result, `[result's rank]`."}
    shape: {output_indices: "(None, None)", output_values: "(None,)", output_shape: "(None,)"}
  - &rows {input_indices: [[0, 0], [0, 1], [2, 1]], input_values: [1, 2, -4], input_shape: [3, 2], reduction_axes: 1}
  - &weights {type: output_type, description: "What each value counts for, in the shape of `values`. If it is empty, each counts once."}
  - &count
    outputs:
      output_indices: {type: int64, description: "The row, unless the input is a vector, and the number that occurs in it, `[counts, rank]`."}
      output_values: {type: output_type, description: "The count at each of those indices, `[counts]`."}
      output_dense_shape: {type: int64, description: "The number of rows, unless the input is a vector, and of bins, `[rank]`."}
    attrs:
      T: *index
      minlength: {type: int, default: -1, minimum: -1, description: The least number of bins.}
      maxlength: {type: int, default: -1, minimum: -1, description: "The number of bins, unless it is -1. Larger numbers are left out."}
      binary_output: {type: bool, description: Whether to give 1 for every number that occurs.}
      output_type: *amount
    traits: [quiet]
    shape: {output_indices: "(None, None)", output_values: "(None,)", output_dense_shape: "(None,)"}
  - &counts {output_indices: [[0, 1], [1, 0], [1, 2]], output_values: [2.0, 1.0, 1.0], output_dense_shape: [2, 3]}
ops:
  SparseReduceSum:
    <<: *reduce
    summary: Adds up a sparse array along some axes, giving a dense one.
    kernel: reductions.reduce_to_dense(np.add, (input_indices, input_values, input_shape), reduction_axes, keep_dims)
    gradient:
      input_values: rules.spread_dense(grad, input_indices, input_shape, reduction_axes)
    examples:
      - {args: *rows, returns: [3, 0, -4]}

  SparseReduceSumSparse:
    <<: *reduce_to_sparse
    summary: Adds up a sparse array along some axes, giving a sparse one.
    kernel: reductions.reduce_to_sparse(np.add, (input_indices, input_values, input_shape), reduction_axes, keep_dims)
    gradient:
      input_values: rules.spread_sparse(grad.output_values, input_indices, input_shape, reduction_axes)
    examples:
      - {args: *rows, returns: {output_indices: [[0], [2]], output_values: [3, -4], output_shape: [3]}}

  SparseReduceMax:
    <<: *reduce
    summary: Takes the greatest listed value of a sparse array along some axes, giving a dense one.
    attrs: *real_attrs
    kernel: reductions.reduce_to_dense(np.maximum, (input_indices, input_values, input_shape), reduction_axes, keep_dims)
    gradient:
      input_values: |
        grads, maxima = [rules.spread_dense(each, input_indices, input_shape, reduction_axes) for each in (grad, output)]
        rules.share_among_maxima(grads, maxima, input_values, input_indices, input_shape, reduction_axes)
    examples:
      - {args: *rows, returns: [2, 0, -4]}

  SparseReduceMaxSparse:
    <<: *reduce_to_sparse
    summary: Takes the greatest listed value of a sparse array along some axes, giving a sparse one.
    attrs: *real_attrs
    kernel: reductions.reduce_to_sparse(np.maximum, (input_indices, input_values, input_shape), reduction_axes, keep_dims)
    gradient:
      input_values: |
        grads, maxima = [rules.spread_sparse(each, input_indices, input_shape, reduction_axes) for each in (grad.output_values, output_values)]
        rules.share_among_maxima(grads, maxima, input_values, input_indices, input_shape, reduction_axes)
    examples:
      - {args: *rows, returns: {output_indices: [[0], [2]], output_values: [2, -4], output_shape: [3]}}

  SparseSoftmax:
    summary: Takes the softmax of the listed values in each innermost row of a sparse array.
    inputs: {sp_indices: *indices, sp_values: *values, sp_shape: *shape}
    outputs:
      output: {type: T, description: "The new values, in row-major order, `[values]`."}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [quiet, widen]
    requires:
      rank(sp_indices) == 2 and shape(sp_indices) == shape(sp_values) + shape(sp_shape): *fit
    shape: shape(sp_values)
    kernel: reductions.softmax(sp_indices, sp_values, sp_shape)
    gradient: opwright.rules.sparse.reductions:softmax_gradient
    examples:
      - {args: {sp_indices: [[0, 0], [0, 2], [1, 1]], sp_values: [3.0, 3.0, 9.0], sp_shape: [2, 3]}, returns: [0.5, 0.5, 1.0]}
    samples:
      - {sp_indices: [[1, 1], [0, 0], [0, 2]], sp_values: {shape: [3]}, sp_shape: [2, 3]}

  SparseBincount:
    summary: Counts how often each number occurs in a sparse vector, or in each row of a sparse matrix.
    description: Numbers from `size` on are left out.
    inputs:
      indices: *indices
      values: {type: Tidx, description: "The number at each index, `[values]`."}
      dense_shape: *shape
      size: {type: Tidx, static: true, description: "The number of bins, a scalar."}
      weights: {<<: *weights, type: T}
    outputs:
      output: {type: T, description: "The count of each number: `[size]` for a vector, and otherwise `[rows, size]`."}
    attrs:
      Tidx: *index
      T: *amount
      binary_output: {type: bool, default: false, description: Whether to give 1 for every number that occurs.}
    traits: [quiet]
    requires:
      rank(indices) == 2 and shape(indices) == shape(values) + shape(dense_shape): *fit
      rank(size) == 0 and size >= 0: the size must be a scalar, and not negative
    shape: (size,) if size(dense_shape) == 1 else (None, size)
    kernel: reductions.count_to_dense(reductions.find_sparse_rows(indices, dense_shape), values, int(size), weights, binary_output)
    examples:
      - args: {indices: [[0, 0], [0, 1], [1, 0]], values: [1, 1, 2], dense_shape: [2, 2], size: 3, weights: []}
        returns: [[0.0, 2.0, 0.0], [0.0, 0.0, 1.0]]
    samples:
      - {indices: [[0, 0], [0, 1], [1, 0]], values: [1, 5, 2], dense_shape: [2, 2], size: 3, weights: {shape: [3]}}

  RaggedBincount:
    summary: Counts how often each number occurs in each row of a ragged array.
    description: Numbers from `size` on are left out.
    inputs:
      splits: {type: int64, description: "Where each row starts in `values`, and then the end, `[rows + 1]`."}
      values: {type: Tidx, description: "The numbers of all rows, one row after another, as a vector."}
      size: {type: Tidx, static: true, description: "The number of bins, a scalar."}
      weights: {type: T, description: "What each value counts for, in the shape of `values`. If it is empty, each counts once."}
    outputs:
      output: {type: T, description: "The count of each number in each row, `[rows, size]`."}
    attrs:
      Tidx: *index
      T: *amount
      binary_output: {type: bool, default: false, description: Whether to give 1 for every number that occurs.}
    traits: [quiet]
    requires:
      rank(splits) == 1 and rank(values) == 1 and rank(weights) == 1: the splits, values and weights must be vectors
      rank(size) == 0 and size >= 0: the size must be a scalar, and not negative
    shape: (shape(splits)[0] - 1, size)
    kernel: reductions.count_to_dense(reductions.find_ragged_rows(splits, values), values, int(size), weights, binary_output)
    examples:
      - {args: {splits: [0, 3, 4], values: [1, 1, 0, 2], size: 3, weights: []}, returns: [[1.0, 2.0, 0.0], [0.0, 0.0, 1.0]]}
    samples:
      - {splits: [0, 3, 4], values: [1, 1, 5, 2], size: 3, weights: {shape: [4]}}

  DenseCountSparseOutput:
    <<: *count
    summary: Counts how often each number occurs in a vector, or in each row of a matrix, giving a sparse array.
    inputs:
      values: {type: T, description: "The numbers, `[values]` or `[rows, columns]`."}
      weights: *weights
    requires:
      1 <= rank(values) <= 2: the values must be a vector or a matrix
    kernel: reductions.count_to_sparse(reductions.find_dense_rows(values), values, weights, (minlength, maxlength), binary_output)
    examples:
      - {args: {values: [[1, 1], [2, 0]], weights: [], binary_output: false}, returns: *counts}
    samples:
      - {values: [[1, 1], [2, 0]], weights: {shape: [2, 2]}}

  SparseCountSparseOutput:
    <<: *count
    summary: Counts how often each number occurs in a sparse vector, or in each row of a sparse matrix, giving a sparse array.
    inputs: {indices: *indices, values: *values, dense_shape: *shape, weights: *weights}
    requires:
      rank(indices) == 2 and shape(indices) == shape(values) + shape(dense_shape): *fit
    kernel: reductions.count_to_sparse(reductions.find_sparse_rows(indices, dense_shape), values, weights, (minlength, maxlength), binary_output)
    examples:
      - args: &full {indices: [[0, 0], [0, 1], [1, 0], [1, 1]], values: [1, 1, 2, 0], dense_shape: [2, 2], weights: [], binary_output: false}
        returns: *counts
    samples:
      - {<<: *full, weights: {shape: [4]}, binary_output: [false, true]}

  RaggedCountSparseOutput:
    <<: *count
    summary: Counts how often each number occurs in each row of a ragged array, giving a sparse matrix.
    inputs:
      splits: {type: int64, description: "Where each row starts in `values`, and then the end, `[rows + 1]`."}
      values: {type: T, description: "The numbers of all rows, one row after another, `[values]`."}
      weights: *weights
    requires:
      rank(splits) == 1 and rank(values) == 1: the splits and the values must be vectors
    kernel: reductions.count_to_sparse(reductions.find_ragged_rows(splits, values), values, weights, (minlength, maxlength), binary_output)
    examples:
      - {args: {splits: [0, 2, 4], values: [1, 1, 2, 0], weights: [], binary_output: false}, returns: *counts}
    samples:
      - {splits: [0, 3, 4], values: [1, 1, 2, 0], weights: {shape: [4]}}
