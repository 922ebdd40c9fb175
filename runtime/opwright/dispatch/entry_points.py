"""`Op.call`: the function, written for one op on its first call, that sends plain arrays straight to the kernel.

Like the `__init__` of a dataclass, it is source text made from a record, because a loop over the op's inputs and attrs
would take longer than a small kernel does. It decides nothing: `calls.call` checks the first call with each set of
dtypes, and takes every call that is converted, large or wrong. Without it `mul(x, y)` takes 2.8 times as long.
In the source, inputs are named `x0`, `x1` and so on, attrs `a0`, `a1`, and values from the definition `constant...`.
"""

from __future__ import annotations

import contextvars
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core import dtype_names
from opwright.core.dtypes import as_dtype
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.op import Attr, Op
from opwright.core.signature import DERIVED_DTYPES
from opwright.core.tracers import Handle, Tracer
from opwright.dispatch import calls, execution, fast_paths
from opwright.dispatch.attrs import PYTHON_TYPES
from opwright.dispatch.conversion import NUMBERS, are_strings, convert_number, get_allowed_dtypes
from opwright.dispatch.cross_thread import get_state_observers
from opwright.dispatch.kernels import cast, cast_list, is_one_ufunc
from opwright.dispatch.preconditions import broadcast_copies, make_contiguous
from opwright.system.float_warnings import SILENT_SETTINGS

_FLOATS = ("float16", "float32", "float64", "complex64", "complex128")
_SYMBOLS: dict[Any, str] = {operator.add: "+", operator.sub: "-", operator.mul: "*", operator.truediv: "/"}
_GLOBALS = {
    "KERNEL_ERRORS": KERNEL_ERRORS,
    "Handle": Handle,
    "Tracer": Tracer,
    "ndarray": np.ndarray,
    "SCALARS": (np.inexact, np.bool_),
    "asarray": np.asarray,
    "as_dtype": as_dtype,
    "count_nonzero": np.count_nonzero,
    "dispatch": calls.call,
    "failure": calls.failure,
    "find_sole_trace": calls.find_sole_trace,
    "NUMBERS": NUMBERS,
    "convert_number": convert_number,
    "fast_paths": fast_paths,
    "are_strings": are_strings,
    "get_state_observers": get_state_observers,
    "execution": execution,
    "cast": cast,
    "cast_list": cast_list,
    "broadcast_copies": broadcast_copies,
    "make_contiguous": make_contiguous,
    "new_tuple": tuple.__new__,
    "copy_context": contextvars.copy_context,
}


def install_entry_point(op: Op) -> None:
    def compile_and_call(*arguments: Any) -> Any:
        object.__setattr__(op, "call", _Writer(op).compile())
        return op.call(*arguments)

    object.__setattr__(op, "call", compile_and_call)


class _Writer:
    def __init__(self, op: Op) -> None:
        self._op = op
        self._inputs = {f"x{index}": argument for index, argument in enumerate(op.inputs)}
        self._attrs = {f"a{index}": attr for index, attr in enumerate(op.parameters)}
        self._namespace: dict[str, Any] = _GLOBALS | {
            "__name__": __name__,
            "op": op,
            "known": op.bindings.fast_signatures,
        }
        attrs = ", ".join(f"{attr.keyword!r}: {name}" for name, attr in self._attrs.items())
        self._operands = f"({''.join(f'{name}, ' for name in self._inputs)}), {{{attrs}}}"
        self._take_slow_path = f"return dispatch(op, {self._operands}, name, device)"

    def compile(self) -> Callable[..., Any]:
        body = self._convert_indices()
        if self._has_fast_path():
            body += [*self._convert_others(), f"if {' and '.join(self._list_guards())}:", *_indent(self._look_up())]
        if not (self._op.takes_lists or self._op.is_stateful or self._op.promotes):
            body += [*self._convert_numbers(), *self._hand_to_trace()]
        head = f"def call({', '.join([*self._inputs, *self._attrs, 'name', 'device'])}):"
        source = "\n".join([head, *_indent([*body, self._take_slow_path])])
        exec(compile(source, f"<call of {self._op.name}>", "exec"), self._namespace)  # noqa: S102
        function: Callable[..., Any] = self._namespace["call"]
        return function

    def _bind(self, value: Any) -> str:
        name = f"constant{len(self._namespace)}"
        self._namespace[name] = value
        return name

    def _has_fast_path(self) -> bool:
        op = self._op
        return bool(
            (op.kernel or op.decomposition)
            and not any(argument.optional for argument in op.inputs)
            and not (op.takes_lists and (op.is_elementwise or "contiguous" in op.traits))
            and all(map(_can_guard, op.parameters))
        )

    def _group_inputs(self) -> list[list[str]]:
        """The names of the inputs, with those that must have one dtype together."""
        dtype_attrs = {attr.name for attr in self._op.attrs}
        groups: dict[str, list[str]] = {}
        for name, argument in self._inputs.items():
            groups.setdefault(argument.type if argument.type in dtype_attrs else f"input {name}", []).append(name)
        return list(groups.values())

    def _list_dtypes(self, declared_type: str) -> tuple[str, ...]:
        return dtype_names.expand(get_allowed_dtypes(self._op, declared_type) or dtype_names.NAMES)

    def _list_floats(self, declared_type: str) -> set[Any]:
        return {np.dtype(name) for name in self._list_dtypes(declared_type) if name in _FLOATS}

    def _convert_indices(self) -> list[str]:
        """Axes and shapes are mostly typed as Python ints. Convert those that no other input gives a dtype."""
        lines = []
        for group in self._group_inputs():
            arguments, names = [self._inputs[name] for name in group], ", ".join(group)
            allowed = self._list_dtypes(arguments[0].type)
            dtype = np.int64 if "int64" in allowed else np.int32 if allowed == ("int32",) else None
            if dtype and all(argument.static and not argument.length for argument in arguments):
                start = f"as_indices({names}" if len(group) == 1 else f"all_as_indices(({names})"
                lines.append(f"if type({group[0]}) is not ndarray: {names} = fast_paths.{start}, {self._bind(dtype)})")
        return lines

    def _convert_others(self) -> list[str]:
        """Lists given as tuples, dtypes given by name, and defaults such as `real(T)` would all miss the fast path."""
        lines = [f"if type({x}) is tuple: {x} = [*{x}]" for x, argument in self._inputs.items() if argument.length]
        sources = {argument.type: name for name, argument in self._inputs.items() if not argument.length}
        for name, attr in self._attrs.items():
            if attr.type != "dtype":
                continue
            function, _, source = str(attr.default).rstrip(")").partition("(")
            if function in DERIVED_DTYPES and (x := sources.get(source)) and not self._op.promotes:
                is_derived = f"{name} is None and isinstance({x}, (ndarray, Tracer)) and {x}.dtype.kind in 'fc'"
                lines.append(f"if {is_derived}: {name} = {self._bind(DERIVED_DTYPES[function])}({x}.dtype)")
            lines.append(f"try: {name} = None if {name} is None else as_dtype({name})")
            lines.append(f"except (TypeError, ValueError): {self._take_slow_path}")
        return lines

    def _convert_numbers(self) -> list[str]:
        """Start again with a Python number in the dtype of the floats that it meets. Formulas are full of those."""
        lines, again = [], f"return call({', '.join([*self._inputs, *self._attrs])}, name, device)"
        for group in self._group_inputs():
            floats = self._bind(self._list_floats(self._inputs[group[0]].type))
            for x in group if len(group) > 1 else ():
                peer = next(name for name in group if name != x)
                is_converted = f"(y := convert_number({x}, {peer})) is not None and y.dtype in {floats}"
                lines.append(f"if type({x}) in NUMBERS and {is_converted}: {x} = y; {again}")
        return lines

    def _hand_to_trace(self) -> list[str]:
        """Skip dispatch if there is only one trace to choose, and the attrs are already in their checked form."""
        op, dynamic = self._op, [name for name, argument in self._inputs.items() if not argument.static]
        if op.tracing or len(dynamic) not in (1, 2) or not all(map(_can_guard, op.parameters)):
            return []
        guards = [f"type({name}) is ndarray" for name in self._inputs if name not in dynamic]
        for name, attr in self._attrs.items():
            guards += self._list_attr_guards(name, attr)
            if attr.type == "dtype":
                floats = self._bind(set(map(type, self._list_floats(attr.name))))
                guards += [f"type({name}) in {floats}", f"{name}.isnative"]
            elif attr.type not in PYTHON_TYPES:
                guards.append(f"type({name}) is tuple")
        guards += ["name is None", "device is None", f"(trace := find_sole_trace({dynamic[0]}, {dynamic[-1]}))"]
        return [f"if {' and '.join(guards)}: return trace.apply(op, {self._operands}, None, None)"]

    def _list_guards(self) -> list[str]:
        op, guards = self._op, []
        for name, argument in self._inputs.items():
            if argument.length:
                guards.append(f"({name}_dtypes := fast_paths.dtypes_of({name})) is not None")
            elif argument.type in dtype_names.HANDLES:
                guards.append(f"isinstance({name}, Handle)")
            elif op.is_elementwise:  # Integer scalars are left out, since they warn of overflow and arrays do not.
                guards.append(f"(type({name}) is ndarray or isinstance({name}, SCALARS))")
            elif argument.static:
                guards.append(f"type({name}) is ndarray")
            else:  # A sum gives a scalar, and so does its cotangent. Other kernels than ufuncs take it as an array.
                as_array = f"isinstance({name}, SCALARS) and ({name} := asarray({name})) is not None"
                guards.append(f"(type({name}) is ndarray or ({as_array}))")
            if argument.type == "string":
                guards.append(f"are_strings({'*' * bool(argument.length)}{name})")
        guards += [guard for name, attr in self._attrs.items() for guard in self._list_attr_guards(name, attr)]
        if op.is_elementwise:
            is_small = "size < execution.LARGE" if "costly" in op.traits else "nbytes < execution.LARGE_BYTES"
            guards += [f"{name}.{is_small}" for name in self._inputs]
        return [*guards, *["not get_state_observers()"] * op.is_stateful, "name is None", "device is None"]

    def _list_attr_guards(self, name: str, attr: Attr) -> list[str]:
        if attr.type in ("shape", "dtype"):
            return [f"fast_paths.is_shape({name})"] if attr.type == "shape" else []
        if attr.type in PYTHON_TYPES:
            guards, measure = [f"type({name}) is {PYTHON_TYPES[attr.type].__name__}"], name
        else:
            guards, measure = [f"fast_paths.are_all({name}, {PYTHON_TYPES[attr.type[5:-1]].__name__})"], f"len({name})"
        if attr.allowed:
            guards.append(f"{name} in {self._bind(attr.allowed)}")
        return guards if attr.minimum is None else [*guards, f"{measure} >= {self._bind(attr.minimum)}"]

    def _look_up(self) -> list[str]:
        """The key holds all that decides the outputs' dtypes. Inputs that share a dtype have one entry between them."""
        key, tests = [], []
        for group in self._group_inputs():
            key += [f"{name}_dtypes" for name in group if self._inputs[name].length]
            dtypes = [f"{name}.dtype" for name in group if not self._inputs[name].length]
            if len(dtypes) > 1:
                tests.append(" is ".join([f"({group[0]}_dtype := {dtypes[0]})", *dtypes[1:]]))
            key += [f"{group[0]}_dtype"] if len(dtypes) > 1 else dtypes
        lengths = {output.length for output in self._op.outputs}
        key += [name for name, attr in self._attrs.items() if attr.type == "dtype" or attr.name in lengths]
        text = key[0] if len(key) == 1 else f"({', '.join(key)})"
        search = f"execution.find_fast_signature(op, {text}, {self._operands})"
        lines = [f"try: signature = known[{text}]", f"except KeyError: signature = {search}"]
        # If the kernel raises, the slow path runs it again and names the cause. A stateful one must not run twice.
        on_error = "raise failure(op, None, error) from error" if self._op.is_stateful else "pass"
        attempt = ["try:", *_indent(self._check_and_run()), f"except KERNEL_ERRORS as error: {on_error}"]
        lines += ["if signature is not None:", *_indent(attempt)]
        return [f"if {' and '.join(tests)}:", *_indent(lines)] if tests else lines

    def _check_and_run(self) -> list[str]:
        op, lines = self._op, []
        for name, attr in self._attrs.items():
            if attr.type == "shape" or attr.type.startswith("list["):
                lines.append(f"if type({name}) is list: {name} = tuple({name})")
        local_names = {item.keyword: name for name, item in (self._inputs | self._attrs).items()}
        tests = [
            f"{self._bind(requirement.holds)}({', '.join(local_names[keyword] for keyword in requirement.reads)})"
            for requirement in op.requires
        ]
        arguments = ", ".join(local_names.values())
        tests += [f"not count_nonzero({self._bind(condition.is_broken)}({arguments}))" for condition in op.domain]
        return [*lines, f"if {' and '.join(tests)}:", *_indent(self._run())] if tests else [*lines, *self._run()]

    def _run(self) -> list[str]:
        op, inputs, lines = self._op, list(self._inputs), []
        if "contiguous" in op.traits:
            if op.is_elementwise and len(inputs) > 1:
                shapes, names = " == ".join(f"{name}.shape" for name in inputs), ", ".join(inputs)
                lines.append(f"if not {shapes}: {names} = broadcast_copies([{names}])")
            inputs = [f"{x} if type({x}) is ndarray and {x}.flags.carray else make_contiguous({x})" for x in inputs]
        elif op.is_elementwise and not is_one_ufunc(op):
            inputs = [f"{x} if type({x}) is ndarray else asarray({x})" for x in inputs]  # Such a kernel needs arrays.
        arguments = ", ".join([*inputs, *self._attrs])
        call = f"(kernel := signature.kernel)({arguments})"
        if "quiet" in op.traits:  # This is `silent_context().run(...)`, without the time of that function's call.
            settings = [f"context.run({self._bind(assign)}, {self._bind(value)})" for assign, value in SILENT_SETTINGS]
            lines += ["context = copy_context()", *settings]
            call = f"context.run(signature.kernel, {arguments})"
        elif is_one_ufunc(op) and (symbol := _SYMBOLS.get(op.kernel)):
            call = f"({inputs[0]}) {symbol} ({inputs[1]}) if signature.kernel is {self._bind(op.kernel)} else {call}"
        return [*lines, *self._return_result(call)]

    def _return_result(self, call: str) -> list[str]:
        op = self._op
        if is_one_ufunc(op) or not op.outputs:
            return [f"return {call}"] if op.outputs else [call, "return"]
        if op.returns_one_value:
            is_declared = "type(y) is ndarray and y.dtype is dtype"
            return [f"y, dtype = {call}, signature.outputs[0]", f"return y if {is_declared} else cast(y, dtype)"]
        names = [f"y{index}" for index in range(len(op.outputs))]
        casts = ", ".join(
            f"{'cast_list' if output.length else 'cast'}({name}, signature.outputs[{index}])"
            for index, (name, output) in enumerate(zip(names, op.outputs, strict=True))
        )
        return [
            f"{', '.join(names)} = {call}",
            f"return new_tuple(op.result_type, ({casts}))" if names[1:] else f"return {casts}",
        ]


def _can_guard(attr: Attr) -> bool:
    return attr.type in (*PYTHON_TYPES, "dtype", "shape") or (attr.type[5:-1] in PYTHON_TYPES and not attr.allowed)


def _indent(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
