category: ctc
imports:
  decoding: opwright.kernels.ctc.decoding
ops:
  CTCGreedyDecoder:
    summary: Reads off the best class at each step of each sequence, leaving out blanks.
    description: The labels come as a sparse matrix with a row for each sequence.
    inputs:
      inputs: {type: T, description: "The scores, `[time, batch, classes]`."}
      sequence_length: {type: int32, description: "How many steps of each sequence count, `[batch]`."}
    outputs:
      decoded_indices: {type: int64, description: "The sequence and the position of each label, `[labels, 2]`."}
      decoded_values: {type: int64, description: "The labels, `[labels]`."}
      decoded_shape: {type: int64, description: "The batch size, and the most labels in one sequence, `[2]`."}
      log_probability: {type: T, description: "Minus the sum of each sequence's best scores, `[batch, 1]`."}
    attrs:
      merge_repeated: {type: bool, default: false, description: Whether a run of one class gives a single label.}
      blank_index: {type: int, default: -1, description: The class that means no label. A negative one counts from the end.}
      T: {type: dtype, allowed: [float32, float64], default: float32}
    traits: [quiet]
    requires:
      rank(inputs) == 3 and shape(sequence_length) == (shape(inputs)[1],): the scores must have three axes, and each sequence a length
      -shape(inputs)[2] <= blank_index < shape(inputs)[2]: the blank must be one of the classes
    shape: {decoded_indices: "(None, 2)", decoded_values: "(None,)", decoded_shape: "(2,)", log_probability: "(shape(inputs)[1], 1)"}
    kernel: decoding.decode_greedily(inputs, sequence_length, merge_repeated, blank_index)
    gradient:
      inputs: |
        counts = ExpandDims(Range(0, Cast(shape(inputs)[0], int32), 1), 1) < sequence_length
        best = OneHot(ArgMax(inputs, 2), Cast(shape(inputs)[2], int32), Cast(1, T), Cast(0, T))
        -grad.log_probability * best * ExpandDims(Cast(counts, T), 2)
    examples:
      - args: {inputs: [[[2.0, 0.0]], [[1.0, 0.0]], [[0.0, 1.0]]], sequence_length: [3], merge_repeated: true}
        returns: {decoded_indices: [[0, 0]], decoded_values: [0], decoded_shape: [1, 1], log_probability: [[-4.0]]}
    samples:
      - {inputs: {shape: [4, 2, 3]}, sequence_length: [4, 2]}
