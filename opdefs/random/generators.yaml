category: random
imports:
  kernels: opwright.kernels.random.generators
shared:
  - &state {type: resource, description: "The handle of the state: an int64 variable, `[3]`, of two words of counter and one of key."}
  - &algorithm {type: int32, description: "A scalar: 1 for Philox, or 3 to leave the choice open."}
  - &delta {type: uint64, description: "How many numbers are about to be drawn, as a scalar. The counter moves by 256 for each."}
ops:
  RngReadAndSkip:
    summary: Gives the state of a `tf.random.Generator`, and moves it past the numbers that will be drawn from it.
    inputs: {resource: *state, alg: *algorithm, delta: *delta}
    outputs:
      value: {type: int64, description: "The state before the call, `[3]`."}
    traits: [stateful]
    requires:
      rank(alg) == 0 and rank(delta) == 0: the algorithm and delta must be scalars
    shape: (3,)
    kernel: kernels.read_and_skip(resource, alg, delta)
    gradient: none
    examples:
      - doctest: |
          >>> state = ow.Variable(np.int64([5, 0, 7]))
          >>> rng_read_and_skip(state.handle, 1, 2).tolist(), rng_read_and_skip(state.handle, 1, 2).tolist()
          ([5, 0, 7], [517, 0, 7])
    samples: opwright.samples.random.generators:read_and_skip

  RngSkip:
    summary: Moves the state of a `tf.random.Generator` on.
    description: It is the older form of `RngReadAndSkip`, with no result.
    inputs: {resource: *state, algorithm: {<<: *algorithm, type: int64}, delta: {<<: *delta, type: int64}}
    traits: [stateful]
    requires:
      rank(algorithm) == 0 and rank(delta) == 0: the algorithm and delta must be scalars
    kernel: kernels.read_and_skip(resource, algorithm, delta)
    examples:
      - doctest: |
          >>> state = ow.Variable(np.int64([5, 0, 7]))
          >>> rng_skip(state.handle, 1, 2)
          >>> read_variable_op(state.handle, "int64").tolist()
          [517, 0, 7]
    samples: opwright.samples.random.generators:skip
