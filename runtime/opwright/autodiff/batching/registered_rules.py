"""Batching rules that are registered from Python, for ops that a definition's `batching` formula cannot describe."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeVar

from opwright.autodiff.batching import tensor_lists
from opwright.core.errors import OpValueError
from opwright.core.op import Op, op_of
from opwright.dispatch.registration import invalidate_caches
from opwright_ops import raw

Function = TypeVar("Function", bound=Callable[..., Any])


class BatchingRule(NamedTuple):
    """A registered function, with the options of `register_batching`."""

    function: Callable[..., Any]
    shared: frozenset[str]
    returns_batches: bool
    only_lists: bool


_rules: dict[Op, BatchingRule] = {}


def register_batching(
    op_function: Callable[..., Any],
    *,
    shared: Collection[str] = (),
    returns_batches: bool = True,
    only_lists: bool = False,
) -> Callable[[Function], Function]:
    """Make the decorated function the way in which `vmap` calls an op for all examples at once.

    The function takes the batch size, then the op's inputs and attrs as the op's own function does. An array has the
    examples along a new first axis. A tensor list is one list for all examples, whose items have that axis. If the
    function raises `TracerError`, `vmap` carries on as if nothing were registered. So it does once the op's kernel or
    gradient has been replaced by a registration, since the replacement may not expect batches.

    Args:
        op_function: A generated function, such as `my_ops.outer`. Its op must not be stateful.
        shared: The inputs, besides static ones, that get no batch axis. If one differs between examples, the rule
            is not used.
        returns_batches: False if the results are the same for all examples, and so have no batch axis.
        only_lists: Whether the rule is only for calls with a tensor list among their inputs.

    Returns:
        A decorator, which returns the function unchanged.
    """
    op = op_of(op_function)
    if op.is_stateful:
        raise OpValueError(f"{op.name} is stateful, so vmap has to call it once for each example")
    if unknown := sorted(set(shared) - {argument.keyword for argument in op.inputs}):
        inputs = ", ".join(argument.keyword for argument in op.inputs)
        raise OpValueError(f"`shared` names `{unknown[0]}`, but the inputs of {op.name} are {inputs}")
    names = frozenset(shared).union(argument.keyword for argument in op.inputs if argument.static)

    def register(function: Function) -> Function:
        _rules[op] = BatchingRule(function, names, returns_batches, only_lists)
        invalidate_caches()
        return function

    return register


def find_rule(op: Op) -> BatchingRule | None:
    is_replaced = op.bindings.gradient or (op.bindings.kernels and (op.kernel or op.decomposition))
    return None if is_replaced else _rules.get(op)


def has_shared_results(op: Op) -> bool:
    """Whether all the examples of a batch get the same results from `op`."""
    return op in _rules and not _rules[op].returns_batches


def _register_standard_rules() -> None:
    def register_unchanged(function: Callable[..., Any], **options: Any) -> None:
        register = register_batching(function, only_lists=True, **options)
        register(lambda size, *inputs, **attrs: function(*inputs, **attrs))

    for function in (raw.TensorListPushBack, raw.ZerosLike, raw.AddN, raw.Identity, raw.IdentityN, raw.StopGradient):
        register_unchanged(function)
    register_unchanged(raw.TensorListSetItem, shared=["index"])
    register_unchanged(raw.TensorListResize, shared=["size"])
    register_unchanged(raw.TensorListLength, returns_batches=False)
    register_batching(raw.TensorListGetItem, shared=["index", "element_shape"])(tensor_lists.get_item)
    register_batching(raw.TensorListPopBack, shared=["element_shape"])(tensor_lists.pop_back)
    register_batching(raw.TensorListFromTensor, shared=["element_shape"])(tensor_lists.from_tensor)
    register_batching(raw.TensorListStack, shared=["element_shape"])(tensor_lists.stack)
    register_batching(raw.TensorListElementShape, returns_batches=False)(tensor_lists.get_element_shape)
    register_batching(raw.Shape, returns_batches=False)(tensor_lists.get_shape)


_register_standard_rules()
