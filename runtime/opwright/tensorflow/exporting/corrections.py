"""Calls that TensorFlow would get wrong or reject, each with a form of it that TensorFlow gets right."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright.core import shapes
from opwright.core.errors import OpValueError
from opwright.core.op import Op, op_of
from opwright.graph.ir import Node
from opwright_ops import raw

Replacement: TypeAlias = Callable[[Node], Any]
"""Calls ops in place of a node, and returns what its op would."""

Correction: TypeAlias = Callable[[Node], Replacement | None]
"""Returns `None` for a node that TensorFlow can take as it is, which includes what its replacement makes."""

CORRECTIONS: dict[Op, Correction] = {}


def _corrects(*op_functions: Callable[..., Any]) -> Callable[[Correction], Correction]:
    def register(correction: Correction) -> Correction:
        CORRECTIONS.update(dict.fromkeys(map(op_of, op_functions), correction))
        return correction

    return register


def decomposed(node: Node) -> Any:
    assert node.op.decomposition is not None
    return node.op.decomposition(*node.inputs, **node.attrs)


def _turn_on(node: Node, flag: str) -> Replacement | None:
    return None if node.attrs[flag] else lambda node: node.op.function(*node.inputs, **node.attrs | {flag: True})


@_corrects(raw.Round)
def _keep_integers(node: Node) -> Replacement | None:
    """TensorFlow rounds every integer to 0."""
    return (lambda node: node.inputs[0]) if node.inputs[0].dtype.kind == "i" else None


@_corrects(raw.Bucketize)
def _compare_in_float64(node: Node) -> Replacement | None:
    """TensorFlow rounds integers to float32 before it compares them."""
    is_integer = node.inputs[0].dtype.kind == "i"
    return (lambda node: raw.Bucketize(raw.Cast(node.inputs[0], np.float64), **node.attrs)) if is_integer else None


@_corrects(raw.Mean)
def _sum_in_int64(node: Node) -> Replacement | None:
    """TensorFlow's sum of narrow integers can wrap."""
    x, axes = node.inputs
    is_narrow = x.dtype.kind in "iu" and x.dtype.itemsize < 8
    return (lambda node: raw.Cast(raw.Mean(raw.Cast(x, np.int64), axes, **node.attrs), x.dtype)) if is_narrow else None


@_corrects(raw.FusedPadConv2D, raw.FusedResizeAndPadConv2D)
def _convolve_each_image(node: Node) -> Replacement | None:
    """TensorFlow gives every image of a batch the result of the first."""
    return decomposed


@_corrects(raw.TopKV2)
def _sort(node: Node) -> Replacement | None:
    """Our results are always in order, and TensorFlow's only if it is asked."""
    return _turn_on(node, "sorted")


@_corrects(raw.TridiagonalSolve)
def _pivot(node: Node) -> Replacement | None:
    """We always pivot, and TensorFlow only if it is asked."""
    return _turn_on(node, "partial_pivoting")


@_corrects(raw.AvgPool3D, raw.AvgPool3DGrad, raw.MaxPool3D, raw.MaxPool3DGrad)
def _refuse_shifted_windows(node: Node) -> Replacement | None:
    """Where `SAME` leaves two or more elements over at the end of an axis, TensorFlow centres the windows."""

    def refuse(node: Node) -> None:
        raise OpValueError("TensorFlow shifts `SAME` windows whose stride exceeds them by 2 or more; use `VALID`")

    gaps = (stride - size for stride, size in zip(node.attrs["strides"], node.attrs["ksize"], strict=True))
    return refuse if node.attrs["padding"] == "SAME" and max(gaps) > 1 else None


@_corrects(raw.MatrixDiagV2, raw.MatrixDiagV3, raw.MatrixSetDiagV2, raw.MatrixSetDiagV3)
def _hide_band_shape(node: Node) -> Replacement | None:
    """TensorFlow's shape inference rejects a band with unknown sizes, but lets one of unknown rank pass."""
    inputs = dict(zip((argument.keyword for argument in node.op.inputs), node.inputs, strict=True))
    band, k = inputs["diagonal"], inputs["k"].constant
    is_hidden = band.shape is None and band.node.op is op_of(raw.PlaceholderWithDefault)
    is_one_diagonal = k is not None and k.min() == k.max()
    if is_hidden or is_one_diagonal or all(shapes.is_known(tensor.shape) for tensor in node.operands):
        return None
    return lambda node: node.op.function(**inputs | {"diagonal": raw.PlaceholderWithDefault(band, None)}, **node.attrs)
