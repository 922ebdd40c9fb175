category: math
imports:
  batching: opwright.rules.shared.batching
  kernels: opwright.kernels.math.matmul
  rules: opwright.rules.math.matmul
shared:
  - &stack_attrs
    adj_x: {type: bool, default: false, description: Whether to take the conjugate transpose of each matrix of `x`.}
    adj_y: {type: bool, default: false, description: Whether to take the conjugate transpose of each matrix of `y`.}
    grad_x: &hint {type: bool, default: false, description: A hint for other back ends; it has no effect.}
    grad_y: *hint
  - &stack_conditions
    rank(x) >= 2 and rank(y) >= 2: both inputs must have at least two axes
    shape(x)[-2 if adj_x else -1] == shape(y)[-1 if adj_y else -2]: the inner sizes must match
  - &stack_product
    inputs:
      x: {type: T, description: "Matrices, `[..., m, k]`, or `[..., k, m]` with `adj_x`."}
      y: {type: T, description: "Matrices, `[..., k, n]`, or `[..., n, k]` with `adj_y`."}
    outputs:
      output: {type: T, description: "The products, `[..., m, n]`."}
    attrs:
      T: {type: dtype, allowed: [floating, complex, int16, int32, int64, unsigned]}
      <<: *stack_attrs
    traits: [widen, broadcasts_batch]
    requires:
      <<: *stack_conditions
      rank(y) == 2 or broadcasts(shape(x)[:-2], shape(y)[:-2]): the batch axes must broadcast together
    shape: (*broadcast(shape(x)[:-2], shape(y)[:-2]), shape(x)[-1 if adj_x else -2], shape(y)[-2 if adj_y else -1])
    kernel: kernels.multiply_stacks(x, y, adj_x, adj_y)
    gradient:
      x: rules.left_gradient(grad, x, y, adj_x, adj_y)
      y: rules.right_gradient(grad, x, y, adj_x, adj_y)
    batching: BatchMatMulV2(batching.align_rank(x, rank(y)), batching.align_rank(y, rank(x)), adj_x, adj_y)
    examples:
      - {args: {x: [[[1, 2]], [[3, 4]]], y: [[1], [10]]}, returns: [[[21]], [[43]]]}
    samples:
      - {x: {shape: [2, 2, 3]}, y: {shape: [2, 3, 1]}, adj_x: false, adj_y: false}
      - {x: {shape: [2, 1, 2, 2]}, y: {shape: [3, 2, 2]}}
      - {x: {shape: [3, 2, 2]}, y: {shape: [2, 2]}}
      - {x: {shape: [1, 2, 2]}, y: {shape: [3, 2, 2]}}
ops:
  MatMul:
    summary: Multiplies two matrices.
    description: Either may be transposed first, without being conjugated.
    inputs:
      a: {type: T, description: "A matrix, `[m, k]`, or `[k, m]` with `transpose_a`."}
      b: {type: T, description: "A matrix, `[k, n]`, or `[n, k]` with `transpose_b`."}
    outputs:
      product: {type: T, description: "A matrix, `[m, n]`."}
    attrs:
      transpose_a: {type: bool, default: false}
      transpose_b: {type: bool, default: false}
      T: {type: dtype, allowed: [floating, complex, int32, int64, unsigned]}
      grad_a: *hint
      grad_b: *hint
    traits: [widen, broadcasts_batch, linear]
    requires:
      rank(a) == 2 and rank(b) == 2: both inputs must be matrices
      shape(a)[not transpose_a] == shape(b)[transpose_b]: the inner sizes must match
    shape: (shape(a)[transpose_a], shape(b)[not transpose_b])
    kernel: (a.T if transpose_a else a) @ (b.T if transpose_b else b)
    gradient:
      a: >
        MatMul(conj(b), grad, transpose_b, True) if transpose_a
        else MatMul(grad, conj(b), False, not transpose_b)
      b: >
        MatMul(grad, conj(a), True, transpose_a) if transpose_b
        else MatMul(conj(a), grad, not transpose_a, False)
    batching: BatchMatMulV2(conj(a) if transpose_a else a, conj(b) if transpose_b else b, transpose_a, transpose_b)
    examples:
      - {args: {a: [[1, 2]], b: [[3], [4]]}, returns: [[11]]}
    samples:
      - {a: {shape: [2, 3]}, b: {shape: [3, 4]}, transpose_a: false, transpose_b: false}
      - {a: {shape: [3, 3]}, b: {shape: [3, 3]}}

  BatchMatMul:
    <<: *stack_product
    summary: Multiplies two equally shaped stacks of matrices, pair by pair.
    description: The last two axes hold the matrices. The axes before them must be the same in both inputs.
    attrs:
      T: {type: dtype, allowed: [floating, complex, int32, int64]}
      <<: *stack_attrs
    requires:
      <<: *stack_conditions
      shape(x)[:-2] == shape(y)[:-2]: the batch axes must be equal
    examples:
      - {args: {x: [[[1, 2]], [[3, 4]]], y: [[[1], [10]], [[1], [0]]]}, returns: [[[21]], [[3]]]}
    samples:
      - {x: {shape: [2, 2, 3]}, y: {shape: [2, 3, 1]}, adj_x: false, adj_y: false}
      - {x: {shape: [3, 2, 2]}, y: {shape: [3, 2, 2]}}

  BatchMatMulV2:
    <<: *stack_product
    summary: Multiplies two stacks of matrices, broadcasting one stack against the other.
    description: The last two axes hold the matrices, so a plain matrix multiplies every matrix of a stack.

  BatchMatMulV3:
    <<: *stack_product
    summary: Multiplies two stacks of matrices in a dtype of your choice.
    description: |
      Both inputs are converted to `Tout` first, so that products of int8 can add up in int32, say.
      The stacks broadcast against each other.
    inputs:
      x: {type: Ta, description: "Matrices, `[..., m, k]`, or `[..., k, m]` with `adj_x`."}
      y: {type: Tb, description: "Matrices, `[..., k, n]`, or `[..., n, k]` with `adj_y`."}
    outputs:
      output: {type: Tout, description: "The products, `[..., m, n]`."}
    attrs:
      Ta: &factor_type {type: dtype, allowed: [floating, complex, signed, uint8]}
      Tb: *factor_type
      Tout: {type: dtype, allowed: [floating, complex, int16, int32, int64]}
      <<: *stack_attrs
    traits: [broadcasts_batch]
    kernel: kernels.multiply_in_dtype(x, y, Tout, adj_x, adj_y)
    decomposition: BatchMatMulV2(Cast(x, Tout), Cast(y, Tout), adj_x, adj_y)
    gradient:
      x: Cast(rules.left_gradient(grad, x, Cast(y, Tout), adj_x, adj_y), Ta)
      y: Cast(rules.right_gradient(grad, Cast(x, Tout), y, adj_x, adj_y), Tb)
    batching: BatchMatMulV3(batching.align_rank(x, rank(y)), batching.align_rank(y, rank(x)), Tout, adj_x, adj_y)
    examples:
      - args: {x: {value: [[100, 100]], dtype: int8}, y: {value: [[2], [3]], dtype: int8}, Tout: int32}
        returns: [[500]]

  DotProduct:
    summary: Multiplies a vector by a vector or a matrix, on either side, as `@` does.
    inputs:
      a: {type: T, description: "A vector, `[k]`, or a matrix, `[m, k]`."}
      b: {type: T, description: "A vector, `[k]`, or, if `a` is one too, a matrix, `[k, n]`."}
    outputs:
      product: {type: T, description: "A scalar, or a vector, `[m]` or `[n]`."}
    attrs: &vector_attrs
      T: {type: dtype, allowed: [floating, complex, int32, int64, unsigned]}
    traits: [widen, linear, extension]
    requires:
      rank(a) >= 1 and rank(b) >= 1 and rank(a) + rank(b) <= 3: one input must be a vector, and the other a vector or a matrix
      shape(a)[-1] == shape(b)[0]: the inner sizes must match
    shape: (*shape(a)[:-1], *shape(b)[1:])
    kernel: a @ b
    decomposition: >
      Squeeze(MatMul(a, ExpandDims(b, 1)), [1]) if rank(a) == 2
      else Squeeze(MatMul(ExpandDims(a, 0), b), [0]) if rank(b) == 2
      else Sum(a * b, 0)
    gradient:
      a: OuterProduct(grad, conj(b)) if rank(a) == 2 else DotProduct(conj(b), grad) if rank(b) == 2 else grad * conj(b)
      b: OuterProduct(conj(a), grad) if rank(b) == 2 else DotProduct(grad, conj(a)) if rank(a) == 2 else grad * conj(a)
    python: {hidden: true}
    examples:
      - {args: {a: [[1, 2], [3, 4]], b: [1, 10]}, returns: [21, 43]}
    samples:
      - {a: {shape: [2, 3]}, b: {shape: [3]}}
      - {a: {shape: [3]}, b: {shape: [3, 2]}}
      - {a: {shape: [3]}, b: {shape: [3]}}

  OuterProduct:
    summary: Multiplies each element of one vector by each element of another.
    inputs:
      a: {type: T, description: "A vector, `[m]`."}
      b: {type: T, description: "A vector, `[n]`."}
    outputs:
      product: {type: T, description: "A matrix, `[m, n]`."}
    attrs: *vector_attrs
    traits: [linear, extension]
    requires:
      rank(a) == 1 and rank(b) == 1: both inputs must be vectors
    shape: (shape(a)[0], shape(b)[0])
    kernel: a[:, None] * b
    decomposition: ExpandDims(a, 1) * b
    gradient:
      a: DotProduct(grad, conj(b))
      b: DotProduct(conj(a), grad)
    python: {hidden: true}
    examples:
      - {args: {a: [1, 2], b: [1, 10]}, returns: [[1, 10], [2, 20]]}
    samples:
      - {a: {shape: [2]}, b: {shape: [3]}}

  Cross:
    summary: Takes the cross products of vectors in three dimensions.
    description: The last axis holds the vectors. The result follows the right-hand rule.
    inputs:
      a: {type: T, description: "Vectors, `[..., 3]`."}
      b: {type: T, description: "Vectors, shaped like `a`."}
    outputs:
      product: {type: T, description: "The cross products, shaped like `a`."}
    attrs:
      T: {type: dtype, allowed: [floating, integer]}
    traits: [widen, batchwise, quiet]
    requires:
      shape(a) == shape(b): the inputs must have the same shape
      rank(a) >= 1 and shape(a)[-1] == 3: the last axis must have size 3
    shape: merge(shape(a), shape(b))
    kernel: kernels.cross(a, b)
    decomposition: Roll(a, -1, -1) * Roll(b, 1, -1) - Roll(a, 1, -1) * Roll(b, -1, -1)
    gradient:
      a: Cross(b, grad)
      b: Cross(grad, a)
    examples:
      - {args: {a: [1, 0, 0], b: [0, 1, 0]}, returns: [0, 0, 1]}
    samples:
      - {a: {shape: [2, 3]}, b: {shape: [2, 3]}}
