"""`numpy.random`, with functions that also take lists of traced values."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.random import *  # noqa: F403
else:
    from opwright.numpy._mirroring import mirror
    from opwright.numpy.random import _generator

    mirror(__name__, default_rng=_generator.default_rng)
