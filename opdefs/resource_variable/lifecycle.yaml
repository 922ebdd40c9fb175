category: resource_variable
imports:
  variables: opwright.kernels.variables
ops:
  VarHandleOp:
    summary: Makes the handle of a variable, which has no value until one is assigned.
    description: Handles with the same `container` and a non-empty `shared_name` refer to one variable.
    outputs: {resource: resource}
    attrs:
      container: {type: string, default: ""}
      shared_name: {type: string, default: ""}
      debug_name: {type: string, default: "", description: What errors call the variable.}
      dtype: {type: dtype}
      shape: {type: shape, description: What every value's shape must fit.}
      allowed_devices: {type: "list[string]", default: [], description: It has no effect.}
    traits: [stateful]
    shape: holding(dtype, shape)
    kernel: variables.open_handle(dtype, shape, container, shared_name, debug_name)
    examples:
      - doctest: &round_trip |
          >>> handle = var_handle_op("float64", [2])
          >>> assign_variable_op(handle, [1.0, 2.0])
          >>> read_variable_op(handle, "float64")
          array([1., 2.])

  ReadVariableOp:
    summary: Gives a variable's current value.
    description: The result is read-only, and later assignments do not change it.
    inputs: {resource: resource}
    outputs: {value: dtype}
    attrs:
      dtype: {type: dtype}
    traits: [stateful, reads_state]
    shape: shape(contents(resource))
    kernel: resource.read(dtype)
    gradient:
      resource: grad
    examples:
      - doctest: *round_trip

  AssignVariableOp:
    summary: Gives a variable a new value.
    description: The variable keeps a copy, so later writes to `value` do not reach it.
    inputs: {resource: resource, value: dtype}
    attrs:
      dtype: {type: dtype, default: contents(resource)}
      validate_shape: {type: bool, default: false, description: Whether to refuse a change of shape.}
    traits: [stateful]
    kernel: resource.assign(value, validate_shape)
    examples:
      - doctest: *round_trip

  DestroyResourceOp:
    summary: Frees a variable's value.
    description: Reading the variable afterwards is an error.
    inputs: {resource: resource}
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
