category: array
imports:
  axes: opwright.kernels.shared.axes
  kernels: opwright.kernels.array.searching
  rules: opwright.rules.array.searching
shared:
  - &index {type: dtype, allowed: [int32, int64], default: int32}
  - &comparable {type: dtype, allowed: [floating, integer, bool, string]}
  - &of_vector
    inputs:
      x: {type: T, description: A vector.}
    attrs: {T: *comparable, out_idx: *index}
    traits: [widen]
    requires:
      rank(x) == 1: x must be a vector
    gradient:
      x: rules.unique_gradient(grad.y, x, idx, [0])
    samples:
      - {x: {shape: [5]}}
      - {x: {shape: [8], range: [0, 4], dtype: int32}}
      - {x: {shape: [200], range: [0, 20], dtype: int64}, out_idx: int64}
  - &along_axis
    inputs:
      x: {type: T, description: An array with at least one axis.}
      axis: {type: Taxis, static: true, description: "A vector of one axis, which may be empty if `x` is a vector."}
    attrs:
      T: *comparable
      Taxis: {<<: *index, default: int64}
      out_idx: *index
    traits: [widen]
    requires:
      shape(axis) == (1,) or (shape(axis) == (0,) and rank(x) == 1): axis must hold one axis, or none if x is a vector
    gradient:
      x: rules.unique_gradient(grad.y, x, idx, axis)
    samples:
      - {x: {shape: [3, 2]}, axis: {choices: [[0], [-1]]}}
      - {x: {shape: [5, 2], range: [0, 2], dtype: int32}, axis: {choices: [[0], [-1]]}}
  - &bound
    inputs:
      sorted_inputs: {type: T, description: "Rows in ascending order, `[rows, n]`. The order is not checked."}
      values: {type: T, description: "For each of those rows the values to look up in it, `[rows, count]`."}
    outputs:
      output: {type: out_type, description: "The positions within each row, shaped like `values`."}
    attrs: {T: *comparable, out_type: *index}
    traits: [widen]
    requires:
      rank(sorted_inputs) == 2 and rank(values) == 2: both inputs must be matrices
      shape(sorted_inputs)[0] == shape(values)[0]: both inputs must have the same number of rows
      shape(sorted_inputs)[1] < axes.max_indexable_length(out_type): the rows must not be too long for `out_type`
    shape: (*merge((shape(sorted_inputs)[0],), (shape(values)[0],)), shape(values)[1])
    samples:
      - {sorted_inputs: [[-1.0, 0.0, 0.0, 1.0], [0.5, 1.0, 2.0, 3.0]], values: {shape: [2, 3], dtype: float64}}
      - {sorted_inputs: [[ash, elm, oak]], values: [[elm, yew]]}
ops:
  Unique:
    <<: *of_vector
    summary: Finds the distinct elements of a vector, in order of first appearance.
    description: "`y[idx]` is `x` again. Each NaN is distinct, and the two zeros are one. The gradient goes to first appearances."
    outputs:
      y: {type: T, description: "The distinct elements, as a vector."}
      idx: {type: out_idx, description: "For each element of `x`, its position in `y`."}
    shape: {y: "(None,)", idx: "(size(x),)"}
    kernel: kernels.unique(x)
    examples:
      - {args: {x: [7, 3, 7]}, returns: [[7, 3], [0, 1, 0]]}

  UniqueWithCounts:
    <<: *of_vector
    summary: Finds the distinct elements of a vector, and how often each occurs.
    description: "`y` and `idx` are those of `Unique`."
    outputs:
      y: {type: T, description: "The distinct elements, as a vector."}
      idx: {type: out_idx, description: "For each element of `x`, its position in `y`."}
      count: {type: out_idx, description: A vector of how often each entry of `y` occurs in `x`.}
    shape: {y: "(None,)", idx: "(size(x),)", count: "(None,)"}
    kernel: kernels.unique_with_counts(x)
    examples:
      - {args: {x: [7, 3, 7]}, returns: [[7, 3], [0, 1, 0], [2, 1]]}

  UniqueV2:
    <<: *along_axis
    summary: Finds the distinct slices along an axis, in order of first appearance.
    description: Gathering `idx` from `y` along that axis gives `x` again.
    outputs:
      y: {type: T, description: "The distinct slices, shaped like `x` along every other axis."}
      idx: {type: out_idx, description: "For each slice of `x`, its position in `y`, as a vector."}
    shape: &sliced
      y: axes.replace_axis(shape(x), sum(axis), None)
      idx: (shape(x)[sum(axis)],)
    kernel: kernels.unique(x, sum(axis.tolist()))
    examples:
      - {args: {x: [[1, 2], [0, 5], [1, 2]], axis: [0]}, returns: [[[1, 2], [0, 5]], [0, 1, 0]]}

  UniqueWithCountsV2:
    <<: *along_axis
    summary: Finds the distinct slices along an axis, and how often each occurs.
    description: "`y` and `idx` are those of `UniqueV2`."
    outputs:
      y: {type: T, description: "The distinct slices, shaped like `x` along every other axis."}
      idx: {type: out_idx, description: "For each slice of `x`, its position in `y`, as a vector."}
      count: {type: out_idx, description: A vector of how often each entry of `y` occurs in `x`.}
    shape:
      <<: *sliced
      count: (None,)
    kernel: kernels.unique_with_counts(x, sum(axis.tolist()))
    examples:
      - {args: {x: [[1, 2], [0, 5], [1, 2]], axis: [0]}, returns: [[[1, 2], [0, 5]], [0, 1, 0], [2, 1]]}

  ListDiff:
    summary: Finds the elements of `x` that are not in `y`, and their positions.
    description: They keep their order, and their repeats. NaN is in no vector.
    inputs:
      x: {type: T, description: The vector to keep elements of.}
      y: {type: T, description: A vector of the values to leave out.}
    outputs:
      out: {type: T, description: "The elements that are kept, as a vector."}
      idx: {type: out_idx, description: Their positions in `x`.}
    attrs: {T: *comparable, out_idx: *index}
    traits: [widen]
    requires:
      rank(x) == 1 and rank(y) == 1: both inputs must be vectors
    shape: ((None,), (None,))
    kernel: kernels.find_missing(x, y)
    gradient:
      x: rules.list_diff_gradient(grad.out, shape(x), idx)
      y: none
    examples:
      - {args: {x: [5, 6, 7, 5], y: [6]}, returns: [[5, 7, 5], [0, 2, 3]]}
    samples:
      - {x: {shape: [5], range: [0, 4]}, y: {shape: [2], range: [0, 4]}}

  LowerBound:
    <<: *bound
    summary: Finds the first place at which each value could be inserted into a sorted row.
    description: That is the number of elements of the row that are less than the value.
    kernel: kernels.find_insertion_points(sorted_inputs, values, "left")
    examples:
      - {args: {sorted_inputs: [[1, 3, 3, 5]], values: [[3, 9]]}, returns: [[1, 4]]}

  UpperBound:
    <<: *bound
    summary: Finds the last place at which each value could be inserted into a sorted row.
    description: That is the number of elements of the row that are not greater than the value.
    kernel: kernels.find_insertion_points(sorted_inputs, values, "right")
    examples:
      - {args: {sorted_inputs: [[1, 3, 3, 5]], values: [[3, 0]]}, returns: [[3, 0]]}

  UnravelIndex:
    summary: Turns positions in a flattened array into coordinates.
    description: The result has a row per axis. Positions count in row-major order, and must lie within the array.
    inputs:
      indices: {type: Tidx, description: "Positions in the flattened array: a scalar, or a vector."}
      dims: {type: Tidx, static: true, description: The shape of the array.}
    outputs:
      output: {type: Tidx, description: "The coordinates, `[len(dims), *indices.shape]`."}
    attrs: {Tidx: *index}
    requires:
      rank(indices) <= 1: indices must be a scalar or a vector
      rank(dims) == 1 and all(length > 0 for length in dims): dims must be a vector of positive sizes
    shape: (size(dims), *shape(indices))
    kernel: kernels.unravel_index(indices, dims.tolist())
    examples:
      - {args: {indices: [5, 1], dims: [2, 3]}, returns: [[1, 0], [2, 1]]}
    samples:
      - {indices: {choices: [7, [0, 23, 10]]}, dims: [2, 3, 4]}
