"""The steps that a fused convolution or matrix product applies to its result."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

from opwright_ops import raw


def _apply_exact_gelu(x: Any) -> Any:
    return raw.Mul(raw.Mul(x, 0.5), raw.Erfc(raw.Mul(x, -math.sqrt(0.5))))


def _apply_approximate_gelu(x: Any) -> Any:
    cubic = raw.Mul(x, raw.AddV2(raw.Mul(raw.Square(x), 0.044715), 1))
    return raw.Mul(x, raw.Sigmoid(raw.Mul(cubic, math.sqrt(8 / math.pi))))


def apply_steps(
    y: Any, names: Sequence[str], args: Sequence[Any], epsilon: float, slope: float, layout: Literal["NHWC", "NCHW"]
) -> Any:
    def align_channels(values: Any) -> Any:
        return raw.Reshape(values, [-1, 1, 1]) if layout == "NCHW" else values

    def normalize(x: Any, scale: Any, offset: Any, mean: Any, variance: Any) -> Any:
        factor = raw.Mul(scale, raw.Rsqrt(raw.AddV2(variance, epsilon)))
        return raw.BiasAdd(raw.Mul(raw.Sub(x, align_channels(mean)), align_channels(factor)), offset, layout)

    # Each step has the number of `args` that it takes, and its function.
    steps: dict[str, tuple[int, Callable[..., Any]]] = {
        "BiasAdd": (1, lambda x, bias: raw.BiasAdd(x, bias, layout)),
        "FusedBatchNorm": (4, normalize),
        "Add": (1, raw.AddV2),
        "Mul": (1, raw.Mul),
        "Prelu": (1, lambda x, alpha: raw.Prelu(x, align_channels(alpha))),
        "LeakyRelu": (0, lambda x: raw.LeakyRelu(x, slope)),
        "GeluApproximate": (0, _apply_approximate_gelu),
        "GeluExact": (0, _apply_exact_gelu),
        "NoOp": (0, lambda x: x),
        **{name: (0, getattr(raw, name)) for name in ("Relu", "Relu6", "Elu", "Sigmoid", "Tanh", "Softplus")},
    }
    if unknown := [name for name in names if name not in steps]:
        raise ValueError(f"fused_ops cannot hold {unknown[0]!r}; the steps are {', '.join(steps)}")
    if (needed := sum(steps[name][0] for name in names)) != len(args):
        raise ValueError(f"the steps {list(names)} take {needed} args, got {len(args)}")
    remaining = iter(args)
    for name in names:
        count, function = steps[name]
        y = function(y, *itertools.islice(remaining, count))
    return y
