category: ctc
imports:
  ctc: opwright.kernels.ctc.loss
  refusal: opwright.rules.shared.refusal
ops:
  CTCLoss:
    summary: Computes the connectionist temporal classification loss of each sequence, and its gradient.
    description: |
      The last class is the blank, and labels from the blank up are padding that may end a row. A sequence of no steps
      has a loss of zero, and one whose labels no alignment gives has an infinite loss. There is no second derivative.
    inputs:
      inputs: {type: T, description: "The logits, `[time, batch, classes]`."}
      labels_indices: {type: int64, description: "The sequence and position of each label, in order, `[labels, 2]`."}
      labels_values: {type: int32, description: "The labels, `[labels]`."}
      sequence_length: {type: int32, description: "How many steps of each sequence count, `[batch]`."}
    outputs:
      loss: {type: T, description: "Minus the log probability of each sequence's labels, `[batch]`."}
      gradient: {type: T, description: "The derivative of each loss by its logits, `[time, batch, classes]`."}
    attrs:
      preprocess_collapse_repeated: {type: bool, default: false, description: Whether equal neighbours among the labels first become one.}
      ctc_merge_repeated: {type: bool, default: true, description: Whether a run of one class in an alignment stands for a single label.}
      ignore_longer_outputs_than_inputs: {type: bool, default: false, description: Whether a sequence with more labels than steps has a loss of zero instead of being an error.}
      T: {type: dtype, allowed: [float32, float64], default: float32}
    traits: [quiet]
    requires:
      rank(inputs) == 3 and shape(sequence_length) == (shape(inputs)[1],): the logits must have three axes, and each sequence a length
      shape(inputs)[2] > 0: there must be at least one class, the blank
      rank(labels_values) == 1 and shape(labels_indices) == (shape(labels_values)[0], 2): each label must have a row of two indices
    shape: {loss: "(shape(inputs)[1],)", gradient: shape(inputs)}
    kernel: >
      ctc.compute_loss(inputs, labels_indices, labels_values, sequence_length,
      preprocess_collapse_repeated, ctc_merge_repeated, ignore_longer_outputs_than_inputs)
    gradient:
      inputs: |
        slopes = PreventGradient(gradient, "CTCLoss has no second derivative")
        ExpandDims(grad.loss, 1) * slopes + (refusal.refuse_gradient("CTCLoss has no second derivative") if used(grad.gradient) else 0)
    examples:
      - args: {inputs: [[[0.0, 0.0]]], labels_indices: [[0, 0]], labels_values: [0], sequence_length: [1]}
        returns: {loss: [0.6931472], gradient: [[[-0.5, 0.5]]]}
    samples:
      - {inputs: {shape: [4, 2, 4]}, labels_indices: [[0, 0], [0, 1], [1, 0]], labels_values: [1, 1, 2], sequence_length: [4, 2]}
