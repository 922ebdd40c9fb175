category: nn
imports:
  normalization: opwright.kernels.nn.normalization
  rules: opwright.rules.nn.normalization
shared:
  - &x {type: T, description: "The images or volumes, with four or five axes in the order of `data_format`."}
  - &scale {type: T, description: "What each normalised channel is multiplied by, `[channels]`."}
  - &y {type: T, description: "The normalised array, in the shape of `x`."}
  - &reserve_space_1 {type: T, description: "The mean that was used, `[channels]`."}
  - &reserve_space_2 {type: T, description: "The variance that was used, `[channels]`."}
  - &batch_mean {type: U, description: "The new running mean, `[channels]`."}
  - &batch_variance {type: U, description: "The new running variance, to which the batch adds its unbiased estimate, `[channels]`."}
  - &reserve_space_1_array {type: U, description: "The mean that was used, `[channels]`."}
  - &reserve_space_2_array {type: U, description: "The variance that was used, `[channels]`."}
  - &y_backprop {type: T, description: "The cotangent of the normalised array, in the shape of `x`."}
  - &x_backprop {type: T, description: "The cotangent of `x`, in its shape."}
  - &reserve_space_3 {type: T, description: An empty vector.}
  - &scale_array {type: float32, description: "What each normalised channel is multiplied by, `[channels]`."}
  - &scale_backprop {type: U, description: "The cotangent of the scale, `[channels]`."}
  - &offset_backprop {type: U, description: "The cotangent of the offset, `[channels]`."}
  - &reserve_space_3_array {type: U, description: An empty vector.}
  - &single {type: dtype, allowed: [float32]}
  - &narrow {type: dtype, allowed: [float16, bfloat16, float32]}
  - &epsilon {type: float, default: 0.0001, description: What is added to the variance before its root is taken.}
  - &planar {type: string, allowed: [NHWC, NCHW], default: NHWC, description: Whether channels come last or second.}
  - &any_rank {<<: *planar, allowed: [NHWC, NCHW, NDHWC, NCDHW]}
  - &is_training {type: bool, default: true, description: Whether the batch's own mean and variance are used.}
  - &forward_attrs
    T: *narrow
    U: *single
    epsilon: *epsilon
    exponential_avg_factor: &factor {type: float, default: 1.0, description: The weight of this batch in the running mean and variance.}
    data_format: *planar
    is_training: *is_training
  - &backward_attrs {T: *narrow, U: *single, epsilon: *epsilon, data_format: *planar, is_training: *is_training}
  - &forward
    summary: Gives each channel of `x` a mean of `offset` and a standard deviation of `scale`.
    inputs:
      x: *x
      scale: {type: U, description: "What each normalised channel is multiplied by, `[channels]`."}
      offset: {type: U, description: "What is then added to each channel, `[channels]`."}
      mean: {type: U, description: "The mean to use, or in training the running mean, `[channels]`."}
      variance: {type: U, description: "The variance to use, or in training the running variance, `[channels]`."}
    traits: [widen, quiet]
    requires:
      4 <= rank(x) <= 5: x must have four or five axes
      shape(scale) == shape(offset) == (shape(x)[1 if data_format[1] == "C" else -1],): the scale and the offset need one element per channel
      is_training and exponential_avg_factor == 1 or shape(mean) == shape(variance) == shape(scale): the mean and the variance need one element per channel
      rank(mean) == rank(variance) == 1: the mean and the variance must be vectors
    shape: (shape(x), *[(shape(scale)[0],)] * 4)
    kernel: normalization.batch_norm(x, scale, offset, mean, variance, epsilon, exponential_avg_factor, normalization.Channels(data_format), is_training)
    decomposition: normalization.batch_norm(x, scale, offset, mean, variance, epsilon, exponential_avg_factor, rules.TracedChannels(data_format), is_training)
    gradient: opwright.rules.nn.normalization:batch_norm_gradient
    examples:
      - args: &two_pixels {x: [[[[1.0], [5.0]]]], scale: [2.0], offset: [10.0], mean: [0.0], variance: [1.0], epsilon: 0.0}
        returns: &normalized
          y: [[[[8.0], [12.0]]]]
          batch_mean: [3.0]
          batch_variance: [8.0]
          reserve_space_1: [3.0]
          reserve_space_2: [4.0]
    samples:
      - x: {shape: [2, 2, 3, 2]}
        scale: {shape: [2]}
        offset: {shape: [2]}
        mean: {shape: [2]}
        variance: &variance {shape: [2], range: [1, 2]}
        exponential_avg_factor: {choices: [1.0, 0.25]}
  - &backward
    traits: [widen, quiet]
    requires:
      4 <= rank(x) <= 5: x must have four or five axes
      shape(y_backprop) == shape(x): the cotangent must have the shape of x
      shape(scale) == (shape(x)[1 if data_format[1] == "C" else -1],): the scale needs one element per channel
      shape(reserve_space_1) == shape(reserve_space_2) == shape(scale): the mean and the variance need one element per channel
    shape: (shape(x), shape(scale), shape(scale), (0,), (0,))
    kernel: normalization.batch_norm_grad(y_backprop, x, scale, reserve_space_1, reserve_space_2, epsilon, normalization.Channels(data_format), is_training)
    decomposition: normalization.batch_norm_grad(y_backprop, x, scale, reserve_space_1, reserve_space_2, epsilon, rules.TracedChannels(data_format), is_training)
    examples:
      - args: &two_cotangents
          y_backprop: [[[[1.0], [3.0]]]]
          x: [[[[1.0], [5.0]]]]
          scale: [4.0]
          reserve_space_1: [3.0]
          reserve_space_2: [4.0]
          epsilon: 0.0
          is_training: false
        returns: {x_backprop: [[[[2.0], [6.0]]]], scale_backprop: [2.0], offset_backprop: [4.0], reserve_space_3: [], reserve_space_4: []}
    samples:
      - &backward_sample
        y_backprop: {shape: [2, 2, 3, 2]}
        x: {shape: [2, 2, 3, 2]}
        scale: {shape: [2]}
        reserve_space_1: {shape: [2]}
        reserve_space_2: *variance
  - &response
    attrs:
      depth_radius: {type: int, default: 5, description: How many channels on each side count as neighbours.}
      bias: {type: float, default: 1.0}
      alpha: {type: float, default: 1.0}
      beta: {type: float, default: 0.5}
      T: {<<: *narrow, default: float32}
    outputs:
      output: {type: T, description: An array in the shape of the images.}
    traits: [widen, quiet]
ops:
  FusedBatchNorm:
    <<: *forward
    description: |
      It computes `(x - mean) / sqrt(variance + epsilon) * scale + offset`. In training, the batch's own mean and
      variance are used, and `mean` and `variance` are the running values; with `exponential_avg_factor` 1 they may be empty.
    inputs:
      x: *x
      scale: *scale
      offset: {type: T, description: "What is then added to each channel, `[channels]`."}
      mean: {type: T, description: "The mean to use, or in training the running mean, `[channels]`."}
      variance: {type: T, description: "The variance to use, or in training the running variance, `[channels]`."}
    outputs:
      y: *y
      batch_mean: {type: T, description: "The new running mean, `[channels]`."}
      batch_variance: {type: T, description: "The new running variance, to which the batch adds its unbiased estimate, `[channels]`."}
      reserve_space_1: *reserve_space_1
      reserve_space_2: *reserve_space_2
    attrs:
      T: *single
      epsilon: *epsilon
      exponential_avg_factor: *factor
      data_format: *planar
      is_training: *is_training

  FusedBatchNormV2:
    <<: *forward
    description: It is `FusedBatchNorm` for an `x` that may be narrower than its float32 statistics.
    outputs:
      y: *y
      batch_mean: *batch_mean
      batch_variance: *batch_variance
      reserve_space_1: *reserve_space_1_array
      reserve_space_2: *reserve_space_2_array
    attrs: *forward_attrs

  FusedBatchNormV3:
    <<: *forward
    description: It is `FusedBatchNormV2` with layouts for volumes, and one more output that only other back ends use.
    references: ["Ioffe and Szegedy (2015), https://arxiv.org/abs/1502.03167"]
    outputs:
      y: *y
      batch_mean: *batch_mean
      batch_variance: *batch_variance
      reserve_space_1: *reserve_space_1_array
      reserve_space_2: *reserve_space_2_array
      reserve_space_3: {type: U, description: A scalar zero.}
    attrs: {<<: *forward_attrs, data_format: *any_rank}
    shape: (shape(x), *[(shape(scale)[0],)] * 4, ())
    kernel: (*normalization.batch_norm(x, scale, offset, mean, variance, epsilon, exponential_avg_factor, normalization.Channels(data_format), is_training), np.zeros((), U))
    decomposition: (*normalization.batch_norm(x, scale, offset, mean, variance, epsilon, exponential_avg_factor, rules.TracedChannels(data_format), is_training), np.zeros((), U))
    examples:
      - {args: *two_pixels, returns: {<<: *normalized, reserve_space_3: 0.0}}

  FusedBatchNormGrad:
    <<: *backward
    summary: Carries a cotangent back through `FusedBatchNorm`, to `x`, the scale and the offset.
    description: "`reserve_space_1` and `reserve_space_2` are the mean and variance that were used. The last two outputs are empty."
    inputs:
      y_backprop: *y_backprop
      x: *x
      scale: *scale
      reserve_space_1: *reserve_space_1
      reserve_space_2: *reserve_space_2
    outputs:
      x_backprop: *x_backprop
      scale_backprop: {type: T, description: "The cotangent of the scale, `[channels]`."}
      offset_backprop: {type: T, description: "The cotangent of the offset, `[channels]`."}
      reserve_space_3: *reserve_space_3
      reserve_space_4: *reserve_space_3
    attrs: {T: *single, epsilon: *epsilon, data_format: *planar, is_training: *is_training}

  FusedBatchNormGradV2:
    <<: *backward
    summary: Carries a cotangent back through `FusedBatchNormV2`, to `x`, the scale and the offset.
    description: It is `FusedBatchNormGrad` for an `x` that may be narrower than its float32 statistics.
    inputs:
      y_backprop: *y_backprop
      x: *x
      scale: *scale_array
      reserve_space_1: *reserve_space_1_array
      reserve_space_2: *reserve_space_2_array
    outputs:
      x_backprop: *x_backprop
      scale_backprop: *scale_backprop
      offset_backprop: *offset_backprop
      reserve_space_3: *reserve_space_3_array
      reserve_space_4: *reserve_space_3_array
    attrs: *backward_attrs

  FusedBatchNormGradV3:
    <<: *backward
    summary: Carries a cotangent back through `FusedBatchNormV3`, to `x`, the scale and the offset.
    description: It is `FusedBatchNormGradV2` with layouts for volumes. `reserve_space_3` is not read.
    inputs:
      y_backprop: *y_backprop
      x: *x
      scale: *scale_array
      reserve_space_1: *reserve_space_1_array
      reserve_space_2: *reserve_space_2_array
      reserve_space_3: {type: U, description: It is not read.}
    outputs:
      x_backprop: *x_backprop
      scale_backprop: *scale_backprop
      offset_backprop: *offset_backprop
      reserve_space_4: *reserve_space_3_array
      reserve_space_5: *reserve_space_3_array
    attrs: {<<: *backward_attrs, data_format: *any_rank}
    examples:
      - args: {<<: *two_cotangents, reserve_space_3: 0.0}
        returns: {x_backprop: [[[[2.0], [6.0]]]], scale_backprop: [2.0], offset_backprop: [4.0], reserve_space_4: [], reserve_space_5: []}
    samples:
      - {<<: *backward_sample, reserve_space_3: {shape: []}}

  LRN:
    <<: *response
    summary: Damps each element by the activity of the neighbouring channels.
    description: |
      This is local response normalization: `input / (bias + alpha * total) ** beta`, where `total` is the sum of
      squares over the channels within `depth_radius`. The channels come last.
    references: ["Krizhevsky, Sutskever and Hinton (2012), ImageNet Classification with Deep Convolutional Neural Networks"]
    inputs:
      input: {type: T, description: "The images, `[batch, height, width, channels]`."}
    requires:
      rank(input) == 4: the input must have four axes
      depth_radius >= 0: the radius cannot be negative
    shape: shape(input)
    kernel: normalization.normalize_locally(input, depth_radius, bias, alpha, beta)
    decomposition: input / (bias + alpha * rules.sum_neighbours(input * input, depth_radius)) ** beta
    gradient:
      input: LRNGrad(grad, input, output, depth_radius, bias, alpha, beta)
    examples:
      - {args: {input: [[[[3.0, 4.0]]]], bias: 0.0}, returns: [[[[0.6, 0.8]]]]}
    samples:
      - {input: &pixels {shape: [1, 2, 1, 5]}, depth_radius: {choices: [0, 1, 5]}, alpha: 0.5, beta: 0.75}

  LRNGrad:
    <<: *response
    summary: Carries a cotangent back through `LRN`.
    description: "`input_image` and `output_image` are what `LRN` took and returned."
    inputs:
      input_grads: {type: T, description: "The cotangent of what `LRN` returned, `[batch, height, width, channels]`."}
      input_image: {type: T, description: "What `LRN` was given, in the same shape."}
      output_image: {type: T, description: "What `LRN` returned, in the same shape."}
    requires:
      rank(input_image) == 4: the inputs must have four axes
      shape(input_grads) == shape(input_image) == shape(output_image): the inputs must have one shape
      depth_radius >= 0: the radius cannot be negative
    shape: shape(input_image)
    kernel: normalization.normalize_locally_grad(input_grads, input_image, output_image, depth_radius, bias, alpha, beta)
    decomposition: |
      response = bias + alpha * rules.sum_neighbours(input_image * input_image, depth_radius)
      shared = rules.sum_neighbours(input_grads * output_image / response, depth_radius)
      input_grads / response ** beta - 2 * alpha * beta * input_image * shared
    examples:
      - args: {input_grads: [[[[1.0, 0.0]]]], input_image: [[[[3.0, 4.0]]]], output_image: [[[[0.6, 0.8]]]], bias: 0.0}
        returns: [[[[0.128, -0.096]]]]
    samples:
      - {input_grads: *pixels, input_image: *pixels, output_image: *pixels, depth_radius: {choices: [1, 5]}, alpha: 0.5, beta: 0.75}

  L2Loss:
    summary: Adds up the squares of all elements, and halves the sum.
    description: The halving makes its gradient `t` itself, as weight decay wants it.
    inputs:
      t: {type: T, description: An array of any shape.}
    outputs:
      output: {type: T, description: "Half the sum of squares, a scalar."}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [widen, quiet]
    shape: ()
    kernel: normalization.half_sum_of_squares(t)
    decomposition: Sum(Reshape(0.5 * t * t, [-1]), 0)
    gradient:
      t: grad * t
    examples:
      - {args: {t: [3.0, 4.0]}, returns: 12.5}
