"""An op's record, and the compiled formulas that it holds."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Mapping
from typing import Any

from opwright.core.dtype_names import FROM_ML_DTYPES, GROUPS, HANDLES
from opwright_gen.diagnostics import printable
from opwright_gen.formulas.externals import find_external_names, find_traced_functions
from opwright_gen.formulas.meanings import Analysis
from opwright_gen.model import NO_DEFAULT, Argument, Attr, Formula, Op, Reference
from opwright_gen.views.domains import ConditionView
from opwright_gen.views.expressions import Definition, Speller, Variables
from opwright_gen.views.imports import Imports
from opwright_gen.views.kernels import is_one_numpy_call, operator_function
from opwright_gen.views.literals import literal, tuple_of

_NUMPY_DTYPES = {"bool", *GROUPS["number"]}.difference(FROM_ML_DTYPES)
_VARIABLE = re.compile(r"(?<![\w.])\w+")


def record_name(op: Op) -> str:
    return op.snake_name.upper()


def result_type_name(op: Op) -> str:
    return f"{op.name}OutputWithSaved" if op.saved_outputs else f"{op.name}Output"


class RecordView:
    def __init__(self, op: Op, analyses: Mapping[Formula, Analysis], imports: Imports) -> None:
        self._op, self._analyses, self._imports = op, analyses, imports
        self._variables = Variables(op, imports)
        self.name = record_name(op)
        self.heading = printable(f"{op.name}, defined at {op.location}")
        self.result_type = result_type_name(op) if len(op.outputs) > 1 else ""
        self.result_classes = {
            result_type_name(each): [_result_field(each, output, imports) for output in each.outputs]
            for each in (op.without_saved_outputs, op)
            if len(each.outputs) > 1
        }
        self.definitions: list[Definition] = []
        self.fields: dict[str, str | list[str]] = {key: value for key, value in self._fields().items() if value}
        """Keyword arguments of `rt.Op`; a list is a tuple with one item to a line."""
        if self.result_type:
            imports.use("NamedTuple")

    def _fields(self) -> dict[str, Any]:
        op = self._op
        has_gradient = op.differentiable_inputs and self._imports.module(f".{op.category}_grad", "gradients")
        decomposition = self._define_in_ops("decomposition", op.decomposition)
        return {
            "name": literal(op.name),
            "tensorflow_name": op.tensorflow_name and literal(op.tensorflow_name),
            "category": literal(op.category),
            "location": literal(op.location),
            "inputs": _inline_if_short([_argument(argument) for argument in op.inputs]),
            "outputs": _inline_if_short([_argument(output) for output in op.outputs]),
            "attrs": _inline_if_short([_attr(attr) for attr in op.attrs]),
            "traits": op.traits and literal(op.traits),
            "kernel": self._kernel(),
            "decomposition": decomposition,
            "requires": self._requirements(),
            "domain": [self._condition(*condition) for condition in op.domain],
            "shape": self._shape(),
            "gradient": has_gradient and f"lambda: {has_gradient}.{self.name}",
            "batching": self._define_in_ops("batching", op.batching),
            "tracing": op.tracing and f"lambda: {self._imports.function(op.tracing)}",
            "examples": op.examples and f"lambda: {tuple_of(self._examples())}",
            "samples": self._samples(),
            "externals": _inline_if_short(list(map(literal, find_external_names(op, self._analyses)))),
            "traced_functions": _inline_if_short(list(map(literal, find_traced_functions(op, self._analyses)))),
            "result_type": self.result_type,
        }

    def _speller(self, formula: Formula) -> Speller:
        return Speller(formula, self._analyses[formula], self._variables)

    def _add(self, role: str, body: list[str]) -> str:
        name = self._imports.unique(f"{self._op.snake_name}_{role}")
        self._imports.use("Any")
        self.definitions.append(Definition(name, self._variables.parameters, body))
        return name

    def _define(self, role: str, rule: Formula | Reference | None) -> str:
        if rule is None:
            return ""
        if isinstance(rule, Formula):
            return self._add(role, self._speller(rule).body())
        return self._add(role, [f"return {self._variables.call(rule, reads_static_inputs=role == 'shape')}"])

    def _define_in_ops(self, role: str, rule: Formula | Reference | None) -> str:
        if rule is None:
            return ""
        if isinstance(rule, Formula):
            *lines, last = self._speller(rule).body(self._output_dtypes)
        else:
            lines, last = [], f"return {self._variables.call(rule)}"
        if constants := tuple(index for index, output in enumerate(self._op.outputs) if not output.differentiable):
            indices = f", {literal(constants)}" * (len(self._op.outputs) > 1)
            last = f"return {self._imports.use('_fx.stop_gradients')}({last.removeprefix('return ')}{indices})"
        return self._add(role, [*lines, last])

    def _output_dtypes(self) -> str:
        dtypes = [self._variables.dtype(output.type) for output in self._op.outputs]
        return dtypes[0] if len(dtypes) == 1 else tuple_of(dtypes)

    def _kernel(self) -> str:
        op = self._op
        if operator := operator_function(op):
            return self._imports.use(f"operator.{operator}")
        if is_one_numpy_call(op, self._analyses) and not op.given_attrs:
            assert isinstance(op.kernel, Formula)
            assert isinstance(op.kernel.result, ast.Call)
            assert isinstance(op.kernel.result.func, ast.Attribute)
            return f"rt.numpy_function({literal(op.kernel.result.func.attr)})"
        return self._define("kernel", op.kernel)

    def _requirements(self) -> list[str]:
        """One per conjunct, so that a part which is still unknown does not hide another that fails."""
        requirements = []
        for formula, message in self._op.requires:
            whole, speller = formula.result, self._speller(formula)
            for part in whole.values if isinstance(whole, ast.BoolOp) and isinstance(whole.op, ast.And) else [whole]:
                code = speller.text(part)
                words = set(_VARIABLE.findall(code))
                head = f"lambda {', '.join(name for name in self._variables.parameters if name in words)}".strip()
                requirements.append(f"rt.Requirement({literal(message)}, {head}: {code})")
        return requirements

    def _condition(self, formula: Formula, message: str) -> str:
        view = ConditionView(formula, self._analyses[formula], self._variables)
        function = self._add("outside_domain", [f"return {view.violation}"])
        positions = literal(tuple(map(self._op.inputs.index, view.inputs)))
        return f"rt.Condition({literal(message)}, {function}, inputs={positions}, bounds={literal(view.bounds)})"

    def _shape(self) -> str:
        rule = self._op.shape
        if isinstance(rule, (Formula, Reference)) or rule is None:
            return self._define("shape", rule)
        return tuple_of([self._define(f"{o.name}_shape", rule.get(o.name)) or "None" for o in self._op.outputs])

    def _by_keyword(self, call: Mapping[str, Any]) -> dict[str, Any]:
        return {item.parameter: call[item.name] for item in self._op.parameters if item.name in call}

    def _examples(self) -> list[str]:
        return [
            f"rt.Example(doctest={literal(example.doctest)})"
            if example.doctest
            else f"rt.Example({literal(self._by_keyword(example.arguments))}, {literal(example.returns)})"
            for example in self._op.examples
        ]

    def _samples(self) -> str:
        samples = self._op.samples
        if isinstance(samples, Reference):
            return f"lambda: {self._imports.function(samples)}"
        return f"lambda: {literal([self._by_keyword(case) for case in samples])}" if samples else ""


def result_annotation(op: Op, output: Argument, imports: Imports, shadowed: Collection[str] = ()) -> str:
    dtypes = op.dtypes_of(output)
    if output.type in HANDLES:
        item = "rt.Handle"
    elif len(dtypes) == 1 and dtypes[0] in _NUMPY_DTYPES:
        item = f"rt.Array[{imports.use(f'np.{dtypes[0]}')}]"
    else:
        item = "rt.Array"
    return f"{imports.builtin('list', shadowed)}[{item}]" if output.length else item


def _result_field(op: Op, output: Argument, imports: Imports) -> str:
    return spell_field(output, result_annotation(op, output, imports, [each.parameter for each in op.outputs]))


def spell_field(output: Argument, annotation: str, codes: str = "assignment") -> str:
    """One line of a named tuple's class."""
    field = f"{output.parameter}: {annotation}"
    hides_tuple_method = output.parameter in ("count", "index")
    return f"{field}  # type: ignore[{codes}]" if hides_tuple_method else field


def _inline_if_short(items: list[str]) -> str | list[str]:
    return tuple_of(items) if items and sum(map(len, items)) < 96 else items


def _constructor(name: str, item: Argument | Attr, **options: Any) -> str:
    if item.parameter != item.name:
        options["parameter"] = item.parameter
    given = "".join(f", {key}={literal(value)}" for key, value in options.items() if value is not NO_DEFAULT)
    return f'rt.{name}("{item.name}", "{item.type}"{given})'


def _argument(argument: Argument) -> str:
    options = {
        "length": argument.length,
        "static": argument.static,
        "optional": argument.optional,
        "path": argument.path,
        "saved": argument.saved,
        "constant": not argument.differentiable,
    }
    return _constructor("Argument", argument, **{key: value for key, value in options.items() if value})


def _attr(attr: Attr) -> str:
    return _constructor(
        "Attr",
        attr,
        default=attr.default,
        allowed=attr.allowed or NO_DEFAULT,
        minimum=NO_DEFAULT if attr.minimum is None else attr.minimum,
        inferred=attr.inferred or NO_DEFAULT,
    )
