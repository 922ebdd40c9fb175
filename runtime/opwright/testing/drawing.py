"""Drawing a random call that fits a case: an entry of `samples`, which fixes some things and leaves the rest open."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from opwright.core import dtype_names
from opwright.core.dtypes import STRING, Array, DType, among, as_dtype, is_inexact, kind_of, limits, name_of
from opwright.core.op import REQUIRED, Argument, Attr, Op
from opwright.dispatch.conversion import from_literal, natural_dtype
from opwright.testing.calls import Call, is_array

Case: TypeAlias = Mapping[str, Any]
"""By keyword, a mapping with some of `shape`, `range`, `value`, `choices` and `dtype`; for a list, perhaps several."""

Shape: TypeAlias = tuple[int, ...]
Option = TypeVar("Option")

COMMON_DTYPES = ("bool", *dtype_names.GROUPS["number"], "string")
"""What is tried for a dtype attr that allows anything."""

PLAIN_STYLES = 5
"""Styles below this differ in rank and in range. Style `PLAIN_STYLES + k` broadcasts the k-th input."""

_MOST_TELLING_FIRST = ("float64", "float32", "complex128", "complex64", "int32", "int64")
# A draw that is refused, or gives NaN, may lie outside the op's domain; so later attempts try these others.
FLOAT_RANGES = ((-2.0, 2.0), (0.2, 2.5), (0.1, 0.9), (1.2, 3.0))
_INTEGER_RANGES = ((-3, 3), (1, 4), (0, 1), (0, 2))
_WIDE_RANGE = (-8.0, 8.0)


def dtype_attrs(op: Op) -> list[Attr]:
    """The op's dtype attrs, starting with those of its inputs, in their order."""
    order = [argument.type for argument in op.inputs]
    attrs = [attr for attr in op.attrs if attr.type in ("dtype", "list[dtype]")]
    return sorted(attrs, key=lambda attr: order.index(attr.name) if attr.name in order else len(order))


def dtypes_allowed(attr: Attr) -> list[DType]:
    """The dtypes of arrays that `attr` allows, starting with the one that tests an op best."""
    if not (attr.allowed or attr.inferred) and str(attr.default).startswith(("real(", "complex(")):
        return []  # the definition promises only the dtype that follows from the other
    names = [name for name in dtype_names.expand(attr.allowed or COMMON_DTYPES) if name not in dtype_names.HANDLES]
    return list(dict.fromkeys(map(as_dtype, [name for name in _MOST_TELLING_FIRST if name in names] + names)))


class Draw:
    """One attempt at a call. The first attempts are the most telling; later ones vary more, to find any valid call.

    `dtypes` fixes dtype attrs by name. `style` sets draws of one case apart: see `PLAIN_STYLES`.
    """

    def __init__(
        self, op: Op, case: Case, dtypes: Mapping[str, DType], random: np.random.Generator, style: int, attempt: int
    ) -> None:
        self._op, self._random, self._style, self._attempt = op, random, style, attempt
        self._case = {keyword: self._resolve_choices(spec) for keyword, spec in case.items()}
        self._forced = dict(dtypes)
        if attempt % 3 == 2:  # the other dtypes may have to be the same as the fixed one
            for dtype in dtypes.values():
                self._forced |= {attr.name: dtype for attr in dtype_attrs(op) if dtype in dtypes_allowed(attr)}
        self._dtypes = {attr.name: self._forced.get(attr.name, self._dtype(attr)) for attr in dtype_attrs(op)}
        self._lengths: dict[str, int] = {}
        for argument in op.inputs:
            if argument.length and (items := self._get_item_specs(argument)) is not None:
                self._lengths[argument.length] = len(items)

    def call(self) -> Call:
        slots = [self._specs(argument) for argument in self._op.inputs]
        arrays = [(a, spec) for a, specs in zip(self._op.inputs, slots, strict=True) for spec in specs or ()]
        values = iter([self._array(*pair, shape) for pair, shape in zip(arrays, self._shapes(arrays), strict=True)])
        inputs = tuple(
            None if specs is None else [next(values) for _ in specs] if argument.length else next(values)
            for argument, specs in zip(self._op.inputs, slots, strict=True)
        )
        return Call.converted(self._op, inputs, {attr.keyword: self._attr(attr) for attr in self._op.parameters})

    def _pick(self, options: Sequence[Option]) -> Option:
        return options[int(self._random.random() * len(options))]

    def _resolve_choices(self, spec: Any) -> Any:
        if isinstance(spec, list):
            return list(map(self._resolve_choices, spec))
        return {**spec, "value": self._pick(spec["choices"])} if "choices" in spec and "value" not in spec else spec

    def _get_item_specs(self, argument: Argument) -> list[Any] | None:
        """The specs of a list input's items, if the case says how many there are."""
        spec = self._case.get(argument.keyword, {})
        if isinstance(spec, list):
            return spec
        return None if spec.get("value") is None else [{**spec, "value": item} for item in spec["value"]]

    def _specs(self, argument: Argument) -> list[Any] | None:
        """One spec per array of this input; `None` to leave it out."""
        spec = self._case.get(argument.keyword)
        if argument.optional and (self._random.random() < 0.4 if spec is None else spec == {"value": None}):
            return None
        if not argument.length:
            return [spec or {}]
        if (listed := self._get_item_specs(argument)) is not None:
            return listed
        least = next(attr.minimum for attr in self._op.attrs if attr.name == argument.length) or 0
        return [spec or {}] * self._lengths.setdefault(argument.length, max(int(least), self._pick((2, 3))))

    def _dtype(self, attr: Attr) -> Any:
        specs = [self._case.get(a.keyword, {}) for a in self._op.inputs if a.type == attr.name]
        specs = [item for spec in specs for item in (spec if isinstance(spec, list) else [spec])]
        if stated := [dtype for spec in specs if (dtype := _stated_dtype(spec)) is not None]:
            return stated[0]
        allowed = dtypes_allowed(attr)
        natural = [natural_dtype(spec["value"]) for spec in specs if "value" in spec and attr.type == "dtype"]
        kinds = {kind_of(dtype) for dtype in natural if dtype is not None} & {"bool", "complex", "string"}
        allowed = [dtype for dtype in allowed if kind_of(dtype) in kinds] or allowed
        if self._attempt >= 6 and self._attempt % 3 == 0 and allowed:  # its dtypes may have to suit each other
            return self._pick(allowed[: self._attempt // 3])
        is_derived = isinstance(attr.default, str) and attr.default not in dtype_names.NAMES
        return None if not allowed or (is_derived and not attr.inferred) else allowed[0]

    def _shapes(self, arrays: list[tuple[Argument, Any]]) -> list[Shape]:
        """At first all inputs get one shape; then come square shapes, and unrelated ones made of a few sizes."""
        stated: list[Shape] = [spec["shape"] for _, spec in arrays if "shape" in spec]
        is_broadcast, is_early = self._style >= PLAIN_STYLES, self._attempt < len(FLOAT_RANGES)
        way = self._attempt % 8 if self._attempt >= 2 * len(FLOAT_RANGES) else 0
        sizes = [self._pick((2, 3, 4, 5)) for _ in range(1 + way % 2)]
        if is_broadcast:
            rank = 3
        elif is_early:
            rank = (2, 1, 2, 3, 0 if self._op.is_elementwise else 1)[self._style]
        else:
            rank = self._pick((1, 2, 2, 3, 4, 0 if self._attempt > 16 else 1))
        common = self._pick(stated) if stated else tuple(map(int, self._random.permutation([2, 3, 4, 2])[:rank]))
        if way == 1:
            common = (sizes[0],) * min(rank, 3)
        elif len(common) == 1 and not stated:
            common = (self._pick((3, 4, 5, 6, 8)),)

        def shape(place: int, argument: Argument) -> Shape:
            if argument.static:
                return self._pick(((), (), (1,), (2,), (len(common),)))
            if way > 1:
                return tuple(self._pick(sizes) for _ in range(self._pick((0, 1, 1, 2, 2, 3))))
            if place != self._style - PLAIN_STYLES:
                return common
            # Best is a shape that both lacks an axis and stretches one.
            return (
                (*common[1:-1], 1) if is_early else (common[1:], (*common[:-1], 1), common[-1:], ())[self._attempt % 4]
            )

        return [spec["shape"] if "shape" in spec else shape(p, argument) for p, (argument, spec) in enumerate(arrays)]

    def _array(self, argument: Argument, spec: Any, shape: Shape) -> Any:
        value, dtype = spec.get("value"), self._dtypes.get(argument.type)
        if argument.type not in self._dtypes:
            dtype = as_dtype(argument.type)
        elif argument.length == argument.type and argument.type not in self._forced:  # each item has its own
            own = _stated_dtype(spec) or (None if value is None else natural_dtype(value))
            allowed = next(attr.allowed for attr in self._op.attrs if attr.name == argument.type)
            dtype = own if own is not None and (not allowed or among(own, allowed)) else dtype
        if value is not None:
            return _convert_value(value, dtype)
        if dtype is None or dtype.names:
            raise TypeError(f"`{argument.keyword}` is a handle, which only a `samples` function can make")
        is_float = is_inexact(dtype)
        ranges = FLOAT_RANGES if is_float else _INTEGER_RANGES
        usual = ranges[self._attempt % len(ranges)] if self._attempt < 16 else self._pick(ranges)
        if name_of(dtype) == "float64" and self._style == 3 and not self._attempt:
            usual = _WIDE_RANGE  # past the thresholds of clipped and piecewise functions
        return random_array(self._random, shape, dtype, *spec.get("range", usual))

    def _attr(self, attr: Attr) -> Any:
        spec = self._case.get(attr.keyword, {})
        if "value" in spec and attr.name not in self._forced:
            return spec["value"]
        if attr.type == "dtype":
            return self._dtypes[attr.name]
        if attr.name in self._lengths and attr.type == "int":
            return self._lengths[attr.name]
        # Half of the attempts keep most defaults, or an op with many constrained attrs would never be satisfied.
        if attr.default is not REQUIRED and self._random.random() < (0.9 if self._attempt % 2 else 0.4):
            return attr.default
        return self.attr_value(attr)

    def attr_value(self, attr: Attr) -> Any:
        default = None if attr.default is REQUIRED else attr.default
        if not attr.type.startswith("list["):
            return self._item(attr, attr.type, default, attr.minimum)
        length = len(default) if default else max(int(attr.minimum or 0), self._pick((1, 2, 2, 3, 4)))
        return [self._item(attr, attr.type[5:-1], default[i] if default else None, None) for i in range(length)]

    def _item(self, attr: Attr, kind: str, default: Any, least: Any) -> Any:
        if kind == "dtype":
            return self._dtypes[attr.name]
        if attr.allowed:
            return self._pick(attr.allowed)
        if kind == "bool":
            return self._pick((False, True))
        if kind == "int":
            near = [default - 1, default + 1] if default is not None and abs(default) < 64 else []
            return self._pick([*near, *(range(least, least + 4) if least is not None else (-1, 0, 1, 1, 2, 2, 3, 4))])
        if kind == "float":
            start = default if default and math.isfinite(default) else 0.6
            value = float(f"{start * self._random.uniform(0.4, 1.6):.3g}")
            return value if least is None or value >= least else least + abs(value)
        if kind == "string":
            return default or ""
        shape = tuple(self._pick((1, 2, 3)) for _ in range(self._pick((0, 1, 2))))
        if kind == "tensor":
            dtype = next((dtype for dtype in self._dtypes.values() if dtype is not None), np.dtype(float))
            return random_array(self._random, shape, dtype, *FLOAT_RANGES[0])
        return shape if kind == "shape" else default


def _stated_dtype(spec: Any) -> DType | None:
    value = spec.get("value")
    return as_dtype(spec["dtype"]) if "dtype" in spec else value.dtype if is_array(value) else None


def _convert_value(value: Any, dtype: DType | None) -> Any:
    """`value` in `dtype`, where a fraction may be rounded but no number may wrap around."""
    if dtype is None or dtype.names or getattr(value, "dtype", None) == dtype:
        return value
    exact = np.asarray(value)
    if exact.dtype.kind in "biufc" and dtype != STRING:
        exact = exact if dtype.kind == "c" else exact.real
        if kind_of(dtype) in ("integer", "bool") and exact.dtype.kind == "f":
            exact = np.round(exact).astype(np.int64)
        if dtype.kind == "b" or exact.dtype.kind == "b" or not exact.size:
            return exact.astype(dtype)
    return np.asarray(from_literal(exact.tolist(), dtype))


def random_array(random: np.random.Generator, shape: Shape, dtype: DType, low: float, high: float) -> Array:
    kind, size = kind_of(dtype), math.prod(shape)
    if kind == "string":
        words = [bytes(random.integers(97, 123, random.integers(1, 5)).tolist()) for _ in range(size)]
        return np.array(words, object).reshape(shape)
    if kind == "bool":
        return np.asarray(random.random(shape) < 0.5)
    if kind == "integer":
        least, most = int(limits(dtype).min), int(limits(dtype).max)
        low = min(max(math.ceil(low), least), most)
        high = min(max(math.floor(high), low), most)
        return np.asarray(random.integers(low, high, shape, np.uint64 if low >= 0 else np.int64, True)).astype(dtype)
    values = _draw_stratified(random, size, low, high)
    if kind == "complex":
        reach = min((high - low) / 2, 1.0)
        values = values + 1j * _draw_stratified(random, size, -reach, reach)
    return values.reshape(shape).astype(dtype)


def _draw_stratified(random: np.random.Generator, size: int, low: float, high: float) -> Array:
    """Draw one number from each of `size` equal parts of the range, shuffled, so that no two are tied."""
    if low == high or not size:
        return np.full(size, float(low))
    parts = size + size % 2  # an even count keeps them away from the middle, which is often zero
    width = (high - low) / parts
    values = low + width * (random.permutation(parts)[:size] + random.uniform(0.2, 0.8, size))
    return np.round(values, 2 - math.floor(math.log10(width)))  # short enough to read in a report
