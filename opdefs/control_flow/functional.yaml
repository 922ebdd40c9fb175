category: control_flow
imports:
  kernels: opwright.kernels.control_flow.functional
shared:
  - &output_shapes {type: "list[shape]", default: [], description: A hint for other back ends; shapes are inferred.}
  - &results {type: "list[dtype]", description: The dtypes of the results.}
  - &hint {type: string, default: "", description: A hint for other back ends; it has no effect.}
  - &traced {tracing: "opwright.compilation.control_ops:trace_control_op", gradient: none}  # The hook differentiates them.
  - &call
    <<: *traced
    inputs:
      args: {type: Tin, description: The arguments of `f`.}
    outputs:
      output: {type: Tout, description: The results of `f`.}
    attrs:
      Tin: {type: "list[dtype]"}
      Tout: *results
      f: {type: function}
      config: *hint
      config_proto: *hint
      executor_type: *hint
    kernel: kernels.call_function(f, args, Tout)
    samples: opwright.samples.control_flow.functional:call
  - &if
    <<: *traced
    inputs:
      cond: {type: Tcond, description: "A scalar holds unless it is zero or empty text; anything else, unless it is empty."}
      input: {type: Tin, description: The arguments of the chosen branch.}
    outputs:
      output: {type: Tout, description: The results of the chosen branch.}
    attrs:
      Tcond: {type: dtype}
      Tin: {type: "list[dtype]"}
      Tout: *results
      then_branch: {type: function}
      else_branch: {type: function}
      output_shapes: *output_shapes
    kernel: kernels.call_function(then_branch if kernels.is_true(cond) else else_branch, input, Tout)
    samples: opwright.samples.control_flow.functional:if_
  - &case
    <<: *traced
    inputs:
      branch_index: {type: int32, description: An index out of range chooses the last branch.}
      input: {type: Tin, description: The arguments of the chosen branch.}
    outputs:
      output: {type: Tout, description: The results of the chosen branch.}
    attrs:
      Tin: {type: "list[dtype]"}
      Tout: *results
      branches: {type: "list[function]", minimum: 1}
      output_shapes: *output_shapes
    requires:
      rank(branch_index) == 0: the index must be a scalar
    kernel: kernels.call_function(kernels.choose_branch(branch_index, branches), input, Tout)
    samples: opwright.samples.control_flow.functional:case
  - &while
    <<: *traced
    inputs:
      input: {type: T, description: The loop's variables at the start.}
    outputs:
      output: {type: T, description: The loop's variables once `cond` no longer holds.}
    attrs:
      T: {type: "list[dtype]"}
      cond: {type: function}
      body: {type: function, description: "Gives the variables' next values, in the same dtypes."}
      output_shapes: *output_shapes
      parallel_iterations: {type: int, default: 10, description: A hint for other back ends; iterations run in turn.}
    kernel: kernels.run_loop(input, cond, body)
    samples: opwright.samples.control_flow.functional:while_
ops:
  PartitionedCall:
    <<: *call
    summary: Calls a function that has no side effects.
    description: In a graph the function stays whole until it is inlined.
    examples:
      - doctest: |
          >>> partitioned_call([2.0], ["float64"], lambda x: x * x)[0].item()
          4.0

  StatefulPartitionedCall:
    <<: *call
    summary: Calls a function that may read or change state.
    description: In a graph the function stays whole until it is inlined.
    traits: [stateful]
    examples:
      - doctest: |
          >>> stateful_partitioned_call([2.0], ["float64"], lambda x: x * x)[0].item()
          4.0

  StatelessIf:
    <<: *if
    summary: Calls one of two functions that have no side effects, as `cond` decides.
    description: "`opwright.cond` is the convenient form."
    examples:
      - doctest: |
          >>> stateless_if(True, [2.0], ["float64"], neg, exp)[0].item()
          -2.0

  If:
    <<: *if
    summary: Calls one of two functions, as `cond` decides.
    description: Only the chosen function's side effects happen. `opwright.cond` is the convenient form.
    traits: [stateful]
    examples:
      - doctest: |
          >>> if_(False, [0.0], ["float64"], neg, exp)[0].item()
          1.0

  StatelessCase:
    <<: *case
    summary: Calls the function at `branch_index`, of several that have no side effects.
    description: All of them take `input`, and return the dtypes in `Tout`.
    examples:
      - doctest: |
          >>> stateless_case(1, [4.0], ["float64"], [neg, sqrt, exp])[0].item()
          2.0

  Case:
    <<: *case
    summary: Calls the function at `branch_index`.
    description: All of them take `input`, and return the dtypes in `Tout`. Only the chosen one's side effects happen.
    traits: [stateful]
    examples:
      - doctest: |
          >>> case(-1, [4.0], ["float64"], [neg, sqrt])[0].item()
          2.0

  StatelessWhile:
    <<: *while
    summary: Applies `body`, which has no side effects, for as long as `cond` holds.
    description: "`opwright.while_loop` is the convenient form."
    examples:
      - doctest: |
          >>> stateless_while([1], lambda n: n < 100, lambda n: n * 3)[0].item()
          243

  While:
    <<: *while
    summary: Applies `body` for as long as `cond` holds.
    description: The variables keep their dtypes, but their shapes may change. `opwright.while_loop` is the convenient form.
    traits: [stateful]
    examples:
      - doctest: |
          >>> while_([1], lambda n: n < 100, lambda n: n * 3)[0].item()
          243

  ToBool:
    summary: Says whether an array counts as true, as the condition of `If` or `While` does.
    inputs:
      input: {type: T, description: "An array of any shape. A scalar is true unless it is zero or empty text, and any other unless it has no elements."}
    outputs:
      output: {type: bool, description: "The answer, as a scalar."}
    attrs:
      T: {type: dtype, allowed: [number, bool, string]}
    shape: ()
    kernel: kernels.is_true(input)
    examples:
      - {args: {input: [0]}, returns: true}
      - {args: {input: 0}, returns: false}
