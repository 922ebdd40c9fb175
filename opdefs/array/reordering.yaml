category: array
imports:
  index_arrays: opwright.rules.shared.index_arrays
  kernels: opwright.kernels.array.reordering
  rules: opwright.rules.array.reordering
shared:
  - &index {type: dtype, allowed: [int32, int64], default: int32}
ops:
  ReverseV2:
    summary: Reverses the order of the elements along some axes.
    description: No axis may be named twice. The result is a view.
    inputs:
      tensor: {type: T, description: "The array to reverse, in any shape."}
      axis: {type: Tidx, static: true, description: A vector of the axes to reverse. A negative one counts from the end.}
    outputs:
      output: {type: T, description: "The reversed array, shaped like `tensor`."}
    attrs:
      Tidx: *index
      T: {type: dtype}
    traits: [linear, moves_elements]
    requires:
      rank(axis) == 1: the axes must be a vector
    shape: shape(tensor)
    kernel: tensor[kernels.make_reversing_index(rank(tensor), tuple(axis.tolist()))]
    gradient:
      tensor: ReverseV2(grad, axis)
    batching: ReverseV2(tensor, shifted(axis))
    examples:
      - {args: {tensor: [[1, 2], [3, 4]], axis: [-1]}, returns: [[2, 1], [4, 3]]}
    samples:
      - {tensor: {shape: [2, 3]}, axis: {choices: [[0], [-1], [1, 0]]}}

  Reverse:
    summary: Reverses the order of the elements along the axes that a mask selects.
    description: "`ReverseV2` takes the axes by number."
    inputs:
      tensor: {type: T, description: "The array to reverse, in any shape."}
      dims: {type: bool, static: true, description: "Per axis, whether to reverse it."}
    outputs:
      output: {type: T, description: "The reversed array, shaped like `tensor`."}
    attrs:
      T: {type: dtype}
    requires:
      shape(dims) == (rank(tensor),): dims must have one entry per axis
    shape: shape(tensor)
    kernel: tensor[kernels.make_reversing_index(rank(tensor), tuple(dims.nonzero()[0].tolist()))]
    gradient:
      tensor: Reverse(grad, dims)
    batching: Reverse(tensor, ConcatV2([[False], dims], 0))
    examples:
      - {args: {tensor: [[1, 2], [3, 4]], dims: [true, false]}, returns: [[3, 4], [1, 2]]}
    samples:
      - {tensor: {shape: [2, 3]}, dims: {choices: [[true, false], [true, true]]}}

  ReverseSequence:
    summary: Reverses the start of each sequence in a batch, and leaves its padding in place.
    description: Example `i` has its first `seq_lengths[i]` steps reversed, as the backward half of a recurrent layer needs.
    inputs:
      input: {type: T, description: "A batch of sequences, with at least two axes."}
      seq_lengths: {type: Tlen, description: "How many steps of each example to reverse, `[batch]`."}
    outputs:
      output: {type: T, description: "The reversed sequences, shaped like `input`."}
    attrs:
      seq_dim: {type: int, minimum: 0, description: The axis of steps.}
      batch_dim: {type: int, default: 0, minimum: 0, description: The axis of examples.}
      T: {type: dtype}
      Tlen: {type: dtype, allowed: [int32, int64], default: int64}
    requires:
      seq_dim != batch_dim and seq_dim < rank(input) and batch_dim < rank(input): seq_dim and batch_dim must be two axes of the input
      shape(seq_lengths) == (shape(input)[batch_dim],): seq_lengths must have one entry per example
    shape: shape(input)
    kernel: kernels.reverse_sequences(input, seq_lengths, seq_dim, batch_dim)
    gradient:
      input: ReverseSequence(grad, seq_lengths, seq_dim, batch_dim)
    batching: rules.batched_reverse_sequence(input, seq_lengths, seq_dim, batch_dim)
    examples:
      - {args: {input: [[1, 2, 3], [4, 5, 0]], seq_lengths: [3, 2], seq_dim: 1}, returns: [[3, 2, 1], [5, 4, 0]]}
    samples:
      - {input: {shape: [3, 4]}, seq_lengths: [4, 0, 2], seq_dim: 1}
      - {input: {shape: [3, 2, 2]}, seq_lengths: [3, 2], seq_dim: 0, batch_dim: 2}

  Roll:
    summary: Moves the elements along some axes, with those that pass one end coming back at the other.
    description: A positive shift moves towards higher indices. Shifts along the same axis add up.
    inputs:
      input: {type: T, description: "The array to roll, with at least one axis."}
      shift: {type: Tshift, static: true, description: "How many places to move: a scalar, or a vector."}
      axis: {type: Taxis, static: true, description: "The axis of each shift, shaped like `shift`."}
    outputs:
      output: {type: T, description: "The rolled array, shaped like `input`."}
    attrs:
      T: {type: dtype}
      Tshift: {type: dtype, allowed: [int32, int64]}
      Taxis: {type: dtype, allowed: [int32, int64]}
    requires:
      rank(input) >= 1: the input must have at least one axis
      rank(shift) <= 1 and shape(shift) == shape(axis): shift and axis must be scalars, or vectors of one length
    shape: shape(input)
    kernel: kernels.roll(input, value(shift), value(axis))
    gradient:
      input: Roll(grad, -index_arrays.as_int64(shift), axis)
    batching: Roll(input, shift, shifted(axis))
    examples:
      - {args: {input: [1, 2, 3, 4], shift: 1, axis: 0}, returns: [4, 1, 2, 3]}
    samples:
      - {input: {shape: [3, 4]}, shift: [1, -6], axis: {choices: [[0, 1], [-1, 1]]}}

  InvertPermutation:
    summary: Gives the permutation that undoes `x`.
    description: "`y[x[i]]` is `i`. Each number from zero to one less than the length must occur in `x` once."
    inputs:
      x: {type: T, description: A vector that holds each number from 0 to `n - 1` once.}
    outputs:
      y: {type: T, description: "The inverse permutation, `[n]`."}
    attrs:
      T: *index
    requires:
      rank(x) == 1: x must be a vector
    shape: (size(x),)
    kernel: kernels.invert_permutation(x)
    examples:
      - {args: {x: [2, 0, 1]}, returns: [1, 2, 0]}
    samples:
      - {x: {choices: [[0], [3, 0, 2, 1]]}}
