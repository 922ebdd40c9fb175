category: quantized
imports:
  ranges: opwright.kernels.quantized.ranges
  axes: opwright.kernels.shared.axes
shared:
  - &bytes {type: dtype, allowed: [quint8], default: quint8}
  - &words {type: dtype, allowed: [qint32], default: qint32}
ops:
  Requantize:
    summary: Converts 32-bit levels to 8-bit levels in a given range.
    description: Values beyond the range get the nearest level.
    inputs:
      input: {type: Tinput, description: "The levels, of any shape."}
      input_min: {type: float32, description: "The float that the lowest level of `input` stands for, as a scalar."}
      input_max: {type: float32, description: "The float that the highest level of `input` stands for, as a scalar."}
      requested_output_min: {type: float32, description: "The start of the new range, as a scalar. It cannot be above zero."}
      requested_output_max: {type: float32, description: "The end of the new range, as a scalar."}
    outputs:
      output: {type: out_type, description: "The 8-bit levels, in the shape of `input`."}
      output_min: {type: float32, description: "The float that the lowest level of `output` stands for, as a scalar."}
      output_max: {type: float32, description: "The float that the highest level of `output` stands for, as a scalar."}
    attrs: {Tinput: *words, out_type: *bytes}
    traits: [quiet]
    requires:
      all(size(end) == 1 for end in (input_min, input_max, requested_output_min, requested_output_max)): each end of a range must be one number
    shape: {output: "shape(input)", output_min: (), output_max: ()}
    kernel: ranges.requantize(input, input_min, input_max, requested_output_min, requested_output_max)
    examples:
      - args: {input: [-855638016, 0, 1711276032], input_min: -256.0, input_max: 256.0, requested_output_min: 0.0, requested_output_max: 255.0}
        returns: {output: [0, 0, 204], output_min: 0.0, output_max: 255.0}
    samples:
      - {input: {shape: [2, 3]}, input_min: -1.0e9, input_max: 1.0e9, requested_output_min: -1.0, requested_output_max: 2.0}

  RequantizationRange:
    summary: Finds the range that some 32-bit levels really use, to give to `Requantize`.
    inputs:
      input: {type: Tinput, description: "The levels, of any shape."}
      input_min: {type: float32, description: "The float that the lowest level of `input` stands for, as a scalar."}
      input_max: {type: float32, description: "The float that the highest level of `input` stands for, as a scalar."}
    outputs:
      output_min: {type: float32, description: "The least value, or zero if that is less, as a scalar."}
      output_max: {type: float32, description: "The greatest value, as a scalar."}
    attrs: {Tinput: *words}
    traits: [quiet]
    requires:
      all(size(end) == 1 for end in (input_min, input_max)): each end of a range must be one number
    shape: {output_min: (), output_max: ()}
    kernel: ranges.find_used_range(input, input_min, input_max)
    examples:
      - args: {input: [-855638016, 0, 1711276032], input_min: -256.0, input_max: 256.0}
        returns: {output_min: -102.0, output_max: 204.0}
    samples:
      - {input: {shape: [2, 3]}, input_min: -1.0e9, input_max: 1.0e9}

  QuantizeDownAndShrinkRange:
    summary: Converts 32-bit levels to 8-bit levels in the range that they really use.
    description: It is `RequantizationRange` and then `Requantize`.
    inputs:
      input: {type: Tinput, description: "The levels, of any shape."}
      input_min: {type: float32, description: "The float that the lowest level of `input` stands for, as a scalar."}
      input_max: {type: float32, description: "The float that the highest level of `input` stands for, as a scalar."}
    outputs:
      output: {type: out_type, description: "The 8-bit levels, in the shape of `input`."}
      output_min: {type: float32, description: "The float that the lowest level of `output` stands for, as a scalar."}
      output_max: {type: float32, description: "The float that the highest level of `output` stands for, as a scalar."}
    attrs: {Tinput: *words, out_type: *bytes}
    traits: [quiet]
    requires:
      all(size(end) == 1 for end in (input_min, input_max)): each end of a range must be one number
    shape: {output: "shape(input)", output_min: (), output_max: ()}
    kernel: ranges.requantize(input, input_min, input_max, *ranges.find_used_range(input, input_min, input_max))
    examples:
      - args: {input: [-855638016, 0, 1711276032], input_min: -256.0, input_max: 256.0}
        returns: {output: [0, 85, 255], output_min: -102.0, output_max: 204.0}
    samples:
      - {input: {shape: [2, 3]}, input_min: -1.0e9, input_max: 1.0e9}

  QuantizedConcat:
    summary: Joins arrays of levels along an axis, in a range that holds zero and all of theirs.
    inputs:
      concat_dim: {type: int32, static: true, description: "The axis to join along, as a scalar."}
      values: {type: N * T, description: "The levels, whose shapes may differ only along that axis."}
      input_mins: {type: N * float32, description: "For each array, the float that its lowest level stands for, as a scalar."}
      input_maxes: {type: N * float32, description: "For each array, the float that its highest level stands for, as a scalar."}
    outputs:
      output: {type: T, description: "The joined levels, whose size along the axis is the sum of theirs."}
      output_min: {type: float32, description: "The float that the lowest level of `output` stands for, as a scalar."}
      output_max: {type: float32, description: "The float that the highest level of `output` stands for, as a scalar."}
    attrs:
      N: {type: int, minimum: 2}
      T: {<<: *bytes, allowed: [quint8, qint32]}
    traits: [quiet]
    requires:
      rank(concat_dim) == 0 and 0 <= concat_dim < rank(values[0]): concat_dim must be an axis of the arrays
      all(size(low) == 1 == size(high) for low, high in zip(input_mins, input_maxes)): each end of a range must be one number
    shape:
      output: axes.concat_shape([shape(item) for item in values], concat_dim)
      output_min: ()
      output_max: ()
    kernel: |
      arrays, low, high = ranges.unify_ranges(values, input_mins, input_maxes)
      np.concatenate(arrays, int(concat_dim)), low, high
    examples:
      - args: {concat_dim: 0, values: [{value: [255], dtype: uint8}, {value: [255], dtype: uint8}], input_mins: [0.0, 0.0], input_maxes: [1.0, 5.0]}
        returns: {output: [51, 255], output_min: 0.0, output_max: 5.0}
    samples:
      - {concat_dim: 1, values: [{shape: [2, 3]}, {shape: [2, 1]}], input_mins: [-1.0, 0.0], input_maxes: [1.0, 2.0]}

  QuantizedReshape:
    summary: Gives an array of levels a new shape, and passes its range on.
    inputs:
      tensor: {type: T, description: "The levels, of any shape."}
      shape: {type: Tshape, static: true, description: "The new sizes, `[rank]`. One may be -1, for whatever is left."}
      input_min: {type: float32, description: "The float that the lowest level of `tensor` stands for, as a scalar."}
      input_max: {type: float32, description: "The float that the highest level of `tensor` stands for, as a scalar."}
    outputs:
      output: {type: T, description: "The same levels, in the new shape."}
      output_min: {type: float32, description: "The float that the lowest level of `output` stands for, as a scalar."}
      output_max: {type: float32, description: "The float that the highest level of `output` stands for, as a scalar."}
    attrs:
      T: {<<: *bytes, allowed: [quint8, qint32]}
      Tshape: {type: dtype, allowed: [int32, int64], default: int32}
    requires:
      all(size(end) == 1 for end in (input_min, input_max)): each end of a range must be one number
    decomposition: Reshape(tensor, shape), Reshape(input_min, []), Reshape(input_max, [])
    examples:
      - args: {tensor: [[1, 2]], shape: [-1], input_min: 0.0, input_max: 1.0}
        returns: {output: [1, 2], output_min: 0.0, output_max: 1.0}
    samples:
      - {tensor: {shape: [2, 3]}, shape: [3, -1], input_min: -1.0, input_max: 2.0}
