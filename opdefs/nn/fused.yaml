category: nn
imports:
  fused: opwright.kernels.nn.fused
shared:
  - &input {type: T, description: "The images, `[batch, height, width, channels]`."}
  - &filter {type: T, description: "The weights, `[height, width, input channels, output channels]`."}
  - &output {type: T, description: "The result, `[batch, windows down, windows across, output channels]`."}
  - &floats {type: dtype, allowed: [floating]}
  - &paddings {type: int32, static: true, description: How many elements to mirror before and after each of the four axes.}
  - &mode {type: string, allowed: [REFLECT, SYMMETRIC], description: As for `MirrorPad`.}
  - &strides {type: "list[int]", description: As for `Conv2D`.}
  - &padding {type: string, allowed: [SAME, VALID], description: As for `Conv2D`.}
  - &sample
    input: {shape: [1, 3, 3, 2]}
    paddings: [[0, 0], [1, 0], [1, 1], [0, 0]]
    filter: {shape: [2, 2, 2, 1]}
    strides: [1, 2, 1, 1]
  - &example {input: [[[[1.0], [3.0]]]], paddings: [[0, 0], [0, 0], [1, 0], [0, 0]], filter: [[[[2.0]]]], mode: REFLECT, strides: [1, 1, 1, 1], padding: VALID}
ops:
  Conv2DLayer:
    summary: Convolves images, adds a bias and applies a rectifier.
    description: |
      The compiler puts it in place of those three steps in a loaded model. Channels come last.
    inputs:
      input: *input
      filter: *filter
      bias: {type: T, description: "What is added to each channel, `[output channels]`."}
      slope: {type: T, description: "What `LeakyRelu` multiplies the negative values of each channel by, `[output channels]`."}
    outputs: {output: *output}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
      strides: *strides
      padding: {<<: *padding, allowed: [SAME, VALID, EXPLICIT]}
      explicit_paddings: {type: "list[int]", default: [], description: As for `Conv2D`.}
      dilations: {type: "list[int]", default: [1, 1, 1, 1], description: As for `Conv2D`.}
      activation: {type: string, allowed: [Linear, Relu, Relu6, LeakyRelu], default: Linear, description: The rectifier.}
    traits: [quiet, extension]
    requires:
      rank(filter) == 4: the filter must have four axes
      shape(bias) == shape(filter)[3:] and shape(slope) == shape(bias): the bias and the slope must have a value for each output channel
    shape: fused.infer_layer_shape(shape(input), shape(filter), strides, padding, dilations, explicit_paddings)
    kernel: fused.apply_layer(input, filter, bias, slope, activation, strides, padding, "NHWC", dilations, explicit_paddings)
    decomposition: |
      y = Conv2D(input, filter, strides, padding, explicit_paddings=explicit_paddings, dilations=dilations) + bias
      Relu(y) - slope * Relu(-y) if activation == "LeakyRelu" else Relu(y) if activation == "Relu" else Relu6(y) if activation == "Relu6" else y
    examples:
      - args: {input: [[[[1.0], [-3.0]]]], filter: [[[[2.0]]]], bias: [1.0], slope: [0.5], strides: [1, 1, 1, 1], padding: VALID, activation: LeakyRelu}
        returns: [[[[3.0], [-2.5]]]]
    samples:
      - &layer {input: {shape: [1, 3, 3, 2]}, filter: {shape: [2, 2, 2, 3]}, bias: {shape: [3]}, slope: {shape: [3]}, strides: [1, 2, 1, 1], padding: SAME, explicit_paddings: [], dilations: [1, 1, 1, 1]}
      - {<<: *layer, padding: VALID}
      - {<<: *layer, padding: EXPLICIT, explicit_paddings: [0, 0, 1, 0, 2, 1, 0, 0], dilations: [1, 1, 2, 1]}

  FusedPadConv2D:
    summary: Mirrors the edges of images, and convolves the result.
    description: Tools that prepare a graph for inference put it in place of `MirrorPad` and `Conv2D`.
    inputs: {input: *input, paddings: *paddings, filter: *filter}
    outputs: {output: *output}
    attrs: {T: *floats, mode: *mode, strides: *strides, padding: *padding}
    decomposition: Conv2D(MirrorPad(input, paddings, mode), filter, strides, padding)
    examples:
      - {args: *example, returns: [[[[6.0], [2.0], [6.0]]]]}
    samples: [*sample]

  FusedResizeAndPadConv2D:
    summary: Resizes images bilinearly, mirrors their edges, and convolves the result.
    description: Tools that prepare a graph for inference put it in place of `ResizeBilinear`, `MirrorPad` and `Conv2D`.
    inputs:
      input: *input
      size: {type: int32, static: true, description: The height and width to resize to.}
      paddings: *paddings
      filter: *filter
    outputs: {output: *output}
    attrs:
      T: {type: dtype, allowed: [float16, float32]}
      resize_align_corners: {type: bool, default: false, description: The `align_corners` of `ResizeBilinear`.}
      mode: *mode
      strides: *strides
      padding: *padding
    decomposition: FusedPadConv2D(Cast(ResizeBilinear(input, size, resize_align_corners), T), paddings, filter, mode, strides, padding)
    examples:
      - {args: {<<: *example, size: [1, 3], resize_align_corners: true}, returns: [[[[4.0], [2.0], [4.0], [6.0]]]]}
    samples:
      - {<<: *sample, size: [4, 2]}

  BatchNormWithGlobalNormalization:
    summary: Normalises the channels of `t` by a given mean and variance, then scales and shifts them.
    description: It is the oldest form of batch normalisation, found in the first Inception graphs. Channels come last.
    inputs:
      t: *input
      m: {type: T, description: "The mean of each channel, `[channels]`."}
      v: {type: T, description: "The variance of each channel, `[channels]`."}
      beta: {type: T, description: "What is added to each channel, `[channels]`."}
      gamma: {type: T, description: "What each channel is multiplied by, `[channels]`."}
    outputs:
      result: {type: T, description: "The normalised images, in the shape of `t`."}
    attrs:
      T: *floats
      variance_epsilon: {type: float, description: What is added to the variance.}
      scale_after_normalization: {type: bool, description: Whether `gamma` is used.}
    traits: [quiet]
    requires:
      rank(t) == 4: the input must have four axes
      all(shape(each) == (shape(t)[3],) for each in (m, v, beta, gamma)): each statistic must have a value for each channel
    shape: shape(t)
    decomposition: |
      scale = Rsqrt(v + variance_epsilon) * gamma if scale_after_normalization else Rsqrt(v + variance_epsilon)
      (t - m) * scale + beta
    examples:
      - args: {t: [[[[5.0]]]], m: [1.0], v: [4.0], beta: [1.0], gamma: [3.0], variance_epsilon: 0.0, scale_after_normalization: true}
        returns: [[[[7.0]]]]
    samples:
      - {t: {shape: [1, 2, 2, 3]}, m: {shape: [3]}, v: {shape: [3], range: [0.5, 2]}, beta: {shape: [3]}, gamma: {shape: [3]}}
