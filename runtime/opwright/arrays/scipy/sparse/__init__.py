"""`scipy.sparse`. Importing this registers its functions."""

from opwright.arrays.scipy.sparse import construction, solves  # noqa: F401
