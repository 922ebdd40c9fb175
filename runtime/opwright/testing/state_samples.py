"""The `samples` of the standard ops that take tensor lists, variables or checkpoints, which cannot be drawn."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opwright.autodiff.variable import Variable
from opwright.core.dtypes import DType
from opwright.testing.drawing import random_array
from opwright_ops import raw

Maker = Callable[[np.random.Generator, DType], Any]


def _samples(**arguments: Any) -> Callable[[np.random.Generator, DType], Iterator[dict[str, Any]]]:
    """Each argument is a value, a function that makes one, or a tuple of those that are taken in turn."""

    def calls(random: np.random.Generator, dtype: DType) -> Iterator[dict[str, Any]]:
        options = {name: given if isinstance(given, tuple) else (given,) for name, given in arguments.items()}
        for turn in range(max(map(len, options.values()))):
            chosen = {name: values[turn % len(values)] for name, values in options.items()}
            yield {name: value(random, dtype) if callable(value) else value for name, value in chosen.items()}

    return calls


def _dtype(random: np.random.Generator, dtype: DType) -> DType:
    return dtype


def _array(*shape: int) -> Maker:
    return lambda random, dtype: random_array(random, shape, dtype, 1, 4)


def _list(element_shape: Any) -> Maker:
    """Three items of shape (2, 3), and an unset one."""
    return lambda *draw: raw.TensorListResize(raw.TensorListFromTensor(_array(3, 2, 3)(*draw), element_shape), 4)


def _variable(*shape: int) -> Maker:
    return lambda *draw: Variable(_array(*shape)(*draw)).handle


_SHAPES = (np.array(-1, np.int32), [-1, 3], [2, 3])
_LISTS = tuple(map(_list, _SHAPES))
_READING = {"input_handle": _LISTS, "element_shape": _SHAPES[::-1], "element_dtype": _dtype}
_ROWS = {"tensor": _array(2, 2, 3), "indices": ([1, 0], [5, 2], [1, 1])}

empty_list = _samples(element_shape=_SHAPES, max_num_elements=(-1, 2), element_dtype=_dtype)
reserve = _samples(element_shape=_SHAPES, num_elements=(0, 2), element_dtype=_dtype)
length = _samples(input_handle=_LISTS)
element_shape = _samples(input_handle=_LISTS, shape_type=_dtype)
push_back = _samples(input_handle=_LISTS, tensor=_array(2, 3))
whole_list = _samples(**_READING)
get_item = _samples(**_READING, index=(3, 0))
set_item = _samples(input_handle=_LISTS, index=(0, 6), item=_array(2, 3), resize_if_index_out_of_bounds=(False, True))
resize = _samples(input_handle=_LISTS, size=(0, 2, 40))
from_tensor = _samples(tensor=(_array(2, 2, 3), _array(0, 2, 3)), element_shape=_SHAPES)
list_gather = _samples(**_READING, indices=([3, 0, 3], [1], []))
list_scatter = _samples(**_ROWS, element_shape=_SHAPES)
list_scatter_v2 = _samples(**_ROWS, element_shape=_SHAPES, num_elements=(-1, 6))
scatter_into_list = _samples(**_ROWS, input_handle=_LISTS)
split = _samples(tensor=_array(4, 3), element_shape=_SHAPES, lengths=([1, 3], [0, 4], [2, 2]))
concat = _samples(**_READING | {"element_shape": (None, [None, 3])})
concat_v2 = _samples(**_READING, leading_dims=([], [2, 2, 2, 2]))

_TABLE = _variable(4, 3)

handle = _samples(resource=_TABLE)
destroy = _samples(resource=_TABLE, ignore_lookup_error=(False, True))
variable_shape = _samples(input=(_TABLE, _variable()), out_type=_dtype)
read = _samples(resource=(_TABLE, _variable()), dtype=_dtype)
assign = _samples(resource=_TABLE, value=_array(4, 3), validate_shape=(False, True))
accumulate = _samples(resource=(_TABLE, _variable()), value=(_array(4, 3), _array()))
gather = _samples(
    resource=_TABLE,
    indices=([3, 0], [2, 0, 1, 1], np.array(1, np.int32)),
    dtype=_dtype,
    batch_dims=(0, 1),
    validate_indices=(True, False),
)
gather_nd = _samples(resource=_TABLE, indices=([[3], [0]], np.array([1, 2], np.int32)), dtype=_dtype)
scatter = _samples(resource=_TABLE, indices=([3, 0, 3], np.array(1, np.int32)), updates=(_array(3, 3), _array()))
scatter_nd = _samples(
    ref=_TABLE,
    indices=([[3], [0]], np.array([[1, 2]], np.int32), [[3], [3]], [[9, 0]]),
    updates=(_array(2, 3), _array(1)),
    use_locking=(True, False),
    bad_indices_policy=("", "DEFAULT", "ERROR", "IGNORE"),
)
_BOUNDS = {name: ([at], np.array([at], np.int32)) for name, at in {"begin": 3, "end": 0, "strides": -2}.items()}
slice_assign = _samples(ref=_TABLE, **_BOUNDS, value=(_array(2, 3), _array()))


def _step(variables: str, scalars: str, flag: str = "use_locking", gradient: str = "grad") -> Any:
    arguments = dict.fromkeys(variables.split(), _TABLE) | dict.fromkeys(scalars.split(), 0.5)
    return _samples(**arguments, **{gradient: _array(4, 3)}, **dict.fromkeys([flag, "use_locking"], (False, True)))


gradient_descent = _step("var", "alpha", gradient="delta")
momentum = _step("var accum", "lr momentum", "use_nesterov")
adagrad = _step("var accum", "lr epsilon", "update_slots")
rms_prop = _step("var ms mom", "lr rho momentum epsilon")
adam = _step("var m v", "beta1_power beta2_power lr beta1 beta2 epsilon", "use_nesterov")

_NAMED = {"tensor_names": ["w"], "shape_and_slices": ([""], ["4 3 1,2:-"])}


def _saved(random: np.random.Generator, dtype: DType) -> str:
    prefix = f"saved{random.integers(2**32)}"
    raw.SaveV2(prefix, ["w"], [""], [_array(4, 3)(random, dtype)])
    return prefix


save = _samples(**_NAMED, prefix="model", tensors=lambda *draw: [_array(2, 3)(*draw)])
restore = _samples(**_NAMED, prefix=_saved, dtypes=lambda _, dtype: [dtype])
merge = _samples(
    checkpoint_prefixes=lambda *draw: [_saved(*draw)],
    destination_prefix="model",
    delete_old_dirs=(False, True),
    allow_missing_files=(False, True),
)
confined_path = _samples(path=(b"/models/a", [b"/models/a", b"/models/b/../c"]), folders=["/models"])
