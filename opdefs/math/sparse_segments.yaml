category: math
imports:
  kernels: opwright.kernels.math.sparse_segments
  rules: opwright.rules.math.sparse_segments
shared:
  - &index_type {type: dtype, allowed: [int32, int64], default: int32}
  - &picked_inputs
    data: {type: T, description: "The rows to pick from, `[n, ...]`."}
    indices: {type: Tidx, description: A vector of the rows of `data` to take. A row may be taken more than once.}
    segment_ids: {type: Tsegmentids, description: "The segment of each row taken, as long as `indices`: sorted, and none negative."}
  - &attrs
    T: {type: dtype, allowed: [floating]}
    Tidx: *index_type
    Tsegmentids: *index_type
  - &picked_attrs
    <<: *attrs
    sparse_gradient: {type: bool, default: false, description: A hint for other back ends; it has no effect.}
  - &counted_attrs
    <<: *picked_attrs
    Tnumsegments: *index_type
  - &summable {type: dtype, allowed: [floating, integer]}
  - &pairs
    rank(indices) == 1 and shape(indices) == shape(segment_ids): the indices and ids must be vectors of one length
  - &picked_conditions
    <<: *pairs
    rank(data) >= 1: the data must have rows
  - &picked
    description: The result has a row for every id up to the last. A segment without rows is zero.
    inputs: *picked_inputs
    outputs:
      output: {type: T, description: "A row for each segment, `[segments, ...]`."}
    attrs: *picked_attrs
    traits: [widen, quiet]
    requires: *picked_conditions
    shape: (None,) + shape(data)[1:]
    samples:
      - {data: {shape: [4, 2]}, indices: [3, 0, 0, 2], segment_ids: {choices: [[0, 0, 0, 1], [1, 1, 3, 3]]}}
  - &counted
    <<: *picked
    description: A segment without rows is zero, also after the last id.
    inputs:
      <<: *picked_inputs
      num_segments: {type: Tnumsegments, static: true, description: How many rows the result has.}
    attrs: *counted_attrs
    requires:
      <<: *picked_conditions
      rank(num_segments) == 0 and num_segments >= 0: "`num_segments` must be a scalar, and not negative"
    shape: (num_segments,) + shape(data)[1:]
    samples:
      - {data: {shape: [4, 2]}, indices: [3, 0, 0, 2], segment_ids: [0, 0, 0, 2], num_segments: 4}
  - &spread
    inputs:
      grad: {type: T, description: "The cotangent of each segment, `[segments, ...]`."}
      indices: {type: Tidx, description: "The rows that the forward op took, as a vector."}
      segment_ids: {type: Tsegmentids, description: "The segment of each row taken, as long as `indices`."}
      output_dim0: {type: int32, static: true, description: How many rows the data had.}
    outputs:
      output: {type: T, description: "The cotangent of the data, `[output_dim0, ...]`."}
    attrs: *attrs
    traits: [widen, quiet]
    requires:
      <<: *pairs
      rank(grad) >= 1: the cotangent must have rows
      rank(output_dim0) == 0 and output_dim0 >= 0: "`output_dim0` must be a scalar, and not negative"
    shape: (output_dim0,) + shape(grad)[1:]
    samples:
      - {grad: {shape: [3, 2]}, indices: [3, 0, 0, 2], segment_ids: [0, 0, 0, 2], output_dim0: 5}
ops:
  SparseSegmentSum:
    <<: *picked
    summary: Takes rows by index and adds up those that share an id.
    attrs: {<<: *picked_attrs, T: *summable}
    kernel: kernels.sum_rows(data, indices, segment_ids)
    gradient: &sum_gradient
      data: rules.data_gradient(grad, data, indices, segment_ids, 0)
    examples:
      - {args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0]}, returns: [7.0]}

  SparseSegmentSumWithNumSegments:
    <<: *counted
    summary: Does what `SparseSegmentSum` does, for a given number of segments.
    attrs: {<<: *counted_attrs, T: *summable}
    kernel: kernels.sum_rows(data, indices, segment_ids, num_segments)
    gradient: *sum_gradient
    examples:
      - args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0], num_segments: 2}
        returns: [7.0, 0.0]

  SparseSegmentSumGrad:
    <<: *spread
    summary: Computes the gradient of `SparseSegmentSum` for its data.
    description: Each time a row was taken, it receives its segment's cotangent.
    kernel: kernels.spread_to_rows(grad, indices, segment_ids, output_dim0, 0)
    gradient:
      grad: rules.spread_gradient(grad, grad_, indices, segment_ids, 0)
    examples:
      - {args: {grad: [2.0], indices: [0, 0, 1, 1], segment_ids: [0, 0, 0, 0], output_dim0: 3}, returns: [4.0, 4.0, 0.0]}

  SparseSegmentMean:
    <<: *picked
    summary: Takes rows by index and averages those that share an id.
    kernel: kernels.average_rows(data, indices, segment_ids)
    gradient: &mean_gradient
      data: rules.data_gradient(grad, data, indices, segment_ids, 1)
    examples:
      - {args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0]}, returns: [1.75]}

  SparseSegmentMeanWithNumSegments:
    <<: *counted
    summary: Does what `SparseSegmentMean` does, for a given number of segments.
    kernel: kernels.average_rows(data, indices, segment_ids, num_segments)
    gradient: *mean_gradient
    examples:
      - args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0], num_segments: 2}
        returns: [1.75, 0.0]

  SparseSegmentMeanGrad:
    <<: *spread
    summary: Computes the gradient of `SparseSegmentMean` for its data.
    description: Each time a row was taken, it receives its segment's cotangent divided by the segment's size.
    kernel: kernels.spread_to_rows(grad, indices, segment_ids, output_dim0, 1)
    gradient:
      grad: rules.spread_gradient(grad, grad_, indices, segment_ids, 1)
    examples:
      - {args: {grad: [2.0], indices: [0, 0, 1, 1], segment_ids: [0, 0, 0, 0], output_dim0: 3}, returns: [1.0, 1.0, 0.0]}

  SparseSegmentSqrtN:
    <<: *picked
    summary: Takes rows by index and sums those that share an id, over the square root of their number.
    kernel: kernels.sum_rows_over_root(data, indices, segment_ids)
    gradient: &sqrtn_gradient
      data: rules.data_gradient(grad, data, indices, segment_ids, 0.5)
    examples:
      - {args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0]}, returns: [3.5]}

  SparseSegmentSqrtNWithNumSegments:
    <<: *counted
    summary: Does what `SparseSegmentSqrtN` does, for a given number of segments.
    kernel: kernels.sum_rows_over_root(data, indices, segment_ids, num_segments)
    gradient: *sqrtn_gradient
    examples:
      - args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0], num_segments: 2}
        returns: [3.5, 0.0]

  SparseSegmentSqrtNGrad:
    <<: *spread
    summary: Computes the gradient of `SparseSegmentSqrtN` for its data.
    description: Each time a row was taken, it receives its segment's cotangent divided by the root of the segment's size.
    kernel: kernels.spread_to_rows(grad, indices, segment_ids, output_dim0, 0.5)
    gradient:
      grad: rules.spread_gradient(grad, grad_, indices, segment_ids, 0.5)
    examples:
      - {args: {grad: [2.0], indices: [0, 0, 1, 1], segment_ids: [0, 0, 0, 0], output_dim0: 3}, returns: [2.0, 2.0, 0.0]}
