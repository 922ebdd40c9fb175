"""Checking a call's dtypes against an op's declaration, and deriving the dtypes of its outputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opwright.core import dtype_names
from opwright.core.dtypes import DType, among, as_dtype, complex_dtype, name_of, real_dtype
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.op import Argument, Attr, Attrs, Inputs, Op

DERIVED_DTYPES = {"real": real_dtype, "complex": complex_dtype}


def all_attrs(op: Op, inputs: Inputs, attrs: Attrs) -> dict[str, Any]:
    """Every attr by its name in the definition, with those that the inputs determine. Refuses wrong dtypes."""
    declared = {attr.name: attr for attr in op.attrs}
    values = {attr.name: attrs[attr.keyword] for attr in op.parameters}
    sources: dict[str, Argument] = {}

    def bind_attr(attr: Attr, value: Any, argument: Argument) -> None:
        source = sources.setdefault(attr.name, argument)
        first = values.setdefault(attr.name, value)
        if first == value:
            return
        if attr.type == "int":
            raise OpValueError(f"`{source.keyword}` has {first} items but `{argument.keyword}` has {value}")
        raise OpTypeError(
            f"`{source.keyword}` is {_format_dtypes(first)} but `{argument.keyword}` is {_format_dtypes(value)}; "
            "arrays are never promoted, so convert one with `cast`"
        )

    for argument, value in zip(op.inputs, inputs, strict=True):
        if value is None:
            continue
        dtypes = [item.dtype for item in (value if argument.length else [value])]
        attr = declared.get(argument.type)
        allowed = attr.allowed if attr else (argument.type,)
        for dtype in dtypes:
            check_dtype(argument, allowed, dtype)
            if attr and argument.length != argument.type:
                bind_attr(attr, dtype, argument)
        if argument.length:
            counter = declared[argument.length]
            bind_attr(counter, tuple(dtypes) if counter is attr else len(dtypes), argument)
            if len(dtypes) < (least := counter.minimum or 0):
                raise OpValueError(f"`{argument.keyword}` needs at least {least} items, got {len(dtypes)}")
    return values


def check_dtype(argument: Argument, allowed: tuple[str, ...], dtype: DType) -> None:
    if not among(dtype, allowed or dtype_names.NAMES):
        accepted = ", ".join(allowed or dtype_names.NAMES)
        raise OpTypeError(f"`{argument.keyword}` is {name_of(dtype)}; it accepts {accepted}")


def _format_dtypes(value: DType | tuple[DType, ...]) -> str:
    return f"[{', '.join(map(name_of, value))}]" if isinstance(value, tuple) else name_of(value)


def dtype_named(op: Op, text: str, inputs: Inputs, attrs: Attrs) -> DType:
    """The dtype that `float32`, `T` or `real(T)` stands for in this call."""
    function, _, operand = text.rstrip(")").partition("(")
    if function == "contents" and operand:
        if (held := held_dtype(op, text, inputs)) is None:
            raise OpTypeError(f"the dtype that `{operand}` holds is not known here, so it must be given")
        return held
    if operand:
        return DERIVED_DTYPES[function](dtype_named(op, operand, inputs, attrs))
    attr = next((attr for attr in op.attrs if attr.name == text), None)
    if attr is None:
        return as_dtype(text)
    if not attr.inferred and attrs[attr.keyword] is not None:
        return as_dtype(attrs[attr.keyword])
    for argument, value in zip(op.inputs, inputs, strict=True):
        if argument.type == text and (items := value if argument.length else [value]) and items[0] is not None:
            dtype: DType = items[0].dtype
            return dtype
    if not isinstance(attr.default, str):
        raise OpTypeError(f"no input was given that determines `{attr.name}`")
    return dtype_named(op, attr.default, inputs, attrs)


def held_dtype(op: Op, default: Any, inputs: Sequence[Any]) -> DType | None:
    """If a dtype attr's default is `contents(handle)`, the dtype that this input is known to hold."""
    if isinstance(default, str) and default.startswith("contents("):
        for argument, value in zip(op.inputs, inputs, strict=True):
            if argument.name == default[9:-1] and (contents := getattr(value, "contents", None)) is not None:
                dtype: DType = contents.dtype
                return dtype
    return None


def output_dtypes(op: Op, inputs: Inputs, attrs: Attrs) -> tuple[Any, ...]:
    """Per output its dtype, or for a list its list of dtypes."""
    values = all_attrs(op, inputs, attrs)

    def dtypes_of(output: Argument) -> DType | list[DType]:
        if output.length == output.type:
            return list(values[output.type])
        dtype = dtype_named(op, output.type, inputs, attrs)
        if output.length and values[output.length] > LONGEST_LIST:
            raise OpValueError(f"`{output.length}` is {values[output.length]}; a list holds at most {LONGEST_LIST}")
        return [dtype] * values[output.length] if output.length else dtype

    return tuple(map(dtypes_of, op.outputs))


LONGEST_LIST = 2**22
