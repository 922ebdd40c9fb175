category: linalg
imports:
  matrix_functions: opwright.kernels.linalg.matrix_functions
  matrices: opwright.rules.shared.matrices
  rules: opwright.rules.linalg.matrix_functions
shared:
  - &input {type: T, description: "A square matrix or a stack of them, `[..., n, n]`."}
  - &T {type: dtype, allowed: [floating, complex]}
  - &function
    inputs: {input: *input}
    outputs:
      output: {type: T, description: "The result for each matrix, `[..., n, n]`."}
    attrs: {T: *T}
    traits: [batchwise, widen, quiet]
    requires: &square
      rank(input) >= 2 and shape(input)[-1] == shape(input)[-2]: the last two axes must form square matrices
    shape: shape(input)
    samples:
      - {input: [[4.0, 0.5, -0.3], [0.7, 2.0, 0.4], [0.2, -0.6, 1.0]]}
      - {input: [[[1.0, -3.0], [1.0, 0.5]], [[2.0, 0.3], [0.1, 1.0]]]}
ops:
  MatrixInverse:
    <<: *function
    summary: Inverts a square matrix.
    description: An exactly singular matrix is an error. To multiply by an inverse, `MatrixSolve` is faster and more accurate.
    attrs:
      adjoint: {type: bool, default: false, description: Whether to invert the conjugate transpose instead.}
      T: *T
    kernel: matrix_functions.inverse(input, adjoint)
    gradient:
      input: -BatchMatMulV2(output, BatchMatMulV2(grad, output, adjoint, not adjoint), not adjoint)
    examples:
      - {args: {input: [[1.0, 2.0], [0.0, 4.0]]}, returns: [[1.0, -0.5], [0.0, 0.25]]}

  MatrixDeterminant:
    <<: *function
    summary: Finds the determinant, the signed factor by which a square matrix scales volumes.
    description: That of a matrix with no rows is one. The first and second derivatives are right for singular matrices too.
    outputs:
      output: {type: T, description: "The determinant of each matrix, in the shape of the leading axes."}
    shape: shape(input)[:-2]
    kernel: matrix_functions.determinant(input)
    gradient:
      input: matrices.scale_matrices(matrices.adjoint(MatrixAdjugate(input)), grad)
    examples:
      - {args: {input: [[1.0, 2.0], [3.0, 4.0]]}, returns: -2.0}

  MatrixAdjugate:
    <<: *function
    summary: Computes the transposed matrix of cofactors, which is the derivative of the determinant.
    description: It is the inverse times the determinant, but exists for singular matrices too. TensorFlow has no such op.
    kernel: matrix_functions.adjugate(input)
    traits: [batchwise, widen, quiet, extension]
    decomposition: rules.adjugate(input)
    gradient:
      input: matrices.adjoint(MatrixAdjugateSlope(input, matrices.adjoint(grad)))
    examples:
      - {args: {input: [[1.0, 2.0], [3.0, 6.0]]}, returns: [[6.0, -2.0], [-3.0, 1.0]]}

  MatrixAdjugateSlope:
    <<: *function
    summary: Gives the derivative of `MatrixAdjugate` along `direction`.
    description: It exists for singular matrices too, but its own gradient for `input` needs invertible ones.
    inputs:
      input: *input
      direction: {type: T, description: "The change of `input` to differentiate along, `[..., n, n]`."}
    traits: [broadcasts_batch, quiet, extension]
    requires:
      <<: *square
      rank(input) == rank(direction) and shape(input)[-2:] == shape(direction)[-2:]: the inputs may differ only in their leading sizes
    shape: broadcast(shape(input), shape(direction))
    decomposition: rules.adjugate_slope(input, direction)
    gradient:
      input: unbroadcast(matrices.adjoint(rules.adjugate_curvature(input, direction, matrices.adjoint(grad))), input)
      direction: unbroadcast(matrices.adjoint(MatrixAdjugateSlope(input, matrices.adjoint(grad))), direction)
    batching: MatrixAdjugateSlope(input, direction)
    python: {hidden: true}
    examples:
      - {args: {input: [[1.0, 2.0], [3.0, 6.0]], direction: [[1.0, 2.0], [3.0, 4.0]]}, returns: [[4.0, -2.0], [-3.0, 1.0]]}
    samples:
      - {input: [[4.0, 0.5, -0.3], [0.7, 2.0, 0.4], [0.2, -0.6, 1.0]], direction: {shape: [3, 3]}}
      - {input: [[[1.0, -3.0], [1.0, 0.5]]], direction: {shape: [2, 2, 2]}}

  LogMatrixDeterminant:
    <<: *function
    summary: Computes the sign of a determinant and the logarithm of its magnitude.
    description: Both stay finite where the determinant itself would overflow or vanish. A singular matrix gives 0 and -inf.
    outputs:
      sign: {type: T, description: "Each determinant over its magnitude, in the shape of the leading axes."}
      log_abs_determinant: {type: T, description: "The logarithm of each determinant's magnitude, in the shape of the leading axes."}
    shape:
      sign: shape(input)[:-2]
      log_abs_determinant: shape(input)[:-2]
    kernel: matrix_functions.log_determinant(input)
    gradient:
      input: |
        of_size = matrices.real_part(grad.log_abs_determinant)
        of_log = of_size + matrices.imaginary_part(conj(sign) * grad.sign) if T in complex else of_size
        matrices.scale_matrices(MatrixInverse(input, True), of_log)
    examples:
      - args: {input: [[0.0, 1.0], [1.0, 0.0]]}
        returns: {sign: -1.0, log_abs_determinant: 0.0}

  MatrixSquareRoot:
    <<: *function
    summary: Finds the matrix whose product with itself is the input.
    description: |
      This is the principal root, whose eigenvalues have no negative real part. A real matrix with a negative
      eigenvalue has no such real root, and gives NaN.
    kernel: matrix_functions.square_root(input)
    gradient:
      input: |
        blocks = MatrixSquareRoot(matrices.join_blocks(input, matrices.adjoint(grad)))
        matrices.adjoint(matrices.take_corner(blocks))
    examples:
      - {args: {input: [[4.0, 5.0], [0.0, 9.0]]}, returns: [[2.0, 1.0], [0.0, 3.0]]}
