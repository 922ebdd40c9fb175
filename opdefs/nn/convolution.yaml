category: nn
imports:
  convolution: opwright.kernels.nn.convolution
shared:
  - &input {type: T, description: "The images, `[batch, height, width, channels]`, unless `data_format` puts the channels second."}
  - &filter {type: T, description: The convolution's filter.}
  - &floats {type: dtype, allowed: [floating]}
  - &strides {type: "list[int]", description: The step between windows along each axis; 1 for the batch and channels.}
  - &padding
    type: string
    allowed: [SAME, VALID, EXPLICIT]
    description: "`VALID` adds no zeros. `SAME` adds enough for `ceil(size / stride)` windows, any odd one at the end."
  - &explicit_paddings
    type: list[int]
    default: []
    description: With `EXPLICIT` padding, the number of zeros before and after each axis, in turn.
  - &data_format {type: string, allowed: [NHWC, NCHW], default: NHWC, description: Whether channels come last or second.}
  - &dilations
    type: list[int]
    default: [1, 1, 1, 1]
    description: The step between a window's taps along each axis; 1 for the batch and channels.
  - &planar
    T: {type: dtype, allowed: [floating, int32]}
    strides: *strides
    use_cudnn_on_gpu: {type: bool, default: true, description: A hint for other back ends; it has no effect.}
    padding: *padding
    explicit_paddings: *explicit_paddings
    data_format: *data_format
    dilations: *dilations
  - &depthwise
    T: *floats
    strides: *strides
    padding: *padding
    explicit_paddings: *explicit_paddings
    data_format: *data_format
    dilations: *dilations
  - &volumetric
    T: *floats
    strides: {<<: *strides, minimum: 5}
    padding: {<<: *padding, allowed: [SAME, VALID]}
    data_format: {<<: *data_format, allowed: [NDHWC, NCDHW], default: NDHWC}
    dilations: {<<: *dilations, default: [1, 1, 1, 1, 1]}
  - &cotangent {type: T, description: "The cotangent of the convolution's result, in that result's shape."}
  - &forward
    inputs:
      input: *input
      filter: {type: T, description: "The weights, `[height, width, input channels, output channels]`."}
    outputs:
      output: {type: T, description: "The result, laid out as `input`, with a position for each window and the filter's output channels."}
    traits: [widen, quiet]
  - &to_input
    <<: *forward
    outputs:
      output: {type: T, description: "The cotangent of the convolution's input, in that input's shape."}
    inputs:
      input_sizes: {type: int32, static: true, description: The shape of the convolution's input.}
      filter: *filter
      out_backprop: *cotangent
  - &to_filter
    <<: *forward
    outputs:
      output: {type: T, description: "The cotangent of the convolution's filter, of shape `filter_sizes`."}
    inputs:
      input: {type: T, description: The convolution's input.}
      filter_sizes: {type: int32, static: true, description: The shape of the convolution's filter.}
      out_backprop: *cotangent
  # Calls for `verify`: plain ones, and ones with every attr in play.
  - &plain {strides: [1, 1, 1, 1], padding: SAME, explicit_paddings: [], data_format: NHWC, dilations: [1, 1, 1, 1]}
  - &intricate
    strides: [1, 1, 2, 1]
    padding: EXPLICIT
    explicit_paddings: [0, 0, 0, 0, 1, 0, 2, 1]
    data_format: NCHW
    dilations: [1, 1, 1, 2]
  - &plain_3d {strides: [1, 1, 1, 1, 1], padding: VALID, data_format: NDHWC, dilations: [1, 1, 1, 1, 1]}
  - &intricate_3d {strides: [1, 1, 2, 1, 1], padding: SAME, data_format: NCDHW, dilations: [1, 1, 1, 1, 2]}
ops:
  Conv2D:
    <<: *forward
    summary: Slides a bank of filters over a batch of images.
    description: |
      Each output element is the sum of one window of `input` times one filter, which is not flipped.
      If the filter has a fraction of the input's channels, both input and output channels are split into that many
      groups, which are convolved separately.
    attrs: *planar
    traits: [widen, quiet, linear, broadcasts_batch]
    requires:
      rank(input) == 4 and rank(filter) == 4: the input and the filter must have four axes
    shape: convolution.infer_output_shape(shape(input), shape(filter), strides, padding, data_format, dilations, explicit_paddings)
    kernel: convolution.convolve(input, filter, strides, padding, data_format, dilations, explicit_paddings)
    gradient:
      input: Conv2DBackpropInput(Shape(input), filter, grad, strides, padding, True, explicit_paddings, data_format, dilations)
      filter: Conv2DBackpropFilter(input, Shape(filter), grad, strides, padding, True, explicit_paddings, data_format, dilations)
    batching: opwright.rules.nn.convolution:conv2d
    examples:
      - args: {input: [[[[1.0], [2.0], [4.0]]]], filter: [[[[-1.0]], [[1.0]]]], strides: [1, 1, 1, 1], padding: VALID}
        returns: [[[[1.0], [2.0]]]]
    samples:
      - {<<: *plain, input: {shape: [2, 3, 3, 2]}, filter: {shape: [2, 3, 2, 3]}}
      - {<<: *plain, padding: VALID, input: {shape: [2, 3, 3, 2]}, filter: {shape: [2, 3, 2, 3]}}
      - {<<: *intricate, input: {shape: [1, 4, 4, 3]}, filter: {shape: [2, 2, 2, 2]}}

  Conv2DBackpropInput:
    <<: *to_input
    summary: Carries a cotangent back to the input of `Conv2D`.
    description: |
      This is the transposed convolution, which enlarges images by the strides. `input_sizes` may give the height
      and width alone.
    attrs: *planar
    traits: [widen, quiet, broadcasts_batch]
    requires:
      rank(input_sizes) == 1: the sizes must be a vector
      rank(filter) == 4 and rank(out_backprop) == 4: the filter and the cotangent must have four axes
    shape: convolution.infer_input_shape(input_sizes, shape(filter), shape(out_backprop), strides, padding, data_format, dilations, explicit_paddings)
    kernel: convolution.backprop_input(value(input_sizes), filter, out_backprop, strides, padding, data_format, dilations, explicit_paddings)
    gradient:
      filter: Conv2DBackpropFilter(grad, Shape(filter), out_backprop, strides, padding, True, explicit_paddings, data_format, dilations)
      out_backprop: Conv2D(grad, filter, strides, padding, True, explicit_paddings, data_format, dilations)
    batching: opwright.rules.nn.convolution:conv2d_to_input
    examples:
      - args:
          input_sizes: [1, 1, 3, 1]
          filter: [[[[-1.0]], [[1.0]]]]
          out_backprop: [[[[1.0], [3.0]]]]
          strides: [1, 1, 1, 1]
          padding: VALID
        returns: [[[[-1.0], [-2.0], [3.0]]]]
    samples:
      - {<<: *plain, input_sizes: {choices: [[2, 3, 3, 2], [3, 3]]}, filter: {shape: [2, 3, 2, 3]}, out_backprop: {shape: [2, 3, 3, 3]}}
      - {<<: *plain, padding: VALID, input_sizes: {choices: [[2, 3, 3, 2], [3, 3]]}, filter: {shape: [2, 3, 2, 3]}, out_backprop: {shape: [2, 2, 1, 3]}}
      - {<<: *intricate, input_sizes: [1, 4, 4, 3], filter: {shape: [2, 2, 2, 2]}, out_backprop: {shape: [1, 2, 2, 4]}}

  Conv2DBackpropFilter:
    <<: *to_filter
    summary: Carries a cotangent back to the filter of `Conv2D`.
    description: Each weight collects the input that it met times the cotangent, over all windows of all images.
    attrs: {<<: *planar, T: *floats}
    requires:
      rank(filter_sizes) == 1: the sizes must be a vector
      rank(input) == 4 and rank(out_backprop) == 4: the input and the cotangent must have four axes
    shape: convolution.infer_filter_shape(shape(input), filter_sizes, shape(out_backprop), strides, padding, data_format, dilations, explicit_paddings)
    kernel: convolution.backprop_filter(input, value(filter_sizes), out_backprop, strides, padding, data_format, dilations, explicit_paddings)
    gradient:
      input: Conv2DBackpropInput(Shape(input), grad, out_backprop, strides, padding, True, explicit_paddings, data_format, dilations)
      out_backprop: Conv2D(input, grad, strides, padding, True, explicit_paddings, data_format, dilations)
    examples:
      - args:
          input: [[[[1.0], [2.0], [4.0]]]]
          filter_sizes: [1, 2, 1, 1]
          out_backprop: [[[[1.0], [1.0]]]]
          strides: [1, 1, 1, 1]
          padding: VALID
        returns: [[[[3.0]], [[6.0]]]]
    samples:
      - {<<: *plain, input: {shape: [2, 3, 3, 2]}, filter_sizes: [2, 3, 2, 3], out_backprop: {shape: [2, 3, 3, 3]}}
      - {<<: *plain, padding: VALID, input: {shape: [2, 3, 3, 2]}, filter_sizes: [2, 3, 2, 3], out_backprop: {shape: [2, 2, 1, 3]}}
      - {<<: *intricate, input: {shape: [1, 4, 4, 3]}, filter_sizes: [2, 2, 2, 2], out_backprop: {shape: [1, 2, 2, 4]}}

  Conv3D:
    <<: *forward
    summary: Slides a bank of filters over a batch of volumes.
    description: It is `Conv2D` with a third spatial axis.
    inputs:
      input: {type: T, description: "The volumes, `[batch, depth, height, width, channels]`, unless `data_format` puts the channels second."}
      filter: {type: T, description: "The weights, `[depth, height, width, input channels, output channels]`."}
    attrs: *volumetric
    traits: [widen, quiet, broadcasts_batch]
    requires:
      rank(input) == 5 and rank(filter) == 5: the input and the filter must have five axes
    shape: convolution.infer_output_shape(shape(input), shape(filter), strides, padding, data_format, dilations)
    kernel: convolution.convolve(input, filter, strides, padding, data_format, dilations)
    gradient:
      input: Conv3DBackpropInputV2(Shape(input), filter, grad, strides, padding, data_format, dilations)
      filter: Conv3DBackpropFilterV2(input, Shape(filter), grad, strides, padding, data_format, dilations)
    batching: opwright.rules.nn.convolution:conv3d
    examples:
      - args: {input: [[[[[1.0], [2.0], [4.0]]]]], filter: [[[[[-1.0]], [[1.0]]]]], strides: [1, 1, 1, 1, 1], padding: VALID}
        returns: [[[[[1.0], [2.0]]]]]
    samples:
      - {<<: *plain_3d, input: {shape: [1, 3, 2, 3, 2]}, filter: {shape: [2, 1, 2, 2, 2]}}
      - {<<: *intricate_3d, input: {shape: [1, 2, 3, 2, 3]}, filter: {shape: [2, 1, 2, 2, 1]}}

  Conv3DBackpropInputV2:
    <<: *to_input
    summary: Carries a cotangent back to the input of `Conv3D`.
    description: This is the transposed convolution, which enlarges volumes by the strides.
    inputs:
      input_sizes: {type: Tshape, static: true, description: The shape of the convolution's input.}
      filter: *filter
      out_backprop: *cotangent
    attrs:
      <<: *volumetric
      Tshape: {type: dtype, allowed: [int32, int64], default: int32}
    traits: [widen, quiet, broadcasts_batch]
    requires:
      rank(input_sizes) == 1: the sizes must be a vector
      rank(filter) == 5 and rank(out_backprop) == 5: the filter and the cotangent must have five axes
    shape: convolution.infer_input_shape(input_sizes, shape(filter), shape(out_backprop), strides, padding, data_format, dilations)
    kernel: convolution.backprop_input(value(input_sizes), filter, out_backprop, strides, padding, data_format, dilations)
    gradient:
      filter: Conv3DBackpropFilterV2(grad, Shape(filter), out_backprop, strides, padding, data_format, dilations)
      out_backprop: Conv3D(grad, filter, strides, padding, data_format, dilations)
    batching: opwright.rules.nn.convolution:conv3d_to_input
    examples:
      - args:
          input_sizes: [1, 1, 1, 3, 1]
          filter: [[[[[-1.0]], [[1.0]]]]]
          out_backprop: [[[[[1.0], [3.0]]]]]
          strides: [1, 1, 1, 1, 1]
          padding: VALID
        returns: [[[[[-1.0], [-2.0], [3.0]]]]]
    samples:
      - {<<: *plain_3d, input_sizes: [1, 3, 2, 3, 2], filter: {shape: [2, 1, 2, 2, 2]}, out_backprop: {shape: [1, 2, 2, 2, 2]}}
      - {<<: *intricate_3d, input_sizes: [1, 2, 3, 2, 3], filter: {shape: [2, 1, 2, 2, 1]}, out_backprop: {shape: [1, 1, 2, 2, 3]}}

  Conv3DBackpropFilterV2:
    <<: *to_filter
    summary: Carries a cotangent back to the filter of `Conv3D`.
    description: Each weight collects the input that it met times the cotangent, over all windows of all volumes.
    attrs: *volumetric
    requires:
      rank(filter_sizes) == 1: the sizes must be a vector
      rank(input) == 5 and rank(out_backprop) == 5: the input and the cotangent must have five axes
    shape: convolution.infer_filter_shape(shape(input), filter_sizes, shape(out_backprop), strides, padding, data_format, dilations)
    kernel: convolution.backprop_filter(input, value(filter_sizes), out_backprop, strides, padding, data_format, dilations)
    gradient:
      input: Conv3DBackpropInputV2(Shape(input), grad, out_backprop, strides, padding, data_format, dilations)
      out_backprop: Conv3D(input, grad, strides, padding, data_format, dilations)
    examples:
      - args:
          input: [[[[[1.0], [2.0], [4.0]]]]]
          filter_sizes: [1, 1, 2, 1, 1]
          out_backprop: [[[[[1.0], [1.0]]]]]
          strides: [1, 1, 1, 1, 1]
          padding: VALID
        returns: [[[[[3.0]], [[6.0]]]]]
    samples:
      - {<<: *plain_3d, input: {shape: [1, 3, 2, 3, 2]}, filter_sizes: [2, 1, 2, 2, 2], out_backprop: {shape: [1, 2, 2, 2, 2]}}
      - {<<: *intricate_3d, input: {shape: [1, 2, 3, 2, 3]}, filter_sizes: [2, 1, 2, 2, 1], out_backprop: {shape: [1, 1, 2, 2, 3]}}

  DepthwiseConv2dNative:
    <<: *forward
    summary: Slides filters over each channel of a batch of images separately.
    description: Filter `m` of input channel `c` gives output channel `c * multiplier + m`.
    inputs:
      input: *input
      filter: {type: T, description: "The weights, `[height, width, channels, multiplier]`."}
    attrs: *depthwise
    traits: [widen, quiet, broadcasts_batch]
    requires:
      rank(input) == 4 and rank(filter) == 4: the input and the filter must have four axes
      shape(input)[1 if data_format == "NCHW" else 3] == shape(filter)[2]: the filter must have the input's channels
    shape: convolution.infer_output_shape(shape(input), convolution.as_grouped(shape(filter)), strides, padding, data_format, dilations, explicit_paddings)
    kernel: |
      grouped = filter.reshape(convolution.as_grouped(shape(filter)))
      convolution.convolve(input, grouped, strides, padding, data_format, dilations, explicit_paddings)
    gradient:
      input: DepthwiseConv2dNativeBackpropInput(Shape(input), filter, grad, strides, padding, explicit_paddings, data_format, dilations)
      filter: DepthwiseConv2dNativeBackpropFilter(input, Shape(filter), grad, strides, padding, explicit_paddings, data_format, dilations)
    batching: opwright.rules.nn.convolution:depthwise
    examples:
      - args: {input: [[[[1.0, 2.0]]]], filter: [[[[1.0, 2.0], [3.0, 4.0]]]], strides: [1, 1, 1, 1], padding: VALID}
        returns: [[[[1.0, 2.0, 6.0, 8.0]]]]
    samples:
      - {<<: *plain, input: {shape: [2, 3, 3, 2]}, filter: {shape: [2, 3, 2, 1]}}
      - {<<: *plain, padding: VALID, input: {shape: [2, 3, 3, 2]}, filter: {shape: [2, 3, 2, 1]}}
      - {<<: *intricate, input: {shape: [1, 2, 4, 3]}, filter: {shape: [2, 2, 2, 2]}}

  DepthwiseConv2dNativeBackpropInput:
    <<: *to_input
    summary: Carries a cotangent back to the input of `DepthwiseConv2dNative`.
    description: Each input channel collects from the `multiplier` output channels that it fed.
    attrs: *depthwise
    traits: [widen, quiet, broadcasts_batch]
    requires:
      shape(input_sizes) == (4,): the sizes must be a vector of four
      rank(filter) == 4 and rank(out_backprop) == 4: the filter and the cotangent must have four axes
      input_sizes[1 if data_format == "NCHW" else 3] == shape(filter)[2]: the filter must have the input's channels
    shape: convolution.infer_input_shape(input_sizes, convolution.as_grouped(shape(filter)), shape(out_backprop), strides, padding, data_format, dilations, explicit_paddings)
    kernel: |
      grouped = filter.reshape(convolution.as_grouped(shape(filter)))
      convolution.backprop_input(value(input_sizes), grouped, out_backprop, strides, padding, data_format, dilations, explicit_paddings)
    gradient:
      filter: DepthwiseConv2dNativeBackpropFilter(grad, Shape(filter), out_backprop, strides, padding, explicit_paddings, data_format, dilations)
      out_backprop: DepthwiseConv2dNative(grad, filter, strides, padding, explicit_paddings, data_format, dilations)
    batching: opwright.rules.nn.convolution:depthwise_to_input
    examples:
      - args:
          input_sizes: [1, 1, 1, 2]
          filter: [[[[1.0, 2.0], [3.0, 4.0]]]]
          out_backprop: [[[[1.0, 1.0, 1.0, 1.0]]]]
          strides: [1, 1, 1, 1]
          padding: VALID
        returns: [[[[3.0, 7.0]]]]
    samples:
      - {<<: *plain, input_sizes: [2, 3, 3, 2], filter: {shape: [2, 3, 2, 1]}, out_backprop: {shape: [2, 3, 3, 2]}}
      - {<<: *plain, padding: VALID, input_sizes: [2, 3, 3, 2], filter: {shape: [2, 3, 2, 1]}, out_backprop: {shape: [2, 2, 1, 2]}}
      - {<<: *intricate, input_sizes: [1, 2, 4, 3], filter: {shape: [2, 2, 2, 2]}, out_backprop: {shape: [1, 4, 2, 4]}}

  DepthwiseConv2dNativeBackpropFilter:
    <<: *to_filter
    summary: Carries a cotangent back to the filter of `DepthwiseConv2dNative`.
    description: Each weight collects its own channel of the input times the cotangent, over all windows of all images.
    attrs: *depthwise
    requires:
      shape(filter_sizes) == (4,): the sizes must be a vector of four
      rank(input) == 4 and rank(out_backprop) == 4: the input and the cotangent must have four axes
      shape(input)[1 if data_format == "NCHW" else 3] == filter_sizes[2]: the filter must have the input's channels
    shape: convolution.infer_filter_shape(shape(input), filter_sizes, shape(out_backprop), strides, padding, data_format, dilations, explicit_paddings, depthwise=True)
    kernel: |
      sizes = value(filter_sizes)
      convolution.backprop_filter(input, convolution.as_grouped(sizes), out_backprop, strides, padding, data_format, dilations, explicit_paddings).reshape(sizes)
    gradient:
      input: DepthwiseConv2dNativeBackpropInput(Shape(input), grad, out_backprop, strides, padding, explicit_paddings, data_format, dilations)
      out_backprop: DepthwiseConv2dNative(input, grad, strides, padding, explicit_paddings, data_format, dilations)
    examples:
      - args:
          input: [[[[1.0, 2.0]]]]
          filter_sizes: [1, 1, 2, 2]
          out_backprop: [[[[1.0, 2.0, 3.0, 4.0]]]]
          strides: [1, 1, 1, 1]
          padding: VALID
        returns: [[[[1.0, 2.0], [6.0, 8.0]]]]
    samples:
      - {<<: *plain, input: {shape: [2, 3, 3, 2]}, filter_sizes: [2, 3, 2, 1], out_backprop: {shape: [2, 3, 3, 2]}}
      - {<<: *plain, padding: VALID, input: {shape: [2, 3, 3, 2]}, filter_sizes: [2, 3, 2, 1], out_backprop: {shape: [2, 2, 1, 2]}}
      - {<<: *intricate, input: {shape: [1, 2, 4, 3]}, filter_sizes: [2, 2, 2, 2], out_backprop: {shape: [1, 4, 2, 4]}}
