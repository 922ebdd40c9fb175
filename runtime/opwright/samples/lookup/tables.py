"""Sample calls of the ops in `opdefs/lookup/tables.yaml`."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import DType, as_dtype
from opwright.kernels.lookup.tables import Table
from opwright.samples.shared.tabulation import Calls
from opwright.testing.drawing import random_array

_KEY_DTYPES = ("string", "int32", "int64")


def fill(random: np.random.Generator, dtype: DType) -> Calls:
    for key_dtype in map(as_dtype, _KEY_DTYPES):
        keys, values = (random_array(random, (4,), each, 0, 9) for each in (key_dtype, dtype))
        yield {"table_handle": Table(key_dtype, dtype, is_mutable=True), "keys": keys, "values": values}


def insert(random: np.random.Generator, dtype: DType) -> Calls:
    for call in fill(random, dtype):
        call["table_handle"].fill(call["keys"][:2], call["values"][:2])
        yield call


def remove(random: np.random.Generator, dtype: DType) -> Calls:
    calls = (call for call in insert(random, dtype) if call["keys"].dtype == dtype)
    return ({"table_handle": call["table_handle"], "keys": call["keys"]} for call in calls)


def find(random: np.random.Generator, dtype: DType) -> Calls:
    for call in insert(random, dtype):
        defaults = call.pop("values")
        yield from (call | {"default_value": default} for default in (defaults, defaults[0, ...]))


def size(random: np.random.Generator, dtype: DType) -> Calls:
    return ({"table_handle": call["table_handle"]} for call in insert(random, dtype))


def export(random: np.random.Generator, dtype: DType) -> Calls:
    return (call | {"Tkeys": call["table_handle"].key_dtype, "Tvalues": dtype} for call in size(random, dtype))
