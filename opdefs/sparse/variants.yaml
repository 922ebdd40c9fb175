category: sparse
imports:
  variants: opwright.kernels.sparse.variants
shared:
  - &splits_dtype {type: dtype, allowed: [int32, int64], default: int64}
  - &values_dtype {type: dtype, allowed: [number, bool, string]}
  - &splits {type: RAGGED_RANK * Tsplits, description: "For each ragged axis, outermost first, where each row starts and then the end, `[rows + 1]`."}
  - &values {type: Tvalues, description: "The items of the innermost rows, one after another along the first axis."}
  - &round_trip
    - doctest: |
        >>> rows = ragged_tensor_to_variant([[0, 1, 3]], [5, 6, 7], batched_input=True)
        >>> ragged_tensor_from_variant(rows[::-1], 0, 1, "int64").output_dense_values
        array([6, 7, 5])
ops:
  RaggedTensorToVariant:
    summary: Puts a ragged array in a variant, or each of its rows in one.
    description: In that form it can be an item of a tensor list.
    inputs: {rt_nested_splits: *splits, rt_dense_values: *values}
    outputs:
      encoded_ragged: {type: variant, description: "A scalar, or `[rows]` with `batched_input`."}
    attrs:
      RAGGED_RANK: {type: int, minimum: 0}
      Tvalues: *values_dtype
      Tsplits: *splits_dtype
      batched_input: {type: bool, description: Whether each outermost row gets a variant of its own.}
    shape: (None,) if batched_input else ()
    kernel: variants.encode(rt_nested_splits, rt_dense_values, batched_input)
    gradient: opwright.rules.sparse.variants:encode_gradient
    examples: *round_trip
    samples:
      - {rt_nested_splits: [[0, 1, 3], [0, 2, 2, 3]], rt_dense_values: {shape: [3, 2]}}

  RaggedTensorFromVariant:
    summary: Takes ragged arrays out of variants, and stacks them.
    inputs:
      encoded_ragged: {type: variant, description: "Variants from `RaggedTensorToVariant`, in any shape."}
    outputs:
      output_nested_splits: {<<: *splits, type: output_ragged_rank * Tsplits}
      output_dense_values: *values
    attrs:
      input_ragged_rank: {type: int, minimum: -1, description: "The number of ragged axes in each variant, or -1 to work it out."}
      output_ragged_rank: {type: int, minimum: 0, description: "That number, plus the rank of `encoded_ragged`."}
      Tvalues: *values_dtype
      Tsplits: *splits_dtype
    kernel: variants.decode(encoded_ragged, input_ragged_rank, output_ragged_rank, Tvalues)
    gradient: opwright.rules.sparse.variants:decode_gradient
    examples: *round_trip
    samples: opwright.samples.sparse.variants:decode

  RaggedTensorToVariantGradient:
    summary: Computes the gradient of `RaggedTensorToVariant`.
    inputs:
      encoded_ragged_grad: {type: variant, description: "The cotangent of its result: a scalar, or `[rows]`."}
      row_splits: {type: Tsplits, description: "Where each outermost row starts among the values, and then the end, `[rows + 1]`."}
      dense_values_shape: {type: int32, static: true, description: "The shape of the values, `[rank]`."}
    outputs:
      dense_values_grad: {type: Tvalues, description: "The cotangent of the values, of shape `dense_values_shape`."}
    attrs: {Tvalues: *values_dtype, Tsplits: *splits_dtype}
    requires:
      rank(dense_values_shape) == 1 and rank(encoded_ragged_grad) <= 1: the shape must be a vector, and the variants a scalar or a vector
    shape: dense_values_shape
    kernel: variants.join_cotangents(encoded_ragged_grad, row_splits, value(dense_values_shape), Tvalues)
    gradient:
      encoded_ragged_grad: |
        is_batched = rank(encoded_ragged_grad) > 0
        RaggedTensorToVariant([row_splits] if is_batched and shape(row_splits) != (0,) else [], grad, is_batched)
    examples:
      - doctest: |
          >>> rows = ragged_tensor_to_variant([[0, 1, 3]], [5.0, 6.0, 7.0], batched_input=True)
          >>> ragged_tensor_to_variant_gradient(rows, [0, 1, 3], [3], "float64")
          array([5., 6., 7.])
    samples: opwright.samples.sparse.variants:join_cotangents
