category: array
imports:
  axes: opwright.kernels.shared.axes
  kernels: opwright.kernels.array.joining
  index_arrays: opwright.rules.shared.index_arrays
ops:
  Pack:
    summary: Stacks arrays of one shape along a new axis.
    description: "`Unpack` undoes it."
    inputs:
      values: {type: N * T, description: "`N` arrays of one shape."}
    outputs:
      output: {type: T, description: "That shape, with a new axis of size `N` at `axis`."}
    attrs:
      N: {type: int, minimum: 1}
      T: {type: dtype}
      axis: {type: int, default: 0, description: Where the new axis goes.}
    traits: [moves_elements]
    shape: axes.insert_axis(merge(*[shape(item) for item in values]), axis, N)
    kernel: kernels.pack(values, axis)
    gradient:
      values: Unpack(grad, N, axis)
    batching: Pack(values, shifted(axis))
    examples:
      - {args: {values: [[1, 2], [3, 4]], axis: 1}, returns: [[1, 3], [2, 4]]}
    samples:
      - {values: [{shape: [2, 3]}, {shape: [2, 3]}], axis: {choices: [0, 1, -1]}}
      - {values: [{shape: []}]}

  Unpack:
    summary: Splits an array into its slices along one axis, which they no longer have.
    description: "`Pack` undoes it."
    inputs:
      value: {type: T, description: An array whose size along `axis` is `num`.}
    outputs:
      output: {type: num * T, description: "`num` arrays, each shaped like `value` without `axis`."}
    attrs:
      num: {type: int, minimum: 0, description: The size of that axis.}
      T: {type: dtype}
      axis: {type: int, default: 0}
    traits: [linear, moves_elements]
    requires:
      -rank(value) <= axis < rank(value): the axis must be in range
      shape(value)[axis] == num: num must be the size of the axis
    shape: axes.replace_axis(shape(value), axis)
    kernel: kernels.unpack(value, axis)
    gradient:
      value: Pack(grad, axis) if num else ZerosLike(value)
    batching: Unpack(value, num, shifted(axis))
    examples:
      - {args: {value: [[1, 2], [3, 4]], num: 2, axis: 1}, returns: [[1, 3], [2, 4]]}
    samples:
      - {value: {shape: [2, 3]}, num: 3, axis: {choices: [1, -1]}}

  ConcatV2:
    summary: Joins arrays end to end along an axis that they already have.
    description: They must agree in size along every other axis. `SplitV` undoes it.
    inputs:
      values: {type: N * T, description: "Arrays of one rank, whose shapes differ only along the axis."}
      axis: {type: Tidx, static: true, description: "The axis to join along, a single number. A negative one counts from the end."}
    outputs:
      output: {type: T, description: Its size along the axis is the sum of those of `values`.}
    attrs:
      N: &at_least_two {type: int, minimum: 2}
      T: {type: dtype}
      Tidx: &index {type: dtype, allowed: [int32, int64], default: int32}
    traits: [moves_elements]
    requires:
      size(axis) == 1: the axis must be a single number
    shape: axes.concat_shape([shape(item) for item in values], axes.unwrap_number(axis))
    kernel: kernels.concatenate(values, axis.item())
    gradient:
      values: SplitV(grad, index_arrays.sizes_along(values, axis), index_arrays.as_int32(axis), N)
    batching: ConcatV2(values, shifted(axis))
    examples:
      - {args: {values: [[[1], [2]], [[3, 4], [5, 6]]], axis: 1}, returns: [[1, 3, 4], [2, 5, 6]]}
    samples:
      - {values: &columns [{shape: [2, 1]}, {shape: [2, 3]}, {shape: [2, 0]}], axis: {choices: [1, -1]}}
      - {values: [{shape: [2]}, {shape: [3]}], axis: 0}

  Concat:
    summary: Joins arrays end to end along an axis, which is given first.
    description: It is `ConcatV2` with its inputs the other way round, as older graphs have them.
    inputs:
      concat_dim: &axis {type: int32, static: true, description: "The axis to join along, a single number. A negative one counts from the end."}
      values: {type: N * T, description: "Arrays of one rank, whose shapes differ only along the axis."}
    outputs:
      output: {type: T, description: Its size along the axis is the sum of those of `values`.}
    attrs:
      N: *at_least_two
      T: {type: dtype}
    decomposition: ConcatV2(values, concat_dim)
    examples:
      - {args: {concat_dim: 0, values: [[1], [2, 3]]}, returns: [1, 2, 3]}
    samples:
      - {concat_dim: {choices: [1, -1]}, values: *columns}

  ConcatOffset:
    summary: Gives the coordinates at which each of several arrays starts, once they are concatenated.
    description: With its shape, each is what `Slice` needs to take that array out again.
    inputs:
      concat_dim: *axis
      shape: {type: N * shape_type, description: The shape of each array.}
    outputs:
      offset: {type: N * shape_type, description: "For each array, a vector of the coordinates of its first element."}
    attrs:
      N: *at_least_two
      shape_type: *index
    requires:
      rank(concat_dim) == 0: the axis must be a scalar
      all(rank(item) == 1 for item in shape): each shape must be a vector
    shape: merge(*[shape(item) for item in shape])
    kernel: kernels.concat_offsets(tuple(value(shape)), concat_dim.item())
    examples:
      - {args: {concat_dim: 1, shape: [[2, 3], [2, 5], [2, 1]]}, returns: [[0, 0], [0, 3], [0, 8]]}
    samples:
      - {concat_dim: {choices: [1, -1]}, shape: [[2, 3], [2, 5]]}

  Split:
    summary: Cuts an array into `num_split` equal pieces along an axis.
    description: The size of the axis must be a multiple of `num_split`. The pieces are views.
    inputs:
      split_dim: &split_axis {type: int32, parameter: axis, static: true, description: "The axis to cut, a single number. A negative one counts from the end."}
      value: {type: T, description: The array to cut.}
    outputs:
      output: {type: num_split * T, description: "The pieces in order, each shaped like `value` along every other axis."}
    attrs:
      num_split: {type: int, minimum: 1}
      T: {type: dtype}
    traits: [moves_elements]
    requires:
      rank(split_dim) == 0: the axis must be a scalar
    shape: kernels.piece_shapes(shape(value), split_dim, None, num_split)
    kernel: kernels.split(value, split_dim.item(), None, num_split)
    gradient: &rejoined
      value: ConcatV2(grad, split_dim) if num_split > 1 else grad[0]
    batching: Split(shifted(split_dim), value, num_split)
    examples:
      - {args: {axis: 0, value: [1, 2, 3, 4], num_split: 2}, returns: [[1, 2], [3, 4]]}
    samples:
      - {axis: {choices: [0, 1, -1]}, value: {shape: [2, 4]}, num_split: {choices: [1, 2]}}

  SplitV:
    summary: Cuts an array into pieces of given sizes along an axis.
    description: The sizes must add up to that of the axis. The pieces are views.
    inputs:
      value: {type: T, description: The array to cut.}
      size_splits: {type: Tlen, static: true, description: The size of each piece. One may be -1 and takes the rest.}
      split_dim: *split_axis
    outputs:
      output: {type: num_split * T, description: "The pieces in order, each shaped like `value` along every other axis."}
    attrs:
      num_split: {type: int, minimum: 1}
      T: {type: dtype}
      Tlen: {type: dtype, allowed: [int8, int32, int64], default: int64}
    traits: [moves_elements]
    requires:
      size(split_dim) == 1: the axis must be a single number
      shape(size_splits) == (num_split,): size_splits must have num_split entries
    shape: kernels.piece_shapes(shape(value), axes.unwrap_number(split_dim), size_splits, num_split)
    kernel: kernels.split(value, split_dim.item(), tuple(size_splits.tolist()), num_split)
    gradient: *rejoined
    batching: SplitV(value, size_splits, shifted(split_dim), num_split)
    examples:
      - {args: {value: [1, 2, 3, 4], size_splits: [1, -1], axis: 0, num_split: 2}, returns: [[1], [2, 3, 4]]}
    samples:
      - {value: {shape: [2, 5]}, size_splits: {choices: [[1, 0, 4], [2, -1, 1]]}, axis: {choices: [1, -1]}, num_split: 3}
