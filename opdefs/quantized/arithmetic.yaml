category: quantized
imports:
  arithmetic: opwright.kernels.quantized.arithmetic
shared:
  - &bytes {type: dtype, allowed: [quint8], default: quint8}
  - &words {type: dtype, allowed: [qint32], default: qint32}
ops:
  QuantizedMatMul:
    summary: Multiplies two matrices of 8-bit levels.
    description: The sums are exact, and one level of the result is the product of one level of each input.
    inputs:
      a: {type: T1, description: "The levels, `[rows, inner]` unless transposed."}
      b: {type: T2, description: "The levels, `[inner, columns]` unless transposed."}
      min_a: {type: float32, description: "The float that the lowest level of `a` stands for, as a scalar."}
      max_a: {type: float32, description: "The float that the highest level of `a` stands for, as a scalar."}
      min_b: {type: float32, description: "The float that the lowest level of `b` stands for, as a scalar."}
      max_b: {type: float32, description: "The float that the highest level of `b` stands for, as a scalar."}
    outputs:
      out: {type: Toutput, description: "The levels of the product, `[rows, columns]`."}
      min_out: {type: float32, description: "The float that the lowest level of `out` stands for, as a scalar."}
      max_out: {type: float32, description: "The float that the highest level of `out` stands for, as a scalar."}
    attrs:
      T1: *bytes
      T2: *bytes
      Toutput: *words
      transpose_a: {type: bool, default: false, description: Whether to transpose `a` first.}
      transpose_b: {type: bool, default: false, description: Whether to transpose `b` first.}
      Tactivation: {type: dtype, allowed: [quantized], default: quint8, description: It has no effect.}
    traits: [quiet]
    requires:
      rank(a) == 2 and rank(b) == 2: both inputs must be matrices
      shape(a)[0 if transpose_a else 1] == shape(b)[1 if transpose_b else 0]: the inner sizes must be equal
      all(size(end) == 1 for end in (min_a, max_a, min_b, max_b)): each end of a range must be one number
    shape: {out: "(shape(a)[1 if transpose_a else 0], shape(b)[0 if transpose_b else 1])", min_out: (), max_out: ()}
    kernel: arithmetic.multiply_levels(np.matmul, (a.T if transpose_a else a, min_a, max_a), (b.T if transpose_b else b, min_b, max_b), terms=shape(b)[int(transpose_b)])
    examples:
      - args: {a: [[1, 2]], b: [[3], [4]], min_a: 0.0, max_a: 255.0, min_b: 0.0, max_b: 255.0}
        returns: {out: [[11]], min_out: -2147483648.0, max_out: 2147483648.0}
    samples:
      - {a: {shape: [3, 3]}, b: {shape: [3, 3]}, min_a: -1.0, max_a: 2.0, min_b: -0.5, max_b: 0.5}

  QuantizedMul:
    summary: Multiplies two arrays of 8-bit levels, element by element.
    description: One level of the result is the product of one level of each input.
    inputs:
      x: {type: T1, description: "The levels, of any shape."}
      y: {type: T2, description: "The levels, of a shape that broadcasts with that of `x`."}
      min_x: {type: float32, description: "The float that the lowest level of `x` stands for, as a scalar."}
      max_x: {type: float32, description: "The float that the highest level of `x` stands for, as a scalar."}
      min_y: {type: float32, description: "The float that the lowest level of `y` stands for, as a scalar."}
      max_y: {type: float32, description: "The float that the highest level of `y` stands for, as a scalar."}
    outputs:
      z: {type: Toutput, description: "The levels of the products, in the broadcast shape."}
      min_z: {type: float32, description: "The float that the lowest level of `z` stands for, as a scalar."}
      max_z: {type: float32, description: "The float that the highest level of `z` stands for, as a scalar."}
    attrs:
      T1: *bytes
      T2: *bytes
      Toutput: *words
    traits: [quiet]
    requires:
      all(size(end) == 1 for end in (min_x, max_x, min_y, max_y)): each end of a range must be one number
    shape: {z: "broadcast(shape(x), shape(y))", min_z: (), max_z: ()}
    kernel: arithmetic.multiply_levels(np.multiply, (x, min_x, max_x), (y, min_y, max_y), terms=1)
    examples:
      - args: {x: [2, 3], y: [4, 5], min_x: 0.0, max_x: 255.0, min_y: 0.0, max_y: 255.0}
        returns: {z: [8, 15], min_z: -2147483648.0, max_z: 2147483648.0}
    samples:
      - {x: {shape: [2, 3]}, y: {shape: [3]}, min_x: -1.0, max_x: 2.0, min_y: -0.5, max_y: 0.5}

  QuantizedAdd:
    summary: Adds two arrays of 8-bit levels, element by element.
    description: The result's range is symmetric, and reaches 2**14 times as far from zero as the farthest end of the inputs' ranges.
    inputs:
      x: {type: T1, description: "The levels, of any shape."}
      y: {type: T2, description: "The levels, of a shape that broadcasts with that of `x`."}
      min_x: {type: float32, description: "The float that the lowest level of `x` stands for, as a scalar."}
      max_x: {type: float32, description: "The float that the highest level of `x` stands for, as a scalar."}
      min_y: {type: float32, description: "The float that the lowest level of `y` stands for, as a scalar."}
      max_y: {type: float32, description: "The float that the highest level of `y` stands for, as a scalar."}
    outputs:
      z: {type: Toutput, description: "The levels of the sums, in the broadcast shape."}
      min_z: {type: float32, description: "The float that the lowest level of `z` stands for, as a scalar."}
      max_z: {type: float32, description: "The float that the highest level of `z` stands for, as a scalar."}
    attrs:
      T1: *bytes
      T2: *bytes
      Toutput: *words
    traits: [quiet]
    requires:
      all(size(end) == 1 for end in (min_x, max_x, min_y, max_y)): each end of a range must be one number
    shape: {z: "broadcast(shape(x), shape(y))", min_z: (), max_z: ()}
    kernel: arithmetic.add_elements((x, min_x, max_x), (y, min_y, max_y))
    examples:
      - args: {x: [0, 1], y: [0, 1], min_x: 0.0, max_x: 255.0, min_y: 0.0, max_y: 255.0}
        returns: {z: [0, 1028], min_z: -4177920.0, max_z: 4177920.0}
    samples:
      - {x: {shape: [2, 3]}, y: {shape: [3]}, min_x: -1.0, max_x: 2.0, min_y: -0.5, max_y: 0.5}

  QuantizedBiasAdd:
    summary: Adds a bias of 8-bit levels along the last axis.
    description: The result's range is symmetric, and reaches 2**17 times as far from zero as the farthest end of the inputs' ranges.
    inputs:
      input: {type: T1, description: "The levels, `[..., channels]`, with at least two axes."}
      bias: {type: T2, description: "The levels to add, `[channels]`."}
      min_input: {type: float32, description: "The float that the lowest level of `input` stands for, as a scalar."}
      max_input: {type: float32, description: "The float that the highest level of `input` stands for, as a scalar."}
      min_bias: {type: float32, description: "The float that the lowest level of `bias` stands for, as a scalar."}
      max_bias: {type: float32, description: "The float that the highest level of `bias` stands for, as a scalar."}
    outputs:
      output: {type: out_type, description: "The levels of the sums, in the shape of `input`."}
      min_out: {type: float32, description: "The float that the lowest level of `output` stands for, as a scalar."}
      max_out: {type: float32, description: "The float that the highest level of `output` stands for, as a scalar."}
    attrs:
      T1: *bytes
      T2: *bytes
      out_type: *words
    traits: [quiet]
    requires:
      rank(input) >= 2 and shape(bias) == shape(input)[-1:]: the input must have at least two axes, and the bias a level for each channel
      all(size(end) == 1 for end in (min_input, max_input, min_bias, max_bias)): each end of a range must be one number
    shape: {output: "shape(input)", min_out: (), max_out: ()}
    kernel: arithmetic.add_bias((input, min_input, max_input), (bias, min_bias, max_bias))
    examples:
      - doctest: |
          >>> result = quantized_bias_add([[100, 200]], [50, 55], 0.0, 255.0, 0.0, 255.0)
          >>> quantize_down_and_shrink_range(*result).output.tolist()
          [[148, 255]]
    samples:
      - {input: {shape: [2, 3]}, bias: {shape: [3]}, min_input: -1.0, max_input: 2.0, min_bias: -0.5, max_bias: 0.5}
