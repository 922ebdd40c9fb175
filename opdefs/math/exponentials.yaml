category: math
imports:
  exponentials: opwright.kernels.exponentials
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    traits: [elementwise]
ops:
  Exp:
    <<: *unary
    summary: Raises e to the power of each element.
    description: A result too large for the dtype is infinity.
    kernel: np.exp(x)
    derivative: {x: y}
    numpy: exp
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.0, 2.718281828]}

  Log1p:
    <<: *unary
    summary: Takes the natural logarithm of one plus each element.
    description: It stays accurate for tiny `x`, real or complex, where adding one first would round `x` away.
    kernel: exponentials.log1p(x)
    derivative:
      x: 1 / (1 + x)
    numpy: log1p
    examples:
      - {args: {x: [0.0, 1e-20]}, returns: [0.0, 1e-20]}
    samples:
      - {x: {range: [-0.5, 2]}}

  Sqrt:
    <<: *unary
    summary: Takes the square root of each element.
    description: A negative real number gives NaN. A complex root has a real part of zero or more.
    kernel: np.sqrt(x)
    gradient:
      x: SqrtGrad(y, grad)
    numpy: sqrt
    examples:
      - {args: {x: [4.0, 9.0]}, returns: [2.0, 3.0]}
    samples:
      - {x: {range: [0.2, 3]}}

  SqrtGrad:
    <<: *unary
    summary: Carries a cotangent back through `Sqrt`, given that op's result.
    description: It computes `dy * 0.5 / conj(y)`.
    inputs:
      y: {type: T, description: The square root.}
      dy: {type: T, description: Its cotangent.}
    outputs: {z: T}
    requires:
      shape(y) == shape(dy): the inputs must have one shape
    decomposition: dy * 0.5 / conj(y)
    examples:
      - {args: {y: [2.0], dy: [1.0]}, returns: [0.25]}
