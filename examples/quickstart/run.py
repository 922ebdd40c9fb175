"""The main job, end to end: generate a package from ops.yaml, import it, and take a gradient."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import opwright as ow

with tempfile.TemporaryDirectory() as folder:
    flags = [f"--source_dir={Path(__file__).parent}", f"--output_dir={Path(folder, 'my_ops')}"]
    subprocess.run([sys.executable, "-m", "opwright_gen", "generate", *flags], check=True)
    sys.path.insert(0, folder)
    my_ops = importlib.import_module("my_ops")
    value, slope = ow.value_and_grad(my_ops.logistic)(0.0)
    print(f"logistic(0) = {value}, and its derivative there is {slope}")
