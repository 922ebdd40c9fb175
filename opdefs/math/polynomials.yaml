category: math
imports:
  kernels: opwright.kernels.math.polynomials
  rules: opwright.rules.math.polynomials
ops:
  Convolve:
    summary: Convolves each row of `a` with that of `v`, as `np.convolve` does.
    description: Nothing is padded with zeros, so a NaN or an infinity reaches only the sums that it is a term of.
    inputs:
      a: {type: T, description: "Sequences, `[..., n]`."}
      v: {type: T, description: "Sequences, `[..., m]`, with the same leading axes."}
    outputs:
      output: {type: T, description: "`[..., n + m - 1]` if `full`, and otherwise `[..., n - m + 1]`."}
    attrs:
      full: {type: bool, default: true, description: "Whether to keep every overlap, or only those that cover all of `v`."}
      T: {type: dtype, allowed: [floating, complex, integer]}
    traits: [batchwise, quiet, widen, extension]
    requires:
      rank(a) >= 1 and rank(v) == rank(a) and shape(a)[:-1] == shape(v)[:-1]: both inputs must have the same number of rows
      shape(a)[-1] >= 1 and shape(v)[-1] >= 1: neither input can be empty
      full or shape(a)[-1] >= shape(v)[-1]: "`v` must not be the longer"
    shape: shape(a)[:-1] + (shape(a)[-1] + (shape(v)[-1] - 1) * (1 if full else -1),)
    kernel: kernels.convolve(a, v, full)
    decomposition: rules.convolve(a, v, full)
    gradient:
      a: Convolve(grad, conj(ReverseV2(v, [-1])), not full)
      v: |
        Convolve(grad, conj(ReverseV2(a, [-1])), False) if full else Convolve(conj(ReverseV2(a, [-1])), grad, False)
    python: {hidden: true}
    samples:
      - {a: {shape: [5]}, v: {shape: [3]}}
      - {a: {shape: [2, 4]}, v: {shape: [2, 2]}, full: false}
      - {a: {shape: [2]}, v: {shape: [4]}, full: true}
