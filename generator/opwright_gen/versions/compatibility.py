"""The changes between two versions of a library that could break a caller of the older one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opwright.core import dtype_names
from opwright_gen.diagnostics import Fault
from opwright_gen.model import DERIVED_DTYPE, NO_DEFAULT, Argument, Attr, Declaration, Op
from opwright_gen.versions.conditions import find_new_conditions
from opwright_gen.views.literals import literal


def breaking_changes(old: Mapping[str, Op], new: Mapping[str, Op]) -> Iterator[Fault]:
    """Each points into the new definitions, unless the whole op is gone."""
    for name, before in old.items():
        if (after := new.get(name)) is None:
            yield Fault(before.position, f"{name}: the op was removed")
            continue
        for compare in (_exposure, _parameters, _outputs, _dtypes, _conditions, _behaviour):
            yield from (Fault(item.position, f"{name}: {message}") for item, message in compare(before, after))


_Changes = Iterator[tuple[Op | Declaration, str]]


def _exposure(old: Op, new: Op) -> _Changes:
    if old.category != new.category:
        yield new, f"it moved from the module `{old.category}_ops` to `{new.category}_ops`"
    if (graph_name := old.tensorflow_name or old.name) not in (new.tensorflow_name, new.name):
        yield new, f"graphs that call it `{graph_name}` no longer find it"
    if new.python.hidden and not old.python.hidden:
        yield new, "it is now hidden"
    for name in (old.python.name, *old.python.deprecated_names):
        if name not in (new.python.name, *new.python.deprecated_names):
            yield new, f"the function `{name}` was removed; keep it under `deprecated_names`"


def _parameters(old: Op, new: Op) -> _Changes:
    by_name = {item.name: item for item in new.parameters}
    by_keyword = {item.parameter: item for item in new.parameters}
    positional = [item.name for item in new.parameters[: new.keyword_only_from]]
    kept = set()
    for index, before in enumerate(old.parameters):
        after = by_keyword.get(before.parameter) or by_name.get(before.name)
        if after is None and index < len(new.parameters):
            successor = new.parameters[index]
            is_new = all(successor.name != item.name for item in old.parameters)
            after = successor if is_new and (successor.type, type(successor)) == (before.type, type(before)) else None
        if after is None:
            yield new, f"the {_kind(before)} `{before.parameter}` was removed"
            continue
        kept.add(after.name)
        if after.parameter != before.parameter:
            yield after, f"the parameter `{before.parameter}` was renamed to `{after.parameter}`"
        elif after.name != before.name:  # kernels, gradients and saved graphs go by this name
            yield after, f"the {_kind(before)} `{before.name}` was renamed to `{after.name}`"
        if index < old.keyword_only_from and positional[index : index + 1] != [after.name]:
            place = f"position {positional.index(after.name) + 1}" if after.name in positional else "keyword only"
            yield after, f"the parameter `{after.parameter}` was reordered, from position {index + 1} to {place}"
        yield from _parameter(before, after)
    for item in new.parameters:
        if item.name not in kept and item.default is NO_DEFAULT:
            yield item, f"the new parameter `{item.parameter}` is required; give it a default"


def _parameter(old: Argument | Attr, new: Argument | Attr) -> _Changes:
    name = new.parameter
    if old.default is not NO_DEFAULT and new.default is NO_DEFAULT:
        yield new, f"`{name}` lost its default, so it is now required"
    elif old.default is not NO_DEFAULT and literal(old.default) != literal(new.default):
        yield new, f"the default of `{name}` changed from {literal(old.default)} to {literal(new.default)}"
    if isinstance(old, Argument) and isinstance(new, Argument) and old.path != new.path:
        yield from _path(old, new)
    if _kind(old) != _kind(new):
        yield new, f"`{name}` changed from {_kind(old)} to {_kind(new)}"
    elif isinstance(old, Argument) and isinstance(new, Argument) and new.static and not old.static:
        yield new, f"`{name}` is now static"
    elif isinstance(old, Attr) and isinstance(new, Attr) and old.type != new.type:
        yield new, f"the type of `{name}` changed from {old.type} to {new.type}"
    elif isinstance(old, Attr) and isinstance(new, Attr):
        if new.allowed and not _allowed(old):
            yield new, f"`{name}` took any value, and now allows only {_listed(_allowed(new))}"
        elif new.allowed and (lost := [value for value in _allowed(old) if value not in _allowed(new)]):
            yield new, f"`{name}` no longer allows {_listed(lost)}"
        yield from _minimum(old, new)


def _path(old: Argument, new: Argument) -> _Changes:
    if new.path is None:
        yield new, f"`{new.parameter}` is no longer a path, so a loaded model could open any file with it"
    elif old.path is None or new.path == "write":
        yield new, f"`{new.parameter}` is now a path to {new.path}, so loaded models may be refused files that they use"


def _minimum(old: Attr, new: Attr) -> _Changes:
    least = old.minimum if old.minimum is not None else 0 if old.is_list or old.inferred else float("-inf")
    if new.minimum is not None and new.minimum > least:
        yield new, f"the minimum of `{new.name}` rose to {new.minimum}"


def _outputs(old: Op, new: Op) -> _Changes:
    old, new = old.without_saved_outputs, new.without_saved_outputs
    names = [output.name for output in new.outputs]
    for index, before in enumerate(old.outputs):
        if before.name not in names:
            yield new, f"the output `{before.name}` was removed or renamed"
            continue
        after = new.outputs[names.index(before.name)]
        if after.name != names[min(index, len(names) - 1)] and len(names) >= len(old.outputs):
            yield after, f"the output `{after.name}` was reordered"
        if bool(before.length) != bool(after.length) or not _same_dtype(old, before, new, after):
            yield after, f"the type of the output `{after.name}` changed"
        if before in old.differentiable_outputs and not after.differentiable:
            yield after, f"the output `{after.name}` is no longer differentiable"
    if 0 < len(old.outputs) < len(names):
        yield new.outputs[-1], f"it returns {len(names)} outputs, where callers unpack {len(old.outputs)}"


def _same_dtype(old: Op, before: Argument, new: Op, after: Argument) -> bool:
    """Whether every call of the old op gets an output of the same dtype from the new one."""
    wrappers = [output.type.rpartition("(")[0] for output in (before, after)]
    was, now = _deciders(old, before), _deciders(new, after)
    if len(old.dtypes_of(before)) > 1:
        return wrappers[0] == wrappers[1] and (not was.isdisjoint(now) or was == now)
    # A fixed dtype may have become that of an input which had it, or of a new attr which defaults to it.
    fixed = old.dtypes_of(before)
    inputs = [old.dtypes_of(argument) for argument in old.inputs if argument.name in now]
    default = getattr(new.attr_named.get(after.type), "default", None)
    return fixed in (new.dtypes_of(after), (default,), *inputs) or (bool(was) and was == now)


def _deciders(op: Op, output: Argument) -> set[str]:
    """The parameters that decide an output's dtype."""
    derived = DERIVED_DTYPE.fullmatch(output.type)
    attr = derived[2] if derived else output.type
    return {item.name for item in op.parameters if attr in op.attr_named and attr in (item.type, item.name)}


def _dtypes(old: Op, new: Op) -> _Changes:
    """Inputs are compared by what they accept, since callers never see the names of inferred attrs."""
    inputs = {argument.name: argument for argument in new.inputs}
    pairs = [(before, inputs[before.name]) for before in old.inputs if before.name in inputs]
    first_of_type: dict[str, Argument] = {}
    for before, after in pairs:
        first = first_of_type.setdefault(after.type, before)
        if lost := [dtype for dtype in old.dtypes_of(before) if dtype not in new.dtypes_of(after)]:
            if first is before or first.type != before.type:
                yield new.attr_named.get(after.type, after), f"`{after.parameter}` no longer allows {', '.join(lost)}"
        elif first.type != before.type and len({*old.dtypes_of(first), *old.dtypes_of(before)}) > 1:
            yield after, f"`{after.parameter}` must now have the dtype of `{first.parameter}`"
        if before.length and after.length:
            yield from _minimum(old.attr_named[before.length], new.attr_named[after.length])


def _conditions(old: Op, new: Op) -> _Changes:
    for message in find_new_conditions(old, new):
        yield new, f"a new or changed condition may refuse calls that worked: {message}"


def _behaviour(old: Op, new: Op) -> _Changes:
    if (old.kernel or old.decomposition) and not (new.kernel or new.decomposition):
        yield new, "its kernel was removed"
    if "thread_safe" in old.traits and "thread_safe" not in new.traits:
        yield new, "it is no longer `thread_safe`, so callers that use it from several threads need a lock"
    if "promotes" in old.traits and "promotes" not in new.traits:
        yield new, "it no longer `promotes`, so calls that mix dtypes, or pass one that it does not allow, are refused"
    if "contiguous" in old.traits and "contiguous" not in new.traits:
        yield new, "it is no longer `contiguous`, so kernels that others registered for it may get strided arrays"
    had_gradient = {argument.name for argument in old.differentiable_inputs if argument not in old.gradient_stubs}
    for argument in new.gradient_stubs:
        if argument.name in had_gradient:
            yield argument, f"the gradient of `{argument.name}` was removed"


def _kind(item: Argument | Attr) -> str:
    return "attr" if isinstance(item, Attr) else "list input" if item.length else "input"


def _allowed(attr: Attr) -> tuple[Any, ...]:
    return dtype_names.expand(attr.allowed or dtype_names.NAMES) if attr.item_type == "dtype" else attr.allowed


def _listed(values: Sequence[Any]) -> str:
    return ", ".join(map(literal, values))
