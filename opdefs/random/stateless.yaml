category: random
imports:
  distributions: opwright.kernels.shared.distributions
  stateless: opwright.kernels.random.stateless
shared:
  - &output {type: dtype, description: "The draws, of the given `shape`."}
  - &float_type {type: dtype, allowed: [floating], default: float32}
  - &size_type {type: dtype, allowed: [int32, int64], default: int32}
  - &seed_type {type: dtype, allowed: [int32, int64], default: int64}
  - &seed {type: Tseed, description: "Two integers, which decide the result."}
  - &seed_condition {"shape(seed) == (2,)": the seed must be two integers}
  - &shape_condition {rank(shape) == 1: the shape must be a vector}
  - &bounds_condition {rank(minval) == 0 and rank(maxval) == 0: the bounds must be scalars}
  - &seeded_inputs
    shape: {type: T, static: true, description: "The shape of the result, as a vector."}
    seed: *seed
  - &keyed_inputs
    shape: {type: Tshape, static: true, description: "The shape of the result, as a vector."}
    key: {type: uint64, description: "A vector of one key, as `StatelessRandomGetKeyCounter` makes it."}
    counter: {type: uint64, description: "The lower and the upper half of the 128-bit place in the key's stream."}
    alg: {type: int32, description: "The generator: 1 for Philox, or 3 for the default, which is Philox."}
  - &bounds
    minval: {type: dtype, description: The least value that can be drawn.}
    maxval: {type: dtype, description: One more than the greatest.}
  - &seeded_conditions
    <<: [*shape_condition, *seed_condition]
  - &keyed_conditions
    <<: *shape_condition
    shape(key) == (1,): the key must be a vector of one integer
    rank(counter) == 1 and shape(counter)[0] >= 2: the counter must be a vector of at least two integers
    rank(alg) == 0: "`alg` must be a scalar"
  - &seeded
    description: The same seed always gives the same numbers, and they are the ones that TensorFlow draws.
    inputs: *seeded_inputs
    outputs: {output: *output}
    attrs: {dtype: *float_type, T: *size_type, Tseed: *seed_type}
    traits: [random]
    requires: *seeded_conditions
    shape: shape
    samples:
      - {shape: {choices: [[], [5], [2, 3]]}, seed: [1, 2]}
  - &keyed
    description: The same key and counter always give the same numbers, and they are the ones that TensorFlow draws.
    inputs: *keyed_inputs
    outputs: {output: *output}
    attrs: {dtype: *float_type, Tshape: *size_type}
    traits: [random]
    requires: *keyed_conditions
    shape: shape
    samples:
      - {shape: {choices: [[], [5], [2, 3]]}, key: [7], counter: [0, 1], alg: {choices: [1, 3]}}
ops:
  StatelessRandomUniform:
    <<: *seeded
    summary: Draws floats evenly from [0, 1), as a pure function of a seed.
    kernel: distributions.draw_uniform(stateless.open_seeded_stream(seed), value(shape), dtype)
    examples:
      - {args: {shape: [2], seed: [1, 2]}, returns: [0.8440604, 0.19204533]}

  StatelessRandomNormal:
    <<: *seeded
    summary: Draws from the standard normal distribution, as a pure function of a seed.
    kernel: distributions.draw_normal(stateless.open_seeded_stream(seed), value(shape), dtype)
    examples:
      - {args: {shape: [2], seed: [1, 2]}, returns: [0.5441101, 0.20738031]}

  StatelessRandomUniformInt:
    <<: *seeded
    summary: Draws integers from `minval` up to but excluding `maxval`, as a pure function of a seed.
    inputs: {<<: [*seeded_inputs, *bounds]}
    attrs:
      dtype: {type: dtype, allowed: [int32, int64]}
      T: {type: dtype, allowed: [int32, int64]}
      Tseed: *seed_type
    requires:
      <<: [*seeded_conditions, *bounds_condition]
    kernel: distributions.draw_integers(stateless.open_seeded_stream(seed), value(shape), minval, maxval)
    examples:
      - {args: {shape: [4], seed: [1, 2], minval: 1, maxval: 7}, returns: [1, 1, 6, 4]}
    samples:
      - {shape: [2, 3], seed: [1, 2], minval: -3, maxval: 9}

  StatelessRandomGetKeyCounter:
    summary: Turns a seed into the key and counter that the V2 stateless ops take.
    description: With them, a V2 op draws what its older form draws from the seed itself.
    inputs: {seed: *seed}
    outputs:
      key: {type: uint64, description: "The key, a vector of one integer."}
      counter: {type: uint64, description: The lower and the upper half of the counter.}
    attrs: {Tseed: *seed_type}
    requires: *seed_condition
    shape: {key: "(1,)", counter: "(2,)"}
    kernel: stateless.derive_key_and_counter(seed)
    examples:
      - {args: {seed: [1, 2]}, returns: {key: [10413732777507651514], counter: [0, 17830669156045600267]}}
    samples:
      - {seed: {shape: [2]}}

  StatelessRandomGetAlg:
    summary: Gives the number of the generator that the V2 stateless ops should use.
    description: It is always 1, for Philox.
    outputs:
      alg: {type: int32, description: "The number of the generator, a scalar."}
    shape: ()
    kernel: "1"
    examples:
      - {args: {}, returns: 1}

  StatelessRandomUniformV2:
    <<: *keyed
    summary: Draws floats evenly from [0, 1), as a pure function of a key and a counter.
    kernel: distributions.draw_uniform(stateless.open_keyed_stream(key, counter, alg), value(shape), dtype)
    examples:
      - {args: {shape: [2], key: [7], counter: [0, 0], alg: 1}, returns: [0.7537285, 0.0779376]}

  StatelessRandomNormalV2:
    <<: *keyed
    summary: Draws from the standard normal distribution, as a pure function of a key and a counter.
    kernel: distributions.draw_normal(stateless.open_keyed_stream(key, counter, alg), value(shape), dtype)
    examples:
      - {args: {shape: [2], key: [7], counter: [0, 0], alg: 1}, returns: [0.3536911, 0.6635877]}

  StatelessRandomUniformIntV2:
    <<: *keyed
    summary: Draws integers from `minval` up to but excluding `maxval`, as a pure function of a key and a counter.
    inputs: {<<: [*keyed_inputs, *bounds]}
    attrs:
      dtype: {type: dtype, allowed: [int32, int64, uint32, uint64]}
      Tshape: *size_type
    requires:
      <<: [*keyed_conditions, *bounds_condition]
    kernel: distributions.draw_integers(stateless.open_keyed_stream(key, counter, alg), value(shape), minval, maxval)
    examples:
      - {args: {shape: [4], key: [7], counter: [0, 0], alg: 1, minval: 1, maxval: 7}, returns: [2, 3, 4, 2]}
    samples:
      - {shape: [2, 3], key: [7], counter: [0, 1], alg: 1, minval: 3, maxval: 9}
