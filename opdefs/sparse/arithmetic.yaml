category: sparse
imports:
  arithmetic: opwright.kernels.sparse.arithmetic
  rules: opwright.rules.sparse.arithmetic
  sparse_arrays: opwright.rules.shared.sparse_arrays
shared:
  - &indices {type: int64, description: "A row of coordinates for each value, `[values, rank]`."}
  - &values {type: T, description: "The value at each index, `[values]`."}
  - &shape {type: int64, description: "The sparse array's shape, `[rank]`."}
  - &number {type: dtype, allowed: [number]}
  - &real {type: dtype, allowed: [floating, integer]}
  - &index {type: dtype, allowed: [int32, int64]}
  - &fit the indices must have a row for each value and a column for each axis
  - &two_arrays {a_indices: *indices, a_values: *values, a_shape: *shape, b_indices: *indices, b_values: *values, b_shape: *shape}
  - &first_fits
    rank(a_indices) == 2 and shape(a_indices) == shape(a_values) + shape(a_shape): *fit
  - &both_fit
    <<: *first_fits
    rank(b_indices) == 2 and shape(b_indices) == shape(b_values) + shape(a_shape): the second array must be laid out as the first is
  - &pair {a_indices: [[0], [1]], a_values: [5, -1], a_shape: [3], b_indices: [[1], [2]], b_values: [1, -7], b_shape: [3]}
  - &drawn_pair {a_indices: [[0, 1], [1, 0]], a_values: {shape: [2]}, a_shape: [2, 2], b_indices: [[0, 0], [0, 1]], b_values: {shape: [2]}, b_shape: [2, 2]}
  - &extremes
    description: The arrays have one shape, and are zero where they list no value.
    inputs: *two_arrays
    outputs:
      output_indices: {type: int64, description: "Each index of either array, in row-major order, `[values, rank]`."}
      output_values: {type: T, description: "The result at each of those indices, `[values]`."}
    attrs: {T: *real}
    traits: [quiet]
    requires: *both_fit
    shape: {output_indices: "(None, size(a_shape))", output_values: "(None,)"}
    gradient: opwright.rules.sparse.arithmetic:extremes_gradient
    samples: [*drawn_pair]
  - &with_dense
    description: Only the listed values change, so the result has the same indices.
    inputs:
      sp_indices: *indices
      sp_values: *values
      sp_shape: *shape
      dense: {type: T, description: An array that broadcasts to `sp_shape`.}
    outputs:
      output: {type: T, description: "The new value at each index, `[values]`."}
    attrs: {T: *number}
    traits: [quiet]
    requires:
      rank(sp_indices) == 2 and shape(sp_indices) == shape(sp_values) + shape(sp_shape): *fit
    shape: shape(sp_values)
    samples:
      - {sp_indices: [[0, 1], [1, 0], [1, 1]], sp_values: {shape: [3]}, sp_shape: [2, 2], dense: {shape: [2], range: [1, 4]}}
      - {sp_indices: [[0, 1], [1, 0]], sp_values: {shape: [2]}, sp_shape: [2, 3], dense: {shape: [2, 1], range: [1, 4]}}
  - &row_and_columns {sp_indices: [[0, 1], [1, 0]], sp_values: [6.0, 8.0], sp_shape: [2, 2], dense: [2.0, 3.0]}
ops:
  SparseAdd:
    summary: Adds two sparse arrays of one shape.
    inputs:
      <<: *two_arrays
      thresh: {type: Treal, description: "A scalar. Where both arrays have a value, a sum of smaller magnitude is left out."}
    outputs:
      sum_indices: {type: int64, description: "The indices of the sum, in row-major order, `[values, rank]`."}
      sum_values: {type: T, description: "The sum at each of those indices, `[values]`."}
      sum_shape: *shape
    attrs: {T: *number, Treal: {<<: *real, default: real(T)}}
    traits: [quiet]
    requires:
      <<: *both_fit
      rank(thresh) == 0: the threshold must be a scalar
    shape: {sum_indices: "(None, size(a_shape))", sum_values: "(None,)", sum_shape: shape(a_shape)}
    kernel: arithmetic.add((a_indices, a_values, a_shape), (b_indices, b_values, b_shape), thresh)
    gradient:
      a_values: sparse_arrays.look_up_values(sum_indices, grad.sum_values, a_indices)
      b_values: sparse_arrays.look_up_values(sum_indices, grad.sum_values, b_indices)
      thresh: ZerosLike(thresh)
    examples:
      - {args: {<<: *pair, thresh: 1}, returns: {sum_indices: [[0], [2]], sum_values: [5, -7], sum_shape: [3]}}
    samples:
      - {<<: *drawn_pair, thresh: {shape: [], range: [-2, -1]}}

  SparseSparseMaximum:
    <<: *extremes
    summary: Takes the greater of two sparse arrays at each index of either.
    kernel: arithmetic.take_extremes(np.maximum, (a_indices, a_values, a_shape), (b_indices, b_values, b_shape))
    examples:
      - {args: *pair, returns: {output_indices: [[0], [1], [2]], output_values: [5, 1, 0]}}

  SparseSparseMinimum:
    <<: *extremes
    summary: Takes the lesser of two sparse arrays at each index of either.
    kernel: arithmetic.take_extremes(np.minimum, (a_indices, a_values, a_shape), (b_indices, b_values, b_shape))
    examples:
      - {args: *pair, returns: {output_indices: [[0], [1], [2]], output_values: [0, -1, -7]}}

  SparseTensorDenseAdd:
    summary: Adds a sparse array to a dense one of the same shape.
    inputs:
      a_indices: {<<: *indices, type: Tindices}
      a_values: *values
      a_shape: {<<: *shape, type: Tindices}
      b: {type: T, description: A dense array of shape `a_shape`.}
    outputs:
      output: {type: T, description: "The sum, in the shape of `b`."}
    attrs: {T: *number, Tindices: *index}
    traits: [quiet]
    requires: *first_fits
    shape: shape(b)
    kernel: arithmetic.add_to_dense(a_indices, a_values, a_shape, b)
    gradient:
      a_values: GatherNd(grad, a_indices)
      b: grad
    examples:
      - {args: {a_indices: [[1]], a_values: [5], a_shape: [2], b: [1, 2]}, returns: [1, 7]}
    samples:
      - {a_indices: [[0, 1], [1, 0]], a_values: {shape: [2]}, a_shape: [2, 3], b: {shape: [2, 3]}}

  SparseDenseCwiseAdd:
    <<: *with_dense
    summary: Adds the matching elements of a dense array to the values of a sparse one.
    kernel: sp_values + arithmetic.gather_broadcast(dense, sp_indices, sp_shape)
    decomposition: sp_values + rules.gather_broadcast(dense, sp_indices, sp_shape)
    examples:
      - {args: *row_and_columns, returns: [9.0, 10.0]}

  SparseDenseCwiseMul:
    <<: *with_dense
    summary: Multiplies the values of a sparse array by the matching elements of a dense one.
    kernel: sp_values * arithmetic.gather_broadcast(dense, sp_indices, sp_shape)
    decomposition: sp_values * rules.gather_broadcast(dense, sp_indices, sp_shape)
    examples:
      - {args: *row_and_columns, returns: [18.0, 16.0]}

  SparseDenseCwiseDiv:
    <<: *with_dense
    summary: Divides the values of a sparse array by the matching elements of a dense one.
    decomposition: Div(sp_values, SparseDenseCwiseAdd(sp_indices, ZerosLike(sp_values), sp_shape, dense))
    examples:
      - {args: *row_and_columns, returns: [2.0, 4.0]}

  SparseTensorDenseMatMul:
    summary: Multiplies a sparse matrix by a dense one.
    description: The indices may be in any order, and values at one index add up.
    inputs:
      a_indices: {type: Tindices, description: "The row and the column of each value, `[values, 2]`."}
      a_values: *values
      a_shape: {type: int64, static: true, description: "The sparse matrix's numbers of rows and of columns, `[2]`."}
      b: {type: T, description: "The dense matrix, `[inner, columns]`, or the reverse with `adjoint_b`."}
    outputs:
      product: {type: T, description: "The dense product, `[rows, columns]`."}
    attrs:
      T: {type: dtype, allowed: [floating, complex, int32]}
      Tindices: {<<: *index, default: int64}
      adjoint_a: {type: bool, default: false, description: Whether to use the conjugate transpose of the sparse matrix.}
      adjoint_b: {type: bool, default: false, description: Whether to use the conjugate transpose of `b`.}
    traits: [widen]
    requires:
      <<: *first_fits
      shape(a_shape) == (2,) and rank(b) == 2: both arrays must be matrices
    shape: (a_shape[int(adjoint_a)], shape(b)[int(not adjoint_b)])
    kernel: arithmetic.multiply_matrices(a_indices, a_values, a_shape, b, (adjoint_a, adjoint_b))
    gradient:
      a_values: |
        right = ConjugateTranspose(b, [1, 0]) if adjoint_b else b
        rows, columns = GatherV2(a_indices, int(adjoint_a), 1), GatherV2(a_indices, int(not adjoint_a), 1)
        products = Sum(GatherV2(grad, rows, 0) * conj(GatherV2(right, columns, 0)), 1)
        conj(products) if adjoint_a else products
      b: |
        plain = SparseTensorDenseMatMul(a_indices, a_values, a_shape, grad, not adjoint_a)
        ConjugateTranspose(plain, [1, 0]) if adjoint_b else plain
    examples:
      - {args: {a_indices: [[0, 1]], a_values: [2.0], a_shape: [2, 2], b: [[1.0], [3.0]]}, returns: [[6.0], [0.0]]}
    samples:
      - {a_indices: [[0, 1], [2, 0], [2, 1]], a_values: {shape: [3]}, a_shape: [3, 3], b: {shape: [3, 3]}}
