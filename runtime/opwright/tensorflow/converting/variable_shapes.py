"""How far a model's functions may rely on the declared shapes of its variables, which an assignment can change."""

from __future__ import annotations

from collections.abc import Iterator

from opwright.core.inference import Spec
from opwright.core.tracers import Handle
from opwright.graph import passes
from opwright.graph.ir import Function, Tensor, every_node
from opwright.graph.passes.simplifying import can_reshape_variable
from opwright.kernels.resource_variable.lifecycle import VariableHandle


def forget_changeable_shapes(function: Function) -> None:
    """Take the shapes of the captured variables to be unknown, unless inference shows that the function keeps them."""
    if not _can_reshape(function):
        return
    inferred = function.copy()
    passes.infer_shapes(inferred)
    for tensor, handle in _captured_variables(function) if _can_reshape(inferred) else ():
        tensor.spec = Spec(tensor.dtype, (), contents=Spec(handle.contents.dtype))


def assumes_old_shape(function: Function) -> bool:
    """Whether a captured variable has outgrown the shape that the function was built for."""
    return any(
        tensor.contents not in (handle.contents, Spec(handle.contents.dtype))
        for tensor, handle in _captured_variables(function)
    )


def _can_reshape(function: Function) -> bool:
    return any(map(can_reshape_variable, every_node([function])))


def _captured_variables(function: Function) -> Iterator[tuple[Tensor, Handle]]:
    pairs = zip(reversed(function.inputs), reversed(function.captured), strict=False)
    return ((tensor, handle) for tensor, handle in pairs if isinstance(handle, VariableHandle))
