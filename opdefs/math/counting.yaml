category: math
imports:
  kernels: opwright.kernels.math.counting
  rules: opwright.rules.math.counting
shared:
  - &counted {type: dtype, allowed: [int32, int64, float32, float64]}
  - &weights {type: T, description: "What each value adds to its bin, shaped like the values. If this is empty, each adds one."}
  - &size_condition
    rank(size) == 0 and size >= 0: "`size` must be a scalar, and not negative"
ops:
  Bincount:
    summary: Counts how often each integer from 0 to `size - 1` occurs.
    description: Greater values are left out, and a negative one is an error. The result has the dtype of the weights.
    inputs:
      arr: {type: int32, description: "The integers to count, in any shape."}
      size: {type: int32, static: true, description: "The number of bins, a scalar."}
      weights: *weights
    outputs:
      bins: {type: T, description: "The total of each bin, `[size]`."}
    attrs: {T: *counted}
    traits: [quiet]
    requires:
      <<: *size_condition
      size(weights) == 0 or size(weights) == size(arr): there must be a weight for each value, or none
    shape: (size,)
    kernel: kernels.bincount(arr.ravel(), size.item(), weights)
    gradient:
      weights: rules.weights_gradient(grad, Reshape(arr, [-1]), size, weights)
    examples:
      - {args: {arr: [1, 1, 3], size: 4, weights: []}, returns: [0.0, 2.0, 0.0, 1.0]}
      - {args: {arr: [1, 1, 3], size: 3, weights: [0.5, 2.0, 9.0]}, returns: [0.0, 2.5, 0.0]}
    samples:
      - {arr: [[0, 2], [2, 5]], size: 4, weights: {shape: [2, 2]}}
      - {arr: [0, 2, 2], size: 3, weights: {shape: [0]}}

  DenseBincount:
    summary: Counts how often each integer from 0 to `size - 1` occurs in a vector, or in each row of a matrix.
    description: Greater values are left out, and a negative one is an error. The result has the dtype of the weights.
    inputs:
      input: {type: Tidx, description: "The integers to count, `[n]` or `[rows, n]`."}
      size: {type: Tidx, static: true, description: "The number of bins, a scalar."}
      weights: *weights
    outputs:
      output: {type: T, description: "The total of each bin, `[size]` or `[rows, size]`."}
    attrs:
      Tidx: {type: dtype, allowed: [int32, int64]}
      T: *counted
      binary_output:
        type: bool
        default: false
        description: Whether a bin holds one if any value falls in it, whatever their number and weights.
    traits: [quiet]
    requires:
      <<: *size_condition
      rank(input) <= 2: the values may have two axes at most
      size(weights) == 0 or shape(weights) == shape(input): the weights must be empty, or shaped like the values
    shape: shape(input)[:-1] + (size,)
    kernel: kernels.bincount(input, size.item(), weights, binary_output)
    gradient:
      weights: ZerosLike(weights) if binary_output else rules.weights_gradient(grad, input, size, weights)
    examples:
      - {args: {input: [[0, 0], [1, 2]], size: 3, weights: []}, returns: [[2.0, 0.0, 0.0], [0.0, 1.0, 1.0]]}
    samples:
      - {input: [[0, 2, 2], [1, 5, 0]], size: 3, weights: {shape: [2, 3]}}
      - {input: [0, 2, 2], size: 3, weights: {shape: [0]}}

  HistogramFixedWidth:
    summary: Counts values into bins of equal width.
    description: A bin includes its lower edge. Values outside the range count in the nearest bin; NaN is an error.
    inputs:
      values: {type: T, description: "The numbers to count, in any shape."}
      value_range: {type: T, description: "The lower edge of the first bin, and the upper edge of the last, `[2]`."}
      nbins: {type: int32, static: true, description: "The number of bins, a positive scalar."}
    outputs:
      out: {type: dtype, description: "The count of each bin, `[nbins]`."}
    attrs:
      T: *counted
      dtype: {type: dtype, allowed: [int32, int64], default: int32}
    traits: [quiet]
    requires:
      shape(value_range) == (2,): the range must be two numbers
      rank(nbins) == 0 and nbins > 0: "`nbins` must be a positive scalar"
    shape: (nbins,)
    kernel: kernels.histogram(values, value_range, nbins.item())
    examples:
      - {args: {values: [-1.0, 0.5, 1.0, 9.0], value_range: [0.0, 3.0], nbins: 3}, returns: [2, 1, 1]}
    samples:
      - {values: {shape: [3, 4]}, value_range: [-1, 2], nbins: {choices: [1, 4]}}
