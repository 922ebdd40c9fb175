category: list
imports:
  lists: opwright.kernels.list.items
  rules: opwright.rules.list.items
shared:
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
ops:
  EmptyTensorList:
    summary: Makes a tensor list with no items.
    description: |
      A tensor list is an immutable value: an op that changes one returns a new list, and the old one stays as it was.
      Pushing, popping, getting and setting take constant time.
    inputs:
      element_shape: *declared_shape
      max_num_elements: {type: int32, description: "The most items that it may come to hold, or -1 for no limit."}
    outputs: {handle: variant}
    attrs:
      element_dtype: {type: dtype}
      shape_type: *shape_type
    requires:
      rank(max_num_elements) == 0: the limit must be a scalar
    shape: holding(element_dtype, lists.partial_shape(element_shape))
    kernel: lists.reserved(element_shape, element_dtype, 0, max_num_elements.item())
    examples:
      - doctest: *stack_example
    samples: opwright.samples.tensor_lists:empty_list

  TensorListReserve:
    summary: Makes a tensor list of unset items.
    description: An unset item takes no memory, and reads as zeros.
    inputs: {element_shape: *declared_shape, num_elements: int32}
    outputs: {handle: variant}
    attrs:
      element_dtype: {type: dtype}
      shape_type: *shape_type
    requires:
      rank(num_elements) == 0: the length must be a scalar
    shape: holding(element_dtype, lists.partial_shape(element_shape))
    kernel: lists.reserved(element_shape, element_dtype, num_elements.item())
    examples:
      - doctest: *slots_example
    samples: opwright.samples.tensor_lists:reserve

  TensorListLength:
    summary: Counts the items of a tensor list.
    description: Unset items count too.
    inputs: {input_handle: variant}
    outputs: {length: int32}
    traits: [shape_only]
    shape: ()
    kernel: np.array(input_handle.length, int32)
    examples:
      - doctest: *stack_example
    samples: opwright.samples.tensor_lists:length

  TensorListElementShape:
    summary: Gives the shape that a tensor list's items were declared to have.
    description: An unknown size is -1, and an unknown rank gives the scalar -1.
    inputs: {input_handle: variant}
    outputs: {element_shape: shape_type}
    attrs:
      shape_type: *shape_type
    traits: [shape_only]
    shape: (len(shape(contents(input_handle))),)
    kernel: lists.element_shape_of(input_handle, shape_type)
    examples:
      - doctest: |
          >>> tensor_list_element_shape(empty_tensor_list([-1, 3], -1, "float32"), "int64")
          array([-1,  3])
    samples: opwright.samples.tensor_lists:element_shape

  TensorListPushBack:
    summary: Gives a tensor list with one more item at its end.
    description: The list keeps a copy, so later writes to `tensor` do not reach it.
    inputs: {input_handle: variant, tensor: element_dtype}
    outputs: {output_handle: variant}
    attrs:
      element_dtype: *held
    shape: *same_contents
    kernel: input_handle.with_item(input_handle.length, tensor, True)
    gradient:
      input_handle: TensorListResize(grad, TensorListLength(input_handle))
      tensor: TensorListGetItem(grad, TensorListLength(input_handle), Shape(tensor), element_dtype)
    examples:
      - doctest: *stack_example
    samples: opwright.samples.tensor_lists:push_back

  TensorListPopBack:
    summary: Gives a tensor list without its last item, and that item.
    description: An empty list is an error.
    inputs: {input_handle: variant, element_shape: *shape_if_unset}
    outputs: {output_handle: variant, tensor: element_dtype}
    attrs:
      element_dtype: {type: dtype}
    shape:
      output_handle: *same_contents
      tensor: &item_shape lists.item_shape(input_handle, lists.partial_shape(element_shape))
    kernel: input_handle.popped(element_shape, element_dtype)
    gradient:
      input_handle: TensorListPushBack(grad.output_handle, grad.tensor)
    examples:
      - doctest: *stack_example
    samples: opwright.samples.tensor_lists:whole_list

  TensorListGetItem:
    summary: Gives one item of a tensor list.
    description: The result is read-only. A negative index is an error.
    inputs:
      input_handle: variant
      index: int32
      element_shape: {<<: *shape_if_unset, type: Tshape}
    outputs: {item: element_dtype}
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
    samples: opwright.samples.tensor_lists:get_item

  TensorListSetItem:
    summary: Gives a tensor list with one item replaced.
    description: The list keeps a copy, so later writes to `item` do not reach it.
    inputs: {input_handle: variant, index: int32, item: element_dtype}
    outputs: {output_handle: variant}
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
      input_handle: rules.without_item(grad, input_handle, index, item, resize_if_index_out_of_bounds)
      item: TensorListGetItem(grad, index, Shape(item), element_dtype)
    examples:
      - doctest: *slots_example
    samples: opwright.samples.tensor_lists:set_item

  TensorListResize:
    summary: Gives a tensor list cut or lengthened to `size` items.
    description: The items that it gains are unset.
    inputs: {input_handle: variant, size: int32}
    outputs: {output_handle: variant}
    requires:
      rank(size) == 0: the size must be a scalar
    shape: *same_contents
    kernel: input_handle.resized(size.item())
    gradient:
      input_handle: rules.resized_like(grad, input_handle)
    examples:
      - doctest: *slots_example
    samples: opwright.samples.tensor_lists:resize
