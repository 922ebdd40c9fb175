"""Calls of the ops that take variables."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.autodiff.variable import Variable
from opwright.samples.tabulation import Maker, array, in_turn, the_dtype


def _variable(*shape: int) -> Maker:
    return lambda *draw: Variable(array(*shape)(*draw)).handle


_TABLE = _variable(4, 3)

handle = in_turn(resource=_TABLE)
destroy = in_turn(resource=_TABLE, ignore_lookup_error=(False, True))
variable_shape = in_turn(input=(_TABLE, _variable()), out_type=the_dtype)
read = in_turn(resource=(_TABLE, _variable()), dtype=the_dtype)
assign = in_turn(resource=_TABLE, value=array(4, 3), validate_shape=(False, True))
accumulate = in_turn(resource=(_TABLE, _variable()), value=(array(4, 3), array()))
gather = in_turn(
    resource=_TABLE,
    indices=([3, 0], [2, 0, 1, 1], np.array(1, np.int32)),
    dtype=the_dtype,
    batch_dims=(0, 1),
    validate_indices=(True, False),
)
gather_nd = in_turn(resource=_TABLE, indices=([[3], [0]], np.array([1, 2], np.int32)), dtype=the_dtype)
scatter = in_turn(resource=_TABLE, indices=([3, 0, 3], np.array(1, np.int32)), updates=(array(3, 3), array()))
scatter_nd = in_turn(
    ref=_TABLE,
    indices=([[3], [0]], np.array([[1, 2]], np.int32), [[3], [3]], [[9, 0]]),
    updates=(array(2, 3), array(1)),
    use_locking=(True, False),
    bad_indices_policy=("", "DEFAULT", "ERROR", "IGNORE"),
)
_BOUNDS = {name: ([at], np.array([at], np.int32)) for name, at in {"begin": 3, "end": 0, "strides": -2}.items()}
slice_assign = in_turn(ref=_TABLE, **_BOUNDS, value=(array(2, 3), array()))


def _step(variables: str, scalars: str, flag: str = "use_locking", gradient: str = "grad") -> Any:
    arguments = dict.fromkeys(variables.split(), _TABLE) | dict.fromkeys(scalars.split(), 0.5)
    return in_turn(**arguments, **{gradient: array(4, 3)}, **dict.fromkeys([flag, "use_locking"], (False, True)))


gradient_descent = _step("var", "alpha", gradient="delta")
momentum = _step("var accum", "lr momentum", "use_nesterov")
adagrad = _step("var accum", "lr epsilon", "update_slots")
rms_prop = _step("var ms mom", "lr rho momentum epsilon")
adam = _step("var m v", "beta1_power beta2_power lr beta1 beta2 epsilon", "use_nesterov")
