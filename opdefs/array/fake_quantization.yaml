category: array
imports:
  kernels: opwright.kernels.array.fake_quantization
shared:
  - &narrow_range {type: bool, default: false, description: Whether to leave out the lowest level.}
  - &levels
    num_bits: &num_bits {type: int, default: 8, description: "There are `2**num_bits` levels."}
    narrow_range: *narrow_range
  - &fixed_range
    min: {type: float, default: -6.0}
    max: {type: float, default: 6.0}
    num_bits: *num_bits
    narrow_range: *narrow_range
  - &bits
    2 <= num_bits <= 16: num_bits must lie between 2 and 16
  - &ordered
    min < max: min must be less than max
  - &one_range
    rank(min) == 0 and rank(max) == 0: min and max must be scalars
  - &channel_ranges
    rank(inputs) >= 1: the inputs need at least one axis
    shape(min) == shape(inputs)[-1:] and shape(max) == shape(inputs)[-1:]: min and max must have one element for each channel
  - &paired
    shape(gradients) == shape(inputs): the gradients must have the shape of the inputs
  - &fake
    inputs:
      inputs: {type: float32, description: "The floats that are rounded. With a range for each channel, the channels are the last axis."}
      min: {type: float32, description: "The lower end of the range: a scalar, or `[channels]` for the per-channel ops."}
      max: {type: float32, description: "The upper end of the range, shaped like `min`."}
    outputs:
      outputs: {type: float32, description: "The rounded floats, shaped like `inputs`."}
    attrs: *levels
    traits: [quiet, surrogate_gradient]
    shape: shape(inputs)
  - &fake_gradients
    inputs:
      gradients: {type: float32, description: "The cotangent of the rounded floats, shaped like `inputs`."}
      inputs: {type: float32, description: "The floats that are rounded. With a range for each channel, the channels are the last axis."}
      min: {type: float32, description: "The lower end of the range: a scalar, or `[channels]` for the per-channel ops."}
      max: {type: float32, description: "The upper end of the range, shaped like `min`."}
    outputs:
      backprops_wrt_input: {type: float32, description: The cotangent of `inputs`.}
      backprop_wrt_min: {type: float32, description: The cotangent of `min`.}
      backprop_wrt_max: {type: float32, description: The cotangent of `max`.}
    attrs: *levels
    traits: [quiet]
    shape: {backprops_wrt_input: shape(inputs), backprop_wrt_min: shape(min), backprop_wrt_max: shape(max)}
    kernel: kernels.route_gradient(gradients, inputs, min, max, num_bits, narrow_range)
  - &matrix {shape: [2, 3]}
  - &scalar_sample {inputs: *matrix, min: -0.6, max: 0.9, num_bits: {choices: [3, 8]}}
  - &channel_sample {inputs: *matrix, min: [-0.6, 0.1, -2.0], max: [0.9, 1.0, -0.5], num_bits: {choices: [3, 8]}}
  - &four_levels {inputs: [-1.0, 1.4, 5.0], min: 0.0, max: 3.0, num_bits: 2}
  - &two_channels {inputs: [[1.4, 1.4], [5.0, -1.0]], min: [0.0, 0.0], max: [3.0, 6.0], num_bits: 2}
ops:
  FakeQuantWithMinMaxArgs:
    <<: *fake
    summary: Rounds floats to the levels that a quantized model would have between `min` and `max`.
    description: |
      The range is first moved so that zero is one of its levels. For training, the gradient ignores the rounding:
      it passes unchanged inside the range, and is zero outside.
    inputs:
      inputs: {type: float32, description: "The floats that are rounded, in any shape."}
    attrs: *fixed_range
    traits: [batchwise, quiet, surrogate_gradient]
    requires:
      <<: [*bits, *ordered]
    kernel: kernels.quantize(inputs, min, max, num_bits, narrow_range)
    gradient:
      inputs: FakeQuantWithMinMaxArgsGradient(grad, inputs, min, max, num_bits, narrow_range)
    examples:
      - {args: *four_levels, returns: [0.0, 1.0, 3.0]}
    samples: [*scalar_sample]

  FakeQuantWithMinMaxVars:
    <<: *fake
    summary: Rounds floats to the levels of a quantized range that can itself be trained.
    description: |
      It is `FakeQuantWithMinMaxArgs` with the range as inputs. Each end gets the gradient of the elements that were
      clipped to it. If both ends are zero, so is the result, and the gradient passes unchanged.
    requires:
      <<: [*bits, *one_range]
    kernel: kernels.quantize(inputs, min, max, num_bits, narrow_range, divide=True)
    gradient:
      inputs, min, max: FakeQuantWithMinMaxVarsGradient(grad, inputs, min, max, num_bits, narrow_range)
    examples:
      - {args: *four_levels, returns: [0.0, 1.0, 3.0]}
    samples: [*scalar_sample]

  FakeQuantWithMinMaxVarsPerChannel:
    <<: *fake
    summary: Rounds floats to quantized levels, with a trainable range for each channel.
    description: Channels lie along the last axis. Each is treated as by `FakeQuantWithMinMaxVars`.
    requires:
      <<: [*bits, *channel_ranges]
    kernel: kernels.quantize(inputs, min, max, num_bits, narrow_range)
    gradient:
      inputs, min, max: FakeQuantWithMinMaxVarsPerChannelGradient(grad, inputs, min, max, num_bits, narrow_range)
    examples:
      - {args: *two_channels, returns: [[1.0, 2.0], [3.0, 0.0]]}
    samples: [*channel_sample]

  FakeQuantWithMinMaxArgsGradient:
    summary: Computes the gradient of `FakeQuantWithMinMaxArgs`.
    description: It keeps `gradients` where `inputs` lies inside the moved range, ends included, and is zero elsewhere.
    inputs:
      gradients: {type: float32, description: "The cotangent of the rounded floats, shaped like `inputs`."}
      inputs: {type: float32, description: "The floats that are rounded, in any shape."}
    outputs:
      backprops: {type: float32, description: The cotangent of `inputs`.}
    attrs: *fixed_range
    traits: [batchwise, quiet]
    requires:
      <<: [*bits, *ordered, *paired]
    shape: shape(inputs)
    kernel: kernels.mask_gradient(gradients, inputs, min, max, num_bits, narrow_range)
    gradient:
      gradients: FakeQuantWithMinMaxArgsGradient(grad, inputs, min, max, num_bits, narrow_range)
      inputs: none
    examples:
      - {args: {<<: *four_levels, gradients: [1.0, 2.0, 3.0]}, returns: [0.0, 2.0, 0.0]}
    samples:
      - {<<: *scalar_sample, gradients: *matrix}

  FakeQuantWithMinMaxVarsGradient:
    <<: *fake_gradients
    summary: Computes the gradients of `FakeQuantWithMinMaxVars`.
    description: Each element of `gradients` goes to the input, to `min` or to `max`, as its input lies inside, below or above the range.
    requires:
      <<: [*bits, *one_range, *paired]
    gradient:
      gradients: |
        inside = FakeQuantWithMinMaxVarsGradient(OnesLike(inputs), inputs, min, max, num_bits, narrow_range)[0]
        # The moved range holds zero, so the sign of an element outside it tells its side.
        needs_ends = used(grad.backprop_wrt_min) or used(grad.backprop_wrt_max)
        inside * grad[0] + (1 - inside) * SelectV2(inputs < 0, grad[1], grad[2]) if needs_ends else inside * grad[0]
      inputs, min, max: none
    examples:
      - args: {<<: *four_levels, gradients: [1.0, 2.0, 3.0]}
        returns: {backprops_wrt_input: [0.0, 2.0, 0.0], backprop_wrt_min: 1.0, backprop_wrt_max: 3.0}
    samples:
      - {<<: *scalar_sample, gradients: *matrix}

  FakeQuantWithMinMaxVarsPerChannelGradient:
    <<: *fake_gradients
    summary: Computes the gradients of `FakeQuantWithMinMaxVarsPerChannel`.
    description: Each channel is treated as by `FakeQuantWithMinMaxVarsGradient`.
    requires:
      <<: [*bits, *channel_ranges, *paired]
    gradient:
      gradients: |
        inside = FakeQuantWithMinMaxVarsPerChannelGradient(OnesLike(inputs), inputs, min, max, num_bits, narrow_range)[0]
        # The moved range holds zero, so the sign of an element outside it tells its side.
        needs_ends = used(grad.backprop_wrt_min) or used(grad.backprop_wrt_max)
        inside * grad[0] + (1 - inside) * SelectV2(inputs < 0, grad[1], grad[2]) if needs_ends else inside * grad[0]
      inputs, min, max: none
    examples:
      - args: {<<: *two_channels, gradients: [[1.0, 2.0], [3.0, 4.0]]}
        returns: {backprops_wrt_input: [[1.0, 2.0], [0.0, 0.0]], backprop_wrt_min: [0.0, 4.0], backprop_wrt_max: [3.0, 0.0]}
    samples:
      - {<<: *channel_sample, gradients: *matrix}
