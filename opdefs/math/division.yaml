category: math
imports:
  kernels: opwright.kernels.math.division
  piecewise: opwright.kernels.shared.piecewise
shared:
  - &binary
    inputs: {x: T, y: T}
    outputs: {z: T}
    attrs:
      T: {type: dtype, allowed: [floating, integer]}
    traits: [elementwise, thread_safe]
    samples:
      - {y: {range: [1, 3]}}
      - {x: {range: [1, 9]}, y: {range: [2, 3]}}
  - &inexact
    T: {type: dtype, allowed: [floating, complex]}
  - &quotient
    <<: *binary
    kernel: kernels.divide(x, y)
    derivative:
      x: 1 / y
      y: -(z / y)
ops:
  Div:
    <<: *quotient
    summary: Divides `x` by `y`, element by element.
    description: The inputs broadcast. Integer quotients are rounded toward zero, and dividing an integer by zero is an error.
    attrs:
      T: {type: dtype, allowed: [number]}
    examples:
      - {args: {x: [1.0, 3.0], y: 2.0}, returns: [0.5, 1.5]}
      - {args: {x: [7, -7], y: 2}, returns: [3, -3]}

  RealDiv:
    <<: *quotient
    summary: Divides floating-point or complex `x` by `y`, element by element.
    description: The inputs broadcast. Dividing by zero gives an infinity, or NaN if `x` is zero too.
    attrs: *inexact
    numpy: divide
    examples:
      - {args: {x: [1.0, 3.0], y: 2.0}, returns: [0.5, 1.5]}

  DivNoNan:
    <<: *binary
    summary: Divides `x` by `y`, giving zero wherever `y` is zero.
    description: The inputs broadcast. Where `y` is zero the gradients are zero too.
    attrs: *inexact
    traits: [elementwise, quiet, thread_safe]
    kernel: piecewise.mask_by_zeros(y, kernels.divide(x, y))
    decomposition: SelectV2(Equal(y, 0), 0, x / y)
    gradient:
      x: unbroadcast(DivNoNan(grad, conj(y)), x)
      y: unbroadcast(-grad * conj(DivNoNan(z, y)), y)
    examples:
      - {args: {x: [1.0, 3.0], y: [0.0, 2.0]}, returns: [0.0, 1.5]}

  Xdivy:
    <<: *binary
    summary: Divides `x` by `y`, giving zero wherever `x` is zero.
    description: The inputs broadcast. A zero in `x` masks even a zero or NaN in `y`. At a zero `y`, the gradient for `x` is infinite.
    attrs: *inexact
    traits: [elementwise, quiet, thread_safe]
    kernel: piecewise.mask_by_zeros(x, kernels.divide(x, y))
    decomposition: SelectV2(Equal(x, 0), 0, x / y)
    derivative:
      x: Xdivy(1, y)
      y: -Xdivy(z, y)
    examples:
      - {args: {x: [0.0, 3.0], y: [0.0, 2.0]}, returns: [0.0, 1.5]}

  FloorDiv:
    <<: *binary
    summary: Divides `x` by `y` and rounds down, element by element.
    description: |
      The inputs broadcast. Dividing an integer by zero is an error. A floating-point quotient is rounded to the dtype
      first, so 1.0 over 0.1 is 10, where Python's `//` gives 9.
    kernel: x // kernels.check_divisor(x, y) if T.kind in "iu" else np.floor(x / y)
    gradient: none
    examples:
      - {args: {x: [3, -3], y: 2}, returns: [1, -2]}

  TruncateDiv:
    <<: *binary
    summary: Divides `x` by `y` and rounds toward zero, element by element.
    description: The inputs broadcast. Integers are divided exactly, as in C, and dividing one by zero is an error.
    kernel: kernels.divide(x, y) if T.kind in "iu" else np.trunc(x / y)
    gradient: none
    examples:
      - {args: {x: [3, -3], y: 2}, returns: [1, -1]}

  FloorMod:
    <<: *binary
    summary: Takes the remainder of dividing `x` by `y`, with the sign of `y`.
    description: The inputs broadcast. It is Python's `%`, and pairs with `FloorDiv`. An integer divisor of zero is an error.
    traits: [elementwise, costly, discontinuous, thread_safe]
    kernel: np.remainder(x, kernels.check_divisor(x, y))
    derivative:
      x: 1
      y: -FloorDiv(x, y)
    numpy: remainder
    examples:
      - {args: {x: [7, -7], y: 3}, returns: [1, 2]}

  TruncateMod: &truncate_mod
    <<: *binary
    summary: Takes the remainder of dividing `x` by `y`, with the sign of `x`.
    description: The inputs broadcast. It is C's `%`, and pairs with `TruncateDiv`. An integer divisor of zero is an error.
    traits: [elementwise, costly, discontinuous, thread_safe]
    kernel: np.fmod(x, kernels.check_divisor(x, y))
    derivative:
      x: 1
      y: -TruncateDiv(x, y)
    examples:
      - {args: {x: [7, -7], y: 3}, returns: [1, -1]}

  Mod:
    <<: *truncate_mod
    description: Another name for `TruncateMod`. For Python's `%`, use `FloorMod`.
    numpy: fmod

  Reciprocal: &reciprocal
    summary: Divides one by each element.
    description: A real zero gives the infinity of its sign.
    inputs: {x: T}
    outputs: {y: T}
    attrs: *inexact
    traits: [elementwise]
    kernel: np.reciprocal(x)
    gradient:
      x: ReciprocalGrad(y, grad)
    examples:
      - {args: {x: [2.0, -4.0]}, returns: [0.5, -0.25]}
    samples:
      - {x: {range: [0.5, 3]}}

  Inv:
    <<: *reciprocal
    description: An older name for `Reciprocal`.
