"""Computations as text, which is how a framework's graph refers to one, and how a saved graph finds it again."""

from __future__ import annotations

import json
import uuid
import weakref
from typing import Any

import numpy as np

from opwright.core.dtypes import as_dtype, name_of
from opwright.core.errors import OpValueError
from opwright.core.inference import Spec
from opwright.dispatch.targets import forwarders
from opwright.frameworks.computations import Batched, Computation, OpCall, Pullback, Pushforward, make_op_call

_computations: dict[str, Computation] = {}
"""Compiled code may ask for these at any later time, so they are never dropped."""
_descriptions: weakref.WeakKeyDictionary[Computation, str] = weakref.WeakKeyDictionary()


def describe(computation: Computation) -> str:
    if computation not in _descriptions:
        text = json.dumps(_encode(computation), separators=(",", ":"))
        while _computations.setdefault(text, computation) is not computation:
            text += " "  # A package that was imported afresh has new ops under the old names.
        _descriptions[computation] = text
    return _descriptions[computation]


def find_described(text: str) -> Computation:
    """The computation that `describe` gave this text for, in this process or in another. It imports nothing."""
    if text not in _computations:
        _computations[text] = _decode(json.loads(text))
        _descriptions.setdefault(_computations[text], text)
    return _computations[text]


def _encode(value: Any) -> Any:
    match value:
        case OpCall(op=op):
            return {
                "op": [op.package, op.name, *map(_encode, (value.inputs, list(value.attrs.values()))), value.device]
            }
        case Batched():
            return {"batched": [_encode(value.parent), value.axes]}
        case Pullback() | Pushforward():
            return {type(value).__name__.lower(): [_encode(value.parent), value.count, value.given, value.wanted]}
        case Computation():
            return {"function": [value.name, uuid.uuid4().hex]}
        case Spec():
            return {"input": name_of(value.dtype)}
        case np.dtype():
            return {"dtype": name_of(value)}
        case np.ndarray() if value.dtype.hasobject:
            return {"strings": [value.shape, [item.hex() for item in value.flat]]}
        case np.ndarray():
            return {"array": [name_of(value.dtype), value.shape, value.tobytes().hex()]}
        case tuple():
            return {"tuple": list(map(_encode, value))}
    return list(map(_encode, value)) if isinstance(value, list) else value


def _decode(value: Any) -> Any:
    match value:
        case {"op": [package, name, inputs, attrs, device]}:
            op = next((op for op, _ in reversed(forwarders) if (op.package, op.name) == (package, name)), None)
            if op is None:
                raise OpValueError(f"the program calls {name}; import the target of {package} before running it")
            keywords = [attr.keyword for attr in op.parameters]
            return make_op_call(op, _decode(inputs), dict(zip(keywords, _decode(attrs), strict=True)), device)
        case {"batched": [parent, axes]}:
            return _decode(parent).batched(tuple(axes))
        case {"pullback": [parent, count, given, wanted]}:
            return _decode(parent).pullback(count, tuple(wanted), tuple(given))
        case {"pushforward": [parent, count, given, wanted]}:
            return _decode(parent).pushforward(count, tuple(given), tuple(wanted))
        case {"function": [name, _]}:
            raise OpValueError(f"the program calls the Python function {name}, which only the process that made it has")
        case {"input": dtype}:
            return Spec(as_dtype(dtype))
        case {"dtype": dtype}:
            return as_dtype(dtype)
        case {"strings": [shape, items]}:
            return np.array(list(map(bytes.fromhex, items)), object).reshape(shape)
        case {"array": [dtype, shape, data]}:
            return np.frombuffer(bytes.fromhex(data), as_dtype(dtype)).reshape(shape)
        case {"tuple": items}:
            return tuple(map(_decode, items))
    return list(map(_decode, value)) if isinstance(value, list) else value
