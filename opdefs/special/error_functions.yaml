# The error functions of `scipy.special` that TensorFlow lacks.
category: special
imports:
  rules: opwright.rules.special.error_functions
  special: scipy.special
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [elementwise, costly, quiet, thread_safe, extension]
ops:
  Erfcx:
    <<: *unary
    summary: Computes $e^{x^2} \operatorname{erfc}(x)$, which does not underflow for large `x`.
    kernel: special.erfcx(x)
    derivative:
      x: rules.erfcx_derivative(x)
    numpy: scipy.special.erfcx
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [1.0, 0.427583576]}
  Erfi:
    <<: *unary
    summary: Computes the imaginary error function, $-i \operatorname{erf}(i x)$.
    kernel: special.erfi(x)
    derivative:
      x: 2 / pi ** 0.5 * Exp(Square(x))
    numpy: scipy.special.erfi
    examples:
      - {args: {x: [0.0, 1.0]}, returns: [0.0, 1.650425759]}
  Erfcinv:
    <<: *unary
    summary: Inverts `Erfc`, and stays accurate for tiny `x`.
    kernel: special.erfcinv(x)
    derivative:
      x: -(pi ** 0.5) / 2 * Exp(Square(y))
    numpy: scipy.special.erfcinv
    examples:
      - {args: {x: [0.5, 1.5]}, returns: [0.476936276, -0.476936276]}
    samples:
      - {x: {range: [0.2, 1.8]}}
  LogNdtr:
    <<: *unary
    summary: Takes the logarithm of the standard normal distribution function, accurately in both tails.
    kernel: special.log_ndtr(x)
    derivative:
      x: rules.log_ndtr_derivative(x, y)
    numpy: scipy.special.log_ndtr
    examples:
      - {args: {x: [0.0, -40.0]}, returns: [-0.693147181, -804.608442014]}
  Faddeeva:
    <<: *unary
    summary: Computes the Faddeeva function, $e^{-x^2} \operatorname{erfc}(-i x)$, of complex numbers.
    attrs:
      T: {type: dtype, allowed: [complex]}
    kernel: special.wofz(x)
    derivative:
      x: 2j / pi ** 0.5 - 2 * x * y
    numpy: scipy.special.wofz
    examples:
      - {args: {x: [0j, 1j]}, returns: [1+0j, 0.427583576+0j]}
