"""From a graph of TensorFlow's ops to its GraphDef."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from opwright.core.dtypes import name_of
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.op import Argument, Attr, op_of
from opwright.core.signature import all_attrs
from opwright.core.tracers import Handle, flatten
from opwright.formats import messages
from opwright.formats.tensors import array_to_proto, dtype_to_enum, shape_to_proto
from opwright.graph.ir import CONST, PLACEHOLDER, Function, Node, Tensor, every_function
from opwright.kernels.resource_variable.lifecycle import ANONYMOUS
from opwright.tensorflow.exporting import naming
from opwright.tensorflow.exporting.support import spelling
from opwright_ops import raw

_PRODUCER = 1000
"""Late enough for TensorFlow to read the graph by today's rules, in which an empty shape is a scalar's."""

_BITCAST, _VARIABLE = op_of(raw.Bitcast), op_of(raw.VarHandleOp)
_FIELDS = {"int": "i", "float": "f", "bool": "b", "string": "s", "dtype": "type", "function": "func"}


def graph_def(top: Function) -> Any:
    """The nodes of `top`, which has no parameters, with the functions that they call. Bad names are changed."""
    graph = messages.GraphDef(versions={"producer": _PRODUCER})
    titles: dict[Function, str] = {}
    library: dict[str, Any] = {}
    by_content: dict[bytes, str] = {}
    functions = every_function([top])
    taken = {node.op.tensorflow_name or node.op.name for function in functions for node in function.nodes}
    for function in reversed(functions[1:]):
        definition = _function_def(function, titles)
        content = definition.SerializeToString(deterministic=True)
        if content not in by_content:  # copies of a function are written once
            name = naming.unique_function_name(definition.signature.name, taken)
            taken.add(name)
            definition.signature.name, by_content[content], library[name] = name, name, definition
        titles[function] = by_content[content]
    graph.library.function.extend(library[name] for name in sorted(library))
    _Body(top, titles, graph.node, None).write()
    return graph


def keep_effects_in_order(function: Function) -> list[Node]:
    """Make each stateful node wait for the one before it. Returns the last, if there is one."""
    effects = [node for node in function.nodes if node.is_stateful and not node.makes_resource]
    for earlier, later in itertools.pairwise(effects):
        later.control += (earlier,)
    return effects[-1:]


def _function_def(function: Function, titles: dict[Function, str]) -> Any:
    definition = messages.FunctionDef()
    signature, last_effect = definition.signature, keep_effects_in_order(function)
    signature.name, signature.is_stateful = naming.function_name(function.name), function.is_stateful
    names = naming.parameter_names([*(t.node.name for t in function.inputs), *["output"] * len(function.outputs)])
    parameters, results = names[: len(function.inputs)], names[len(function.inputs) :]
    body = _Body(function, titles, definition.node_def, parameters)
    body.write()
    for name, tensor in zip(parameters, function.inputs, strict=True):
        signature.input_arg.add(name=name, type=dtype_to_enum(tensor.dtype))
    for name, tensor in zip(results, function.outputs, strict=True):
        signature.output_arg.add(name=name, type=dtype_to_enum(tensor.dtype))
        definition.ret[name] = body.reference(tensor, name_of(tensor.dtype))
    for node in last_effect:  # TensorFlow would drop an effect that no result needs
        signature.control_output.append("effects")
        definition.control_ret["effects"] = node.name
    return definition


class _Body:
    """Writes the nodes of a function or, if there are no `parameters`, of the graph itself."""

    def __init__(
        self, function: Function, titles: dict[Function, str], protos: Any, parameters: Sequence[str] | None
    ) -> None:
        self._function, self._titles, self._protos, self._is_top = function, titles, protos, parameters is None
        valid = naming.node_names([node.name for node in function.nodes], parameters or ())
        for node, name in zip(function.nodes, valid, strict=True):
            node.name = name
        self._taken = {*valid, *(parameters or ())}
        self._dtypes = _dtype_names(function)
        self._references = {
            (t, self._dtypes[t]): name for t, name in zip(function.inputs, parameters or (), strict=True)
        }

    def write(self) -> None:
        for node in self._function.nodes:
            try:
                self._write(node)
            except KERNEL_ERRORS as error:
                raise node.explain(error) from error

    def reference(self, tensor: Tensor, dtype: str) -> str:
        """How a node that needs `tensor` in this dtype names it. Quantized dtypes are not their storage types here."""
        if (tensor, dtype) not in self._references:
            own = self._dtypes[tensor]
            name = f"{naming.node_names([tensor.node.name])[0]}/{dtype}"
            while name in self._taken:
                name += "_"
            self._taken.add(name)
            attrs = {"T": {"type": dtype_to_enum(own)}, "type": {"type": dtype_to_enum(dtype)}}
            self._protos.add(name=name, op=_BITCAST.name, input=[self._references[tensor, own]], attr=attrs)
            self._references[tensor, dtype] = name if self._is_top else f"{name}:output:0"
        return self._references[tensor, dtype]

    def _write(self, node: Node) -> None:
        op, name = node.op, node.name
        if any(value is None for value in node.inputs):
            raise ValueError("a GraphDef cannot leave out an optional input")
        inputs = [self.reference(tensor, dtype or self._dtypes[tensor]) for tensor, dtype in _expected_dtypes(node)]
        inputs += [f"^{earlier.name}" for earlier in dict.fromkeys(node.control)]
        device = node.device if node.device and node.device.startswith("/") else ""  # Others are only ours.
        proto = self._protos.add(name=name, op=op.tensorflow_name or op.name, input=inputs, device=device)
        values = all_attrs(op, node.inputs, node.attrs) | self._written_attrs(node)
        for attr in op.attrs:
            if values.get(attr.name) is not None or attr.type == "shape":
                proto.attr[attr.name].CopyFrom(self._attr_value(attr, values[attr.name]))
        if op is CONST:
            proto.attr["value"].tensor.dtype = proto.attr["dtype"].type
        for output, value in zip(op.outputs, node.outputs, strict=True):
            for place, tensor in enumerate(flatten([value])):
                suffix = (f":{tensor.index}" if tensor.index else "") if self._is_top else f":{output.name}:{place}"
                self._references[tensor, self._dtypes[tensor]] = name + suffix

    def _written_attrs(self, node: Node) -> dict[str, Any]:
        """Return the attrs that TensorFlow needs to be told although we ignore or infer them."""
        if node.op is _BITCAST:
            return {"T": self._dtypes[node.inputs[0]], "type": self._dtypes[node.results[0]]}
        if node.op in (CONST, PLACEHOLDER):
            return {"dtype": self._dtypes[node.results[0]]}
        if node.op is _VARIABLE and not node.attrs["shared_name"]:
            return {"shared_name": ANONYMOUS}
        # Told nothing, TensorFlow takes a loop to keep the shapes that it starts with.
        return {"output_shapes": [tensor.shape for tensor in node.results]} if node.functions else {}

    def _attr_value(self, attr: Attr, value: Any) -> Any:
        kind = attr.type.removeprefix("list[").removesuffix("]")
        field = _FIELDS.get(kind, kind)
        if kind == attr.type:
            return messages.AttrValue(**{field: self._item(attr, kind, value)})
        return messages.AttrValue(list=messages.ListValue(**{field: [self._item(attr, kind, item) for item in value]}))

    def _item(self, attr: Attr, kind: str, value: Any) -> Any:
        if isinstance(value, Handle) or (kind == "function" and value not in self._titles):
            raise ValueError(f"`{attr.keyword}` is {value!r}, which a GraphDef cannot hold")
        match kind:
            case "string":
                return value.encode(errors="surrogateescape")
            case "dtype":
                return dtype_to_enum(value if isinstance(value, str) else spelling(attr, value))
            case "shape":
                return shape_to_proto(value)
            case "tensor":
                return array_to_proto(value)
            case "function":
                return messages.NameAttrList(name=self._titles[value])
        return value


def _pair_with_dtype_names(
    node: Node, arguments: Iterable[Argument], values: Iterable[Any]
) -> Iterator[tuple[Tensor, str]]:
    """Each tensor among a node's inputs or outputs, with TensorFlow's name for its dtype there."""
    attrs = {attr.name: attr for attr in node.op.attrs}
    for argument, value in zip(arguments, values, strict=True):
        attr = attrs.get(argument.type) or Attr("", "dtype", allowed=(argument.type,))
        yield from ((tensor, spelling(attr, tensor.dtype)) for tensor in flatten([value]))


def _expected_dtypes(node: Node) -> Iterable[tuple[Tensor, str | None]]:
    return (
        [(node.inputs[0], None)] if node.op is _BITCAST else _pair_with_dtype_names(node, node.op.inputs, node.inputs)
    )


def _dtype_names(function: Function) -> dict[Tensor, str]:
    """Return TensorFlow's name for each tensor's dtype. A source is quantized if all its users expect that."""
    wanted = collections.defaultdict(set, {tensor: {name_of(tensor.dtype)} for tensor in function.outputs})
    names = {tensor: name_of(tensor.dtype) for tensor in function.inputs}
    for node in function.nodes:
        names.update(_pair_with_dtype_names(node, node.op.outputs, node.outputs))
        for tensor, name in _expected_dtypes(node):
            wanted[tensor].add(name or names[tensor])
    for node in function.nodes:
        if node.op in (CONST, PLACEHOLDER, _BITCAST) and len(only := wanted[node.results[0]]) == 1:
            names[node.results[0]] = only.pop()
    return names
