"""Saving nested variables to a checkpoint, and restoring them."""

from __future__ import annotations

import os
from collections.abc import MutableSequence
from typing import Any

from opwright.autodiff.variable import Variable
from opwright.core import shapes, trees
from opwright.core.errors import KERNEL_ERRORS, OpTypeError, OpValueError, in_context
from opwright.dispatch.conversion import as_operand
from opwright_ops import raw


def save_checkpoint(prefix: str | os.PathLike[str], nested: Any) -> None:
    """Write variables and arrays to a checkpoint in TensorFlow's format.

    A save that fails or is killed leaves either the earlier checkpoint or the new one, whole.

    Args:
        prefix: The path without a suffix. The files are `prefix.index` and `prefix.data-*`.
        nested: Variables and arrays in dicts, lists and tuples. Each is named by its path, as in `layers/0/bias`.
    """
    names, leaves, _ = _flatten_with_names(nested)
    raw.SaveV2(os.fsencode(prefix), names, [""] * len(names), leaves)


def restore_checkpoint(prefix: str | os.PathLike[str], nested: Any) -> Any:
    """Assign variables their values from a checkpoint. If any is missing or does not fit, none is assigned.

    Args:
        prefix: The path that was given to `save_checkpoint`.
        nested: Variables and arrays, nested as they were when saved. Dtypes and shapes must match the saved ones.

    Returns:
        `nested` with the same variables, and with the saved value in place of each array or number.
    """
    names, leaves, structure = _flatten_with_names(nested)
    values = raw.RestoreV2(os.fsencode(prefix), names, [""] * len(names), [leaf.dtype for leaf in leaves])
    for name, leaf, value in zip(names, leaves, values, strict=True):
        if not shapes.compatible(value.shape, leaf.shape):
            raise OpValueError(f"{name!r} has shape {value.shape} in the checkpoint, but {leaf.shape} here")
    pairs = zip(leaves, values, strict=True)
    return trees.unflatten(structure, [leaf.assign(v) if isinstance(leaf, Variable) else v for leaf, v in pairs])


def _flatten_with_names(nested: Any) -> tuple[list[str], list[Any], trees.Structure]:
    leaves, structure = trees.flatten(nested)
    if structure is None or not leaves:
        raise OpValueError("a checkpoint needs a dict or list with variables or arrays in it, such as {'w': w}")
    names = ["/".join(path) for path in trees.paths(structure)]
    for place, leaf in enumerate(leaves):
        if isinstance(leaf, MutableSequence):  # It would be saved as one array, and its variables never restored.
            raise OpTypeError(f"{names[place]!r}: a checkpoint cannot hold a {type(leaf).__name__}; pass a list")
        try:
            leaves[place] = leaf if isinstance(leaf, Variable) else as_operand(leaf)
        except KERNEL_ERRORS as error:
            raise in_context(error, repr(names[place])) from None
    return names, leaves, structure
