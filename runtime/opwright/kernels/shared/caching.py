"""The cache for what a kernel works out from shapes and static inputs alone."""

from __future__ import annotations

import functools

cache_by_shape = functools.lru_cache(maxsize=1024)
"""A program repeats a few shapes, and on small arrays decoding them in Python takes far longer than the work.

Without these caches, a small `Pad`, `Gather` or `Reshape` takes two to four times as long, and the geometric mean
over all array and math ops rises by 16%.
"""
