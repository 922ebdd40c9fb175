"""A SavedModel's signatures: named inputs and outputs for parts of its graph."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.formats import messages
from opwright.formats.tensors import array_from_proto, dtype_from_enum, shape_from_proto
from opwright.tensorflow.composites import RaggedArray, SparseArray, split_ragged, split_sparse

_TYPE_SPECS = messages.ENUMS["TypeSpecClass"]
_KINDS = {_TYPE_SPECS["SPARSE_TENSOR_SPEC"]: "sparse", _TYPE_SPECS["RAGGED_TENSOR_SPEC"]: "ragged"}


class Endpoint(NamedTuple):
    """One input or output of a signature."""

    tensor: str
    """The tensor's name in the graph. It is empty for a value that is made of several."""
    spec: Spec | None
    kind: str = "dense"
    """One of `dense`, `sparse` and `ragged`, or `composite` for any other value that is made of several tensors."""
    components: tuple[str, ...] = ()

    @property
    def tensors(self) -> tuple[str, ...]:
        """The names of all the tensors that the value is made of."""
        return (self.tensor,) if self.kind == "dense" else self.components

    def name_tensors(self, key: str) -> dict[str, str]:
        """Return the tensors by names such as `key.indices`, for callers that can hold only arrays."""
        if self.kind == "dense":
            return {key: self.tensor}
        numbers = range(len(self.components))
        ragged = ["flat_values", *(f"row_splits_{number}" for number in numbers)]
        parts = {"sparse": SparseArray._fields, "ragged": ragged}.get(self.kind, numbers)
        return {f"{key}.{part}": tensor for part, tensor in zip(parts, self.components, strict=False)}

    def split(self, value: Any) -> list[Any]:
        """Return what to feed to each of `tensors`."""
        if self.kind == "sparse":
            return split_sparse(value)
        if self.kind == "ragged":
            return split_ragged(value, len(self.components) - 1)
        return [value] if self.kind == "dense" else list(value)

    def join(self, arrays: Iterator[Any]) -> Any:
        """Take an array for each of `tensors`, and return the value that they make."""
        if self.kind == "dense":
            return next(arrays)
        parts = tuple(itertools.islice(arrays, len(self.components)))
        if self.kind == "ragged":
            return RaggedArray(parts[0], parts[1:])
        return SparseArray(*parts) if self.kind == "sparse" else parts

    def __str__(self) -> str:
        return str(self.spec) if self.kind == "dense" else f"{self.kind} {self.spec or 'value'}"


class Signature:
    """Call it with a value for each of `inputs`, by keyword. It returns a dict with one for each of `outputs`."""

    def __init__(self, name: str, definition: Any, run: Callable[[list[str], dict[str, Any]], list[Any]]) -> None:
        self.name, self._run = name, run
        self.inputs, self.outputs = _read_endpoints(definition.inputs), _read_endpoints(definition.outputs)
        self._defaults = {key: array_from_proto(value) for key, value in definition.defaults.items()}
        self._fetches = [tensor for endpoint in self.outputs.values() for tensor in endpoint.tensors]

    def __call__(self, /, *positional: Any, **inputs: Any) -> dict[str, Any]:
        if self._defaults:
            inputs = self._defaults | inputs
        if positional or inputs.keys() != self.inputs.keys():
            given = [*(f"{len(positional)} by position",) * bool(positional), *map(repr, inputs)]
            raise OpTypeError(f"{self!r} takes just those inputs, by keyword; got {', '.join(given) or 'none'}")
        feeds = {}
        for key, endpoint in self.inputs.items():
            if endpoint.tensor:
                feeds[endpoint.tensor] = inputs[key]
                continue
            try:
                feeds.update(zip(endpoint.tensors, endpoint.split(inputs[key]), strict=True))
            except (TypeError, ValueError) as error:
                raise OpTypeError(f"{key!r} of {self!r} is {endpoint.kind}: {error}") from None
        results = iter(self._run(self._fetches, feeds))
        return {key: endpoint.join(results) for key, endpoint in self.outputs.items()}

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(f"{k}: {v}" for k, v in each.items()) for each in (self.inputs, self.outputs))
        return f"<signature {self.name}({inputs}) -> ({outputs})>"


class Signatures(dict[str, Signature]):
    def __missing__(self, name: str) -> Signature:
        raise KeyError(f"the model has no signature {name!r}; it has {', '.join(map(repr, self)) or 'none'}")


def _read_endpoints(infos: Mapping[str, Any]) -> dict[str, Endpoint]:
    return {key: _read_endpoint(infos[key]) for key in sorted(infos)}


def _read_endpoint(info: Any) -> Endpoint:
    shape = shape_from_proto(info.tensor_shape) if info.HasField("tensor_shape") else None
    spec = Spec(dtype_from_enum(info.dtype), shape) if info.dtype else None
    if info.HasField("coo_sparse"):
        names = info.coo_sparse
        return Endpoint(
            "", spec, "sparse", (names.indices_tensor_name, names.values_tensor_name, names.dense_shape_tensor_name)
        )
    if not (components := info.composite_tensor.components):
        return Endpoint(info.name, spec)
    kind = _KINDS.get(info.composite_tensor.type_spec.type_spec_class, "composite")
    if kind == "sparse" and len(components) != len(SparseArray._fields):
        raise ValueError(f"a sparse value of a signature has {len(components)} components instead of three")
    if kind != "composite" and (dtype := components[1 if kind == "sparse" else 0].dtype):
        spec = Spec(dtype_from_enum(dtype), None)
    return Endpoint("", spec, kind, tuple(each.name for each in components))
