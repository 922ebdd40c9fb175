category: sparse
imports:
  sparse: opwright.kernels.sparse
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

  RaggedRange:
    summary: Makes a range for each start, limit and step, as the rows of a ragged array.
    description: Row `i` is `rt_dense_values[rt_nested_splits[i]:rt_nested_splits[i + 1]]`. A scalar input serves every row.
    inputs: {starts: T, limits: T, deltas: T}
    outputs: {rt_nested_splits: Tsplits, rt_dense_values: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64, int32, int64], default: int32}
      Tsplits: {<<: *index, default: int64}
    traits: [quiet]
    requires:
      rank(starts) <= 1 and rank(limits) <= 1 and rank(deltas) <= 1: the inputs must be scalars or vectors
    shape:
      rt_nested_splits: (prod(broadcast(shape(starts), shape(limits), shape(deltas))) + 1,)
      rt_dense_values: (None,)
    kernel: sparse.ragged_range(starts, limits, deltas)
    examples:
      - {args: {starts: [0, 5], limits: [2, 8], deltas: 1}, returns: {rt_nested_splits: [0, 2, 5], rt_dense_values: [0, 1, 5, 6, 7]}}
    samples:
      - {starts: [0, 5, 3], limits: [3, 0, 3], deltas: [2, -2, 1]}

  RaggedBincount:
    summary: Counts how often each number occurs in each row of a ragged array.
    description: Numbers from `size` on are left out.
    inputs:
      splits: {type: int64, description: "Where each row starts in `values`, and then the end."}
      values: Tidx
      size: {type: Tidx, static: true}
      weights: {type: T, description: "What each value counts for. If it is empty, each counts once."}
    outputs: {output: T}
    attrs:
      Tidx: *index
      T: {type: dtype, allowed: [int32, int64, float32, float64]}
      binary_output: {type: bool, default: false, description: Whether to give 1 for every number that occurs.}
    traits: [quiet]
    requires:
      rank(splits) == 1 and rank(values) == 1 and rank(weights) == 1: the splits, values and weights must be vectors
      rank(size) == 0 and size >= 0: the size must be a scalar, and not negative
    shape: (shape(splits)[0] - 1, size)
    kernel: sparse.ragged_bincount(splits, values, int(size), weights, binary_output)
    examples:
      - {args: {splits: [0, 3, 4], values: [1, 1, 0, 2], size: 3, weights: []}, returns: [[1.0, 2.0, 0.0], [0.0, 0.0, 1.0]]}
    samples:
      - {splits: [0, 3, 4], values: [1, 1, 5, 2], size: 3, weights: {shape: [4]}}

  RaggedTensorToTensor:
    summary: Pads or cuts the rows of a ragged array to make a dense one.
    description: |
      Each partition divides the items of the next axis into rows, outermost first. `ROW_SPLITS` lists where each row
      starts, and then the end. `VALUE_ROWIDS` lists each item's row; as the first partition it comes after a
      `FIRST_DIM_SIZE`, which is the number of rows.
    inputs:
      shape: {type: Tshape, static: true, description: "The result's shape. A size of -1, or -1 for the whole, is the least that holds every value."}
      values: T
      default_value: {type: T, description: The padding. It broadcasts to the shape of one value.}
      row_partition_tensors: num_row_partition_tensors * Tindex
    outputs: {result: T}
    attrs:
      T: {type: dtype}
      Tindex: *index
      Tshape: *index
      num_row_partition_tensors: {type: int, minimum: 1}
      row_partition_types: {type: "list[string]", allowed: [FIRST_DIM_SIZE, VALUE_ROWIDS, ROW_SPLITS]}
    requires:
      len(row_partition_types) == num_row_partition_tensors: each partition needs a type
      rank(default_value) < rank(values): the default must have fewer axes than the values
      rank(shape) == 0 or shape(shape) == (len(row_partition_types) - (row_partition_types[0] == "FIRST_DIM_SIZE") + rank(values),): the shape must have a size for each axis
    shape: sparse.ragged_shape(shape, shape(values), row_partition_types)
    kernel: sparse.ragged_to_dense(value(shape), values, default_value, row_partition_tensors, row_partition_types)
    gradient: opwright.rules.sparse:ragged_to_dense_gradient
    examples:
      - args: {shape: -1, values: [1, 2, 3], default_value: 0, row_partition_tensors: [[0, 1, 3]], row_partition_types: [ROW_SPLITS]}
        returns: [[1, 0], [2, 3]]
    samples:
      - {shape: [3, 2, -1], values: {shape: [4, 2]}, default_value: {shape: [2]}, row_partition_tensors: [[0, 1, 4]], row_partition_types: [ROW_SPLITS]}
      - shape: -1
        values: {shape: [3]}
        default_value: {shape: []}
        row_partition_tensors: [3, [0, 2], [0, 1, 3]]
        row_partition_types: [FIRST_DIM_SIZE, VALUE_ROWIDS, ROW_SPLITS]
