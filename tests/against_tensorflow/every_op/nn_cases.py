"""Cases for convolutions, pools, normalization, ranking, softmax and recurrent cells."""

import numpy as np
import tensorflow as tf

from tests.against_tensorflow.every_op.judging import FINITE, LARGEST, NO_INFINITY, NO_NAN, case

CONVOLVED = {"ulps": 32, "floor": LARGEST, "dtypes": "float32 float64 float16 bfloat16"}


@case("BiasAdd BiasAddV1")
def add_bias(op, draw):
    op(draw.images(), draw(draw.depth))
    if op.takes("data_format"):
        op(draw.images(), draw(draw.side), "NCHW")


@case("BiasAddGrad", ulps=64)
def sum_channels(op, draw):
    for layout in ("NHWC", "NCHW"):
        op(draw.images(low=0, high=1), layout)


def convolve(op, forward, draw, x, weights, **attrs):
    """Try a convolution, or the gradient of one."""
    if op.name == forward:
        op(x, weights, **attrs)
        return
    cotangent = draw(*getattr(op, forward)(x, weights, **attrs).shape)
    if "Input" in op.name:
        op(x.shape if op.takes("input_sizes") else x, weights, cotangent, **attrs)
    else:
        op(x, weights.shape if op.takes("filter_sizes") else weights, cotangent, **attrs)


@case("Conv2D Conv2DBackpropInput Conv2DBackpropFilter", **CONVOLVED)
def convolve_images(op, draw):
    depth = draw.depth
    for channels, window, stride, padding in [
        ((depth, depth // 2), (3, 3), 1, "SAME"),
        ((depth, depth), (1, 1), 1, "VALID"),
        ((3, depth // 2), (5, 3), 2, "SAME"),
        ((depth // 2, 2), (2, 3), 2, "VALID"),
        ((1, 4), (3, 3), 1, "SAME"),
    ]:
        x, weights = draw.images(channels[0]), draw.plain(*window, *channels)
        convolve(op, "Conv2D", draw, x, weights, strides=(1, stride, stride, 1), padding=padding)
    explicit = {"padding": "EXPLICIT", "explicit_paddings": (0, 0, 2, 0, 1, 1, 0, 0)}
    convolve(op, "Conv2D", draw, draw.images(2), draw.plain(3, 2, 2, 3), strides=(1, 1, 2, 1), **explicit)
    if op.name == "Conv2D":
        op(draw.images(), draw.plain(2, 2, depth, 4), (1, 1, 1, 1), "SAME", dilations=(1, 2, 3, 1))
        op(draw.images(), draw.plain(3, 3, depth // 2, 6), (1, 1, 1, 1), "SAME")  # There are two groups.
        op(draw(1, 7, 7, depth * 4), draw.plain(3, 3, depth * 4, depth * 4), (1, 1, 1, 1), "SAME")


@case("Conv3D Conv3DBackpropInputV2 Conv3DBackpropFilterV2", **CONVOLVED)
def convolve_volumes(op, draw):
    for strides, padding in [((1, 1, 1, 1, 1), "SAME"), ((1, 2, 1, 2, 1), "VALID")]:
        convolve(
            op,
            "Conv3D",
            draw,
            draw.volumes(),
            draw.plain(2, 3, 3, draw.depth // 2, 5),
            strides=strides,
            padding=padding,
        )


@case("DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput", **CONVOLVED)
@case("DepthwiseConv2dNativeBackpropFilter", **CONVOLVED, empty=False)
def convolve_channels(op, draw):
    for x, multiplier, stride, padding in [
        (draw.images(), 1, 1, "SAME"),
        (draw.images(), 2, 2, "VALID"),
        (draw(draw.batch, 7, 7, draw.depth * 5), 1, 1, "SAME"),
    ]:
        weights = draw.plain(3, 3, x.shape[-1], multiplier)
        convolve(op, "DepthwiseConv2dNative", draw, x, weights, strides=(1, stride, stride, 1), padding=padding)


@case("Dilation2D", special=(np.inf, *FINITE))
@case(
    "Dilation2DBackpropInput Dilation2DBackpropFilter",
    ulps=16,
    floor=LARGEST,
    special=FINITE,
    dtypes="float32 float64 int32",
)
def dilate(op, draw):
    for strides, rates, padding in [((1, 1, 1, 1), (1, 1, 1, 1), "SAME"), ((1, 2, 1, 1), (1, 1, 2, 1), "VALID")]:
        x, weights = draw.images(draw.depth // 2), draw(3, 2, draw.depth // 2)
        convolve(op, "Dilation2D", draw, x, weights, strides=strides, rates=rates, padding=padding)


# TensorFlow gives every image the result of the first, so there is only one.
@case("FusedPadConv2D FusedResizeAndPadConv2D", ulps=32, floor=LARGEST, special=FINITE, single=True, empty=False)
def convolve_fused(op, draw):
    size = [[draw.side + 4, draw.side - 1]] if op.takes("size") else []
    paddings = [[0, 0], [1, 2], [2, 0], [0, 0]]
    op(draw.images()[:1], *size, paddings, draw(3, 2, draw.depth, 5), "REFLECT", (1, 2, 1, 1), "SAME")


def list_windows(rank):
    for window, stride, padding in [(3, 2, "SAME"), (2, 2, "VALID"), (3, 1, "SAME")]:
        yield {"ksize": (1, *[window] * rank, 1), "strides": (1, *[stride] * rank, 1), "padding": padding}


@case("MaxPool MaxPoolV2 MaxPool3D MaxPoolWithArgmax", special=(np.inf, *FINITE))
@case("AvgPool", ulps=8, floor=4)
@case("AvgPool3D", ulps=8, floor=4, special=(np.inf, *FINITE))
def pool(op, draw):
    x = draw.volumes() if "3D" in op.name else draw.images()
    for window in list_windows(x.ndim - 2):
        op(x, **window)
    op(x, (1, *x.shape[1:-1], 1), (1,) * x.ndim, "VALID")
    if op.name == "MaxPool":
        op(x, (1, 1, 1, 2), (1, 1, 1, 2), "VALID")


@case("AvgPoolGrad AvgPool3DGrad", ulps=8, floor=4)
def spread_averages(op, draw):
    x, forward = (draw.volumes(), op.AvgPool3D) if "3D" in op.name else (draw.images(), op.AvgPool)
    whole = {"ksize": (1, *x.shape[1:-1], 1), "strides": (1,) * x.ndim, "padding": "VALID"}
    for window in (*list_windows(x.ndim - 2), whole):
        op(x.shape, draw(*forward(np.zeros_like(x), **window).shape), **window)


@case("MaxPoolGrad MaxPoolGradV2 MaxPoolGradGrad", ulps=4, floor=4, special=FINITE, dtypes="float32 float64")
def route_to_maxima(op, draw):
    x = draw.images()
    for window in list_windows(2):
        pooled = op.MaxPool(x, **window)
        op(x, pooled, draw(*(x if op.name == "MaxPoolGradGrad" else pooled).shape), **window)


@case("MaxPool3DGrad", ulps=4, floor=LARGEST, dtypes="float32")
def route_to_maxima_of_volumes(op, draw):
    # TensorFlow gives the cotangent to every element that is within 1e-5 of the maximum, so these are far apart.
    shape = draw.volumes().shape
    x = draw.permutation(np.prod(shape)).reshape(shape).astype(draw.dtype) + 1
    for window in list_windows(3):
        pooled = op.MaxPool3D(x, **window)
        op(x, pooled, draw.plain(*pooled.shape), **window)


@case("MaxPoolGradWithArgmax", ulps=4, floor=4, special=FINITE, dtypes="float32 float64")
def route_to_argmax(op, draw):
    x = draw.images()
    for window, with_batch in zip(list_windows(2), (False, True, False), strict=True):
        pooled, argmax = op.MaxPoolWithArgmax(x, **window, include_batch_in_index=with_batch)
        op(x, draw(*pooled.shape), argmax, **window, include_batch_in_index=with_batch)


def draw_statistics(draw):
    return draw.floats(draw.depth), draw.floats(draw.depth, low=0.5, high=2)


def take_first_three(*outputs):
    """The other outputs of a batch normalization are scratch space."""
    return outputs[:3]


@case("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", ulps=64, floor=4, special=NO_INFINITY, empty=False)
def normalize_batch(op, draw):
    arrays = draw.images(), draw.floats(draw.depth), draw.floats(draw.depth), *draw_statistics(draw)
    op(*arrays, is_training=False, view=take_first_three)
    op(*arrays, exponential_avg_factor=0.25, view=take_first_three)


@case(
    "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", ulps=64, floor=LARGEST, special=FINITE, empty=False
)
def normalize_batch_gradient(op, draw):
    x, scratch = draw.images(), [draw.floats(0)] if op.takes("reserve_space_3") else []
    saved = x.astype(float).mean((0, 1, 2)), x.astype(float).var((0, 1, 2))
    for is_training, statistics in [(False, draw_statistics(draw)), (True, np.float32(saved))]:
        arrays = draw.images(), x, draw.floats(draw.depth), *statistics, *scratch
        op(*arrays, is_training=is_training, view=take_first_three)


@case("BatchNormWithGlobalNormalization", ulps=4, floor=LARGEST, special=FINITE)
def normalize_globally(op, draw):
    # TensorFlow no longer runs this op, and names this function as its successor.
    def successor(t, m, v, beta, gamma, variance_epsilon, scale_after_normalization):
        return tf.nn.batch_normalization(t, m, v, beta, gamma if scale_after_normalization else None, variance_epsilon)

    vectors = [draw(draw.depth, low=0.5, high=2) for _ in range(4)]
    for is_scaled in (False, True):
        op(draw.images(), *vectors, 0.125, is_scaled, peer=successor)


@case("LRN", ulps=32, floor=1, special=NO_INFINITY, spreads_nan=True, dtypes="float32 float16")
@case("LRNGrad", ulps=32, floor=1, special=FINITE, dtypes="float32 float16")
def normalize_locally(op, draw):
    x = draw.images()
    for attrs in ({}, {"depth_radius": 2, "bias": 2.0, "alpha": 0.25, "beta": 0.75}):
        op(*([x] if op.name == "LRN" else [draw.images(), x, op.LRN(x, **attrs)]), **attrs)


@case("L2Loss", ulps=64, huge=True)
def l2_loss(op, draw):
    op(draw(low=-0.25, high=0.25))


@case("TopKV2", special=NO_NAN)
def top_k(op, draw):
    for k in (1, 3, draw.columns):
        op(draw(), k)


@case("TopK", special=NO_NAN)
def top_k_by_attr(op, draw):
    op(draw(), 3, peer=tf.raw_ops.TopKV2)  # TensorFlow has no working kernel left for the first version.


@case("NthElement", special=NO_NAN)
def nth_element(op, draw):
    for reverse in (False, True):
        op(draw(), 2, reverse)


@case("InTopK InTopKV2", dtypes="float32")
def in_top_k(op, draw):
    op(draw(), draw.indices(draw.columns + 2, draw.rows) - 1, draw.columns // 2)


# The rounding of a difference of logits, which is up to 8, becomes a relative error of its exponential.
@case("Softmax", ulps=32)
@case("LogSoftmax", ulps=8, floor=1)
def softmax(op, draw):
    op(draw())
    op(draw().reshape(-1, 2))


@case("SoftmaxCrossEntropyWithLogits", ulps=16, floor=1, special=NO_INFINITY)
def cross_entropy(op, draw):
    labels = draw.floats(low=0, high=1)
    op(draw(), (labels / labels.sum(1, keepdims=True)).astype(draw.dtype))


@case("SparseSoftmaxCrossEntropyWithLogits", ulps=16, floor=1, special=NO_INFINITY)
def sparse_cross_entropy(op, draw):
    op(draw(), draw.indices(draw.columns, draw.rows))


@case("LSTMBlockCell BlockLSTM BlockLSTMV2", ulps=32, floor=1, special=FINITE, dtypes="float32")
def lstm(op, draw):
    batch, units = draw.rows // 2, draw.depth
    arrays = {"cs_prev": draw(batch, units), "h_prev": draw(batch, units), "b": draw(4 * units)}
    arrays |= {"w": draw(5 + units, 4 * units) / units} | {name: draw(units) / 4 for name in ("wci", "wcf", "wco")}
    if op.takes("seq_len_max"):
        arrays |= {"x": draw(3, batch, 5), "seq_len_max": np.array(3)}
    else:
        arrays |= {"x": draw(batch, 5)}
    op(**arrays)
    op(**arrays, use_peephole=True, cell_clip=0.5)


@case("GRUBlockCell", ulps=32, floor=1, special=FINITE)
def gru(op, draw):
    units = draw.depth
    weights = draw(5 + units, 2 * units) / units, draw(5 + units, units) / units
    op(draw(draw.rows, 5), draw(draw.rows, units), *weights, draw(2 * units), draw(units))


@case("CTCGreedyDecoder", ulps=16, floor=LARGEST, special=FINITE)
def decode_greedily(op, draw):
    for merge in (False, True):
        op(draw(draw.columns, draw.batch, 4), draw.indices(draw.columns + 1, draw.batch), merge)
