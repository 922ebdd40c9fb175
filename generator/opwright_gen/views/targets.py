"""A package's modules for PyTorch or JAX: the same functions, typed with the framework's arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from opwright_gen.model import Argument, Attr, Op
from opwright_gen.targets import Target, explain_omission
from opwright_gen.views.functions import FunctionView
from opwright_gen.views.imports import Imports
from opwright_gen.views.prose import ProseView
from opwright_gen.views.records import result_type_name, spell_field


class TargetFunctionView(FunctionView):
    def __init__(self, op: Op, prose: ProseView, imports: Imports, target: Target) -> None:
        self._target = target
        super().__init__(op.without_saved_outputs, prose, imports)
        # Where the framework is not installed, its arrays are `Any` to a type checker, which then finds no error.
        codes = "assignment, unused-ignore"
        self.result_fields = [spell_field(o, self._annotate_output(o), codes) for o in self._op.outputs]
        self.result_type = result_type_name(self._op) if len(self._op.outputs) > 1 else None
        self.is_hidden = op.python.hidden
        call = f"_adapter.call({', '.join([self.record, *self.arguments])})"
        self.body = [f"return {call}" if op.outputs else call]

    def _annotate_input(self, argument: Argument) -> str:
        return "rt.NumericOperand" if argument.static else f"{self._target.array_type} | rt.NumericOperand"

    def _attr_annotation(self, attr: Attr) -> str:
        annotation = super()._attr_annotation(attr)
        has_own_dtypes = attr.item_type == "dtype" and self._target.dtype_type
        return f"{self._target.dtype_type} | {annotation}" if has_own_dtypes else annotation

    def _annotate_output(self, output: Argument) -> str:
        array, fields = self._target.array_type, [each.parameter for each in self._op.outputs]
        return f"{self._imports.builtin('list', fields)}[{array}]" if output.length else array

    def _returns(self) -> str:
        outputs = self._op.outputs
        return (
            result_type_name(self._op) if len(outputs) > 1 else self._annotate_output(*outputs) if outputs else "None"
        )


class TargetModuleView(NamedTuple):
    name: str
    """That of its category."""
    imports: Imports
    ops: Sequence[TargetFunctionView]

    @property
    def result_types(self) -> list[TargetFunctionView]:
        return [op for op in self.ops if op.result_type]

    @property
    def exports(self) -> list[str]:
        public = [op for op in self.ops if not op.is_hidden]
        functions = [name for op in public for name in (op.name, *op.deprecated_names)]
        return functions + [op.result_type for op in public if op.result_type and op.result_type not in functions]


class TargetView:
    def __init__(self, target: Target, ops: Sequence[tuple[Op, ProseView]]) -> None:
        self.name, self.title = target.name, target.title
        reasons = {op.name: explain_omission(op) for op, _ in ops}
        self.omissions = [
            (op.python.name, reasons[op.name]) for op, _ in ops if reasons[op.name] and not op.python.hidden
        ]
        by_category: dict[str, list[tuple[Op, ProseView]]] = {}
        for op, prose in ops:
            if not reasons[op.name]:
                by_category.setdefault(op.category, []).append((op, prose))
        self.categories = [_make_module(name, members, target) for name, members in by_category.items()]


def _make_module(category: str, ops: Sequence[tuple[Op, ProseView]], target: Target) -> TargetModuleView:
    imports = Imports(None, shadowed={name for op, _ in ops for name in (op.python.name, *op.python.deprecated_names)})
    imports.use(target.name)
    imports.use(f"_{target.name}_adapter")
    views = [TargetFunctionView(op, prose, imports, target) for op, prose in ops]
    if any(view.result_type for view in views):
        imports.use("TYPE_CHECKING")
        imports.use("NamedTuple")
    return TargetModuleView(category, imports, views)
