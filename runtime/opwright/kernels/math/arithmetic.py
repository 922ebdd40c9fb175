"""Arithmetic where NumPy's differs from TensorFlow's, or overflows on the way to a complex result."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.shared import direct
from opwright.system.interrupts import in_own_context

_COMPLEX64 = np.dtype(np.complex64)


def divisor(x: Any, y: Any) -> Any:
    """`y`, once it is known that no integer is divided by zero."""
    if y.dtype.kind in "iu" and direct.count_nonzero(y) < y.size and x.size:
        raise ZeroDivisionError("integer division by zero")
    return y


def divide(x: Any, y: Any) -> Any:
    """The quotient, which for integers is rounded toward zero."""
    kind = x.dtype.kind
    if kind not in "iuc":
        return x / y
    if kind == "c":
        return _divide_complex(x, y)
    return (x - np.fmod(x, divisor(x, y))) // y


@in_own_context
def _divide_complex(x: Any, y: Any) -> Any:
    try:
        with np.errstate(over="raise"):
            return np.divide(x, y)
    except FloatingPointError:  # NumPy sums the parts and inverts the divisor, and either can overflow alone
        (x, x_exponent), (y, y_exponent) = _normalized(x), _normalized(y)
        return _scaled(x / y, x_exponent - y_exponent)


def _normalized(z: Any) -> tuple[Any, Any]:
    """`frexp` for complex numbers."""
    exponent = np.frexp(np.maximum(abs(z.real), abs(z.imag)))[1]
    return _scaled(z, -exponent), exponent


def _scaled(z: Any, exponent: Any) -> Any:
    return from_parts(np.ldexp(z.real, exponent), np.ldexp(z.imag, exponent))


def from_parts(real: Any, imag: Any) -> Any:
    shape = real.shape if real.shape == imag.shape else np.broadcast(real, imag).shape
    result = np.empty(shape, np.promote_types(real.dtype, _COMPLEX64))
    result.real, result.imag = real, imag
    return result


def complex_sign(z: Any) -> Any:
    # The magnitude of a complex number can overflow, or lose its digits among the subnormal numbers.
    return np.sign(_normalized(z)[0])


def squared_magnitude(x: Any) -> Any:
    return np.square(x.real) + np.square(x.imag) if x.dtype.kind == "c" else np.square(x)
