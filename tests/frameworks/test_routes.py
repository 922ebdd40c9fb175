"""The table of which ops run as each back end's own operations. Run this file to rewrite it."""

import collections
import importlib
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from opwright.backends.primitives import Block
from opwright.core.inference import Spec
from opwright.core.tracers import unflatten
from opwright.frameworks.computations import make_op_call
from opwright.frameworks.plans import make_plan
from opwright.testing.calls import Call, is_continuous

PAGE = Path(__file__).parents[2] / "docs" / "op-routes.md"
HEADING = """\
<!-- Written by `python tests/frameworks/test_routes.py`. -->
# Where the standard ops run

An op that reduces to primitives runs as [PyTorch's or JAX's own operations](frameworks.md), on any device, or as the
native back end's machine code. Any other op runs its NumPy kernel.

| Entry | Meaning |
|---|---|
| yes | The op reduces, and so does its gradient, if it has one. |
| value | The op reduces, but its gradient calls a kernel. |
| gradient | The op runs its kernel, but its gradient reduces. |
| no | It runs its kernel. |

Each op is tried on its first example, in float32 where it allows that. Another dtype, an empty array or a rare attr may
still need the kernel. Ops that the targets leave out, or that have no example of a single call, are not listed.
"""


def find_checks():
    for module in ("torch", "jax", "llvmlite"):
        pytest.importorskip(module)
    adapters = [importlib.import_module(f"opwright.frameworks.{name}").ADAPTER for name in ("torch", "jax")]
    native = importlib.import_module("opwright.backends.native.stages")
    return [*(adapter.check_primitive for adapter in adapters), native.check_support]


def find_call(op):
    """The call of the op's first example, if it has one."""
    arguments = next((example.arguments for example in op.examples() if example.arguments), None)
    if arguments is None:
        return None
    call = Call.by_keyword(op, arguments)
    places = [p for p, owner in enumerate(call.owners) if owner.type == "T" and call.values[p].dtype.kind in "if"]
    try:
        single = call.with_replaced(places, [call.values[place].astype(np.float32) for place in places])
        single.run()
    except ow.OpError:
        return call
    return single


def describe_route(call, check):
    pairs = zip(call.values, call.owners, strict=True)
    inputs = [value if owner.static or value.dtype.hasobject else Spec(value.dtype) for value, owner in pairs]
    computation = make_op_call(call.op, unflatten(inputs, call.inputs), call.attrs)
    arrays = [value for value, given in zip(call.values, inputs, strict=True) if isinstance(given, Spec)]
    outputs = computation.run(*arrays)

    def reduces(computation, arrays):
        return isinstance(make_plan(computation, [Spec(x.dtype, x.shape) for x in arrays], check), Block)

    wrt = tuple(place for place, x in enumerate(arrays) if is_continuous(x))
    seeded = tuple(p for p, y in enumerate(outputs) if is_continuous(y) and p not in computation.constant_outputs)
    has_value = has_gradient = reduces(computation, arrays)
    if wrt and seeded:
        try:
            pullback = computation.pullback(len(arrays), wrt, seeded)
            has_gradient = reduces(pullback, [*arrays, *outputs, *(outputs[place] for place in seeded)])
        except ow.MissingGradientError:
            pass
    return [["no", "gradient"], ["value", "yes"]][has_value][has_gradient]


def make_page():
    checks = find_checks()
    functions = vars(importlib.import_module("opwright_ops.jax")).values()
    groups = collections.defaultdict(lambda: collections.defaultdict(list))
    for op in sorted({each.op for each in functions if hasattr(each, "op")}, key=lambda op: (op.category, op.name)):
        if call := find_call(op):
            groups[op.category][tuple(describe_route(call, check) for check in checks)].append(op.name)
    lines = [HEADING]
    for category, rows in groups.items():
        lines += [f"## {category}\n", "| PyTorch | JAX | Native | Ops |", "|---|---|---|---|"]
        lines += [f"| {' | '.join(route)} | {', '.join(rows[route])} |" for route in sorted(rows, reverse=True)]
        lines.append("")
    return "\n".join(lines)


def test_the_table_is_current():
    assert PAGE.read_text("utf-8") == make_page(), f"run `python {Path(__file__).relative_to(PAGE.parents[1])}`"


if __name__ == "__main__":
    PAGE.write_text(make_page(), "utf-8")
