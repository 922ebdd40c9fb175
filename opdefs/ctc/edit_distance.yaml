category: ctc
ops:
  EditDistance:
    summary: Counts the insertions, deletions and replacements that turn each hypothesis into its truth.
    description: Both are sparse arrays with their indices in row-major order. Each sequence is the values along the last axis.
    inputs:
      hypothesis_indices: {type: int64, description: "The index of each value of the hypotheses, `[values, rank]`."}
      hypothesis_values: {type: T, description: "The values of the hypotheses, `[values]`."}
      hypothesis_shape: {type: int64, static: true, description: "The dense shape of the hypotheses, `[rank]`."}
      truth_indices: {type: int64, description: "The index of each value of the truths, `[values, rank]`."}
      truth_values: {type: T, description: "The values of the truths, `[values]`."}
      truth_shape: {type: int64, static: true, description: "The dense shape of the truths, `[rank]`."}
    outputs:
      output: {type: float32, description: "The distances. Each size is the larger of the two dense shapes', without the last axis."}
    attrs:
      normalize: {type: bool, default: true, description: "Whether to divide by the length of the truth. Where only that is empty, the result is infinite."}
      T: {type: dtype, allowed: [number, bool, string]}
    traits: [quiet]
    requires:
      rank(truth_shape) == 1 and shape(hypothesis_shape) == shape(truth_shape) and size(truth_shape) >= 2: the dense shapes must have the same rank, of at least 2
      rank(hypothesis_values) == 1 and shape(hypothesis_indices) == (size(hypothesis_values), size(truth_shape)): each value of the hypotheses must have a row of indices
      rank(truth_values) == 1 and shape(truth_indices) == (size(truth_values), size(truth_shape)): each value of the truths must have a row of indices
    shape: "[max(sizes) for sizes in zip(hypothesis_shape[:-1], truth_shape[:-1])]"
    kernel: opwright.kernels.ctc.edit_distance:measure_distances
    gradient: none
    examples:
      - args:
          hypothesis_indices: [[0, 0], [0, 1]]
          hypothesis_values: [a, c]
          hypothesis_shape: [1, 2]
          truth_indices: [[0, 0], [0, 1], [0, 2]]
          truth_values: [a, b, c]
          truth_shape: [1, 3]
          normalize: false
        returns: [1.0]
    samples:
      - {hypothesis_indices: [[0, 0], [0, 1], [1, 0]], hypothesis_values: {shape: [3]}, hypothesis_shape: [2, 2], truth_indices: [[0, 0], [1, 0]], truth_values: {shape: [2]}, truth_shape: [3, 1]}
