"""Calls that TensorFlow would get wrong or reject, each with a form of it that TensorFlow gets right."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import DType, is_differentiable, name_of
from opwright.core.errors import OpValueError
from opwright.core.op import Attr, Op, op_of
from opwright.core.tracers import flatten, unflatten
from opwright.graph.ir import Node, Tensor
from opwright.graph.passes.rewriting import open_function
from opwright.graph.specs import element_shape
from opwright.kernels.list.items import TensorList
from opwright_ops import raw

Replacement: TypeAlias = Callable[[Node], Any]
"""Calls ops in place of a node, and returns what its op would."""

Correction: TypeAlias = Callable[[Node], Replacement | None]
"""Returns `None` for a node that TensorFlow can take as it is, which includes what its replacement makes."""

CORRECTIONS: dict[Op, list[Correction]] = {}

_FLOAT32 = np.dtype(np.float32)
_BADLY_TRUNCATED = {"complex64": ("float64",), "bfloat16": ("float16", "float64", "complex64", "complex128")}
"""For each target dtype, the source dtypes that TensorFlow's `Cast` truncates wrongly."""


def corrects(*op_functions: Callable[..., Any]) -> Callable[[Correction], Correction]:
    """Register another form in which `save` writes some calls of these ops.

    The correction takes a node. It returns `None` to save the node as it is, or else a function that takes the node,
    calls ops on its inputs and returns what its op would. The new nodes are offered to the corrections too.
    """

    def register(correction: Correction) -> Correction:
        for function in op_functions:
            CORRECTIONS.setdefault(op_of(function), []).append(correction)
        return correction

    return register


def decomposed(node: Node) -> Any:
    assert node.op.decomposition is not None
    return node.op.decomposition(*node.inputs, **node.attrs)


def compute_in(node: Node, wider: dict[Attr, DType]) -> Any:
    """Call the node's op with other values of these dtype attrs, casting the inputs there and the results back."""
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


def _turn_on(node: Node, flag: str) -> Replacement | None:
    return None if node.attrs[flag] else lambda node: node.op.function(*node.inputs, **node.attrs | {flag: True})


@corrects(raw.Round)
def _keep_integers(node: Node) -> Replacement | None:
    """TensorFlow rounds every integer to 0."""
    return (lambda node: node.inputs[0]) if node.inputs[0].dtype.kind == "i" else None


@corrects(raw.Bucketize)
def _compare_in_float64(node: Node) -> Replacement | None:
    """TensorFlow rounds integers to float32 before it compares them."""
    is_integer = node.inputs[0].dtype.kind == "i"
    return (lambda node: raw.Bucketize(raw.Cast(node.inputs[0], np.float64), **node.attrs)) if is_integer else None


@corrects(raw.Mean)
def _sum_in_int64(node: Node) -> Replacement | None:
    """TensorFlow's sum of narrow integers can wrap."""
    x, axes = node.inputs
    is_narrow = x.dtype.kind in "iu" and x.dtype.itemsize < 8
    return (lambda node: raw.Cast(raw.Mean(raw.Cast(x, np.int64), axes, **node.attrs), x.dtype)) if is_narrow else None


@corrects(raw.FusedPadConv2D, raw.FusedResizeAndPadConv2D)
def _convolve_each_image(node: Node) -> Replacement | None:
    """TensorFlow gives every image of a batch the result of the first."""
    return decomposed


@corrects(raw.TopKV2)
def _sort(node: Node) -> Replacement | None:
    """Our results are always in order, and TensorFlow's only if it is asked."""
    return _turn_on(node, "sorted")


@corrects(raw.TridiagonalSolve)
def _pivot(node: Node) -> Replacement | None:
    """We always pivot, and TensorFlow only if it is asked."""
    return _turn_on(node, "partial_pivoting")


@corrects(raw.AvgPool3D, raw.AvgPool3DGrad, raw.MaxPool3D, raw.MaxPool3DGrad)
def _refuse_shifted_windows(node: Node) -> Replacement | None:
    """Where `SAME` leaves two or more elements over at the end of an axis, TensorFlow centres the windows."""

    def refuse(node: Node) -> None:
        raise OpValueError("TensorFlow shifts `SAME` windows whose stride exceeds them by 2 or more; use `VALID`")

    gaps = (stride - size for stride, size in zip(node.attrs["strides"], node.attrs["ksize"], strict=True))
    return refuse if node.attrs["padding"] == "SAME" and max(gaps) > 1 else None


@corrects(raw.MatrixDiagV2, raw.MatrixDiagV3, raw.MatrixSetDiagV2, raw.MatrixSetDiagV3)
def _hide_band_shape(node: Node) -> Replacement | None:
    """TensorFlow's shape inference rejects a band with unknown sizes, but lets one of unknown rank pass."""
    inputs = dict(zip((argument.keyword for argument in node.op.inputs), node.inputs, strict=True))
    band, k = inputs["diagonal"], inputs["k"].constant
    is_hidden = band.shape is None and band.node.op is op_of(raw.PlaceholderWithDefault)
    is_one_diagonal = k is not None and k.min() == k.max()
    if is_hidden or is_one_diagonal or all(shapes.is_known(tensor.shape) for tensor in node.operands):
        return None
    return lambda node: node.op.function(**inputs | {"diagonal": raw.PlaceholderWithDefault(band, None)}, **node.attrs)


@corrects(raw.ScatterNd, raw.TensorScatterUpdate, raw.TensorScatterAdd, raw.TensorScatterSub, raw.TensorScatterMax)
@corrects(raw.TensorScatterMin, raw.ResourceScatterNdUpdate, raw.ResourceScatterNdAdd, raw.ResourceScatterNdSub)
def _scatter_a_batch_of_one(node: Node) -> Replacement | None:
    """TensorFlow refuses a lone index vector. The updates are the input after the indices."""
    place = [argument.name for argument in node.op.inputs].index("indices")

    def batch(node: Node) -> Any:
        inputs = [raw.ExpandDims(x, 0) if at in (place, place + 1) else x for at, x in enumerate(node.inputs)]
        return node.op.function(*inputs, **node.attrs)

    return batch if len(node.inputs[place].shape or ()) == 1 else None


@corrects(raw.Cast)
def _truncate_through_float32(node: Node) -> Replacement | None:
    source, target = name_of(node.inputs[0].dtype), name_of(node.results[0].dtype)
    is_wrong = node.attrs["Truncate"] and source in _BADLY_TRUNCATED.get(target, ())
    return (lambda node: raw.Cast(raw.Cast(node.inputs[0], _FLOAT32, True), target, True)) if is_wrong else None


@corrects(raw.Dequantize)
def _dequantize_to_float32(node: Node) -> Replacement | None:
    """TensorFlow dequantizes to bfloat16 only in the mode `MIN_COMBINED`."""
    if node.attrs["mode"] == "MIN_COMBINED" or node.results[0].dtype == _FLOAT32:
        return None
    return lambda node: compute_in(node, {attr: _FLOAT32 for attr in node.op.attrs if attr.name == "dtype"})


corrects(raw.CustomGradient)(lambda _: _forbid_gradient)
corrects(raw.Const)(lambda node: _rebuild_list if isinstance(node.attrs["value"], TensorList) else None)


def _forbid_gradient(node: Node) -> list[Any]:
    """The file cannot hold the rule, and the results are constants without it. So a gradient has to be an error."""
    outputs, inputs, _ = node.inputs
    tied = raw.IdentityN([*outputs, *(tensor for tensor in inputs if not tensor.dtype.names)])
    message = "this result had a custom gradient or a checkpoint, which a saved graph does not keep"
    return [raw.PreventGradient(t, message) if is_differentiable(t.dtype) else t for t in tied[: len(outputs)]]


def _rebuild_list(node: Node) -> Any:
    """A GraphDef has no constants that are tensor lists, so one that tracing computed is built by ops again."""
    value: TensorList = node.attrs["value"]
    items, dtype = value.to_list(), value.spec.dtype
    sizes = open_function().constant(np.asarray(element_shape(value.spec), np.int32))
    if not items:
        return raw.EmptyTensorList(sizes, value.capacity, dtype)
    if not dtype.names and all(item is not None and item.shape == items[0].shape for item in items):
        return raw.TensorListFromTensor(np.stack(items), sizes)
    built = raw.TensorListReserve(sizes, len(items), dtype)
    for index, item in enumerate(items):
        built = built if item is None else raw.TensorListSetItem(built, index, item)
    return built


@corrects(
    raw.InitializeTable,
    raw.InitializeTableFromTextFile,
    raw.LookupTableExport,
    raw.LookupTableFind,
    raw.LookupTableImport,
    raw.LookupTableInsert,
    raw.LookupTableSize,
)
def _use_second_version(node: Node) -> Replacement:
    """A saved table is a resource, which TensorFlow's first ops on tables do not take."""
    return lambda node: getattr(raw, f"{node.op.name}V2")(*node.inputs, **node.attrs)
