category: array
imports:
  kernels: opwright.kernels.array.diagonals
  rules: opwright.rules.array.diagonals
shared:
  - &k
    type: int32
    static: true
    description: One diagonal, or the lowest and highest of a band. The main one is 0, and those above it are positive.
  - &aligned
    T: {type: dtype}
    align:
      type: string
      default: RIGHT_LEFT
      allowed: [LEFT_RIGHT, RIGHT_LEFT, LEFT_LEFT, RIGHT_RIGHT]
      description: The end of its row at which a short diagonal lies, first for those above the main one, then for those below.
  - &alignments {choices: [LEFT_RIGHT, RIGHT_LEFT, LEFT_LEFT, RIGHT_RIGHT]}
  - &matrices
    rank(input) >= 2: the input must have at least two axes
  - &one_or_two
    shape(k) in ((), (1,), (2,)): k must hold one number or two
  - &numeric
    T: {type: dtype, allowed: [number]}
ops:
  MatrixBandPart:
    summary: Keeps a band around the main diagonal of each matrix, and zeroes the rest.
    description: A negative count keeps that whole side, so `(-1, 0)` gives the lower triangle and `(0, -1)` the upper.
    inputs:
      input: {type: T, description: "Matrices, `[..., rows, columns]`."}
      num_lower: {type: Tindex, static: true, description: How many diagonals to keep below the main one.}
      num_upper: {type: Tindex, static: true, description: How many to keep above it.}
    outputs:
      band: {type: T, description: "The matrices with zeros outside the band, shaped like `input`."}
    attrs:
      T: {type: dtype}
      Tindex: {type: dtype, allowed: [int32, int64], default: int64}
    traits: [batchwise]
    requires:
      <<: *matrices
      rank(num_lower) == 0 and rank(num_upper) == 0: num_lower and num_upper must be scalars
      num_lower <= shape(input)[-2] and num_upper <= shape(input)[-1]: the counts must not exceed those of rows and columns
    shape: shape(input)
    kernel: kernels.keep_band(input, num_lower.item(), num_upper.item())
    gradient:
      input: MatrixBandPart(grad, num_lower, num_upper)
    examples:
      - {args: {input: [[1, 2], [3, 4]], num_lower: -1, num_upper: 0}, returns: [[1, 0], [3, 4]]}
    samples:
      - {input: {shape: [2, 3, 4]}, num_lower: {choices: [-1, 0, 1]}, num_upper: {choices: [-1, 0, 2]}}

  MatrixDiag:
    summary: Makes square matrices with the given main diagonals, and zeros elsewhere.
    description: Each vector along the last axis becomes a matrix.
    inputs:
      diagonal: {type: T, description: "The main diagonals, `[..., n]`."}
    outputs:
      output: {type: T, description: "The matrices, `[..., n, n]`."}
    attrs: &any
      T: {type: dtype}
    traits: [batchwise]
    requires: &vectors
      rank(diagonal) >= 1: the diagonal must have at least one axis
    shape: shape(diagonal) + shape(diagonal)[-1:]
    kernel: kernels.build_matrices(diagonal, 0, -1, -1, None, "LEFT_LEFT")
    decomposition: MatrixDiagV3(diagonal, 0, -1, -1, kernels.make_zero(T))
    gradient:
      diagonal: MatrixDiagPart(grad)
    examples:
      - {args: {diagonal: [1, 2]}, returns: [[1, 0], [0, 2]]}
    samples: &some_vectors
      - {diagonal: {shape: [3]}}
      - {diagonal: {shape: [2, 3]}}

  MatrixDiagV3:
    summary: Makes matrices with the given diagonals, and `padding_value` elsewhere.
    description: |
      For one diagonal, each vector along the last axis becomes a matrix. For a band, the last two axes hold a row
      per diagonal, highest first, each as long as the longest. With neither size given, the matrices are square.
    inputs: &diag_inputs
      diagonal: {type: T, description: "`[..., length]` for one diagonal, or `[..., diagonals, length]` for a band."}
      k: *k
      num_rows: {type: int32, static: true, description: "How many rows the matrices have, or -1 for as few as will do."}
      num_cols: {type: int32, static: true, description: "How many columns they have, or -1 for as few as will do."}
      padding_value: {type: T, description: The scalar that fills the rest of each matrix.}
    outputs:
      output: {type: T, description: "The matrices, `[..., num_rows, num_cols]`."}
    attrs: *aligned
    requires: &diag_conditions
      <<: [*vectors, *one_or_two]
      rank(num_rows) == rank(num_cols) == rank(padding_value) == 0: the sizes and the padding value must be scalars
    shape: kernels.matrix_shape(shape(diagonal), k, num_rows, num_cols)
    kernel: kernels.build_matrices(diagonal, value(k), num_rows.item(), num_cols.item(), padding_value, align)
    gradient:
      diagonal: rules.matrix_diag_gradient(grad, diagonal, k, num_rows, num_cols, align)
      padding_value: |
        is_padding = MatrixDiagV3(Fill(shape(diagonal), False), k, num_rows, num_cols, True)
        unbroadcast(SelectV2(is_padding, grad, 0), padding_value)
    batching: rules.batched_matrix_diag(diagonal, k, num_rows, num_cols, padding_value, align)
    examples:
      - {args: {diagonal: [1, 2], k: 1, num_rows: 2, num_cols: -1, padding_value: 9}, returns: [[9, 1, 9], [9, 9, 2]]}
    samples:
      - &one {diagonal: {shape: [2, 3]}, k: {choices: [0, -1, 2]}, num_rows: -1, num_cols: -1, padding_value: {shape: []}}
      - {<<: *one, k: {choices: [[-1, 0], [0, 1]]}, num_rows: 3, align: *alignments}

  MatrixDiagV2:
    summary: Makes matrices with the given diagonals, of which short ones are padded at the end.
    description: &left_aligned It is the V3 form with `align` fixed at `LEFT_LEFT`.
    inputs: *diag_inputs
    outputs:
      output: {type: T, description: "The matrices, `[..., num_rows, num_cols]`."}
    attrs: *any
    requires: *diag_conditions
    kernel: kernels.build_matrices(diagonal, value(k), num_rows.item(), num_cols.item(), padding_value, "LEFT_LEFT")
    decomposition: MatrixDiagV3(diagonal, k, num_rows, num_cols, padding_value, "LEFT_LEFT")
    examples:
      - args: {diagonal: [[5, 0], [1, 2]], k: [0, 1], num_rows: -1, num_cols: -1, padding_value: 0}
        returns: [[1, 5], [0, 2]]
    samples:
      - *one
      - {<<: *one, k: [-1, 0]}

  MatrixDiagPart:
    summary: Takes the main diagonal of each matrix.
    description: The matrices lie in the last two axes, and need not be square.
    inputs:
      input: {type: T, description: "Matrices, `[..., rows, columns]`."}
    outputs:
      diagonal: {type: T, description: "The main diagonals, `[..., min(rows, columns)]`."}
    attrs: *any
    traits: [batchwise]
    requires: *matrices
    shape: kernels.packed_shape(shape(input), 0)
    kernel: input.diagonal(0, -2, -1).copy()
    decomposition: MatrixDiagPartV3(input, 0, kernels.make_zero(T))
    gradient:
      input: MatrixSetDiag(ZerosLike(input), grad)
    examples:
      - {args: {input: [[1, 2, 3], [4, 5, 6]]}, returns: [1, 5]}
    samples:
      - {input: {shape: [2, 3, 4]}}

  MatrixDiagPartV3:
    summary: Takes one diagonal, or a band of them, from each matrix.
    description: A band has a row per diagonal, highest first. Short ones are filled out with `padding_value`.
    inputs: &part_inputs
      input: {type: T, description: "Matrices, `[..., rows, columns]`."}
      k: *k
      padding_value: {type: T, description: The scalar that fills out short diagonals.}
    outputs:
      diagonal: {type: T, description: "`[..., length]` for one diagonal, or `[..., diagonals, length]` for a band."}
    attrs: *aligned
    requires: &part_conditions
      <<: [*matrices, *one_or_two]
      rank(padding_value) == 0: the padding value must be a scalar
    shape: kernels.packed_shape(shape(input), k)
    kernel: kernels.extract_diagonals(input, value(k), padding_value, align)
    gradient:
      input: MatrixSetDiagV3(ZerosLike(input), grad, k, align)
      padding_value: |
        is_padding = MatrixDiagPartV3(Fill(shape(input), False), k, True, align)
        unbroadcast(SelectV2(is_padding, grad, 0), padding_value)
    batching: rules.batched_matrix_diag_part(input, k, padding_value, align)
    examples:
      - {args: {input: [[1, 2], [3, 4]], k: [-1, 1], padding_value: 0}, returns: [[0, 2], [1, 4], [3, 0]]}
    samples:
      - <<: &parts {input: {shape: [2, 3, 4]}, k: {choices: [0, -2, [-1, 2], [1, 3]]}, padding_value: {shape: []}}
        align: *alignments

  MatrixDiagPartV2:
    summary: Takes one diagonal, or a band of them, from each matrix, and pads short ones at the end.
    description: *left_aligned
    inputs: *part_inputs
    outputs:
      diagonal: {type: T, description: "`[..., length]` for one diagonal, or `[..., diagonals, length]` for a band."}
    attrs: *any
    requires: *part_conditions
    kernel: kernels.extract_diagonals(input, value(k), padding_value, "LEFT_LEFT")
    decomposition: MatrixDiagPartV3(input, k, padding_value, "LEFT_LEFT")
    examples:
      - {args: {input: [[1, 2], [3, 4]], k: [-1, 1], padding_value: 0}, returns: [[2, 0], [1, 4], [3, 0]]}
    samples: [*parts]

  MatrixSetDiag:
    summary: Gives a copy of each matrix with its main diagonal replaced.
    description: "`diagonal` has the shape that `MatrixDiagPart` would give."
    inputs:
      input: {type: T, description: "Matrices, `[..., rows, columns]`."}
      diagonal: {type: T, description: "The main diagonals, `[..., min(rows, columns)]`."}
    outputs:
      output: {type: T, description: "The changed matrices, shaped like `input`."}
    attrs: *any
    traits: [batchwise]
    requires: *matrices
    shape: kernels.set_diagonals_shape(shape(input), shape(diagonal), 0)
    kernel: kernels.set_diagonals(input, diagonal, 0, "LEFT_LEFT")
    decomposition: MatrixSetDiagV3(input, diagonal, 0)
    gradient:
      input: MatrixSetDiag(grad, ZerosLike(diagonal))
      diagonal: MatrixDiagPart(grad)
    examples:
      - {args: {input: [[1, 2], [3, 4]], diagonal: [0, 9]}, returns: [[0, 2], [3, 9]]}
    samples:
      - {input: {shape: [2, 3, 4]}, diagonal: {shape: [2, 3]}}

  MatrixSetDiagV3:
    summary: Gives a copy of each matrix with one diagonal, or a band of them, replaced.
    description: "`diagonal` is laid out as `MatrixDiagPartV3` would give it. Its padding is not read."
    inputs: &set_inputs
      input: {type: T, description: "Matrices, `[..., rows, columns]`."}
      diagonal: {type: T, description: "`[..., length]` for one diagonal, or `[..., diagonals, length]` for a band."}
      k: *k
    outputs:
      output: {type: T, description: "The changed matrices, shaped like `input`."}
    attrs: *aligned
    traits: [batchwise]
    requires: &set_conditions
      <<: [*matrices, *one_or_two]
    shape: kernels.set_diagonals_shape(shape(input), shape(diagonal), k)
    kernel: kernels.set_diagonals(input, diagonal, value(k), align)
    gradient:
      input: MatrixSetDiagV3(grad, ZerosLike(diagonal), k, align)
      diagonal: MatrixDiagPartV3(grad, k, 0, align)
    examples:
      - {args: {input: [[1, 2], [3, 4]], diagonal: [9], k: -1}, returns: [[1, 2], [9, 4]]}
    samples:
      - &set_one {input: {shape: [2, 3, 4]}, diagonal: {shape: [2, 2]}, k: {choices: [-1, 2]}}
      - <<: &set_band {input: {shape: [3, 4]}, diagonal: {shape: [4, 3]}, k: [-1, 2]}
        align: *alignments

  MatrixSetDiagV2:
    summary: Gives a copy of each matrix with diagonals replaced, of which short ones are padded at the end.
    description: *left_aligned
    inputs: *set_inputs
    outputs:
      output: {type: T, description: "The changed matrices, shaped like `input`."}
    attrs: *any
    requires: *set_conditions
    kernel: kernels.set_diagonals(input, diagonal, value(k), "LEFT_LEFT")
    decomposition: MatrixSetDiagV3(input, diagonal, k, "LEFT_LEFT")
    examples:
      - {args: {input: [[1, 2], [3, 4]], diagonal: [[7, 0], [8, 9]], k: [0, 1]}, returns: [[8, 7], [3, 9]]}
    samples: [*set_one, *set_band]

  Diag:
    summary: Makes an array of twice the rank, which holds `diagonal` where both halves of the index agree.
    description: Every other element is zero. For a batch of diagonal matrices, use `MatrixDiag`.
    inputs:
      diagonal: {type: T, description: An array with at least one axis.}
    outputs:
      output: {type: T, description: "Its shape is that of `diagonal`, twice over."}
    attrs: *numeric
    requires: *vectors
    shape: shape(diagonal) + shape(diagonal)
    kernel: kernels.build_matrices(diagonal.ravel(), 0, -1, -1, None, "LEFT_LEFT").reshape(shape(diagonal) * 2)
    decomposition: Reshape(MatrixDiag(Reshape(diagonal, [-1])), shape(diagonal) + shape(diagonal))
    gradient:
      diagonal: DiagPart(grad)
    batching: |
      sizes = shape(diagonal)
      Reshape(MatrixDiag(Reshape(diagonal, (sizes[0], prod(sizes[1:])))), sizes + sizes[1:])
    examples:
      - {args: {diagonal: [1, 2]}, returns: [[1, 0], [0, 2]]}
    samples: *some_vectors

  DiagPart:
    summary: Takes the elements at which both halves of the index agree.
    description: It undoes `Diag`. For the diagonals of a batch of matrices, use `MatrixDiagPart`.
    inputs:
      input: {type: T, description: An array whose shape has two equal halves.}
    outputs:
      diagonal: {type: T, description: Its shape is one half of that of `input`.}
    attrs: *numeric
    requires:
      <<: *matrices
      shape(input)[:rank(input) // 2] == shape(input)[rank(input) // 2:]: the two halves of the shape must be equal
    shape: merge(shape(input)[:rank(input) // 2], shape(input)[rank(input) // 2:])
    kernel: |
      half = shape(input)[:rank(input) // 2]
      input.reshape(prod(half), prod(half)).diagonal().copy().reshape(half)
    decomposition: |
      half = shape(input)[:rank(input) // 2]
      Reshape(MatrixDiagPart(Reshape(input, (prod(half), prod(half)))), half)
    gradient:
      input: Diag(grad)
    batching: |
      sizes = shape(input)[:rank(input) // 2 + 1]
      Reshape(MatrixDiagPart(Reshape(input, (sizes[0], prod(sizes[1:]), prod(sizes[1:])))), sizes)
    examples:
      - {args: {input: [[1, 2], [3, 4]]}, returns: [1, 4]}
    samples:
      - {input: {shape: [3, 3]}}
      - {input: {shape: [2, 3, 2, 3]}}
