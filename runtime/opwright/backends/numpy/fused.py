"""A pointwise function, compiled for the blocked executor."""

from __future__ import annotations

from opwright.core.dtypes import Array
from opwright.core.errors import OpError
from opwright.core.tracers import unflatten
from opwright.dispatch.kernels import Signature, kernel_for
from opwright.dispatch.pointwise import steps_of_call
from opwright.graph.ir import CONST, Function
from opwright.parallel.blocked_executor import Plan
from opwright.parallel.ufunc_tracing import Step, Value
from opwright.system.float_warnings import quiet


class Fused:
    def __init__(self, function: Function) -> None:
        constants = [node for node in function.nodes if node.op is CONST]
        values = {t: Value(t.dtype) for t in (*function.inputs, *(node.results[0] for node in constants))}
        inputs = list(values.values())
        steps: list[Step] = []
        for node in function.nodes:
            if node.op is not CONST:
                kernel = kernel_for(node.op, [tensor.dtype for tensor in node.operands])
                kernel = quiet(kernel) if node.is_quiet else kernel
                signature = Signature(kernel, unflatten([tensor.dtype for tensor in node.results], node.outputs))
                operands = unflatten([values[tensor] for tensor in node.operands], node.inputs)
                own, results = steps_of_call(node.op, signature, operands, node.attrs)
                steps += [step._replace(explain=node.explain) for step in own]
                values.update(zip(node.results, results, strict=True))
        self._plan = Plan(inputs, steps, [values[tensor] for tensor in function.outputs])
        self._constants = [node.attrs["value"] for node in constants]
        self._shape, self._last = function.outputs[0].shape, function.nodes[-1]

    def __call__(self, arguments: list[Array]) -> list[Array]:
        """Compute the results. This empties `arguments`, and may overwrite an array that nothing else refers to."""
        arguments += self._constants
        try:
            return self._plan.run(arguments, self._shape)
        except OpError:  # The step that failed has already named its node.
            raise
        except MemoryError as error:
            raise self._last.explain(error) from error
        finally:
            arguments.clear()
