category: array
imports:
  kernels: opwright.kernels.array.partitioning
  rules: opwright.rules.array.partitioning
ops:
  DynamicPartition:
    summary: Deals the slices of `data` out to `num_partitions` arrays, by a label on each.
    description: Each array keeps its slices in their original order, along one leading axis.
    inputs:
      data: {type: T, description: The array to deal out. Its shape starts with that of `partitions`.}
      partitions: {type: int32, description: For each slice the number of its array. It has the leading axes of `data`.}
    outputs:
      outputs: {type: num_partitions * T, description: "For each partition, `[slices in it, *data.shape[partitions.ndim:]]`."}
    attrs:
      num_partitions: {type: int, minimum: 1}
      T: {type: dtype}
    requires:
      shape(data)[:rank(partitions)] == shape(partitions): the shape of data must start with that of partitions
    shape: (None, *shape(data)[rank(partitions):])
    kernel: kernels.partition(data, partitions, num_partitions)
    gradient:
      data: rules.partition_gradient(grad, data, partitions)
    examples:
      - {args: {data: [10, 20, 30], partitions: [1, 0, 1], num_partitions: 2}, returns: [[20], [10, 30]]}
    samples:
      - {data: {shape: [3, 2]}, partitions: {choices: [1, [2, 0, 2], [[0, 1], [1, 2], [0, 0]]]}, num_partitions: {choices: [3, 6]}}

  DynamicStitch: &stitch
    summary: Merges the slices of several arrays into one, each at its own index.
    description: |
      The result reaches to the largest index, and is zero where no slice goes. Of several slices with one index the
      last stays, and it alone has a gradient. It can undo `DynamicPartition`.
    inputs:
      indices: {type: N * int32, description: Each has the leading axes of the matching array in `data`.}
      data: {type: N * T, description: "The slices. `data[i]` is `[*indices[i].shape, *slice]`, where all share the shape `slice`."}
    outputs:
      merged: {type: T, description: "`[largest index + 1, *slice]`."}
    attrs:
      N: {type: int, minimum: 1}
      T: {type: dtype}
    shape: (None, *kernels.slice_shape(indices, data))
    kernel: kernels.stitch(indices, data)
    gradient:
      data: rules.stitch_gradient(grad, indices)
    examples:
      - {args: {indices: [[1], [0, 2]], data: [[20], [10, 30]]}, returns: [10, 20, 30]}
    samples:
      - {indices: [1, [0, 4], [[2, 0]]], data: [{shape: [2]}, {shape: [2, 2]}, {shape: [1, 2, 2]}]}

  ParallelDynamicStitch:
    <<: *stitch
    description: It is `DynamicStitch` under the name that graphs use when no index is repeated.
