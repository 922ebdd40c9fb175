"""Sample calls of the ops in `opdefs/resource_variable/optimizers.yaml`."""

from __future__ import annotations

from typing import Any

from opwright.samples.shared.tabulation import array, in_turn
from opwright.samples.shared.variables import MATRIX_VARIABLE


def _step(variables: str, scalars: str, flag: str = "use_locking", gradient: str = "grad") -> Any:
    arguments = dict.fromkeys(variables.split(), MATRIX_VARIABLE) | dict.fromkeys(scalars.split(), 0.5)
    return in_turn(**arguments, **{gradient: array(4, 3)}, **dict.fromkeys([flag, "use_locking"], (False, True)))


gradient_descent = _step("var", "alpha", gradient="delta")
momentum = _step("var accum", "lr momentum", "use_nesterov")
adagrad = _step("var accum", "lr epsilon", "update_slots")
rms_prop = _step("var ms mom", "lr rho momentum epsilon")
adam = _step("var m v", "beta1_power beta2_power lr beta1 beta2 epsilon", "use_nesterov")
