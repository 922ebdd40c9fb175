"""What a definition promises its kernel: values inside the `domain`, and with `contiguous` arrays in C order."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray

from opwright.core.errors import OpValueError
from opwright.core.op import Attrs, Condition, Formula, Inputs, Op
from opwright.core.tracers import flatten, unflatten


def add_domain_check(op: Op, kernel: Formula) -> Formula:
    def check_and_run(*inputs: Any, **attrs: Any) -> Any:
        for condition in op.domain:
            if np.count_nonzero(condition.is_broken(*inputs, **attrs)):
                raise make_domain_error(op, condition, inputs, attrs)
        return kernel(*inputs, **attrs)

    return check_and_run


def make_domain_error(op: Op, condition: Condition, inputs: Inputs, attrs: Attrs) -> OpValueError:
    """The condition's message, with the first elements that break it."""
    broken = np.asarray(condition.is_broken(*inputs, **attrs))
    first = np.unravel_index(np.argmax(broken), broken.shape)
    values = []
    for position in condition.inputs:
        value = np.asarray(inputs[position])
        try:
            element = np.broadcast_to(value, broken.shape)[first]
        except ValueError:  # The condition reads a slice of this input, so no one element is to blame.
            continue
        values.append(f"{op.inputs[position].keyword}={element!s}")
    return OpValueError(f"{condition.message}; got {', '.join(values)}" if values else condition.message)


def add_contiguous_copies(op: Op, kernel: Formula) -> Formula:
    def copy_and_run(*inputs: Any, **attrs: Any) -> Any:
        values = flatten(inputs)
        if op.is_elementwise and len({value.shape for value in values}) > 1:
            values = broadcast_copies(values)
        return kernel(*unflatten(map(make_contiguous, values), inputs), **attrs)

    return copy_and_run


def broadcast_copies(values: list[Any]) -> list[Any]:
    shape = np.broadcast(*values).shape
    return [value if value.shape == shape else np.full(shape, value, value.dtype) for value in values]


def make_contiguous(value: Any) -> Any:
    """`value` itself if it is aligned and in C order, or else a copy that is. Conversion has fixed its byte order."""
    if type(value) is not ndarray:
        return np.asarray(value) if isinstance(value, np.generic) else value
    flags = value.flags
    return value if flags.c_contiguous and flags.aligned else value.copy()
