"""A SavedModel's signatures: named inputs and outputs for parts of its graph."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.formats.tensors import array_from_proto, dtype_from_enum, shape_from_proto


class Endpoint(NamedTuple):
    tensor: str
    """The tensor's name in the graph. It is empty for a sparse or ragged value."""
    spec: Spec | None


class Signature:
    """Call it with an array for each of `inputs`, by keyword. It returns a dict with one for each of `outputs`."""

    def __init__(self, name: str, definition: Any, run: Callable[[list[str], dict[str, Any]], list[Any]]) -> None:
        self.name, self._run = name, run
        self.inputs, self.outputs = _endpoints(definition.inputs), _endpoints(definition.outputs)
        self._defaults = {key: array_from_proto(value) for key, value in definition.defaults.items()}
        self._fetches = [endpoint.tensor for endpoint in self.outputs.values()]
        self._composite = [
            key for key, endpoint in (*self.inputs.items(), *self.outputs.items()) if not endpoint.tensor
        ]

    def __call__(self, /, *positional: Any, **inputs: Any) -> dict[str, Any]:
        if self._defaults:
            inputs = self._defaults | inputs
        if positional or inputs.keys() != self.inputs.keys():
            given = [*(f"{len(positional)} by position",) * bool(positional), *map(repr, inputs)]
            raise OpTypeError(f"{self!r} takes just those inputs, by keyword; got {', '.join(given) or 'none'}")
        if self._composite:
            raise OpTypeError(f"{self._composite[0]!r} of {self!r} is sparse or ragged, which is not supported")
        results = self._run(self._fetches, {endpoint.tensor: inputs[key] for key, endpoint in self.inputs.items()})
        return dict(zip(self.outputs, results, strict=True))

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(f"{k}: {v.spec}" for k, v in each.items()) for each in (self.inputs, self.outputs))
        return f"<signature {self.name}({inputs}) -> ({outputs})>"


class Signatures(dict[str, Signature]):
    def __missing__(self, name: str) -> Signature:
        raise KeyError(f"the model has no signature {name!r}; it has {', '.join(map(repr, self)) or 'none'}")


def _endpoints(infos: Mapping[str, Any]) -> dict[str, Endpoint]:
    def spec(info: Any) -> Spec | None:
        shape = shape_from_proto(info.tensor_shape) if info.HasField("tensor_shape") else None
        return Spec(dtype_from_enum(info.dtype), shape) if info.dtype else None

    return {key: Endpoint(infos[key].name, spec(infos[key])) for key in sorted(infos)}
