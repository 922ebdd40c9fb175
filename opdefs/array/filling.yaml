category: array
imports:
  axes: opwright.kernels.shared.axes
  batching: opwright.rules.shared.batching
  kernels: opwright.kernels.array.filling
ops:
  ZerosLike:
    summary: Makes an array of zeros with the shape and dtype of `x`.
    description: The zero of a string is the empty string, and that of a tensor list is a list of zeros.
    inputs:
      x: {type: T, description: The array whose shape and dtype to take. Its values are not read.}
    outputs:
      y: {type: T, description: "Zeros, shaped like `x`."}
    attrs:
      T: {type: dtype}
    traits: [batchwise, shape_only]
    shape: holding(dtype(contents(x)), shape(contents(x))) if T == variant else shape(x)
    kernel: kernels.zeros_like(x)
    gradient: none
    examples:
      - {args: {x: [3, 4]}, returns: [0, 0]}

  OnesLike:
    summary: Makes an array of ones with the shape and dtype of `x`.
    description: For booleans, every element is true.
    inputs:
      x: {type: T, description: The array whose shape and dtype to take. Its values are not read.}
    outputs:
      y: {type: T, description: "Ones, shaped like `x`."}
    attrs:
      T: {type: dtype, allowed: [number, bool]}
    traits: [batchwise, shape_only]
    shape: shape(x)
    kernel: kernels.fill(shape(x), np.array(1, T))
    gradient: none
    examples:
      - {args: {x: [3, 4]}, returns: [1, 1]}

  Fill:
    summary: Makes an array of a given shape with one value in every element.
    description: Unlike `BroadcastTo`, it always gives an array with memory of its own.
    inputs:
      dims: {type: index_type, static: true, description: "The shape of the result, as a vector."}
      value: {type: T, description: The scalar to put in every element.}
    outputs:
      output: {type: T, description: An array of shape `dims`.}
    attrs:
      T: {type: dtype}
      index_type: {type: dtype, allowed: [int32, int64], default: int32}
    requires:
      rank(dims) <= 1: dims must be a vector
      rank(value) == 0 or shape(value) == (1,): the value must be a scalar
    shape: flat(dims)
    kernel: kernels.fill(tuple(dims.ravel().tolist()), value if rank(value) == 0 else value.reshape(()))
    gradient:
      value: Reshape(Sum(Reshape(grad, [-1]), 0), shape(value))
    batching: batching.broadcast_examples(Reshape(value, shape(value)[:1]), dims)
    examples:
      - {args: {dims: [2, 3], value: 7}, returns: [[7, 7, 7], [7, 7, 7]]}
    samples:
      - {dims: {choices: [[2, 3], [0], [4]]}, value: {shape: []}}

  Empty:
    summary: Makes an array of a given shape and dtype, to be written into later.
    description: It holds zeros whatever `init` says, so that no result depends on what was in memory before.
    inputs:
      shape: {type: int32, static: true, description: "The shape of the result, as a vector."}
    outputs:
      output: {type: dtype, description: Zeros of that shape.}
    attrs:
      dtype: {type: dtype}
      init: {type: bool, default: false, description: Whether the caller relies on the zeros.}
    traits: [stateful]
    requires:
      rank(shape) == 1: the shape must be a vector
    shape: shape
    kernel: kernels.allocate_zeros(value(shape), dtype)
    examples:
      - {args: {shape: [2], dtype: float64, init: true}, returns: [0.0, 0.0]}
    samples:
      - {shape: [2, 3], dtype: {choices: [float32, int64]}}

  OneHot:
    summary: Turns each index into a vector of `depth` elements, with `on_value` at that index and `off_value` elsewhere.
    description: An index outside `[0, depth)` gives a vector of `off_value` alone, so -1 can mark a missing label.
    inputs:
      indices: {type: TI, description: "The class of each item, in any shape."}
      depth: {type: int32, static: true, description: "The number of classes, a scalar."}
      on_value: {type: T, description: The scalar for the item's own class.}
      off_value: {type: T, description: The scalar for every other class.}
    outputs:
      output: {type: T, description: "Shaped like `indices`, with a new axis of size `depth` at `axis`."}
    attrs:
      axis: {type: int, default: -1, description: Where the new axis goes; -1 puts it last.}
      T: {type: dtype}
      TI: {type: dtype, allowed: [uint8, int8, int32, int64], default: int64}
    requires:
      rank(depth) == 0 and rank(on_value) == 0 and rank(off_value) == 0: depth and both values must be scalars
      -1 <= axis <= rank(indices): the axis must be -1 or an axis of the result
    shape: axes.insert_axis(shape(indices), axis, depth)
    kernel: kernels.one_hot(indices, depth.item(), on_value, off_value, axis)
    gradient:
      on_value: unbroadcast(SelectV2(OneHot(indices, depth, True, False, axis), grad, 0), on_value)
      off_value: unbroadcast(SelectV2(OneHot(indices, depth, True, False, axis), 0, grad), off_value)
    batching: |
      is_hot = OneHot(indices, depth, True, False, shifted(axis))
      SelectV2(is_hot, batching.align_rank(on_value, rank(is_hot)), batching.align_rank(off_value, rank(is_hot)))
    examples:
      - {args: {indices: [2, -1], depth: 3, on_value: 1, off_value: 0}, returns: [[0, 0, 1], [0, 0, 0]]}
    samples:
      - indices: {shape: [2, 3], range: [0, 5]}
        depth: 4
        on_value: {shape: []}
        off_value: {shape: []}
        axis: {choices: [-1, 0, 1]}
