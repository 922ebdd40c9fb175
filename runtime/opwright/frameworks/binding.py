"""From the arguments of a generated function to an `OpCall` and its arrays, by the rules that NumPy calls follow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from opwright.core import dtype_names
from opwright.core.dtypes import Array, DType
from opwright.core.errors import OpTypeError, OpValueError, in_context
from opwright.core.inference import Spec
from opwright.core.op import Argument, Op
from opwright.core.tracers import Trace, TracedNumber, Tracer, flatten, unflatten
from opwright.dispatch.attrs import check_attrs
from opwright.dispatch.conversion import convert_inputs
from opwright.frameworks.computations import OpCall, make_op_call

if TYPE_CHECKING:
    from opwright.frameworks.adapter import Adapter

_WIDEST = tuple(map(np.dtype, ("float64", "complex128", "int64", "uint64")))


class Source(NamedTuple):
    """Where one of a call's arrays comes from: an argument, or an item of one; or else a constant."""

    position: int = 0
    item: int | None = None
    cast_to: DType | None = None
    constant: Array | None = None


class Binding(NamedTuple):
    """Converted arguments, which serve every call with the same Python values and arrays of the same dtypes."""

    call: OpCall
    sources: tuple[Source, ...]
    is_direct: bool
    """Whether the arrays are the first arguments, as they are."""


class _StandIn(Tracer):
    """Takes the place of a framework's array while the inputs are converted."""

    __slots__ = ("_dtype", "source")
    owner = Trace()

    def __init__(self, dtype: DType, source: Source) -> None:
        self._dtype, self.source = dtype, source

    @property
    def dtype(self) -> DType:
        return self._dtype

    def astype(self, dtype: DType) -> _StandIn:
        return self if dtype == self._dtype else _StandIn(dtype, self.source._replace(cast_to=dtype))


class _WeakStandIn(TracedNumber):
    def __init__(self, array: _StandIn) -> None:
        self._array = array

    @property
    def dtype(self) -> DType:
        return self._array.dtype

    def as_dtype(self, dtype: DType) -> _StandIn:
        return self._array.astype(dtype)


def bind_arguments(framework: Adapter, op: Op, arguments: Sequence[Any]) -> Binding:
    """Convert and check a call's arguments: its inputs, its attrs, and then `name` and `device`."""
    given = [_stand_in(framework, op, arguments[place], place) for place in range(len(op.inputs))]
    inputs = convert_inputs(op, tuple(given))
    attrs = {
        attr.keyword: _read_static(framework, attr.keyword, value)
        for attr, value in zip(op.parameters, arguments[len(op.inputs) :], strict=False)
    }
    check_attrs(op, attrs, inputs)

    held = {a.type for a, items in zip(op.inputs, inputs, strict=True) if _StandIn in map(type, flatten([items]))}
    sources, fixed = [], []
    for argument, items in zip(op.inputs, inputs, strict=True):
        for value in flatten([items]):
            if isinstance(value, Tracer) and not isinstance(value, _StandIn):
                raise OpTypeError(f"`{argument.keyword}` is traced by Opwright, whose transforms take NumPy arrays")
            if isinstance(value, _StandIn):
                sources.append(value.source)
            elif argument.static or value.dtype.hasobject:
                fixed.append(value)
                continue
            else:
                if argument.type not in held and _may_narrow(op, argument, framework.narrow(value.dtype)):
                    value = narrow_array(value, framework.narrow(value.dtype), f"`{argument.keyword}`")
                sources.append(Source(constant=np.asarray(value)))
            fixed.append(Spec(value.dtype))
    is_direct = all(source.constant is None and source == Source(place) for place, source in enumerate(sources))
    return Binding(make_op_call(op, unflatten(fixed, inputs), attrs, arguments[-1]), tuple(sources), is_direct)


def narrow_array(array: Any, dtype: DType, source: str) -> Array:
    """Convert `array` to the `dtype` that the framework holds it in. Floats are rounded, but integers have to fit."""
    with np.errstate(over="ignore"):
        narrowed = np.asarray(array).astype(dtype, copy=False)
    if dtype.kind in "iu" and array.dtype != dtype and (narrowed != array).any():
        raise OpValueError(
            f"{source} has an integer that does not fit in {dtype}; turn on the framework's 64-bit types"
        )
    return narrowed


def _may_narrow(op: Op, argument: Argument, dtype: DType) -> bool:
    """Whether a constant may take the framework's narrower dtype: the op allows it, and no static input shares it."""
    if any(other.static and other.type == argument.type for other in op.inputs):
        return False
    return _allows(op, argument, dtype)


def _allows(op: Op, argument: Argument, dtype: DType) -> bool:
    allowed = next((attr.allowed for attr in op.attrs if attr.name == argument.type), (argument.type,))
    return not allowed or dtype.name in dtype_names.expand(allowed)


def _choose_dtype(framework: Adapter, op: Op, argument: Argument, dtype: DType) -> DType:
    """What an array's dtype counts as. In a framework that has no 64-bit types now, float32 may stand for float64."""
    wide = [each for each in _WIDEST if each != dtype == framework.narrow(each) and _allows(op, argument, each)]
    return wide[0] if wide and not _allows(op, argument, dtype) else dtype


def _stand_in(framework: Adapter, op: Op, value: Any, position: int) -> Any:
    argument = op.inputs[position]

    def replace(value: Any, item: int | None) -> Any:
        if isinstance(value, (np.ndarray, np.generic)) and (narrow := framework.narrow(value.dtype)) != value.dtype:
            return narrow_array(value, narrow, f"`{argument.keyword}`") if _may_narrow(op, argument, narrow) else value
        if not framework.is_array(value):
            return framework.read_static(value)
        dtype = _choose_dtype(framework, op, argument, framework.get_spec(value).dtype)
        array = _StandIn(dtype, Source(position, item))
        return _WeakStandIn(array) if framework.is_weak(value) else array

    if argument.static:
        return _read_static(framework, argument.keyword, value)
    if argument.length and isinstance(value, (list, tuple)):
        return [replace(each, item) for item, each in enumerate(value)]
    return replace(value, None)


def _read_static(framework: Adapter, keyword: str, value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [_read_static(framework, keyword, item) for item in value]
    try:
        return framework.read_static(value)
    except TypeError as error:
        raise in_context(error, f"`{keyword}` is static, so it has to be a Python or NumPy value") from None
