category: math
imports:
  complex_numbers: opwright.kernels.shared.complex_numbers
  kinks: opwright.rules.shared.kinks
shared:
  - &part
    inputs:
      input: {type: T, description: "Complex numbers, in any shape."}
    outputs:
      output: {type: Tout, description: "A real number for each, shaped like `input`."}
    attrs:
      T: {type: dtype, allowed: [complex], default: complex64}
      Tout: {type: dtype, allowed: [float32, float64], default: real(T)}
    traits: [elementwise, thread_safe]
    requires:
      Tout == real(T): Tout must be as precise as the input
ops:
  Complex:
    summary: Makes complex numbers from their real and imaginary parts.
    description: The inputs broadcast. Unlike `real + 1j * imag`, it keeps infinities and the signs of zeros.
    inputs:
      real: {type: T, description: The real parts.}
      imag: {type: T, description: The imaginary parts.}
    outputs:
      out: {type: Tout, description: "The complex numbers, in the shape that the inputs broadcast to."}
    attrs:
      T: {type: dtype, allowed: [float32, float64], default: float32}
      Tout: {type: dtype, allowed: [complex], default: complex(T)}
    traits: [elementwise, thread_safe]
    requires:
      Tout == complex(T): Tout must be as precise as the inputs
    kernel: complex_numbers.make_complex(real, imag)
    gradient:
      real: unbroadcast(Real(grad), real)
      imag: unbroadcast(Imag(grad), imag)
    examples:
      - {args: {real: [1.0, 2.0], imag: 3.0}, returns: [1+3j, 2+3j]}

  Conj:
    summary: Negates the imaginary part of each complex number.
    description: Real input is refused. In formulas, `conj(x)` takes either.
    inputs:
      input: {type: T, description: "Complex numbers, in any shape."}
    outputs:
      output: {type: T, description: "Their conjugates, shaped like `input`."}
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

  Imag:
    <<: *part
    summary: Takes the imaginary part of each complex number.
    description: The result is real, and a view of the input.
    kernel: input.imag
    gradient:
      input: Complex(0, grad)
    examples:
      - {args: {input: [1+2j]}, returns: [2.0]}

  Angle:
    <<: *part
    summary: Takes the phase of each complex number, in radians from -π to π.
    description: On the negative real axis the sign of the imaginary zero picks the end. The gradient at zero is zero.
    kernel: np.arctan2(input.imag, input.real)
    decomposition: Atan2(Imag(input), Real(input))
    gradient:
      input: DivNoNan(Complex(0, grad), Conj(input))
    examples:
      - {args: {input: [1+0j, 1j]}, returns: [0.0, 1.570796327]}

  ComplexAbs:
    <<: *part
    summary: Takes the magnitude of each complex number.
    description: The parts are never squared, so huge and tiny numbers are safe. The gradient at zero is zero.
    inputs: {x: T}
    outputs: {y: Tout}
    kernel: np.absolute(x)
    gradient:
      x: |
        weight = Cast(grad, T)
        kinks.mark_kinks(weight * Sign(x), x, weight, y)
    examples:
      - {args: {x: [3+4j]}, returns: [5.0]}
