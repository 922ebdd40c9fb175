"""An op's public function: its typed signature, its docstring and its fast path."""

from __future__ import annotations

import re
from collections.abc import Mapping

from opwright.core import dtype_names
from opwright_gen.formulas.meanings import Analysis
from opwright_gen.model import DERIVED_DTYPE, NO_DEFAULT, Argument, Attr, Formula, Op, Reference, TypedLiteral
from opwright_gen.views.expressions import Speller, Variables
from opwright_gen.views.imports import Imports
from opwright_gen.views.kernels import inline_operator, is_one_numpy_call, only_forwards
from opwright_gen.views.literals import docstring, literal, tuple_of
from opwright_gen.views.prose import ProseView
from opwright_gen.views.records import has_fast_path, record_name, result_annotation, result_type_name

_PYTHON_TYPES = {"int": "int", "float": "float", "bool": "bool", "string": "str"}
_RUNTIME_TYPES = {"dtype": "rt.DTypeLike", "shape": "rt.ShapeLike", "tensor": "rt.Operand"}
_RUNTIME_CALL = re.compile(r"\brt\.\w+\(")
_WIDEST_LINE = 120


class FunctionView:
    def __init__(self, op: Op, prose: ProseView, analyses: Mapping[Formula, Analysis], imports: Imports) -> None:
        self._op, self._analyses, self._imports = op, analyses, imports
        self._variables = Variables(op, imports)
        self.name, self.deprecated_names = op.python.name, op.python.deprecated_names
        self.record = f"_defs.{record_name(op)}"
        self.docstring = docstring(prose.docstring)
        self.constants: list[str] = []
        """Defaults that are arrays, built once before the function."""
        self._results = [self._variables.fresh(output.parameter) for output in op.outputs]
        self.parameters = [self._parameter(item) for item in op.parameters]
        self.parameters.insert(op.keyword_only_from, "*")
        self.parameters += [f"{label}: {imports.builtin('str')} | None = None" for label in ("name", "device")]
        self.returns = self._returns()
        self.fits_one_line = len(f"def {self.name}({', '.join(self.parameters)}) -> {self.returns}:") <= _WIDEST_LINE
        self.conversions = self._index_conversions()
        self.guards = self._guards() if has_fast_path(op) else []
        self.fast_path: list[str] = []
        if self.guards:
            self.conversions += [*self._list_conversions(), *self._derived_defaults(), *self._dtype_conversions()]
            self.fast_path = self._fast_path()
        self.error = self._variables.fresh("error") if "stateful" in op.traits else ""
        """The name of what the fast path raised, if the kernel must not be run a second time."""
        inputs = tuple_of([argument.parameter for argument in op.inputs])
        attrs = ", ".join(f'"{attr.parameter}": {attr.parameter}' for attr in op.given_attrs)
        self.slow_path = f"{'return ' * bool(op.outputs)}rt.call({self.record}, {inputs}, {{{attrs}}}, name, device)"

    def _builtin(self, name: str) -> str:
        return self._imports.builtin(name, self._variables.taken)

    def _numpy_class(self, name: str) -> str:
        return self._imports.numpy_class(name, self._variables.taken)

    def _is_array(self, name: str) -> str:
        return f"{self._builtin('type')}({name}) is {self._numpy_class('ndarray')}"

    def _parameter(self, item: Argument | Attr) -> str:
        default = item.default
        if isinstance(item, Attr):
            annotation, is_list = self._attr_annotation(item), item.is_list
            if item.type == "dtype" and default not in (NO_DEFAULT, *dtype_names.NAMES):
                default = None  # it depends on another dtype, so dispatch fills it in
        else:
            annotation, is_list = "rt.Operand", bool(item.length)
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

    def _attr_annotation(self, attr: Attr) -> str:
        if attr.allowed and attr.item_type in ("string", "int"):
            return f"{self._imports.use('Literal')}[{', '.join(map(literal, attr.allowed))}]"
        if attr.item_type == "function":
            return f"{self._imports.use('Callable')}[..., {self._imports.use('Any')}]"
        return _RUNTIME_TYPES.get(attr.item_type) or self._imports.builtin(_PYTHON_TYPES[attr.item_type])

    def _returns(self) -> str:
        outputs = self._op.outputs
        if len(outputs) > 1:
            return f"_defs.{result_type_name(self._op)}"
        return result_annotation(outputs[0], self._imports) if outputs else "None"

    def _index_conversions(self) -> list[str]:
        """Axes and shapes are mostly typed as Python ints. Convert those here, where no other input has a say."""
        groups: dict[str, list[Argument]] = {}
        for argument in self._op.inputs:
            groups.setdefault(argument.type if argument.type in self._op.attr_named else argument.name, []).append(
                argument
            )
        lines = []
        for group in groups.values():
            allowed = self._op.dtypes_of(group[0])
            dtype = "int64" if "int64" in allowed else "int32" if allowed == ("int32",) else ""
            if dtype and all(argument.static and not argument.length for argument in group):
                names, target = ", ".join(argument.parameter for argument in group), self._imports.use(f"np.{dtype}")
                call = f"as_indices({names}, {target})" if len(group) == 1 else f"all_as_indices(({names}), {target})"
                lines.append(f"if {self._builtin('type')}({group[0].parameter}) is not {self._numpy_class('ndarray')}:")
                lines.append(f"    {names} = rt.{call}")
        return lines

    def _list_conversions(self) -> list[str]:
        """NumPy's users pass several arrays in a tuple as often as in a list."""
        lines = []
        for name in (argument.parameter for argument in self._op.inputs if argument.length):
            lines.append(f"if {self._builtin('type')}({name}) is {self._builtin('tuple')}:")
            lines.append(f"    {name} = [*{name}]")
        return lines

    def _dtype_conversions(self) -> list[str]:
        names = [attr.parameter for attr in self._op.given_attrs if attr.type == "dtype"]
        return [f"{name} = rt.as_dtype_if_valid({name})" for name in names]

    def _derived_defaults(self) -> list[str]:
        """Fill in a default such as `real(T)` from an array of dtype `T`, or the call would miss the fast path."""
        sources = {argument.type: argument.parameter for argument in self._op.inputs if not argument.length}
        lines = []
        for attr in self._op.given_attrs:
            derived = DERIVED_DTYPE.fullmatch(str(attr.default)) if attr.type == "dtype" else None
            if derived and (source := sources.get(derived[2])):
                is_inexact = f'{self._is_array(source)} and {source}.dtype.kind in "fc"'
                lines.append(f"if {attr.parameter} is None and {is_inexact}:")
                lines.append(f"    {attr.parameter} = rt.{derived[1]}_dtype({source}.dtype)")
        return lines

    def _guards(self) -> list[str]:
        op = self._op
        # Hand-written kernels are promised arrays. Integer scalars warn on overflow, as arrays do not.
        takes_scalars = "elementwise" in op.traits and (isinstance(op.kernel, Formula) or op.kernel is None)
        guards = []
        by_type: dict[str, list[str]] = {}
        for argument in op.inputs:
            name = argument.parameter
            if argument.length == argument.type:
                by_type.setdefault(argument.type, []).append(f"rt.dtypes_of({name})")
                continue
            by_type.setdefault(argument.type, []).append(f"{name}{'[0]' * bool(argument.length)}.dtype")
            if argument.type in dtype_names.HANDLES:
                guards.append(f"{self._builtin('isinstance')}({name}, rt.Handle)")
                continue
            guards += self._list_guards(argument) if argument.length else [self._is_array(name)]
            if argument.type == "string":
                guards.append(f"rt.are_strings({'*' * bool(argument.length)}{name})")
            elif takes_scalars:
                guards[-1] = f"({guards[-1]} or {self._builtin('isinstance')}({name}, {self._numpy_class('inexact')}))"
        guards += [guard for attr in op.given_attrs for guard in self._attr_guards(attr)]
        # The key that `Op.direct` holds: one dtype per distinct input type, then the dtype attrs.
        key = [dtypes[0] for dtypes in by_type.values()] + [a.parameter for a in op.given_attrs if a.type == "dtype"]
        lists = {argument.length for argument in op.inputs}
        same = [(" == " if declared in lists else " is ").join(dtypes) for declared, dtypes in by_type.items()]
        if len(key) == 1:
            guards.append(f"{(same or key)[0]} in {self.record}.direct")
        else:
            guards += [*(test for test in same if test not in key), f"{tuple_of(key)} in {self.record}.direct"]
        if "stateful" in op.traits:
            guards.append("not rt.ambient_traces()")
        if "elementwise" in op.traits:
            is_small = "size < rt.LARGE" if "costly" in op.traits else "nbytes < rt.LARGE_BYTES"
            guards += [f"{argument.parameter}.{is_small}" for argument in op.inputs]
        return [*guards, "name is None", "device is None"]

    def _list_guards(self, argument: Argument) -> list[str]:
        counter, length = self._op.attr_named[argument.length or ""], f"{self._builtin('len')}({argument.parameter})"
        guards = [f"rt.are_alike({argument.parameter})"]
        guards += [f"{length} >= {literal(counter.minimum)}"] * ((counter.minimum or 0) > 1)
        count = self._variables.attr(counter)
        return guards + [f"{length} == {count}"] * (count != length)

    def _attr_guards(self, attr: Attr) -> list[str]:
        name = attr.parameter
        if attr.type == "shape":
            return [f"rt.is_shape({name})"]
        if attr.is_list:
            long_enough = f"{self._builtin('len')}({name}) >= {literal(attr.minimum)}"
            return [
                f"rt.are_all({name}, {self._builtin(_PYTHON_TYPES[attr.item_type])})",
                *[long_enough] * bool(attr.minimum),
            ]
        if attr.type == "dtype":
            return []  # it is part of the key
        guards = [f"{self._builtin('type')}({name}) is {self._builtin(_PYTHON_TYPES[attr.type])}"]
        guards += [f"{name} in {literal(attr.allowed)}"] * bool(attr.allowed)
        guards += [f"{name} < rt.LARGE"] * any(output.length == attr.name for output in self._op.outputs)
        return guards + [f"{name} >= {literal(attr.minimum)}"] * (attr.minimum is not None)

    def _call_of(self, role: str) -> str:
        return f"_defs.{self._op.snake_name}_{role}({', '.join(self._variables.parameters)})"

    def _kernel_call(self) -> str:
        kernel = self._op.kernel
        if isinstance(kernel, Reference):
            return self._variables.call(kernel)
        # The arguments of a silenced call are evaluated before the silence begins, so they must not be calls.
        if kernel and only_forwards(self._op, self._analyses, may_nest="quiet" not in self._op.traits):
            return Speller(kernel, self._analyses[kernel], self._variables).text(kernel.result)
        return self._call_of("kernel" if kernel else "decomposition")

    def _fast_path(self) -> list[str]:
        op, call, results = self._op, self._kernel_call(), self._results
        if "quiet" in op.traits:
            call = self._silenced(call)
        if not results:
            lines = [call, "return"]
        elif len(results) > 1:
            casts = ", ".join(map(self._cast, results, op.outputs))
            lines = [f"{', '.join(results)} = {call}", f"return {self.returns}({casts})"]
        elif "quiet" not in op.traits and (operator := inline_operator(op)):
            # The guards leave a union of arrays and scalars, on which NumPy's stubs cannot follow an operator.
            lines = [f"return {operator}  # type: ignore[operator, return-value, no-any-return, unused-ignore]"]
        elif is_one_numpy_call(op, self._analyses):
            lines = [f"{results[0]}: rt.Array = {call}", f"return {results[0]}"]
        else:
            lines = [f"return {self._cast(call, op.outputs[0])}"]
        if op.requires:
            lines = [f"if {self._call_of('accepts')}:", *(f"    {line}" for line in lines)]
        return [self._as_tuple(attr) for attr in op.given_attrs if attr.is_list or attr.type == "shape"] + lines

    def _silenced(self, call: str) -> str:
        """What `rt.quiet` does, without the time of its call."""
        function, _, arguments = call.partition("(")
        return f"rt.silent_context().run({function}{', ' * (arguments != ')')}{arguments}"

    def _as_tuple(self, attr: Attr) -> str:
        name, may_be_none = attr.parameter, attr.type == "shape"
        return f"{name} = {f'None if {name} is None else ' * may_be_none}{self._builtin('tuple')}({name})"

    def _cast(self, result: str, output: Argument) -> str:
        if output.length == output.type:
            source = next(argument for argument in self._op.inputs if argument.type == output.type)
            return f"rt.cast_list({result}, rt.dtypes_of({source.parameter}))"
        dtype = self._variables.dtype(output.type)
        if output.type in dtype_names.HANDLES:
            return f"rt.cast_handle({result}, {dtype})"
        if not output.length:
            return f"rt.cast({result}, {dtype})"
        return f"rt.cast_list({result}, [{dtype}] * {self._variables.attr(self._op.attr_named[output.length])})"


def _frozen(default: object) -> object:
    if isinstance(default, TypedLiteral):
        return default
    return tuple(map(_frozen, default)) if isinstance(default, (list, tuple)) else default
