"""`numpy.testing`, unchanged."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.testing import *  # noqa: F403
else:
    from opwright.numpy._mirroring import mirror

    __getattr__, __dir__ = mirror(__name__, adapts=False)
