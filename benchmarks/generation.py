"""Generation beside torchgen, and how its time and memory grow. Needs `torch`, whose wheel carries torchgen."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import NamedTuple

OPS_PER_FILE = 25
CATEGORIES = 20

# Five kinds of op, with all the fields that a maintained one has. `$n` makes every formula and text distinct,
# so that no cache can help.
OPS = Template("""\
  Squash$n:
    summary: Squashes `x$n` into the range (0, 1).
    description: |
      Large negative values give zero, and large positive ones give one. This is variant $n.
    inputs: {x$n: T}
    outputs: {y$n: T}
    attrs:
      T: {type: dtype, allowed: [floating]}
    traits: [elementwise]
    kernel: special.expit(x$n)
    derivative:
      x$n: y$n * Squash$n(-x$n)
    examples:
      - {args: {x$n: [0.0]}, returns: [0.5]}
  Gate$n:
    summary: Scales `x` by its own squashed value, in variant $n.
    description: With a large `beta$n` it approaches a rectifier.
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
      beta$n: {type: float, default: 1.0, description: The steepness of the gate.}
    decomposition: x * Squash$n(beta$n * x)
    examples:
      - {args: {x: [0.0, 0.0], beta$n: 2}, returns: [0.0, 0.0]}
  Outer$n:
    summary: Multiplies every element of `a$n` by every element of `b`.
    description: The result has a row for each element of `a$n`.
    inputs: {a$n: T, b: T}
    outputs: {product: T}
    attrs:
      T: {type: dtype, allowed: [floating, complex]}
    requires:
      rank(a$n) == 1 and rank(b) == 1: both inputs must be vectors
    shape: shape(a$n) + shape(b)
    kernel: np.outer(a$n, b)
    gradient:
      a$n: Sum(grad * conj(b), 1) * $n
      b: Sum(grad * ExpandDims(conj(a$n), 1), 0)
    examples:
      - {args: {a$n: [1.0, 2.0], b: [3.0]}, returns: [[3.0], [6.0]]}
  Pool$n:
    summary: Finds the greatest value in each window, and where it is, in variant $n.
    description: Ties go to the first value. See also `Squash$n`.
    inputs:
      image$n: {type: T, description: A batch of images.}
    outputs: {pooled: T, where: int64}
    attrs:
      T: {type: dtype, allowed: [floating]}
      window: {type: "list[int]", minimum: 2, description: The height and the width.}
      padding: {type: string, allowed: [SAME, VALID], default: VALID}
    requires:
      rank(image$n) == 4: the images must have four axes
    shape: library.shapes:pool$n
    kernel: library.kernels:pool$n
    gradient: library.gradients:pool$n
  Blend$n:
    summary: Adds up a list of arrays, and scales the sum, in variant $n.
    description: The inputs do not broadcast.
    inputs: {terms$n: N * T, scale: T}
    outputs: {total: T}
    attrs:
      N: {type: int, minimum: 1}
      T: {type: dtype, allowed: [number]}
    shape: shape(terms$n[0])
    kernel: sum(terms$n) * scale
    gradient:
      terms$n: "[grad * conj(scale) for _ in terms$n]"
    examples:
      - {args: {terms$n: [[1, 2], [3, 4]], scale: 2}, returns: [8, 12]}
""")
KINDS = OPS.template.count("summary:")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s, {self.cpu_seconds:6.2f} s of CPU, {self.megabytes:5.0f} MB"


def write_library(directory: Path, count: int) -> None:
    for file in range(count // OPS_PER_FILE):
        numbers = range(file * OPS_PER_FILE // KINDS, (file + 1) * OPS_PER_FILE // KINDS)
        path = directory / f"category{file % CATEGORIES}" / f"family{file}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("imports: {special: scipy.special}\nops:\n" + "".join(OPS.substitute(n=n) for n in numbers))


def measure(arguments: list[str], repeats: int) -> Cost:
    """The best of several runs of Python, each in an empty folder."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            with subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL) as process:
                _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise SystemExit(f"failed: {arguments}")
            megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            costs.append(Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes))
    return Cost(*map(min, zip(*costs, strict=True)))


def opwright(count: int, repeats: int) -> Cost:
    with tempfile.TemporaryDirectory() as source:
        write_library(Path(source), count)
        program = "from opwright_gen.cli.generate import generate; generate()"
        return measure(["-c", program, f"--source_dir={source}"], repeats)


def torchgen(repeats: int) -> Cost:
    spec = find_spec("torchgen")
    if spec is None or spec.origin is None:
        raise SystemExit("install torch to compare with torchgen")
    aten = Path(spec.origin).parent / "packaged" / "ATen"
    return measure(["-m", "torchgen.gen", f"--source-path={aten}", "--install-dir=out"], repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    peer, small, large = torchgen(repeats), opwright(2_500, repeats), opwright(25_000, repeats)
    print(f"torchgen, about 2,600 ops  {peer}")
    print(f"Opwright,       2,500 ops  {small}")
    print(f"Opwright,      25,000 ops  {large}")
    for label, more, less in (("torchgen / Opwright", peer, small), ("25,000 / 2,500 ops", large, small)):
        wall, cpu, memory = (a / b for a, b in zip(more, less, strict=True))
        print(f"{label}: {wall:.1f}x the time, {cpu:.1f}x the CPU, {memory:.1f}x the memory")


if __name__ == "__main__":
    main()
