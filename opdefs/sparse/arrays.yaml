category: sparse
imports:
  sparse: opwright.kernels.sparse.arrays
shared:
  - &index {type: dtype, allowed: [int32, int64]}
  - &indices {type: int64, description: A row of coordinates for each value.}
ops:
  SparseToDense:
    summary: Makes an array that holds `default_value` everywhere but at the given indices.
    description: A single value goes to every index.
    inputs:
      sparse_indices: {type: Tindices, description: "A row of coordinates for each value; for a vector, a number will do."}
      output_shape: {type: Tindices, static: true}
      sparse_values: T
      default_value: T
    outputs: {dense: T}
    attrs:
      validate_indices: {type: bool, default: true, description: Whether to refuse indices that are repeated or out of order.}
      T: {type: dtype}
      Tindices: *index
    requires:
      rank(output_shape) == 1 and rank(default_value) == 0: the shape must be a vector, and the default a scalar
      rank(sparse_indices) <= 2: the indices must have at most two axes
    shape: output_shape
    kernel: sparse.to_dense(sparse_indices, value(output_shape), sparse_values, default_value, validate_indices)
    gradient:
      sparse_values: unbroadcast(GatherNd(grad, Reshape(sparse_indices, [-1, Size(output_shape)])), sparse_values)
      default_value: Sum(Reshape(grad * SparseToDense(sparse_indices, output_shape, Cast(0, T), Cast(1, T), False), [-1]), 0)
    examples:
      - {args: {sparse_indices: [[0, 1], [1, 0]], output_shape: [2, 2], sparse_values: [5, 7], default_value: 0}, returns: [[0, 5], [7, 0]]}
    samples:
      - {sparse_indices: [[0, 1], [1, 0]], output_shape: [2, 3], sparse_values: {shape: [2]}, default_value: {shape: []}}
      - {sparse_indices: [0, 2], output_shape: [4], sparse_values: {shape: []}, default_value: {shape: []}}

  SparseReshape:
    summary: Renumbers the indices of a sparse array for another shape of as many elements.
    description: The values keep their order. One size in `new_shape` may be -1, and is then worked out.
    inputs: {input_indices: *indices, input_shape: int64, new_shape: int64}
    outputs: {output_indices: int64, output_shape: int64}
    requires:
      rank(input_indices) == 2 and rank(new_shape) == 1: the indices must be a matrix, and the new shape a vector
      shape(input_shape) == (shape(input_indices)[1],): there must be a size for each column of the indices
    shape: {output_indices: "(shape(input_indices)[0], shape(new_shape)[0])", output_shape: shape(new_shape)}
    kernel: sparse.reshape(input_indices, input_shape, new_shape)
    examples:
      - {args: {input_indices: [[1, 0]], input_shape: [2, 3], new_shape: [-1, 2]}, returns: {output_indices: [[1, 1]], output_shape: [3, 2]}}

  SparseFillEmptyRows:
    summary: Puts `default_value` at the start of each row of a sparse array that has no value.
    description: The result is ordered by row. `reverse_index_map` says where each of `values` went.
    inputs: {indices: *indices, values: T, dense_shape: int64, default_value: T}
    outputs: {output_indices: int64, output_values: T, empty_row_indicator: bool, reverse_index_map: int64}
    attrs:
      T: {type: dtype}
    requires:
      rank(values) == 1 and rank(dense_shape) == 1 and rank(default_value) == 0: the values and the shape must be vectors, and the default a scalar
      shape(indices) == shape(values) + shape(dense_shape): the indices must have a row for each value and a column for each axis
    shape:
      output_indices: (None, shape(dense_shape)[0])
      output_values: (None,)
      empty_row_indicator: (None,)
      reverse_index_map: shape(values)
    kernel: sparse.fill_empty_rows(indices, values, dense_shape, default_value)
    gradient:
      values: GatherV2(grad.output_values, reverse_index_map, 0)
      default_value: Sum(TensorScatterUpdate(grad.output_values, ExpandDims(reverse_index_map, 1), ZerosLike(values)), 0)
    examples:
      - args: {indices: [[1, 2]], values: [7], dense_shape: [2, 3], default_value: -1}
        returns: {output_indices: [[0, 0], [1, 2]], output_values: [-1, 7], empty_row_indicator: [true, false], reverse_index_map: [1]}
    samples:
      - {indices: [[2, 1], [0, 1], [2, 0]], values: {shape: [3]}, dense_shape: [4, 2], default_value: {shape: []}}
