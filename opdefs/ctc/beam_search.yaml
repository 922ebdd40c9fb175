category: ctc
imports:
  beam_search: opwright.kernels.ctc.beam_search
ops:
  CTCBeamSearchDecoder:
    summary: Finds the likeliest label sequences for each sequence of scores, by beam search.
    description: |
      The last class is the blank. The probability of a label sequence is the sum over the alignments that the beam kept.
      The labels come as one sparse matrix for each of the `top_paths` ranks, with a row for each sequence.
    inputs:
      inputs: {type: T, description: "The logits, `[time, batch, classes]`."}
      sequence_length: {type: int32, description: "How many steps of each sequence count, `[batch]`."}
    outputs:
      decoded_indices: {type: top_paths * int64, description: "For each rank, the sequence and position of each label, `[labels, 2]`."}
      decoded_values: {type: top_paths * int64, description: "For each rank, the labels, `[labels]`."}
      decoded_shape: {type: top_paths * int64, description: "For each rank, the two numbers `[batch, longest]`."}
      log_probability: {type: T, description: "The log probability of each result, `[batch, top_paths]`."}
    attrs:
      beam_width: {type: int, minimum: 1, description: How many prefixes to keep after each step.}
      top_paths: {type: int, minimum: 1, description: How many results to give for each sequence.}
      merge_repeated: {type: bool, default: true, description: "Whether equal neighbours in a result become one label, even if a blank lay between them."}
      T: {type: dtype, allowed: [float32, float64], default: float32}
    traits: [quiet]
    requires:
      rank(inputs) == 3 and shape(sequence_length) == (shape(inputs)[1],): the logits must have three axes, and each sequence a length
      shape(inputs)[2] > 0: there must be at least one class, the blank
      top_paths <= beam_width: top_paths cannot be more than beam_width
    shape: {decoded_indices: "(None, 2)", decoded_values: "(None,)", decoded_shape: "(2,)", log_probability: "(shape(inputs)[1], top_paths)"}
    kernel: beam_search.decode_batch(inputs, sequence_length, beam_width, top_paths, merge_repeated)
    examples:
      - doctest: |
          >>> logits = np.log([[[0.4, 0.6]], [[0.4, 0.6]]])  # Each step favours the blank, but three alignments give [0].
          >>> result = ctc_beam_search_decoder(logits, [2], beam_width=2, top_paths=1)
          >>> result.decoded_values, np.exp(result.log_probability)
          ([array([0])], array([[0.64]]))
    samples:
      - {inputs: {shape: [4, 2, 3]}, sequence_length: [4, 2], beam_width: 3, top_paths: 2}
