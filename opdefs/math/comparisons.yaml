category: math
imports:
  kernels: opwright.kernels.math.comparisons
shared:
  - &ordering
    description: The inputs broadcast. Any comparison with NaN is false.
    inputs: {x: T, y: T}
    outputs: {z: bool}
    attrs:
      T: {type: dtype, allowed: [floating, integer]}
    traits: [elementwise]
  - &equality
    inputs: {x: T, y: T}
    outputs: {z: bool}
    attrs:
      T: {type: dtype}
      incompatible_shape_error:
        type: bool
        default: true
        description: If false, arrays whose shapes do not broadcast count as unequal, and the result is one scalar.
    traits: [elementwise, commutative, thread_safe]
    shape: broadcast(shape(x), shape(y)) if incompatible_shape_error or kernels.can_broadcast(shape(x), shape(y)) else ()
  - &classification
    inputs: {x: T}
    outputs: {y: bool}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise]
  - &connective
    description: The inputs broadcast, and must be booleans.
    inputs: {x: bool, y: bool}
    outputs: {z: bool}
    traits: [elementwise, commutative]
ops:
  Less:
    <<: *ordering
    summary: Tests whether `x` is less than `y`, element by element.
    kernel: np.less(x, y)
    numpy: less
    examples:
      - {args: {x: [1, 2, 3], y: 2}, returns: [true, false, false]}

  LessEqual:
    <<: *ordering
    summary: Tests whether `x` is at most `y`, element by element.
    kernel: np.less_equal(x, y)
    numpy: less_equal
    examples:
      - {args: {x: [1, 2, 3], y: 2}, returns: [true, true, false]}

  Greater:
    <<: *ordering
    summary: Tests whether `x` is greater than `y`, element by element.
    kernel: np.greater(x, y)
    numpy: greater
    examples:
      - {args: {x: [1, 2, 3], y: 2}, returns: [false, false, true]}

  GreaterEqual:
    <<: *ordering
    summary: Tests whether `x` is at least `y`, element by element.
    kernel: np.greater_equal(x, y)
    numpy: greater_equal
    examples:
      - {args: {x: [1, 2, 3], y: 2}, returns: [false, true, true]}

  Equal:
    <<: *equality
    summary: Tests whether `x` equals `y`, element by element.
    description: The inputs broadcast, and may be strings. NaN equals nothing, not even itself.
    kernel: np.equal(x, y) if incompatible_shape_error or kernels.can_broadcast(shape(x), shape(y)) else False
    numpy: equal
    examples:
      - {args: {x: [1, 2], y: 2}, returns: [false, true]}
      - {args: {x: [1, 2], y: [1, 2, 3], incompatible_shape_error: false}, returns: false}

  NotEqual:
    <<: *equality
    summary: Tests whether `x` differs from `y`, element by element.
    description: The inputs broadcast, and may be strings. NaN differs from everything, even itself.
    kernel: np.not_equal(x, y) if incompatible_shape_error or kernels.can_broadcast(shape(x), shape(y)) else True
    numpy: not_equal
    examples:
      - {args: {x: [1, 2], y: 2}, returns: [true, false]}

  ApproximateEqual:
    summary: Tests whether `x` and `y` are at most `tolerance` apart, element by element.
    description: The inputs do not broadcast. The tolerance is absolute, and an infinity is near nothing.
    inputs: {x: T, y: T}
    outputs: {z: bool}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
      tolerance: {type: float, default: 1e-5}
    traits: [elementwise, commutative, quiet, widen, thread_safe]
    requires:
      shape(x) == shape(y): the inputs must have one shape
    kernel: np.absolute(x - y) <= tolerance
    examples:
      - {args: {x: [1.0, 2.0], y: [1.05, 2.5], tolerance: 0.1}, returns: [true, false]}

  IsFinite:
    <<: *classification
    summary: Tests whether each element is an ordinary number.
    description: Infinities and NaN are not.
    kernel: np.isfinite(x)
    numpy: isfinite
    examples:
      - {args: {x: [1.0, .inf, .nan]}, returns: [true, false, false]}

  IsInf:
    <<: *classification
    summary: Tests whether each element is infinite.
    description: Either sign counts; NaN does not.
    kernel: np.isinf(x)
    numpy: isinf
    examples:
      - {args: {x: [1.0, -.inf, .nan]}, returns: [false, true, false]}

  IsNan:
    <<: *classification
    summary: Tests whether each element is NaN.
    description: NaN equals nothing, so `Equal` cannot find it.
    kernel: np.isnan(x)
    numpy: isnan
    examples:
      - {args: {x: [1.0, .inf, .nan]}, returns: [false, false, true]}

  LogicalAnd:
    <<: *connective
    summary: Tests whether both `x` and `y` are true, element by element.
    kernel: np.logical_and(x, y)
    numpy: logical_and
    examples:
      - {args: {x: [true, true], y: [true, false]}, returns: [true, false]}

  LogicalOr:
    <<: *connective
    summary: Tests whether at least one of `x` and `y` is true, element by element.
    kernel: np.logical_or(x, y)
    numpy: logical_or
    examples:
      - {args: {x: [false, false], y: [true, false]}, returns: [true, false]}

  LogicalNot:
    summary: Swaps true and false.
    description: The input must be boolean. To flip the bits of integers, use `Invert`.
    inputs: {x: bool}
    outputs: {y: bool}
    traits: [elementwise]
    kernel: np.logical_not(x)
    numpy: logical_not
    examples:
      - {args: {x: [true, false]}, returns: [false, true]}

  Bucketize:
    summary: Counts, for each element, the boundaries that it has reached.
    description: A value on a boundary falls in the bucket above it, and NaN in the last bucket.
    inputs:
      input: {type: T, description: "The numbers to put in buckets, in any shape."}
    outputs:
      output: {type: int32, description: "The bucket of each element, from 0 to `len(boundaries)`, shaped like `input`."}
    attrs:
      T: {type: dtype, allowed: [int32, int64, float32, float64]}
      boundaries: {type: "list[float]", description: "In ascending order. They are rounded to float32, as a saved model holds them."}
    traits: [elementwise, costly, thread_safe]
    requires:
      list(boundaries) == sorted(boundaries): the boundaries must be in ascending order
    kernel: np.array(boundaries, float32).searchsorted(input, "right")
    examples:
      - {args: {input: [-5, 0, 50, 500], boundaries: [0.0, 10.0, 100.0]}, returns: [0, 1, 2, 3]}
    samples:
      - {boundaries: [-1.0, 0.0, 0.5]}
      - {boundaries: []}
