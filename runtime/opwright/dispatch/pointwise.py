"""Turning a large call of an elementwise op into a plan for the blocked executor, and running it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.op import Attrs, Inputs, Op
from opwright.core.signature import output_dtypes
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.kernels import Signature, cast_outputs, kernel_for
from opwright.parallel import threads
from opwright.parallel.blocked_executor import MOST_ARRAYS, Plan, can_hold
from opwright.parallel.ufunc_tracing import Step, Value, steps_of
from opwright.system.float_warnings import quiet

_MOST_PLANS = 256
_plans: dict[Any, Plan | None] = {}
"""Planning anew would make a call on 2 MB take 1.3 to 2.2 times as long."""


def steps_of_call(op: Op, signature: Signature, inputs: Inputs, attrs: Attrs) -> tuple[list[Step], list[Value]]:
    """The steps and the results of a call whose inputs are `Value`s."""

    def call(operands: Sequence[Any]) -> Any:
        return signature.kernel(*unflatten(operands, inputs), **attrs)

    steps, results = steps_of(
        lambda *probes: flatten(op.split(call(probes))),
        lambda *blocks: flatten(op.split(cast_outputs(op, call(blocks), signature.outputs))),
        flatten(inputs),
        flatten(signature.outputs),
    )
    if "costly" in op.traits:  # Of several steps, the cost is put down to those that are not NumPy's, such as SciPy's.
        steps = [step._replace(is_costly=len(steps) == 1 or _is_foreign_ufunc(step.operation)) for step in steps]
    return steps, results


def _is_foreign_ufunc(function: Any) -> bool:
    return isinstance(function, np.ufunc) and getattr(np, function.__name__, None) is not function


def is_thread_safe(op: Op, inputs: Inputs, attrs: Attrs) -> bool:
    """Whether the definition's kernel may run on several threads at once, given inputs of these dtypes."""
    if "thread_safe" in op.traits:
        return True
    if op.kernel is None:
        return False
    dtypes = [value.dtype for value in flatten(inputs)]
    signature = Signature(kernel_for(op, dtypes), output_dtypes(op, inputs, attrs))
    steps, _ = steps_of_call(op, signature, unflatten(map(Value, dtypes), inputs), attrs)
    return all(step.is_thread_safe for step in steps)


def run_in_parallel(op: Op, signature: Signature, inputs: Inputs, attrs: Attrs, dtypes_key: Any) -> tuple[Any, ...]:
    """Compute the outputs of a large call on all threads. Returns `()` if the kernel should be called as usual."""
    # A registered kernel may drive a device, or be unsafe in threads: it gets whole arrays.
    if op.is_stateful or op.bindings.kernels or threads.is_sharing.get():
        return ()
    arrays = flatten(inputs)
    try:
        together = np.broadcast(*arrays)
    except ValueError:  # The kernel may accept such shapes, or else will report them.
        return ()
    key = op, dtypes_key, repr(attrs)  # 0.0 and -0.0 are equal, but give different results.
    try:
        plan = _plans[key]
    except KeyError:
        plan = _make_plan(op, signature, inputs, attrs)
        # The `repr` of an array or a function does not tell all that it holds.
        if not any("tensor" in attr.type or "function" in attr.type for attr in op.parameters):
            if len(_plans) >= _MOST_PLANS:
                _plans.clear()
            _plans[key] = plan
    if plan is None or not plan.is_worth_sharing(arrays, together.shape):
        return ()
    return unflatten(plan.run(arrays, together.shape), signature.outputs)


def _make_plan(op: Op, signature: Signature, inputs: Inputs, attrs: Attrs) -> Plan | None:
    """Plan a call; `None` unless its values are numbers, and its kernel is thread-safe and returns more than views."""
    arrays = flatten(inputs)
    dtypes = [*(array.dtype for array in arrays), *flatten(signature.outputs)]
    if not (
        len(arrays) < len(dtypes) <= MOST_ARRAYS and all(map(can_hold, dtypes)) and is_thread_safe(op, inputs, attrs)
    ):
        return None
    values = [Value(array.dtype) for array in arrays]
    steps, results = steps_of_call(op, signature, unflatten(values, inputs), dict(attrs))
    if steps and steps[0].is_whole_kernel:
        corners = [array[(slice(1),) * array.ndim + (...,)] for array in arrays]
        sample = flatten(op.split(quiet(signature.kernel)(*unflatten(corners, inputs), **attrs)))
        if all(any(np.may_share_memory(y, x) for x in corners) for y in sample):
            return None
    return Plan(values, steps, results) if steps else None
