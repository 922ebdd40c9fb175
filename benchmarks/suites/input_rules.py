"""Ops with a `domain` or the trait `contiguous`, against the same op with that work written by hand in its kernel.

Inputs are float64. Strided ones are every other element of a longer array.
"""

import importlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from timeit import Timer

import numpy as np

from benchmarks.measuring import Result, compare

KERNELS = """
import numpy as np

def product(x, y):
    return x * y

def checked_product(x, y):
    if ((y < 0) | (y >= 1)).any():
        raise ValueError("out of range")
    return x * y

def contiguous_product(x, y):
    x, y = np.require(x, requirements="CA"), np.require(y, requirements="CA")
    return x * y
"""
OPS = {
    "Domain": "traits: [elementwise], kernel: 'input_kernels:product', domain: {0 <= y < 1: out of range}",
    "DomainByHand": "traits: [elementwise], kernel: 'input_kernels:checked_product'",
    "Contiguous": "traits: [elementwise, contiguous], kernel: 'input_kernels:product'",
    "ContiguousByHand": "traits: [elementwise], kernel: 'input_kernels:contiguous_product'",
}
SIGNATURE = "summary: Multiplies., inputs: {x: float64, y: float64}, outputs: {z: float64}"


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "defs").mkdir()
        entries = "".join(f"  {name}: {{{SIGNATURE}, {fields}}}\n" for name, fields in OPS.items())
        (root / "defs" / "inputs.yaml").write_text(f"ops:\n{entries}")
        (root / "input_kernels.py").write_text(KERNELS)
        command = [sys.executable, "-m", "opwright_gen", "generate", "--source_dir=defs", "--output_dir=input_ops"]
        subprocess.run(command, cwd=root, check=True, capture_output=True)
        sys.path.insert(0, folder)
        ops = importlib.import_module("input_ops")
        for size in (8, 10**6):
            x = np.random.default_rng(0).random(2 * size)
            for name, layout, value in (
                ("domain", "", x[:size]),
                ("contiguous", "", x[:size]),
                ("contiguous", " strided", x[::2]),
            ):
                names = {"ops": ops, "x": value}
                ours, by_hand = (Timer(f"ops.{name}{end}(x, x)", globals=names) for end in ("", "_by_hand"))
                yield from compare(
                    f"`{name}`, {size:,}{layout} elements", ours, {"by hand": by_hand}, {"by hand": 1}, rounds=8
                )
