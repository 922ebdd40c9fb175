category: array
imports:
  kernels: opwright.kernels.array.quantization
shared:
  - &narrow_range {type: bool, default: false, description: Whether to leave out the lowest level.}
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
    inputs:
      input: {type: T, description: "The floats to round, in any shape."}
      input_min: {type: T, description: "The lower end of the range, used if `range_given`: a scalar, or a vector along `axis`."}
      input_max: {type: T, description: "The upper end of the range, shaped like `input_min`."}
    outputs:
      output: {type: T, description: "The rounded floats, shaped like `input`."}
    attrs:
      signed_input: {type: bool, default: true, description: Whether there are levels below zero.}
      num_bits: {type: int, default: 8, description: "There are `2**num_bits` levels."}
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
      kernels.quantize_and_dequantize(input, input_min, input_max, signed_input, num_bits, range_given, round_mode, narrow_range, axis)
    examples:
      - args: {input: [-3.0, 0.4, 0.6], input_min: -2.0, input_max: 1.0, num_bits: 2, range_given: true}
        returns: [-2.0, 0.0, 1.0]
    samples:
      - {input: {shape: [2, 3]}, input_min: -1.0, input_max: 0.5, num_bits: {choices: [3, 8]}, axis: -1}
      - {input: {shape: [2, 3]}, input_min: [-1.0, 0.0], input_max: [0.5, 2.0], num_bits: 4, axis: 0}
  - &matrix {shape: [2, 3]}
ops:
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
    inputs:
      gradients: {type: T, description: "The cotangent of the rounded floats, shaped like `input`."}
      input: {type: T, description: "The floats that were rounded, in any shape."}
      input_min: {type: T, description: "The lower end of the range: a scalar, or a vector along `axis`."}
      input_max: {type: T, description: "The upper end of the range, shaped like `input_min`."}
    outputs:
      input_backprop: {type: T, description: The cotangent of `input`.}
      input_min_backprop: {type: T, description: "Zeros, shaped like `input_min`."}
      input_max_backprop: {type: T, description: "Zeros, shaped like `input_max`."}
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
      (kernels.mask_gradient(gradients, input, input_min, input_max, axis),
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
    inputs:
      input: {type: float32, description: "The floats to convert, in any shape."}
      min_range: {type: float32, description: "The lower end of the range: a single number, or a vector along `axis`."}
      max_range: {type: float32, description: "The upper end of the range, likewise."}
    outputs:
      output: {type: T, description: "The levels, shaped like `input`."}
      output_min: {type: float32, description: "The lower end of the range that was used: a scalar, or a vector along `axis`."}
      output_max: {type: float32, description: "The upper end of that range, shaped like `output_min`."}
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
      kernels.quantize(input, min_range, max_range, T, mode, round_mode, narrow_range, axis, ensure_minimum_range)
    examples:
      - args: {input: [0.0, 1.0, 6.0], min_range: 0.0, max_range: 5.0, T: quint8}
        returns: {output: [0, 51, 255], output_min: 0.0, output_max: 5.0}
    samples:
      - {input: *matrix, min_range: -1.0, max_range: 0.5, round_mode: HALF_AWAY_FROM_ZERO, axis: -1}
      - {input: *matrix, min_range: [-1.0, -0.2], max_range: [0.5, 2.0], mode: SCALED, axis: 0}

  Dequantize:
    summary: Converts the integer levels of a quantized dtype back to floats.
    description: Give it the range that `QuantizeV2` returned, and the same attrs.
    inputs:
      input: {type: T, description: "The levels, in any shape."}
      min_range: {type: float32, description: "The lower end of the range: a single number, or a vector along `axis`."}
      max_range: {type: float32, description: "The upper end of the range, likewise."}
    outputs:
      output: {type: dtype, description: "The floats that they stand for, shaped like `input`."}
    attrs:
      T: {type: dtype, allowed: [quantized]}
      mode: *mode
      narrow_range: *scaled_narrow_range
      axis: *axis
      dtype: {type: dtype, allowed: [bfloat16, float32], default: float32}
    traits: [quiet]
    requires: *ranges
    shape: shape(input)
    kernel: kernels.dequantize(input, min_range, max_range, mode, narrow_range, axis)
    examples:
      - {args: {input: {value: [0, 51, 255], dtype: uint8}, min_range: 0.0, max_range: 5.0}, returns: [0.0, 1.0, 5.0]}
    samples:
      - {input: *matrix, min_range: -1.0, max_range: 0.5, axis: -1}
      - {input: *matrix, min_range: [-1.0, -0.2], max_range: [0.5, 2.0], axis: 0}
