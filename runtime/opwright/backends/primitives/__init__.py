"""Reducing ops to a few dozen primitives, which are all that the native, PyTorch and JAX back ends know.

An op gets there by a rule in `rules/`, by the ufuncs that its elementwise kernel is seen to call, or by its
decomposition. An op that does none of these runs its kernel.
"""

from opwright.backends.primitives import rules as rules
from opwright.backends.primitives.program import Block as Block
from opwright.backends.primitives.program import IrreducibleError as IrreducibleError
from opwright.backends.primitives.program import Value as Value
from opwright.backends.primitives.reduction import reduce_function as reduce_function
from opwright.backends.primitives.reduction import reduces as reduces
