category: math
imports:
  axes: opwright.kernels.shared.axes
  kernels: opwright.kernels.math.sequences
ops:
  Range:
    summary: Counts from `start` towards `limit` in steps of `delta`.
    description: The limit itself is left out. A step that is zero, or leads away from the limit, is an error.
    inputs:
      start: {type: Tidx, static: true, description: The first number.}
      limit: {type: Tidx, static: true, description: The number to stop before.}
      delta: {type: Tidx, static: true, description: "The step, which may be negative."}
    outputs:
      output: {type: Tidx, description: A vector of `ceil((limit - start) / delta)` numbers.}
    attrs:
      Tidx: {type: dtype, allowed: [floating, signed, uint16, uint32, uint64], default: int32}
    requires:
      shape(start) in ((), (1,)) and shape(limit) in ((), (1,)) and shape(delta) in ((), (1,)):
        each input must be a single number
    shape: (kernels.range_length(axes.unwrap_number(start), axes.unwrap_number(limit), axes.unwrap_number(delta), Tidx),)
    kernel: kernels.arange(start, limit, delta)
    gradient:
      start: Reshape(Sum(grad, 0), shape(start))
      limit: none
      delta: Reshape(Sum(grad * Cumsum(OnesLike(output), 0, True), 0), shape(delta))
    examples:
      - {args: {start: 3, limit: 12, delta: 4}, returns: [3, 7, 11]}
    samples:
      - {start: 1, limit: 8, delta: {choices: [2, 3]}}
      - {start: [1], limit: [8], delta: [2]}

  LinSpace:
    summary: Spaces `num` numbers evenly from `start` to `stop`.
    description: Both ends are included exactly. A single number is `start`.
    inputs:
      start: {type: T, description: "The first number, a scalar."}
      stop: {type: T, description: "The last number, a scalar."}
      num: {type: Tidx, static: true, description: "How many numbers to give, a positive scalar."}
    outputs:
      output: {type: T, description: "The numbers, `[num]`."}
    attrs:
      T: {type: dtype, allowed: [floating]}
      Tidx: {type: dtype, allowed: [int32, int64], default: int32}
    traits: [quiet]
    requires:
      rank(start) == 0 and rank(stop) == 0 and rank(num) == 0: all three inputs must be scalars
      num > 0: "`num` must be positive"
    shape: (num,)
    kernel: kernels.linspace(start, stop, num.item())
    gradient:
      start: Sum(grad * LinSpace(OnesLike(start), ZerosLike(start), num), 0)
      stop: Sum(grad * LinSpace(ZerosLike(stop), OnesLike(stop), num), 0)
    examples:
      - {args: {start: 0.0, stop: 1.0, num: 5}, returns: [0.0, 0.25, 0.5, 0.75, 1.0]}
    samples:
      - {start: {shape: []}, stop: {shape: []}, num: {choices: [1, 2, 5]}}
