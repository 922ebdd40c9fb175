import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
from opwright_ops import raw
from tests.memory import traced_memory

ONES = [1, 1, 1, 1]


def by_definition(x, filter, strides, dilations, pads):
    """A grouped convolution with the channels last, one tap at a time."""
    *taps, depth, outputs = filter.shape
    groups = x.shape[-1] // depth
    x = np.pad(x, [(0, 0), *pads, (0, 0)])
    axes = list(zip(x.shape[1:-1], taps, strides, dilations, strict=True))
    counts = [(size - (length - 1) * dilation - 1) // stride + 1 for size, length, stride, dilation in axes]
    total = np.zeros((len(x), *counts, groups, outputs // groups), x.dtype)
    for tap in itertools.product(*map(range, taps)):
        reads = [t * d + s * np.arange(n) for t, d, s, n in zip(tap, dilations, strides, counts, strict=True)]
        read = x[:, *np.ix_(*reads)].reshape(len(x), *counts, groups, depth)
        total += np.einsum("...gi,igo->...go", read, filter[tap].reshape(depth, groups, -1))
    return total.reshape(len(x), *counts, outputs)


def assert_right(shape, filter_shape, strides, dilations, pads, channels_first=False):
    """Small integers make every sum exact. Each transpose must give the forward op's inner product."""
    rng = np.random.default_rng(0)
    x, filter = (rng.integers(-9, 9, sizes).astype(float) for sizes in (shape, filter_shape))
    expected = by_definition(x, filter, strides, dilations, pads)
    grad = rng.integers(-9, 9, expected.shape).astype(float)
    order = (0, 3, 1, 2) if channels_first else (0, 1, 2, 3)
    x, expected, grad = (array.transpose(order) for array in (x, expected, grad))
    attrs = {
        "strides": [(1, *strides, 1)[axis] for axis in order],
        "dilations": [(1, *dilations, 1)[axis] for axis in order],
        "padding": "EXPLICIT",
        "explicit_paddings": [size for axis in order for size in [(0, 0), *pads, (0, 0)][axis]],
        "data_format": "NCHW" if channels_first else "NHWC",
    }
    np.testing.assert_array_equal(raw.Conv2D(x, filter, **attrs), expected, strict=True)
    product = np.vdot(expected, grad)
    assert np.vdot(raw.Conv2DBackpropInput(x.shape, filter, grad, **attrs), x) == product
    assert np.vdot(raw.Conv2DBackpropFilter(x, filter.shape, grad, **attrs), filter) == product


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@given(pairs(1, 3), pairs(1, 4), pairs(1, 4), st.tuples(pairs(0, 5), pairs(0, 5)), pairs(0, 40), pairs(1, 3), st.data())
def test_any_geometry(taps, strides, dilations, pads, spare, group_shape, data):
    groups, batch = data.draw(pairs(1, 3))
    axes = zip(taps, dilations, pads, spare, strict=True)
    sizes = [max(1, (length - 1) * dilation + 1 - sum(pad)) + extra for length, dilation, pad, extra in axes]
    depth, outputs = group_shape
    shape, filter_shape = (batch, *sizes, groups * depth), (*taps, depth, groups * outputs)
    assert_right(shape, filter_shape, strides, dilations, pads, data.draw(st.booleans()))


@pytest.mark.parametrize(
    ("shape", "filter_shape", "strides", "dilations"),
    [
        pytest.param((2, 67, 61, 32), (3, 3, 32, 8), (1, 1), (1, 1), id="many channels"),
        pytest.param((1, 35, 37, 16), (3, 3, 16, 64), (1, 1), (1, 1), id="tall products"),
        pytest.param((40, 9, 9, 16), (3, 3, 16, 4), (1, 1), (1, 1), id="many images"),
        pytest.param((1, 67, 61, 32), (3, 3, 32, 8), (2, 2), (1, 1), id="strided"),
        pytest.param((2, 151, 140, 3), (5, 5, 3, 4), (2, 2), (1, 1), id="few channels"),
        pytest.param((1, 60, 61, 3), (7, 2, 3, 32), (1, 2), (1, 3), id="few channels, dilated"),
        pytest.param((3, 60, 61, 1), (3, 3, 1, 32), (2, 1), (1, 2), id="one channel"),
        pytest.param((1, 1, 9001, 1), (1, 70, 1, 2), (1, 1), (1, 1), id="audio"),
        pytest.param((1, 1, 9001, 1), (1, 300, 1, 2), (1, 7), (1, 1), id="framed audio"),
        pytest.param((1, 45, 45, 32), (3, 3, 32, 2), (1, 1), (18, 18), id="far taps"),
        pytest.param((1, 40, 45, 32), (3, 3, 4, 16), (1, 1), (1, 1), id="grouped"),
        pytest.param((1, 61, 60, 16), (3, 3, 1, 32), (1, 2), (1, 1), id="depthwise"),
        pytest.param((1, 1, 9001, 8), (1, 9, 1, 8), (1, 1), (1, 1), id="depthwise audio"),
        pytest.param((1, 20, 20, 256), (3, 3, 1, 256), (1, 1), (1, 1), id="deep depthwise"),
    ],
)
def test_outputs_of_several_slabs(shape, filter_shape, strides, dilations):
    assert_right(shape, filter_shape, strides, dilations, [(2, 1), (1, 2)])


def test_volumes():
    rng = np.random.default_rng(0)
    for channels in (2, 16):
        x, filter = rng.normal(size=(1, 12, 14, 20, channels)), rng.normal(size=(3, 3, 3, channels, 4))
        y, pullback = ow.vjp(lambda x, filter: raw.Conv3D(x, filter, [1] * 5, "SAME"), x, filter)
        np.testing.assert_allclose(y, by_definition(x, filter, (1, 1, 1), (1, 1, 1), [(1, 1)] * 3), atol=1e-12)
        np.testing.assert_allclose(list(map(np.vdot, pullback(y), (x, filter))), np.vdot(y, y))


def test_a_volume_of_wide_planes():
    rng = np.random.default_rng(0)
    x, filter = (rng.integers(-9, 9, shape).astype(float) for shape in [(2, 7, 33, 31, 16), (3, 2, 3, 16, 16)])
    expected = by_definition(x, filter, (1, 1, 1), (1, 1, 1), [(1, 1), (0, 1), (1, 1)])
    np.testing.assert_array_equal(raw.Conv3D(x, filter, [1] * 5, "SAME"), expected)


@pytest.mark.parametrize("dilation", [1, 10**6])
def test_memory_stays_near_the_input_and_output(dilation):
    x, filter = np.ones((1, 256, 128, 8), np.float32), np.ones((5, 5, 8, 8), np.float32)
    with traced_memory() as memory:
        y, pullback = ow.vjp(
            lambda *both: raw.Conv2D(*both, ONES, "SAME", dilations=[1, dilation, dilation, 1]), x, filter
        )
        pullback(y)
    assert memory.peak < 8 * x.nbytes


def test_narrow_floats_accumulate_widely():
    x = np.ones((1, 1, 1, 4000), np.float16)
    assert raw.Conv2D(x, x.reshape(1, 1, -1, 1), ONES, "VALID").item() == 4000


def test_empty_batches_and_filter_banks():
    x, filter = np.ones((0, 3, 3, 2)), np.ones((2, 2, 2, 4))
    y = raw.Conv2D(x, filter, ONES, "VALID")
    assert y.shape == (0, 2, 2, 4)
    assert raw.Conv2DBackpropInput(x.shape, filter, y, ONES, "VALID").shape == x.shape
    np.testing.assert_array_equal(raw.Conv2DBackpropFilter(x, filter.shape, y, ONES, "VALID"), 0 * filter)
    assert raw.Conv2D(np.ones((1, 3, 3, 2)), filter[..., :0], ONES, "VALID").shape == (1, 2, 2, 0)
    assert raw.DepthwiseConv2dNative(np.ones((1, 3, 3, 0)), filter[:, :, :0], ONES, "VALID").shape == (1, 2, 2, 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"strides": [2, 1, 1, 1]}, "1 for the batch"),
        ({"strides": [1, 0, 1, 1]}, "positive"),
        ({"dilations": [1, 9, 1, 1]}, "does not fit"),
        ({"explicit_paddings": [0] * 8}, "must be empty"),
        ({"padding": "EXPLICIT", "explicit_paddings": [0, 0, -1, 0, 0, 0, 0, 0]}, "none negative"),
        ({"padding": "EXPLICIT", "explicit_paddings": [1, 0, 0, 0, 0, 0, 0, 0]}, "cannot be padded"),
        ({"padding": "EXPLICIT", "explicit_paddings": [0, 0, 2**30, 0, 2**30, 0, 0, 0]}, "too large"),
        ({"filter": np.ones((2, 2, 3, 2))}, "multiple of the filter's depth"),
        ({"filter": np.ones((2, 2, 2, 3))}, "divide evenly"),
        ({"filter": np.ones((0, 2, 4, 2))}, "cannot be empty"),
    ],
)
def test_refusals(changes, message):
    call = {"input": np.ones((1, 3, 3, 4)), "filter": np.ones((2, 2, 4, 2)), "strides": ONES, "padding": "VALID"}
    with pytest.raises(ow.OpError, match=message):
        raw.Conv2D(**call | changes)


@pytest.mark.parametrize("size", [0, 1, 3])
@pytest.mark.parametrize("axes", [(0, None), (None, 0), (0, 0)])
def test_vmap_of_a_convolution_and_its_transpose(size, axes):
    def there_and_back(x, filter):
        y = raw.Conv2D(x, filter, [1, 2, 1, 1], "SAME")
        return raw.Conv2DBackpropInput(np.int32(x.shape), filter, y, [1, 2, 1, 1], "SAME")

    random = np.random.default_rng(0)
    batches = random.normal(size=(3, 2, 4, 3, 2)), random.normal(size=(3, 2, 2, 2, 5))
    pairs = list(zip(batches, axes, strict=True))
    looped = np.stack([there_and_back(*(x[0 if axis is None else i] for x, axis in pairs)) for i in range(3)])
    mapped = ow.vmap(there_and_back, axes)(*(x[0] if axis is None else x[:size] for x, axis in pairs))
    np.testing.assert_allclose(mapped, looped[:size], strict=True)


@pytest.mark.parametrize(("side", "channels", "outputs"), [(7, 96, 513), (29, 64, 48)])
def test_a_heavy_convolution_is_shared_by_columns_or_by_halves(side, channels, outputs, three_threads):
    random = np.random.default_rng(0)
    x, filter = random.normal(size=(1, side, side, channels)), random.normal(size=(3, 3, channels, outputs))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), (1, 2))
    expected = np.einsum("nhwcij,ijco->nhwo", windows, filter, optimize=True)
    np.testing.assert_allclose(raw.Conv2D(x, filter, [1, 1, 1, 1], "SAME"), expected, atol=1e-10)
