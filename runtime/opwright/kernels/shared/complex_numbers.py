"""Complex arithmetic that keeps infinities and signed zeros, and does not overflow on the way to its result."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.shared.piecewise import patch_where
from opwright.system.interrupts import in_own_context


@in_own_context
def divide_complex(x: Any, y: Any) -> Any:
    try:
        with np.errstate(over="raise"):
            return np.divide(x, y)
    except FloatingPointError:  # A step of NumPy's formula overflowed, though the quotient itself may fit.
        (x, x_exponent), (y, y_exponent) = _split_exponent(x), _split_exponent(y)
        return _apply_exponent(x / y, x_exponent - y_exponent)


def _split_exponent(z: Any) -> tuple[Any, Any]:
    """Split complex numbers into mantissas and powers of two, as `np.frexp` does for real ones."""
    exponent = np.frexp(np.maximum(abs(z.real), abs(z.imag)))[1]
    return _apply_exponent(z, -exponent), exponent


def _apply_exponent(z: Any, exponent: Any) -> Any:
    return make_complex(np.ldexp(z.real, exponent), np.ldexp(z.imag, exponent))


def make_complex(real: Any, imag: Any) -> Any:
    result = np.empty(np.broadcast(real, imag).shape, np.promote_types(real.dtype, np.complex64))
    result.real, result.imag = real, imag
    return result


def complex_sign(z: Any) -> Any:
    magnitude, floats = np.abs(z), np.finfo(z.dtype)
    # The magnitude can overflow, or lose its digits among the subnormal numbers.
    is_extreme = ~((magnitude >= floats.tiny) & (magnitude <= floats.max))
    magnitude = patch_where(magnitude, is_extreme, lambda: 1)
    result = make_complex(z.real / magnitude, z.imag / magnitude)
    return patch_where(result, is_extreme, lambda z: np.sign(_split_exponent(z)[0]), z)


def squared_magnitude(x: Any) -> Any:
    return np.square(x.real) + np.square(x.imag) if x.dtype.kind == "c" else np.square(x)
