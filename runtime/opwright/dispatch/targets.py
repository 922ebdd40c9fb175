"""Forwarding a call on PyTorch's or JAX's arrays to the modules that its package has for that framework."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

from opwright.core.errors import OpTypeError
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import Handle, Readable, Tracer

ARRAY_CLASSES = {"torch": "Tensor", "jax": "Array"}
"""For each target, the name of the framework's class of arrays."""

Forwarder: TypeAlias = Callable[[Op, Inputs, Attrs, str | None, str | None], Any]

forwarders: dict[tuple[Op, str], Forwarder] = {}
"""By op and target, what takes such a call. A target's modules add their ops as they are imported."""


def has_target(package: str, target: str) -> bool:
    """Whether `package` was generated with modules for `target`. Nothing is imported to find out."""
    name = f"{package}.{target}"
    # A folder that holds only stale bytecode has no origin.
    return name in sys.modules or getattr(importlib.util.find_spec(name), "origin", None) is not None


def find_forwarder(op: Op, inputs: Inputs) -> Forwarder | None:
    """What should take this call, if it has a framework's arrays and none of Opwright's own tracers."""
    for target, class_name in ARRAY_CLASSES.items():
        # If one of a framework's arrays exists, then the framework has been imported.
        array_class = getattr(sys.modules.get(target), class_name, None)
        if array_class is None or op.is_stateful:
            continue
        values = _list_operands(op, inputs)
        if not any(isinstance(value, array_class) for value in values):
            continue
        if any(isinstance(value, (Tracer, Readable, Handle)) for value in values):
            return None
        if not has_target(op.package, target):
            raise OpTypeError(
                f"it was given a {target}.{class_name}, but {op.package} has no `{target}` target; "
                f"run `generate --targets={target}`, or pass NumPy arrays"
            )
        importlib.import_module(f"{op.package}.{target}")
        return forwarders.get((op, target))
    return None


def _list_operands(op: Op, inputs: Inputs) -> list[Any]:
    values: list[Any] = []
    for argument, value in zip(op.inputs, inputs, strict=True):
        if not argument.static:
            values += value if argument.length and isinstance(value, (list, tuple)) else [value]
    return values
