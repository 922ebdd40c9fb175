category: math
shared:
  - &part
    inputs: {input: T}
    outputs: {output: Tout}
    attrs:
      T: {type: dtype, allowed: [complex], default: complex64}
      Tout: {type: dtype, allowed: [float32, float64], default: real(T)}
    traits: [elementwise]
    requires:
      Tout == real(T): Tout must be as precise as the input
ops:
  Conj:
    summary: Negates the imaginary part of each complex number.
    description: Real input is refused. In formulas, `conj(x)` takes either.
    inputs: {input: T}
    outputs: {output: T}
    attrs:
      T: {type: dtype, allowed: [complex], default: complex64}
    traits: [elementwise]
    kernel: np.conjugate(input)
    gradient:
      input: Conj(grad)
    examples:
      - {args: {input: [1+2j]}, returns: [1-2j]}

  Real:
    <<: *part
    summary: Takes the real part of each complex number.
    description: The result is a view of the input.
    kernel: input.real
    gradient:
      input: Cast(grad, T)
    examples:
      - {args: {input: [1+2j]}, returns: [1.0]}
