"""`numpy.polynomial`, whose submodules are those of `opwright.numpy`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.polynomial import *  # noqa: F403
else:
    from opwright.numpy._mirroring import mirror

    mirror(__name__)
