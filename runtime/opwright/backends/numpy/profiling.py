"""Where a compiled function spends its time."""

from __future__ import annotations

import collections
import dataclasses
import time
from collections.abc import Callable, Sequence
from typing import Any

from opwright.backends.numpy.emitter import emit
from opwright.backends.numpy.model_compiler import optimise_model
from opwright.graph.ir import Function, Node


@dataclasses.dataclass
class Cost:
    calls: int = 0
    seconds: float = 0.0


def profile(function: Function, arguments: Sequence[Any]) -> dict[str, Cost]:
    """Run a model's function once and return each op's cost, greatest first. A loop's cost excludes its body's."""
    costs: dict[str, Cost] = collections.defaultdict(Cost)
    counted = 0.0

    def around(node: Node, kernel: Callable[..., Any]) -> Callable[..., Any]:
        cost = costs[_label(node)]

        def timed(*inputs: Any, **attrs: Any) -> Any:
            nonlocal counted
            before, start = counted, time.perf_counter()
            result = kernel(*inputs, **attrs)
            own = time.perf_counter() - start - (counted - before)
            counted += own
            cost.calls += 1
            cost.seconds += own
            return result

        return timed

    emit(optimise_model(function)[0], around)(*arguments, *function.captured)
    return dict(sorted((item for item in costs.items() if item[1].calls), key=lambda item: -item[1].seconds))


def _label(node: Node) -> str:
    """Return the name to report. Fused ops run as one, so they are timed as one."""
    fused = (inner for callee in node.functions if callee.is_pointwise for inner in callee.nodes if inner.inputs)
    return "+".join(dict.fromkeys(inner.op.name for inner in fused)) or node.op.name
