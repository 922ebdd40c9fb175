category: math
imports:
  kernels: opwright.kernels.math.segments
  rules: opwright.rules.math.segments
shared:
  - &numbers {type: dtype, allowed: [number]}
  - &ordered {type: dtype, allowed: [floating, integer]}
  - &id_type {type: dtype, allowed: [int32, int64]}
  - &count_type {type: dtype, allowed: [int32, int64], default: int32}
  - &num_segments {type: Tnumsegments, static: true, description: How many rows the result has.}
  - &sorted
    inputs:
      data: {type: T, description: "The rows to reduce, `[n, ...]`."}
      segment_ids: {type: Tindices, description: "The segment of each row of `data`, `[n]`: sorted, and none negative."}
    outputs:
      output: {type: T, description: "A row for each segment, `[last id + 1, ...]`."}
    attrs: {T: *numbers, Tindices: *id_type}
    traits: [widen, quiet]
    requires:
      rank(data) >= 1 and rank(segment_ids) == 1: the data must have rows, and the ids must be a vector
      shape(data)[0] == shape(segment_ids)[0]: there must be one id for each row
    shape: (None,) + shape(data)[1:]
    samples:
      - {data: {shape: [5, 2]}, segment_ids: {choices: [[0, 0, 1, 1, 1], [1, 1, 3, 3, 4]]}}
  - &unsorted
    inputs:
      data: {type: T, description: "The slices to reduce, `[*segment_ids.shape, ...]`."}
      segment_ids:
        type: Tindices
        description: The segment of each slice of `data`, whose shape starts with this one's. A negative id drops its slice.
      num_segments: *num_segments
    outputs:
      output: {type: T, description: "A slice for each segment, `[num_segments, ...]`."}
    attrs: {T: *numbers, Tindices: *id_type, Tnumsegments: *count_type}
    traits: [widen, quiet]
    requires:
      rank(num_segments) == 0 and num_segments >= 0: "`num_segments` must be a scalar, and not negative"
      shape(data)[:int(rank(segment_ids))] == shape(segment_ids): the shape of the data must start with that of the ids
    shape: (num_segments,) + shape(data)[int(rank(segment_ids)):]
    samples:
      - {data: {shape: [5, 2]}, segment_ids: [2, 0, -1, 2, 0], num_segments: 3}
      - {data: {shape: [2, 2]}, segment_ids: [[1, 0], [1, 1]], num_segments: 2}
  - &extreme
    traits: [quiet]
    gradient:
      data: rules.extreme_gradient(grad, data, segment_ids, output)
  - &sorted_extreme
    <<: [*extreme, *sorted]
    description: A segment without rows is zero, and one with a NaN is NaN. Rows that tie share the gradient equally.
    attrs: {T: *ordered, Tindices: *id_type}
  - &unsorted_extreme
    <<: [*extreme, *unsorted]
    attrs: {T: *ordered, Tindices: *id_type, Tnumsegments: *count_type}
ops:
  SegmentSum:
    <<: *sorted
    summary: Adds up each run of rows that share an id.
    description: The result has a row for every id up to the last. A segment without rows is zero.
    kernel: kernels.reduce_sorted(kernels.sum_segments, data, segment_ids)
    gradient:
      data: rules.spread_to_rows(grad, segment_ids)
    examples:
      - {args: {data: [1, 2, 3, 4], segment_ids: [0, 0, 2, 2]}, returns: [3, 0, 7]}

  SegmentMean:
    <<: *sorted
    summary: Averages each run of rows that share an id.
    description: A segment without rows is zero. A mean of integers is rounded towards zero.
    kernel: kernels.reduce_sorted(kernels.average_segments, data, segment_ids)
    gradient:
      data: rules.spread_to_rows(rules.divide_by_segment_size(grad, segment_ids, 1), segment_ids)
    examples:
      - {args: {data: [1.0, 2.0, 3.0, 4.0], segment_ids: [0, 0, 2, 2]}, returns: [1.5, 0.0, 3.5]}

  SegmentProd:
    <<: *sorted
    summary: Multiplies each run of rows that share an id.
    description: The result has a row for every id up to the last. A segment without rows is one.
    kernel: kernels.reduce_sorted(kernels.multiply_segments, data, segment_ids)
    gradient:
      data: rules.product_gradient(grad, data, segment_ids)
    examples:
      - {args: {data: [1, 2, 3, 4], segment_ids: [0, 0, 2, 2]}, returns: [2, 1, 12]}

  SegmentMax:
    <<: *sorted_extreme
    summary: Takes the elementwise maximum of each run of rows that share an id.
    kernel: kernels.reduce_sorted(kernels.maximum_or_zero, data, segment_ids)
    examples:
      - {args: {data: [1, 2, 3, 4], segment_ids: [0, 0, 2, 2]}, returns: [2, 0, 4]}

  SegmentMin:
    <<: *sorted_extreme
    summary: Takes the elementwise minimum of each run of rows that share an id.
    kernel: kernels.reduce_sorted(kernels.minimum_or_zero, data, segment_ids)
    examples:
      - {args: {data: [1, 2, 3, 4], segment_ids: [0, 0, 2, 2]}, returns: [1, 0, 3]}

  UnsortedSegmentSum:
    <<: *unsorted
    summary: Adds up the slices that share an id, wherever they stand.
    description: A segment without slices is zero. This is the transpose of gathering rows.
    attrs: {T: *numbers, Tindices: {type: dtype, allowed: [int16, int32, int64]}, Tnumsegments: *count_type}
    kernel: kernels.reduce_unsorted(kernels.sum_segments, data, segment_ids, num_segments)
    gradient:
      data: rules.spread_to_rows(grad, segment_ids)
    batching: |
      ids, count = rules.offset_ids_by_example(segment_ids, num_segments)
      rules.split_by_example(UnsortedSegmentSum(data, ids, count), segment_ids, num_segments)
    examples:
      - {args: {data: [5, 2, 3, 4], segment_ids: [1, 0, 1, -1], num_segments: 2}, returns: [2, 8]}

  UnsortedSegmentProd:
    <<: *unsorted
    summary: Multiplies the slices that share an id, wherever they stand.
    description: A segment without slices is one.
    kernel: kernels.reduce_unsorted(kernels.multiply_segments, data, segment_ids, num_segments)
    gradient:
      data: rules.product_gradient(grad, data, segment_ids)
    batching: |
      ids, count = rules.offset_ids_by_example(segment_ids, num_segments)
      rules.split_by_example(UnsortedSegmentProd(data, ids, count), segment_ids, num_segments)
    examples:
      - {args: {data: [5, 2, 3, 4], segment_ids: [1, 0, 1, -1], num_segments: 2}, returns: [2, 15]}

  UnsortedSegmentMax:
    <<: *unsorted_extreme
    summary: Takes the elementwise maximum of the slices that share an id, wherever they stand.
    description: A segment without slices holds the dtype's least finite value. Slices that tie share the gradient equally.
    kernel: kernels.reduce_unsorted(kernels.maximum, data, segment_ids, num_segments)
    batching: |
      ids, count = rules.offset_ids_by_example(segment_ids, num_segments)
      rules.split_by_example(UnsortedSegmentMax(data, ids, count), segment_ids, num_segments)
    examples:
      - {args: {data: [5, 2, 3, 4], segment_ids: [1, 0, 1, -1], num_segments: 2}, returns: [2, 5]}

  UnsortedSegmentMin:
    <<: *unsorted_extreme
    summary: Takes the elementwise minimum of the slices that share an id, wherever they stand.
    description: A segment without slices holds the dtype's greatest finite value. Slices that tie share the gradient equally.
    kernel: kernels.reduce_unsorted(kernels.minimum, data, segment_ids, num_segments)
    batching: |
      ids, count = rules.offset_ids_by_example(segment_ids, num_segments)
      rules.split_by_example(UnsortedSegmentMin(data, ids, count), segment_ids, num_segments)
    examples:
      - {args: {data: [5, 2, 3, 4], segment_ids: [1, 0, 1, -1], num_segments: 2}, returns: [2, 3]}
