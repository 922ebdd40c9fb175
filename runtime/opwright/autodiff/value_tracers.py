"""What forward and reverse mode share: a tracer around a concrete value, and tracing a decomposition."""

from __future__ import annotations

from operator import attrgetter
from typing import Any, Self

import numpy as np

from opwright.arrays.tracer import ArrayTracer
from opwright.autodiff.domains import guard_inputs
from opwright.autodiff.op_rules import rules_of
from opwright.core.dtypes import DType
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import Spec, infer
from opwright.core.op import Attrs, ByDecomposition, Inputs, Op
from opwright.core.tracers import Trace, Tracer, flatten, unflatten
from opwright.dispatch.calls import failure


class ValueTracer(ArrayTracer):
    """A value whose derivative is being followed. `value` is an array, or a tracer of an earlier trace."""

    __slots__ = ("dtype", "owner", "value")
    dtype: DType
    value: Any

    shape: Any = property(attrgetter("value.shape"))
    ndim: Any = property(attrgetter("value.ndim"))
    contents: Any = property(attrgetter("value.contents"))

    def __bool__(self) -> bool:
        return bool(self.value)

    def __str__(self) -> str:
        return repr(self) if self.owner.active else str(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def __copy__(self, memo: object = None) -> Self:
        return self

    __deepcopy__ = __copy__

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (np.asarray(self),)  # This is refused unless the value has outlived its tape.

    def __repr__(self) -> str:
        return f"Traced({self.value!r})"


class ValueTrace(Trace):
    def unwrap(self, value: Any) -> Any:
        return value.value if self.owns(value) else value


def infer_call(op: Op, inputs: Inputs, attrs: Attrs, name: str | None) -> tuple[Any, ...]:
    """The specs of a call's results. Raises if the call is known to be invalid."""
    specs = (Spec(v.dtype, v.shape, v.constant) if isinstance(v, Tracer) else Spec.of(v) for v in flatten(inputs))
    try:
        return infer(op, unflatten(specs, inputs), attrs)
    except KERNEL_ERRORS as error:
        raise failure(op, name, error) from None


def must_decompose(op: Op) -> bool:
    """Whether a stateful op has the gradient of its decomposition, which would draw or read anew if it ran later."""
    return any(isinstance(rule, ByDecomposition) for rule in rules_of(op).by_input)


def apply_decomposition(op: Op, inputs: Inputs, attrs: Attrs, name: str | None) -> Any:
    assert op.decomposition is not None
    infer_call(op, inputs, attrs, name)
    return op.join(op.split(op.decomposition(*guard_inputs(op, inputs, attrs), **attrs)))
