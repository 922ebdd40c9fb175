"""One call of an op with concrete arguments: making it, varying it, and writing it as Python."""

from __future__ import annotations

import cmath
import contextlib
import dataclasses
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from opwright.core import dtype_names
from opwright.core.dtypes import RESOURCE, is_inexact, name_of
from opwright.core.op import Argument, Attrs, Inputs, Op
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.attrs import check_attrs, with_defaults
from opwright.dispatch.conversion import convert_inputs
from opwright.kernels.random.stateful import restart_random_streams
from opwright.testing.handles import repack_handles, unpack_handles
from opwright.testing.reports import Mismatch, describe_error


def is_array(value: Any) -> bool:
    return isinstance(value, (np.ndarray, np.generic))


def is_continuous(value: Any) -> bool:
    return is_inexact(value.dtype)


@dataclasses.dataclass(frozen=True, eq=False)
class Call:
    op: Op
    inputs: Inputs
    attrs: Attrs

    @staticmethod
    def by_keyword(op: Op, arguments: Mapping[str, Any]) -> Call:
        """The call `op.function(**arguments)`, with its defaults filled in and its arguments converted."""
        bound = inspect.signature(op.function).bind(**arguments)
        bound.apply_defaults()
        return Call.converted(
            op,
            tuple(bound.arguments[argument.keyword] for argument in op.inputs),
            {attr.keyword: bound.arguments[attr.keyword] for attr in op.parameters},
        )

    @staticmethod
    def converted(op: Op, inputs: Inputs, attrs: Attrs) -> Call:
        inputs, attrs = convert_inputs(op, inputs), with_defaults(op, attrs)
        check_attrs(op, attrs, inputs)
        return Call(op, unflatten((np.asarray(v) if is_array(v) else v for v in flatten(inputs)), inputs), attrs)

    @property
    def values(self) -> list[Any]:
        """The inputs as a flat list. An index into this list is called a place."""
        return flatten(self.inputs)

    @property
    def owners(self) -> list[Argument]:
        """The input that each place belongs to."""
        return [owner for owner, value in zip(self.op.inputs, self.inputs, strict=True) for _ in flatten([value])]

    @property
    def dynamic_places(self) -> list[int]:
        """The places of the inputs that are not static."""
        return [place for place, owner in enumerate(self.owners) if not owner.static]

    def values_at(self, places: Iterable[int]) -> list[Any]:
        return [self.values[place] for place in places]

    def with_values(self, values: Iterable[Any]) -> Call:
        return Call(self.op, unflatten(values, self.inputs), self.attrs)

    def with_replaced(self, places: Iterable[int], values: Iterable[Any]) -> Call:
        return self.with_values((dict(enumerate(self.values)) | dict(zip(places, values, strict=True))).values())

    def copy(self) -> Call:
        """Return the same call with copies of its arrays and variables."""
        variables = {id(v): repack_handles(unpack_handles([v]), [v])[0] for v in self.values if v.dtype == RESOURCE}
        return self.with_values(v.copy() if is_array(v) else variables.get(id(v), v) for v in self.values)

    def run(self) -> list[Any]:
        """Call the op, and return its outputs as a flat list. A seeded draw gives the same result every time."""
        return flatten(self.run_by_output())

    def run_by_output(self) -> tuple[Any, ...]:
        if self.op.is_stateful:
            restart_random_streams()
        return self.op.split(self.op.function(*self.inputs, **self.attrs))

    def run_differentiable(self) -> list[Any]:
        """The outputs that have derivatives: those of a continuous dtype that are neither saved nor constant."""
        if not self.op.has_auxiliary_outputs:
            return list(filter(is_continuous, self.run()))
        pairs = zip(self.run_by_output(), self.op.outputs, strict=True)
        return list(filter(is_continuous, flatten(v for v, output in pairs if not (output.saved or output.constant))))

    def differentiable_function_of(self, places: list[int]) -> Callable[..., list[Any]]:
        """Return `run_differentiable` as a function of the inputs at `places`."""
        return lambda *values: self.with_replaced(places, values).run_differentiable()

    def __str__(self) -> str:
        return self.script(self.expression())

    def expression(self) -> str:
        arguments = [
            *(f"{owner.keyword}={source(value)}" for owner, value in zip(self.op.inputs, self.inputs, strict=True)),
            *(f"{keyword}={source(value)}" for keyword, value in self.attrs.items()),
        ]
        return f"{self.op.package}.raw.{self.op.name}({', '.join(arguments)})"

    def script_for_transform(self, template: str, places: list[int], values: Iterable[Any]) -> str:
        """Fill in `template`: `{function}` is this call as a function of `places`, and `{values}` its arguments."""
        names = [Code(f"x{place}") for place in places]
        function = f"lambda {', '.join(names)}: {self.with_replaced(places, names).expression()}"
        return self.script(template.format(function=function, values=", ".join(map(source, values))))

    @contextlib.contextmanager
    def reproducing_with(self, template: str, places: list[int], values: Iterable[Any]) -> Iterator[None]:
        """Turn whatever the block raises into a `Mismatch`, whose code comes from `script_for_transform`."""
        try:
            yield
        except Exception as error:
            raise Mismatch(describe_error(error), self.script_for_transform(template, places, values)) from error

    def script(self, code: str) -> str:
        modules = ["ml_dtypes"] * ("ml_dtypes." in code) + ["numpy as np", "opwright as ow", self.op.package]
        return f"import {', '.join(modules)}\n{code}"


@dataclasses.dataclass(frozen=True, eq=False)
class UnpackedCall(Call):
    """A call on handles, seen as one on the arrays that they hold. Each run makes its handles anew."""

    arrays: list[Any]
    results: list[Any]
    """The results of the original call, which serve as models for unpacking those of later runs."""

    @property
    def _original(self) -> Call:
        return Call(self.op, self.inputs, self.attrs)

    @property
    def values(self) -> list[Any]:
        return self.arrays

    @property
    def owners(self) -> list[Argument]:
        pairs = zip(self._original.owners, self._original.values, strict=True)
        return [owner for owner, value in pairs for _ in unpack_handles([value])]

    def with_values(self, values: Iterable[Any]) -> Call:
        return dataclasses.replace(self, arrays=list(values))

    def run(self) -> list[Any]:
        original = self._original
        return unpack_handles(original.with_values(repack_handles(self.arrays, original.values)).run(), self.results)

    def script_for_transform(self, template: str, places: list[int], values: Iterable[Any]) -> str:
        return str(self)


class Code(str):
    """Text that is Python source already."""


def source(value: Any) -> str:
    """Return Python that evaluates to `value`. Handles and functions have no such code, and show as their `repr`."""
    if isinstance(value, Code):
        return value
    if isinstance(value, np.dtype):
        return repr(name_of(value))
    if is_array(value):
        name = name_of(value.dtype)
        dtype = f"ml_dtypes.{name}" if name in dtype_names.FROM_ML_DTYPES else repr(str(value.dtype))
        if not value.size:
            return f"np.empty({value.shape}, {dtype})"
        return f"np.array({source(value.tolist())}, {dtype})"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(source, value))}]"
    if isinstance(value, (float, complex)) and not cmath.isfinite(value):
        return f"{type(value).__name__}({str(value)!r})"
    return repr(value)
