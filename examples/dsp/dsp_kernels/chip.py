"""A simulated 8-bit chip. Importing this module makes `device="chip"` available."""

import numpy as np
import opwright as ow
from opwright.runtime import Array

import dsp


@ow.register_kernel(dsp.fixed_point, device="chip")
def fixed_point(x: Array, *, bits: int, rounding: str) -> Array:
    """Unlike the default kernel, it saturates at what a signed byte can hold."""
    steps = (np.rint if rounding == "nearest" else np.floor)(np.ldexp(x, bits))
    return np.asarray(np.ldexp(np.clip(steps, -128, 127), -bits))
