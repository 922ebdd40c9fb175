category: array
imports:
  axes: opwright.kernels.shared.axes
  batching: opwright.rules.shared.batching
  index_arrays: opwright.rules.shared.index_arrays
  kernels: opwright.kernels.array.shapes
  rules: opwright.rules.array.shapes
shared:
  - &index {type: dtype, allowed: [int32, int64], default: int32}
ops:
  Shape:
    summary: Gives the size of `input` along each axis, as a vector.
    description: A size that does not fit in `out_type` is an error.
    inputs:
      input: {type: T, description: An array of any shape. Its values are not read.}
    outputs:
      output: {type: out_type, description: "The sizes, `[rank]`."}
    attrs:
      T: {type: dtype}
      out_type: *index
    traits: [shape_only]
    shape: (rank(input),)
    kernel: np.array(shape(input), out_type)
    examples:
      - {args: {input: [[1, 2, 3], [4, 5, 6]]}, returns: [2, 3]}

  ExpandDims:
    summary: Inserts an axis of size one.
    description: A negative `axis` counts from the end of the result, so `-1` appends the new axis.
    inputs:
      input: {type: T, description: An array of any shape.}
      dim: {type: Tdim, parameter: axis, static: true, description: Where the new axis goes.}
    outputs:
      output: {type: T, description: "The same elements, with one more axis."}
    attrs:
      T: {type: dtype}
      Tdim: *index
    traits: [linear, moves_elements]
    requires:
      size(dim) == 1: the axis must be a single number
    shape: axes.insert_axis(shape(input), axes.unwrap_number(dim), 1)
    kernel: input.reshape(axes.insert_axis(shape(input), dim.item(), 1))
    gradient:
      input: Reshape(grad, shape(input))
    batching: ExpandDims(input, shifted(dim))
    examples:
      - {args: {input: [1, 2], axis: -1}, returns: [[1], [2]]}
    samples:
      - {input: {shape: [2, 3]}, axis: {choices: [-3, -1, 0, 1, 2]}}

  Squeeze:
    summary: Removes axes of size one.
    description: Naming an axis of any other size is an error.
    inputs:
      input: {type: T, description: An array whose size is one along each axis that is named.}
    outputs:
      output: {type: T, description: "The same elements, with fewer axes."}
    attrs:
      T: {type: dtype}
      squeeze_dims:
        type: list[int]
        default: []
        minimum: 0
        parameter: axis
        description: The axes to remove. If there are none, every axis of size one goes.
    traits: [linear, moves_elements]
    shape: kernels.squeeze_shape(shape(input), squeeze_dims)
    kernel: input.reshape(kernels.squeeze_shape(shape(input), squeeze_dims))
    gradient:
      input: Reshape(grad, shape(input))
    batching: rules.batched_squeeze(input, squeeze_dims)
    examples:
      - {args: {input: [[[1], [2]]], axis: [0]}, returns: [[1], [2]]}
    samples:
      - {input: {shape: [1, 3, 1]}, axis: {choices: [[], [0], [-1], [0, 2]]}}

  Reshape:
    summary: Gives the same elements, in row-major order, a new shape.
    description: One size may be `-1`, which stands for whatever keeps the number of elements.
    inputs:
      tensor: {type: T, description: An array of any shape.}
      shape: {type: Tshape, static: true, description: "The new shape, as a vector. It must have as many elements as `tensor`."}
    outputs:
      output: {type: T, description: "The same elements, in the given shape."}
    attrs:
      T: {type: dtype}
      Tshape: *index
    traits: [linear, moves_elements]
    requires:
      rank(shape) <= 1: the shape must be a vector
    shape: kernels.reshape_shape(shape(tensor), flat(shape))
    kernel: tensor.reshape(kernels.reshape_shape(shape(tensor), tuple(shape.ravel().tolist())))
    gradient:
      tensor: Reshape(grad, shape(tensor))
    batching: rules.batched_reshape(tensor, shape)
    examples:
      - {args: {tensor: [1, 2, 3, 4], shape: [2, -1]}, returns: [[1, 2], [3, 4]]}
    samples:
      - {tensor: {shape: [2, 3]}, shape: {choices: [[6], [-1, 2], [3, 1, 2]]}}

  BroadcastTo:
    summary: Repeats `input` along new and size-one axes until it has the given shape.
    description: A large result is a read-only view that takes no memory of its own.
    inputs:
      input: {type: T, description: "The array to repeat. Counted from the end, each of its sizes is one or that of the result."}
      shape: {type: Tidx, static: true, description: "The shape of the result, as a vector with at least one entry for each axis of `input`."}
    outputs:
      output: {type: T, description: "The repeated array, in the given shape."}
    attrs:
      T: {type: dtype}
      Tidx: *index
    traits: [linear]
    requires:
      rank(shape) == 1: the shape must be a vector
      rank(input) <= size(shape): the shape must have at least as many axes as the input
    shape: kernels.broadcast_to_shape(shape(input), shape)
    kernel: kernels.broadcast_to(input, tuple(shape.tolist()))
    gradient:
      input: unbroadcast(grad, input)
    batching: batching.broadcast_examples(input, shape)
    examples:
      - {args: {input: [1, 2], shape: [2, 2]}, returns: [[1, 2], [1, 2]]}
    samples:
      - {input: {shape: [2, 1]}, shape: {choices: [[2, 3], [3, 2, 1]]}}

  Tile:
    summary: Repeats the whole of `input` a number of times along each axis.
    description: The size of axis `i` is multiplied by `multiples[i]`, which may be zero.
    inputs:
      input: {type: T, description: "The array to repeat, with one axis for each entry of `multiples`."}
      multiples: {type: Tmultiples, static: true, description: "How many copies to make along each axis, `[rank]`."}
    outputs:
      output: {type: T, description: Its shape is that of `input` times `multiples`.}
    attrs:
      T: {type: dtype}
      Tmultiples: *index
    traits: [linear]
    requires:
      shape(multiples) == (rank(input),): multiples must have one entry per axis
    shape: kernels.tile_shape(shape(input), multiples)
    kernel: kernels.tile(input, multiples)
    gradient:
      input: rules.tile_gradient(grad, input, multiples)
    batching: Tile(input, index_arrays.prepend(1, multiples))
    examples:
      - {args: {input: [[1, 2]], multiples: [2, 2]}, returns: [[1, 2, 1, 2], [1, 2, 1, 2]]}
    samples:
      - {input: {shape: [2, 3]}, multiples: {choices: [[2, 1], [1, 3], [2, 2], [0, 2]]}}

  Transpose: &transpose
    summary: Reorders the axes of `x`.
    description: Axis `i` of the result is axis `perm[i]` of `x`.
    inputs:
      x: {type: T, description: An array with one axis for each entry of `perm`.}
      perm: {type: Tperm, static: true, description: A vector that names each axis of `x` once.}
    outputs:
      y: {type: T, description: "Its size along axis `i` is `x.shape[perm[i]]`."}
    attrs:
      T: {type: dtype}
      Tperm: *index
    traits: [linear]
    requires:
      shape(perm) == (rank(x),): perm must have one entry per axis
    shape: kernels.transpose_shape(shape(x), perm)
    kernel: kernels.transpose(x, perm)
    gradient:
      x: Transpose(grad, rules.invert_permutation(perm))
    batching: Transpose(x, [0, *shifted(perm)])
    examples:
      - {args: {x: [[1, 2, 3]], perm: [1, 0]}, returns: [[1], [2], [3]]}
    samples:
      - {x: {shape: [2, 3, 4]}, perm: {choices: [[1, 2, 0], [0, 2, 1]]}}

  ConjugateTranspose:
    <<: *transpose
    summary: Reorders the axes of `x` and conjugates its elements.
    description: For real dtypes it is `Transpose`.
    kernel: kernels.transpose(np.conj(x) if T.kind == "c" else x, perm)
    decomposition: Transpose(conj(x), perm)
    gradient:
      x: ConjugateTranspose(grad, rules.invert_permutation(perm))
    batching: ConjugateTranspose(x, [0, *shifted(perm)])
    examples:
      - {args: {x: [[1, 2, 3]], perm: [1, 0]}, returns: [[1], [2], [3]]}

  ShapeN:
    summary: Gives the shape of each of several arrays.
    description: The arrays share a dtype, but may differ in rank.
    inputs:
      input: {type: N * T, description: Arrays of any shapes. Their values are not read.}
    outputs:
      output: {type: N * out_type, description: A vector of sizes for each array.}
    attrs:
      N: {type: int, minimum: 1}
      T: {type: dtype}
      out_type: *index
    traits: [shape_only]
    shape: "[(rank(item),) for item in input]"
    kernel: "[np.array(shape(item), out_type) for item in input]"
    examples:
      - {args: {input: [[1, 2, 3], [[4], [5]]]}, returns: [[3], [2, 1]]}

  Rank:
    summary: Counts the axes of `input`.
    description: A scalar has rank zero.
    inputs:
      input: {type: T, description: An array of any shape. Its values are not read.}
    outputs:
      output: {type: int32, description: "The number of axes, a scalar."}
    attrs:
      T: {type: dtype}
    traits: [shape_only]
    shape: ()
    kernel: rank(input)
    examples:
      - {args: {input: [[1, 2, 3]]}, returns: 2}

  Size:
    summary: Counts the elements of `input`.
    description: A count that does not fit in `out_type` is an error.
    inputs:
      input: {type: T, description: An array of any shape. Its values are not read.}
    outputs:
      output: {type: out_type, description: "The number of elements, a scalar."}
    attrs:
      T: {type: dtype}
      out_type: *index
    traits: [shape_only]
    shape: ()
    kernel: size(input)
    examples:
      - {args: {input: [[1, 2, 3], [4, 5, 6]]}, returns: 6}

  BroadcastArgs:
    summary: Gives the shape that two shapes broadcast to.
    description: Shapes that do not broadcast are an error.
    inputs:
      s0: {type: T, description: "The first shape, as a vector."}
      s1: {type: T, description: "The second shape, as a vector."}
    outputs:
      r0: {type: T, description: "The broadcast shape, as long as the longer of the two."}
    attrs:
      T: *index
    requires: &two_shapes
      rank(s0) == 1 and rank(s1) == 1: both shapes must be vectors
    shape: (max(size(s0), size(s1)),)
    kernel: np.array(broadcast(value(s0), value(s1)), T)
    examples:
      - {args: {s0: [2, 1], s1: [3]}, returns: [2, 3]}
    samples: &shape_pairs
      - {s0: [2, 1], s1: {choices: [[3], [4, 1, 1], []]}}

  BroadcastGradientArgs:
    summary: Gives, for each of two shapes, the axes to sum over to undo their broadcast.
    description: Axes are those of the broadcast shape. Unless the shapes are equal, every axis of size one is listed.
    inputs:
      s0: {type: T, description: "The first shape, as a vector."}
      s1: {type: T, description: "The second shape, as a vector."}
    outputs:
      r0: {type: T, description: A vector of the axes to sum over for `s0`.}
      r1: {type: T, description: A vector of the axes to sum over for `s1`.}
    attrs:
      T: *index
    requires: *two_shapes
    shape: ((None,), (None,))
    kernel: |
      first, second = kernels.find_broadcast_axes(value(s0), value(s1))
      np.array(first, T), np.array(second, T)
    examples:
      - {args: {s0: [2, 3], s1: [3]}, returns: [[], [0]]}
    samples: *shape_pairs
