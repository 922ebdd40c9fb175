category: rnn
imports:
  rules: opwright.rules.rnn.cells
shared:
  - &floats {type: dtype, allowed: [float16, float32, float64]}
  - &peephole {type: T, description: "The weight of the cell's state in one gate, `[cells]`. It is used only with `use_peephole`."}
  - &lstm_inputs
    x: {type: T, description: "The input, `[batch, features]`. An op that takes many steps has a time axis first."}
    cs_prev: {type: T, description: "The state of the cells, `[batch, cells]`."}
    h_prev: {type: T, description: "The previous output, `[batch, cells]`."}
    w: {type: T, description: "The weights of `x` and then `h_prev` in the four gates, `[features + cells, 4 * cells]`."}
    wci: *peephole
    wcf: *peephole
    wco: *peephole
    b: {type: T, description: "The biases of the four gates, `[4 * cells]`."}
  - &lstm_outputs
    i: {type: T, description: "The input gate, `[batch, cells]` for each step."}
    cs: {type: T, description: "The new state, `[batch, cells]` for each step."}
    f: {type: T, description: "The forget gate, `[batch, cells]` for each step."}
    o: {type: T, description: "The output gate, `[batch, cells]` for each step."}
    ci: {type: T, description: "The candidate for the state, `[batch, cells]` for each step."}
    co: {type: T, description: "The `tanh` of the new state, `[batch, cells]` for each step."}
    h: {type: T, description: "The output, `[batch, cells]` for each step."}
  - &cell_clip {type: float, default: 3.0, description: "The largest size of the state, if it is positive."}
  - &lstm_attrs
    forget_bias: {type: float, default: 1.0, description: What is added to the forget gate's bias.}
    cell_clip: *cell_clip
    use_peephole: {type: bool, default: false}
    T: *floats
  - &state {x: {shape: [2, 3]}, h_prev: {shape: [2, 2]}}
  - &lstm_sample
    <<: *state
    cs_prev: {shape: [2, 2], range: [-0.5, 0.5]}
    w: {shape: [5, 8], range: [-0.5, 0.5]}
    wci: {shape: [2]}
    wcf: {shape: [2]}
    wco: {shape: [2]}
    b: {shape: [8]}
  - &matrices
    rank(x) == 2 and rank(h_prev) == 2: the input and the state must be matrices
  - &one_state
    shape(cs_prev) == shape(h_prev): "`cs_prev` and `h_prev` must have one shape"
  - &block
    inputs:
      <<: [{seq_len_max: {type: int64, static: true, description: "How many steps to take, a scalar. The results are zero after that."}}, *lstm_inputs]
    outputs: *lstm_outputs
    traits: [quiet]
    requires:
      <<: *one_state
      rank(x) == 3 and rank(h_prev) == 2 and rank(seq_len_max) == 0: "`x` must be `[time, batch, features]`, the state a matrix and the length a scalar"
    shape: "[(shape(x)[0], *merge(shape(h_prev), shape(cs_prev))) for _ in range(7)]"
    samples:
      - {<<: *lstm_sample, x: {shape: [3, 2, 3]}, seq_len_max: 2}
ops:
  LSTMBlockCell:
    summary: Takes one step of a long short-term memory layer.
    description: |
      The columns of `w` and `b` are those of the input gate `i`, the candidate `ci`, the forget gate `f` and the
      output gate `o`. The new state is `cs = i * ci + f * cs_prev`, and the output `h = o * co`, where `co = tanh(cs)`.
    inputs: *lstm_inputs
    outputs: *lstm_outputs
    attrs: *lstm_attrs
    traits: [quiet]
    requires:
      <<: [*matrices, *one_state]
    shape: "[merge(shape(h_prev), shape(cs_prev)) for _ in range(7)]"
    decomposition: rules.lstm_step(x, cs_prev, h_prev, w, (wci, wcf, wco) if use_peephole else None, b, forget_bias, cell_clip, "icfo")
    examples:
      - doctest: |
          >>> step = lstm_block_cell([[1.0]], [[2.0]], [[0.0]], np.zeros((2, 4)), [0.0], [0.0], [0.0], np.zeros(4), 0.0)
          >>> step.cs
          array([[1.]])
    samples: [*lstm_sample]

  BlockLSTM:
    <<: *block
    summary: Runs `LSTMBlockCell` along the first axis of `x`.
    description: Each result holds that of every step.
    attrs: *lstm_attrs
    decomposition: rules.run_lstm(seq_len_max, x, cs_prev, h_prev, w, (wci, wcf, wco) if use_peephole else None, b, forget_bias, cell_clip, "icfo")
    examples:
      - doctest: |
          >>> x, unused = np.ones((3, 1, 1)), [[0.0]] * 3
          >>> block_lstm(2, x, [[2.0]], [[0.0]], np.zeros((2, 4)), *unused, np.zeros(4), 0.0).cs.ravel()
          array([1. , 0.5, 0. ])

  BlockLSTMV2:
    <<: *block
    summary: Runs a long short-term memory layer whose weights are laid out as in Keras.
    description: It is `BlockLSTM` with no forget bias, and with the forget gate's columns before the candidate's.
    attrs:
      cell_clip: {<<: *cell_clip, default: 0.0}
      use_peephole: {type: bool, default: false}
      T: *floats
    decomposition: rules.run_lstm(seq_len_max, x, cs_prev, h_prev, w, (wci, wcf, wco) if use_peephole else None, b, 0.0, cell_clip, "ifco")
    examples:
      - doctest: |
          >>> x, unused = np.ones((3, 1, 1)), [[0.0]] * 3
          >>> block_lstmv2(2, x, [[2.0]], [[0.0]], np.zeros((2, 4)), *unused, np.zeros(4)).cs.ravel()
          array([1. , 0.5, 0. ])

  GRUBlockCell:
    summary: Takes one step of a gated recurrent layer.
    description: The reset gate `r` scales `h_prev` on its way into the candidate `c`. The update gate `u` is the share of `h_prev` in `h`.
    inputs:
      x: {type: T, description: "The input, `[batch, features]`."}
      h_prev: {type: T, description: "The previous output, `[batch, cells]`."}
      w_ru: {type: T, description: "The weights of `x` and then `h_prev` in the two gates, `[features + cells, 2 * cells]`."}
      w_c: {type: T, description: "Their weights in the candidate, `[features + cells, cells]`."}
      b_ru: {type: T, description: "The biases of the two gates, `[2 * cells]`."}
      b_c: {type: T, description: "The bias of the candidate, `[cells]`."}
    outputs:
      r: {type: T, description: "The reset gate, `[batch, cells]`."}
      u: {type: T, description: "The update gate, `[batch, cells]`."}
      c: {type: T, description: "The candidate, `[batch, cells]`."}
      h: {type: T, description: "The output, `[batch, cells]`."}
    attrs: {T: *floats}
    traits: [quiet]
    requires: *matrices
    shape: "[shape(h_prev) for _ in range(4)]"
    decomposition: |
      reset, update = Split(1, Sigmoid(BiasAdd(MatMul(ConcatV2([x, h_prev], 1), w_ru), b_ru)), 2)
      candidate = Tanh(BiasAdd(MatMul(ConcatV2([x, reset * h_prev], 1), w_c), b_c))
      reset, update, candidate, update * (h_prev - candidate) + candidate
    examples:
      - args: {x: [[1.0]], h_prev: [[2.0]], w_ru: [[0.0, 0.0], [0.0, 0.0]], w_c: [[0.0], [0.0]], b_ru: [0.0, 0.0], b_c: [0.0]}
        returns: {r: [[0.5]], u: [[0.5]], c: [[0.0]], h: [[1.0]]}
    samples:
      - {<<: *state, w_ru: {shape: [5, 4]}, w_c: {shape: [5, 2]}, b_ru: {shape: [4]}, b_c: {shape: [2]}}
