"""`numpy.lib.introspect`, unchanged."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.lib.introspect import *  # noqa: F403
else:
    from opwright.system.mirroring import mirror_module

    mirror_module(__name__)
