category: control_flow
imports:
  kernels: opwright.kernels.control_flow.effects
ops:
  Assert:
    summary: Raises an error that shows `data`, unless `condition` holds.
    description: It is stateful, so a compiled function keeps it though nothing uses a result.
    inputs:
      condition: {type: bool, description: A single boolean.}
      data: {type: T, description: The arrays that the error shows.}
    attrs:
      T: {type: "list[dtype]", minimum: 1}
      summarize: {type: int, default: 3, description: How many elements of each array to show; negative for all.}
    traits: [stateful]
    requires:
      size(condition) == 1: the condition must be a single value
    kernel: kernels.check_condition(condition, data, summarize)
    examples:
      - doctest: |
          >>> assert_(False, ["too large:", [7, 8]])
          Traceback (most recent call last):
          opwright.core.errors.OpValueError: Assert: assertion failed: [too large:] [7 8]
    samples:
      - {condition: true}

  NoOp:
    summary: Does nothing.
    description: In a graph it gathers control dependencies, so that fetching one node runs several.
    kernel: (None)
    examples:
      - doctest: |
          >>> no_op() is None
          True
