"""Sample calls of the ops in `opdefs/list/items.yaml`."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.samples.shared.tabulation import Maker, array, in_turn, the_dtype
from opwright_ops import raw


def _list(element_shape: Any) -> Maker:
    """Three items of shape (2, 3), and an unset one."""
    return lambda *draw: raw.TensorListResize(raw.TensorListFromTensor(array(3, 2, 3)(*draw), element_shape), 4)


ELEMENT_SHAPES = (np.array(-1, np.int32), [-1, 3], [2, 3])
LISTS = tuple(map(_list, ELEMENT_SHAPES))
READER_ARGUMENTS = {"input_handle": LISTS, "element_shape": ELEMENT_SHAPES[::-1], "element_dtype": the_dtype}

empty_list = in_turn(element_shape=ELEMENT_SHAPES, max_num_elements=(-1, 2), element_dtype=the_dtype)
reserve = in_turn(element_shape=ELEMENT_SHAPES, num_elements=(0, 2), element_dtype=the_dtype)
length = in_turn(input_handle=LISTS)
element_shape = in_turn(input_handle=LISTS, shape_type=the_dtype)
push_back = in_turn(input_handle=LISTS, tensor=array(2, 3))
whole_list = in_turn(**READER_ARGUMENTS)
get_item = in_turn(**READER_ARGUMENTS, index=(3, 0))
set_item = in_turn(input_handle=LISTS, index=(0, 6), item=array(2, 3), resize_if_index_out_of_bounds=(False, True))
resize = in_turn(input_handle=LISTS, size=(0, 2, 40))
_ROWS = {"tensor": array(2, 2, 3), "indices": ([1, 0], [5, 2], [1, 1])}
from_tensor = in_turn(tensor=(array(2, 2, 3), array(0, 2, 3)), element_shape=ELEMENT_SHAPES)
list_gather = in_turn(**READER_ARGUMENTS, indices=([3, 0, 3], [1], []))
list_scatter = in_turn(**_ROWS, element_shape=ELEMENT_SHAPES)
list_scatter_v2 = in_turn(**_ROWS, element_shape=ELEMENT_SHAPES, num_elements=(-1, 6))
scatter_into_list = in_turn(**_ROWS, input_handle=LISTS)
split = in_turn(tensor=array(4, 3), element_shape=ELEMENT_SHAPES, lengths=([1, 3], [0, 4], [2, 2]))
concat = in_turn(**READER_ARGUMENTS | {"element_shape": (None, [None, 3])})
concat_v2 = in_turn(**READER_ARGUMENTS, leading_dims=([], [2, 2, 2, 2]))
