"""Sample calls of the ops in `opdefs/resource_variable/lifecycle.yaml`."""

from __future__ import annotations

from opwright.samples.shared.tabulation import array, in_turn, the_dtype
from opwright.samples.shared.variables import MATRIX_VARIABLE, variable

handle = in_turn(resource=MATRIX_VARIABLE)
destroy = in_turn(resource=MATRIX_VARIABLE, ignore_lookup_error=(False, True))
variable_shape = in_turn(input=(MATRIX_VARIABLE, variable()), out_type=the_dtype)
read = in_turn(resource=(MATRIX_VARIABLE, variable()), dtype=the_dtype)
assign = in_turn(resource=MATRIX_VARIABLE, value=array(4, 3), validate_shape=(False, True))
accumulate = in_turn(resource=(MATRIX_VARIABLE, variable()), value=(array(4, 3), array()))
