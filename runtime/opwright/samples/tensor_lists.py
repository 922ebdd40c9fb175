"""Calls of the ops that take tensor lists."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.samples.tabulation import Maker, array, in_turn, the_dtype
from opwright_ops import raw


def _list(element_shape: Any) -> Maker:
    """Three items of shape (2, 3), and an unset one."""
    return lambda *draw: raw.TensorListResize(raw.TensorListFromTensor(array(3, 2, 3)(*draw), element_shape), 4)


_SHAPES = (np.array(-1, np.int32), [-1, 3], [2, 3])
_LISTS = tuple(map(_list, _SHAPES))
_READING = {"input_handle": _LISTS, "element_shape": _SHAPES[::-1], "element_dtype": the_dtype}
_ROWS = {"tensor": array(2, 2, 3), "indices": ([1, 0], [5, 2], [1, 1])}

empty_list = in_turn(element_shape=_SHAPES, max_num_elements=(-1, 2), element_dtype=the_dtype)
reserve = in_turn(element_shape=_SHAPES, num_elements=(0, 2), element_dtype=the_dtype)
length = in_turn(input_handle=_LISTS)
element_shape = in_turn(input_handle=_LISTS, shape_type=the_dtype)
push_back = in_turn(input_handle=_LISTS, tensor=array(2, 3))
whole_list = in_turn(**_READING)
get_item = in_turn(**_READING, index=(3, 0))
set_item = in_turn(input_handle=_LISTS, index=(0, 6), item=array(2, 3), resize_if_index_out_of_bounds=(False, True))
resize = in_turn(input_handle=_LISTS, size=(0, 2, 40))
from_tensor = in_turn(tensor=(array(2, 2, 3), array(0, 2, 3)), element_shape=_SHAPES)
list_gather = in_turn(**_READING, indices=([3, 0, 3], [1], []))
list_scatter = in_turn(**_ROWS, element_shape=_SHAPES)
list_scatter_v2 = in_turn(**_ROWS, element_shape=_SHAPES, num_elements=(-1, 6))
scatter_into_list = in_turn(**_ROWS, input_handle=_LISTS)
split = in_turn(tensor=array(4, 3), element_shape=_SHAPES, lengths=([1, 3], [0, 4], [2, 2]))
concat = in_turn(**_READING | {"element_shape": (None, [None, 3])})
concat_v2 = in_turn(**_READING, leading_dims=([], [2, 2, 2, 2]))
