# The Cholesky factorization as LAPACK has it: of either triangle, which alone is read and has a gradient.
category: linalg
imports:
  kernels: opwright.kernels.linalg.cholesky
  rules: opwright.rules.linalg.cholesky
shared:
  - &attrs
    lower: {type: bool, default: true, description: Whether the lower or the upper triangle is meant.}
    keep_rest:
      type: bool
      default: false
      description: Whether the other triangle of the factor is a copy of the input's, instead of zeros.
    T: {type: dtype, allowed: [float32, float64, complex]}
  - &definite [[4.0, 0.5, -0.3], [0.7, 2.0, 0.4], [0.2, -0.6, 1.0]]
ops:
  CholeskyFactor:
    summary: Factorizes a positive definite matrix, of which it reads one triangle.
    description: |
      It is what `scipy.linalg.cholesky` and `cho_factor` trace to. A matrix that is not positive definite raises
      `LinAlgError`.
    inputs:
      input: {type: T, description: "A square matrix or a stack of them, `[..., n, n]`."}
    outputs:
      factor: {type: T, description: "`L` with `input = L @ adjoint(L)`, or the adjoint of `L` if not `lower`, `[..., n, n]`."}
    attrs: *attrs
    traits: [batchwise, quiet, extension]
    requires:
      rank(input) >= 2 and shape(input)[-1] == shape(input)[-2]: the last two axes must form square matrices
    shape: shape(input)
    kernel: kernels.factorize(input, lower, keep_rest)
    decomposition: rules.factorize(input, lower, keep_rest)
    gradient:
      input: CholeskyFactorGrad(factor, grad, lower, keep_rest)
    examples:
      - {args: {input: [[4.0, 2.0], [2.0, 2.0]]}, returns: [[2.0, 0.0], [1.0, 1.0]]}
    samples:
      - {input: *definite}
      - {input: [[[2.0, 0.5], [0.3, 1.0]], [[3.0, -1.0], [-1.0, 2.0]]]}
  CholeskyFactorGrad:
    summary: Computes the gradient of `CholeskyFactor`, with half the arithmetic of its decomposition.
    inputs:
      factor: {type: T, description: "The result of `CholeskyFactor`, `[..., n, n]`."}
      cotangent: {type: T, description: "The cotangent of that result, in the same shape."}
    outputs:
      output: {type: T, description: "The cotangent of the matrix that was factorized, shaped like `factor`."}
    attrs: *attrs
    traits: [batchwise, quiet, extension]
    requires:
      rank(factor) >= 2 and shape(factor)[-1] == shape(factor)[-2]: the last two axes must form square matrices
      shape(factor) == shape(cotangent): both inputs must have one shape
    shape: merge(shape(factor), shape(cotangent))
    kernel: kernels.pull_back(factor, cotangent, lower, keep_rest)
    decomposition: rules.pull_back(factor, cotangent, lower, keep_rest)
    python: {hidden: true}
    samples:
      - {factor: *definite, cotangent: {shape: [3, 3]}}
      - {factor: {shape: [2, 2, 2], range: [1, 2]}, cotangent: {shape: [2, 2, 2]}}
