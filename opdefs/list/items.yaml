category: list
imports:
  items: opwright.kernels.list.items
  rules: opwright.rules.list.items
shared:
  - &output_handle {type: variant, description: The new list.}
  - &input_handle {type: variant, description: The list.}
  - &index {type: int32, description: "The position of the item, a scalar."}
  - &tensor {type: element_dtype, description: "The array whose rows become items, with at least one axis."}
  - &indices {type: int32, description: "The position in the list of each row of `tensor`, as a vector."}
  - &shape_type {type: dtype, allowed: [int32, int64]}
  - &held {type: dtype, default: contents(input_handle)}
  - &declared_shape
    type: shape_type
    static: true
    description: What every item's shape must fit. A size of -1 is unknown, and -1 alone allows any shape.
  - &shape_if_unset
    type: int32
    static: true
    description: The shape of the zeros that an unset item reads as, where the list does not tell; otherwise -1 will do.
  - &same_contents holding(dtype(contents(input_handle)), shape(contents(input_handle)))
  - &stack_example |
    >>> empty = empty_tensor_list([2], -1, "float32")
    >>> one = tensor_list_push_back(empty, [1, 2])
    >>> rest, last = tensor_list_pop_back(one, -1, "float32")
    >>> last
    array([1., 2.], dtype=float32)
    >>> [int(tensor_list_length(each)) for each in (empty, one, rest)]
    [0, 1, 0]
  - &slots_example |
    >>> slots = tensor_list_set_item(tensor_list_reserve([], 3, "float64"), 1, 7.0)
    >>> float(tensor_list_get_item(slots, 1, -1, "float64"))
    7.0
    >>> tensor_list_stack(tensor_list_resize(slots, 4), -1, "float64")
    array([0., 7., 0., 0.])
  - &from_array
    outputs: {output_handle: *output_handle}
    attrs:
      element_dtype: {type: dtype}
      shape_type: *shape_type
    shape: holding(element_dtype, items.decode_shape(element_shape))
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
      tensor: {type: element_dtype, description: "The joined items, `[sum(lengths), ...]`."}
      lengths: {type: int64, description: The size of each item along that axis.}
    gradient:
      input_handle: TensorListSplit(grad.tensor, rules.get_element_shape(input_handle), lengths)
ops:
  EmptyTensorList:
    summary: Makes a tensor list with no items.
    description: |
      A tensor list is an immutable value: an op that changes one returns a new list, and the old one stays as it was.
      Pushing, popping, getting and setting take constant time.
    inputs:
      element_shape: *declared_shape
      max_num_elements: {type: int32, description: "The most items that it may come to hold, or -1 for no limit."}
    outputs: {handle: *output_handle}
    attrs:
      element_dtype: {type: dtype}
      shape_type: *shape_type
    requires:
      rank(max_num_elements) == 0: the limit must be a scalar
    shape: holding(element_dtype, items.decode_shape(element_shape))
    kernel: items.reserve(element_shape, element_dtype, 0, max_num_elements.item())
    examples:
      - doctest: *stack_example
    samples: opwright.samples.list.items:empty_list

  TensorListReserve:
    summary: Makes a tensor list of unset items.
    description: An unset item takes no memory, and reads as zeros.
    inputs:
      element_shape: *declared_shape
      num_elements: {type: int32, description: "The length of the list, a scalar."}
    outputs: {handle: *output_handle}
    attrs:
      element_dtype: {type: dtype}
      shape_type: *shape_type
    requires:
      rank(num_elements) == 0: the length must be a scalar
    shape: holding(element_dtype, items.decode_shape(element_shape))
    kernel: items.reserve(element_shape, element_dtype, num_elements.item())
    examples:
      - doctest: *slots_example
    samples: opwright.samples.list.items:reserve

  TensorListLength:
    summary: Counts the items of a tensor list.
    description: Unset items count too.
    inputs: {input_handle: *input_handle}
    outputs:
      length: {type: int32, description: "The number of items, a scalar."}
    traits: [shape_only]
    shape: ()
    kernel: np.array(input_handle.length, int32)
    examples:
      - doctest: *stack_example
    samples: opwright.samples.list.items:length

  TensorListElementShape:
    summary: Gives the shape that a tensor list's items were declared to have.
    description: An unknown size is -1, and an unknown rank gives the scalar -1.
    inputs: {input_handle: *input_handle}
    outputs:
      element_shape: {type: shape_type, description: "The shape of the items as a vector, or the scalar -1."}
    attrs:
      shape_type: *shape_type
    traits: [shape_only]
    shape: (len(shape(contents(input_handle))),)
    kernel: items.encode_element_shape(input_handle, shape_type)
    examples:
      - doctest: |
          >>> tensor_list_element_shape(empty_tensor_list([-1, 3], -1, "float32"), "int64")
          array([-1,  3])
    samples: opwright.samples.list.items:element_shape

  TensorListPushBack:
    summary: Gives a tensor list with one more item at its end.
    description: The list keeps a copy, so later writes to `tensor` do not reach it.
    inputs:
      input_handle: *input_handle
      tensor: {type: element_dtype, description: The item to add. It must fit the list's element shape.}
    outputs: {output_handle: *output_handle}
    attrs:
      element_dtype: *held
    shape: *same_contents
    kernel: input_handle.with_item(input_handle.length, tensor, True)
    gradient:
      input_handle: TensorListResize(grad, TensorListLength(input_handle))
      tensor: TensorListGetItem(grad, TensorListLength(input_handle), Shape(tensor), element_dtype)
    examples:
      - doctest: *stack_example
    samples: opwright.samples.list.items:push_back

  TensorListPopBack:
    summary: Gives a tensor list without its last item, and that item.
    description: An empty list is an error.
    inputs: {input_handle: *input_handle, element_shape: *shape_if_unset}
    outputs:
      output_handle: *output_handle
      tensor: {type: element_dtype, description: The item that was last.}
    attrs:
      element_dtype: {type: dtype}
    shape:
      output_handle: *same_contents
      tensor: &item_shape items.infer_item_shape(input_handle, items.decode_shape(element_shape))
    kernel: input_handle.pop(element_shape, element_dtype)
    gradient:
      input_handle: TensorListPushBack(grad.output_handle, grad.tensor)
    examples:
      - doctest: *stack_example
    samples: opwright.samples.list.items:whole_list

  TensorListGetItem:
    summary: Gives one item of a tensor list.
    description: The result is read-only. A negative index is an error.
    inputs:
      input_handle: *input_handle
      index: *index
      element_shape: {<<: *shape_if_unset, type: Tshape}
    outputs:
      item: {type: element_dtype, description: The item at `index`.}
    attrs:
      element_dtype: {type: dtype}
      Tshape: {<<: *shape_type, default: int32}
    requires:
      rank(index) == 0: the index must be a scalar
    shape: *item_shape
    kernel: input_handle.item(index.item(), element_shape, element_dtype)
    gradient:
      input_handle: TensorListSetItem(rules.zeros_like_list(input_handle), index, grad)
    examples:
      - doctest: *slots_example
    samples: opwright.samples.list.items:get_item

  TensorListSetItem:
    summary: Gives a tensor list with one item replaced.
    description: The list keeps a copy, so later writes to `item` do not reach it.
    inputs:
      input_handle: *input_handle
      index: *index
      item: {type: element_dtype, description: The new item. It must fit the list's element shape.}
    outputs: {output_handle: *output_handle}
    attrs:
      element_dtype: *held
      resize_if_index_out_of_bounds:
        type: bool
        default: false
        description: Whether an index past the end lengthens the list, instead of being an error.
    requires:
      rank(index) == 0: the index must be a scalar
    shape: *same_contents
    kernel: input_handle.with_item(index.item(), item, resize_if_index_out_of_bounds)
    gradient:
      input_handle: rules.set_item_gradient(grad, input_handle, index, item, resize_if_index_out_of_bounds)
      item: TensorListGetItem(grad, index, Shape(item), element_dtype)
    examples:
      - doctest: *slots_example
    samples: opwright.samples.list.items:set_item

  TensorListResize:
    summary: Gives a tensor list cut or lengthened to `size` items.
    description: The items that it gains are unset.
    inputs:
      input_handle: *input_handle
      size: {type: int32, description: "The new length, a scalar."}
    outputs: {output_handle: *output_handle}
    requires:
      rank(size) == 0: the size must be a scalar
    shape: *same_contents
    kernel: input_handle.resize(size.item())
    gradient:
      input_handle: rules.resize_like(grad, input_handle)
    examples:
      - doctest: *slots_example
    samples: opwright.samples.list.items:resize

  TensorListFromTensor:
    <<: *from_array
    summary: Makes a tensor list of the rows of an array.
    description: "`TensorListStack` undoes it."
    inputs: {tensor: *tensor, element_shape: *declared_shape}
    requires:
      rank(tensor) >= 1: the array must have rows
    kernel: items.from_rows(tensor, element_shape)
    gradient:
      tensor: TensorListStack(grad, rules.get_row_shape(tensor), element_dtype, rules.count_rows(tensor))
    examples:
      - doctest: *rows_example
    samples: opwright.samples.list.items:from_tensor

  TensorListStack:
    summary: Makes an array whose rows are the items of a tensor list.
    description: The items must have one shape. Unset ones give zeros.
    inputs:
      input_handle: *input_handle
      element_shape: {<<: *declared_shape, type: int32}
    outputs:
      tensor: {type: element_dtype, description: "The items as rows, `[length, *item shape]`."}
    attrs:
      element_dtype: {type: dtype}
      num_elements: {type: int, default: -1, description: "The length that the list must have, or -1 for any."}
    shape: (None if num_elements == -1 else num_elements,) + (() if element_dtype == variant else items.infer_item_shape(input_handle, items.decode_shape(element_shape)))
    kernel: input_handle.stack(element_shape, element_dtype, num_elements)
    gradient:
      input_handle: TensorListFromTensor(grad, rules.get_element_shape(input_handle))
    examples:
      - doctest: *rows_example
    samples: opwright.samples.list.items:whole_list

  TensorListGather:
    summary: Makes an array whose rows are chosen items of a tensor list.
    description: The chosen items must have one shape. Unset ones give zeros.
    inputs:
      input_handle: *input_handle
      indices: {type: int32, description: "The positions of the items to take, as a vector."}
      element_shape: {<<: *declared_shape, type: int32}
    outputs:
      values: {type: element_dtype, description: "The chosen items as rows, `[size(indices), *item shape]`."}
    attrs:
      element_dtype: {type: dtype}
    shape: (size(indices),) + (() if element_dtype == variant else items.infer_item_shape(input_handle, items.decode_shape(element_shape)))
    kernel: input_handle.gather(indices, element_shape, element_dtype)
    gradient:
      input_handle: rules.gather_gradient(grad, input_handle, indices)
    examples:
      - doctest: *rows_example
    samples: opwright.samples.list.items:list_gather

  TensorListScatter:
    <<: *from_array
    summary: Makes a tensor list in which item `indices[i]` is row `i` of an array.
    description: The list is just long enough, and its other items are unset. Where an index repeats, the last row wins.
    inputs: {tensor: *tensor, indices: *indices, element_shape: *declared_shape}
    requires: *one_index_per_row
    kernel: items.from_scattered_rows(tensor, element_shape, indices)
    gradient: &scattered
      tensor: rules.scatter_gradient(grad, tensor, indices)
    examples:
      - doctest: |
          >>> tensor_list_stack(tensor_list_scatter([5, 6], [2, 0], -1), -1, "int64")
          array([6, 0, 5])
    samples: opwright.samples.list.items:list_scatter

  TensorListScatterV2:
    <<: *from_array
    summary: Makes a tensor list of a given length in which item `indices[i]` is row `i` of an array.
    description: Its other items are unset. Where an index repeats, the last row wins.
    inputs:
      tensor: *tensor
      indices: *indices
      element_shape: *declared_shape
      num_elements: {type: int32, description: "The length of the list, a scalar; -1 for just long enough."}
    requires:
      <<: *one_index_per_row
      rank(num_elements) == 0: the length must be a scalar
    kernel: items.from_scattered_rows(tensor, element_shape, indices, num_elements.item())
    gradient: *scattered
    examples:
      - doctest: |
          >>> tensor_list_stack(tensor_list_scatter_v2([5, 6], [2, 0], -1, 4), -1, "int64")
          array([6, 0, 5, 0])
    samples: opwright.samples.list.items:list_scatter_v2

  TensorListScatterIntoExistingList:
    summary: Gives a tensor list with item `indices[i]` replaced by row `i` of an array.
    description: An index past the end lengthens the list. Where an index repeats, the last row wins.
    inputs: {input_handle: *input_handle, tensor: *tensor, indices: *indices}
    outputs: {output_handle: *output_handle}
    attrs:
      element_dtype: {type: dtype, default: contents(input_handle)}
    requires: *one_index_per_row
    shape: holding(element_dtype, shape(contents(input_handle)))
    kernel: input_handle.scatter(tensor, indices)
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
    samples: opwright.samples.list.items:scatter_into_list

  TensorListSplit:
    <<: *from_array
    summary: Makes a tensor list by cutting an array along its first axis.
    description: "`TensorListConcatV2` undoes it."
    inputs:
      tensor: {type: element_dtype, description: "The array to cut, `[sum(lengths), ...]`."}
      element_shape: *declared_shape
      lengths: {type: int64, description: How many rows each item gets.}
    requires:
      rank(tensor) >= 1 and rank(lengths) == 1: the array must have rows, and the lengths must be a vector
    shape: |
      declared = items.decode_shape(element_shape)
      holding(element_dtype, (None,) + declared[1:] if declared else declared)
    kernel: items.split(tensor, element_shape, lengths)
    gradient:
      tensor: TensorListConcatV2(grad, rules.get_piece_shape(tensor), lengths, element_dtype).tensor
    examples:
      - doctest: |
          >>> tensor_list_get_item(tensor_list_split([1, 2, 3], -1, [1, 2]), 1, -1, "int64")
          array([2, 3])
    samples: opwright.samples.list.items:split

  TensorListConcat:
    <<: *concat
    summary: Joins the items of a tensor list along their first axis.
    description: The items may differ in size along that axis only. Unset ones give zeros.
    inputs: {input_handle: *input_handle}
    attrs:
      element_dtype: {type: dtype}
      element_shape: {type: shape, default: null, description: What every item's shape must fit.}
    shape:
      tensor: (None,) + items.infer_item_shape(input_handle, element_shape)[1:]
      lengths: (None,)
    kernel: input_handle.concatenate(element_shape, [], element_dtype)
    examples:
      - doctest: |
          >>> tensor_list_concat(tensor_list_from_tensor([[1, 2], [3, 4]], -1), "int64").tensor
          array([1, 2, 3, 4])
    samples: opwright.samples.list.items:concat

  TensorListConcatV2:
    <<: *concat
    summary: Joins the items of a tensor list along their first axis, given the sizes of unset ones.
    description: The items may differ in size along that axis only. Unset ones give zeros.
    inputs:
      input_handle: *input_handle
      element_shape: *declared_shape
      leading_dims: {type: int64, description: "Per item, how many rows it has if it is unset. It may be empty."}
    attrs:
      element_dtype: {type: dtype}
      shape_type: *shape_type
    shape:
      tensor: (None,) + items.infer_item_shape(input_handle, items.decode_shape(element_shape))[1:]
      lengths: (None,)
    kernel: input_handle.concatenate(items.read_element_shape(element_shape), leading_dims.ravel().tolist(), element_dtype)
    examples:
      - doctest: |
          >>> pieces = tensor_list_set_item(tensor_list_reserve([-1], 2, "int64"), 1, [7])
          >>> tensor_list_concat_v2(pieces, -1, [2, 1], "int64").tensor
          array([0, 0, 7])
    samples: opwright.samples.list.items:concat_v2
