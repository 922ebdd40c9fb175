category: array
imports:
  index_arrays: opwright.rules.shared.index_arrays
  kernels: opwright.kernels.array.padding
  rules: opwright.rules.array.padding
shared:
  - &paddings {type: Tpaddings, static: true, description: "The width of the border before and after each axis, `[rank, 2]`."}
  - &index {type: dtype, allowed: [int32, int64], default: int32}
  - &mode
    type: string
    allowed: [REFLECT, SYMMETRIC]
    description: "`SYMMETRIC` repeats the element at the edge; `REFLECT` does not."
  - &widths {choices: [[[1, 0], [2, 1]], [[0, 0], [0, 2]]]}
  - &modes {choices: [REFLECT, SYMMETRIC]}
ops:
  Pad: &pad
    summary: Surrounds an array with zeros.
    description: Strings are padded with the empty string. `PadV2` takes another value.
    inputs:
      input: {type: T, description: "The array to pad, with one axis for each row of `paddings`."}
      paddings: *paddings
    outputs:
      output: {type: T, description: Each size is that of `input` plus the two borders.}
    attrs:
      T: {type: dtype}
      Tpaddings: *index
    requires: &pair_per_axis
      shape(paddings) == (rank(input), 2): paddings must have one pair per axis
    shape: kernels.padded_shape(shape(input), paddings)
    kernel: kernels.pad(input, paddings)
    gradient:
      input: rules.crop_borders(grad, input, paddings)
    batching: Pad(input, index_arrays.prepend((0, 0), paddings))
    examples:
      - {args: {input: [1, 2], paddings: [[1, 2]]}, returns: [0, 1, 2, 0, 0]}
    samples:
      - {input: {shape: [2, 3]}, paddings: *widths}

  PadV2:
    <<: *pad
    summary: Surrounds an array with a constant.
    description: The same scalar fills every border.
    inputs:
      input: {type: T, description: "The array to pad, with one axis for each row of `paddings`."}
      paddings: *paddings
      constant_values: {type: T, description: The scalar that fills the borders.}
    requires:
      <<: *pair_per_axis
      rank(constant_values) == 0: the constant must be a scalar
    kernel: kernels.pad(input, paddings, constant_values)
    gradient:
      input: rules.crop_borders(grad, input, paddings)
      constant_values: unbroadcast(SelectV2(Pad(Fill(shape(input), True), paddings), 0, grad), constant_values)
    batching: rules.batched_pad(input, paddings, constant_values)
    examples:
      - {args: {input: [1, 2], paddings: [[1, 2]], constant_values: 9}, returns: [9, 1, 2, 9, 9]}
    samples:
      - {input: {shape: [2, 3]}, paddings: *widths, constant_values: {shape: []}}

  MirrorPad:
    <<: *pad
    summary: Surrounds an array with its own mirror image.
    description: A border can be as wide as its axis in `SYMMETRIC` mode, and one less in `REFLECT` mode.
    attrs:
      T: {type: dtype}
      Tpaddings: *index
      mode: *mode
    shape: kernels.padded_shape(shape(input), paddings, mode)
    kernel: kernels.mirror_pad(input, paddings, mode)
    gradient:
      input: MirrorPadGrad(grad, paddings, mode)
    batching: MirrorPad(input, index_arrays.prepend((0, 0), paddings), mode)
    examples:
      - {args: {input: [1, 2, 3], paddings: [[2, 1]], mode: REFLECT}, returns: [3, 2, 1, 2, 3, 2]}
      - {args: {input: [1, 2, 3], paddings: [[2, 1]], mode: SYMMETRIC}, returns: [2, 1, 1, 2, 3, 3]}
    samples:
      - {input: {shape: [2, 3]}, paddings: *widths, mode: *modes}

  MirrorPadGrad:
    <<: *pad
    summary: Removes an array's borders, adding each element of them to the one that it mirrors.
    description: It is the gradient of `MirrorPad`.
    attrs:
      T: {type: dtype, allowed: [number]}
      Tpaddings: *index
      mode: *mode
    inputs:
      input: {type: T, description: "The array with its borders, with one axis for each row of `paddings`."}
      paddings: *paddings
    outputs:
      output: {type: T, description: Each size is that of `input` less the two borders.}
    traits: [widen, quiet]
    shape: kernels.unpadded_shape(shape(input), paddings, mode)
    kernel: kernels.fold_borders(input, paddings, mode)
    gradient:
      input: MirrorPad(grad, paddings, mode)
    batching: MirrorPadGrad(input, index_arrays.prepend((0, 0), paddings), mode)
    examples:
      - {args: {input: [10, 1, 2, 3], paddings: [[1, 0]], mode: REFLECT}, returns: [1, 12, 3]}
    samples:
      - {input: {shape: [3, 6]}, paddings: *widths, mode: *modes}
