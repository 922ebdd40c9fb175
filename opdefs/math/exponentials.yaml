category: math
imports:
  kernels: opwright.kernels.math.exponentials
  piecewise: opwright.kernels.shared.piecewise
  rules: opwright.rules.math.exponentials
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    traits: [elementwise, thread_safe]
  - &scaled_logarithm
    <<: *unary
    inputs: {x: T, y: T}
    outputs: {z: T}
    traits: [elementwise, quiet, widen, thread_safe]
    samples:
      - {y: {range: [0.5, 3]}}
  # NumPy's functions trace to these, since no composition of TensorFlow's ops gives the same values.
  - &for_numpy
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    traits: [elementwise, extension]
    python: {hidden: true}
    samples:
      - {x: {range: [0.2, 3]}}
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

  Expm1:
    <<: *unary
    summary: Raises e to the power of each element, and subtracts one.
    description: It stays accurate for tiny `x`, where `exp(x)` would round to one.
    kernel: kernels.complex_expm1(x) if T.kind == "c" else np.expm1(x)
    derivative: {x: Exp(x)}
    numpy: expm1
    examples:
      - {args: {x: [0.0, 1e-20]}, returns: [0.0, 1e-20]}

  Log:
    <<: *unary
    summary: Takes the natural logarithm of each element.
    description: Zero gives minus infinity, and a negative real number NaN. A complex result has an imaginary part from -π to π.
    kernel: np.log(x)
    derivative:
      x: 1 / x
    numpy: log
    examples:
      - {args: {x: [1.0, 10.0]}, returns: [0.0, 2.302585093]}
    samples:
      - {x: {range: [0.2, 3]}}

  Log1p:
    <<: *unary
    summary: Takes the natural logarithm of one plus each element.
    description: It stays accurate for tiny `x`, real or complex, where adding one first would round `x` away.
    kernel: kernels.log1p(x)
    derivative:
      x: 1 / (1 + x)
    numpy: log1p
    examples:
      - {args: {x: [0.0, 1e-20]}, returns: [0.0, 1e-20]}
    samples:
      - {x: {range: [-0.5, 2]}}

  Xlogy:
    <<: *scaled_logarithm
    summary: Computes `x * log(y)`, giving zero wherever `x` is zero.
    description: |
      The inputs broadcast. As entropies need, a zero in `x` masks a `y` that has no logarithm. The gradient for `y` is
      then zero, but that for `x` is still `log(y)`.
    kernel: piecewise.mask_by_zeros(x, x * np.log(y))
    decomposition: SelectV2(Equal(x, 0), 0, x * Log(y))
    derivative:
      x: Xlogy(1, y)
      y: Xdivy(x, y)
    examples:
      - {args: {x: [0.0, 2.0], y: [0.0, 10.0]}, returns: [0.0, 4.605170186]}

  Xlog1py:
    <<: *scaled_logarithm
    summary: Computes `x * log(1 + y)`, giving zero wherever `x` is zero.
    description: The inputs broadcast. It stays accurate for tiny `y`, and masks as `Xlogy` does.
    kernel: piecewise.mask_by_zeros(x, x * kernels.log1p(y))
    decomposition: SelectV2(Equal(x, 0), 0, x * Log1p(y))
    derivative:
      x: Xlog1py(1, y)
      y: Xdivy(x, 1 + y)
    examples:
      - {args: {x: [0.0, 2.0], y: [-1.0, 9.0]}, returns: [0.0, 4.605170186]}

  Sigmoid:
    <<: *unary
    summary: Computes the logistic function, `1 / (1 + exp(-x))`, of each element.
    description: Real results lie from 0 to 1. Values and gradients keep their relative accuracy in both tails.
    traits: [elementwise, quiet, widen, thread_safe]
    kernel: kernels.sigmoid(x)
    derivative:
      x: y * Sigmoid(-x)
    numpy: scipy.special.expit
    examples:
      - {args: {x: [-1000.0, 0.0, 1000.0]}, returns: [0.0, 0.5, 1.0]}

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

  Rsqrt:
    <<: *unary
    summary: Divides one by the square root of each element.
    description: Zero gives infinity, and a negative real number NaN.
    traits: [elementwise, quiet, widen, thread_safe]
    kernel: np.reciprocal(np.sqrt(x))
    gradient:
      x: RsqrtGrad(y, grad)
    examples:
      - {args: {x: [4.0, 0.25]}, returns: [0.5, 2.0]}
    samples:
      - {x: {range: [0.5, 3]}}

  LogAddExp:
    summary: Takes `log(exp(x) + exp(y))`, without overflow.
    description: It is what `np.logaddexp` traces to.
    inputs: {x: T, y: T}
    outputs: {z: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise, quiet, widen, extension, thread_safe]
    # `fmin` drops the NaN that two equal infinities leave.
    kernel: np.maximum(x, y) + np.log1p(np.exp(np.fmin(-np.abs(x - y), 0)))
    decomposition: |
      is_first = x >= y
      SelectV2(is_first, x, y) + Log1p(Exp(SelectV2(is_first, rules.subtract_allowing_ties(y, x), rules.subtract_allowing_ties(x, y))))
    derivative:
      x: Sigmoid(rules.subtract_allowing_ties(x, y))
      y: Sigmoid(rules.subtract_allowing_ties(y, x))
    numpy: logaddexp
    python: {hidden: true}
    examples:
      - {args: {x: [0.0, 1000.0], y: 0.0}, returns: [0.6931471806, 1000.0]}

  Log2:
    <<: *for_numpy
    summary: Takes the logarithm to base 2, which is exact for a power of 2.
    kernel: np.log2(x)
    decomposition: Log(x) / 0.6931471805599453
    derivative:
      x: 1 / (x * 0.6931471805599453)
    numpy: log2

  Log10:
    <<: *for_numpy
    summary: Takes the logarithm to base 10, which is exact for a power of 10.
    kernel: np.log10(x)
    decomposition: Log(x) / 2.302585092994046
    derivative:
      x: 1 / (x * 2.302585092994046)
    numpy: log10

  Cbrt:
    <<: *for_numpy
    summary: Takes the real cube root.
    attrs:
      T: {type: dtype, allowed: [floating]}
    kernel: np.cbrt(x)
    decomposition: Sign(x) * Pow(Abs(x), 1 / 3)
    derivative:
      x: 1 / (3 * y * y)
    numpy: cbrt
    samples:
      - {x: {range: [0.2, 3]}}
      - {x: {range: [-3, -0.2]}}
