category: list
imports:
  lists: opwright.kernels.list.items
  rules: opwright.rules.list.items
shared:
  - &shape_type {type: dtype, allowed: [int32, int64]}
  - &element_shape
    type: shape_type
    static: true
    description: What every item's shape must fit. A size of -1 is unknown, and -1 alone allows any shape.
  - &from_array
    outputs: {output_handle: variant}
    attrs:
      element_dtype: {type: dtype}
      shape_type: *shape_type
    shape: holding(element_dtype, lists.partial_shape(element_shape))
  - &one_index_per_row
    rank(tensor) >= 1 and rank(indices) == 1: the array must have rows, and the indices must be a vector
    shape(indices)[0] == shape(tensor)[0]: there must be one index per row
  - &rows_example |
    >>> rows = tensor_list_from_tensor([[1, 2], [3, 4]], -1)
    >>> tensor_list_stack(rows, -1, "int64").tolist()
    [[1, 2], [3, 4]]
    >>> tensor_list_gather(rows, [1, 1], -1, "int64").tolist()
    [[3, 4], [3, 4]]
  - &concat
    outputs:
      tensor: element_dtype
      lengths: {type: int64, description: The size of each item along that axis.}
    gradient:
      input_handle: TensorListSplit(grad.tensor, rules.element_shape(input_handle), lengths)
ops:
  TensorListFromTensor:
    <<: *from_array
    summary: Makes a tensor list of the rows of an array.
    description: "`TensorListStack` undoes it."
    inputs: {tensor: element_dtype, element_shape: *element_shape}
    requires:
      rank(tensor) >= 1: the array must have rows
    kernel: lists.from_rows(tensor, element_shape)
    gradient:
      tensor: TensorListStack(grad, rules.row_shape(tensor), element_dtype, rules.row_count(tensor))
    examples:
      - doctest: *rows_example
    samples: opwright.samples.tensor_lists:from_tensor

  TensorListStack:
    summary: Makes an array whose rows are the items of a tensor list.
    description: The items must have one shape. Unset ones give zeros.
    inputs: {input_handle: variant, element_shape: {<<: *element_shape, type: int32}}
    outputs: {tensor: element_dtype}
    attrs:
      element_dtype: {type: dtype}
      num_elements: {type: int, default: -1, description: "The length that the list must have, or -1 for any."}
    shape: (None if num_elements == -1 else num_elements,) + lists.item_shape(input_handle, lists.partial_shape(element_shape))
    kernel: input_handle.stacked(element_shape, element_dtype, num_elements)
    gradient:
      input_handle: TensorListFromTensor(grad, rules.element_shape(input_handle))
    examples:
      - doctest: *rows_example
    samples: opwright.samples.tensor_lists:whole_list

  TensorListGather:
    summary: Makes an array whose rows are chosen items of a tensor list.
    description: The chosen items must have one shape. Unset ones give zeros.
    inputs: {input_handle: variant, indices: int32, element_shape: {<<: *element_shape, type: int32}}
    outputs: {values: element_dtype}
    attrs:
      element_dtype: {type: dtype}
    shape: (size(indices),) + lists.item_shape(input_handle, lists.partial_shape(element_shape))
    kernel: input_handle.gathered(indices, element_shape, element_dtype)
    gradient:
      input_handle: rules.gathered(grad, input_handle, indices)
    examples:
      - doctest: *rows_example
    samples: opwright.samples.tensor_lists:list_gather

  TensorListScatter:
    <<: *from_array
    summary: Makes a tensor list in which item `indices[i]` is row `i` of an array.
    description: The list is just long enough, and its other items are unset. Where an index repeats, the last row wins.
    inputs: {tensor: element_dtype, indices: int32, element_shape: *element_shape}
    requires: *one_index_per_row
    kernel: lists.from_scattered_rows(tensor, element_shape, indices)
    gradient: &scattered
      tensor: rules.scattered(grad, tensor, indices)
    examples:
      - doctest: |
          >>> tensor_list_stack(tensor_list_scatter([5, 6], [2, 0], -1), -1, "int64")
          array([6, 0, 5])
    samples: opwright.samples.tensor_lists:list_scatter

  TensorListScatterV2:
    <<: *from_array
    summary: Makes a tensor list of a given length in which item `indices[i]` is row `i` of an array.
    description: Its other items are unset. Where an index repeats, the last row wins.
    inputs:
      tensor: element_dtype
      indices: int32
      element_shape: *element_shape
      num_elements: {type: int32, description: "The list's length, or -1 for just long enough."}
    requires:
      <<: *one_index_per_row
      rank(num_elements) == 0: the length must be a scalar
    kernel: lists.from_scattered_rows(tensor, element_shape, indices, num_elements.item())
    gradient: *scattered
    examples:
      - doctest: |
          >>> tensor_list_stack(tensor_list_scatter_v2([5, 6], [2, 0], -1, 4), -1, "int64")
          array([6, 0, 5, 0])
    samples: opwright.samples.tensor_lists:list_scatter_v2

  TensorListScatterIntoExistingList:
    summary: Gives a tensor list with item `indices[i]` replaced by row `i` of an array.
    description: An index past the end lengthens the list. Where an index repeats, the last row wins.
    inputs: {input_handle: variant, tensor: element_dtype, indices: int32}
    outputs: {output_handle: variant}
    attrs:
      element_dtype: {type: dtype, default: contents(input_handle)}
    requires: *one_index_per_row
    shape: holding(element_dtype, shape(contents(input_handle)))
    kernel: input_handle.scattered(tensor, indices)
    gradient:
      <<: *scattered
      input_handle: |
        cleared = TensorListScatterIntoExistingList(grad, ZerosLike(tensor), indices)
        TensorListResize(cleared, TensorListLength(input_handle))
    examples:
      - doctest: |
          >>> rows = tensor_list_from_tensor([1, 2, 3], -1)
          >>> tensor_list_stack(tensor_list_scatter_into_existing_list(rows, [9], [1]), -1, "int64")
          array([1, 9, 3])
    samples: opwright.samples.tensor_lists:scatter_into_list

  TensorListSplit:
    <<: *from_array
    summary: Makes a tensor list by cutting an array along its first axis.
    description: "`TensorListConcatV2` undoes it."
    inputs:
      tensor: element_dtype
      element_shape: *element_shape
      lengths: {type: int64, description: How many rows each item gets.}
    requires:
      rank(tensor) >= 1 and rank(lengths) == 1: the array must have rows, and the lengths must be a vector
    shape: |
      declared = lists.partial_shape(element_shape)
      holding(element_dtype, (None,) + declared[1:] if declared else declared)
    kernel: lists.split(tensor, element_shape, lengths)
    gradient:
      tensor: TensorListConcatV2(grad, rules.piece_shape(tensor), lengths, element_dtype).tensor
    examples:
      - doctest: |
          >>> tensor_list_get_item(tensor_list_split([1, 2, 3], -1, [1, 2]), 1, -1, "int64")
          array([2, 3])
    samples: opwright.samples.tensor_lists:split

  TensorListConcat:
    <<: *concat
    summary: Joins the items of a tensor list along their first axis.
    description: The items may differ in size along that axis only. Unset ones give zeros.
    inputs: {input_handle: variant}
    attrs:
      element_dtype: {type: dtype}
      element_shape: {type: shape, default: null, description: What every item's shape must fit.}
    shape:
      tensor: (None,) + lists.item_shape(input_handle, element_shape)[1:]
      lengths: (None,)
    kernel: input_handle.joined(element_shape, [], element_dtype)
    examples:
      - doctest: |
          >>> tensor_list_concat(tensor_list_from_tensor([[1, 2], [3, 4]], -1), "int64").tensor
          array([1, 2, 3, 4])
    samples: opwright.samples.tensor_lists:concat

  TensorListConcatV2:
    <<: *concat
    summary: Joins the items of a tensor list along their first axis, given the sizes of unset ones.
    description: The items may differ in size along that axis only. Unset ones give zeros.
    inputs:
      input_handle: variant
      element_shape: *element_shape
      leading_dims: {type: int64, description: "Per item, how many rows it has if it is unset. It may be empty."}
    attrs:
      element_dtype: {type: dtype}
      shape_type: *shape_type
    shape:
      tensor: (None,) + lists.item_shape(input_handle, lists.partial_shape(element_shape))[1:]
      lengths: (None,)
    kernel: input_handle.joined(lists.declared_shape(element_shape), leading_dims.ravel().tolist(), element_dtype)
    examples:
      - doctest: |
          >>> pieces = tensor_list_set_item(tensor_list_reserve([-1], 2, "int64"), 1, [7])
          >>> tensor_list_concat_v2(pieces, -1, [2, 1], "int64").tensor
          array([0, 0, 7])
    samples: opwright.samples.tensor_lists:concat_v2
