category: math
imports:
  complex_numbers: opwright.kernels.shared.complex_numbers
  piecewise: opwright.kernels.shared.piecewise
  rules: opwright.rules.math.arithmetic
shared:
  - &binary
    inputs: {x: T, y: T}
    outputs: {z: T}
    attrs:
      T: {type: dtype, allowed: [number]}
    traits: [elementwise]
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    traits: [elementwise]
ops:
  AddV2:
    <<: *binary
    summary: Adds `x` and `y`, element by element.
    description: The inputs broadcast. Integers wrap around on overflow.
    traits: [elementwise, commutative]
    kernel: x + y
    derivative: {x: 1, y: 1}
    numpy: add
    examples:
      - {args: {x: [1, 2], y: 10}, returns: [11, 12]}

  Add:
    <<: *binary
    summary: Adds numbers or joins strings, element by element.
    description: The inputs broadcast. On numbers it is the same as `AddV2`.
    attrs:
      T: {type: dtype, allowed: [number, string]}
    kernel: x + y
    derivative: {x: 1, y: 1}
    examples:
      - {args: {x: [1, 2], y: 10}, returns: [11, 12]}

  Sub:
    <<: *binary
    summary: Subtracts `y` from `x`, element by element.
    description: The inputs broadcast. Integers wrap around on overflow.
    kernel: x - y
    derivative: {x: 1, y: -1}
    numpy: subtract
    examples:
      - {args: {x: [5, 7], y: 2}, returns: [3, 5]}

  Mul:
    <<: *binary
    summary: Multiplies `x` by `y`, element by element.
    description: The inputs broadcast. Integers wrap around on overflow.
    traits: [elementwise, commutative, even]
    kernel: x * y
    derivative: {x: y, y: x}
    numpy: multiply
    examples:
      - {args: {x: [1, 2, 3], y: 2}, returns: [2, 4, 6]}

  MulNoNan:
    <<: *binary
    summary: Multiplies `x` by `y`, giving zero wherever `y` is zero.
    description: The inputs broadcast. A zero in `y` masks even an infinity or NaN in `x`, but not the other way round.
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    traits: [elementwise, quiet, thread_safe]
    kernel: piecewise.mask_by_zeros(y, x * y)
    decomposition: SelectV2(Equal(y, 0), 0, x * y)
    gradient:
      x: unbroadcast(MulNoNan(grad, conj(y)), x)
      y: unbroadcast(MulNoNan(conj(x), grad), y)
    examples:
      - {args: {x: [.inf, 3.0], y: [0.0, 2.0]}, returns: [0.0, 6.0]}

  Square:
    <<: *unary
    summary: Multiplies each element by itself.
    description: A complex number is not conjugated, so its square is complex. Integers wrap around on overflow.
    attrs:
      T: {type: dtype, allowed: [number]}
    traits: [elementwise, even]
    kernel: np.square(x)
    derivative: {x: x + x}
    numpy: square
    examples:
      - {args: {x: [-2, 3]}, returns: [4, 9]}

  SquaredDifference:
    <<: *binary
    summary: Squares the distance between `x` and `y`, element by element.
    description: The inputs broadcast. For complex inputs it is `|x - y|**2`, held in a complex dtype.
    attrs:
      T: {type: dtype, allowed: [floating, complex, int32, int64]}
    traits: [elementwise, commutative, quiet, thread_safe]
    kernel: complex_numbers.squared_magnitude(x - y)
    decomposition: |
      difference = x - y
      Cast(Square(Real(difference)) + Square(Imag(difference)), T) if T in complex else Square(difference)
    gradient:
      x: unbroadcast((grad + conj(grad)) * (x - y), x)
      y: unbroadcast((grad + conj(grad)) * (y - x), y)
    examples:
      - {args: {x: [1.0, 5.0], y: 2.0}, returns: [1.0, 9.0]}

  Pow:
    <<: *binary
    summary: Raises `x` to the power `y`, element by element.
    description: |
      The inputs broadcast. Anything to the power zero is one. A negative real number to a fractional power is NaN, and an
      integer to a negative power is an error. The gradient for `y` is NaN for a negative real `x`. For a zero `x`
      it is zero if `y` is positive, and otherwise minus infinity.
    traits: [elementwise, power]
    kernel: np.power(x, y)
    derivative:
      x: rules.power_by_base(x, y)
      y: rules.power_by_exponent(x, y, z)
    numpy: power
    examples:
      - {args: {x: [2, 3], y: [3, 2]}, returns: [8, 9]}
    samples:
      - {x: {range: [0.5, 3]}, y: {range: [0, 3]}}

  Abs:
    <<: *unary
    summary: Takes the absolute value of each real number.
    description: The gradient at zero is zero. For complex numbers, use `ComplexAbs`.
    attrs:
      T: {type: dtype, allowed: [floating, signed]}
    traits: [elementwise, absolute_value]
    kernel: np.absolute(x)
    derivative: {x: Sign(x)}
    examples:
      - {args: {x: [-2, 3]}, returns: [2, 3]}

  Sign:
    <<: *unary
    summary: Gives -1, 0 or 1 for each negative, zero or positive element.
    description: NaN stays NaN. A complex number other than zero gives `x / |x|`, whose gradient is not zero.
    attrs:
      T: {type: dtype, allowed: [floating, complex, signed]}
    traits: [elementwise, discontinuous, thread_safe]
    kernel: complex_numbers.complex_sign(x) if T.kind == "c" else np.sign(x)
    gradient:
      x: DivNoNan(Cast(Imag(grad * conj(y)), T) * 1j, conj(x)) if T in complex else ZerosLike(grad)
    numpy: sign
    examples:
      - {args: {x: [-2.5, 0.0, 3.0]}, returns: [-1.0, 0.0, 1.0]}

  Neg:
    <<: *unary
    summary: Changes the sign of each element.
    description: The most negative value of an integer dtype has no opposite, and stays as it is.
    attrs:
      T: {type: dtype, allowed: [floating, complex, signed]}
    kernel: -x
    derivative: {x: -1}
    numpy: negative
    examples:
      - {args: {x: [1, -2]}, returns: [-1, 2]}

  AddN:
    summary: Adds up a list of arrays of one shape.
    description: The inputs do not broadcast. Tensor lists are added item by item.
    inputs:
      inputs: {type: N * T, description: Arrays of one shape.}
    outputs:
      sum: {type: T, description: "Their elementwise sum, in that shape."}
    attrs:
      N: {type: int, minimum: 1}
      T: {type: dtype, allowed: [number, variant]}
    traits: [batchwise, widen]
    requires:
      all(shape(item) == shape(inputs[0]) for item in inputs): the arrays must have one shape
    shape: merge(*[shape(item) for item in inputs])
    kernel: sum(inputs[1:], inputs[0])
    gradient:
      inputs: "[grad] * N"
    examples:
      - {args: {inputs: [[1, 2], [3, 4], [5, 6]]}, returns: [9, 12]}

  AccumulateNV2:
    summary: Adds up a list of arrays of a stated shape.
    description: It is `AddN` under the name that `tf.accumulate_n` gives it.
    inputs:
      inputs: {type: N * T, description: Arrays of one shape.}
    outputs:
      sum: {type: T, description: "Their elementwise sum, in that shape."}
    attrs:
      N: {type: int, minimum: 1}
      T: {type: dtype, allowed: [number]}
      shape: {type: shape}
    decomposition: EnsureShape(AddN(inputs), shape)
    examples:
      - {args: {inputs: [[1, 2], [3, 4]], shape: [2]}, returns: [4, 6]}
