"""SciPy for traced values: import `opwright.scipy` wherever a program imports `scipy`.

Every public module and name of SciPy is here, and outside a transform gives SciPy's own results. Those in
`opwright.traceable_numpy_functions()` also take traced values. They are implemented in `opwright.arrays.scipy`.
"""

from typing import TYPE_CHECKING

from opwright.scipy._mirroring import mirror

if TYPE_CHECKING:
    from scipy import *  # noqa: F403

mirror(__name__)
