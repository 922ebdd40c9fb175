"""Cases for colours, resizing, cropping, warping and suppression.

TensorFlow computes coordinates in float32. Their error grows with the image's side, and times the difference between
neighbouring pixels it is the error of an interpolated value; hence the wide bounds for interpolation.
"""

import numpy as np

from tests.against_tensorflow.every_op.judging import LARGEST, NO_INFINITY, case

PIXELS = "float32 float64 float16 uint8 int32"
ALIGNMENTS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]


def draw_colors(draw):
    return draw(draw.batch // 2, draw.rows // 2 + 1, draw.columns // 2, 3, low=0, high=1)


@case("RGBToHSV HSVToRGB", ulps=16, floor=1, special=(0.0, 1.0))
def convert_colors(op, draw):
    op(draw_colors(draw))


@case("AdjustHue AdjustSaturation AdjustContrastv2", ulps=16, floor=1, special=(0.0, 1.0))
def adjust_colors(op, draw):
    for amount in (0.3, -0.7 if op.name == "AdjustHue" else 1.7):
        op(draw_colors(draw), amount)


def list_resizings(op, draw):
    sizes = [[draw.side * 3 // 2, draw.side + 1], [draw.side // 2 + 1, 4], [draw.side + 2, draw.side * 2]]
    return [(size, attrs) for size, attrs in zip(sizes, ALIGNMENTS, strict=True) if all(map(op.takes, attrs))]


@case("ResizeBilinear ResizeArea", ulps=64, floor=4, special=NO_INFINITY, dtypes=PIXELS)
@case("ResizeBicubic", ulps=64, floor=4, spreads_nan=True, dtypes=PIXELS)
@case("ResizeNearestNeighbor", dtypes=PIXELS)
def resize(op, draw):
    for size, attrs in list_resizings(op, draw):
        op(draw.images(draw.depth // 2), size, **attrs)
        op(draw.images(3), size, **attrs)


@case("ResizeBilinearGrad", ulps=32, floor=LARGEST, special=NO_INFINITY, single=True, dtypes="float32 float64")
@case("ResizeBicubicGrad", ulps=32, floor=LARGEST, spreads_nan=True, single=True, dtypes="float32 float64")
def resize_gradient(op, draw):
    for size, attrs in list_resizings(op, draw):
        op(draw(draw.batch, *size, draw.depth // 2).astype(np.float32), draw.images(draw.depth // 2), **attrs)


@case("ResizeNearestNeighborGrad", ulps=8, floor=LARGEST, dtypes="float32 float64 int32")
def resize_nearest_gradient(op, draw):
    for size, attrs in list_resizings(op, draw):
        op(draw.images(), size, **attrs)


def draw_crops(draw):
    """Boxes, some of them flipped or reaching outside the image, and the image that each is in."""
    count = draw.batch * draw.depth // 2
    return draw.floats(count, 4, low=-0.2, high=1.2), draw.indices(draw.batch, count)


@case("CropAndResize", ulps=128, floor=4, special=NO_INFINITY, dtypes=PIXELS)
def crop(op, draw):
    for method in ("bilinear", "nearest"):
        op(draw.images(), *draw_crops(draw), [7, 9], method, 1.5)


@case("CropAndResizeGradImage", ulps=64, floor=LARGEST, single=True, dtypes="float32 float64")
def crop_gradient_for_image(op, draw):
    boxes, owners = draw_crops(draw)
    for method in ("bilinear", "nearest"):
        op(
            draw(len(boxes), 7, 9, draw.depth).astype(np.float32),
            boxes,
            owners,
            draw.images().shape,
            draw.dtype,
            method,
        )


@case("CropAndResizeGradBoxes", ulps=128, floor=LARGEST, special=NO_INFINITY, dtypes="float32 float64 uint8")
def crop_gradient_for_boxes(op, draw):
    boxes, owners = draw_crops(draw)
    op(draw.floats(len(boxes), 7, 9, draw.depth), draw.images(), boxes, owners)


@case(
    "ImageProjectiveTransformV2 ImageProjectiveTransformV3",
    ulps=128,
    floor=4,
    special=NO_INFINITY,
    single=True,
    dtypes="float32 float64",
)
def warp(op, draw):
    transforms = np.float32([[1.31, 0.4, -3.13, -0.52, 0.9, 2.3, 0.001, 0.002]])
    fill = [3.0] if op.takes("fill_value") else []
    for mode, interpolation in zip(
        ("CONSTANT", "REFLECT", "WRAP", "NEAREST"), ("BILINEAR", "NEAREST") * 2, strict=True
    ):
        op(draw.images(draw.depth // 2), transforms, [draw.side + 1, draw.side], *fill, interpolation, mode)


@case("ScaleAndTranslate", ulps=64, floor=4, spreads_nan=True, dtypes=PIXELS)
def scale_and_translate(op, draw):
    for kernel, antialias in [("lanczos3", True), ("triangle", False), ("keyscubic", True)]:
        op(draw.images(draw.depth // 2), [draw.side // 2, draw.side * 2], [0.45, 2.0], [0.3, -0.5], kernel, antialias)


def draw_boxes(draw, *shape):
    corners = draw.floats(*shape, 2, low=0, high=0.8)
    return np.concatenate([corners, corners + draw.floats(*shape, 2, low=-0.1, high=0.4)], -1)


@case("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4", dtypes="float32")
@case("NonMaxSuppressionV5", ulps=16, dtypes="float32")
def suppress(op, draw):
    arguments = draw_boxes(draw, draw.rows * 2), draw(draw.rows * 2), draw.rows + 1, 0.3
    optional = {"score_threshold": -3.0, "soft_nms_sigma": 0.0, "pad_to_max_output_size": True}
    attrs = {key: value for key, value in optional.items() if op.takes(key)}
    op(*arguments, **attrs)
    if op.takes("soft_nms_sigma"):
        op(*arguments, 0.1, 0.5)


@case("CombinedNonMaxSuppression", special=None, dtypes="float32")
def suppress_by_class(op, draw):
    for shared in (1, 3):
        op(draw_boxes(draw, 2, draw.rows, shared), draw(2, draw.rows, 3), draw.side, draw.side * 2, 0.3, -1.0)
