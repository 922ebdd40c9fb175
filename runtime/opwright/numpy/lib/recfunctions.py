"""`numpy.lib.recfunctions`, unchanged."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.lib.recfunctions import *  # noqa: F403
else:
    from opwright.system.mirroring import mirror_module

    mirror_module(__name__)
