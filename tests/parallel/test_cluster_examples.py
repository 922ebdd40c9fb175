"""The examples that start a cluster, on this machine's loopback interface."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("dask_gradients", "fitted ["),
        pytest.param(
            "dask_inference",
            f"classified {2**21} rows",
            marks=pytest.mark.skipif(not os.environ.get("OPWRIGHT_HUGE_TESTS"), reason="set OPWRIGHT_HUGE_TESTS=1"),
        ),
    ],
)
def test_example_runs(name, line, tmp_path):
    script = Path(__file__).parents[2] / "examples" / f"{name}.py"
    assert line in subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
