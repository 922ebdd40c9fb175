"""Sample calls of the ops in `opdefs/lookup/vocabularies.yaml`."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np

from opwright.core.dtypes import DType, as_dtype
from opwright.kernels.lookup.tables import Table
from opwright.samples.shared.tabulation import Calls


def from_file(random: np.random.Generator, dtype: DType) -> Calls:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "words.txt")).write_bytes(b"cat\t0.5\ndog\t2\n")
        table = Table(as_dtype("string"), dtype, is_mutable=False)
        yield {"table_handle": table, "filename": str(path), "key_index": 0, "value_index": 1}
