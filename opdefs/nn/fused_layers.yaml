category: nn
imports:
  layers: opwright.rules.nn.fused_layers
shared:
  - &floats {type: dtype, allowed: [floating]}
  - &args {type: num_args * T, description: "What the steps of `fused_ops` take, in order. All but the operand of `Add` or `Mul` are `[output channels]`."}
  - &steps
    num_args: {type: int, minimum: 0}
    fused_ops:
      type: list[string]
      default: []
      description: |
        The steps that follow, in order. `BiasAdd`, `Add`, `Mul` and `Prelu` take one of `args`, and `FusedBatchNorm` takes
        a scale, an offset, a mean and a variance. `Relu`, `Relu6`, `Elu`, `LeakyRelu`, `Sigmoid`, `Tanh`, `Softplus`,
        `GeluApproximate`, `GeluExact` and `NoOp` take none.
    epsilon: {type: float, default: 0.0001, description: What `FusedBatchNorm` adds to the variance.}
    leakyrelu_alpha: {type: float, default: 0.2, description: The slope of `LeakyRelu` below zero.}
  - &images {type: T, description: "The images, `[batch, height, width, channels]` unless `data_format` says otherwise."}
  - &convolution
    outputs:
      output: {type: T, description: "The result, `[batch, new height, new width, output channels]` unless `data_format` says otherwise."}
    attrs:
      T: *floats
      strides: {type: "list[int]", description: As for `Conv2D`.}
      padding: {type: string, allowed: [SAME, VALID, EXPLICIT], description: As for `Conv2D`.}
      explicit_paddings: {type: "list[int]", default: [], description: As for `Conv2D`.}
      data_format: {type: string, allowed: [NHWC, NCHW], default: NHWC, description: Whether channels come last or second.}
      dilations: {type: "list[int]", default: [1, 1, 1, 1], description: As for `Conv2D`.}
      <<: *steps
    traits: [extension]
    examples:
      - args: {input: [[[[1.0], [-3.0]]]], filter: [[[[2.0]]]], args: [[1.0]], strides: [1, 1, 1, 1], padding: VALID, fused_ops: [BiasAdd, Relu]}
        returns: [[[[3.0], [0.0]]]]
    samples:
      - &sample
        input: {shape: [1, 3, 3, 1]}
        filter: {shape: [2, 2, 1, 2]}
        args: [{shape: [2]}]
        strides: [1, 1, 1, 1]
        padding: {choices: [SAME, VALID]}
        explicit_paddings: []
        data_format: NHWC
        dilations: [1, 1, 1, 1]
        fused_ops: [BiasAdd, Tanh]
      - {<<: *sample, input: {shape: [1, 1, 3, 3]}, data_format: NCHW, padding: EXPLICIT, explicit_paddings: [0, 0, 0, 0, 1, 0, 0, 1]}
ops:
  Prelu:
    summary: Multiplies the negative elements of `x` by a slope that can be trained.
    description: The converter of TensorFlow.js puts it in graphs.
    inputs:
      x: {type: T, description: "The values, of any shape."}
      alpha: {type: T, description: "The slopes, of a shape that broadcasts with that of `x`."}
    outputs:
      output: {type: T, description: "`x` where it is positive and `alpha * x` elsewhere, in the broadcast shape."}
    attrs: {T: *floats}
    traits: [extension]
    decomposition: Relu(x) - alpha * Relu(-x)
    examples:
      - {args: {x: [-2.0, 3.0], alpha: 0.25}, returns: [-0.5, 3.0]}

  _FusedConv2D:
    <<: *convolution
    summary: Applies `Conv2D`, and then further steps such as a bias and an activation.
    description: TensorFlow's optimiser and the converter of TensorFlow.js put it in graphs.
    inputs:
      input: *images
      filter: {type: T, description: "The filter, `[height, width, input channels, output channels]`."}
      args: *args
    decomposition: |
      y = Conv2D(input, filter, strides, padding, True, explicit_paddings, data_format, dilations)
      layers.apply_steps(y, fused_ops, args, epsilon, leakyrelu_alpha, data_format)
    python: {name: fused_conv2d}

  FusedDepthwiseConv2dNative:
    <<: *convolution
    summary: Applies `DepthwiseConv2dNative`, and then further steps such as a bias and an activation.
    description: The converter of TensorFlow.js puts it in graphs.
    inputs:
      input: *images
      filter: {type: T, description: "The filter, `[height, width, input channels, multiplier]`."}
      args: *args
    decomposition: |
      y = DepthwiseConv2dNative(input, filter, strides, padding, explicit_paddings, data_format, dilations)
      layers.apply_steps(y, fused_ops, args, epsilon, leakyrelu_alpha, data_format)

  _FusedMatMul:
    summary: Applies `MatMul`, and then further steps such as a bias and an activation.
    description: TensorFlow's optimiser and the converter of TensorFlow.js put it in graphs.
    inputs:
      a: {type: T, description: "The first matrix, `[rows, inner]` unless transposed."}
      b: {type: T, description: "The second matrix, `[inner, output channels]` unless transposed."}
      args: *args
    outputs:
      product: {type: T, description: "The result, `[rows, output channels]`."}
    attrs:
      transpose_a: {type: bool, default: false, description: Whether to transpose `a` first.}
      transpose_b: {type: bool, default: false, description: Whether to transpose `b` first.}
      T: *floats
      <<: *steps
    traits: [extension]
    decomposition: layers.apply_steps(MatMul(a, b, transpose_a, transpose_b), fused_ops, args, epsilon, leakyrelu_alpha, "NHWC")
    python: {name: fused_mat_mul}
    examples:
      - {args: {a: [[1.0, 2.0]], b: [[3.0], [-4.0]], args: [[1.0], [0.5]], fused_ops: [BiasAdd, Prelu]}, returns: [[-2.0]]}
    samples:
      - {a: {shape: [3, 3]}, b: {shape: [3, 3]}, args: [{shape: [3]}], fused_ops: [BiasAdd, GeluExact]}
