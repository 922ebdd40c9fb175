category: resource_variable
imports:
  lifecycle: opwright.kernels.resource_variable.lifecycle
shared:
  - &resource {type: resource, description: The variable.}
ops:
  VarHandleOp:
    summary: Makes the handle of a variable, which has no value until one is assigned.
    description: Handles with the same `container` and a non-empty `shared_name` refer to one variable.
    outputs:
      resource: {type: resource, description: The handle by which other ops use the variable.}
    attrs:
      container: {type: string, default: ""}
      shared_name: {type: string, default: ""}
      debug_name: {type: string, default: "", description: What errors call the variable.}
      dtype: {type: dtype}
      shape: {type: shape, description: 'The shape of its values, with `None` for what may change.'}
      allowed_devices: {type: "list[string]", default: [], description: It has no effect.}
    traits: [stateful]
    shape: holding(dtype, shape)
    kernel: lifecycle.open_handle(dtype, shape, container, shared_name, debug_name)
    examples:
      - doctest: &round_trip |
          >>> handle = var_handle_op("float64", [2])
          >>> assign_variable_op(handle, [1.0, 2.0])
          >>> read_variable_op(handle, "float64")
          array([1., 2.])

  ReadVariableOp:
    summary: Gives a variable's current value.
    description: The result is read-only, and later assignments do not change it.
    inputs: {resource: *resource}
    outputs:
      value: {type: dtype, description: "The variable's value, in the shape that it has now."}
    attrs:
      dtype: {type: dtype}
    traits: [stateful, reads_state, reads_value]
    shape: shape(contents(resource))
    kernel: resource.read(dtype)
    gradient:
      resource: grad
    examples:
      - doctest: *round_trip
    samples: opwright.samples.resource_variable.lifecycle:read

  AssignVariableOp:
    summary: Gives a variable a new value.
    description: |
      The variable keeps a copy, so later writes to `value` do not reach it. Without `validate_shape`, the value may have
      any shape. But a `Variable` keeps to its declared shape, and so does a handle that `jit` or a `Scope` has used.
    inputs:
      resource: *resource
      value: {type: dtype, description: "The new value, in the variable's shape unless that may change."}
    attrs:
      dtype: {type: dtype, default: contents(resource)}
      validate_shape: {type: bool, default: false, description: Whether to refuse a change of shape.}
    traits: [stateful, overwrites]
    kernel: resource.assign(value, validate_shape)
    examples:
      - doctest: *round_trip
    samples: opwright.samples.resource_variable.lifecycle:assign

  DestroyResourceOp:
    summary: Frees a variable's value.
    description: Reading the variable afterwards is an error.
    inputs: {resource: *resource}
    attrs:
      ignore_lookup_error: {type: bool, default: true, description: Whether a variable with no value is let pass.}
    traits: [stateful]
    kernel: resource.destroy(ignore_lookup_error)
    examples:
      - doctest: |
          >>> handle = var_handle_op("float64", [])
          >>> assign_variable_op(handle, 1.0)
          >>> destroy_resource_op(handle)
          >>> read_variable_op(handle, "float64")
          Traceback (most recent call last):
          opwright.core.errors.OpValueError: ReadVariableOp: the variable has been destroyed
    samples: opwright.samples.resource_variable.lifecycle:destroy

  AssignAddVariableOp:
    <<: &accumulation
      description: The shapes must be equal. Updates from several threads take effect one after another, and none is lost.
      inputs:
        resource: *resource
        value: {type: dtype, description: An array in the variable's shape.}
      attrs:
        dtype: {type: dtype, allowed: [number], default: contents(resource)}
      traits: [stateful, accumulates]
      examples:
        - doctest: |
            >>> total = ow.Variable(1.0)
            >>> assign_add_variable_op(total, 5)
            >>> assign_sub_variable_op(total, 2)
            >>> float(total)
            4.0
    summary: Adds `value` to a variable.
    kernel: resource.accumulate(np.add, value)
    samples: opwright.samples.resource_variable.lifecycle:accumulate

  AssignSubVariableOp:
    <<: *accumulation
    summary: Subtracts `value` from a variable.
    kernel: resource.accumulate(np.subtract, value)
    samples: opwright.samples.resource_variable.lifecycle:accumulate

  VarIsInitializedOp:
    summary: Tells whether a variable has a value.
    description: It has none before its first assignment, or after it is destroyed.
    inputs: {resource: *resource}
    outputs:
      is_initialized: {type: bool, description: "Whether it has a value, a scalar."}
    traits: [stateful, reads_state]
    shape: ()
    kernel: np.array(resource.is_initialized)
    examples:
      - doctest: |
          >>> bool(var_is_initialized_op(var_handle_op("float32", [])))
          False
    samples: opwright.samples.resource_variable.lifecycle:handle

  VariableShape:
    summary: Gives the shape of a variable's current value, as a vector.
    description: Unlike the shape that the handle declares, it has no unknown parts.
    inputs: {input: *resource}
    outputs:
      output: {type: out_type, description: "The size of each axis, `[rank]`."}
    attrs:
      out_type: {type: dtype, allowed: [int32, int64], default: int32}
    traits: [stateful, reads_state]
    shape: (rank(contents(input)),)
    kernel: np.array(input.read(input.contents.dtype).shape, out_type)
    examples:
      - doctest: |
          >>> variable_shape(ow.Variable([[1.0, 2.0]])).tolist()
          [1, 2]
    samples: opwright.samples.resource_variable.lifecycle:variable_shape
