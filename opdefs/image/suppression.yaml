category: image
imports:
  suppression: opwright.kernels.image.suppression
shared:
  - &scores {type: T, description: "The score of each box, `[boxes]`."}
  - &selected_indices {type: int32, description: "The rows of `boxes` that were chosen, best first, as a vector."}
  - &boxes {type: T, description: "A row `[y1, x1, y2, x2]` of any two opposite corners for each box, `[boxes, 4]`."}
  - &most {type: int32, static: true, description: "The most boxes to choose, a scalar."}
  - &iou_threshold {type: T_threshold, description: "The most that two chosen boxes may overlap, as intersection over union, a scalar."}
  - &score_threshold {type: T_threshold, description: "A scalar. Only boxes that score above it are chosen."}
  - &T {type: dtype, allowed: [float16, float32], default: float32}
  - &padded {type: bool, default: false, description: Whether to pad the results with zeros to `max_output_size`.}
  - &valid
    rank(boxes) == 2 and shape(boxes)[1] == 4: each box must be a row of four coordinates
    shape(scores) == (shape(boxes)[0],): there must be one score for each box
    rank(max_output_size) == 0 and max_output_size >= 0: max_output_size must be a scalar, and not negative
  - &suppression
    inputs:
      boxes: *boxes
      scores: *scores
      max_output_size: *most
      iou_threshold: *iou_threshold
      score_threshold: *score_threshold
    outputs: {selected_indices: *selected_indices}
    attrs: {T: *T, T_threshold: *T}
    traits: [widen, quiet]
    requires:
      <<: *valid
      rank(iou_threshold) == 0 and rank(score_threshold) == 0: the thresholds must be scalars
    shape: (None,)
  - &three
    boxes: [[0.0, 0.0, 1.0, 1.0], [0.0, 0.0, 1.0, 0.75], [2.0, 2.0, 3.0, 3.0]]
    scores: [0.5, 0.75, 0.25]
    max_output_size: 3
    iou_threshold: 0.5
  - &some {boxes: {shape: [6, 4]}, scores: {shape: [6]}, max_output_size: 4, iou_threshold: 0.25}
ops:
  NonMaxSuppression:
    <<: *suppression
    summary: Chooses boxes from the best score down, skipping any that overlaps a chosen one too much.
    description: Among equal scores the earlier box comes first. A box with no area overlaps nothing.
    inputs:
      boxes: {<<: *boxes, type: float32}
      scores: {type: float32, description: "The score of each box, `[boxes]`."}
      max_output_size: *most
    attrs:
      iou_threshold: {<<: *iou_threshold, type: float, default: 0.5}
    requires: *valid
    kernel: suppression.select(boxes, scores, max_output_size, iou_threshold)[0]
    examples:
      - {args: *three, returns: [1, 2]}
    samples: [*some]

  NonMaxSuppressionV2:
    <<: *suppression
    summary: Chooses the best boxes that do not overlap too much, with the threshold as an input.
    description: In all else it is `NonMaxSuppression`.
    inputs: {boxes: *boxes, scores: *scores, max_output_size: *most, iou_threshold: *iou_threshold}
    requires:
      <<: *valid
      rank(iou_threshold) == 0: iou_threshold must be a scalar
    kernel: suppression.select(boxes, scores, max_output_size, iou_threshold)[0]
    examples:
      - {args: *three, returns: [1, 2]}
    samples: [*some]

  NonMaxSuppressionV3:
    <<: *suppression
    summary: Chooses the best boxes that score high enough and do not overlap too much.
    description: It is `NonMaxSuppressionV2` on the boxes that score above `score_threshold`.
    kernel: suppression.select(boxes, scores, max_output_size, iou_threshold, score_threshold)[0]
    examples:
      - {args: {<<: *three, score_threshold: 0.3}, returns: [1]}
    samples:
      - {<<: *some, score_threshold: -0.5}

  NonMaxSuppressionV4:
    <<: *suppression
    summary: Chooses the best boxes that do not overlap too much, and counts them.
    description: It is `NonMaxSuppressionV3` with a result that can be padded to a fixed size.
    outputs:
      selected_indices: *selected_indices
      valid_outputs: &count {type: int32, description: "How many boxes were chosen, a scalar."}
    attrs: {T: *T, T_threshold: *T, pad_to_max_output_size: *padded}
    shape:
      selected_indices: &chosen (max_output_size if pad_to_max_output_size else None,)
      valid_outputs: ()
    kernel: suppression.select(boxes, scores, max_output_size, iou_threshold, score_threshold, 0.0, pad_to_max_output_size)[::2]
    examples:
      - args: {<<: *three, score_threshold: 0.0, pad_to_max_output_size: true}
        returns: {selected_indices: [1, 2, 0], valid_outputs: 2}
    samples:
      - {<<: *some, score_threshold: -0.5}

  NonMaxSuppressionV5:
    <<: *suppression
    summary: Chooses the best boxes, either dropping those that overlap them or lowering their scores.
    description: |
      With `soft_nms_sigma` zero it is `NonMaxSuppressionV4`. Otherwise `iou_threshold` has no effect, and each chosen
      box multiplies every remaining score by `exp(-overlap**2 / (2 * soft_nms_sigma))`.
    inputs:
      boxes: *boxes
      scores: *scores
      max_output_size: *most
      iou_threshold: {<<: *iou_threshold, type: T}
      score_threshold: {<<: *score_threshold, type: T}
      soft_nms_sigma: {type: T, description: "How slowly scores decay with overlap, a scalar. Zero drops overlapping boxes instead."}
    outputs:
      selected_indices: *selected_indices
      selected_scores: {type: T, description: "The score of each box when it was chosen, in the shape of `selected_indices`."}
      valid_outputs: *count
    attrs: {T: *T, pad_to_max_output_size: *padded}
    requires:
      <<: *valid
      rank(iou_threshold) == 0 and rank(score_threshold) == 0: the thresholds must be scalars
      rank(soft_nms_sigma) == 0: soft_nms_sigma must be a scalar
    shape: {selected_indices: *chosen, selected_scores: *chosen, valid_outputs: ()}
    kernel: suppression.select(boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma, pad_to_max_output_size)
    examples:
      - args: {<<: *three, score_threshold: 0.0, soft_nms_sigma: 0.28125}
        returns: {selected_indices: [1, 2, 0], selected_scores: [0.75, 0.25, 0.18393972], valid_outputs: 3}
    samples:
      - {<<: *some, score_threshold: -0.5, soft_nms_sigma: {choices: [0.0, 0.5]}}

  CombinedNonMaxSuppression:
    summary: Chooses boxes for each class of each image, and keeps each image's best.
    description: The results are ordered by score and padded with zeros. `valid_detections` says how many are real.
    inputs:
      boxes: {type: float32, description: "The corners of each box, `[batch, boxes, classes, 4]`, or `[batch, boxes, 1, 4]` if all classes share them."}
      scores: {type: float32, description: "The score of each box for each class, `[batch, boxes, classes]`."}
      max_output_size_per_class: {<<: *most, description: "The most boxes to choose for one class of one image, a scalar."}
      max_total_size: {<<: *most, description: "The most boxes to keep for one image, a scalar."}
      iou_threshold: {<<: *iou_threshold, type: float32}
      score_threshold: {<<: *score_threshold, type: float32}
    outputs:
      nmsed_boxes: {type: float32, description: "The chosen boxes of each image, `[batch, kept, 4]`."}
      nmsed_scores: {type: float32, description: "Their scores, `[batch, kept]`."}
      nmsed_classes: {type: float32, description: "Their classes, `[batch, kept]`."}
      valid_detections: {type: int32, description: "How many of each image's results are not padding, `[batch]`."}
    attrs:
      pad_per_class: {type: bool, default: false, description: Whether to pad to no more than all classes together could give.}
      clip_boxes: {type: bool, default: true, description: "Whether to clip the chosen coordinates to [0, 1]."}
    traits: [quiet]
    requires:
      rank(boxes) == 4 and rank(scores) == 3 and shape(boxes)[3] == 4: the boxes must have four axes, the last of size 4, and the scores three
      shape(boxes)[:2] == shape(scores)[:2] and shape(boxes)[2] in (1, shape(scores)[2]): the boxes must match the scores
      rank(iou_threshold) == 0 and rank(score_threshold) == 0: the thresholds must be scalars
      rank(max_output_size_per_class) == 0 and rank(max_total_size) == 0: the sizes must be scalars
      max_output_size_per_class > 0 and max_total_size > 0: the sizes must be positive
    shape: |
      kept = min(max_total_size, max_output_size_per_class * shape(scores)[2]) if pad_per_class else max_total_size
      (shape(scores)[0], kept, 4), (shape(scores)[0], kept), (shape(scores)[0], kept), (shape(scores)[0],)
    kernel: suppression.select_by_class(boxes, scores, max_output_size_per_class, int(max_total_size), (iou_threshold, score_threshold), pad_per_class, clip_boxes)
    examples:
      - args: {boxes: [[[[0.0, 0.0, 1.0, 2.0]]]], scores: [[[0.25, 0.5]]], max_output_size_per_class: 1, max_total_size: 1, iou_threshold: 0.5, score_threshold: 0.0}
        returns: {nmsed_boxes: [[[0.0, 0.0, 1.0, 1.0]]], nmsed_scores: [[0.5]], nmsed_classes: [[1.0]], valid_detections: [1]}
    samples:
      - {boxes: {shape: [2, 5, 1, 4]}, scores: {shape: [2, 5, 2]}, max_output_size_per_class: 2, max_total_size: 5, iou_threshold: 0.25, score_threshold: 0.0}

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
    kernel: opwright.kernels.image.suppression:select_by_overlaps
    examples:
      - args: {overlaps: [[1.0, 0.8], [0.8, 1.0]], scores: [0.25, 0.5], max_output_size: 2, overlap_threshold: 0.5, score_threshold: 0.0}
        returns: [1]
    samples:
      - {overlaps: {shape: [5, 5]}, scores: {shape: [5]}, max_output_size: 3, overlap_threshold: 0.5, score_threshold: -0.5}
