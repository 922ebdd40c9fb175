category: nn
imports:
  ranking: opwright.kernels.nn.ranking
  rules: opwright.rules.nn.ranking
shared:
  - &input {type: T, description: "The rows, `[..., length]`."}
  - &values {type: T, description: "The greatest elements of each row, `[..., k]`."}
  - &reals {type: dtype, allowed: [floating, integer]}
  - &index {type: dtype, allowed: [int32, int64], default: int32}
  - &short_index {type: dtype, allowed: [int16, int32, int64], default: int32}
  - &predictions {type: float32, description: "The score of each class, `[batch, classes]`."}
  - &targets {type: T, description: "The true class of each example, `[batch]`."}
  - &in_top_k
    summary: Tells for each row whether its target is among the `k` highest scores.
    outputs:
      precision: {type: bool, description: "Whether each target is among the highest scores, `[batch]`."}
    shape: (shape(targets)[0],)
    examples:
      - {args: {predictions: [[0.1, 0.6, 0.3], [0.5, 0.1, 0.4]], targets: [2, 1], k: 2}, returns: [true, false]}
    samples:
      - {predictions: {shape: [3, 4]}, targets: [0, 3, 1], k: {choices: [1, 2]}}
ops:
  TopKV2:
    summary: Finds the `k` greatest elements of each row, and their indices.
    description: Rows lie along the last axis. The greatest comes first, equal elements keep their order, and NaN beats any number.
    inputs:
      input: *input
      k: {type: Tk, static: true, description: "How many elements to take from each row, a scalar."}
    outputs:
      values: *values
      indices: {type: index_type, description: "Where in its row each of them is, `[..., k]`."}
    attrs:
      sorted: {type: bool, default: true, description: Whether the caller needs the results in order. They are sorted either way.}
      T: *reals
      Tk: *short_index
      index_type: *short_index
    traits: [batchwise, widen]
    requires:
      rank(input) >= 1 and rank(k) == 0: the input needs at least one axis, and k must be a scalar
      0 <= k <= shape(input)[-1]: k must lie between zero and the length of a row
    shape:
      values: (*shape(input)[:-1], k)
      indices: (*shape(input)[:-1], k)
    kernel: ranking.top_k(input, int(k), index_type)
    gradient:
      input: rules.scatter_into_rows(grad.values, indices, input)
    examples:
      - {args: {input: [3, 9, 1, 9], k: 3}, returns: {values: [9, 9, 3], indices: [1, 3, 0]}}
    samples:
      - {input: {shape: [2, 2, 4]}, k: {choices: [1, 3]}}
      - {input: {shape: [4]}, k: 2}

  TopK:
    summary: Finds the `k` greatest elements of each row, with `k` as an attr.
    description: It is the older form of `TopKV2`.
    inputs: {input: *input}
    outputs:
      values: *values
      indices: {type: int32, description: "Where in its row each of them is, `[..., k]`."}
    attrs:
      k: {type: int, minimum: 0}
      sorted: {type: bool, default: true, description: The results are sorted either way.}
      T: *reals
    decomposition: TopKV2(input, Cast(k, int32))
    examples:
      - {args: {input: [3, 9, 1], k: 2}, returns: {values: [9, 3], indices: [1, 0]}}
    samples:
      - {input: {shape: [2, 4]}, k: 2}

  NthElement:
    summary: Finds the element that would be at index `n` if each row were sorted.
    description: Rows lie along the last axis, and NaN beats any number. Elements that tie share the gradient equally.
    inputs:
      input: *input
      n: {type: int32, static: true, description: "The index in sorted order, a scalar."}
    outputs:
      values: {type: T, description: "The element of each row, in the shape of `input` without its last axis."}
    attrs:
      reverse: {type: bool, default: false, description: Whether to count from the greatest.}
      T: *reals
    traits: [batchwise, widen]
    requires:
      rank(input) >= 1 and rank(n) == 0: the input needs at least one axis, and n must be a scalar
      0 <= n < shape(input)[-1]: n must be an index into a row
    shape: shape(input)[:-1]
    kernel: |
      at = -1 - int(n) if reverse else int(n)
      np.partition(input, at).take(at, -1)
    gradient:
      input: |
        ties = Cast(input == ExpandDims(values, -1), T)
        ties * ExpandDims(grad / Sum(ties, -1), -1)
    examples:
      - {args: {input: [3, 9, 1, 7], n: 1}, returns: 3}
    samples:
      - {input: {shape: [2, 4]}, n: {choices: [0, 2]}}

  InTopK:
    <<: *in_top_k
    description: |
      All classes that tie for last place count. The answer is false for a target that is no column,
      and for a row with a score that is not finite.
    inputs: {predictions: *predictions, targets: *targets}
    attrs: {k: {type: int}, T: *index}
    requires: &one_target_each
      rank(predictions) == 2 and rank(targets) == 1: the predictions must be a matrix and the targets a vector
      shape(predictions)[0] == shape(targets)[0]: there must be one target per row
    kernel: ranking.in_top_k(predictions, targets, k)

  InTopKV2:
    <<: *in_top_k
    description: It is `InTopK` with `k` as an input, so that a graph can compute it.
    inputs:
      predictions: *predictions
      targets: *targets
      k: {type: T, description: "How many of the highest scores count, a scalar."}
    attrs: {T: *index}
    requires:
      <<: *one_target_each
      rank(k) == 0: k must be a scalar
    kernel: ranking.in_top_k(predictions, targets, int(k))
