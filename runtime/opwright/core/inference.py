"""What a call will return, from what is known of its inputs: `requires` and shape rules, without running a kernel."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array, DType, name_of
from opwright.core.errors import OpValueError
from opwright.core.op import Attrs, Formula, Inputs, Op
from opwright.core.shapes import Holding, Shape, Undecided, Unknown
from opwright.core.signature import output_dtypes
from opwright.core.tracers import Handle, flatten, unflatten


@dataclasses.dataclass(frozen=True, slots=True)
class Spec:
    """What is known of a value before it is computed."""

    dtype: DType
    shape: Shape = None
    value: Array | None = dataclasses.field(default=None, compare=False)
    """The value if it is constant. If only some elements are, an object array with `None` for the others."""
    contents: Spec | None = None
    """What a handle holds."""

    @staticmethod
    def of(value: Any) -> Spec:
        if isinstance(value, Handle):
            return Spec(value.dtype, (), contents=value.contents)
        return Spec(value.dtype, value.shape, np.asarray(value))

    def __str__(self) -> str:
        sizes = "..." if self.shape is None else ", ".join("?" if size is None else str(size) for size in self.shape)
        return f"{name_of(self.dtype)}[{sizes}]"


class _SymbolicArray:
    """A spec as formulas see it. It has an array's attributes, with an `Unknown` for whatever is not known."""

    _LONGEST_UNKNOWN_VALUE = 256

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.dtype = spec.dtype
        self.shape = shapes.with_unknowns(spec.shape)
        self.ndim = Unknown() if spec.shape is None else len(spec.shape)

    @property
    def size(self) -> Any:
        return shapes.product(self.shape)

    @property
    def contents(self) -> Spec | None:
        return self._spec.contents

    def tolist(self) -> Any:
        value = self._spec.value
        if value is None:
            if not shapes.is_known(self._spec.shape) or self.size > self._LONGEST_UNKNOWN_VALUE:
                return Unknown()
            value = np.full(self.shape, None)
        return _mark_unknowns(value.tolist()) if value.dtype == object else value.tolist()


def _mark_unknowns(value: Any) -> Any:
    return list(map(_mark_unknowns, value)) if isinstance(value, list) else Unknown() if value is None else value


def contents(handle: Any) -> Any:
    """What `handle` holds, for `shape(...)` and `rank(...)` to ask about."""
    if handle.contents is None:
        raise Undecided
    return _SymbolicArray(handle.contents)


def describe_call(op: Op, inputs: Inputs, attrs: Attrs) -> str:
    """The shapes and attrs of a call, for an error message."""

    def describe_input(value: Any, static: bool) -> str:
        if type(value) is list:
            return f"[{', '.join(describe_input(item, static) for item in value[:8])}{', ...' * (len(value) > 8)}]"
        if static and isinstance(value, (np.ndarray, np.generic)) and value.size <= 16:
            return str(value.tolist())
        return "None" if value is None else str(Spec(value.dtype, shapes.with_nones(value.shape)))

    parts = [f"{a.keyword}={describe_input(value, a.static)}" for a, value in zip(op.inputs, inputs, strict=True)]
    given = (attr for attr in op.parameters if attr.type not in ("tensor", "function", "list[function]"))
    return ", ".join(parts + [f"{attr.keyword}={attrs[attr.keyword]}" for attr in given])


def check_requirements(op: Op, inputs: Inputs, attrs: Attrs) -> None:
    """Raise for the first condition that is known not to hold."""
    if not op.requires:
        return
    values = {argument.keyword: value for argument, value in zip(op.inputs, inputs, strict=True)} | attrs
    undecided = False
    for requirement in op.requires:
        try:
            if requirement.holds(*map(values.__getitem__, requirement.reads)):
                continue
        except Undecided:
            undecided = True
            continue
        except (IndexError, TypeError, ValueError):
            if undecided:  # it relies on an earlier condition, which is still open
                continue
            raise
        raise OpValueError(f"{requirement.message}; got {describe_call(op, inputs, attrs)}")


def infer(op: Op, inputs: Inputs, attrs: Attrs) -> tuple[Any, ...]:
    """Infer each output's `Spec`, or list of them, from a `Spec` for each input. Raises if the call must fail."""
    dtypes = output_dtypes(op, inputs, attrs)
    symbols = unflatten(map(_SymbolicArray, flatten(inputs)), inputs)
    check_requirements(op, symbols, attrs)
    if isinstance(op.shape, tuple):
        found = [_evaluate_rule(rule, symbols, attrs) for rule in op.shape]
    elif op.shape is not None:
        result = _evaluate_rule(op.shape, symbols, attrs)
        is_one = len(dtypes) == 1 or result is None or isinstance(result, Unknown)
        found = [result] * len(dtypes) if is_one else list(result)
    elif op.is_elementwise:
        found = [shapes.broadcast(*(symbol.shape for symbol in flatten(symbols)))] * len(dtypes)
    else:
        found = [None] * len(dtypes)
    return tuple(_make_specs(dtype, shape) for dtype, shape in zip(dtypes, found, strict=True))


def _evaluate_rule(rule: Formula | None, symbols: Inputs, attrs: Attrs) -> Any:
    try:
        return rule(*symbols, **attrs) if rule else None
    except Undecided:
        return None


def _make_specs(dtype: DType | list[DType], shape: Any) -> Spec | list[Any]:
    if isinstance(dtype, list):
        each = shape if type(shape) is list else [shape] * len(dtype)
        return [_make_specs(*pair) for pair in zip(dtype, each, strict=True)]
    if isinstance(shape, Holding):
        return Spec(dtype, (), contents=Spec(shape.dtype, shapes.with_nones(shape.shape)))
    sizes = shapes.with_nones(shape)
    if dtype.names:  # A handle is a scalar, unless its rule says that there is an array of them.
        return Spec(dtype, sizes or ())
    if any(size is not None and size < 0 for size in sizes or ()):
        raise OpValueError(f"the result would have a negative size: {sizes}")
    return Spec(dtype, sizes)
