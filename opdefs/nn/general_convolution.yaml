category: nn
ops:
  Conv:
    summary: Convolves images or volumes that have any number of batch axes.
    description: It is `Conv2D` or `Conv3D`, as the length of `strides` decides.
    inputs:
      input: {type: T, description: "`[*batch, *spatial, channels]`, or `[*batch, channels, *spatial]` with `CHANNELS_FIRST`."}
      filter: {type: T, description: "`[*spatial, input channels / groups, output channels]`."}
    outputs:
      output: {type: T, description: "The result, with its axes in the order of the input's."}
    attrs:
      T: {type: dtype, allowed: [floating, int32]}
      strides: {type: "list[int]", description: "The step between windows along each axis, with one batch axis; 1 for the batch and channels."}
      padding: {type: string, allowed: [SAME, VALID, EXPLICIT], description: As for `Conv2D`.}
      explicit_paddings: {type: "list[int]", default: [], description: "With `EXPLICIT` padding, the number of zeros before and after each of those axes, in turn."}
      data_format: {type: string, allowed: [CHANNELS_FIRST, CHANNELS_LAST], default: CHANNELS_LAST, description: Whether channels come before or after the spatial axes.}
      dilations: {type: "list[int]", default: [], description: The step between a window's taps along each of those axes. By default it is 1.}
      batch_dims: {type: int, default: 1, minimum: 0, description: How many batch axes there are.}
      groups: {type: int, default: 1, minimum: 1, description: How many groups of channels are convolved separately.}
    requires:
      len(strides) in (4, 5) and rank(filter) == len(strides): the filter and the strides must have two or three spatial axes
      rank(input) == batch_dims + len(strides) - 1: the input must have `batch_dims` batch axes, the spatial axes and channels
      shape(input)[-1 if data_format == "CHANNELS_LAST" else batch_dims] == groups * shape(filter)[-2]: the input must have `groups` times the filter's input channels
      len(explicit_paddings) == (2 * len(strides) if padding == "EXPLICIT" else 0): explicit_paddings must have two numbers for each axis with `EXPLICIT` padding, and otherwise none
    decomposition: |
      is_last, is_planar, steps = data_format == "CHANNELS_LAST", len(strides) == 4, dilations or [1] * len(strides)
      x = input if batch_dims == 1 else Reshape(input, [prod(shape(input)[:batch_dims]), *shape(input)[batch_dims:]])
      padded = Pad(x, Reshape(explicit_paddings, [-1, 2])) if padding == "EXPLICIT" else x
      mode = "VALID" if padding == "EXPLICIT" else padding
      y = (Conv2D(padded, filter, strides, mode, data_format="NHWC" if is_last else "NCHW", dilations=steps) if is_planar
           else Cast(Conv3D(Cast(padded, float64), Cast(filter, float64), strides, mode, "NDHWC" if is_last else "NCDHW", steps), T) if T == int32
           else Conv3D(padded, filter, strides, mode, "NDHWC" if is_last else "NCDHW", steps))
      y if batch_dims == 1 else Reshape(y, [*shape(input)[:batch_dims], *shape(y)[1:]])
    examples:
      - args: {input: [[[1.0], [2.0], [4.0]]], filter: [[[[-1.0]], [[1.0]]]], strides: [1, 1, 1, 1], padding: VALID, batch_dims: 0}
        returns: [[[1.0], [2.0]]]
    samples:
      - &plain {input: {shape: [2, 1, 3, 3, 2]}, filter: {shape: [2, 2, 1, 2]}, strides: [1, 1, 2, 1], padding: SAME, explicit_paddings: [], data_format: CHANNELS_LAST, dilations: [], batch_dims: 2, groups: 2}
      - {<<: *plain, input: {shape: [1, 2, 2, 3, 2]}, filter: {shape: [1, 2, 2, 2, 1]}, strides: [1, 1, 1, 1, 1], data_format: CHANNELS_FIRST, batch_dims: 1, groups: 1, padding: VALID}
      - {<<: *plain, padding: EXPLICIT, explicit_paddings: [0, 0, 1, 0, 0, 1, 0, 0]}
