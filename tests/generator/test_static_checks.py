"""What linters and type checkers make of a generated package, and of code that calls it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CALLER = """\
import numpy as np
import opwright_ops as standard
import signatures as ops

x = np.ones(3)
ops.quantize(x, rounding="sideways")  # wrong
ops.quantize(x, roundng="up")  # wrong
ops.raw.Swish(x=x, beta="1")  # wrong
ops.sum_and_difference(x, x).product  # wrong
ops.logistik(x)  # wrong
ops.logistic("0.5")  # wrong
ops.swish(b"1")  # wrong
both: ops.SumAndDifferenceOutput = ops.sum_and_difference([1.0], (np.float64(2),))
mask: np.typing.NDArray[np.bool] = standard.less(x, 1)
numbers: np.typing.NDArray[np.float64] = standard.less(x, 1)  # wrong
standard.string_length("text")
reveal_type(ops.quantize(x, rounding="up"))
reveal_type(ops.sum_and_difference(x, 1.0).difference)
reveal_type(ops.raw.Copies(x=[1.0]))
reveal_type(ops.translate(x, None))
"""
WRONG = [("caller.py", number) for number, line in enumerate(CALLER.splitlines(), 1) if "# wrong" in line]
REVEALED = ["ndarray", "ndarray", "list", "ndarray"]
PACKAGES = ["signatures", "awkward", "natural", "scientific"]
# Checkers cannot follow every kind of editable install.
SEARCH_PATH = [str(Path(__file__).parents[2] / folder) for folder in ("runtime", "generated")]


@pytest.fixture(autouse=True)
def _packages(project):
    for name in PACKAGES:
        project.copy_library(name, to=f"defs/{name}")
        project.run("generate", f"--source_dir=defs/{name}", f"--output_dir={name}")
    project.write("caller.py", CALLER)


def output_of(*arguments, **environment):
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False).stdout


def test_ruff_with_its_default_rules():
    assert output_of("ruff", "check", "--isolated", *PACKAGES) == "All checks passed!\n"


def test_strict_mypy():
    report = output_of(
        "mypy", "--strict", "--follow-imports=silent", "caller.py", *PACKAGES, MYPYPATH=os.pathsep.join(SEARCH_PATH)
    )
    assert [(file, int(line)) for file, line in re.findall(r"(\S+):(\d+): error", report)] == WRONG, report
    assert re.findall(r'Revealed type is "(?:\w+\.)*(\w+)', report) == REVEALED


def test_pyright(project):
    project.write("pyrightconfig.json", json.dumps({"extraPaths": SEARCH_PATH}))
    report = output_of("pyright", "--pythonpath", sys.executable, PYRIGHT_PYTHON_IGNORE_WARNINGS="1")
    errors = re.findall(r"(\w+\.py):(\d+):\d+ - error", report)
    assert list(dict.fromkeys((file, int(line)) for file, line in errors)) == WRONG, report
    assert [name.replace("Array", "ndarray") for name in re.findall(r'Type of ".*" is "(\w+)', report)] == REVEALED
