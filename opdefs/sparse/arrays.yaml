category: sparse
imports:
  arrays: opwright.kernels.sparse.arrays
shared:
  - &input_shape {type: int64, description: "The sparse array's shape, `[rank]`."}
  - &index {type: dtype, allowed: [int32, int64]}
  - &indices {type: int64, description: "A row of coordinates for each value, `[values, rank]`."}
  - &values {type: T, description: "The value at each index, `[values]`."}
ops:
  SparseToDense:
    summary: Makes an array that holds `default_value` everywhere but at the given indices.
    description: A single value goes to every index.
    inputs:
      sparse_indices: {type: Tindices, description: "A row of coordinates for each value; for a vector, a number will do."}
      output_shape: {type: Tindices, static: true, description: "The shape of the result, `[rank]`."}
      sparse_values: {type: T, description: "A value for each index, `[values]`, or one scalar for all."}
      default_value: {type: T, description: The scalar that goes everywhere else.}
    outputs:
      dense: {type: T, description: An array of shape `output_shape`.}
    attrs:
      validate_indices: {type: bool, default: true, description: Whether to refuse indices that are repeated or out of order.}
      T: {type: dtype}
      Tindices: *index
    requires:
      rank(output_shape) == 1 and rank(default_value) == 0: the shape must be a vector, and the default a scalar
      rank(sparse_indices) <= 2: the indices must have at most two axes
    shape: output_shape
    kernel: arrays.to_dense(sparse_indices, value(output_shape), sparse_values, default_value, validate_indices)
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
    inputs:
      input_indices: *indices
      input_shape: *input_shape
      new_shape: {type: int64, description: "The shape to give it, `[new rank]`."}
    outputs:
      output_indices: {type: int64, description: "The coordinates of each value in the new shape, `[values, new rank]`."}
      output_shape: {type: int64, description: "`new_shape`, with any -1 worked out."}
    requires:
      rank(input_indices) == 2 and rank(new_shape) == 1: the indices must be a matrix, and the new shape a vector
      shape(input_shape) == (shape(input_indices)[1],): there must be a size for each column of the indices
    shape: {output_indices: "(shape(input_indices)[0], shape(new_shape)[0])", output_shape: shape(new_shape)}
    kernel: arrays.reshape(input_indices, input_shape, new_shape)
    examples:
      - {args: {input_indices: [[1, 0]], input_shape: [2, 3], new_shape: [-1, 2]}, returns: {output_indices: [[1, 1]], output_shape: [3, 2]}}

  SparseFillEmptyRows:
    summary: Puts `default_value` at the start of each row of a sparse array that has no value.
    description: The result is ordered by row.
    inputs:
      indices: *indices
      values: {type: T, description: "The value at each index, `[values]`."}
      dense_shape: *input_shape
      default_value: {type: T, description: The scalar to put in each empty row.}
    outputs:
      output_indices: {type: int64, description: "The old and the added indices, `[values + empty rows, rank]`."}
      output_values: {type: T, description: "The value at each of those indices, `[values + empty rows]`."}
      empty_row_indicator: {type: bool, description: "Whether each row was empty, `[dense_shape[0]]`."}
      reverse_index_map: {type: int64, description: "Where each of `values` is in `output_values`, `[values]`."}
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
    kernel: arrays.fill_empty_rows(indices, values, dense_shape, default_value)
    gradient:
      values: GatherV2(grad.output_values, reverse_index_map, 0)
      default_value: Sum(TensorScatterUpdate(grad.output_values, ExpandDims(reverse_index_map, 1), ZerosLike(values)), 0)
    examples:
      - args: {indices: [[1, 2]], values: [7], dense_shape: [2, 3], default_value: -1}
        returns: {output_indices: [[0, 0], [1, 2]], output_values: [-1, 7], empty_row_indicator: [true, false], reverse_index_map: [1]}
    samples:
      - {indices: [[2, 1], [0, 1], [2, 0]], values: {shape: [3]}, dense_shape: [4, 2], default_value: {shape: []}}

  SparseReorder:
    summary: Puts the values of a sparse array in row-major order, which the other sparse ops expect.
    inputs: {input_indices: *indices, input_values: *values, input_shape: *input_shape}
    outputs:
      output_indices: {type: int64, description: "The indices in row-major order, `[values, rank]`."}
      output_values: {type: T, description: "The value at each of those indices, `[values]`."}
    attrs: {T: dtype}
    requires:
      rank(input_indices) == 2 and shape(input_indices) == shape(input_values) + shape(input_shape): &fit the indices must have a row for each value and a column for each axis
    shape: {output_indices: shape(input_indices), output_values: shape(input_values)}
    kernel: arrays.reorder(input_indices, input_values)
    gradient: opwright.rules.sparse.arrays:reorder_gradient
    examples:
      - args: {input_indices: [[1, 0], [0, 1]], input_values: [5, 7], input_shape: [2, 2]}
        returns: {output_indices: [[0, 1], [1, 0]], output_values: [7, 5]}
    samples:
      - {input_indices: [[1, 0], [0, 2], [0, 1]], input_values: {shape: [3]}, input_shape: [2, 3]}

  SparseConcat:
    summary: Joins sparse arrays along an axis.
    description: Their shapes must agree along the other axes. The result is in row-major order.
    inputs:
      indices: {type: N * int64, description: "For each array, a row of coordinates for each value, `[values, rank]`."}
      values: {type: N * T, description: "For each array, the value at each index, `[values]`."}
      shapes: {type: N * int64, description: "The shape of each array, `[rank]`."}
    outputs: &sparse_result
      output_indices: {type: int64, description: "A row of coordinates for each value of the result, `[values, rank]`."}
      output_values: {type: T, description: "The value at each of those indices, `[values]`."}
      output_shape: {type: int64, description: "The shape of the result, `[rank]`."}
    attrs:
      concat_dim: {type: int, description: The axis to join along. A negative one counts from the end.}
      N: {type: int, minimum: 2}
      T: dtype
    requires:
      all(rank(i) == 2 and shape(i) == shape(v) + shape(s) for i, v, s in zip(indices, values, shapes)): *fit
      all(shape(s) == shape(shapes[0]) for s in shapes): the arrays must have one rank
      -size(shapes[0]) <= concat_dim < size(shapes[0]): the axis is out of range
    shape:
      output_indices: (sum(size(v) for v in values), size(shapes[0]))
      output_values: (sum(size(v) for v in values),)
      output_shape: shape(shapes[0])
    kernel: arrays.concatenate(indices, values, shapes, concat_dim)
    gradient: opwright.rules.sparse.arrays:concatenate_gradient
    examples:
      - args: {indices: [[[1, 0]], [[0, 0]]], values: [[5], [7]], shapes: [[2, 1], [2, 3]], concat_dim: 1}
        returns: {output_indices: [[0, 1], [1, 0]], output_values: [7, 5], output_shape: [2, 4]}
    samples:
      - {indices: [[[0, 1], [1, 0]], [[0, 0]]], values: [{shape: [2]}, {shape: [1]}], shapes: [[2, 2], [2, 2]], concat_dim: [0, -1]}

  SparseSlice:
    summary: Takes a block out of a sparse array.
    description: A block that would pass the end of an axis stops there.
    inputs:
      indices: *indices
      values: *values
      shape: *input_shape
      start: {type: int64, description: "The coordinates of the block's first element, `[rank]`."}
      size: {type: int64, description: "The block's shape, `[rank]`."}
    outputs: *sparse_result
    attrs: {T: dtype}
    requires:
      rank(indices) == 2 and shape(indices) == shape(values) + shape(shape): *fit
      shape(start) == shape(shape) and shape(size) == shape(shape): there must be a start and a size for each axis
    shape: {output_indices: "(None, size(shape))", output_values: "(None,)", output_shape: shape(shape)}
    kernel: arrays.take_slice(indices, values, shape, start, size)
    gradient: opwright.rules.sparse.arrays:slice_gradient
    examples:
      - args: {indices: [[0, 0], [1, 2]], values: [5, 7], shape: [2, 3], start: [0, 1], size: [2, 9]}
        returns: {output_indices: [[1, 1]], output_values: [7], output_shape: [2, 2]}
    samples:
      - {indices: [[0, 0], [0, 1], [1, 2]], values: {shape: [3]}, shape: [2, 3], start: [0, 1], size: [2, 2]}

  SparseSplit:
    summary: Cuts a sparse array into parts along an axis.
    description: If the axis does not divide evenly, the first parts are longer by one.
    inputs:
      split_dim: {type: int64, description: "The axis to cut, a scalar. A negative one counts from the end."}
      indices: *indices
      values: *values
      shape: *input_shape
    outputs:
      output_indices: {type: num_split * int64, description: "For each part, a row of coordinates for each value, `[values, rank]`."}
      output_values: {type: num_split * T, description: "For each part, the value at each index, `[values]`."}
      output_shape: {type: num_split * int64, description: "The shape of each part, `[rank]`."}
    attrs:
      num_split: {type: int, minimum: 1, description: The number of parts.}
      T: dtype
    requires:
      rank(split_dim) == 0: the axis must be a scalar
      rank(indices) == 2 and shape(indices) == shape(values) + shape(shape): *fit
    shape: {output_indices: "(None, size(shape))", output_values: "(None,)", output_shape: shape(shape)}
    kernel: arrays.split(int(split_dim), indices, values, shape, num_split)
    gradient: opwright.rules.sparse.arrays:split_gradient
    examples:
      - args: {split_dim: 0, indices: [[0], [2]], values: [5, 7], shape: [3], num_split: 2}
        returns: {output_indices: [[[0]], [[0]]], output_values: [[5], [7]], output_shape: [[2], [1]]}
    samples:
      - {split_dim: 1, indices: [[0, 0], [0, 2], [1, 1]], values: {shape: [3]}, shape: [2, 3], num_split: 2}
