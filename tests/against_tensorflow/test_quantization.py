import itertools

import numpy as np
import pytest

from opwright_ops import raw

tf = pytest.importorskip("tensorflow")

DTYPES = ["qint8", "quint8", "qint16", "quint16", "qint32"]
MODES = ["MIN_COMBINED", "MIN_FIRST", "SCALED"]
RANGES = [(-1.0, 1.0), (0.0, 6.0), (-3.7, 0.9), (0.5, 2.0), (-4.0, -1.0), (0.0, 0.0), (-128.0, 127.0)]
VALUES = np.concatenate([np.random.default_rng(0).normal(0, 2, 200), np.arange(-20, 20) / 2]).astype(np.float32)
VALUES = VALUES.reshape(4, 3, 20)


def ranges(per_axis):
    for low, high in np.float32(RANGES):
        yield low, high, -1
        if per_axis:
            yield low * np.float32([1, 2, 0.3]), high * np.float32([1, 2, 0.3]), 1


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_quantize(dtype, mode):
    roundings = ["HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"][: 1 + (mode == "SCALED")]
    for (low, high, axis), narrow, rounding, least in itertools.product(
        ranges(mode != "MIN_FIRST"), [False, True], roundings, [0.01, 2.0]
    ):
        if narrow and mode == "SCALED" and dtype.startswith("qu") and np.all(high <= 0):
            continue  # the range becomes subnormal, which TensorFlow flushes to zero
        call = {"input": VALUES, "min_range": low, "max_range": high, "mode": mode, "round_mode": rounding}
        call |= {"narrow_range": narrow, "axis": axis, "ensure_minimum_range": least}
        ours, theirs = raw.QuantizeV2(T=dtype, **call), tf.raw_ops.QuantizeV2(T=getattr(tf, dtype), **call)
        # At the top of qint32, TensorFlow converts 2**31, which overflows.
        compared = ours.output < 2**31 - 1 if dtype == "qint32" else ...
        np.testing.assert_array_equal(ours.output[compared], theirs.output.numpy()[compared])
        np.testing.assert_array_equal(ours.output_min, theirs.output_min.numpy(), strict=True)
        np.testing.assert_array_equal(ours.output_max, theirs.output_max.numpy(), strict=True)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_dequantize(dtype, mode):
    limits = np.iinfo(dtype[1:])
    # TensorFlow's SCALED mode wraps the last levels of qint32 around.
    levels = np.linspace(limits.min, min(limits.max, 2**31 - 128), 60).astype(dtype[1:]).reshape(4, 3, 5)
    for (low, high, axis), narrow in itertools.product(ranges(mode != "MIN_FIRST"), [False, True]):
        call = {"min_range": low, "max_range": high, "mode": mode, "narrow_range": narrow, "axis": axis}
        theirs = tf.raw_ops.Dequantize(input=tf.bitcast(levels, getattr(tf, dtype)), **call).numpy()
        np.testing.assert_allclose(raw.Dequantize(levels, **call), theirs, 1e-6, 3e-7 * abs(theirs).max())


@pytest.mark.parametrize("op", ["Args", "Vars", "VarsPerChannel"])
def test_fake_quantization(op):
    for (low, high), bits, narrow in itertools.product(RANGES, [2, 8, 16], [False, True]):
        if op == "Args" and low == high:
            continue
        if op == "VarsPerChannel":
            low, high = (np.float32(end * np.arange(20) / 7) for end in (low, high))
        call = {"inputs": VALUES, "min": low, "max": high, "num_bits": bits, "narrow_range": narrow}
        name = f"FakeQuantWithMinMax{op}"
        np.testing.assert_array_equal(getattr(raw, name)(**call), getattr(tf.raw_ops, name)(**call))
        ours, theirs = (getattr(ops, f"{name}Gradient")(gradients=VALUES[::-1], **call) for ops in (raw, tf.raw_ops))
        for mine, expected in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(mine, expected, 1e-5, 1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_quantize_and_dequantize(dtype):
    for (low, high, axis), signed, bits, given, rounding, narrow in itertools.product(
        ranges(True), [False, True], [2, 3, 8, 40], [False, True], ["HALF_UP", "HALF_TO_EVEN"], [False, True]
    ):
        call = {"input": VALUES.astype(dtype), "input_min": low.astype(dtype), "input_max": high.astype(dtype)}
        call |= {"signed_input": signed, "num_bits": bits, "range_given": given, "round_mode": rounding}
        call |= {"narrow_range": narrow, "axis": axis}
        ours = raw.QuantizeAndDequantizeV2(**call)
        if given and axis == 1:  # TensorFlow refuses a given range for each slice, so it gets one slice
            call |= {"input": call["input"][:, 2], "axis": -1}
            call |= {end: call[end][2] for end in ("input_min", "input_max")}
            ours = ours[:, 2]
        np.testing.assert_allclose(ours, tf.raw_ops.QuantizeAndDequantizeV2(**call), 1e-6)
