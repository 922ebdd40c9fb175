"""The gradients of a recursive filter."""

from __future__ import annotations

from typing import Any

from opwright.rules import formulas
from opwright_ops import raw


def filter_backwards(b: Any, a: Any, signals: Any) -> Any:
    """Apply the adjoint of a filter, which is its conjugate run from the last sample to the first."""
    return raw.ReverseV2(raw.LinearFilter(formulas.conj(b), formulas.conj(a), raw.ReverseV2(signals, [-1])), [-1])


def correlate_lags(later: Any, earlier: Any, count: Any) -> Any:
    """For each lag `k` below `count`, sum `later[..., n] * conj(earlier[..., n - k])` over all signals and samples."""

    def join(signals: Any) -> Any:
        # The zeros after each signal keep every lag from reaching into its neighbor.
        rows = raw.Reshape(signals, [-1, formulas.shape(signals)[-1]])
        return raw.Reshape(raw.Pad(rows, [[0, 0], [0, count - 1]]), [-1])

    mirrored = formulas.conj(raw.ReverseV2(join(earlier), [0]))
    return raw.Convolve(raw.Pad(join(later), [[0, count - 1]]), mirrored, False)
