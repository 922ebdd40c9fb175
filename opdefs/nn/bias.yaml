category: nn
imports:
  biases: opwright.kernels.nn.bias
shared:
  - &value {type: T, description: An array with at least two axes.}
  - &bias {type: T, description: "What to add to each channel, `[channels]`."}
  - &output {type: T, description: "The sum, in the shape of `value`."}
  - &numbers {type: dtype, allowed: [number]}
  - &attrs
    T: *numbers
    data_format: {type: string, allowed: [NHWC, NCHW], default: NHWC, description: Whether channels come last or second.}
ops:
  BiasAdd:
    summary: Adds a vector to `value` along its channel axis.
    description: "`value` may have any rank from two up."
    inputs: {value: *value, bias: *bias}
    outputs: {output: *output}
    attrs: *attrs
    requires:
      rank(value) >= 2 and rank(bias) == 1: the value needs at least two axes, and the bias exactly one
      shape(value)[1 if data_format == "NCHW" else -1] == shape(bias)[0]: the bias needs one element per channel
    shape: shape(value)
    kernel: value + biases.align_with_channels(bias, value, data_format)
    decomposition: value + (Reshape(bias, (size(bias), *[1] * (rank(value) - 2))) if data_format == "NCHW" else bias)
    gradient:
      value: grad
      bias: BiasAddGrad(grad, data_format)
    batching: |
      ones = (1,) * (rank(value) - 3)
      size, depth = shape(bias)
      value + Reshape(bias, (size, 1, depth, *ones) if data_format == "NCHW" else (size, 1, *ones, depth))
    examples:
      - {args: {value: [[1, 2], [3, 4]], bias: [10, 20]}, returns: [[11, 22], [13, 24]]}
    samples:
      - {value: {shape: [2, 3, 3]}, bias: {shape: [3]}}

  BiasAddV1:
    summary: Adds a vector to `value` along its last axis.
    description: Old graphs use it for `BiasAdd` with the channels last.
    inputs: {value: *value, bias: *bias}
    outputs: {output: *output}
    attrs: {T: *numbers}
    requires:
      rank(value) >= 2 and rank(bias) == 1: the value needs at least two axes, and the bias exactly one
      shape(value)[-1] == shape(bias)[0]: the bias needs one element per channel
    decomposition: BiasAdd(value, bias)
    examples:
      - {args: {value: [[1, 2], [3, 4]], bias: [10, 20]}, returns: [[11, 22], [13, 24]]}
    samples:
      - {value: {shape: [2, 2, 3]}, bias: {shape: [3]}}

  BiasAddGrad:
    summary: Carries a cotangent back to the bias of `BiasAdd`.
    description: It sums over every axis but the channel axis.
    inputs:
      out_backprop: {type: T, description: "The cotangent of the sum, with at least two axes."}
    outputs:
      output: {type: T, description: "The cotangent of the bias, `[channels]`."}
    attrs: *attrs
    traits: [widen, linear]
    requires:
      rank(out_backprop) >= 2: the input needs at least two axes
    shape: (shape(out_backprop)[1 if data_format == "NCHW" else -1],)
    kernel: biases.sum_per_channel(out_backprop, data_format)
    decomposition: Sum(out_backprop, biases.other_axes(rank(out_backprop), data_format))
    gradient:
      out_backprop: BiasAdd(ZerosLike(out_backprop), grad, data_format)
    batching: Sum(out_backprop, shifted(biases.other_axes(rank(out_backprop) - 1, data_format)))
    examples:
      - {args: {out_backprop: [[1, 2], [3, 4]]}, returns: [4, 6]}
    samples:
      - {out_backprop: {shape: [2, 3, 4]}}
