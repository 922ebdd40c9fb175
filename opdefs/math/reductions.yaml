category: math
imports:
  axes: opwright.kernels.shared.axes
  fx: opwright.rules.formulas
  kernels: opwright.kernels.math.reductions
  rules: opwright.rules.math.reductions
shared:
  - &axes {type: Tidx, parameter: axis, static: true, description: "The axis, or axes, to reduce."}
  - &keep_dims {type: bool, default: false, description: Whether reduced axes stay with size one.}
  - &index_type {type: dtype, allowed: [int32, int64], default: int32}
  - &reduction
    inputs:
      input: {type: T, description: "The numbers to reduce, in any shape that has the given axes."}
      reduction_indices: *axes
    outputs:
      output: {type: T, description: "Shaped like `input` without the reduced axes, or with `keep_dims` with size one along them."}
    attrs:
      keep_dims: *keep_dims
      T: {type: dtype, allowed: [number]}
      Tidx: *index_type
    traits: [widen]
    requires:
      axes.are_distinct(reduction_indices, rank(input)): no axis may be out of range or repeated
    shape: axes.reduce_shape(shape(input), reduction_indices, keep_dims)
    samples:
      - {input: {shape: [2, 3, 2]}, axis: {choices: [0, -1, [0, 2], [], [0, 1, 2]]}}
  - &extreme
    <<: *reduction
    attrs:
      keep_dims: *keep_dims
      T: {type: dtype, allowed: [floating, integer]}
      Tidx: *index_type
    gradient:
      input: rules.extreme_gradient(grad, input, output, reduction_indices, keep_dims)
  - &logical
    <<: *reduction
    inputs:
      input: {type: bool, description: "The booleans to reduce, in any shape that has the given axes."}
      reduction_indices: *axes
    outputs:
      output: {type: bool, description: "Shaped like `input` without the reduced axes, or with `keep_dims` with size one along them."}
    attrs: {keep_dims: *keep_dims, Tidx: *index_type}
    traits: []
  - &position
    description: Of equal elements the first is chosen. A NaN counts as the infinity that loses.
    inputs:
      input: {type: T, description: "The array to search, which must not be empty along the axis."}
      dimension: {type: Tidx, static: true, description: The axis to search along.}
    outputs:
      output: {type: output_type, description: "The indices, shaped like `input` without that axis."}
    traits: [widen]
    requires:
      rank(dimension) == 0: the axis must be a scalar
      -rank(input) <= dimension < rank(input): the axis must be in range
      shape(input)[dimension] > 0: the axis must not be empty
      shape(input)[dimension] <= axes.max_indexable_length(output_type): the axis must not be too long for `output_type`
    shape: axes.reduce_shape(shape(input), dimension, False)
    samples:
      - {input: {shape: [2, 3, 4]}, dimension: {choices: [0, 1, -1]}}
ops:
  Sum:
    <<: *reduction
    summary: Adds up the elements along the given axes.
    description: The sum of no elements is zero. Long sums of floats are taken in blocks, which keeps them accurate.
    traits: [widen, linear]
    kernel: kernels.sum_over(input, axes.to_axis_tuple(reduction_indices), keep_dims)
    gradient:
      input: fx.broadcast_like(grad if keep_dims else fx.with_axes_kept(grad, reduction_indices, input), input)
    batching: Sum(input, shifted(reduction_indices), keep_dims)
    examples:
      - {args: {input: [[1, 2], [3, 4]], axis: 0}, returns: [4, 6]}

  Mean:
    <<: *reduction
    summary: Averages the elements along the given axes.
    description: A mean of integers is rounded towards zero. The mean of no elements is NaN, or zero for integers.
    traits: [widen, quiet, linear]
    kernel: kernels.mean(input, axes.to_axis_tuple(reduction_indices), keep_dims)
    gradient:
      input: rules.mean_gradient(grad, input, reduction_indices, keep_dims)
    batching: Mean(input, shifted(reduction_indices), keep_dims)
    examples:
      - {args: {input: [[1.0, 2.0], [3.0, 4.0]], axis: 1}, returns: [1.5, 3.5]}

  Prod:
    <<: *reduction
    summary: Multiplies the elements along the given axes.
    description: The product of no elements is one. Derivatives of every order are exact where elements are zero.
    kernel: kernels.reduce_over(np.multiply, input, axes.to_axis_tuple(reduction_indices), keep_dims, 1, dtype(input))
    gradient:
      input: rules.product_gradient(grad, input, reduction_indices, keep_dims)
    batching: Prod(input, shifted(reduction_indices), keep_dims)
    examples:
      - {args: {input: [[1, 2], [3, 4]], axis: 0}, returns: [3, 8]}

  Max:
    <<: *extreme
    summary: Finds the greatest element along the given axes.
    description: |
      Any NaN makes the result NaN. With no elements the result is minus infinity, or the least integer.
      Elements that tie share the gradient equally.
    kernel: >
      kernels.reduce_over(np.maximum, input, axes.to_axis_tuple(reduction_indices), keep_dims,
      kernels.value_range(dtype(input))[0])
    batching: Max(input, shifted(reduction_indices), keep_dims)
    examples:
      - {args: {input: [[1, 5], [3, 4]], axis: 0}, returns: [3, 5]}

  Min:
    <<: *extreme
    summary: Finds the least element along the given axes.
    description: |
      Any NaN makes the result NaN. With no elements the result is infinity, or the greatest integer.
      Elements that tie share the gradient equally.
    kernel: >
      kernels.reduce_over(np.minimum, input, axes.to_axis_tuple(reduction_indices), keep_dims,
      kernels.value_range(dtype(input))[1])
    batching: Min(input, shifted(reduction_indices), keep_dims)
    examples:
      - {args: {input: [[1, 5], [3, 4]], axis: 0}, returns: [1, 4]}

  EuclideanNorm:
    <<: *reduction
    summary: Takes the square root of the sum of squared magnitudes along the given axes.
    description: |
      The result is right even where the squares themselves would overflow or vanish. For integers it is rounded down.
      Where the norm is zero, so is the gradient.
    traits: [widen, quiet]
    kernel: kernels.euclidean_norm(input, axes.to_axis_tuple(reduction_indices), keep_dims)
    gradient:
      input: rules.norm_gradient(grad, input, output, reduction_indices, keep_dims)
    batching: EuclideanNorm(input, shifted(reduction_indices), keep_dims)
    examples:
      - {args: {input: [[3.0, 4.0], [5.0, 12.0]], axis: 1}, returns: [5.0, 13.0]}

  All:
    <<: *logical
    summary: Tells whether every element along the given axes is true.
    description: With no elements the answer is true.
    kernel: kernels.reduce_over(np.logical_and, input, axes.to_axis_tuple(reduction_indices), keep_dims, True)
    batching: All(input, shifted(reduction_indices), keep_dims)
    examples:
      - {args: {input: [[true, true], [true, false]], axis: 1}, returns: [true, false]}

  Any:
    <<: *logical
    summary: Tells whether at least one element along the given axes is true.
    description: With no elements the answer is false.
    kernel: kernels.reduce_over(np.logical_or, input, axes.to_axis_tuple(reduction_indices), keep_dims, False)
    batching: Any(input, shifted(reduction_indices), keep_dims)
    examples:
      - {args: {input: [[false, false], [true, false]], axis: 1}, returns: [false, true]}

  ArgMax:
    <<: *position
    summary: Finds the index of the greatest element along an axis.
    attrs:
      T: &ordered {type: dtype, allowed: [floating, integer, bool]}
      Tidx: {type: dtype, allowed: [int16, int32, int64], default: int32}
      output_type: {type: dtype, allowed: [int16, uint16, int32, int64], default: int64}
    kernel: kernels.find_extreme(np.ndarray.argmax, input, dimension.item())
    batching: ArgMax(input, shifted(dimension), output_type)
    examples:
      - {args: {input: [[1, 9, 9], [7, 2, 3]], dimension: 1}, returns: [1, 0]}

  ArgMin:
    <<: *position
    summary: Finds the index of the least element along an axis.
    attrs:
      T: *ordered
      Tidx: *index_type
      output_type: {type: dtype, allowed: [int32, int64], default: int64}
    kernel: kernels.find_extreme(np.ndarray.argmin, input, dimension.item())
    batching: ArgMin(input, shifted(dimension), output_type)
    examples:
      - {args: {input: [[1, 9, 1], [7, 2, 3]], dimension: 1}, returns: [0, 1]}
