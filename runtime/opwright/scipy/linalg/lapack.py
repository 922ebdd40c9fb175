"""`scipy.linalg.lapack`, under Opwright's name."""

from typing import TYPE_CHECKING

from opwright.scipy._mirroring import mirror

if TYPE_CHECKING:
    from scipy.linalg.lapack import *  # noqa: F403

mirror(__name__)
