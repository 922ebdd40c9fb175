category: resource_variable
imports:
  parts: opwright.kernels.resource_variable.parts
shared:
  - &resource {type: resource, description: The variable.}
  - &index {type: dtype, allowed: [int32, int64]}
  - &by_rows
    description: |
      Where an index repeats, its updates take effect in order. If one is out of range, nothing changes.
      The variable is not copied, unless a value that was read from it is still alive.
    inputs:
      resource: *resource
      indices: {type: Tindices, description: "The rows to change, in any shape."}
      updates: {type: dtype, description: "A row for each index, with the axes of `indices` and then those of one row; or one scalar for all."}
    attrs:
      dtype: {type: dtype, allowed: [number], default: contents(resource)}
      Tindices: *index
    traits: [stateful, quiet]
    samples: opwright.samples.resource_variable.parts:scatter
  - &by_coordinates
    description: |
      Where coordinates repeat, their updates take effect in order.
      The variable is not copied, unless a value that was read from it is still alive.
    inputs:
      ref: *resource
      indices: {type: Tindices, description: "Coordinates in the variable's leading axes, `[..., depth]`."}
      updates: {type: T, description: "An element or slice for each vector of coordinates, with the leading axes of `indices` and then those of one slice."}
    attrs: &coordinate_attrs
      T: {type: dtype, allowed: [number], default: contents(ref)}
      Tindices: *index
      use_locking: {type: bool, default: true, description: "It has no effect: the variable is always locked."}
      bad_indices_policy:
        type: string
        default: ""
        allowed: ["", DEFAULT, ERROR, IGNORE]
        description: With `IGNORE`, coordinates that are out of range are skipped instead of refused.
    traits: [stateful, quiet]
    requires:
      rank(indices) >= 1: the indices must have at least one axis
    samples: opwright.samples.resource_variable.parts:scatter_nd
ops:
  ResourceGather:
    summary: Picks rows of a variable by index.
    description: It is `GatherV2` of the variable's value, along the first axis after the batch axes.
    inputs:
      resource: *resource
      indices: {type: Tindices, description: "The rows to pick, in any shape that starts with the batch axes."}
    outputs:
      output: {type: dtype, description: "The rows, with the axes of `indices` and then those of one row."}
    attrs:
      batch_dims: {type: int, default: 0, minimum: 0, description: How many leading axes the variable and `indices` share.}
      validate_indices: {type: bool, default: true, description: "It has no effect: indices are always checked."}
      dtype: {type: dtype}
      Tindices: *index
    traits: [stateful, reads_state]
    shape: parts.infer_gathered_shape(shape(contents(resource)), shape(indices), batch_dims)
    kernel: parts.gather(resource, dtype, indices, batch_dims)
    decomposition: GatherV2(ReadVariableOp(resource, dtype), indices, batch_dims, batch_dims)
    examples:
      - doctest: |
          >>> resource_gather(ow.Variable([10, 20, 30]), [2, 0], "int64").tolist()
          [30, 10]
    samples: opwright.samples.resource_variable.parts:gather

  ResourceGatherNd:
    summary: Picks elements or slices of a variable by their coordinates.
    description: It is `GatherNd` of the variable's value.
    inputs:
      resource: *resource
      indices: {type: Tindices, description: "Coordinates in the variable's leading axes, `[..., depth]`."}
    outputs:
      output: {type: dtype, description: "The slices, with the leading axes of `indices` and then those of one slice."}
    attrs:
      dtype: {type: dtype}
      Tindices: *index
    traits: [stateful, reads_state]
    shape: shape(indices)[:-1] + shape(contents(resource))[shape(indices)[-1]:]
    kernel: parts.gather_nd(resource, dtype, indices)
    decomposition: GatherNd(ReadVariableOp(resource, dtype), indices)
    examples:
      - doctest: |
          >>> resource_gather_nd(ow.Variable([[1, 2], [3, 4]]), [[1, 0], [0, 1]], "int64").tolist()
          [3, 2]
    samples: opwright.samples.resource_variable.parts:gather_nd

  ResourceScatterUpdate:
    <<: *by_rows
    summary: Replaces rows of a variable.
    attrs:
      dtype: {type: dtype, default: contents(resource)}
      Tindices: *index
    traits: [stateful]
    kernel: resource.update(dtype, parts.scatter, indices, updates)
    examples:
      - doctest: |
          >>> table = ow.Variable([8, 8, 8])
          >>> resource_scatter_update(table, [2, 0, 2], [1, 2, 3])
          >>> table.numpy().tolist()
          [2, 8, 3]

  ResourceScatterAdd:
    <<: *by_rows
    summary: Adds to rows of a variable.
    traits: [stateful, quiet, accumulates]
    kernel: resource.update(dtype, parts.scatter, indices, updates, np.add)
    examples:
      - doctest: |
          >>> table = ow.Variable([8, 8, 8])
          >>> resource_scatter_add(table, [2, 0, 2], [1, 2, 3])
          >>> table.numpy().tolist()
          [10, 8, 12]

  ResourceScatterSub:
    <<: *by_rows
    summary: Subtracts from rows of a variable.
    traits: [stateful, quiet, accumulates]
    kernel: resource.update(dtype, parts.scatter, indices, updates, np.subtract)
    examples:
      - doctest: |
          >>> table = ow.Variable([8, 8, 8])
          >>> resource_scatter_sub(table, [2, 0, 2], [1, 2, 3])
          >>> table.numpy().tolist()
          [6, 8, 4]

  ResourceScatterMul:
    <<: *by_rows
    summary: Multiplies rows of a variable.
    kernel: resource.update(dtype, parts.scatter, indices, updates, np.multiply)
    examples:
      - doctest: |
          >>> table = ow.Variable([8, 8, 8])
          >>> resource_scatter_mul(table, [2, 0, 2], 2)
          >>> table.numpy().tolist()
          [16, 8, 32]

  ResourceScatterDiv:
    <<: *by_rows
    summary: Divides rows of a variable, rounding integers toward zero.
    kernel: resource.update(dtype, parts.scatter, indices, updates, np.divide)
    examples:
      - doctest: |
          >>> table = ow.Variable([8, 8, 8])
          >>> resource_scatter_div(table, [2, 0, 2], [2, -3, 2])
          >>> table.numpy().tolist()
          [-2, 8, 2]

  ResourceScatterMin:
    <<: *by_rows
    summary: Lowers the elements in rows of a variable to at most their updates.
    attrs: &ordered
      dtype: {type: dtype, allowed: [floating, integer], default: contents(resource)}
      Tindices: *index
    kernel: resource.update(dtype, parts.scatter, indices, updates, np.minimum)
    examples:
      - doctest: |
          >>> table = ow.Variable([8, 8, 8])
          >>> resource_scatter_min(table, [2, 0, 2], [1, 9, 3])
          >>> table.numpy().tolist()
          [8, 8, 1]

  ResourceScatterMax:
    <<: *by_rows
    summary: Raises the elements in rows of a variable to at least their updates.
    attrs: *ordered
    kernel: resource.update(dtype, parts.scatter, indices, updates, np.maximum)
    examples:
      - doctest: |
          >>> table = ow.Variable([8, 8, 8])
          >>> resource_scatter_max(table, [2, 0, 2], [1, 9, 3])
          >>> table.numpy().tolist()
          [9, 8, 8]

  ResourceScatterNdUpdate:
    <<: *by_coordinates
    summary: Replaces elements or slices of a variable.
    attrs:
      <<: *coordinate_attrs
      T: {type: dtype, default: contents(ref)}
    traits: [stateful]
    kernel: ref.update(T, parts.scatter_nd, indices, updates, None, bad_indices_policy)
    examples:
      - doctest: |
          >>> grid = ow.Variable([[1, 1], [1, 1]])
          >>> resource_scatter_nd_update(grid, [[0, 1], [1, 0]], [5, 6])
          >>> grid.numpy().tolist()
          [[1, 5], [6, 1]]

  ResourceScatterNdAdd:
    <<: *by_coordinates
    summary: Adds to elements or slices of a variable.
    attrs:
      <<: *coordinate_attrs
      T: {type: dtype, allowed: [number, bool], default: contents(ref)}
    traits: [stateful, quiet, accumulates]
    kernel: ref.update(T, parts.scatter_nd, indices, updates, np.add, bad_indices_policy)
    examples:
      - doctest: |
          >>> grid = ow.Variable([[1, 1], [1, 1]])
          >>> resource_scatter_nd_add(grid, [[0, 1], [1, 0]], [5, 6])
          >>> grid.numpy().tolist()
          [[1, 6], [7, 1]]

  ResourceScatterNdSub:
    <<: *by_coordinates
    summary: Subtracts from elements or slices of a variable.
    traits: [stateful, quiet, accumulates]
    kernel: ref.update(T, parts.scatter_nd, indices, updates, np.subtract, bad_indices_policy)
    examples:
      - doctest: |
          >>> grid = ow.Variable([[1, 1], [1, 1]])
          >>> resource_scatter_nd_sub(grid, [[0, 1], [1, 0]], [5, 6])
          >>> grid.numpy().tolist()
          [[1, -4], [-5, 1]]
