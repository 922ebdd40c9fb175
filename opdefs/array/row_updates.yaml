category: array
shared:
  - &update
    description: Despite the name, `x` is left as it is. An index is taken modulo the number of rows.
    inputs:
      x: {type: T, description: "The array, `[rows, ...]`."}
      i: {type: int32, description: "The rows to change, `[count]`."}
      v: {type: T, description: "A row for each index, `[count, ...]`."}
    outputs:
      y: {type: T, description: "The changed copy, in the shape of `x`."}
    attrs:
      T: {type: dtype, allowed: [number]}
    requires:
      rank(x) >= 1 and rank(i) == 1 and shape(v) == shape(i) + shape(x)[1:]: there must be one row of `v` for each index, in the shape of a row of `x`
      shape(x)[0] > 0 or size(i) == 0: an array without rows has none to change
    shape: shape(x)
    samples:
      - {x: {shape: [4, 2]}, i: [2, -1], v: {shape: [2, 2]}}
  - &example {x: [1, 2, 3], i: [-1], v: [10]}
ops:
  InplaceUpdate:
    <<: *update
    summary: Replaces some rows of an array.
    attrs:
      T: {type: dtype, allowed: [number, bool, string]}
    decomposition: TensorScatterUpdate(x, ExpandDims(FloorMod(i, Shape(x)[0]), 1), v)
    examples:
      - {args: *example, returns: [1, 2, 10]}

  InplaceAdd:
    <<: *update
    summary: Adds to some rows of an array.
    decomposition: TensorScatterAdd(x, ExpandDims(FloorMod(i, Shape(x)[0]), 1), v)
    examples:
      - {args: *example, returns: [1, 2, 13]}

  InplaceSub:
    <<: *update
    summary: Subtracts from some rows of an array.
    decomposition: TensorScatterSub(x, ExpandDims(FloorMod(i, Shape(x)[0]), 1), v)
    examples:
      - {args: *example, returns: [1, 2, -7]}
