"""Cases that are modelled on a call, so that one thing about it can be varied."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from opwright.core.dtypes import kind_of
from opwright.testing.calls import Call, is_array, is_continuous
from opwright.testing.comparing import are_finite
from opwright.testing.drawing import Case, dtype_attrs, dtypes_allowed


def is_open(spec: Any) -> bool:
    """Whether an input's shape is left to be drawn."""
    return any(map(is_open, spec)) if isinstance(spec, list) else not spec.keys() & {"shape", "value", "choices"}


def without_shape(spec: Any) -> Any:
    return list(map(without_shape, spec)) if isinstance(spec, list) else {k: spec[k] for k in spec if k != "shape"}


def _case_of(call: Call, spec_of: Callable[[int, Any], Any], keep_dtype_attrs: bool) -> Case:
    specs = call.with_values(spec_of(place, value) for place, value in enumerate(call.values)).inputs
    case = {a.keyword: {"value": None} if s is None else s for a, s in zip(call.op.inputs, specs, strict=True)}
    attrs = (attr for attr in call.op.parameters if keep_dtype_attrs or attr.type != "dtype")
    return case | {attr.keyword: {"value": call.attrs[attr.keyword]} for attr in attrs}


def make_exact_case(call: Call) -> Case:
    """Return a case from which only this very call can be drawn."""
    return _case_of(call, lambda _, value: {"value": value}, keep_dtype_attrs=True)


def make_similar_case(call: Call) -> Case:
    """Return a case with an example's shapes, indices and attrs, whose other numbers are drawn near its own."""
    allowed = {attr.name: dtypes_allowed(attr) for attr in dtype_attrs(call.op)}

    def spec_of(place: int, value: Any) -> Any:
        owner = call.owners[place]
        may_be_continuous = any(kind_of(dtype) == "floating" for dtype in allowed.get(owner.type, ()))
        is_numeric = is_continuous(value) or (may_be_continuous and kind_of(value.dtype) == "integer")
        if not (is_numeric and value.size and are_finite([value])):
            return {"value": value}
        if owner.static:
            return {"value": value.tolist()}
        numbers = value.real.astype(float)
        low, high = float(numbers.min()), float(numbers.max())
        margin = 0.0 if low < high else abs(low) / 4 or 0.5
        return {"shape": value.shape, "range": (low - margin, high + margin)}

    return _case_of(call, spec_of, keep_dtype_attrs=False)


def refit_case(call: Call, case: Case, shapes: Sequence[tuple[int, ...]] = ()) -> Case:
    """Narrow `case` to the shapes, indices and attrs of a valid call that was drawn from it."""

    def spec_of(place: int, value: Any) -> Any:
        owner = call.owners[place]
        spec = case.get(owner.keyword, {})
        spec = spec[place - call.owners.index(owner)] if isinstance(spec, list) else spec
        if not is_array(value):
            return {"value": value}
        if shapes and shapes[place] != value.shape:
            return {key: spec[key] for key in spec if key != "value"} | {"shape": shapes[place]}
        if owner.static or not is_continuous(value) or spec.keys() & {"value", "choices"}:
            return {"value": value if not value.size or not is_continuous(value) else value.tolist()}
        return {**spec, "shape": value.shape}

    return _case_of(call, spec_of, keep_dtype_attrs=False)
