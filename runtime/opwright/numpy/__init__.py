"""NumPy, for programs that are to be differentiated: write `import opwright.numpy as np`.

Outside a transform, every function gives what NumPy's gives. Inside one, they also take lists of traced values, and
the arrays that they make can be filled with traced values.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy import *  # noqa: F403
    from numpy import __version__ as __version__
else:
    from opwright.numpy._mirroring import mirror
    from opwright.numpy._replacements import REPLACEMENTS

    mirror(__name__, **REPLACEMENTS)
