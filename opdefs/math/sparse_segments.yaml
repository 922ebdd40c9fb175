category: math
imports:
  segments: opwright.kernels.math.segments
  rules: opwright.rules.math.segments
shared:
  - &index_type {type: dtype, allowed: [int32, int64], default: int32}
  - &picked_inputs
    data: T
    indices: {type: Tidx, description: The rows of `data` to take. A row may be taken more than once.}
    segment_ids: {type: Tsegmentids, description: "The segment of each row taken: sorted, and none negative."}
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
    outputs: {output: T}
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
      grad: {type: T, description: The cotangent of each segment.}
      indices: Tidx
      segment_ids: Tsegmentids
      output_dim0: {type: int32, static: true, description: How many rows the data had.}
    outputs: {output: T}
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
    kernel: segments.picked(segments.total, data, indices, segment_ids)
    gradient: &sum_gradient
      data: rules.regrouped(grad, segment_ids, indices, data)
    examples:
      - {args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0]}, returns: [7.0]}

  SparseSegmentSumWithNumSegments:
    <<: *counted
    summary: Does what `SparseSegmentSum` does, for a given number of segments.
    attrs: {<<: *counted_attrs, T: *summable}
    kernel: segments.picked(segments.total, data, indices, segment_ids, num_segments)
    gradient: *sum_gradient
    examples:
      - args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0], num_segments: 2}
        returns: [7.0, 0.0]

  SparseSegmentSumGrad:
    <<: *spread
    summary: Computes the gradient of `SparseSegmentSum` for its data.
    description: Each time a row was taken, it receives its segment's cotangent.
    kernel: segments.spread(grad, indices, segment_ids, output_dim0, 0)
    gradient:
      grad: rules.regrouped(grad, indices, segment_ids, grad_)
    examples:
      - {args: {grad: [2.0], indices: [0, 0, 1, 1], segment_ids: [0, 0, 0, 0], output_dim0: 3}, returns: [4.0, 4.0, 0.0]}

  SparseSegmentMean:
    <<: *picked
    summary: Takes rows by index and averages those that share an id.
    kernel: segments.picked(segments.mean, data, indices, segment_ids)
    gradient: &mean_gradient
      data: rules.regrouped(rules.over_size(grad, segment_ids, 1), segment_ids, indices, data)
    examples:
      - {args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0]}, returns: [1.75]}

  SparseSegmentMeanWithNumSegments:
    <<: *counted
    summary: Does what `SparseSegmentMean` does, for a given number of segments.
    kernel: segments.picked(segments.mean, data, indices, segment_ids, num_segments)
    gradient: *mean_gradient
    examples:
      - args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0], num_segments: 2}
        returns: [1.75, 0.0]

  SparseSegmentMeanGrad:
    <<: *spread
    summary: Computes the gradient of `SparseSegmentMean` for its data.
    description: Each time a row was taken, it receives its segment's cotangent divided by the segment's size.
    kernel: segments.spread(grad, indices, segment_ids, output_dim0, 1)
    gradient:
      grad: rules.over_size(rules.regrouped(grad, indices, segment_ids, grad_), segment_ids, 1)
    examples:
      - {args: {grad: [2.0], indices: [0, 0, 1, 1], segment_ids: [0, 0, 0, 0], output_dim0: 3}, returns: [1.0, 1.0, 0.0]}

  SparseSegmentSqrtN:
    <<: *picked
    summary: Takes rows by index and sums those that share an id, over the square root of their number.
    kernel: segments.picked(segments.root_scaled_total, data, indices, segment_ids)
    gradient: &sqrtn_gradient
      data: rules.regrouped(rules.over_size(grad, segment_ids, 0.5), segment_ids, indices, data)
    examples:
      - {args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0]}, returns: [3.5]}

  SparseSegmentSqrtNWithNumSegments:
    <<: *counted
    summary: Does what `SparseSegmentSqrtN` does, for a given number of segments.
    kernel: segments.picked(segments.root_scaled_total, data, indices, segment_ids, num_segments)
    gradient: *sqrtn_gradient
    examples:
      - args: {data: [1.0, 2.0, 9.0], indices: [0, 1, 1, 1], segment_ids: [0, 0, 0, 0], num_segments: 2}
        returns: [3.5, 0.0]

  SparseSegmentSqrtNGrad:
    <<: *spread
    summary: Computes the gradient of `SparseSegmentSqrtN` for its data.
    description: Each time a row was taken, it receives its segment's cotangent divided by the root of the segment's size.
    kernel: segments.spread(grad, indices, segment_ids, output_dim0, 0.5)
    gradient:
      grad: rules.over_size(rules.regrouped(grad, indices, segment_ids, grad_), segment_ids, 0.5)
    examples:
      - {args: {grad: [2.0], indices: [0, 0, 1, 1], segment_ids: [0, 0, 0, 0], output_dim0: 3}, returns: [2.0, 2.0, 0.0]}
