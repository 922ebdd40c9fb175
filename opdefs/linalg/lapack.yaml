# What `np.linalg` traces to, where NumPy's signs and phases are not those of TensorFlow's ops.
category: linalg
imports:
  lapack: opwright.kernels.linalg.lapack
  rules: opwright.rules.linalg.lapack
shared:
  - &matrices
    inputs:
      input: {type: T, description: "A matrix or a stack of them, `[..., m, n]`."}
    attrs:
      T: &T {type: dtype, allowed: [float32, float64, complex]}
    traits: [batchwise, quiet, surrogate_gradient, extension]
    requires:
      rank(input) >= 2: the input needs at least two axes
    python: {hidden: true}
  - &square
    <<: *matrices
    inputs:
      input: {type: T, description: "A square matrix or a stack of them, `[..., n, n]`."}
    requires:
      rank(input) >= 2 and shape(input)[-1] == shape(input)[-2]: the last two axes must form square matrices
ops:
  LapackEigenvectors:
    <<: *square
    summary: Finds the eigenvectors of a Hermitian matrix, with the signs and phases that `np.linalg.eigh` gives them.
    description: Its decomposition may choose other signs and phases.
    outputs:
      v: {type: T, description: "The eigenvectors as orthonormal columns, in the shape of `input`."}
    attrs:
      upper: {type: bool, default: false, description: Whether to read the upper triangle instead of the lower.}
      T: *T
    shape: shape(input)
    kernel: np.linalg.eigh(input, "U" if upper else "L").eigenvectors
    decomposition: SelfAdjointEigV2(conj(Einsum([input], "...ij->...ji")) if upper else input).v
    gradient: none
    samples:
      - {input: [[3.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 2.0]]}

  LapackEig:
    <<: *square
    summary: Finds the eigenvalues and eigenvectors of `Eig`, in the order and with the signs of `np.linalg.eig`.
    description: Its decomposition may choose another order, and other signs.
    outputs:
      e: {type: Tout, description: "The eigenvalues, `[..., n]`."}
      v: {type: Tout, description: "The eigenvectors as columns of length one, in the shape of `input`."}
    attrs:
      T: *T
      Tout: {type: dtype, allowed: [complex]}
    traits: [batchwise, quiet, tracks_usage, extension]
    requires:
      rank(input) >= 2 and shape(input)[-1] == shape(input)[-2]: the last two axes must form square matrices
      Tout == complex(T): Tout must be the complex dtype as precise as the input
    shape: (shape(input)[:-1], shape(input))
    kernel: np.linalg.eig(input)
    decomposition: |
      both = Eig(input, Tout)
      (both.e, both.v)
    gradient:
      input: rules.eig_gradient(grad, input, e, v)
    samples:
      - {input: [[-1.0, 0.5], [0.25, -3.0]]}

  LapackSingularVectors:
    <<: *matrices
    summary: Finds the `u` and `v` of `Svd`, with the phases that `np.linalg.svd` gives them.
    description: Its decomposition may choose other phases.
    outputs:
      u: {type: T, description: "The left singular vectors as columns, `[..., m, min(m, n)]`, or `[..., m, m]` with `full_matrices`."}
      v: {type: T, description: "The right singular vectors as columns, `[..., n, min(m, n)]`, or `[..., n, n]` with `full_matrices`."}
    attrs:
      full_matrices: {type: bool, default: false, description: Whether to complete the orthonormal columns to a square matrix.}
      T: *T
    shape: |
      batch, sides = shape(input)[:-2], shape(input)[-2:]
      vectors = [batch + (side, side if full_matrices else min(sides)) for side in sides]
      (vectors[0], vectors[1])
    kernel: lapack.singular_vectors(input, full_matrices)
    decomposition: |
      factors = Svd(input, True, full_matrices)
      (factors.u, factors.v)
    gradient: none
    samples:
      - {input: [[1.0, 0.0], [0.0, 2.0], [0.0, 0.0]]}
