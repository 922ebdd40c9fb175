"""Recognising the arguments of a repeated call, in a third of the time that taking them apart would need."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.trees import Structure

Matcher: TypeAlias = Callable[[Any], list[Array] | None]


def matcher(structure: Structure, forms: Sequence[tuple[DType, tuple[int, ...]]]) -> Matcher:
    """A function that gives a tree's leaves, if it has this structure and they are arrays of these dtypes and shapes.

    It is written out, with no loop. It knows sequences and dicts, and for any other container always gives `None`.
    """
    namespace: dict[str, Any] = {"ndarray": np.ndarray}
    lines, leaves, numbers = ["def match(tree):"], list[str](), itertools.count()

    def bound(value: Any) -> str:
        namespace[name := f"c{next(numbers)}"] = value
        return name

    pending = [("tree", structure)]
    while pending:
        name, part = pending.pop()
        if part is None:
            dtype, shape = map(bound, forms[len(leaves)])
            lines.append(f"if type({name}) is not ndarray: return")
            lines.append(f"if {name}.dtype is not {dtype} or {name}.shape != {shape}: return")
            leaves.append(name)
            continue
        kind, keys, parts = part
        children = [f"v{next(numbers)}" for _ in parts]
        if issubclass(kind, (tuple, list)):
            lines.append(f"if type({name}) is not {bound(kind)} or len({name}) != {len(parts)}: return")
            lines.append(f"[{', '.join(children)}] = {name}")
        elif issubclass(kind, dict):
            lines.append(f"if type({name}) is not {bound(kind)} or tuple({name}) != {bound(keys)}: return")
            lines.append(f"[{', '.join(children)}] = {name}.values()")
        elif kind is type(None):
            lines.append(f"if {name} is not None: return")
        else:
            return lambda _: None
        pending += reversed(list(zip(children, parts, strict=True)))
    exec("\n    ".join([*lines, f"return [{', '.join(leaves)}]"]), namespace)  # noqa: S102
    match: Matcher = namespace["match"]
    return match
