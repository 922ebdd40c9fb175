category: random
imports:
  distributions: opwright.kernels.shared.distributions
  stateful: opwright.kernels.random.stateful
  rules: opwright.rules.random.stateful
shared:
  - &integer_type {type: dtype, allowed: [int32, int64]}
  - &seeds
    seed:
      type: int
      default: 0
      description: >
        If this or `seed2` is not zero, successive calls follow one sequence, the same in every process;
        `opwright.restart_random_streams()` starts it again. Otherwise the draws cannot be repeated.
    seed2: {type: int, default: 0, description: The second half of the seed.}
  - &shape {type: T, static: true, description: "The shape of the result, as a vector."}
  - &shape_condition {rank(shape) == 1: the shape must be a vector}
  - &draw
    inputs: {shape: *shape}
    outputs:
      output: {type: dtype, description: "The draws, of the given `shape`."}
    attrs:
      <<: *seeds
      dtype: {type: dtype, allowed: [floating]}
      T: *integer_type
    traits: [random, stateful]
    requires: *shape_condition
    shape: shape
    samples:
      - {shape: {choices: [[], [5], [2, 3]]}}
ops:
  RandomUniform:
    <<: *draw
    summary: Draws floats evenly from [0, 1).
    description: One is never drawn, even in the narrowest dtypes.
    kernel: distributions.draw_uniform(stateful.open_stream(seed, seed2, "uniform", dtype), value(shape), dtype)
    examples:
      - doctest: |
          >>> draws = random_uniform([100], "float32")
          >>> bool(0 <= draws.min() < draws.max() < 1)
          True

  RandomStandardNormal:
    <<: *draw
    summary: Draws from the normal distribution with mean 0 and standard deviation 1.
    description: Scale and shift the result for any other normal distribution.
    kernel: distributions.draw_normal(stateful.open_stream(seed, seed2, "normal", dtype), value(shape), dtype)
    examples:
      - doctest: |
          >>> bool(0.9 < random_standard_normal([10000], "float64").std() < 1.1)
          True

  TruncatedNormal:
    <<: *draw
    summary: Draws from the standard normal distribution, leaving out values beyond 2 either way.
    description: What remains has a standard deviation of about 0.88.
    kernel: distributions.draw_truncated_normal(stateful.open_stream(seed, seed2, "truncated", dtype), value(shape), dtype)
    examples:
      - doctest: |
          >>> bool(abs(truncated_normal([1000], "float32")).max() < 2)
          True

  RandomUniformInt:
    <<: *draw
    summary: Draws integers from `minval` up to but excluding `maxval`.
    description: Draws are remainders of random words, so low values are favoured a little if the span nears the dtype's own.
    inputs:
      shape: *shape
      minval: {type: Tout, description: "The least value that can be drawn, a scalar."}
      maxval: {type: Tout, description: "One more than the greatest, a scalar."}
    outputs:
      output: {type: Tout, description: "The draws, of the given `shape`."}
    attrs:
      <<: *seeds
      Tout: *integer_type
      T: *integer_type
    requires:
      <<: *shape_condition
      rank(minval) == 0 and rank(maxval) == 0: the bounds must be scalars
    kernel: distributions.draw_integers(stateful.open_stream(seed, seed2, "uniform", Tout), value(shape), minval, maxval)
    examples:
      - doctest: |
          >>> sorted(set(random_uniform_int([1000], 1, 4).tolist()))
          [1, 2, 3]
    samples:
      - {shape: [2, 3], minval: -3, maxval: 9}

  Multinomial:
    summary: Draws class indices, with probabilities given by the softmax of each row of logits.
    description: A class whose logit is minus infinity is never drawn. A row with no other class, or with NaN, is an error.
    inputs:
      logits: {type: T, description: "Unnormalised log probabilities, `[batch, classes]`."}
      num_samples: {type: int32, static: true, description: "How many to draw for each row, with replacement."}
    outputs:
      output: {type: output_dtype, description: "The classes that were drawn, `[batch, num_samples]`."}
    attrs:
      <<: *seeds
      T: {type: dtype, allowed: [floating, integer]}
      output_dtype: {type: dtype, allowed: [int32, int64], default: int64}
    traits: [random, stateful, quiet]
    requires:
      rank(logits) == 2 and shape(logits)[1] > 0: the logits must be a matrix with at least one class
      rank(num_samples) == 0 and num_samples >= 0: "`num_samples` must be a scalar, and not negative"
    shape: (shape(logits)[0], num_samples)
    kernel: distributions.draw_categorical(stateful.open_stream(seed, seed2, "categorical"), logits, value(num_samples))
    examples:
      - {args: {logits: [[0.0, 1000.0], [1000.0, 0.0]], num_samples: 3}, returns: [[1, 1, 1], [0, 0, 0]]}
    samples:
      - {logits: {shape: [2, 3]}, num_samples: {choices: [0, 4]}}

  RandomShuffle:
    summary: Puts the slices along the first axis in a random order.
    description: Every order is equally likely, and each slice stays whole. Asking for the gradient is an error if two slices are equal.
    inputs:
      value: {type: T, description: "The slices to shuffle, along the first axis."}
    outputs:
      output: {type: T, description: "The slices in their new order, in the shape of `value`."}
    attrs:
      <<: *seeds
      T: {type: dtype}
    traits: [random, stateful]
    shape: shape(value)
    kernel: distributions.shuffle(stateful.open_stream(seed, seed2, "shuffle"), value)
    gradient:
      value: rules.shuffle_gradient(grad, value, output)
    samples:
      - {value: {shape: [5]}, seed: 1}
      - {value: {shape: [4, 2, 3]}, seed: 2, seed2: 3}
    examples:
      - doctest: |
          >>> sorted(random_shuffle([3, 1, 2]).tolist())
          [1, 2, 3]
