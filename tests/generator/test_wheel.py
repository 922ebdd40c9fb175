"""Opwright as it is installed, away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
GENERATE = """
import contextlib, sys
from importlib.metadata import distribution
generate = distribution("opwright").entry_points["generate"].load()
sys.argv[1:] = ["--category=math", "Mul", "Conj"]
with contextlib.suppress(SystemExit):
    generate()
assert not {"numpy", "opwright_ops"} & set(sys.modules)
from opwright_gen.resources import STANDARD_DEFINITIONS, TEMPLATES
assert "installed" in STANDARD_DEFINITIONS.parts and "installed" in TEMPLATES.parts
"""
USE = """
import sys, generated, opwright as ow
from importlib.metadata import version
assert "installed" in ow.__file__ and ow.__version__ == version("opwright")
print(generated.raw.__all__, ow.value_and_grad(lambda x: generated.mul(x, x))(3.0) == (9, 6))
assert ow.jit(lambda x: generated.mul(x, x), backend="native")(3.0) == 9  # This reads support.ll.
assert not {"opwright_gen", "jinja2", "yaml", "click"} & set(sys.modules)
"""


def test_the_wheel_generates_standard_ops_in_an_empty_folder(tmp_path):
    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE, text=True)

    python("-m", "build", "--wheel", "--no-isolation", "--outdir=dist", CHECKOUT)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    python("-c", GENERATE)
    assert python("-c", USE).stdout == "['Conj', 'Mul'] True\n"
