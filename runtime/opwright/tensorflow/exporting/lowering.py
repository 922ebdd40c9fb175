"""Replacing the nodes that TensorFlow could not run. Each keeps its name and its control edges."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from opwright.core.dtypes import DType, is_differentiable, name_of
from opwright.core.errors import OpError, OpValueError
from opwright.core.op import Attr, op_of
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.conversion import as_operand
from opwright.graph.ir import CONST, Function, Node, Tensor
from opwright.graph.passes.rewriting import open_function, rewrite
from opwright.graph.specs import element_shape
from opwright.kernels.list.items import TensorList
from opwright.tensorflow.exporting import support
from opwright.tensorflow.exporting.corrections import CORRECTIONS, Replacement, decomposed
from opwright_ops import raw

_CAST, _DEQUANTIZE, _FLOAT32 = op_of(raw.Cast), op_of(raw.Dequantize), np.dtype(np.float32)
_CUSTOM_GRADIENT = op_of(raw.CustomGradient)
_SCATTERS = "ScatterNd", "TensorScatter", "ResourceScatterNd"
_BADLY_TRUNCATED = {"complex64": ("float64",), "bfloat16": ("float16", "float64", "complex64", "complex128")}


def become(node: Node, function: Callable[..., Any], *inputs: Any, **attrs: Any) -> None:
    """Make `node` a call of another op that has as many results."""
    node.op, node.inputs, node.attrs = op_of(function), inputs, attrs
    node.outputs = (node.results,) if node.op.outputs and node.op.outputs[0].length else tuple(node.results)


def replace(top: Function, choose: Callable[[Node], Replacement | None]) -> bool:
    """Put other nodes before each chosen one, which then only passes their results on. Tells whether any was chosen."""
    has_changed = False

    def visit(node: Node) -> None:
        nonlocal has_changed
        if (replacement := choose(node)) is None:
            return
        has_changed, function = True, open_function()
        function.context, start = function.context._replace(control=node.control), len(function.nodes)
        try:
            results = [function.tensor(as_operand(value)) for value in flatten(node.op.split(replacement(node)))]
        except OpError as error:
            raise node.explain(error) from error
        effects = [each for each in function.nodes[start:] if each.is_stateful]
        for earlier, later in zip(effects, [*effects[1:], node], strict=False):
            later.control += (earlier,)
        if len(results) == 1:
            become(node, raw.Identity, *results)
        else:
            become(node, *((raw.IdentityN, results) if results else (raw.NoOp,)))

    rewrite(top, visit)
    return has_changed


def lower(top: Function, libraries: Collection[str]) -> None:
    """Leave only calls that TensorFlow has kernels for, and ops of `libraries`. One error lists all that resist."""
    faults: dict[str, Node] = {}

    def choose(node: Node) -> Replacement | None:
        op = node.op
        if op is CONST and isinstance(node.attrs["value"], TensorList):
            return _built_list
        if op is _CUSTOM_GRADIENT:
            return _without_gradient
        if detour := _detour(node):
            return detour
        if not support.is_tensorflows(op):
            if op.package in libraries:
                return None
            fault = f"{op.package} defines {op.name}, which TensorFlow lacks, with no decomposition"
        elif not (unsupported := support.unsupported_dtypes(node)):
            return None
        elif wider := _wider_dtypes(node, unsupported):
            return lambda node: _widened(node, wider)
        else:
            dtypes = " and ".join(f"{attr.name}={name_of(dtype)}" for attr, dtype in unsupported.items())
            fault = f"TensorFlow has no {op.name} for {dtypes}; cast to another dtype first"
        if op.decomposition is None:
            faults.setdefault(fault, node)
        return decomposed if op.decomposition else None

    while replace(top, choose):
        pass
    if faults:
        lines = (
            f"\n  {fault} (node {n.name!r}{f', made at {n.origin}' if n.origin else ''})" for fault, n in faults.items()
        )
        raise OpValueError(f"the graph cannot be saved:{''.join(lines)}")


def _without_gradient(node: Node) -> list[Any]:
    """The file cannot hold the rule, and the results are constants without it. So a gradient has to be an error."""
    outputs, inputs, _ = node.inputs
    tied = raw.IdentityN([*outputs, *(tensor for tensor in inputs if not tensor.dtype.names)])
    message = "this result had a custom gradient or a checkpoint, which a saved graph does not keep"
    return [raw.PreventGradient(t, message) if is_differentiable(t.dtype) else t for t in tied[: len(outputs)]]


def _detour(node: Node) -> Replacement | None:
    """The calls that TensorFlow gets wrong or refuses on every device, but does right in another form."""
    if node.op in CORRECTIONS and (corrected := CORRECTIONS[node.op](node)):
        return corrected
    if node.op.name.startswith(_SCATTERS) and support.is_tensorflows(node.op):
        place = [argument.name for argument in node.op.inputs].index("indices")
        if len(node.inputs[place].shape or ()) == 1:
            return lambda node: _as_batch_of_one(node, place)
    if narrow := _narrow_sizes(node):
        return lambda node: _widened(node, dict.fromkeys(narrow, np.dtype(np.int32)))
    if node.op is _CAST and node.attrs["Truncate"]:
        source, target = name_of(node.inputs[0].dtype), name_of(node.results[0].dtype)
        if source in _BADLY_TRUNCATED.get(target, ()):
            return lambda node: raw.Cast(raw.Cast(node.inputs[0], _FLOAT32, True), target, True)
    if node.op is _DEQUANTIZE and node.attrs["mode"] != "MIN_COMBINED" and node.results[0].dtype != _FLOAT32:
        return lambda node: _widened(node, {attr: _FLOAT32 for attr in node.op.attrs if attr.name == "dtype"})
    return None


def _narrow_sizes(node: Node) -> list[Attr]:
    """The dtype attrs that make static inputs narrower than int32. Reading those can abort TensorFlow's import."""
    given = zip(node.op.inputs, node.inputs, strict=True) if support.is_tensorflows(node.op) else ()
    dtypes = {argument.type: x.dtype for argument, value in given if argument.static for x in flatten([value])}
    return [
        a for a in node.op.attrs if a.name in dtypes and dtypes[a.name].kind in "iu" and dtypes[a.name].itemsize < 4
    ]


def _as_batch_of_one(node: Node, place: int) -> Any:
    """For a scatter's lone index vector, at this place among the inputs, and the update that follows it."""
    inputs = [raw.ExpandDims(x, 0) if at in (place, place + 1) else x for at, x in enumerate(node.inputs)]
    return node.op.function(*inputs, **node.attrs)


def _built_list(node: Node) -> Any:
    """A list that tracing could work out, made by ops again."""
    value: TensorList = node.attrs["value"]
    items, dtype = value.listed(), value.spec.dtype
    sizes = open_function().constant(np.asarray(element_shape(value.spec), np.int32))
    if not items:
        return raw.EmptyTensorList(sizes, value.capacity, dtype)
    if not dtype.names and all(item is not None and item.shape == items[0].shape for item in items):
        return raw.TensorListFromTensor(np.stack(items), sizes)
    built = raw.TensorListReserve(sizes, len(items), dtype)
    for index, item in enumerate(items):
        built = built if item is None else raw.TensorListSetItem(built, index, item)
    return built


def _wider_dtypes(node: Node, unsupported: dict[Attr, DType]) -> dict[Attr, Any] | None:
    # What a handle holds cannot be cast, and a wider dtype would draw other random numbers.
    if node.op.category == "random" or any(tensor.dtype.names for tensor in (*node.operands, *node.results)):
        return None
    wider = {attr: support.wider_dtype(node.op, attr, dtype) for attr, dtype in unsupported.items()}
    return wider if all(dtype is not None for dtype in wider.values()) else None


def _widened(node: Node, wider: dict[Attr, DType]) -> Any:
    op, by_name = node.op, {attr.name: dtype for attr, dtype in wider.items()}
    operands = [
        _cast(tensor, by_name.get(argument.type, tensor.dtype))
        for argument, value in zip(op.inputs, node.inputs, strict=True)
        for tensor in flatten([value])
    ]
    attrs = node.attrs | {attr.keyword: dtype for attr, dtype in wider.items() if not attr.inferred}
    results = flatten(op.split(op.function(*unflatten(operands, node.inputs), **attrs)))
    return op.join(unflatten(map(_cast, results, [tensor.dtype for tensor in node.results]), node.outputs))


def _cast(tensor: Tensor, dtype: DType) -> Any:
    return tensor if tensor.dtype == dtype else raw.Cast(tensor, dtype)
