category: array
imports:
  filling: opwright.kernels.filling
ops:
  ZerosLike:
    summary: Makes an array of zeros with the shape and dtype of `x`.
    description: The zero of a string is the empty string, and that of a tensor list is a list of zeros.
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype}
    traits: [batchwise]
    shape: holding(dtype(contents(x)), shape(contents(x))) if T == variant else shape(x)
    kernel: filling.zeros_like(x)
    gradient: none
    examples:
      - {args: {x: [3, 4]}, returns: [0, 0]}

  OnesLike:
    summary: Makes an array of ones with the shape and dtype of `x`.
    description: For booleans, every element is true.
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [number, bool]}
    traits: [batchwise]
    shape: shape(x)
    kernel: np.ones(shape(x), T)
    gradient: none
    examples:
      - {args: {x: [3, 4]}, returns: [1, 1]}
