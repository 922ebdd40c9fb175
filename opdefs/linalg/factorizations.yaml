category: linalg
imports:
  factorizations: opwright.kernels.linalg.factorizations
  rules: opwright.rules.linalg.factorizations
shared:
  - &output {type: T, description: "The lower triangular factor, in the shape of `input`."}
  - &matrices
    inputs:
      input: {type: T, description: "A matrix or a stack of them, `[..., m, n]`."}
    traits: [batchwise, widen, quiet]
    requires:
      rank(input) >= 2: the input needs at least two axes
  - &square
    <<: *matrices
    inputs:
      input: {type: T, description: "A square matrix or a stack of them, `[..., n, n]`."}
    requires: &square_axes
      rank(input) >= 2 and shape(input)[-1] == shape(input)[-2]: the last two axes must form square matrices
  - &T {type: dtype, allowed: [floating, complex]}
  - &compute_v {type: bool, default: true, description: "If false, `v` is left empty, which is faster."}
  - &full_matrices {type: bool, default: false, description: Whether to complete the orthonormal columns to a square matrix.}
  - &eigen_shapes
    e: shape(input)[:-1]
    v: shape(input) if compute_v else (0,)
  - &spread [[4.0, 0.5, -0.3], [0.7, -2.0, 0.4], [0.2, 0.6, 1.0]]
ops:
  Cholesky:
    <<: *square
    summary: Finds the lower triangular `L` whose product with its own adjoint is the input.
    description: |
      Only the lower triangle is read. A matrix that is not positive definite gives a triangle of NaN.
      The gradient is that of a symmetric (Hermitian) input, so it is shared between the two triangles.
    outputs: {output: *output}
    attrs: {T: *T}
    traits: [batchwise, widen, quiet, surrogate_gradient]
    shape: shape(input)
    kernel: factorizations.cholesky(input)
    gradient:
      input: rules.cholesky_gradient(grad, output)
    examples:
      - {args: {input: [[4.0, 2.0], [2.0, 10.0]]}, returns: [[2.0, 0.0], [1.0, 3.0]]}
    samples:
      - {input: [[4.0, 0.5, -0.3], [0.5, 2.0, 0.4], [-0.3, 0.4, 1.0]]}
      - {input: [[[2.0, 0.5], [0.5, 1.0]], [[3.0, -1.0], [-1.0, 2.0]]]}

  StrictCholesky:
    <<: *square
    summary: Is `Cholesky`, but raises `LinAlgError` for a matrix that is not positive definite.
    description: It is what `np.linalg.cholesky` traces to.
    outputs: {output: *output}
    attrs:
      T: {type: dtype, allowed: [float32, float64, complex]}
    traits: [batchwise, quiet, surrogate_gradient, extension]
    python: {hidden: true}
    shape: shape(input)
    kernel: factorizations.strict_cholesky(input)
    decomposition: Cholesky(input)
    gradient:
      input: rules.cholesky_gradient(grad, output)
    samples:
      - {input: [[4.0, 0.5, -0.3], [0.5, 2.0, 0.4], [-0.3, 0.4, 1.0]]}
      - {input: [[[2.0, 0.5], [0.5, 1.0]], [[3.0, -1.0], [-1.0, 2.0]]]}

  Lu:
    <<: *square
    summary: Factorizes a matrix into lower and upper triangles, exchanging rows for stability.
    description: Rows `p` of the input equal `L @ U`, where `L` has ones on its diagonal. A singular matrix is an error.
    outputs:
      lu: {type: T, description: "`L` below the diagonal, and `U` on and above it, in the shape of `input`."}
      p: {type: output_idx_type, description: "The row of the input that each row of the factors stands for, `[..., n]`."}
    attrs:
      T: *T
      output_idx_type: {type: dtype, allowed: [int32, int64], default: int32}
    shape:
      lu: shape(input)
      p: shape(input)[:-1]
    kernel: factorizations.lu(input)
    gradient:
      input: rules.lu_gradient(grad.lu, lu, p)
    examples:
      - args: {input: [[1.0, 3.0], [2.0, 4.0]]}
        returns: {lu: [[2.0, 4.0], [0.5, 1.0]], p: [1, 0]}
    samples:
      - {input: [[0.7, -2.0, 0.4], [0.2, 0.6, 1.0], [4.0, 0.5, -0.3]]}
      - {input: {shape: [2, 2, 2]}}

  Qr:
    <<: *matrices
    summary: Factorizes a matrix into orthonormal columns `q` and an upper triangle `r`.
    description: |
      The diagonal of `r` is real, and may be negative. The gradient needs the leading columns of the input to be
      independent, and is refused for a full `q` whose added columns are not unique.
    outputs:
      q: {type: T, description: "The orthonormal columns, `[..., m, min(m, n)]`, or `[..., m, m]` with `full_matrices`."}
      r: {type: T, description: "The upper triangle, `[..., min(m, n), n]`, or `[..., m, n]` with `full_matrices`."}
    attrs: {full_matrices: *full_matrices, T: *T}
    shape:
      q: shape(input)[:-1] + (shape(input)[-2] if full_matrices else min(shape(input)[-2:]),)
      r: shape(input) if full_matrices else shape(input)[:-2] + (min(shape(input)[-2:]), shape(input)[-1])
    kernel: factorizations.qr(input, full_matrices)
    gradient:
      input: rules.qr_gradient(grad, input, q, r, full_matrices)
    examples:
      - args: {input: [[3.0], [4.0]]}
        returns: {q: [[-0.6], [-0.8]], r: [[-5.0]]}
    samples:
      - {input: {shape: [2, 4, 2]}, full_matrices: false}
      - {input: {shape: [2, 3]}}
      - {input: *spread}

  SelfAdjointEigV2:
    <<: *square
    summary: Finds the eigenvalues and eigenvectors of a symmetric or Hermitian matrix.
    description: |
      Only the lower triangle is read. The sign of a real eigenvector is arbitrary; a complex one has its largest
      element real and positive. The derivative of an eigenvector is NaN if its eigenvalue is repeated.
    outputs:
      e: {type: T, description: "The eigenvalues in ascending order, `[..., n]`."}
      v: {type: T, description: "The eigenvectors as orthonormal columns, `[..., n, n]`."}
    attrs: {compute_v: *compute_v, T: *T}
    shape: *eigen_shapes
    kernel: factorizations.hermitian_eig(input, compute_v)
    gradient:
      input: rules.hermitian_eig_gradient(grad, input, e, v, compute_v)
    traits: [widen, quiet, tracks_usage]
    batching: |
      both = SelfAdjointEigV2(input, compute_v)
      (both.e, both.v if compute_v else Reshape(both.v, [shape(input)[0], 0]))
    examples:
      - args: {input: [[2.0, 1.0], [1.0, 2.0]], compute_v: false}
        returns: {e: [1.0, 3.0], v: []}
    samples:
      - {input: *spread}
      - {input: {shape: [2, 2, 2]}}

  Eig:
    <<: *square
    summary: Finds the eigenvalues and right eigenvectors of any square matrix.
    description: |
      Each eigenvector has length one, and its largest element is real and positive.
      The derivative of an eigenvector is NaN if its eigenvalue is repeated. So is that of an eigenvalue whose vector
      is not independent of the others.
    outputs:
      e: {type: Tout, description: "The eigenvalues, `[..., n]`: by ascending magnitude for a complex input, and in no set order for a real one."}
      v: {type: Tout, description: "The eigenvectors as columns, `[..., n, n]`."}
    attrs:
      compute_v: *compute_v
      T: {type: dtype, allowed: [float32, float64, complex]}
      Tout: {type: dtype, allowed: [complex]}
    requires:
      <<: *square_axes
      Tout == complex(T): Tout must be the complex dtype as precise as the input
    shape: *eigen_shapes
    kernel: factorizations.eig(input, compute_v)
    gradient:
      input: rules.eig_gradient(grad, input, e, v, compute_v)
    traits: [quiet, tracks_usage]
    batching: |
      both = Eig(input, Tout, compute_v)
      (both.e, both.v if compute_v else Reshape(both.v, [shape(input)[0], 0]))
    examples:
      - args: {input: [[3.0, 1.0], [0.0, 2.0]], Tout: complex128, compute_v: false}
        returns: {e: [3+0j, 2+0j], v: []}
    samples:
      - {input: *spread}
      - {input: [[[1.0, -3.0], [1.0, 0.5]], [[2.0, 0.3], [0.1, -1.0]]]}

  Svd:
    <<: *matrices
    summary: Factorizes a matrix into singular values `s` between orthonormal columns `u` and `v`.
    description: |
      The input is `u @ diag(s) @ adjoint(v)`: unlike NumPy's, `v` is not transposed. A matrix that holds NaN or
      infinity gives NaN. The sign of a real pair of vectors is arbitrary; a complex column of `v` has its largest
      element real and positive. The gradient is refused for a full `u` or `v` with more than one added column.
      The derivative of a vector is NaN if its value is repeated, or is a zero that leaves the vector undetermined.
    outputs:
      s: {type: T, description: "The singular values in descending order, `[..., min(m, n)]`."}
      u: {type: T, description: "The left singular vectors as columns, `[..., m, min(m, n)]`, or `[..., m, m]` with `full_matrices`."}
      v: {type: T, description: "The right singular vectors as columns, `[..., n, min(m, n)]`, or `[..., n, n]` with `full_matrices`."}
    attrs:
      compute_uv: {type: bool, default: true, description: "If false, `u` and `v` are left empty, which is faster."}
      full_matrices: *full_matrices
      T: *T
    shape: |
      batch, sides = shape(input)[:-2], shape(input)[-2:]
      vectors = [batch + (side, side if full_matrices else min(sides)) if compute_uv else (0,) for side in sides]
      (batch + (min(sides),), vectors[0], vectors[1])
    kernel: factorizations.svd(input, compute_uv, full_matrices)
    gradient:
      input: rules.svd_gradient(grad, input, s, u, v, compute_uv, full_matrices)
    traits: [widen, quiet, tracks_usage]
    batching: |
      factors = Svd(input, compute_uv, full_matrices)
      (factors.s, *[x if compute_uv else Reshape(x, [shape(input)[0], 0]) for x in (factors.u, factors.v)])
    examples:
      - args: {input: [[0.0, 2.0], [-3.0, 0.0]], compute_uv: false}
        returns: {s: [3.0, 2.0], u: [], v: []}
    samples:
      - {input: *spread}
      - {input: {shape: [2, 3, 2]}}
      - {input: {shape: [2, 3]}}
      - {input: {shape: [2, 4]}, full_matrices: false}
