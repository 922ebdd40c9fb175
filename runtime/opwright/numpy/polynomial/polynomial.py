"""`numpy.polynomial.polynomial`, with functions that also take lists of traced values."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.polynomial.polynomial import *  # noqa: F403
else:
    from opwright.numpy._mirroring import mirror

    mirror(__name__)
