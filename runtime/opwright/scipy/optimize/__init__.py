"""`scipy.optimize`, under Opwright's name."""

from typing import TYPE_CHECKING

from opwright.scipy import _roots  # noqa: F401
from opwright.scipy._mirroring import mirror

if TYPE_CHECKING:
    from scipy.optimize import *  # noqa: F403

mirror(__name__)
