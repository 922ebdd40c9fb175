category: math
ops:
  MatMul:
    summary: Multiplies two matrices.
    description: Either may be transposed first, without being conjugated.
    inputs: {a: T, b: T}
    outputs: {product: T}
    attrs:
      transpose_a: {type: bool, default: false}
      transpose_b: {type: bool, default: false}
      T: {type: dtype, allowed: [floating, complex, int32, int64, unsigned]}
      grad_a: {type: bool, default: false, description: A hint for other back ends; it has no effect.}
      grad_b: {type: bool, default: false, description: A hint for other back ends; it has no effect.}
    traits: [widen]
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
    examples:
      - {args: {a: [[1, 2]], b: [[3], [4]]}, returns: [[11]]}
    samples:
      - {a: {shape: [2, 3]}, b: {shape: [3, 4]}, transpose_a: false, transpose_b: false}
      - {a: {shape: [3, 3]}, b: {shape: [3, 3]}}
