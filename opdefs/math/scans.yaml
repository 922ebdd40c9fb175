category: math
imports:
  kernels: opwright.kernels.math.scans
  rules: opwright.rules.math.scans
shared:
  - &axis {type: Tidx, static: true, description: The axis to run along.}
  - &index_type {type: dtype, allowed: [int32, int64], default: int32}
  - &reverse {type: bool, default: false, description: Whether to start from the last element.}
  - &direction
    exclusive: {type: bool, default: false, description: Whether each result leaves out the element at its own place.}
    reverse: *reverse
  - &axis_conditions
    rank(axis) == 0: the axis must be a scalar
    -rank(x) <= axis < rank(x): the axis must be in range
  - &scan
    inputs:
      x: {type: T, description: "The numbers to accumulate, with at least one axis."}
      axis: *axis
    outputs:
      out: {type: T, description: "The running results, shaped like `x`."}
    attrs:
      <<: *direction
      T: {type: dtype, allowed: [number]}
      Tidx: *index_type
    traits: [widen]
    requires: *axis_conditions
    shape: shape(x)
    samples:
      - {x: {shape: [2, 5]}, axis: {choices: [0, 1, -1]}}
ops:
  Cumsum:
    <<: *scan
    summary: Keeps a running sum along an axis.
    description: An exclusive sum starts with zero. Long sums of floats are taken in blocks, which keeps them accurate.
    traits: [widen, linear]
    kernel: kernels.accumulate(np.add, x, axis.item(), exclusive, reverse)
    gradient:
      x: Cumsum(grad, axis, exclusive, not reverse)
    batching: Cumsum(x, shifted(axis), exclusive, reverse)
    examples:
      - {args: {x: [1, 2, 3], axis: 0}, returns: [1, 3, 6]}
      - {args: {x: [1, 2, 3], axis: 0, exclusive: true, reverse: true}, returns: [5, 3, 0]}

  Cumprod:
    <<: *scan
    summary: Keeps a running product along an axis.
    description: An exclusive product starts with one. Derivatives of every order are exact where elements are zero.
    kernel: kernels.accumulate(np.multiply, x, axis.item(), exclusive, reverse)
    gradient:
      x: |
        before = out if exclusive else Cumprod(x, axis, True, reverse)
        conj(before) * rules.backpropagate_scan(grad, conj(x), axis, exclusive, reverse)
    batching: Cumprod(x, shifted(axis), exclusive, reverse)
    examples:
      - {args: {x: [2, 3, 4], axis: 0}, returns: [2, 6, 24]}

  CumulativeLogsumexp:
    <<: *scan
    summary: Keeps the logarithm of a running sum of exponentials along an axis.
    description: No exponential overflows on the way. An exclusive result starts with minus infinity.
    attrs:
      <<: *direction
      T: {type: dtype, allowed: [floating]}
      Tidx: *index_type
    traits: [widen, quiet]
    kernel: kernels.accumulate(np.logaddexp, x, axis.item(), exclusive, reverse)
    gradient:
      x: rules.logsumexp_gradient(grad, x, out, axis, exclusive, reverse)
    batching: CumulativeLogsumexp(x, shifted(axis), exclusive, reverse)
    examples:
      - {args: {x: [1000.0, 1000.0], axis: 0}, returns: [1000.0, 1000.6931471805599]}

  LinearRecurrence:
    <<: *scan
    summary: Runs the recurrence `out[i + 1] = factors[i] * out[i] + x[i]` along an axis, starting from zero.
    description: |
      The gradients of `Cumprod` and `CumulativeLogsumexp` are written with it, which spares them any division.
      TensorFlow has no such op.
    inputs:
      factors: {type: T, description: "What each step multiplies the running result by, shaped like `x`."}
      x: {type: T, description: What each step adds.}
      axis: *axis
    attrs:
      reverse: *reverse
      T: {type: dtype, allowed: [floating, complex]}
      Tidx: *index_type
    traits: [widen, quiet, extension]
    requires:
      <<: *axis_conditions
      shape(factors) == shape(x): the factors must have the shape of `x`
    kernel: kernels.linear_recurrence(factors, x, axis.item(), reverse)
    decomposition: rules.recurrence_by_loop(factors, x, axis, reverse)
    gradient:
      factors: conj(out) * LinearRecurrence(conj(factors), grad, axis, not reverse)
      x: LinearRecurrence(conj(factors), grad, axis, not reverse)
    batching: LinearRecurrence(factors, x, shifted(axis), reverse)
    python: {hidden: true}
    examples:
      - {args: {factors: [10.0, 10.0, 10.0], x: [1.0, 2.0, 3.0], axis: 0}, returns: [0.0, 1.0, 12.0]}
    samples:
      - {factors: {shape: [2, 6]}, x: {shape: [2, 6]}, axis: {choices: [0, 1, -1]}}
