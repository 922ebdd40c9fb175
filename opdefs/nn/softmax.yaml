category: nn
imports:
  softmaxes: opwright.kernels.nn.softmax
  rules: opwright.rules.nn.softmax
  batching: opwright.rules.shared.batching
shared:
  - &features {type: T, description: "The logits, `[batch, classes]`."}
  - &loss {type: T, description: "The loss of each example, `[batch]`."}
  - &floats {type: dtype, allowed: [floating]}
  - &by_row
    inputs:
      logits: {type: T, description: "Unnormalised log probabilities, `[..., classes]`."}
    attrs: {T: *floats}
    traits: [batchwise, widen, quiet]
    requires:
      rank(logits) >= 1: the logits need at least one axis
    shape: shape(logits)
    samples:
      - {logits: {shape: [4]}}
      - {logits: {shape: [2, 2, 3]}}
ops:
  Softmax:
    <<: *by_row
    summary: Turns each row of `logits` into probabilities that sum to one.
    description: |
      Rows lie along the last axis. Large logits do not overflow.

      $$y_i = \frac{e^{x_i}}{\sum_j e^{x_j}}$$
    outputs:
      softmax: {type: T, description: "The probabilities, in the shape of `logits`."}
    kernel: softmaxes.softmax(logits)
    decomposition: |
      weights = Exp(logits - Max(logits, -1, True))
      weights / Sum(weights, -1, True)
    gradient:
      logits: rules.backprop_softmax(grad, softmax)
    examples:
      - {args: {logits: [0.0, 0.0]}, returns: [0.5, 0.5]}

  LogSoftmax:
    <<: *by_row
    summary: Turns each row of `logits` into the logarithms of probabilities.
    description: |
      Rows lie along the last axis. The result stays finite where `Softmax` would round to zero.

      $$y_i = x_i - \log \sum_j e^{x_j}$$
    outputs:
      logsoftmax: {type: T, description: "The logarithms of the probabilities, in the shape of `logits`."}
    kernel: softmaxes.log_softmax(logits)
    decomposition: |
      lowered = logits - Max(logits, -1, True)
      lowered - Log(Sum(Exp(lowered), -1, True))
    gradient:
      logits: grad - Sum(grad, -1, True) * Exp(logsoftmax)
    examples:
      - {args: {logits: [0.0, -1000.0]}, returns: [0.0, -1000.0]}

  SoftmaxCrossEntropyWithLogits:
    summary: Measures how badly each row of logits predicts its distribution over classes.
    description: |
      The loss of row `i` is `-sum(labels[i] * log(softmax(features[i])))`, computed without overflow.
      A class whose label is zero adds nothing, even if its logit is `-inf`. The inputs broadcast.
    inputs:
      features: *features
      labels: {type: T, description: "The weight of each class in each example, `[batch, classes]`."}
    outputs:
      loss: *loss
      backprop:
        type: T
        description: "`softmax(features) - labels`: the derivative of each loss by its logits, if its labels sum to one."
    attrs: {T: *floats}
    traits: [widen, quiet]
    requires:
      len(broadcast(shape(features), shape(labels))) == 2: the inputs must broadcast to a matrix
    shape:
      loss: (broadcast(shape(features), shape(labels))[0],)
      backprop: broadcast(shape(features), shape(labels))
    kernel: softmaxes.cross_entropy(features, labels)
    decomposition: |
      logits = BroadcastTo(features, broadcast(shape(features), shape(labels)))
      surprise = -LogSoftmax(logits)
      is_masked = LogicalAnd(Equal(labels, 0), Equal(surprise, inf))
      Sum(labels * SelectV2(is_masked, 0, surprise), 1), Softmax(logits) - labels
    gradient: opwright.rules.nn.softmax:cross_entropy_gradient
    batching: rules.batch_cross_entropy(features, labels)
    examples:
      - args: {features: [[0.0, 0.0]], labels: [[0.0, 1.0]]}
        returns: {loss: [0.693147181], backprop: [[0.5, -0.5]]}
    samples:
      - {features: {shape: [2, 3]}, labels: {shape: [2, 3], range: [0, 1]}}
      - {features: {shape: [2, 3]}, labels: {shape: [2, 1], range: [0, 1]}}
      - {features: {shape: [3]}, labels: {shape: [2, 3], range: [0, 1]}}

  SparseSoftmaxCrossEntropyWithLogits:
    summary: Measures how badly each row of logits predicts its class.
    description: |
      The loss of row `i` is `-log(softmax(features[i])[labels[i]])`, computed without overflow.
      A label that is no column of `features` is an error.
    inputs:
      features: *features
      labels: {type: Tlabels, description: "The class of each example, `[batch]`."}
    outputs:
      loss: *loss
      backprop: {type: T, description: "The derivative of each loss by its row of logits, `[batch, classes]`."}
    attrs:
      T: *floats
      Tlabels: {type: dtype, allowed: [int32, int64], default: int64}
    traits: [widen, quiet]
    requires:
      rank(features) == 2 and rank(labels) == 1: the features must be a matrix and the labels a vector
      shape(features)[0] == shape(labels)[0]: there must be one label per row
      shape(features)[1] > 0: there must be at least one class
    shape:
      loss: (shape(labels)[0],)
      backprop: (shape(features)[0], shape(features)[1])
    kernel: softmaxes.sparse_cross_entropy(features, labels)
    decomposition: |
      rows = Cast(Range(0, size(labels), 1), Tlabels)
      chosen = Pack([rows, labels], 1)
      log_chances = GatherNd(LogSoftmax(features), chosen)
      -log_chances, TensorScatterSub(Softmax(features), chosen, OnesLike(log_chances))
    gradient:
      features: |
        of_loss = ExpandDims(grad.loss, 1) * backprop
        of_loss + rules.backprop_softmax(grad.backprop, Softmax(features)) if used(grad.backprop) else of_loss
    batching: |
      both = SparseSoftmaxCrossEntropyWithLogits(batching.merge_batch_axes(features, 2), batching.merge_batch_axes(labels, 1))
      batching.split_batch_axes(both.loss, labels, 1), batching.split_batch_axes(both.backprop, features, 2)
    examples:
      - args: {features: [[0.0, 0.0]], labels: [1]}
        returns: {loss: [0.693147181], backprop: [[0.5, -0.5]]}
    samples:
      - {features: {shape: [2, 3]}, labels: [2, 0]}
