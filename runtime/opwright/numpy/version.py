"""`numpy.version`, unchanged."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.version import *  # noqa: F403
else:
    from opwright.system.mirroring import mirror_module

    mirror_module(__name__)
