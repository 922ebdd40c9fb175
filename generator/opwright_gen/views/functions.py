"""An op's public function: its typed signature and its docstring, around one call of its record."""

from __future__ import annotations

import re

from opwright.core import dtype_names
from opwright_gen.model import NO_DEFAULT, Argument, Attr, Op, TypedLiteral
from opwright_gen.views.docstring_wrapping import wrap_docstring
from opwright_gen.views.expressions import Variables
from opwright_gen.views.imports import Imports
from opwright_gen.views.literals import docstring, literal
from opwright_gen.views.prose import ProseView
from opwright_gen.views.records import record_name, result_annotation, result_type_name

_PYTHON_TYPES = {"int": "int", "float": "float", "bool": "bool", "string": "str"}
_RUNTIME_TYPES = {"dtype": "rt.DTypeLike", "shape": "rt.ShapeLike", "tensor": "rt.Operand"}
_RUNTIME_CALL = re.compile(r"\brt\.\w+\(")


class FunctionView:
    def __init__(self, op: Op, prose: ProseView, imports: Imports) -> None:
        self._op, self._imports = op, imports
        self.name, self.deprecated_names = op.python.name, op.python.deprecated_names
        self.record = imports.definition(record_name(op), [item.parameter for item in op.parameters])
        self.docstring = docstring(wrap_docstring(prose.docstring))
        self.constants: list[str] = []
        """Defaults that are arrays, built once before the function."""
        self.parameters = [self._parameter(item) for item in op.parameters]
        self.parameters.insert(op.keyword_only_from, "*")
        self.parameters += [f"{label}: {imports.builtin('str')} | None = None" for label in ("name", "device")]
        self.returns = self._returns()
        self.arguments = [*Variables(op, imports).parameters, "name", "device"]
        self.body = [f"{'return ' * bool(op.outputs)}{self.record}.call({', '.join(self.arguments)})"]

    def _parameter(self, item: Argument | Attr) -> str:
        default = item.default
        if isinstance(item, Attr):
            annotation, is_list = self._attr_annotation(item), item.is_list
            if item.type == "dtype" and default not in (NO_DEFAULT, *dtype_names.NAMES):
                default = None  # it depends on another dtype, so dispatch fills it in
        else:
            annotation, is_list = self._annotate_input(item), bool(item.length)
        if is_list:
            annotation = f"{self._imports.use('Sequence')}[{annotation}]"
        if default is None and item.type != "shape":
            annotation += " | None"
        if default is NO_DEFAULT:
            return f"{item.parameter}: {annotation}"
        value = literal(_frozen(default))
        if _RUNTIME_CALL.search(value):
            constant = self._imports.unique(f"_{record_name(self._op)}_{item.name.upper()}")
            self.constants.append(f"{constant} = {value}")
            value = constant
        return f"{item.parameter}: {annotation} = {value}"

    def _annotate_input(self, argument: Argument) -> str:
        return "rt.Operand" if "string" in self._op.dtypes_of(argument) else "rt.NumericOperand"

    def _attr_annotation(self, attr: Attr) -> str:
        if attr.allowed and attr.item_type in ("string", "int"):
            return f"{self._imports.use('Literal')}[{', '.join(map(literal, attr.allowed))}]"
        if attr.item_type == "function":
            return f"{self._imports.use('Callable')}[..., {self._imports.use('Any')}]"
        return _RUNTIME_TYPES.get(attr.item_type) or self._imports.builtin(_PYTHON_TYPES[attr.item_type])

    def _returns(self) -> str:
        outputs = self._op.outputs
        if len(outputs) > 1:
            return self._imports.definition(
                result_type_name(self._op), [item.parameter for item in self._op.parameters]
            )
        return result_annotation(self._op, outputs[0], self._imports) if outputs else "None"


def _frozen(default: object) -> object:
    if isinstance(default, TypedLiteral):
        return default
    return tuple(map(_frozen, default)) if isinstance(default, (list, tuple)) else default
