category: control_flow
shared:
  - &count {type: int, description: A setting of TensorFlow's queue of requests; it has no effect.}
  - &counts {<<: *count, type: "list[int]", default: []}
  - &text {<<: *count, type: string, default: ""}
ops:
  BatchFunction:
    summary: Calls a function that TensorFlow Serving would give several requests at once.
    description: Each call runs at once and by itself, as `StatefulPartitionedCall` does.
    inputs:
      in_tensors: {type: Tin, description: "The function's first arguments, each `[batch, ...]`."}
      captured_tensors: {type: Tcaptured, description: "Its other arguments, of any shape."}
    outputs:
      out_tensors: {type: Tout, description: "Its results, each `[batch, ...]`."}
    attrs:
      f: {type: function, description: The function.}
      num_batch_threads: *count
      max_batch_size: *count
      batch_timeout_micros: *count
      max_enqueued_batches: {<<: *count, default: 10}
      allowed_batch_sizes: *counts
      container: *text
      shared_name: *text
      batching_queue: *text
      low_priority_max_batch_size: {<<: *count, default: 0}
      low_priority_batch_timeout_micros: {<<: *count, default: 0}
      low_priority_allowed_batch_sizes: *counts
      low_priority_max_enqueued_batches: {<<: *count, default: 0}
      mixed_priority_policy: {<<: *text, default: low_priority_padding_with_max_batch_size}
      batch_padding_policy: {<<: *text, default: PAD_UP}
      Tin: {type: "list[dtype]", minimum: 1}
      Tcaptured: {type: "list[dtype]"}
      Tout: {type: "list[dtype]", minimum: 1, description: The dtypes of the results.}
      enable_large_batch_splitting: {<<: *count, type: bool, default: false}
    traits: [stateful]
    decomposition: StatefulPartitionedCall([*in_tensors, *captured_tensors], Tout, f)
    tracing: opwright.graph.control.serving:trace_batch_function
    examples:
      - doctest: |
          >>> batch_function([[1.0, 2.0]], [3.0], lambda x, y: x * y, 1, 8, 0, Tout=["float64"])
          [array([3., 6.])]
    samples: opwright.samples.control_flow.serving:batch_function
