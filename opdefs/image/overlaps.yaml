category: image
ops:
  NonMaxSuppressionWithOverlaps:
    summary: Chooses boxes from the best score down, given how much each pair overlaps.
    description: It is `NonMaxSuppressionV3` for any measure of overlap. Among equal scores the earlier box comes first.
    inputs:
      overlaps: {type: float32, description: "How much each candidate (row) overlaps each chosen box (column), `[boxes, boxes]`."}
      scores: {type: float32, description: "The score of each box, `[boxes]`."}
      max_output_size: {type: int32, static: true, description: "The most boxes to choose, as a scalar."}
      overlap_threshold: {type: float32, description: A scalar. A box that overlaps a chosen one by more is skipped.}
      score_threshold: {type: float32, description: A scalar. Only boxes that score above it are chosen.}
    outputs:
      selected_indices: {type: int32, description: "The indices of the chosen boxes, best first, `[chosen]`."}
    requires:
      rank(scores) == 1 and shape(overlaps) == shape(scores) + shape(scores): the overlaps must have a row and a column for each score
      rank(max_output_size) == 0 and max_output_size >= 0: max_output_size must be a scalar, and not negative
      rank(overlap_threshold) == 0 and rank(score_threshold) == 0: the thresholds must be scalars
    shape: (None,)
    kernel: opwright.kernels.image.overlaps:select_boxes
    examples:
      - args: {overlaps: [[1.0, 0.8], [0.8, 1.0]], scores: [0.25, 0.5], max_output_size: 2, overlap_threshold: 0.5, score_threshold: 0.0}
        returns: [1]
    samples:
      - {overlaps: {shape: [5, 5]}, scores: {shape: [5]}, max_output_size: 3, overlap_threshold: 0.5, score_threshold: -0.5}
