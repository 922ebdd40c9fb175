category: linalg
imports:
  kernels: opwright.kernels.linalg.matrix_exponentials
  linalg: scipy.linalg
  matrices: opwright.rules.shared.matrices
shared:
  - &input {type: T, description: "A square matrix or a stack of them, `[..., n, n]`."}
  - &spread [[2.0, 0.5, -0.3], [0.7, 1.5, 0.4], [0.2, -0.6, 1.0]]
  - &function
    inputs: {input: *input}
    outputs:
      output: {type: T, description: "The result for each matrix, `[..., n, n]`."}
    attrs:
      T: {type: dtype, allowed: [float32, float64, complex]}
    traits: [batchwise, quiet, extension]
    requires: &square
      rank(input) >= 2 and shape(input)[-1] == shape(input)[-2]: the last two axes must form square matrices
    shape: shape(input)
    samples:
      - {input: *spread}
      - {input: [[[1.0, -3.0], [1.0, 0.5]], [[2.0, 0.3], [0.1, 1.0]]]}
ops:
  Expm:
    <<: *function
    summary: Computes the exponential of a matrix, $\sum_k A^k / k!$.
    kernel: linalg.expm(input)
    gradient:
      input: ExpmSlope(matrices.adjoint(input), grad)
    examples:
      - {args: {input: [[0.0, 1.0], [0.0, 0.0]]}, returns: [[1.0, 1.0], [0.0, 1.0]]}
  ExpmSlope:
    <<: *function
    summary: Gives the derivative of `Expm` along `direction`.
    inputs:
      input: *input
      direction: {type: T, description: "The change of `input` to differentiate along, in the same shape."}
    requires:
      <<: *square
      shape(input) == shape(direction): both inputs must have one shape
    kernel: kernels.differentiate_exponential(input, direction)
    decomposition: matrices.take_corner(Expm(matrices.join_blocks(input, direction)))
    python: {hidden: true}
    samples:
      - {input: *spread, direction: {shape: [3, 3]}}
  Logm:
    <<: *function
    summary: Computes the principal logarithm of a matrix, which `Expm` undoes.
    description: A real matrix with a negative eigenvalue has no such real logarithm, and gives NaN.
    kernel: kernels.take_logarithm(input)
    gradient:
      input: |
        blocks = Logm(matrices.join_blocks(input, matrices.adjoint(grad)))
        matrices.adjoint(matrices.take_corner(blocks))
    examples:
      - {args: {input: [[1.0, 1.0], [0.0, 1.0]]}, returns: [[0.0, 1.0], [0.0, 0.0]]}
