"""Arguments to time each op with. Small ones come from its definition; large ones mostly from a table by family."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import opwright_ops as ops
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.op import Op
from opwright.testing.calls import Call
from opwright.testing.drawing import Draw, dtype_attrs, dtypes_allowed
from opwright.testing.sampling import is_opaque

Arguments: TypeAlias = dict[str, Any]

SMALL, LARGE = 8, 512
"""The side of a matrix."""
_USUAL_DTYPES = tuple(map(np.dtype, ("float32", "int32", "complex64")))


class InVariable(NamedTuple):
    """Stands for a handle, which each library makes for itself."""

    value: Any


class InList(NamedTuple):
    rows: Any


def small_calls(op: Op) -> Iterator[Arguments]:
    """Candidates, best first. The op or TensorFlow may refuse some."""
    if not is_opaque(op):
        usual = {a.name: dtype for a in dtype_attrs(op) for dtype in _USUAL_DTYPES[::-1] if dtype in dtypes_allowed(a)}
        random = np.random.default_rng(0)
        samples = op.samples()
        for attempt in range(0 if callable(samples) else 8):
            for case in samples or [{}]:
                with contextlib.suppress(*KERNEL_ERRORS):
                    yield _by_keyword(Draw(op, case, usual, random, 0, attempt).call())
        for example in op.examples():
            if example.arguments is not None:
                yield _by_keyword(Call.by_keyword(op, example.arguments))
    yield from _from_table(op, SMALL)


def large_calls(op: Op, small: Arguments) -> Iterator[Arguments]:
    """Nothing for an op whose work does not grow with any input."""
    yield from _from_table(op, LARGE)
    if op.is_elementwise:
        random = np.random.default_rng(0)  # signs and sizes that repeat would flatter branches
        yield small | {a.keyword: _enlarged(small[a.keyword], random) for a in op.inputs}


def _enlarged(value: Any, random: np.random.Generator) -> Any:
    if isinstance(value, list):
        return [_enlarged(item, random) for item in value]
    if value.dtype.kind == "f" and (value % 1).any():  # whole numbers may have to stay so
        return random.uniform(value.min(), value.max(), (LARGE, LARGE)).astype(value.dtype)
    return random.choice(value.ravel(), (LARGE, LARGE))


def _by_keyword(call: Call) -> Arguments:
    return {a.keyword: value for a, value in zip(call.op.inputs, call.inputs, strict=True)} | call.attrs


def _from_table(op: Op, side: int) -> Iterator[Arguments]:
    keywords = {item.keyword for item in (*op.inputs, *op.parameters)}
    for pattern, arguments in _table(side).items():
        if re.fullmatch(pattern, op.name):
            given = {key: value for keys, value in arguments.items() for key in keys.split() if key in keywords}
            for argument in op.inputs:
                value = given.get(argument.keyword)
                if not argument.length and isinstance(value, (int, float, list)):
                    given[argument.keyword] = np.array(value, np.float32 if isinstance(value, float) else np.int32)
            yield given


@functools.cache
def _table(n: int) -> dict[str, Arguments]:
    """By a pattern of op names, values by the keywords that take them. Each op takes the keywords that it has."""
    random = np.random.default_rng(0)

    def floats(*shape: int) -> Any:
        return random.standard_normal(shape, np.float32)

    def below(limit: int, *shape: int) -> Any:
        return random.integers(0, limit, shape, np.int32)

    side, depth, order = max(n // 64 * 7, 4), max(n // 8, 2), max(n // 4, 3)
    matrix, vector, rows, keys = floats(n, n), floats(n), below(n, n), below(n * 8, n * n // 4)
    tall, tall_rows, segments = floats(n * 8, depth), below(n * 8, n * 8), np.sort(below(n, n * 8))
    maps, channel, volume = (
        floats(1, side, side, depth),
        floats(depth) ** 2,
        floats(1, *[side // 4 + 1] * 3, depth // 2),
    )
    picture, stretched = (random.random((1, size, size, 3), np.float32) for size in (n // 2, n * 3 // 4))
    square, band = floats(order, order), floats(5, n)
    definite = square @ square.T / order + np.eye(order, dtype=np.float32)
    corners = random.random((n * 2, 2), np.float32) * 0.7
    boxes, crops = np.hstack([corners, corners + 0.3]), floats(depth, 14, 14, depth)
    spectrum, pads = (matrix + 1j * matrix.T).astype(np.complex64), [[2, 2], [2, 2]]
    variable, items = InVariable(matrix**2 + 1), InList(matrix)
    table: dict[str, Arguments] = {
        "Matrix(Set)?Diag(Part)?V[23]": {
            "input": matrix, "diagonal": band, "k": [-2, 2], "num_rows num_cols": n, "padding_value": 0.0,
        },
        "(Matrix)?(Set)?Diag(Part)?|MatrixBandPart": {
            "input": matrix, "diagonal": vector, "num_lower": -1, "num_upper": 0,
        },
        "SpaceTo.*|DepthToSpace": {"input": maps, "block_shape": [2, 2], "block_size": 2, "paddings": pads},
        "BatchToSpace.*": {
            "input": floats(4, side, side, depth // 2), "block_shape": [2, 2], "block_size": 2, "crops": [[0, 1]] * 2,
        },
        "Fill|Empty|OneHot": {
            "dims shape": [n, n], "dtype": "float32", "indices": rows, "depth": n, "value on_value": 1.0,
            "off_value": 0.0,
        },
        "Where|All|Any|Select": {"condition input": matrix > 0, "axis": 1, "x y": matrix},
        "Gather(V2)?|ResourceGather": {
            "params": tall, "resource": InVariable(tall), "indices": tall_rows, "axis": 0, "dtype": "float32",
        },
        "(Resource)?(Gather|Scatter)Nd.*|TensorScatter.*": {
            "params tensor": tall, "resource ref": InVariable(tall), "indices": tall_rows[:, None], "updates": tall,
            "shape": list(tall.shape), "dtype": "float32",
        },
        "ResourceScatter.*": {"resource": InVariable(tall), "indices": tall_rows, "updates": np.ones_like(tall)},
        "Split|SplitV|Unpack": {"value": matrix, "axis": 1, "num_split": 2, "size_splits": [1, -1], "num": n},
        "Concat(V2)?|Pack|AddN|IdentityN|ShapeN": {"values inputs input": [matrix, floats(n, n)], "axis concat_dim": 1},
        "(Mirror)?Pad.*": {"input": matrix, "paddings": pads, "constant_values": 1.0, "mode": "REFLECT"},
        "DynamicPartition": {"data": tall, "partitions": below(4, len(tall)), "num_partitions": 4},
        "DynamicStitch": {"indices": np.split(np.argsort(tall_rows).astype(np.int32), 2), "data": np.split(tall, 2)},
        "FakeQuant.*PerChannel.*": {"inputs gradients": matrix, "min": -1 - vector**2, "max": 1 + vector**2},
        "FakeQuant.*|Quantize.*": {
            "input inputs gradients": matrix, "min input_min min_range": -2.0, "max input_max max_range": 2.0,
            "T": "quint8",
        },
        "Dequantize": {"input": below(256, n, n).astype(np.uint8), "min_range": -2.0, "max_range": 2.0},
        "Reverse.*|Roll": {
            "input tensor": matrix, "seq_lengths": rows, "seq_dim": 1, "shift axis": [1],
            "dims": np.array([False, True]),
        },
        "InvertPermutation": {"x": np.argsort(keys).astype(np.int32)},
        "Unique.*|ListDiff|UnravelIndex": {"x indices": keys, "y": rows, "axis": [0], "dims": [n, 8]},
        "(Lower|Upper)Bound": {"sorted_inputs": np.sort(matrix), "values": floats(n, depth)},
        "Tile|BroadcastTo": {"input": matrix[:1], "multiples": [n, 1], "shape": [n, n]},
        ".*Transpose|Reshape": {"x tensor": matrix, "perm": [1, 0], "shape": [-1]},
        ".*Slice.*": {
            "input": matrix, "ref": variable, "shape": [n, n], "begin": [1, 1], "end": [n, n], "size": [-1, -1],
            "strides": [1, 2], "value dy": floats(n - 1, n // 2),
        },
        "Adjust.*|HSVToRGB|RGBToHSV": {"images": picture, "contrast_factor scale": 1.5, "delta": 0.2},
        "CropAndResize.*": {
            "image": maps, "boxes": boxes[:depth], "box_ind": below(1, depth), "crop_size": [14, 14], "grads": crops,
            "image_size": list(maps.shape), "T": "float32",
        },
        "Resize.*Grad": {"grads": stretched, "original_image": picture, "size": [n // 2] * 2},
        "Resize.*": {"images": picture, "size": [n * 3 // 4] * 2},
        "NonMax.*": {
            "boxes": boxes, "scores": floats(len(boxes)), "max_output_size": 100, "iou_threshold": 0.5,
            "score_threshold": -9.0, "soft_nms_sigma": 0.0,
        },
        "Einsum": {"inputs": [floats(8, order, depth)] * 2, "equation": "bqd,bkd->bqk"},
        "MatrixSquareRoot": {"input": definite[:16, :16]},  # TensorFlow's gradient takes time of the order of n**6
        "Cholesky|Lu|Qr|.*Eig.*|Svd|.*Determinant|Matrix(Adj|Inv|So|Tr).*": {
            "input matrix": definite, "rhs": square, "l2_regularizer": np.array(0.0), "Tout": "complex64",
        },
        "Tridiagonal.*": {
            "diagonals": band[:3] + np.float32([[0], [9], [0]]), "superdiag maindiag subdiag": vector[None],
            "rhs": matrix,
        },
        "TensorList(Concat.*|Split)": {
            "input_handle": items, "tensor": matrix.ravel(), "element_dtype": "float32", "element_shape": [-1],
            "lengths leading_dims": np.full(n, n),
        },
        ".*TensorList.*": {
            "input_handle": items, "tensor": matrix, "element_shape": [n], "element_dtype": "float32",
            "shape_type": "int32", "item": vector, "indices": np.argsort(rows).astype(np.int32), "index size": 1,
            "num_elements max_num_elements": n,
        },
        "TensorListPushBack": {"input_handle": items, "tensor": vector},
        ".*Bincount|Histogram.*": {
            "arr input": keys, "size nbins": n * 8, "weights values": floats(len(keys)),
            "value_range": np.float32([-3, 3]),
        },
        "Cross": {"a b": floats(n * depth, 3)},
        "(Batch)?MatMul.*": {"a x": matrix, "b y": floats(n, n), "Tout": "float32"},
        "EuclideanNorm|(Arg)?M(ax|in)|Mean|Prod|Sum|Cum.*": {"input x": 1 + matrix / n, "axis dimension": 1},
        ".*Segment.*": {
            "data": tall, "segment_ids": segments, "indices": tall_rows, "num_segments": n, "grad": floats(n, depth),
            "output_dim0": len(tall),
        },
        "LinSpace": {"start": 0.0, "stop": 1.0, "num": n * n},
        "Range": {"start": 0, "limit": n * n, "delta": 1},
        "LRN.*": {"input input_grads input_image": maps, "output_image": ops.lrn(maps)},
        "Bias.*|FusedBatchNorm.*": {
            "value x out_backprop y_backprop": maps,
            "bias scale offset mean variance reserve_space_1 reserve_space_2 reserve_space_3": channel,
        },
        "TopKV2|NthElement|InTopK.*": {"input predictions": matrix, "targets": rows, "k n": 5},
        "SoftmaxCross.*": {"features": matrix, "labels": ops.softmax(matrix.T)},
        ".*Softmax.*|Multinomial": {"features logits": matrix, "labels": rows, "num_samples": depth},
        ".*Random(St.*|Un.*|No.*)|TruncatedNormal": {
            "shape": [n, n], "dtype": "float32", "minval": 0, "maxval": 100, "alg": 1, "key": np.uint64([1]),
            "counter": np.uint64([2, 3]),
        },
        "Stateless.*(Normal|Uniform|Int)": {"shape": [n, n], "seed": [1, 2], "minval": 0, "maxval": 100},
        ".*Variable.*|VarIsInitializedOp|ResourceApply.*": {
            "resource input var accum m v ms mom": variable, "value grad delta": matrix, "dtype": "float32",
            "lr alpha epsilon": 1e-3, "momentum rho beta1 beta2 beta1_power beta2_power": 0.9,
        },
        "VarHandleOp": {"dtype": "float32", "shape": (n, n)},
        "I?FFT.*": {"input": spectrum.reshape(8, -1, n)},
        "RFFT|RFFT2D": {"input": matrix, "fft_length": [n]},
        "IRFFT|IRFFT2D": {"input": spectrum[:, : n // 2 + 1].copy(), "fft_length": [n]},
        "I?RFFT2D": {"input": matrix, "fft_length": [n, n]},
        "IRFFT2D": {"input": spectrum[:, : n // 2 + 1].copy(), "fft_length": [n, n]},
        ".*Like|Snapshot|DeepCopy|CheckNumerics.*|Bitcast|L2Loss|RandomShuffle|ExpandDims": {
            "x input tensor t value": matrix, "message": "", "type": "int32", "axis": 0,
        },
    }  # fmt: skip
    for pattern, x, filter_shape in (
        ("Conv2D.*", maps, (3, 3, depth, depth)),
        ("Conv3D.*", volume, (3, 3, 3, depth // 2, depth // 2)),
        ("Depthwise.*", maps, (3, 3, depth, 1)),
        ("Dilation2D.*|ExtractImagePatches", maps, (3, 3, depth)),
        ("ExtractVolumePatches", volume, (3, 3, 3)),
    ):
        table[pattern] = {
            "input images out_backprop": x,
            "filter": floats(*filter_shape),
            "input_sizes": list(x.shape),
            "filter_sizes": list(filter_shape),
            "ksizes": (1, *filter_shape[: x.ndim - 2], 1),
            "strides rates": (1,) * x.ndim,
            "padding": "SAME",
        }
    for pattern, x, pool in (("...Pool(?!3D).*", maps, ops.max_pool), ("...Pool3D.*", volume, ops.max_pool3d)):
        window, strides = ([1, *[size] * (x.ndim - 2), 1] for size in (3, 2))
        pooled = pool(x, window, strides, "SAME")
        table[pattern] = {
            "input value orig_input": x,
            "orig_output grad": pooled,
            "argmax": ops.max_pool_with_argmax(maps, [1, 3, 3, 1], [1, 2, 2, 1], "SAME").argmax,
            "orig_input_shape": list(x.shape),
            "ksize": window,
            "strides": strides,
            "padding": "SAME",
        }
    table["MaxPoolGradGrad"] = table["...Pool(?!3D).*"] | {"grad": maps}
    return table
