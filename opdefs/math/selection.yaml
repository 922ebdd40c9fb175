category: math
imports:
  piecewise: opwright.kernels.shared.piecewise
  kernels: opwright.kernels.math.selection
shared:
  - &extremum
    description: The inputs broadcast. NaN in either gives NaN. At a tie, the gradient goes to `x`.
    inputs: {x: T, y: T}
    outputs: {z: T}
    attrs:
      T: {type: dtype, allowed: [floating, integer]}
    traits: [elementwise]
  - &symmetric_extremum
    <<: *extremum
    traits: [elementwise, extension]
    python: {hidden: true}
ops:
  SelectV2:
    summary: Takes each element from `t` where `condition` is true, and otherwise from `e`.
    description: All three inputs broadcast. The element that is passed over gets a gradient of zero, even if it is NaN.
    inputs:
      condition: {type: bool, description: Which of the two to take.}
      t: {type: T, description: The values to take where `condition` is true.}
      e: {type: T, description: The values to take where it is false.}
    outputs:
      output: {type: T, description: "The chosen values, in the shape that the three inputs broadcast to."}
    attrs:
      T: {type: dtype}
    traits: [elementwise, thread_safe]
    kernel: piecewise.select(condition, t, e)
    gradient:
      t: unbroadcast(SelectV2(condition, grad, 0), t)
      e: unbroadcast(SelectV2(condition, 0, grad), e)
    examples:
      - {args: {condition: [true, false], t: [1, 2], e: 0}, returns: [1, 0]}

  Select:
    summary: Takes each element, or each row, from `x` where `condition` is true, and otherwise from `y`.
    description: Unlike `SelectV2` it does not broadcast, and a vector condition runs along the first axis.
    inputs:
      condition: {type: bool, description: "A scalar, a vector as long as the first axis of `x`, or an array shaped like `x`."}
      t: {type: T, parameter: x, description: The values to take where `condition` is true.}
      e: {type: T, parameter: y, description: "The values to take where it is false, shaped like `x`."}
    outputs:
      output: {type: T, description: "The chosen values, shaped like `x`."}
    attrs:
      T: {type: dtype}
    requires:
      shape(t) == shape(e): the two choices must have one shape
      rank(condition) == 0 or shape(condition) == (shape(t)[:1] if rank(condition) == 1 else shape(t)):
        the condition must be a scalar, a vector as long as the first axis of the choices, or of their shape
    shape: merge(shape(t), shape(e))
    kernel: piecewise.select(condition.reshape(shape(condition) + (1,) * (rank(t) - rank(condition))), t, e)
    decomposition: SelectV2(Reshape(condition, (size(condition), *[1] * (rank(t) - 1))) if rank(condition) == 1 else condition, t, e)
    gradient:
      t: Select(condition, grad, ZerosLike(grad))
      e: Select(condition, ZerosLike(grad), grad)
    batching: SelectV2(Reshape(condition, shape(condition) + (1,) * (rank(t) - rank(condition))), t, e)
    examples:
      - {args: {condition: [true, false], t: [[1, 2], [3, 4]], e: [[5, 6], [7, 8]]}, returns: [[1, 2], [7, 8]]}
    samples:
      - {condition: {shape: [2, 3]}, t: {shape: [2, 3]}, e: {shape: [2, 3]}}
      - {condition: {shape: [2]}, t: {shape: [2, 3]}, e: {shape: [2, 3]}}
      - {condition: {shape: []}, t: {shape: [3]}, e: {shape: [3]}}

  Maximum:
    <<: *extremum
    summary: Takes the larger of `x` and `y`, element by element.
    kernel: np.maximum(x, y)
    gradient:
      x: unbroadcast(SelectV2(x >= y, grad, 0), x)
      y: unbroadcast(SelectV2(x >= y, 0, grad), y)
    examples:
      - {args: {x: [1, 5], y: 3}, returns: [3, 5]}

  Minimum:
    <<: *extremum
    summary: Takes the smaller of `x` and `y`, element by element.
    kernel: np.minimum(x, y)
    gradient:
      x: unbroadcast(SelectV2(x <= y, grad, 0), x)
      y: unbroadcast(SelectV2(x <= y, 0, grad), y)
    examples:
      - {args: {x: [1, 5], y: 3}, returns: [1, 3]}

  SymmetricMaximum:
    <<: *symmetric_extremum
    summary: Is `Maximum`, but splits the gradient evenly at a tie.
    description: It is what `np.maximum` traces to.
    kernel: np.maximum(x, y)
    decomposition: Maximum(x, y)
    gradient:
      x: unbroadcast(SelectV2(x < y, 0, SelectV2(x == y, 0.5 * grad, grad)), x)
      y: unbroadcast(SelectV2(x > y, 0, SelectV2(x == y, 0.5 * grad, grad)), y)
    numpy: maximum

  SymmetricMinimum:
    <<: *symmetric_extremum
    summary: Is `Minimum`, but splits the gradient evenly at a tie.
    description: It is what `np.minimum` traces to.
    kernel: np.minimum(x, y)
    decomposition: Minimum(x, y)
    gradient:
      x: unbroadcast(SelectV2(x > y, 0, SelectV2(x == y, 0.5 * grad, grad)), x)
      y: unbroadcast(SelectV2(x < y, 0, SelectV2(x == y, 0.5 * grad, grad)), y)
    numpy: minimum

  ClipByValue:
    summary: Moves each element of `t` into the range between two bounds.
    description: |
      NaN stays NaN. If the bounds cross, the lower one wins. An element on a bound keeps its gradient. The real and
      imaginary parts of complex numbers are clipped separately.
    inputs:
      t: {type: T, description: The values to clip.}
      clip_value_min: {type: T, description: "The lower bound: a scalar, or shaped like `t`."}
      clip_value_max: {type: T, description: "The upper bound: a scalar, or shaped like `t`."}
    outputs:
      output: {type: T, description: "The clipped values, shaped like `t`."}
    attrs:
      T: {type: dtype, allowed: [number]}
    traits: [elementwise, thread_safe]
    requires:
      rank(clip_value_min) == 0 or shape(clip_value_min) == shape(t): the lower bound must be a scalar or have the shape of `t`
      rank(clip_value_max) == 0 or shape(clip_value_max) == shape(t): the upper bound must be a scalar or have the shape of `t`
    kernel: kernels.clip(t, clip_value_min, clip_value_max)
    gradient: opwright.rules.math.selection:clip_by_value
    examples:
      - {args: {t: [-5, 1, 5], clip_value_min: 0, clip_value_max: 2}, returns: [0, 1, 2]}
    samples:
      - {t: {shape: [2, 3]}, clip_value_min: {shape: [], range: [0, 0.5]}, clip_value_max: {shape: [], range: [1, 2]}}
      - {t: {shape: [2, 3]}, clip_value_min: {shape: [2, 3]}, clip_value_max: {shape: [2, 3]}}
