"""Generation.

A whole process that generates, into an empty folder, ops that each have a description, formulas, a gradient and an
example. The peer is `python -m torchgen.gen` on the roughly 2,600 ATen ops that the torch wheel carries.
"""

import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from string import Template

from benchmarks.measuring import Result, process_costs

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


def write_library(directory: Path, count: int) -> None:
    for file in range(count // OPS_PER_FILE):
        numbers = range(file * OPS_PER_FILE // KINDS, (file + 1) * OPS_PER_FILE // KINDS)
        path = directory / f"category{file % CATEGORIES}" / f"family{file}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("imports: {special: scipy.special}\nops:\n" + "".join(OPS.substitute(n=n) for n in numbers))


def run() -> Iterator[Result]:
    commands = [["-m", "torchgen.gen", f"--source-path={files('torchgen') / 'packaged' / 'ATen'}", "--install-dir=out"]]
    with tempfile.TemporaryDirectory() as folder:
        for count in (2_500, 25_000):
            write_library(Path(folder, str(count)), count)
            commands.append(["-m", "opwright_gen", "generate", f"--source_dir={Path(folder, str(count))}"])
        peer, small, large = process_costs(commands, rounds=2, in_empty_folder=True)
    yield Result("Generating 2,500 ops", small.seconds, "torchgen", peer.seconds, 5)
    yield Result("Its peak memory", small.peak_bytes, "torchgen", peer.peak_bytes, unit="B")
    yield Result("Generating 25,000 ops", large.seconds, "10 runs of 2,500", 10 * small.seconds)
    yield Result("Its peak memory", large.peak_bytes, "10 runs of 2,500", 10 * small.peak_bytes, unit="B")
