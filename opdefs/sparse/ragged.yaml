category: sparse
imports:
  ragged: opwright.kernels.sparse.ragged
shared:
  - &index {type: dtype, allowed: [int32, int64]}
  - &nested_splits {type: RAGGED_RANK * Tsplits, description: "For each ragged axis, outermost first, where each row starts and then the end, `[rows + 1]`."}
  - &flat_values {type: T, description: "The items of the innermost rows, one after another along the first axis."}
ops:
  RaggedRange:
    summary: Makes a range for each start, limit and step, as the rows of a ragged array.
    description: Row `i` is `rt_dense_values[rt_nested_splits[i]:rt_nested_splits[i + 1]]`. A scalar input serves every row.
    inputs:
      starts: {type: T, description: "The first number of each row, `[rows]` or a scalar."}
      limits: {type: T, description: "The number that each row stops short of, `[rows]` or a scalar."}
      deltas: {type: T, description: "The step of each row, `[rows]` or a scalar."}
    outputs:
      rt_nested_splits: {type: Tsplits, description: "Where each row starts in `rt_dense_values`, and then the end, `[rows + 1]`."}
      rt_dense_values: {type: T, description: "The numbers of all rows, one row after another, as a vector."}
    attrs:
      T: {type: dtype, allowed: [float32, float64, int32, int64], default: int32}
      Tsplits: {<<: *index, default: int64}
    traits: [quiet]
    requires:
      rank(starts) <= 1 and rank(limits) <= 1 and rank(deltas) <= 1: the inputs must be scalars or vectors
    domain:
      deltas != 0: a step is zero
    shape:
      rt_nested_splits: (prod(broadcast(shape(starts), shape(limits), shape(deltas))) + 1,)
      rt_dense_values: (None,)
    kernel: ragged.make_ranges(starts, limits, deltas)
    examples:
      - {args: {starts: [0, 5], limits: [2, 8], deltas: 1}, returns: {rt_nested_splits: [0, 2, 5], rt_dense_values: [0, 1, 5, 6, 7]}}
    samples:
      - {starts: [0, 5, 3], limits: [3, 0, 3], deltas: [2, -2, 1]}

  RaggedTensorToTensor:
    summary: Pads or cuts the rows of a ragged array to make a dense one.
    description: |
      Each partition divides the items of the next axis into rows, outermost first. `ROW_SPLITS` lists where each row
      starts, and then the end. `VALUE_ROWIDS` lists each item's row; as the first partition it comes after a
      `FIRST_DIM_SIZE`, which is the number of rows.
    inputs:
      shape: {type: Tshape, static: true, description: "The result's shape. A size of -1, or -1 for the whole, is the least that holds every value."}
      values: {type: T, description: "The items of the innermost rows, one after another along the first axis."}
      default_value: {type: T, description: The padding. It broadcasts to the shape of one value.}
      row_partition_tensors: {type: num_row_partition_tensors * Tindex, description: "The partitions, outermost first, each of the kind that `row_partition_types` names. `FIRST_DIM_SIZE` is a scalar, and the others are vectors."}
    outputs:
      result: {type: T, description: The dense array. Its last axes are those of one value.}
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
    shape: ragged.infer_dense_shape(shape, shape(values), row_partition_types)
    kernel: ragged.to_dense(value(shape), values, default_value, row_partition_tensors, row_partition_types)
    gradient: opwright.rules.sparse.ragged:to_dense_gradient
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

  RaggedGather:
    summary: Takes rows of a ragged array by index.
    inputs:
      params_nested_splits: {<<: *nested_splits, type: PARAMS_RAGGED_RANK * Tsplits}
      params_dense_values: {<<: *flat_values, type: Tvalues}
      indices: {type: Tindices, description: "The numbers of the outermost rows to take, in any shape."}
    outputs:
      output_nested_splits: {type: OUTPUT_RAGGED_RANK * Tsplits, description: "The result's splits, each a vector. The axes of `indices` take the place of the first axis."}
      output_dense_values: {type: Tvalues, description: "The result's items, one after another along the first axis."}
    attrs:
      Tvalues: dtype
      Tindices: *index
      Tsplits: {<<: *index, default: int64}
      PARAMS_RAGGED_RANK: {type: int, minimum: 1}
      OUTPUT_RAGGED_RANK: {type: int, minimum: 0, description: "The number of the result's ragged axes: that of the input's, plus `rank(indices) - 1`."}
    requires:
      PARAMS_RAGGED_RANK + rank(indices) - 1 == OUTPUT_RAGGED_RANK: "`OUTPUT_RAGGED_RANK` must be the number of splits, plus the rank of the indices, less one"
    shape: {output_nested_splits: "(None,)", output_dense_values: "(None, *shape(params_dense_values)[1:])"}
    kernel: ragged.gather(params_nested_splits, params_dense_values, indices)
    gradient: opwright.rules.sparse.ragged:gather_gradient
    examples:
      - args: {params_nested_splits: [[0, 1, 3]], params_dense_values: [5, 6, 7], indices: [1, 1, 0], OUTPUT_RAGGED_RANK: 1}
        returns: {output_nested_splits: [[0, 2, 4, 5]], output_dense_values: [6, 7, 6, 7, 5]}
    samples:
      - {params_nested_splits: [[0, 1, 3], [0, 2, 2, 3]], params_dense_values: {shape: [3, 2]}, indices: [[1, 1]], OUTPUT_RAGGED_RANK: 3}

  RaggedTensorToSparse:
    summary: Lists the elements of a ragged array as a sparse one.
    inputs: {rt_nested_splits: *nested_splits, rt_dense_values: *flat_values}
    outputs:
      sparse_indices: {type: int64, description: "The coordinates of each element, in row-major order, `[elements, rank]`."}
      sparse_values: {type: T, description: "The elements, `[elements]`."}
      sparse_dense_shape: {type: int64, description: "The least shape that holds them, `[rank]`."}
    attrs:
      RAGGED_RANK: {type: int, minimum: 1}
      T: dtype
      Tsplits: {<<: *index, default: int64}
    shape:
      sparse_indices: (size(rt_dense_values), RAGGED_RANK + rank(rt_dense_values))
      sparse_values: (size(rt_dense_values),)
      sparse_dense_shape: (RAGGED_RANK + rank(rt_dense_values),)
    kernel: ragged.to_sparse(rt_nested_splits, rt_dense_values)
    gradient:
      rt_dense_values: Reshape(grad.sparse_values, Shape(rt_dense_values))
    examples:
      - args: {rt_nested_splits: [[0, 1, 3]], rt_dense_values: [5, 6, 7]}
        returns: {sparse_indices: [[0, 0], [1, 0], [1, 1]], sparse_values: [5, 6, 7], sparse_dense_shape: [2, 2]}
    samples:
      - {rt_nested_splits: [[0, 1, 3], [0, 2, 2, 3]], rt_dense_values: {shape: [3, 2]}}

  RaggedFillEmptyRows:
    summary: Puts `default_value` in each row of a ragged array that has no value.
    inputs:
      value_rowids: {type: int64, description: "The row of each value, `[values]`."}
      values: {type: T, description: "The values, `[values]`."}
      nrows: {type: int64, description: "The number of rows, a scalar."}
      default_value: {type: T, description: The scalar to put in each empty row.}
    outputs:
      output_value_rowids: {type: int64, description: "The row of each old and added value, in order, `[values + empty rows]`."}
      output_values: {type: T, description: "The old and the added values, `[values + empty rows]`."}
      empty_row_indicator: {type: bool, description: "Whether each row was empty, `[nrows]`."}
      reverse_index_map: {type: int64, description: "Where each of `values` is in `output_values`, `[values]`."}
    attrs: {T: dtype}
    decomposition: |
      filled = SparseFillEmptyRows(ExpandDims(value_rowids, 1), values, ExpandDims(nrows, 0), default_value)
      Reshape(filled[0], [-1]), filled[1], filled[2], filled[3]
    examples:
      - args: {value_rowids: [1], values: [7], nrows: 2, default_value: -1}
        returns: {output_value_rowids: [0, 1], output_values: [-1, 7], empty_row_indicator: [true, false], reverse_index_map: [1]}
    samples:
      - {value_rowids: [0, 2, 2], values: {shape: [3]}, nrows: 4, default_value: {shape: []}}
