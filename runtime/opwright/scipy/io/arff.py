"""`scipy.io.arff`, under Opwright's name."""

from typing import TYPE_CHECKING

from opwright.scipy._mirroring import mirror

if TYPE_CHECKING:
    from scipy.io.arff import *  # noqa: F403

mirror(__name__)
