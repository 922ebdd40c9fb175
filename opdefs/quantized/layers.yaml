category: quantized
imports:
  layers: opwright.kernels.quantized.layers
shared:
  - &bytes {type: dtype, allowed: [quint8], default: quint8}
  - &words {type: dtype, allowed: [qint32], default: qint32}
  - &strides {type: "list[int]", description: The step between windows along each axis; 1 for the batch and channels.}
  - &padding {type: string, allowed: [SAME, VALID], description: As for `Conv2D`.}
ops:
  QuantizedConv2D:
    summary: Convolves images of 8-bit levels with a filter of 8-bit levels.
    description: It is `Conv2D` with channels last. The sums are exact, and one level of the result is the product of one level of each input.
    inputs:
      input: {type: Tinput, description: "The levels, `[batch, height, width, input channels]`."}
      filter: {type: Tfilter, description: "The levels, `[height, width, input channels, output channels]`."}
      min_input: {type: float32, description: "The float that the lowest level of `input` stands for, as a scalar."}
      max_input: {type: float32, description: "The float that the highest level of `input` stands for, as a scalar."}
      min_filter: {type: float32, description: "The float that the lowest level of `filter` stands for, as a scalar."}
      max_filter: {type: float32, description: "The float that the highest level of `filter` stands for, as a scalar."}
    outputs:
      output: {type: out_type, description: "The levels of the sums, `[batch, new height, new width, output channels]`."}
      min_output: {type: float32, description: "The float that the lowest level of `output` stands for, as a scalar."}
      max_output: {type: float32, description: "The float that the highest level of `output` stands for, as a scalar."}
    attrs:
      Tinput: *bytes
      Tfilter: *bytes
      out_type: *words
      strides: *strides
      padding: *padding
      dilations: {type: "list[int]", default: [1, 1, 1, 1], description: As for `Conv2D`.}
    traits: [quiet]
    requires:
      rank(input) == 4 and rank(filter) == 4: the input and the filter must have four axes
      all(size(end) == 1 for end in (min_input, max_input, min_filter, max_filter)): each end of a range must be one number
    shape: {output: "layers.infer_convolved_shape(shape(input), shape(filter), strides, padding, dilations)", min_output: (), max_output: ()}
    kernel: layers.convolve_levels((input, min_input, max_input), (filter, min_filter, max_filter), strides, padding, dilations)
    examples:
      - args: {input: [[[[1], [2]]]], filter: [[[[3]]]], strides: [1, 1, 1, 1], padding: VALID, min_input: 0.0, max_input: 255.0, min_filter: 0.0, max_filter: 255.0}
        returns: {output: [[[[3], [6]]]], min_output: -2147483648.0, max_output: 2147483648.0}
    samples:
      - {input: {shape: [1, 4, 4, 2]}, filter: {shape: [2, 2, 2, 3]}, strides: [1, 2, 2, 1], dilations: [1, 1, 1, 1], min_input: -1.0, max_input: 2.0, min_filter: -0.5, max_filter: 0.5}

  QuantizedRelu: &rectifier
    summary: Raises the levels that stand for negative numbers to the level of zero.
    inputs:
      features: {type: Tinput, description: "The levels, of any shape."}
      min_features: {type: float32, description: "The float that the lowest level of `features` stands for, as a scalar."}
      max_features: {type: float32, description: "The float that the highest level of `features` stands for, as a scalar."}
    outputs:
      activations: {type: out_type, description: "The levels, in the shape and the range of `features`."}
      min_activations: {type: float32, description: "The float that the lowest level of `activations` stands for, as a scalar."}
      max_activations: {type: float32, description: "The float that the highest level of `activations` stands for, as a scalar."}
    attrs:
      Tinput: {<<: *bytes, allowed: [quint8, qint32]}
      out_type: {<<: *bytes, allowed: [quint8, qint32]}
    traits: [quiet]
    requires:
      out_type == Tinput: out_type must be the dtype of the features
      all(size(end) == 1 for end in (min_features, max_features)): each end of a range must be one number
    shape: {activations: "shape(features)", min_activations: (), max_activations: ()}
    kernel: layers.rectify_levels(features, min_features, max_features)
    examples:
      - args: {features: {value: [3, 12, 99], dtype: uint8}, min_features: -10.0, max_features: 245.0}
        returns: {activations: [10, 12, 99], min_activations: -10.0, max_activations: 245.0}
    samples:
      - {features: {shape: [2, 3]}, min_features: -1.0, max_features: 99.0}

  QuantizedRelu6:
    <<: *rectifier
    summary: Clips levels to those that stand for the numbers from 0 to 6.
    kernel: layers.rectify_levels(features, min_features, max_features, 6)
    examples:
      - args: {features: {value: [3, 12, 99], dtype: uint8}, min_features: -10.0, max_features: 245.0}
        returns: {activations: [10, 12, 16], min_activations: -10.0, max_activations: 245.0}

  QuantizedMaxPool: &pool
    summary: Takes the greatest level in each window of a batch of images.
    inputs:
      input: {type: T, description: "The levels, `[batch, height, width, channels]`."}
      min_input: {type: float32, description: "The float that the lowest level of `input` stands for, as a scalar."}
      max_input: {type: float32, description: "The float that the highest level of `input` stands for, as a scalar."}
    outputs:
      output: {type: T, description: "The levels, `[batch, new height, new width, channels]`, in the range of `input`."}
      min_output: {type: float32, description: "The float that the lowest level of `output` stands for, as a scalar."}
      max_output: {type: float32, description: "The float that the highest level of `output` stands for, as a scalar."}
    attrs:
      T: *bytes
      ksize: {type: "list[int]", description: The size of a window along each axis; 1 for the batch and channels.}
      strides: *strides
      padding: *padding
    requires:
      rank(input) == 4: the input must have four axes
      all(size(end) == 1 for end in (min_input, max_input)): each end of a range must be one number
    shape: {output: "layers.infer_pooled_shape(shape(input), ksize, strides, padding)", min_output: (), max_output: ()}
    kernel: layers.pool_maxima(input, ksize, strides, padding), min_input.reshape(()), max_input.reshape(())
    examples:
      - args: &pooled {input: [[[[1], [4]]]], min_input: 0.0, max_input: 1.0, ksize: [1, 1, 2, 1], strides: [1, 1, 1, 1], padding: VALID}
        returns: {output: [[[[4]]]], min_output: 0.0, max_output: 1.0}
    samples:
      - {input: {shape: [1, 4, 4, 2]}, min_input: -1.0, max_input: 2.0, ksize: [1, 2, 3, 1], strides: [1, 2, 2, 1]}

  QuantizedAvgPool:
    <<: *pool
    summary: Averages the levels in each window of a batch of images, rounding down.
    kernel: layers.pool_means(input, ksize, strides, padding), min_input.reshape(()), max_input.reshape(())
    examples:
      - args: *pooled
        returns: {output: [[[[2]]]], min_output: 0.0, max_output: 1.0}
