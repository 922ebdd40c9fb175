category: array
imports:
  fake: opwright.kernels.array.fake_quantization
  quantization: opwright.kernels.array.quantization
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
    inputs: {inputs: float32, min: float32, max: float32}
    outputs: {outputs: float32}
    attrs: *levels
    traits: [quiet, surrogate_gradient]
    shape: shape(inputs)
  - &fake_gradients
    inputs: {gradients: float32, inputs: float32, min: float32, max: float32}
    outputs: {backprops_wrt_input: float32, backprop_wrt_min: float32, backprop_wrt_max: float32}
    attrs: *levels
    traits: [quiet]
    shape: {backprops_wrt_input: shape(inputs), backprop_wrt_min: shape(min), backprop_wrt_max: shape(max)}
    kernel: fake.routed(gradients, inputs, min, max, num_bits, narrow_range)
  - &axis {type: int, default: -1, description: "The axis whose slices each have their own range, or -1 for a single range."}
  - &valid_axis
    axis == -1 or 0 <= axis < rank(input): axis must be -1 or an axis of the input
  - &ranges
    <<: *valid_axis
    ? >-
      size(min_range) == 1 == size(max_range) if axis == -1 else shape(min_range) == (shape(input)[axis],) == shape(max_range)
    : min_range and max_range must be scalars, or have one element for each slice along `axis`
  - &mode
    type: string
    allowed: [MIN_COMBINED, MIN_FIRST, SCALED]
    default: MIN_COMBINED
    description: |
      `MIN_COMBINED` maps the ends of the range to the lowest and highest levels. `MIN_FIRST` shifts that by up to half
      a level, so that zero is exact. `SCALED` only multiplies, so that zero is level zero.
  - &round_trip
    inputs: {input: T, input_min: T, input_max: T}
    outputs: {output: T}
    attrs:
      signed_input: {type: bool, default: true, description: Whether there are levels below zero.}
      num_bits: *num_bits
      range_given: {type: bool, default: false, description: Whether to clip to the given range. Otherwise the input's own is used.}
      T: {type: dtype, allowed: [floating]}
      round_mode: {type: string, allowed: [HALF_TO_EVEN, HALF_UP], default: HALF_TO_EVEN}
      narrow_range: {<<: *narrow_range, description: "Whether to leave out the lowest signed level, for symmetry."}
      axis: *axis
    traits: [widen, quiet, surrogate_gradient]
    requires:
      <<: *valid_axis
      0 < num_bits < 63 - signed_input: num_bits must lie between 1 and 61, or 62 if unsigned
      num_bits > 1 or not (signed_input and narrow_range): one signed bit with narrow_range leaves only the level zero
      ? >-
        not range_given or shape(input_min) == (() if axis == -1 else (shape(input)[axis],)) == shape(input_max)
      : input_min and input_max must be scalars, or have one element for each slice along `axis`
    shape: shape(input)
    kernel: >
      quantization.round_trip(input, input_min, input_max, signed_input, num_bits, range_given, round_mode, narrow_range, axis)
    examples:
      - args: {input: [-3.0, 0.4, 0.6], input_min: -2.0, input_max: 1.0, num_bits: 2, range_given: true}
        returns: [-2.0, 0.0, 1.0]
    samples:
      - {input: {shape: [2, 3]}, input_min: -1.0, input_max: 0.5, num_bits: {choices: [3, 8]}, axis: -1}
      - {input: {shape: [2, 3]}, input_min: [-1.0, 0.0], input_max: [0.5, 2.0], num_bits: 4, axis: 0}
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
    inputs: {inputs: float32}
    attrs: *fixed_range
    traits: [batchwise, quiet, surrogate_gradient]
    requires:
      <<: [*bits, *ordered]
    kernel: fake.quantize(inputs, min, max, num_bits, narrow_range)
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
    kernel: fake.quantize(inputs, min, max, num_bits, narrow_range, divide=True)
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
    kernel: fake.quantize(inputs, min, max, num_bits, narrow_range)
    gradient:
      inputs, min, max: FakeQuantWithMinMaxVarsPerChannelGradient(grad, inputs, min, max, num_bits, narrow_range)
    examples:
      - {args: *two_channels, returns: [[1.0, 2.0], [3.0, 0.0]]}
    samples: [*channel_sample]

  FakeQuantWithMinMaxArgsGradient:
    summary: Computes the gradient of `FakeQuantWithMinMaxArgs`.
    description: It keeps `gradients` where `inputs` lies inside the moved range, ends included, and is zero elsewhere.
    inputs: {gradients: float32, inputs: float32}
    outputs: {backprops: float32}
    attrs: *fixed_range
    traits: [batchwise, quiet]
    requires:
      <<: [*bits, *ordered, *paired]
    shape: shape(inputs)
    kernel: fake.passed(gradients, inputs, min, max, num_bits, narrow_range)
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

  QuantizeAndDequantizeV2:
    <<: *round_trip
    summary: Rounds floats to whole multiples of a step, as quantizing them and converting back would.
    description: |
      The step is the smallest for which the levels cover the range. For training, the gradient passes unchanged,
      even to elements that were clipped.
    gradient: {input: grad, input_min: none, input_max: none}

  QuantizeAndDequantizeV4:
    <<: *round_trip
    summary: Rounds floats to whole multiples of a step, passing no gradient to those outside the given range.
    description: The result is that of `QuantizeAndDequantizeV2`. Without `range_given` nothing is clipped, and all of the gradient passes.
    gradient:
      input: QuantizeAndDequantizeV4Grad(grad, input, input_min, input_max, axis).input_backprop if range_given else grad
      input_min: none
      input_max: none

  QuantizeAndDequantizeV4Grad:
    summary: Carries a cotangent back through `QuantizeAndDequantizeV4`.
    description: It keeps `gradients` where `input` lies inside the range, ends included. The gradients of the ends are zero.
    inputs: {gradients: T, input: T, input_min: T, input_max: T}
    outputs: {input_backprop: T, input_min_backprop: T, input_max_backprop: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
      axis: *axis
    traits: [quiet]
    requires:
      <<: *valid_axis
      shape(gradients) == shape(input): the gradients must have the shape of the input
      ? >-
        shape(input_min) == (() if axis == -1 else (shape(input)[axis],)) == shape(input_max)
      : input_min and input_max must be scalars, or have one element for each slice along `axis`
    shape: {input_backprop: shape(input), input_min_backprop: shape(input_min), input_max_backprop: shape(input_max)}
    kernel: >
      (quantization.within_range(gradients, input, input_min, input_max, axis),
      np.zeros(shape(input_min), T), np.zeros(shape(input_max), T))
    gradient:
      gradients: QuantizeAndDequantizeV4Grad(grad.input_backprop, input, input_min, input_max, axis).input_backprop
      input: none
      input_min: none
      input_max: none
    examples:
      - args: {gradients: [1.0, 2.0], input: [0.5, 3.0], input_min: 0.0, input_max: 1.0}
        returns: {input_backprop: [1.0, 0.0], input_min_backprop: 0.0, input_max_backprop: 0.0}
    samples:
      - {gradients: *matrix, input: *matrix, input_min: -1.0, input_max: 0.5, axis: -1}
      - {gradients: *matrix, input: *matrix, input_min: [-1.0, 0.0], input_max: [0.5, 2.0], axis: 0}

  QuantizeV2:
    summary: Converts floats to the integer levels of a quantized dtype.
    description: |
      The range is first widened to hold zero and to have a least width. The range that was used is returned, to be
      given to `Dequantize`. Values beyond it get the nearest level, and NaN the lowest.
    inputs: {input: float32, min_range: float32, max_range: float32}
    outputs: {output: T, output_min: float32, output_max: float32}
    attrs:
      T: {type: dtype, allowed: [quantized]}
      mode: *mode
      round_mode: {type: string, allowed: [HALF_AWAY_FROM_ZERO, HALF_TO_EVEN], default: HALF_AWAY_FROM_ZERO}
      narrow_range: &scaled_narrow_range {<<: *narrow_range, description: Whether `SCALED` leaves out the lowest level.}
      axis: *axis
      ensure_minimum_range:
        type: float
        default: 0.01
        description: The least width of the range, as a fraction of its larger end or of 1, whichever is more.
    traits: [quiet]
    requires:
      <<: *ranges
      round_mode == "HALF_AWAY_FROM_ZERO" or mode == "SCALED": only the SCALED mode can round HALF_TO_EVEN
    shape:
      output: shape(input)
      output_min: &range_shape () if axis == -1 else (shape(input)[axis],)
      output_max: *range_shape
    kernel: >
      quantization.quantize(input, min_range, max_range, T, mode, round_mode, narrow_range, axis, ensure_minimum_range)
    examples:
      - args: {input: [0.0, 1.0, 6.0], min_range: 0.0, max_range: 5.0, T: quint8}
        returns: {output: [0, 51, 255], output_min: 0.0, output_max: 5.0}
    samples:
      - {input: *matrix, min_range: -1.0, max_range: 0.5, round_mode: HALF_AWAY_FROM_ZERO, axis: -1}
      - {input: *matrix, min_range: [-1.0, -0.2], max_range: [0.5, 2.0], mode: SCALED, axis: 0}

  Dequantize:
    summary: Converts the integer levels of a quantized dtype back to floats.
    description: Give it the range that `QuantizeV2` returned, and the same attrs.
    inputs: {input: T, min_range: float32, max_range: float32}
    outputs: {output: dtype}
    attrs:
      T: {type: dtype, allowed: [quantized]}
      mode: *mode
      narrow_range: *scaled_narrow_range
      axis: *axis
      dtype: {type: dtype, allowed: [bfloat16, float32], default: float32}
    traits: [quiet]
    requires: *ranges
    shape: shape(input)
    kernel: quantization.dequantize(input, min_range, max_range, mode, narrow_range, axis)
    examples:
      - {args: {input: {value: [0, 51, 255], dtype: uint8}, min_range: 0.0, max_range: 5.0}, returns: [0.0, 1.0, 5.0]}
    samples:
      - {input: *matrix, min_range: -1.0, max_range: 0.5, axis: -1}
      - {input: *matrix, min_range: [-1.0, -0.2], max_range: [0.5, 2.0], axis: 0}
