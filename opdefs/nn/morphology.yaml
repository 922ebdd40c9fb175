category: nn
imports:
  morphology: opwright.kernels.nn.morphology
  rules: opwright.rules.nn.morphology
shared:
  - &input {type: T, description: "The images, `[batch, height, width, channels]`."}
  - &filter {type: T, description: "What is added to each window, `[height, width, channels]`."}
  - &dilation
    attrs:
      T: {type: dtype, allowed: [floating, integer]}
      strides: {type: "list[int]", minimum: 4, description: "The step between windows, as `[1, down, across, 1]`."}
      rates: {type: "list[int]", minimum: 4, description: "The step between a window's taps, as `[1, down, across, 1]`."}
      padding: {type: string, allowed: [SAME, VALID], description: "Whether windows may overhang the edges, as in `MaxPool`."}
    traits: [widen, quiet]
    requires:
      rank(input) == 4 and rank(filter) == 3: the input must have four axes and the filter three
      shape(input)[3] == shape(filter)[2]: the filter must have the input's channels
  - &row {input: [[[[1.0], [5.0], [2.0]]]], filter: [[[0.0], [1.0]]], strides: [1, 1, 1, 1], rates: [1, 1, 1, 1], padding: VALID}
  - &sample {input: {shape: [1, 3, 4, 2]}, filter: {shape: [2, 2, 2]}, strides: [1, 2, 1, 1], rates: [1, 1, 2, 1], padding: SAME}
  - &backprop
    <<: *dilation
    inputs:
      input: *input
      filter: *filter
      out_backprop: {type: T, description: "The cotangent of the dilation's result, in that result's shape."}
    samples:
      - {<<: *sample, out_backprop: {shape: [1, 2, 4, 2]}}
      - {<<: *sample, padding: VALID, out_backprop: {shape: [1, 1, 2, 2]}}
ops:
  Dilation2D:
    <<: *dilation
    summary: Takes the maximum of each window of a batch of images after adding a filter to it.
    description: |
      This is greyscale dilation. Each channel is treated separately.
      Padding never wins, and a window that holds NaN gives NaN.
    inputs: {input: *input, filter: *filter}
    outputs:
      output: {type: T, description: "The maxima, `[batch, windows down, windows across, channels]`."}
    shape: morphology.infer_dilated_shape(shape(input), shape(filter), strides, rates, padding)
    kernel: morphology.dilate(input, filter, strides, rates, padding)
    gradient:
      input: Dilation2DBackpropInput(input, filter, grad, strides, rates, padding)
      filter: Dilation2DBackpropFilter(input, filter, grad, strides, rates, padding)
    examples:
      - {args: *row, returns: [[[[6.0], [5.0]]]]}
    samples: [*sample, {<<: *sample, padding: VALID}]

  Dilation2DBackpropInput:
    <<: *backprop
    summary: Carries a cotangent back to the input of `Dilation2D`.
    description: Each window's cotangent goes to the first element that attains its maximum.
    outputs:
      in_backprop: {type: T, description: "The cotangent of `input`, in its shape."}
    shape: shape(input)
    kernel: morphology.backprop_input(input, filter, out_backprop, strides, rates, padding)
    gradient:
      input: none
      filter: none
      out_backprop: rules.dilation_tangent(input, filter, grad, ZerosLike(filter), strides, rates, padding)
    examples:
      - {args: {<<: *row, out_backprop: [[[[1.0], [2.0]]]]}, returns: [[[[0.0], [3.0], [0.0]]]]}

  Dilation2DBackpropFilter:
    <<: *backprop
    summary: Carries a cotangent back to the filter of `Dilation2D`.
    description: Each window's cotangent goes to the first weight that attains its maximum.
    outputs:
      filter_backprop: {type: T, description: "The cotangent of `filter`, in its shape."}
    shape: shape(filter)
    kernel: morphology.backprop_filter(input, filter, out_backprop, strides, rates, padding)
    gradient:
      input: none
      filter: none
      out_backprop: rules.dilation_tangent(input, filter, ZerosLike(input), grad, strides, rates, padding)
    examples:
      - {args: {<<: *row, out_backprop: [[[[1.0], [2.0]]]]}, returns: [[[2.0], [1.0]]]}
