category: math
imports:
  complex_numbers: opwright.kernels.shared.complex_numbers
shared:
  - &from_result
    inputs:
      y: {type: T, description: The forward op's result.}
      dy: {type: T, description: Its cotangent.}
    outputs:
      z: {type: T, description: "The cotangent of the forward op's input, shaped like `y`."}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    traits: [elementwise, quiet, thread_safe]
    requires:
      shape(y) == shape(dy): the inputs must have one shape
    samples:
      - {y: {shape: [2, 3], range: [0.2, 2]}, dy: {shape: [2, 3]}}
      - {y: {shape: [], range: [0.2, 2]}, dy: {shape: []}}
ops:
  # Each product starts from `dy`, so that a power of `y` cannot overflow by itself.
  ReciprocalGrad: &reciprocal_grad
    <<: *from_result
    summary: Carries a cotangent back through `Reciprocal`, given that op's result.
    description: It computes `-dy * conj(y)**2`.
    kernel: -dy * y.conjugate() * y.conjugate()
    decomposition: -dy * conj(y) * conj(y)
    examples:
      - {args: {y: [2.0], dy: [1.0]}, returns: [-4.0]}

  InvGrad:
    <<: *reciprocal_grad
    description: An older name for `ReciprocalGrad`.

  SqrtGrad:
    <<: *from_result
    summary: Carries a cotangent back through `Sqrt`, given that op's result.
    description: It computes `dy * 0.5 / conj(y)`.
    kernel: complex_numbers.divide_complex(dy, (y + y).conjugate()) if T.kind == "c" else dy / (y + y)
    decomposition: dy * 0.5 / conj(y)
    examples:
      - {args: {y: [2.0], dy: [1.0]}, returns: [0.25]}

  RsqrtGrad:
    <<: *from_result
    summary: Carries a cotangent back through `Rsqrt`, given that op's result.
    description: It computes `dy * -0.5 * conj(y)**3`.
    kernel: dy * T.type(-0.5) * y.conjugate() * y.conjugate() * y.conjugate()
    decomposition: dy * -0.5 * conj(y) * conj(y) * conj(y)
    examples:
      - {args: {y: [2.0], dy: [1.0]}, returns: [-4.0]}

  SigmoidGrad:
    <<: *from_result
    summary: Carries a cotangent back through `Sigmoid`, given that op's result.
    description: |
      It computes `dy * y * (1 - y)`, with no conjugate, which is zero once `y` has rounded to one. The gradient of `Sigmoid` itself
      works from the input, and stays accurate there.
    kernel: dy * y * (T.type(1) - y)
    decomposition: dy * y * (1 - y)
    examples:
      - {args: {y: [0.5], dy: [1.0]}, returns: [0.25]}

  TanhGrad:
    <<: *from_result
    summary: Carries a cotangent back through `Tanh`, given that op's result.
    description: |
      It computes `dy * (1 - y**2)`, with no conjugate, which is zero once `y` has rounded to one. The gradient of `Tanh` itself works
      from the input, and stays accurate there.
    kernel: dy * (T.type(1) - y) * (T.type(1) + y)
    decomposition: dy * (1 - y) * (1 + y)
    examples:
      - {args: {y: [0.5], dy: [1.0]}, returns: [0.75]}
