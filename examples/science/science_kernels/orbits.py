"""The kernel in orbits.c, called through ctypes."""

import ctypes
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_PATH = Path(__file__).with_name("libnative.so")
if not _PATH.exists():
    raise ImportError(
        f"{_PATH} is not compiled yet; run `pip install --editable .` in the project"
    )

_DOUBLES = np.ctypeslib.ndpointer(np.float64, flags=("C_CONTIGUOUS", "ALIGNED"))
_library = ctypes.CDLL(str(_PATH))
_library.kepler.argtypes = [ctypes.c_size_t, _DOUBLES, _DOUBLES, _DOUBLES, _DOUBLES]
_library.kepler.restype = None


def kepler(
    mean: NDArray[np.float64], ecc: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    anomaly, slope = np.empty(mean.shape), np.empty(mean.shape)
    _library.kepler(mean.size, mean, ecc, anomaly, slope)
    return anomaly, slope
