category: math
imports:
  arithmetic: opwright.kernels.arithmetic
shared:
  - &binary
    inputs: {x: T, y: T}
    outputs: {z: T}
    attrs:
      T: {type: dtype, allowed: [number]}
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
    traits: [elementwise, commutative]
    kernel: x * y
    derivative: {x: y, y: x}
    numpy: multiply
    examples:
      - {args: {x: [1, 2, 3], y: 2}, returns: [2, 4, 6]}

  Div:
    <<: *binary
    summary: Divides `x` by `y`, element by element.
    description: The inputs broadcast. Integer quotients are rounded toward zero, and dividing an integer by zero is an error.
    kernel: arithmetic.divide(x, y)
    derivative:
      x: 1 / y
      y: -(z / y)
    examples:
      - {args: {x: [1.0, 3.0], y: 2.0}, returns: [0.5, 1.5]}
      - {args: {x: [7, -7], y: 2}, returns: [3, -3]}
    samples:
      - {y: {range: [1, 3]}}

  DivNoNan:
    <<: *binary
    summary: Divides `x` by `y`, giving zero wherever `y` is zero.
    description: The inputs broadcast. Where `y` is zero the gradients are zero too.
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    traits: [elementwise, quiet]
    kernel: np.where(y == 0, T.type(0), x / y)
    gradient:
      x: unbroadcast(DivNoNan(grad, conj(y)), x)
      y: unbroadcast(-grad * conj(DivNoNan(z, y)), y)
    examples:
      - {args: {x: [1.0, 3.0], y: [0.0, 2.0]}, returns: [0.0, 1.5]}

  Neg:
    summary: Changes the sign of each element.
    description: The most negative value of an integer dtype has no opposite, and stays as it is.
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating, complex, signed]}
    traits: [elementwise]
    kernel: -x
    derivative: {x: -1}
    numpy: negative
    examples:
      - {args: {x: [1, -2]}, returns: [-1, 2]}

  AddN:
    summary: Adds up a list of arrays of one shape.
    description: The inputs do not broadcast. Tensor lists are added item by item.
    inputs: {inputs: N * T}
    outputs: {sum: T}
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
