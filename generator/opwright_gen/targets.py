"""The frameworks for which a package can have modules, and the ops that those modules leave out."""

from __future__ import annotations

from typing import NamedTuple

from opwright.core.dtype_names import HANDLES
from opwright_gen.model import Op


class Target(NamedTuple):
    name: str
    """The framework's import name, which is also that of the generated subpackage."""
    title: str
    array_type: str
    dtype_type: str | None = None
    """The framework's own class of dtypes, unless it uses NumPy's."""


TARGETS = {
    "torch": Target("torch", "PyTorch", "torch.Tensor", "torch.dtype"),
    "jax": Target("jax", "JAX", "jax.Array"),
}


def explain_omission(op: Op) -> str | None:
    """Why the targets leave `op` out; `None` if they have it."""
    if "stateful" in op.traits:
        return "it reads or changes state"
    if any(attr.item_type == "function" for attr in op.attrs):
        return "it takes a function"
    for argument in (*op.inputs, *op.outputs):
        if set(op.dtypes_of(argument)) <= {"string", *HANDLES}:
            return f"`{argument.parameter}` is a {'string' if 'string' in op.dtypes_of(argument) else 'handle'}"
    return None
