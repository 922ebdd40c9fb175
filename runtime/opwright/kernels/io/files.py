"""Whole files as strings."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from opwright.core.dtypes import STRING, Array
from opwright.system.atomic_files import make_folder, write_whole


def read_file(filename: Array) -> Array:
    return np.array(Path(os.fsdecode(filename.item())).read_bytes(), STRING)


def write_file(filename: Array, contents: Array) -> None:
    path = Path(os.fsdecode(filename.item()))
    make_folder(path.parent)
    write_whole(path, contents.item())
