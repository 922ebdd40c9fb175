"""Building a graph by hand."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from types import TracebackType
from typing import Any, Self

from opwright.backends.numpy.compiler import compile_function
from opwright.core.dtypes import as_dtype
from opwright.core.errors import OpValueError
from opwright.core.op import op_of
from opwright.core.tracers import save_open_traces
from opwright.dispatch.conversion import as_operand, from_literal, is_literal
from opwright.graph.ir import PLACEHOLDER, Context, Node, Tensor
from opwright.graph.named_graph import NamedGraph
from opwright.system.interrupts import Restore, restores_if_interrupted
from opwright_ops import raw


class Scope:
    """Builds a graph by hand. It holds the name prefix, device and control dependencies that new nodes get.

    An op that is given a tensor adds a node at the top level. Inside `with scope:` it adds it in that scope, and so do
    stateful ops that have no tensor among their inputs, such as `var_handle_op`. `Scope()` starts a new graph.

    Attributes:
        graph: The graph, which all scopes derived from this one share. `graph.run(fetches, feeds)` computes tensors.
    """

    def __init__(self, graph: NamedGraph | None = None, context: Context = Context()) -> None:  # noqa: B008
        self.graph = NamedGraph(compile_function) if graph is None else graph
        self._context = context
        self._exits: list[contextlib.ExitStack] = []

    def sub_scope(self, name: str) -> Scope:
        """Return a scope in which the names of new nodes start with `name/`."""
        if not re.fullmatch(r"[\w.][\w./>-]*", name):
            raise OpValueError(f"{name!r} cannot name a scope; use letters, digits and `_./-`")
        return Scope(self.graph, self._context._replace(prefix=f"{self._context.prefix}{name}/"))

    def with_device(self, device: str | None) -> Scope:
        """Return a scope whose nodes run on `device`, by the kernels that are registered for it."""
        return Scope(self.graph, self._context._replace(device=device))

    def with_control_dependencies(self, *earlier: str | Node | Tensor | Sequence[str | Node | Tensor]) -> Scope:
        """Return a scope whose nodes run only after `earlier`: nodes, their names or their tensors."""
        items: Any = (item for each in earlier for item in (each if isinstance(each, (list, tuple)) else [each]))
        control = (*self._context.control, *map(self.graph.node, items))
        return Scope(self.graph, self._context._replace(control=control))

    def placeholder(self, dtype: Any, shape: Sequence[int | None] | None = None, name: str | None = None) -> Tensor:
        """Add a tensor that has to be fed when the graph runs, and return it.

        Args:
            dtype: The dtype of the values that may be fed.
            shape: Their sizes, with `None` for any size. By default any rank is accepted too.
            name: The node's name, which gets a suffix if it is taken.
        """
        return self._add_source(PLACEHOLDER.function, name, dtype=dtype, shape=shape)

    def constant(self, value: Any, dtype: Any = None, name: str | None = None) -> Tensor:
        """Add a tensor that holds a copy of `value`, and return it. `dtype` applies to Python numbers and lists."""
        array = from_literal(value, as_dtype(dtype)) if dtype is not None and is_literal(value) else as_operand(value)
        return self._add_source(raw.Const, name, value=array, dtype=array.dtype if dtype is None else dtype)

    def _add_source(self, function: Any, name: str | None, **attrs: Any) -> Tensor:
        with self.graph.in_context(self._context):
            tensor: Tensor = self.graph.source(op_of(function), attrs, name)
        return tensor

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.graph.in_context(self._context))
            stack.enter_context(self.graph)
            self._exits.append(stack.pop_all())
        return self

    def _save_state(self) -> Restore:
        depth, context, close_traces = len(self._exits), self.graph.context, save_open_traces(self.graph)

        def restore() -> None:
            del self._exits[depth:]
            self.graph.context = context
            if close_traces:
                close_traces()

        return restore

    @restores_if_interrupted(_save_state)
    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self._exits.pop().__exit__(kind, error, at)
