"""The hand-written rules of these families give in a graph, which knows less, what they give on arrays."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.graph.gradients import gradients
from tests.kernels.linalg.test_linalg import FUNCTIONS, TALL, WIDE, draw

IMAGES, BOXES = (2, 3, 4, 3), np.float32([[0.1, 0.2, 0.8, 0.9], [0.9, -0.3, 0.2, 0.6]])
TILT = np.float32([[1.1, 0.2, -0.8, 0.2, 0.9, 0.3, 0.01, 0.02]])
CASES = {name: case for name, case in FUNCTIONS.items() if "full" not in name} | {
    "exact tall": (lambda a, b: ops.matrix_solve_ls(a, b, 0.0), TALL, (4, 1)),
    "exact wide": (lambda a, b: ops.matrix_solve_ls(a, b, 0.0), WIDE, (2, 1)),
    "einsum": (lambda a, b: ops.einsum([a, b], "i...j,...jk->k..."), (2, 1, 3), (2, 4, 3, 2)),
    "einsum shared": (lambda a, b: ops.einsum([a, b], "...j,jkk->...k"), (2, 4, 3), (3, 2, 2)),
    "bilinear": (lambda x: ops.resize_bilinear(x, [5, 2]), IMAGES),
    "area": (lambda x: ops.resize_area(x, [5, 2]), IMAGES),
    "nearest": (lambda x: ops.resize_nearest_neighbor(x, [5, 2]), IMAGES),
    "crop": (lambda x: ops.crop_and_resize(x, BOXES, [1, 0], [2, 3]), IMAGES),
    "box gradient": (lambda x: ops.crop_and_resize_grad_boxes(ops.cast(x, np.float32), x, BOXES, [1, 0]), IMAGES),
    "warp": (lambda x: ops.image_projective_transform_v2(x, TILT, [2, 3], "BILINEAR", "REFLECT"), IMAGES),
    "warp nearest": (lambda x: ops.image_projective_transform_v2(x, TILT, [2, 3], "NEAREST"), IMAGES),
    "resample": (lambda x: ops.scale_and_translate(x, [2, 3], [0.6, 1.2], [0.1, 0.2]), IMAGES),
    "lstm": (lambda x, h, w, b: ops.block_lstm(2, x, h, h, w, b, b, b, b).h, (3, 2, 3), (2, 1), (4, 4), (4,)),
    "hue": (lambda x: ops.adjust_hue(ops.adjust_saturation(ops.cast(x, np.float32), 0.5), 0.2), IMAGES),
}


def as_list(result):
    return list(result) if isinstance(result, tuple) else [result]


@pytest.mark.parametrize("is_ranked", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_gradients(name, is_ranked):
    function, *shapes = CASES[name]
    arrays = [draw(*shape) for shape in shapes]
    result, pullback = ow.vjp(function, *arrays)

    root = ow.Scope()
    inputs = [root.placeholder("float64", [None] * x.ndim if is_ranked else None) for x in arrays]
    outputs = as_list(function(*inputs))
    feeds = {tensor.name: x for tensor, x in zip(inputs, arrays, strict=True)}
    found = root.graph.run([tensor.name for tensor in gradients(outputs, inputs, outputs)], feeds)
    for actual, expected in zip(found, pullback(result), strict=True):
        np.testing.assert_allclose(actual, expected, 1e-5, 1e-6, strict=True)
