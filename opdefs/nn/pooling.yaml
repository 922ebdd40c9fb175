category: nn
imports:
  pooling: opwright.kernels.nn.pooling
  batching: opwright.rules.shared.batching
  rules: opwright.rules.nn.pooling
shared:
  - &input {type: T, description: "The images, `[batch, height, width, channels]`, unless `data_format` puts the channels second."}
  - &output {type: T, description: "The pooled array, laid out as the input, with a position for each window."}
  - &output_array {type: T, description: "The cotangent of the pool's input, in that input's shape."}
  - &grad {type: T, description: "The cotangent of the pool's result, in that result's shape."}
  - &orig_input {type: T, description: What the pool was given.}
  - &orig_output {type: T, description: What the pool returned.}
  - &input_array {type: T, description: "The volumes, `[batch, depth, height, width, channels]`, unless `data_format` puts the channels second."}
  - &input_2 {type: T, description: "The images, `[batch, height, width, channels]`."}
  - &floats {type: dtype, allowed: [floating]}
  - &reals {type: dtype, allowed: [floating, integer], default: float32}
  - &narrow_floats {type: dtype, allowed: [float16, bfloat16, float32]}
  - &pooled_reals {type: dtype, allowed: [floating, signed, uint8, uint16], default: float32}
  - &ksize {type: "list[int]", minimum: 4, description: The size of a window along each axis; 1 for the batch and channels.}
  - &strides {type: "list[int]", minimum: 4, description: The step between windows along each axis; 1 for the batch and channels.}
  - &padding
    type: string
    allowed: [SAME, VALID]
    description: "`VALID` keeps windows inside the input. `SAME` lets them overhang enough to give `ceil(size / stride)` windows."
  - &data_format {type: string, allowed: [NHWC, NCHW], default: NHWC, description: Whether channels come last or second.}
  - &planar {ksize: *ksize, strides: *strides, padding: *padding, data_format: *data_format}
  - &explicit
    ksize: *ksize
    strides: *strides
    padding: {<<: *padding, allowed: [SAME, VALID, EXPLICIT]}
    explicit_paddings:
      type: list[int]
      default: []
      description: With `EXPLICIT` padding, the overhang before and after each axis, in turn; less than a window.
    data_format: *data_format
  - &volumetric
    ksize: {<<: *ksize, minimum: 5}
    strides: {<<: *strides, minimum: 5}
    padding: *padding
    data_format: {<<: *data_format, allowed: [NDHWC, NCDHW], default: NDHWC}
  - &indexed
    ksize: *ksize
    strides: *strides
    padding: *padding
    include_batch_in_index: &include_batch {type: bool, default: false, description: Whether indices count from the start of the batch or of each image.}
    T: {type: dtype, allowed: [floating, integer]}
  - &ksize_input {type: int32, static: true, description: The size of a window along each axis.}
  - &strides_input {type: int32, static: true, description: The step between windows along each axis.}
  - &pool
    inputs: {input: *input}
    outputs: {output: *output}
    traits: [widen]
  - &average_grad
    <<: *pool
    outputs: {output: *output_array}
    description: Each window's cotangent is shared equally among its elements, padding aside.
    inputs:
      orig_input_shape: {type: int32, static: true, description: The shape of the pool's input.}
      grad: *grad
    traits: [widen, quiet]
    requires:
      rank(orig_input_shape) == 1: the shape must be a vector
    shape: pooling.infer_unpooled_shape(orig_input_shape, [shape(grad)], ksize, strides, padding, data_format)
    kernel: pooling.average_pool_grad(value(orig_input_shape), grad, ksize, strides, padding, data_format)
  - &max_grad
    <<: *pool
    outputs: {output: *output_array}
    description: Each window's cotangent goes to its first maximum, in row-major order. Only the shape of `orig_output` is read.
    inputs: {orig_input: *orig_input, orig_output: *orig_output, grad: *grad}
    traits: [widen, quiet]
    requires:
      rank(orig_input) == len(data_format): the input must have the axes that data_format names
    shape: pooling.infer_unpooled_shape(shape(orig_input), [shape(orig_output), shape(grad)], ksize, strides, padding, data_format)
    kernel: pooling.max_pool_grad(orig_input, orig_output, grad, ksize, strides, padding, data_format)
  # Calls for the examples and for `verify`.
  - &pairs {ksize: [1, 1, 2, 1], strides: [1, 1, 2, 1], padding: SAME}
  - &pairs_3d {ksize: [1, 1, 1, 2, 1], strides: [1, 1, 1, 2, 1], padding: SAME}
  - &last {ksize: [1, 2, 3, 1], strides: [1, 1, 2, 1], padding: SAME}
  - &first {ksize: [1, 1, 2, 2], strides: [1, 1, 2, 1], padding: VALID, data_format: NCHW}
  - &overhanging {ksize: [1, 2, 2, 1], strides: [1, 2, 2, 1], padding: EXPLICIT, explicit_paddings: [0, 0, 1, 0, 1, 1, 0, 0], data_format: NHWC}
  - &last_3d {ksize: [1, 2, 2, 2, 1], strides: [1, 1, 2, 2, 1], padding: SAME, data_format: NDHWC}
  - &first_3d {ksize: [1, 1, 2, 1, 2], strides: [1, 1, 1, 1, 1], padding: VALID, data_format: NCDHW}
  - &image {shape: [1, 3, 4, 2]}
  - &volume {shape: [1, 2, 3, 2, 2]}
ops:
  AvgPool:
    <<: *pool
    summary: Averages each window of a batch of images.
    description: Padding is not counted, so a window at the edge is the mean of fewer elements.
    inputs: {value: *input}
    attrs: {<<: *planar, T: *floats}
    requires:
      rank(value) == 4: the input must have four axes
    shape: pooling.infer_pooled_shape(shape(value), ksize, strides, padding, data_format)
    kernel: pooling.average_pool(value, ksize, strides, padding, data_format)
    gradient:
      value: AvgPoolGrad(Shape(value), grad, ksize, strides, padding, data_format)
    batching: batching.split_batch_axes(AvgPool(batching.merge_batch_axes(value), ksize, strides, padding, data_format), value)
    examples:
      - {args: {<<: *pairs, value: [[[[1.0], [3.0], [5.0]]]]}, returns: [[[[2.0], [5.0]]]]}
    samples:
      - {<<: *last, data_format: NHWC, value: *image}
      - {<<: *first, value: *image}

  AvgPoolGrad:
    <<: *average_grad
    summary: Carries a cotangent back through `AvgPool`.
    attrs: {<<: *planar, T: *floats}
    gradient:
      grad: AvgPool(grad, ksize, strides, padding, data_format)
    batching: |
      joined = batching.merge_batch_axes(grad)
      batching.split_batch_axes(AvgPoolGrad(batching.replace_batch_size(orig_input_shape, joined), joined, ksize, strides, padding, data_format), grad)
    examples:
      - {args: {<<: *pairs, orig_input_shape: [1, 1, 3, 1], grad: [[[[2.0], [5.0]]]]}, returns: [[[[1.0], [1.0], [5.0]]]]}
    samples:
      - {<<: *last, data_format: NHWC, orig_input_shape: [1, 3, 4, 2], grad: {shape: [1, 3, 2, 2]}}
      - {<<: *first, orig_input_shape: [1, 3, 4, 2], grad: {shape: [1, 3, 2, 1]}}

  AvgPool3D:
    <<: *pool
    summary: Averages each window of a batch of volumes.
    description: Padding is not counted, so a window at the edge is the mean of fewer elements.
    inputs: {input: *input_array}
    attrs: {<<: *volumetric, T: *floats}
    requires:
      rank(input) == 5: the input must have five axes
    shape: pooling.infer_pooled_shape(shape(input), ksize, strides, padding, data_format)
    kernel: pooling.average_pool(input, ksize, strides, padding, data_format)
    gradient:
      input: AvgPool3DGrad(Shape(input), grad, ksize, strides, padding, data_format)
    batching: batching.split_batch_axes(AvgPool3D(batching.merge_batch_axes(input, 5), ksize, strides, padding, data_format), input, 5)
    examples:
      - {args: {<<: *pairs_3d, input: [[[[[1.0], [3.0], [5.0]]]]]}, returns: [[[[[2.0], [5.0]]]]]}
    samples: &volumes
      - {<<: *last_3d, input: *volume}
      - {<<: *first_3d, input: *volume}

  AvgPool3DGrad:
    <<: *average_grad
    summary: Carries a cotangent back through `AvgPool3D`.
    attrs: {<<: *volumetric, T: *floats}
    gradient:
      grad: AvgPool3D(grad, ksize, strides, padding, data_format)
    batching: |
      joined = batching.merge_batch_axes(grad, 5)
      batching.split_batch_axes(AvgPool3DGrad(batching.replace_batch_size(orig_input_shape, joined, 5), joined, ksize, strides, padding, data_format), grad, 5)
    examples:
      - args: {<<: *pairs_3d, orig_input_shape: [1, 1, 1, 3, 1], grad: [[[[[2.0], [5.0]]]]]}
        returns: [[[[[1.0], [1.0], [5.0]]]]]
    samples:
      - {<<: *last_3d, orig_input_shape: [1, 2, 3, 2, 2], grad: {shape: [1, 2, 2, 1, 2]}}
      - {<<: *first_3d, orig_input_shape: [1, 2, 3, 2, 2], grad: {shape: [1, 2, 2, 2, 1]}}

  MaxPool:
    <<: *pool
    summary: Takes the maximum of each window of a batch of images.
    description: |
      Padding never wins, and a window that holds NaN gives NaN. With the channels last, a window may span channels
      instead of pixels, if it divides them evenly and `strides` equals `ksize`.
    attrs: {<<: *explicit, T: *pooled_reals}
    requires:
      rank(input) == 4: the input must have four axes
    shape: pooling.infer_max_pooled_shape(shape(input), ksize, strides, padding, data_format, explicit_paddings)
    kernel: pooling.max_pool(input, ksize, strides, padding, data_format, explicit_paddings)
    gradient:
      input: MaxPoolGrad(input, output, grad, ksize, strides, padding, explicit_paddings, data_format)
    batching: batching.split_batch_axes(MaxPool(batching.merge_batch_axes(input), ksize, strides, padding, explicit_paddings, data_format), input)
    examples:
      - {args: {<<: *pairs, input: [[[[1.0], [3.0], [-5.0]]]]}, returns: [[[[3.0], [-5.0]]]]}
    samples:
      - {<<: *last, data_format: NHWC, input: *image}
      - {<<: *first, input: *image}
      - {<<: *overhanging, input: *image}
      - {ksize: [1, 1, 1, 2], strides: [1, 1, 1, 2], padding: VALID, data_format: NHWC, input: *image}

  MaxPoolV2:
    <<: *pool
    summary: Takes the maximum of each window of a batch of images.
    description: It is `MaxPool` with the window and strides as inputs, so that a graph can compute them.
    inputs: {input: *input, ksize: *ksize_input, strides: *strides_input}
    attrs: {T: *pooled_reals, padding: *padding, data_format: *data_format}
    requires:
      rank(input) == 4: the input must have four axes
      rank(ksize) == 1 and rank(strides) == 1: the window and the strides must be vectors
    shape: pooling.infer_max_pooled_shape(shape(input), ksize, strides, padding, data_format)
    kernel: pooling.max_pool(input, value(ksize), value(strides), padding, data_format)
    gradient:
      input: MaxPoolGradV2(input, output, grad, ksize, strides, padding, data_format)
    batching: batching.split_batch_axes(MaxPoolV2(batching.merge_batch_axes(input), ksize, strides, padding, data_format), input)
    examples:
      - {args: {<<: *pairs, input: [[[[1.0], [3.0], [-5.0]]]]}, returns: [[[[3.0], [-5.0]]]]}
    samples:
      - {<<: *last, data_format: NHWC, input: *image}
      - {<<: *first, input: *image}

  MaxPoolGrad:
    <<: *max_grad
    summary: Carries a cotangent back through `MaxPool`.
    attrs: {<<: *explicit, T: *reals}
    shape: pooling.infer_unpooled_shape(shape(orig_input), [shape(orig_output), shape(grad)], ksize, strides, padding, data_format, explicit_paddings)
    kernel: pooling.max_pool_grad(orig_input, orig_output, grad, ksize, strides, padding, data_format, explicit_paddings)
    gradient:
      orig_input: none
      orig_output: none
      grad: rules.read_at_maxima(orig_input, orig_output, grad, ksize, strides, padding, data_format, explicit_paddings)
    batching: |
      x, y, dy = [batching.merge_batch_axes(each) for each in (orig_input, orig_output, grad)]
      batching.split_batch_axes(MaxPoolGrad(x, y, dy, ksize, strides, padding, explicit_paddings, data_format), grad)
    examples: &routed
      - args: {<<: *pairs, orig_input: [[[[1.0], [3.0]]]], orig_output: [[[[3.0]]]], grad: [[[[7.0]]]]}
        returns: [[[[0.0], [7.0]]]]
    samples:
      - &grad_last {<<: *last, data_format: NHWC, orig_input: *image, orig_output: {shape: [1, 3, 2, 2]}, grad: {shape: [1, 3, 2, 2]}}
      - &grad_first {<<: *first, orig_input: *image, orig_output: {shape: [1, 3, 2, 1]}, grad: {shape: [1, 3, 2, 1]}}
      - {<<: *overhanging, orig_input: *image, orig_output: {shape: [1, 2, 3, 2]}, grad: {shape: [1, 2, 3, 2]}}

  MaxPoolGradV2:
    <<: *max_grad
    summary: Carries a cotangent back through `MaxPoolV2`.
    inputs:
      orig_input: *orig_input
      orig_output: *orig_output
      grad: *grad
      ksize: *ksize_input
      strides: *strides_input
    attrs: {padding: *padding, data_format: *data_format, T: *reals}
    requires:
      rank(orig_input) == 4: the input must have four axes
      rank(ksize) == 1 and rank(strides) == 1: the window and the strides must be vectors
    kernel: pooling.max_pool_grad(orig_input, orig_output, grad, value(ksize), value(strides), padding, data_format)
    gradient:
      orig_input: none
      orig_output: none
      grad: rules.read_at_maxima_v2(grad, orig_input, orig_output, ksize, strides, padding, data_format)
    batching: |
      x, y, dy = [batching.merge_batch_axes(each) for each in (orig_input, orig_output, grad)]
      batching.split_batch_axes(MaxPoolGradV2(x, y, dy, ksize, strides, padding, data_format), grad)
    examples: *routed
    samples: [*grad_last, *grad_first]

  MaxPoolGradGrad:
    <<: *max_grad
    summary: Carries a tangent forward through `MaxPool`, or a cotangent back through `MaxPoolGrad`.
    description: For each window, it reads `grad` at the first maximum of `orig_input`. Only the shape of `orig_output` is read.
    inputs:
      orig_input: *orig_input
      orig_output: *orig_output
      grad: {type: T, description: "A tangent of `orig_input`, in its shape."}
    outputs:
      output: {type: T, description: "The tangent of the pool's result, in the shape of `orig_output`."}
    attrs: {<<: *planar, T: {type: dtype, allowed: [floating, integer]}}
    requires:
      rank(orig_input) == 4: the input must have four axes
      shape(grad) == shape(orig_input): "`grad` must have the input's shape"
    shape: merge(pooling.infer_max_pooled_shape(shape(orig_input), ksize, strides, padding, data_format), shape(orig_output))
    kernel: pooling.max_pool_grad_grad(orig_input, orig_output, grad, ksize, strides, padding, data_format)
    gradient:
      orig_input: none
      orig_output: none
      grad: MaxPoolGrad(orig_input, orig_output, grad, ksize, strides, padding, (), data_format)
    batching: |
      x, y, dy = [batching.merge_batch_axes(each) for each in (orig_input, orig_output, grad)]
      batching.split_batch_axes(MaxPoolGradGrad(x, y, dy, ksize, strides, padding, data_format), grad)
    examples:
      - args: {<<: *pairs, orig_input: [[[[1.0], [3.0]]]], orig_output: [[[[3.0]]]], grad: [[[[6.0], [7.0]]]]}
        returns: [[[[7.0]]]]
    samples:
      - {<<: *grad_last, grad: *image}
      - {<<: *grad_first, grad: *image}

  MaxPool3D:
    <<: *pool
    summary: Takes the maximum of each window of a batch of volumes.
    description: Padding never wins, and a window that holds NaN gives NaN.
    inputs: {input: *input_array}
    attrs: {<<: *volumetric, T: *narrow_floats}
    requires:
      rank(input) == 5: the input must have five axes
    shape: pooling.infer_pooled_shape(shape(input), ksize, strides, padding, data_format)
    kernel: pooling.max_pool(input, ksize, strides, padding, data_format)
    gradient:
      input: MaxPool3DGrad(input, output, grad, ksize, strides, padding, data_format)
    batching: batching.split_batch_axes(MaxPool3D(batching.merge_batch_axes(input, 5), ksize, strides, padding, data_format), input, 5)
    examples:
      - {args: {<<: *pairs_3d, input: [[[[[1.0], [3.0], [-5.0]]]]]}, returns: [[[[[3.0], [-5.0]]]]]}
    samples: *volumes

  MaxPool3DGrad:
    <<: *max_grad
    summary: Carries a cotangent back through `MaxPool3D`.
    inputs:
      orig_input: {type: TInput, description: What the pool was given.}
      orig_output: {type: TInput, description: What the pool returned.}
      grad: *grad
    attrs:
      <<: *volumetric
      T: {<<: *narrow_floats, default: float32}
      TInput: {<<: *narrow_floats, default: float32}
    gradient:
      orig_input: none
      orig_output: none
      grad: rules.read_at_maxima_3d(orig_input, grad, ksize, strides, padding, data_format)
    batching: |
      x, y, dy = [batching.merge_batch_axes(each, 5) for each in (orig_input, orig_output, grad)]
      batching.split_batch_axes(MaxPool3DGrad(x, y, dy, ksize, strides, padding, data_format), grad, 5)
    examples:
      - args: {<<: *pairs_3d, orig_input: [[[[[1.0], [3.0]]]]], orig_output: [[[[[3.0]]]]], grad: [[[[[7.0]]]]]}
        returns: [[[[[0.0], [7.0]]]]]
    samples:
      - {<<: *last_3d, orig_input: *volume, orig_output: {shape: [1, 2, 2, 1, 2]}, grad: {shape: [1, 2, 2, 1, 2]}}
      - {<<: *first_3d, orig_input: *volume, orig_output: {shape: [1, 2, 2, 2, 1]}, grad: {shape: [1, 2, 2, 2, 1]}}

  MaxPoolWithArgmax:
    <<: *pool
    summary: Takes the maximum of each window of a batch of images, and says where it was.
    description: The channels come last. Of equal elements the first wins, and NaN beats any number.
    outputs:
      output: *output
      argmax: {type: Targmax, description: "The flat index of each maximum, `(y * width + x) * channels + c` within its image."}
    inputs: {input: *input_2}
    attrs:
      ksize: *ksize
      strides: *strides
      padding: *padding
      Targmax: {type: dtype, allowed: [int32, int64], default: int64}
      include_batch_in_index: *include_batch
      T: {type: dtype, allowed: [floating, integer]}
    requires:
      rank(input) == 4: the input must have four axes
    shape:
      output: pooling.infer_pooled_shape(shape(input), ksize, strides, padding, "NHWC")
      argmax: pooling.infer_pooled_shape(shape(input), ksize, strides, padding, "NHWC")
    kernel: pooling.max_pool_with_argmax(input, Targmax, include_batch_in_index, ksize, strides, padding, "NHWC")
    gradient:
      input: MaxPoolGradWithArgmax(input, grad.output, argmax, ksize, strides, padding, include_batch_in_index)
    examples:
      - args: {<<: *pairs, input: [[[[1.0], [3.0], [-5.0]]]]}
        returns: {output: [[[[3.0], [-5.0]]]], argmax: [[[[1], [2]]]]}
    samples:
      - {<<: *last, padding: {choices: [SAME, VALID]}, input: {shape: [2, 3, 4, 2]}}

  MaxPoolGradWithArgmax:
    <<: *pool
    summary: Carries a cotangent back through `MaxPoolWithArgmax`.
    description: Each element of `grad` is added where `argmax` points. Only the shape of `input` is read.
    inputs:
      input: *input_2
      grad: *grad
      argmax: {type: Targmax, description: "The indices that `MaxPoolWithArgmax` returned, in the shape of `grad`."}
    outputs: {output: *output_array}
    attrs:
      <<: *indexed
      Targmax: {type: dtype, allowed: [int32, int64]}
    traits: [widen, quiet]
    requires:
      rank(input) == 4: the input must have four axes
    shape: pooling.infer_unpooled_shape(shape(input), [shape(grad), shape(argmax)], ksize, strides, padding, "NHWC")
    kernel: pooling.max_pool_grad_with_argmax(input, grad, argmax, include_batch_in_index, ksize, strides, padding, "NHWC")
    gradient:
      input: none
      grad: |
        batch, height, width, depth = shape(grad)
        rows = (batch * height * width * depth,) if include_batch_in_index else (batch, height * width * depth)
        GatherV2(Reshape(grad, rows), argmax, len(rows) - 1, len(rows) - 1)
    examples:
      - args: {<<: *pairs, input: [[[[1.0], [3.0]]]], grad: [[[[7.0]]]], argmax: [[[[1]]]]}
        returns: [[[[0.0], [7.0]]]]
    samples:
      - {<<: *pairs, input: {shape: [2, 1, 3, 1]}, grad: {shape: [2, 1, 2, 1]}, argmax: [[[[1], [2]]], [[[0], [2]]]]}
      - {<<: *pairs, padding: VALID, input: {shape: [1, 1, 3, 1]}, grad: {shape: [1, 1, 1, 1]}, argmax: [[[[1]]]]}
