category: nn
imports:
  softmaxes: opwright.kernels.softmax
ops:
  Softmax:
    summary: Turns each row of `logits` into probabilities that sum to one.
    description: Rows lie along the last axis. Large logits do not overflow.
    inputs: {logits: T}
    outputs: {softmax: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [batchwise, widen, quiet]
    requires:
      rank(logits) >= 1: the logits need at least one axis
    shape: shape(logits)
    kernel: softmaxes.softmax(logits)
    gradient:
      logits: (grad - Sum(grad * softmax, -1, True)) * softmax
    examples:
      - {args: {logits: [0.0, 0.0]}, returns: [0.5, 0.5]}

  SparseSoftmaxCrossEntropyWithLogits:
    summary: Measures how badly each row of logits predicts its class.
    description: |
      The loss of row `i` is `-log(softmax(features[i])[labels[i]])`, computed without overflow.
      A label that is no column of `features` is an error.
    inputs:
      features: {type: T, description: "Logits, one row per example."}
      labels: {type: Tlabels, description: The class of each example.}
    outputs:
      loss: T
      backprop: {type: T, description: The derivative of each loss by its row of logits.}
    attrs:
      T: {type: dtype, allowed: [floating]}
      Tlabels: {type: dtype, allowed: [int32, int64], default: int64}
    traits: [widen, quiet]
    requires:
      rank(features) == 2 and rank(labels) == 1: the features must be a matrix and the labels a vector
      shape(features)[0] == shape(labels)[0]: there must be one label per row
      shape(features)[1] > 0: there must be at least one class
    shape:
      loss: shape(labels)
      backprop: shape(features)
    kernel: softmaxes.sparse_cross_entropy(features, labels)
    gradient:
      features: |
        of_loss = ExpandDims(grad.loss, 1) * backprop
        p = Softmax(features) if used(grad.backprop) else backprop
        of_loss + (grad.backprop - Sum(grad.backprop * p, 1, True)) * p if used(grad.backprop) else of_loss
    examples:
      - args: {features: [[0.0, 0.0]], labels: [1]}
        returns: {loss: [0.693147181], backprop: [[0.5, -0.5]]}
    samples:
      - {features: {shape: [2, 3]}, labels: [2, 0]}
