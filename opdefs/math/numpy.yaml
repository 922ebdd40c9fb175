# What NumPy's functions trace to, where no composition of TensorFlow's ops gives the same values and errors.
category: math
imports:
  checks: opwright.kernels.math.numpy
  polynomials: opwright.kernels.math.polynomials
  polynomial_rules: opwright.rules.math.polynomials
shared:
  - &unary
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    traits: [elementwise, extension]
    python: {hidden: true}
    samples:
      - {x: {range: [0.2, 3]}}
ops:
  Log2:
    <<: *unary
    summary: Takes the logarithm to base 2, which is exact for a power of 2.
    kernel: np.log2(x)
    decomposition: Log(x) / 0.6931471805599453
    derivative:
      x: 1 / (x * 0.6931471805599453)
    numpy: log2

  Log10:
    <<: *unary
    summary: Takes the logarithm to base 10, which is exact for a power of 10.
    kernel: np.log10(x)
    decomposition: Log(x) / 2.302585092994046
    derivative:
      x: 1 / (x * 2.302585092994046)
    numpy: log10

  Cbrt:
    <<: *unary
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

  Convolve:
    summary: Convolves each row of `a` with that of `v`, as `np.convolve` does.
    description: Nothing is padded with zeros, so a NaN or an infinity reaches only the sums that it is a term of.
    inputs: {a: T, v: T}
    outputs: {output: T}
    attrs:
      full: {type: bool, default: true, description: "Whether to keep every overlap, or only those that cover all of `v`."}
      T: {type: dtype, allowed: [floating, complex, integer]}
    traits: [batchwise, quiet, widen, extension]
    requires:
      rank(a) >= 1 and rank(v) == rank(a) and shape(a)[:-1] == shape(v)[:-1]: both inputs must have the same number of rows
      shape(a)[-1] >= 1 and shape(v)[-1] >= 1: neither input can be empty
      full or shape(a)[-1] >= shape(v)[-1]: "`v` must not be the longer"
    shape: shape(a)[:-1] + (shape(a)[-1] + (shape(v)[-1] - 1) * (1 if full else -1),)
    kernel: polynomials.convolve(a, v, full)
    decomposition: polynomial_rules.convolve(a, v, full)
    gradient:
      a: Convolve(grad, conj(ReverseV2(v, [-1])), not full)
      v: |
        Convolve(grad, conj(ReverseV2(a, [-1])), False) if full else Convolve(conj(ReverseV2(a, [-1])), grad, False)
    python: {hidden: true}
    samples:
      - {a: {shape: [5]}, v: {shape: [3]}}
      - {a: {shape: [2, 4]}, v: {shape: [2, 2]}, full: false}
      - {a: {shape: [2]}, v: {shape: [4]}, full: true}

  RaiseIf:
    summary: Returns its input, unless any element of `condition` is true.
    description: It raises an error of NumPy's that depends on values, when a compiled function runs.
    inputs: {input: T, condition: bool}
    outputs: {output: T}
    attrs:
      error: {type: string, allowed: [LinAlgError, ZeroDivisionError], description: The class of the error.}
      message: {type: string, default: "", description: What the error says.}
      T: {type: dtype}
    traits: [batchwise, extension]
    shape: shape(input)
    kernel: checks.raise_if(input, condition, error, message)
    decomposition: Identity(input)
    gradient:
      input: grad
    python: {hidden: true}
    samples:
      - {condition: [false, false]}
