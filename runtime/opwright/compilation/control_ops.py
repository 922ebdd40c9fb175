"""The `tracing` hook of the control-flow ops, which gives their traced functions the NumPy back end."""

import functools

from opwright.backends.numpy.compiler import compile_function
from opwright.graph.control.tracing import apply_control_op

trace_control_op = functools.partial(apply_control_op, compile_function)
